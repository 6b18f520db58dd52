"""What the hooks do: read a host's event, act on memory, and reply in the host's format."""
