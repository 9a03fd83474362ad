import numpy as np
import pytest
from numba import njit

from hannan.numerics.lanes import scale_and_add


@njit
def compiled(out, kept, factor, values, first):
    scale_and_add(out, kept, factor, values, first)


@pytest.mark.parametrize(("first", "start"), [(0, 0), (3, 0), (4, 4), (11, 8)])
def test_only_the_groups_from_the_first_change(first, start):
    out, values = np.arange(16.0), np.arange(12.0) ** 2
    expected = out.copy()
    expected[start:12] = 0.5 * out[start:12] + 3 * values[start:]
    compiled(out, 0.5, 3.0, values, first)
    np.testing.assert_array_equal(out, expected)
