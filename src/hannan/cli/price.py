"""`hannan price`."""

from pathlib import Path
from typing import Annotated

from hannan.cli import options as shared
from hannan.cli.options import option


def price(
    file: shared.File,
    value: Annotated[str | None, option("COL", "To replay buyers: the most that each would pay.")] = None,
    price: Annotated[str | None, option("COL", "In a shop's log: the price that each buyer saw.")] = None,
    sold: Annotated[str | None, option("COL", "In a shop's log: whether they bought, or how many did.")] = None,
    visitors: Annotated[str | None, option("COL", "In a log of counts: how many saw the price.")] = None,
    by: Annotated[str | None, option("COL,…", "A price for each product or segment; or none, for one price.")] = None,
    prices: Annotated[
        str | None,
        option("LOW:HIGH:STEP", "The prices allowed; or a list, 9.99,14.99; or LOW:HIGH. With --by, columns too."),
    ] = None,
    cost: Annotated[str | None, option("X|COL", "What a unit costs the seller. Revenue is then net of it.")] = None,
    feedback: Annotated[
        str | None, option("bids|sales", "What a replay shows the seller: each value (default), or only yes or no.")
    ] = None,
    rule: Annotated[
        str | None, option("NAME", "For sales: imed (default), med, tsallis. For bids: adahedge (default), hedge, …")
    ] = None,
    time: shared.Time = None,
    known: shared.Known = None,
    id: shared.Id = None,
    block: shared.Block = None,
    delay: shared.Delay = None,
    dayfirst: shared.DayFirst = None,
    seed: shared.Seed = None,
    state: shared.State = None,
    out: Annotated[Path | None, option("FILE", "Write each buyer's price: .csv, .tsv, .parquet or .xlsx.")] = None,
    report: shared.Report = None,
    as_json: shared.AsJson = False,
) -> None:
    """Learn what to charge, from buyers' values or from a log of prices and sales."""
    given = dict(locals())

    from hannan.pricing.api.price import price as job

    shared.deliver(job, **given)
