"""A calibrator's summary and page."""
