"""Combine a whole table of forecasts."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from hannan.errors import InputError
from hannan.files.output import FilePath
from hannan.files.read import is_table
from hannan.forecast.api.result import Result, Source
from hannan.forecast.combination import Combination
from hannan.forecast.drive import Progress
from hannan.forecast.intake import Intake, Options, panel_from_arrays, take_in
from hannan.forecast.intake.arrays import read_arrays
from hannan.forecast.intake.checks import allowed_range, check_outcomes
from hannan.forecast.intake.hierarchy import read_hierarchy
from hannan.forecast.intake.options import Moment
from hannan.forecast.intake.sources import Tables, as_tables, input_files, is_tables, outcomes_as_tables
from hannan.forecast.intake.wide import holds_outcomes_alone
from hannan.forecast.mixture import Mixture, run_in_sequence
from hannan.forecast.model import Cells, Sizes
from hannan.forecast.setup import Coverages, Setup
from hannan.forecast.state.request import PLAIN_RUN, Request
from hannan.losses import Loss
from hannan.numerics.arrays import Floats
from hannan.rules import Rule
from hannan.schedule import Timing
from hannan.schedule.timing import Block, Delay
from hannan.tables.names import Names


def combine(
    forecasts: Any = None,
    outcomes: Any = None,
    *,
    target: str | None = None,
    time: str | None = None,
    by: Names = None,
    pool: str | None = None,
    level: str | None = None,
    experts: Names = None,
    ignore: Names = None,
    compare: Names = None,
    covariates: Names = None,
    model: str | None = None,
    value: str | None = None,
    issued: str | None = None,
    known: str | None = None,
    as_of: Moment = None,
    dayfirst: bool | None = None,
    block: Block = None,
    delay: Delay = None,
    loss: str | Loss | None = None,
    rule: str | Rule | None = None,
    gradient: bool | None = None,
    shared: bool | None = None,
    min: float | None = None,
    max: float | None = None,
    interval: Coverages = None,
    quantiles: Coverages = None,
    hierarchy: Any = None,
    sample_weight: str | None = None,
    exclude: str | None = None,
    contributions: bool = False,
    state: FilePath | None = None,
    dry_run: bool = False,
    force: bool = False,
    withdraw: bool = False,
    reissue: bool = False,
    rename: str | Mapping[str, str] | None = None,
    restart: Names = None,
    progress: Progress | None = None,
) -> Result:
    """Combine several models' forecasts, using for each row only the outcomes known when it was issued.

    An option that is left out is taken from the `state`, or else from what the table's columns suggest.

    Parameters
    ----------
    forecasts
        A pandas, Polars or Arrow table; a file, a folder, a glob or a forecast hub; a list or a dict of tables, which
        are parts of one or hold a model each; or an array with a row for each time and a column for each model.
        The result keeps an array without copying it, so leave it unchanged.
        A Dask frame gives a `LazyResult`, whose members are computed on the cluster.
    outcomes
        Unless they are a column of `forecasts`: a second table, matched by series and time, or one for each row.
    target, time
        The columns of the outcomes, and of the time that each row forecasts.
    by, pool
        The columns that tell series apart, and the column of the groups within which series learn from each other.
    level
        The column of each row's quantile level or, under log or Brier loss, of its class.
    experts, ignore, compare
        The columns to combine, to leave out, and to score beside the combination.
    covariates
        Columns of numbers, flags or categories that are known beforehand, such as temperature or holidays.
    model, value
        In a table with a row for each model, the columns of its name and of its forecast.
    issued, known
        The columns that say when each forecast was made, and when its outcome became known.
    as_of
        The issue time of rows that have none, or a hub's round.
    dayfirst
        Whether 01/02/2024 is in February.
    block
        The times that are forecast at once: "day", "week" or a number.
    delay
        How long outcomes are held back: a number of rounds, or a duration such as "36h".
    loss
        "square" (the default), "absolute", "percentage", "pinball:0.9", "log", "brier", or your own.
    rule
        "auto" (the default), a name such as "mlpol" or "hedge:eta=0.1", or your own.
    gradient
        Whether a named rule sees the loss's tangent (the default) or the loss itself.
    shared
        Use one set of weights for each pool, and no correction.
    min, max
        Hard limits on the forecasts.
    interval
        The coverages of prediction intervals to add, such as [0.8, 0.95].
    quantiles
        The levels of quantiles to add, such as [0.1, 0.5, 0.9]. These and the intervals use the models' own, if any.
    hierarchy
        Make the forecasts add up. The key columns, in which an empty key, ALL or Total marks a sum; or
        hierarchicalforecast's summing matrix; or a dict from each sum to its parts.
    sample_weight, exclude
        The columns of each row's weight in the scores, and of flags on rows to neither learn from nor score.
    contributions
        Add to the summary what the score would be without each model. `Result.contributions` has it regardless.
    state
        A file to go on from and add to. With one, `forecasts` may be left out.
    dry_run, force
        Leave the state as it is; or take a table although it does not fit what the state knows.
    withdraw, reissue
        Take back the outcomes that are left empty; forecast the rows that wait afresh.
    rename, restart
        New names for the state's models, by their old ones; the models to start afresh.
    progress
        Called with each share of the work as it is done.

    Examples
    --------
    >>> import hannan
    >>> hannan.combine([[1, 5], [2, 6], [3, 7]], [1, 2, None], rule="ftl").forecast.tolist()
    [3.0, 2.0, 3.0]
    """
    hierarchy = read_hierarchy(hierarchy)
    stated, request = Options.among(locals()), Request.among(locals())
    if stated.rule == "all":
        raise InputError("To rank every rule on a table, call hannan.rank_rules with the same arguments.")
    if state is None:
        request.require_none("there is no state=")
    if hasattr(forecasts, "__dask_graph__") and is_table(forecasts):
        from hannan.forecast.api.cluster import LazyResult

        if contributions:
            raise InputError(
                "contributions= compares runs on the whole table. Pass frame.compute(), or a sample of it."
            )
        return cast(Result, LazyResult(forecasts, stated, outcomes, state))
    if forecasts is None or is_tables(forecasts):
        path = None if state is None else Path(state)
        result = combine_table(forecasts, outcomes, stated, path, progress, request=request)
        return result.with_contributions() if contributions else result
    if state is not None:
        raise InputError("state= needs a table with a column of times. For plain arrays, use Combiner and its save.")
    result = _combine_arrays(forecasts, outcomes, stated, progress)
    return result.with_contributions() if contributions else result


def combine_table(
    forecasts: Any,
    outcomes: Any,
    options: Options,
    state: Path | None = None,
    progress: Progress | None = None,
    keep_weights: bool = False,
    request: Request = PLAIN_RUN,
) -> Result:
    if forecasts is None and (state is None or not (outcomes is None or is_tables(outcomes))):
        raise InputError("Give a table of forecasts. Only with a saved state may a table of outcomes come alone.")

    def read(options: Options, earlier: Collection[str] | None) -> Intake | Tables | None:
        if forecasts is None:
            return None if outcomes is None else outcomes_as_tables(outcomes, options)
        table, settled, like = tables = as_tables(forecasts, outcomes, options)
        if earlier is not None and settled is None and holds_outcomes_alone(table, options, earlier):
            return tables
        intake = take_in(table, options, settled, earlier is not None, state is not None, earlier or ())
        return replace(intake, layout=replace(intake.layout, like=like))

    source = Source(input_files(forecasts, outcomes))
    if state:
        from hannan.forecast.api.resume import resume

        return resume(state, read, options, progress, source, request)
    intake = cast(Intake, read(options, None))
    run = intake.combination(progress, keep_weights)
    return Result(run.issued.forecast, run, intake.layout, source)


def _combine_arrays(
    forecasts: ArrayLike, outcomes: ArrayLike | None, options: Options, progress: Progress | None
) -> Result:
    x, y, setup = read_arrays(forecasts, outcomes, options)
    names = options.experts.split(",") if isinstance(options.experts, str) else options.experts
    if names is None and (forecast := _in_sequence(setup, x, y)) is not None:
        return Result(forecast, partial(_on_arrays, setup, x, y))
    run = _on_arrays(setup, x, y, None if names is None else list(map(str, names)), progress)
    return Result(run.issued.forecast, run, classes=x.shape[2] if x.ndim == 3 else 0)


def _on_arrays(
    setup: Setup, x: Floats, y: Floats, names: list[str] | None = None, progress: Progress | None = None
) -> Combination:
    return Combination(setup, panel_from_arrays(x, y, setup, names), progress)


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
