"""`hannan rank`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from hannan.cli.console import ProgressLine, announcing_compilation, check_paths
from hannan.cli.options import AsJson, Report, option, present

_CUT_SHORT = 3


def rank(
    battles: Annotated[
        Path,
        Argument(metavar="BATTLES", help="A log of model_a, model_b and winner, or a table of win rates or of wins."),
    ],
    agents: Annotated[str | None, option("COL,COL", "A log's two columns of agents.")] = None,
    winner: Annotated[str | None, option("COL", "A log's column that says who won.")] = None,
    battles_per_pair: Annotated[float | None, option("N", "The battles behind each win rate, for intervals.")] = None,
    resamples: Annotated[int, Option(metavar="N", help="For the intervals on the ranks; 0 for none.")] = 200,
    seed: Annotated[int, Option(metavar="N", help="For the resampling.")] = 0,
    max_seconds: Annotated[float | None, option("S", "Then stop resampling.")] = None,
    out: Annotated[Path | None, option("FILE", "Write the ranking: .csv, .tsv, .parquet or .xlsx.")] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Rank agents from their battles, with ratings, intervals and cycles.

    Ctrl-C gives intervals from the resamples so far, and the exit status 3.
    """
    check_paths([battles], report, out=out)

    from hannan.games.api.rank import rank as rank_agents

    line = ProgressLine("Resampling")
    with announcing_compilation():
        ranking = rank_agents(
            str(battles),
            agents=agents,
            winner=winner,
            battles_per_pair=battles_per_pair,
            resamples=resamples,
            seed=seed,
            max_seconds=max_seconds,
            progress=line,
        )
    line(1.0)
    present(ranking, out, report, as_json)
    if not ranking.reached:
        raise Exit(_CUT_SHORT)
