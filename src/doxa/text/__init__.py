"""Language, as pure functions: search terms, passages, dates and cues."""
