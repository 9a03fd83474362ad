"""Which columns of a table hold buyers, prices and products."""
