"""Two-player constant-sum games in extensive form: building them, and solving them in sequence form."""
