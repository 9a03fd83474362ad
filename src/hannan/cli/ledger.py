"""`hannan ledger`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hannan.cli.console import announcing_compilation, check_paths, show
from hannan.cli.options import AsJson, Report


def ledger(
    state: Annotated[Path, Argument(metavar="STATE", help="A file made by --state, or by Combiner.save.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="Export every forecast, with its experts.")] = None,
    weights: Annotated[Path | None, Option(metavar="FILE", help="Write each row's weights and correction.")] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Score, export or report on all that a saved combiner has issued."""
    from hannan.files import write_table
    from hannan.forecast.api.ledger import read_ledger
    from hannan.forecast.intake import Options

    check_paths([state], report, out=out, weights=weights)
    with announcing_compilation():
        result, everything = read_ledger(state, Options())
        if out:
            write_table(out, everything)
        result.write(weights=weights, report=report)
        show(result, as_json)
