"""`hannan combine`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hannan.cli.console import ProgressLine, announcing_compilation, check_paths, show
from hannan.cli.options import AsJson, DayFirst, Delay, DryRun, Known, Report, option
from hannan.errors import InputError

_LARGE_FILE = 100e6


def combine(
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE…", help="CSV, Parquet or xlsx tables, a folder of them, a hub, or - for stdin."),
    ] = None,
    target: Annotated[str | None, option("COL", "The outcomes; empty where not known yet. Default: y.")] = None,
    time: Annotated[
        str | None, option("COL", "The time that each row forecasts, or DAY,HOUR or YEAR,MONTH columns.")
    ] = None,
    by: Annotated[str | None, option("COL,…", "The columns that tell series apart.")] = None,
    experts: Annotated[str | None, option("COL,…", "The forecasts. Default: the other columns of numbers.")] = None,
    ignore: Annotated[str | None, option("COL,…", "Columns to leave out.")] = None,
    compare: Annotated[str | None, option("COL,…", "Forecasts to score beside ours, but not to combine.")] = None,
    covariates: Annotated[
        str | None, option("COL,…", "Numbers, flags or categories known beforehand, which correct the forecast.")
    ] = None,
    model: Annotated[str | None, option("COL", "In a table with a row for each model: its name.")] = None,
    value: Annotated[str | None, option("COL", "In a table with a row for each model: its forecast.")] = None,
    outcomes: Annotated[Path | None, option("FILE", "A second table of outcomes, by series and time.")] = None,
    loss: Annotated[
        str | None, option("NAME", "square (default), absolute, percentage, pinball:0.9, log or brier.")
    ] = None,
    rule: Annotated[
        str | None, option("NAME", "auto (default); mlpol, boa, hedge:eta=0.1, …; or all, to rank them.")
    ] = None,
    gradient: Annotated[
        bool | None, Option(help="Give a named rule the loss's tangent (default), or the loss.", show_default=False)
    ] = None,
    issued: Annotated[str | None, option("COL", "When each forecast was made.")] = None,
    known: Known = None,
    as_of: Annotated[str | None, option("DATE", "The issue time of rows that have none; a hub's round.")] = None,
    block: Annotated[str | None, option("day|week|N", "The times that are forecast at once.")] = None,
    delay: Delay = None,
    dayfirst: DayFirst = None,
    pool: Annotated[str | None, option("COL", "Share what is learned only within these groups.")] = None,
    shared: Annotated[bool, Option("--shared", help="One set of weights for all the series of a pool.")] = False,
    min: Annotated[float | None, option("X", "No forecast goes below this.")] = None,
    max: Annotated[float | None, option("X", "No forecast goes above this.")] = None,
    interval: Annotated[str | None, option("0.8,0.95", "Add prediction intervals of these coverages.")] = None,
    quantiles: Annotated[str | None, option("0.1,0.5,0.9", "Add quantiles at these levels.")] = None,
    hierarchy: Annotated[
        str | None, option("COL,…", "Make totals add up: the keys from the top down, or a summing matrix's file.")
    ] = None,
    sample_weight: Annotated[str | None, option("COL", "Each row's weight in the scores.")] = None,
    exclude: Annotated[str | None, option("COL", "Flags the rows to forecast, but not to learn from or score.")] = None,
    contributions: Annotated[
        bool, Option("--contributions", help="Score the run without each model, and name those to switch off.")
    ] = False,
    level: Annotated[
        str | None, option("COL", "Each row's quantile level, or its class under log or brier loss.")
    ] = None,
    state: Annotated[Path | None, option("FILE", "Go on from this saved state, and add to it.")] = None,
    dry_run: DryRun = False,
    force: Annotated[bool, Option("--force", help="Take a table that does not fit what the state knows.")] = False,
    withdraw: Annotated[bool, Option("--withdraw", help="Take back the state's outcomes that are left empty.")] = False,
    reissue: Annotated[bool, Option("--reissue", help="Forecast the state's waiting rows afresh.")] = False,
    rename: Annotated[str | None, option("OLD=NEW,…", "Carry models' records over to new names.")] = None,
    restart: Annotated[str | None, option("MODEL,…", "Start these models afresh.")] = None,
    out: Annotated[Path | None, option("FILE", "Write the forecasts: .csv, .tsv, .parquet or .xlsx.")] = None,
    weights: Annotated[Path | None, option("FILE", "Write each row's weights and correction.")] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Combine several models' forecasts into one, with no tuning and no look-ahead."""
    given = locals() | {"shared": shared or None}

    from hannan.forecast.api.combine import combine_table
    from hannan.forecast.api.ranking import rank_rules
    from hannan.forecast.intake import Options
    from hannan.forecast.intake.hierarchy import read_hierarchy
    from hannan.forecast.intake.sources import input_files
    from hannan.forecast.state.request import Request

    options = Options.among(given | {"hierarchy": read_hierarchy(hierarchy)})
    request = Request.among(given)
    if not state:
        request.require_none("there is no --state")
        if not files:
            raise InputError("Missing argument FILE. Only a run with --state may go without a table.")
    matrix = Path(str(hierarchy)) if isinstance(options.hierarchy, dict) else None
    check_paths([*input_files(files, outcomes), matrix], report, state, out=out, weights=weights)
    if (size := sum(path.stat().st_size for path in input_files(files) if path.is_file())) > _LARGE_FILE:
        print(f"Reading {size / 1e6:,.0f} MB.", file=sys.stderr)

    with announcing_compilation():
        if rule and rule.lower() == "all":
            if state or out or weights or report:
                raise InputError("--rule all only ranks the rules. To write a file, run again with one of them.")
            stated = {name: getattr(options, name) for name in Options.names()}
            return show(rank_rules(files, outcomes, progress=ProgressLine("Ranking"), **stated), as_json)
        result = combine_table(
            files or None, outcomes, options, state, ProgressLine("Combining"), bool(weights or report), request
        )
        result = result.with_contributions() if contributions else result
        if not dry_run:
            result.write(out, weights, report)
        return show(result, as_json)
