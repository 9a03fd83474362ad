"""Games from files and data frames."""
