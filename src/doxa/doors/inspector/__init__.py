"""The inspector: a local web page that calls the HTTP door's operations."""
