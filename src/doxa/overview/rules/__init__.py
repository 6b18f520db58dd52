"""Decisions over plain data. Nothing here opens a store or runs a model."""
