"""Readers for files as people really save them."""
