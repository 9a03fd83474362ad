"""A seller's summary and page."""
