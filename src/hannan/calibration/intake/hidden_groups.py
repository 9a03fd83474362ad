"""Columns that were not calibrated by, and whose groups are miscalibrated."""

from shlex import quote

import numpy as np

from hannan.numerics.arrays import Floats
from hannan.online.groups import CHANCE, differences, label_columns
from hannan.online.input_table import InputTable

_SLIGHT = 0.02  # as a share of √(p(1 − p)): one point at even odds
_MOST_CLASSES = 10  # the likeliest are tested


def miscalibrated(input_table: InputTable, forecasts: Floats, outcomes: Floats, classes: list[str]) -> dict[str, str]:
    """A sentence for each such column. `forecasts` has a column for each class, or one for the event.

    Each group's lower and higher forecasts are summed apart, so that overconfidence shows as well as bias. The error
    that all groups share is taken out first.
    """
    columns = list(label_columns(input_table.table, input_table.unused(), least_rows=10))
    if not (columns and (scored := ~np.isnan(outcomes + forecasts[:, 0])).any()):
        return {}
    tested = np.argsort(-forecasts[scored].sum(0))[:_MOST_CLASSES].tolist()
    found: dict[str, str] = {}
    for c in tested:
        said, happened = forecasts[scored, c], outcomes[scored] == (c if classes else 1)
        is_high, variances = (said > said.mean()).astype(np.int32), said * (1 - said)
        errors = happened - said
        residuals = errors - (np.bincount(is_high, errors) / np.bincount(is_high).clip(1))[is_high]
        for name, keys in columns:
            cells = np.where(keys.codes[scored] < 0, -1, 2 * keys.codes[scored] + is_high).astype(np.int32)
            chance = differences(cells, residuals, variances).chance * len(columns) * len(tested)
            if name in found or chance > CHANCE:
                continue
            sums, spread, sizes = (np.bincount(cells + 1, column)[1:] for column in (residuals, variances, None))
            worst = int((sums**2 / spread.clip(1)).argmax())
            if abs(sums[worst]) > _SLIGHT * np.sqrt(spread[worst] * sizes[worst]):
                own, by = cells == worst, ",".join([*input_table.lists["by"], name])
                found[name] = (
                    f"The groups in {name!r} are miscalibrated beyond chance: for {keys.labels[worst // 2]!r}, "
                    f"{own.sum():,} forecasts{f' of {classes[c]!r}' if classes else ''} that average "
                    f"{said[own].mean():.1%} came true {happened[own].mean():.1%} of the time. "
                    f"If that column is known before the outcome, give --by {quote(by)}."
                )
    return found
