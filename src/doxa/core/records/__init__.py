"""The records that calls take and return."""
