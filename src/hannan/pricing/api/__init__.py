"""`price`, `Seller` and their results."""
