"""`solve` and its result."""
