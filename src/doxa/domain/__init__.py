"""Decisions: which memories match a query, in what order, and whether they are enough."""
