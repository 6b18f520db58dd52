"""The Python client of `doxa serve`. It imports neither the store nor the models."""
