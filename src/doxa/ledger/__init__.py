"""The only truth: sealed, hash-chained events, and the keys that open them."""
