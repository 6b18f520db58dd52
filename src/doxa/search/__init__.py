"""Find memories: `recall` and `ask`."""
