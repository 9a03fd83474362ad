"""A combiner kept between runs: what it has learned, and a ledger of every forecast that it issued."""
