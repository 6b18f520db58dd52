"""Sessions: wake, notes, captured turns and sleep."""
