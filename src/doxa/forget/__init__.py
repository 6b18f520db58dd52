"""Erase memories for good."""
