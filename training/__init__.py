"""Train the judge's adapter from the project's own cases."""
