"""Maintenance, health checks and fetching models."""
