"""What each model adds to the combination, and which can be switched off."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hannan.errors import InputError
from hannan.forecast.drive import on_one_core, workers
from hannan.forecast.engine import Engine
from hannan.forecast.scores import Scores
from hannan.losses import costs
from hannan.numerics.arrays import Floats, as_floats

TOLERANCE = 0.01
MOST_EXPERTS = 200
_SAMPLE_VALUES = 100_000
_SHARES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)

_Models = tuple[int, ...]


class Without(NamedTuple):
    """A run that lacks some models."""

    score: float
    change: float  # as a share of the score with them all, over the same rows
    uncovered: int  # rows that then have no forecast


class Contributions(NamedTuple):
    score: float  # with every model
    without: dict[str, Without]  # each model, the most missed first
    smallest_set: list[str]  # the smallest found that covers every row, and scores within `TOLERANCE`
    smallest_score: float
    unneeded: list[str]  # the others


def contributions(scores: Scores, is_fresh: bool) -> Contributions:
    """A run without each model, and a few more to find the smallest set.

    Models that copy each other are each dispensable, but not all together, so that set is run as it is. Unless the
    scored forecasts are those of a `is_fresh` run, such a run is made to compare with.
    """
    names = scores.panel.names
    if not scores.cases:
        raise InputError("--contributions compares scores, and no forecast here has its outcome yet.")
    if len(names) > MOST_EXPERTS:
        raise InputError(f"--contributions takes a run for each model, up to {MOST_EXPERTS}; there are {len(names)}.")
    everyone = tuple(range(len(names)))
    if not is_fresh:
        scores = Scores(scores.setup, scores.panel, _forecasts(scores, everyone))
    lacking = [everyone[:k] + everyone[k + 1 :] for k in everyone if len(everyone) > 1]
    losses, tried = scores.costs(scores.forecast), {everyone: Without(scores.combined, 0.0, 0)}

    def run(models: _Models) -> Without:
        forecast = _forecasts(scores, models)
        own = Scores(scores.setup, scores.panel, forecast, scores.weights)
        full = float(own.from_total(losses[own.scored].sum()))
        change = own.combined / full - 1 if full else np.inf if own.combined else 0.0
        return Without(own.combined, change, int(np.isnan(forecast).sum() - np.isnan(scores.forecast).sum()))

    def run_alone(models: _Models) -> Without:
        with on_one_core():
            return run(models)

    def suffices(models: _Models) -> bool:
        if models not in tried:
            tried[models] = run(models)
        return not tried[models].uncovered and tried[models].change <= TOLERANCE

    with ThreadPoolExecutor(min(workers(scores.panel.experts.size * len(names) * 10), 8)) as threads:
        tried |= zip(lacking, threads.map(run_alone, lacking), strict=True)
    missed = {k: tried[models] for k, models in enumerate(lacking)}
    needed = [k for k, models in enumerate(lacking) if not suffices(models)]
    if any(own.change < -TOLERANCE for own in missed.values()):  # others may be needed only to outweigh that one
        needed = [k for k in needed if missed[k].uncovered]
    order = _in_order_of_use(scores, needed)
    low, high = max(len(needed), 1), len(order)
    while low < high:  # small sets are quick to run, and often enough
        size = min((low + high) // 2, 2 * low - max(len(needed), 1))
        low, high = (low, size) if suffices(tuple(sorted(order[:size]))) else (size + 1, high)
    best = min(filter(suffices, tried), key=lambda models: (len(models), tried[models].score))
    ranked = sorted(missed, key=lambda k: (not missed[k].uncovered, -missed[k].change))
    kept, unneeded = ([name for k, name in enumerate(names) if (k in best) == side] for side in (True, False))
    return Contributions(scores.combined, {names[k]: missed[k] for k in ranked}, kept, tried[best].score, unneeded)


def _forecasts(scores: Scores, models: _Models) -> Floats:
    panel, setup = scores.panel, replace(scores.setup, intervals=(), quantiles=())
    if getattr(setup.rule, "prior", None) is not None:
        raise InputError("--contributions cannot leave a model out of a rule's prior. Give the rule without one.")
    names, experts = [panel.names[k] for k in models], as_floats(panel.experts.take(models, 1))
    return Engine(setup).run(replace(panel, names=names, experts=experts, quantiles=None)).issued.forecast


def _in_order_of_use(scores: Scores, first: list[int]) -> list[int]:
    """The `first`, and then each time the model that most improves a fixed mix of those before, on a sample."""
    panel, rows = scores.panel, np.flatnonzero(scores.scored)
    rows = np.random.default_rng(0).permutation(rows)[: _SAMPLE_VALUES // len(panel.names)]
    experts, outcomes = panel.experts[rows].T, panel.outcomes[rows]
    levels, weights = (own[rows] if own.size > 1 else own for own in (scores.levels, scores.weights))

    def with_model(mix: Floats, model: int) -> tuple[int, float, Floats]:
        """The rows that lack a forecast, the loss and the mix, at the model's best share."""
        own = np.where(np.isnan(experts[model]), mix, experts[model])
        mixes = [np.where(np.isnan(mix), own, mix + share * (own - mix)) for share in _SHARES]
        totals = [float(np.nansum(weights * costs(scores.setup.loss, m, outcomes, levels))) for m in mixes]
        return int(np.isnan(own).sum()), min(totals), mixes[int(np.argmin(totals))]

    order, mix = list[int](), np.full(rows.size, np.nan)
    while len(order) < len(experts):
        left = [k for k in first if k not in order] or [k for k in range(len(experts)) if k not in order]
        trials = {k: with_model(mix, k) for k in left}
        order.append(min(trials, key=lambda k: trials[k][:2]))
        mix = trials[order[-1]][2]
    return order
