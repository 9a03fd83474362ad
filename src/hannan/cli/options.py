"""The options that commands share, and what they do with their results."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hannan.cli.console import announcing_compilation, check_paths, show


def option(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning, show_default=False)


File = Annotated[Path, Argument(metavar="FILE", help="A CSV, Parquet or xlsx table, or - for standard input.")]
Time = Annotated[str | None, option("COL", "Each row's time. Without one, the rows are in order.")]
Known = Annotated[str | None, option("COL", "When each outcome became known.")]
Id = Annotated[str | None, option("COL", "What tells rows apart for --state, if their times do not.", "--id")]
Block = Annotated[str | None, option("day|week|N", "The times, or rows, that are decided at once.")]
Delay = Annotated[str | None, option("N|DURATION", "Hold outcomes back N more rounds, or for 36h, 2d, …")]
DayFirst = Annotated[bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.", show_default=False)]
Seed = Annotated[int | None, option("N", "For the random draws. Default: 0.")]
State = Annotated[Path | None, option("FILE", "Go on from this file, and add to it. No row is learned twice.")]
Report = Annotated[Path | None, option("FILE.html", "Write a page with charts, to read offline.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would happen, and change or write nothing.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object in place of the summary.")]


def deliver(
    job: Callable[..., Any], file: Path, out: Path | None, report: Path | None, as_json: bool, **options: Any
) -> None:

    check_paths([file], report, options["state"], out=out)
    with announcing_compilation():
        present(job(str(file), **options), out, report, as_json)


def present(result: Any, out: Path | None, report: Path | None, as_json: bool) -> None:
    if out:
        result.write(out)
    if report:
        result.report(report)
    show(result, as_json)
