"""Entries with payloads, key-value items, and quarantine."""
