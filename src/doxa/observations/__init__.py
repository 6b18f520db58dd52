"""Structured records of what happened in a host."""
