"""The `hannan` command. Each subcommand imports its job only when it runs, so that `--help` is quick."""

import gc
import os
import sys

import typer

from hannan import __version__
from hannan.cli.calibrate import calibrate
from hannan.cli.combine import combine
from hannan.cli.interrupts import leave_to_caller, stopping_promptly
from hannan.cli.ledger import ledger
from hannan.cli.price import price
from hannan.cli.rank import rank
from hannan.cli.serve import serve
from hannan.cli.solve import solve
from hannan.cli.undo import trim, undo
from hannan.errors import InputError, MissingExtraError
from hannan.text import printable

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(combine)
app.command()(ledger)
app.command()(undo)
app.command()(trim)
app.command()(solve)
app.command()(rank)
app.command()(price)
app.command()(calibrate)
app.command()(serve)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__, flush=True)
        raise typer.Exit


@app.callback()
def hannan(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Learning with regret guarantees."""
    if context.invoked_subcommand == "serve":
        leave_to_caller()


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(500_000)  # imports make many objects and little garbage
    try:
        with stopping_promptly():
            app(prog_name="hannan")
    except (InputError, MissingExtraError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory for this. Split the input, or use a larger machine.")
    except OSError as error:
        _fail(f"Cannot go on: {error.strerror or error}{f' ({error.filename})' if error.filename else ''}.")
    finally:
        gc.freeze()  # collecting the compiler's objects on the way out would take a fifth of a small run


def _fail(message: str) -> None:
    print(f"hannan: {printable(message)}", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again on the way out, and print a second error
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(2)
