"""Disputed questions, briefs and track records."""
