"""`hannan calibrate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hannan.cli import options as shared
from hannan.cli.options import option


def calibrate(
    file: shared.File,
    probability: Annotated[
        str | None, option("COL,…", "The raw probabilities, as 0.45 or 45%; or a column for each class. Default: p.")
    ] = None,
    target: Annotated[
        str | None, option("COL", "The outcomes: yes or no, or the class; empty if not known yet. Default: y.")
    ] = None,
    by: Annotated[str | None, option("COL,…", "Calibrate within the groups of each of these columns.")] = None,
    hedge: Annotated[
        bool | None, Option("--hedge", help="Randomise where needed, to be calibrated against any opponent.")
    ] = None,
    time: shared.Time = None,
    known: shared.Known = None,
    id: shared.Id = None,
    block: shared.Block = None,
    delay: shared.Delay = None,
    dayfirst: shared.DayFirst = None,
    seed: shared.Seed = None,
    state: shared.State = None,
    out: Annotated[Path | None, option("FILE", "Write the probabilities: .csv, .tsv, .parquet or .xlsx.")] = None,
    report: shared.Report = None,
    as_json: shared.AsJson = False,
) -> None:
    """Correct a stream of probabilities, each from the outcomes known before it."""
    given = dict(locals())

    from hannan.calibration.api.calibrate import calibrate as job

    shared.deliver(job, **given)
