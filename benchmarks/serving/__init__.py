"""An application with many users: what one user's work costs the others, and what serving costs."""
