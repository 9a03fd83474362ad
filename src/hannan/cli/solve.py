"""`hannan solve`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from hannan.cli.console import ProgressLine, announcing_compilation, check_paths
from hannan.cli.interrupts import carry_on
from hannan.cli.options import AsJson, Report, present

_GAP_NOT_REACHED = 3


def solve(
    game: Annotated[
        Path, Argument(metavar="GAME", help="A labelled table (- for stdin), .npy or .npz, or Gambit's .nfg or .efg.")
    ],
    concept: Annotated[
        str, Option(metavar="nash|cce|ce", help="Nash (two players), coarse correlated or correlated.")
    ] = "nash",
    gap: Annotated[float, Option(metavar="X", help="The gap to reach, as a share of the payoff range.")] = 1e-6,
    welfare: Annotated[bool, Option("--welfare", help="The ce or cce with the largest total payoff.")] = False,
    max_seconds: Annotated[float | None, Option(metavar="S", help="Then give the best answer so far.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the answer: .csv, .tsv, .parquet or .xlsx.")] = None,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Find an equilibrium of a game, with its exact gap. In a table or a matrix, the rows maximise.

    Ctrl-C gives the best answer so far. The exit status is 3 if that falls short of the gap.
    """
    check_paths([game], report, out=out)

    from hannan.games.api.solve import solve as solve_game

    line = ProgressLine("Solving")
    with announcing_compilation():
        progress = _by_digits(line, gap)
        found = solve_game(game, concept.lower(), gap, max_seconds=max_seconds, welfare=welfare, progress=progress)
    carry_on()
    line(1.0)
    present(found, out, report, as_json)
    if not found.reached:
        raise Exit(_GAP_NOT_REACHED)


def _by_digits(line: ProgressLine, target: float) -> Callable[[float], None]:
    """Progress is the share of the target's digits that the gap has."""
    done = 0.0

    def advance(gap: float) -> None:
        nonlocal done
        share = min(max(math.log(gap + 1e-16) / math.log(target + 1e-16), done), 0.99)
        line(share - done)
        done = share

    return advance
