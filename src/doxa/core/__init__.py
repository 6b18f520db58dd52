"""The words that every layer shares: records, events, errors, limits and settings."""
