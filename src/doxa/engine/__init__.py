"""Open stores and personas, and check every read and write."""
