"""Import files, and undo an import."""
