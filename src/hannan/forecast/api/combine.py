"""Combine a whole table of forecasts."""

import os
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.files.read import is_path, is_table
from hannan.forecast.api.result import Result
from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.intake import Intake, Options, panel_from_arrays, take_in
from hannan.forecast.intake.arrays import read_arrays
from hannan.forecast.intake.checks import allowed_range, check_outcomes
from hannan.forecast.intake.sources import as_tables
from hannan.forecast.mixture import Mixture, run_in_sequence
from hannan.forecast.model import Cells, Sizes
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import Floats
from hannan.schedule import Timing


def combine(
    forecasts: Any,
    outcomes: Any = None,
    *,
    state: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Combine several models' forecasts, using for each row only the outcomes known when it was issued.

    `forecasts` is a pandas, Polars or Arrow table, or the path of a file or of a forecast hub's folder. Its outcomes
    are one of its columns, or `outcomes`: a second table, matched by series and time, or an array with one for each
    row. Or `forecasts` is an array with a row for each time and a column for each model, and `outcomes` is another.

    The options are those of `hannan combine`, such as `target`, `time`, `by`, `loss`, `rule`, `block` and `delay`;
    docs/combine.md lists them all. `state` is a file to go on from and add to. `progress` is called with each share
    of the work as it is done.

    A Dask frame gives a `LazyResult`, whose members are computed on the cluster.

    The result keeps arrays without copying them, so leave them unchanged while it is in use.
    """
    stated = Options.of(options)
    if stated.rule == "all":
        raise InputError("To rank every rule on a table, call hannan.rank_rules with the same arguments.")
    if hasattr(forecasts, "__dask_graph__") and is_table(forecasts):
        from hannan.forecast.api.cluster import LazyResult

        return cast(Result, LazyResult(forecasts, stated, outcomes, state))
    if is_table(forecasts):
        return combine_table(forecasts, outcomes, stated, None if state is None else Path(state), progress)
    if state is not None:
        raise InputError("state= needs a table with a column of times. For plain arrays, use Combiner and its save.")
    return _combine_arrays(forecasts, outcomes, stated, progress)


def combine_table(
    forecasts: Any,
    outcomes: Any,
    options: Options,
    state: Path | None = None,
    progress: Progress | None = None,
    keep_weights: bool = False,
) -> Result:
    def read(options: Options, resuming: bool) -> Intake:
        table, settled = as_tables(forecasts, outcomes, options)
        return take_in(table, options, settled, resuming, for_state=state is not None)

    like = None if is_path(forecasts) else forecasts
    if state:
        from hannan.forecast.api.resume import resume

        return resume(state, read, options, progress, like)
    intake = read(options, False)
    run = Combination(intake.setup, intake.panel, progress, keep_weights)
    return Result(run.issued.forecast, lambda: run, intake.layout, like)


def _combine_arrays(
    forecasts: ArrayLike, outcomes: ArrayLike | None, options: Options, progress: Progress | None
) -> Result:
    x, y, setup = read_arrays(forecasts, outcomes, options)
    names = options.experts.split(",") if isinstance(options.experts, str) else options.experts

    def start() -> Combination:
        return Combination(
            setup, panel_from_arrays(x, y, setup, None if names is None else list(map(str, names))), progress
        )

    if names is None and (forecast := _in_sequence(setup, x, y)) is not None:
        return Result(forecast, start)
    run = start()
    return Result(run.issued.forecast, lambda: run, classes=x.shape[2] if x.ndim == 3 else 0)


def _in_sequence(setup: Setup, x: Floats, y: Floats) -> Floats | None:
    """A named rule's forecasts with no schedule to plan; None where that shortcut does not apply."""
    if setup.rule is None or setup.timing != Timing() or x.ndim != 2:
        return None
    check_outcomes(setup, y, lambda row, _: f"outcomes[{row}]")
    model = Mixture.start(
        setup, setup.rule, Cells.single(getattr(setup.loss, "level", 0.0)), Sizes(1, 1, 1, 1, x.shape[1])
    )
    forecast = np.empty(y.size)
    return forecast if run_in_sequence(model, x, y, *allowed_range(setup), forecast) else None
