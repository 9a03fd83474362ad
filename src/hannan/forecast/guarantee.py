"""Which theorem covers a run, and the limit that it sets on the regret against each expert."""

import numpy as np

from hannan.forecast.auto import Auto
from hannan.forecast.engine import Engine, Pass
from hannan.forecast.mixture import Mixture
from hannan.forecast.scores import Scores
from hannan.losses import Absolute
from hannan.numerics.arrays import Codes, count, last_rows, rank_pairs
from hannan.rules import AdaHedge, Aggregating, Bound, FixedShare, ProfitLoss
from hannan.rules.base import bound_of
from hannan.schedule import NEVER, Schedule


def guarantee(engine: Engine, finished: Pass, scores: Scores) -> Bound:
    """The bound for a pass that began with nothing learned, and whose outcomes have all been learned."""
    model, setup, panel = engine.models[0], engine.setup, scores.panel
    cells = finished.batches[0].cell
    outcomes = panel.outcomes[scores.scored]
    if outcomes.size and not setup.low <= outcomes.min() <= outcomes.max() <= setup.high:
        return Bound(None, "some outcomes lie outside --min and --max")
    assert isinstance(model, Auto | Mixture)
    learners = cells if isinstance(model, Auto) and not setup.shared else model.cells.pool[cells]
    if _is_late(finished.schedule, learners, scores):
        return Bound(None, "outcomes arrive after later forecasts are issued, and the theorem needs them before")
    if isinstance(model, Auto):
        return model.guard.bound() if model.on.guard else Bound(None, "the guard is switched off")
    if isinstance(model.buffered.rule, Aggregating):
        return _aggregating_bound(model, model.buffered.rule, finished.schedule, scores)
    if isinstance(model.buffered.rule, AdaHedge | FixedShare | ProfitLoss) and _sleep_differs(
        finished.schedule, scores
    ):
        return Bound(None, "this rule's theorem needs the same experts awake in every row of a round")
    if setup.gradient and (np.isfinite(setup.low) or np.isfinite(setup.high)) and _clipped(scores):
        return Bound(None, "some experts lie outside --min and --max")
    return bound_of(model.buffered.rule)


def _is_late(schedule: Schedule, learners: Codes, scores: Scores) -> bool:
    """Whether any learner was scored on a forecast made while it still awaited an earlier round's outcome."""
    is_last = np.diff(schedule.pool_of_round, append=-1) != 0
    if ((schedule.release == schedule.round + 1) | is_last[schedule.round] | ~scores.scored).all():
        return False
    rounds, release, learners = schedule.round[scores.scored], schedule.release[scores.scored], learners[scores.scored]
    turns, after_all = rank_pairs(learners, rounds), is_last.size
    rows = last_rows(turns)
    next_turn = np.where(np.diff(learners[rows], append=-1) == 0, np.roll(rounds[rows], -1), after_all)
    return bool((np.where(release == NEVER, after_all, release) > next_turn[turns]).any())


def _sleep_differs(schedule: Schedule, scores: Scores) -> bool:
    asleep = np.isnan(scores.panel.experts[scores.scored])
    rounds = schedule.round[scores.scored]
    return bool((asleep != asleep[last_rows(rounds)[rounds]]).any())


def _clipped(scores: Scores) -> bool:
    return bool(((scores.panel.experts < scores.setup.low) | (scores.panel.experts > scores.setup.high)).any())


def _aggregating_bound(model: Mixture, rule: Aggregating, schedule: Schedule, scores: Scores) -> Bound:
    setup, mu = scores.setup, model.merger.mu
    if rule.discount < 1:
        return bound_of(rule)
    if np.count_nonzero(np.bincount(schedule.round[scores.scored], minlength=count(schedule.round))) < scores.cases:
        return Bound(None, "the aggregating algorithm's theorem needs each outcome before the next forecast")
    if (mu > 1 or setup.forecast_type == "classes") and scores.has_sleepers:
        return Bound(None, "the aggregating algorithm's theorem for this loss needs every expert awake")
    if _clipped(scores):
        return Bound(None, "some experts lie outside --min and --max")
    if (
        isinstance(setup.loss, Absolute)
        and not np.isin(scores.panel.outcomes[scores.scored], (setup.low, setup.high)).all()
    ):
        return Bound(None, "for absolute loss, the theorem needs every outcome to equal --min or --max")
    return Bound((mu - 1) * scores.baselines.totals + mu * rule.prior_cost().sum(0))
