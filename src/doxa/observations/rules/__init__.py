"""Observe rules: how they are declared and merged, and what they take from a message."""
