"""`calibrate`, `Calibrator` and their results."""
