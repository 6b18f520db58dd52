"""Keep the same memory on several machines, through a folder or a bucket."""
