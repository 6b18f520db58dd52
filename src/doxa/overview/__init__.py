"""Read-only views for the inspector."""
