"""scikit-learn's calibration methods, refitted on all earlier rows, for all of them together or for each group."""

import numpy as np
from scipy.special import logit
from sklearn.calibration import _SigmoidCalibration, _TemperatureScaling  # what CalibratedClassifierCV fits
from sklearn.isotonic import IsotonicRegression

LEAST_ROWS = 100  # a smaller group uses the pooled fit


def one_against_rest(make, feature=lambda p: p):
    """As `CalibratedClassifierCV` does it: a fit for each class, and then scaled to add up to one."""

    def calibrate(p, y, new):
        classes = [1] if p.shape[1] == 2 else range(p.shape[1])
        q = np.column_stack([make().fit(feature(p[:, c]), y == c).predict(feature(new[:, c])) for c in classes])
        return np.hstack([1 - q, q]) if len(classes) == 1 else (q + 1e-300) / (q + 1e-300).sum(1, keepdims=True)

    return calibrate


METHODS = {
    "sigmoid": one_against_rest(_SigmoidCalibration),
    "sigmoid of log odds": one_against_rest(_SigmoidCalibration, lambda p: logit(p.clip(1e-6, 1 - 1e-6))),
    "isotonic": one_against_rest(lambda: IsotonicRegression(out_of_bounds="clip")),
    "temperature": lambda p, y, new: _TemperatureScaling().fit(p, y).predict(new),
}


def refitted(method, p, y, groups, every):
    """The pooled forecasts, and then those for the groups of each column."""
    issued = np.tile(p, (1 + groups.shape[1], 1, 1))
    for first in range(every, len(p), every):
        new = np.arange(first, min(first + every, len(p)))
        issued[:, new] = method(p[:first], y[:first], p[new])
        for forecasts, column in zip(issued[1:], groups.T, strict=True):
            for group in np.unique(column[new]):
                past, own = np.flatnonzero(column[:first] == group), new[column[new] == group]
                if past.size >= LEAST_ROWS:
                    forecasts[own] = method(p[past], y[past], p[own])
    return issued
