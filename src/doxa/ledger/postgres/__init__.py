"""Ledgers on PostgreSQL, which holds only what is sealed. This package needs the extra."""
