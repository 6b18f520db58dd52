"""The `Doxa` class, which every door calls."""
