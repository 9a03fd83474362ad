"""A combination's summary and page."""
