"""Nearest points and least squares on the simplex."""

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.numerics.nonnegative import nonnegative_weights


def project_to_simplex(points: Floats) -> Floats:
    """The nearest distribution to each row."""
    descending = -np.sort(-points)
    cuts = (descending.cumsum(-1) - 1) / np.arange(1, points.shape[-1] + 1)
    nearest: Floats = np.maximum(points - cuts.max(-1, keepdims=True), 0)
    return nearest


def minimise_on_simplex(gram: Floats) -> Floats:
    """The distribution w with the least wᵀGw, for positive semi-definite G = RᵀR.

    It is the direction of the non-negative least squares solution of Ru = 0, Σu = 1.
    """
    sizes = np.sqrt(np.diag(gram))
    if not sizes.all():
        return (sizes == 0) / np.count_nonzero(sizes == 0)  # type: ignore[no-any-return]
    root = np.linalg.cholesky(gram / np.outer(sizes, sizes) + 1e-11 * np.eye(sizes.size))
    ones = sizes.min() / sizes
    weights: Floats = nonnegative_weights(np.column_stack([root, ones]), np.append(np.zeros(sizes.size), 1)) * ones
    return weights / float(weights.sum())
