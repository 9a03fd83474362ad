"""Signs that a table, read as one step ahead and in order, would use outcomes that were not known yet.

`combine`, `calibrate` and `price` share these checks. They only ask: a schedule that was guessed from the outcomes
would itself look ahead.
"""
