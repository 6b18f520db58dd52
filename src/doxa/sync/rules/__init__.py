"""What travels, and what is decided when two machines meet."""
