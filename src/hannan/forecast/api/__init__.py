"""`combine`, `Combiner` and their results."""
