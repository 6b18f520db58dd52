"""The formation gate: which sentences of a message or a note are worth remembering."""
