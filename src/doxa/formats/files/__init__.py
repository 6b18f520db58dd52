"""Get at the text of a file of any size: in folders and archives, by line, or as JSON."""
