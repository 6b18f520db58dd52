"""The verbs. Every door calls these and nothing below them."""
