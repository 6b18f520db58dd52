"""Passports, approvals, keys and teams."""
