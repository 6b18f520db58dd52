"""Spaces, promotion, export and archives."""
