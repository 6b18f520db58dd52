"""Backups, verification, migration and the crisis space."""
