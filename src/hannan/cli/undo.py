"""`hannan undo` and `hannan trim`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from hannan.cli.console import announcing_compilation
from hannan.cli.options import DryRun, option
from hannan.text import printable

State = Annotated[Path, Argument(metavar="STATE", help="A file made by --state.")]


def undo(state: State, dry_run: DryRun = False) -> None:
    """Take back the last run that changed a state. Repeat it to go further back."""
    from hannan import loading

    _say(loading.undo(state, dry_run=dry_run), dry_run)


def trim(
    state: State,
    before: Annotated[str, option("DATE", "Drop the forecasts for earlier times.")],
    dry_run: DryRun = False,
) -> None:
    """Drop old forecasts from a combiner's ledger. What was learned from them stays."""
    from hannan.forecast.api import ledger

    with announcing_compilation():
        _say(ledger.trim(state, before, dry_run=dry_run), dry_run)


def _say(done: object, dry_run: bool) -> None:
    if dry_run:
        print("Dry run: nothing was changed. A real run would say:")
    print(*map(printable, str(done).splitlines()), sep="\n", flush=True)
