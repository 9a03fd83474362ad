"""Columns that look like experts but, judged against the outcomes, hold no forecasts.

They are asked about, and never dropped silently: dropping one for its outcomes would itself look ahead.
"""

import re
from shlex import quote

import numpy as np

from hannan.errors import InputError
from hannan.forecast.intake.tracking import Fit, fits
from hannan.forecast.panel import Panel
from hannan.numerics.arrays import Floats
from hannan.online.look_ahead.history import History
from hannan.online.look_ahead.leaks import disguised_target, leading_expert
from hannan.tables.names import plain
from hannan.text import quoted

_COVARIATE = re.compile(
    r"(avg|mean|min|max|air|unit)?(temp(erature)?|humidity|wind(speed)?|rain(fall)?|precip(itation)?|pressure"
    r"|cloud(cover)?|irradiance|price|discount|population|lat(itude)?|lon(gitude)?|elevation|[hc]dd)[cfk]?"
)
_BASELINE = re.compile(r"naive|baseline|benchmark|climatol|historic", re.I)  # these are meant to be poor
_METHOD = re.compile(r"arima|(?<![a-z])(auto)?ets|theta|holt|croston|prophet|gbm|xgb|forest", re.I)
_IF_FORECAST = "if it is a forecast, list the experts with --experts"


def history_of(panel: Panel) -> History:
    """A sample of the panel, at its middle quantile level or class."""
    level = panel.level.codes == panel.level.labels.size // 2
    return History.sample(
        panel.series.codes, panel.clock.time, panel.outcomes, panel.experts, panel.clock.issued, level
    )


def check_for_leaks(source: str, target: str, panel: Panel, history: History) -> None:
    """Stop at a column that gives the outcome away."""

    def refusal(expert: int, problem: str) -> InputError:
        return InputError(
            f"{source}: column {panel.names[expert]!r} {problem}. Leave it out with --ignore or, {_IF_FORECAST}."
        )

    outcomes = history.outcomes[:, None]
    for expert in np.flatnonzero(~(np.abs(history.experts - outcomes) > 1e-5 * np.abs(outcomes)).any(0)).tolist():
        if _is_copy(panel.experts[:, expert], panel.outcomes):
            raise refusal(expert, f"is a copy of the target {target!r}")
    if (leading := leading_expert(history)) is not None:
        raise refusal(
            leading,
            f"follows the next {target!r}, and not the last. If the times run backwards, correct them. "
            "Otherwise it was shifted the wrong way",
        )
    if (disguised := disguised_target(history)) is not None:
        raise refusal(disguised, f"gives the target {target!r} away, as if computed from it")


def check_for_non_forecasts(source: str, target: str, panel: Panel, history: History) -> list[str]:
    """Stop at columns that do not track the target. Returns a note on those that track it from far off."""
    problems, distant = {}, []
    for expert, fit in fits(history).items():
        name = panel.names[expert]
        is_astray = fit is Fit.OTHER_SCALE or (fit is Fit.UNRELATED and not _METHOD.search(name))
        if _is_counter(panel.experts[:, expert]):
            problems[name] = "counts the rows"
        elif is_named_as_covariate(name):
            problems[name] = f"looks like an input to the models, not a forecast of {target!r}"
        elif is_astray and not _BASELINE.search(name):
            problems[name] = f"does not track the target {target!r}"
        elif fit is not Fit.POOR:
            distant.append(name)
    if problems:
        (name, problem), *others = problems.items()
        also = f"; nor do {quoted(dict(others))} seem to be forecasts" if others else ""
        raise InputError(
            f"{source}: column {name!r} {problem}{also}. "
            f"Leave it out with --ignore {quote(','.join(list(problems)[:30]))} or, {_IF_FORECAST}."
        )
    note = f"Combined, though far from {target!r}: {quoted(distant)}. Use --ignore for any that is no forecast."
    return [note] if distant else []


def is_named_as_covariate(name: str) -> bool:
    return bool(_COVARIATE.fullmatch(plain(name)))


def _is_copy(x: Floats, y: Floats) -> bool:
    """Whether `x` equals `y` but for rounding, over so many different outcomes that it cannot be a forecast."""
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if x.size < 3 or (np.abs(x - y) > 1e-5 * np.abs(y)).any():
        return False
    varied = np.unique(y).size >= 3 or np.count_nonzero(np.diff(y)) >= 10
    return bool(varied and np.abs(x - y).max() <= 1e-3 * np.abs(np.diff(y)).mean())


def _is_counter(column: Floats) -> bool:
    return bool(column[0] % 1 == 0 and np.ptp(column) == column.size - 1 and (np.diff(np.sort(column)) == 1).all())
