"""Ways in. A door parses, calls the service and renders; it holds no rule."""
