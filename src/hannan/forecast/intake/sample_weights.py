"""How much each row counts: `--sample-weight`, and `--exclude` for rows that do not count at all."""

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.roles import Roles
from hannan.forecast.setup import LARGEST_VALUE
from hannan.numerics.arrays import Flags, Floats
from hannan.tables import Table
from hannan.tables.flags import read_flags
from hannan.tables.names import has


def excluded_rows(table: Table, name: str | None) -> Flags:
    """None are, where the table lacks the column."""
    return read_flags(table, name) == 1 if name and has(table, name) else np.zeros(len(table), np.bool_)


def read_sample_weights(table: Table, roles: Roles, settled: Flags) -> Floats | None:
    """Zero where a row is excluded, and NaN where the table does not say."""
    if not (roles.sample_weight or roles.exclude):
        return None
    weights, name = np.ones(len(table)), roles.sample_weight
    if (name or roles.exclude) not in table.columns:
        weights[:] = np.nan
    elif name:
        weights = table.numbers(name)
    weights = np.where(excluded_rows(table, roles.exclude), 0.0, weights)
    if (
        bad := (weights < 0) | (weights > LARGEST_VALUE) | (np.isnan(weights) & settled & (name in table.columns))
    ).any():
        raise InputError(f"{table.where(int(bad.argmax()), name)}: a row with an outcome needs a weight of 0 or more.")
    return weights
