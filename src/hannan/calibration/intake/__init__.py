"""Which columns of a table hold probabilities, classes and groups."""
