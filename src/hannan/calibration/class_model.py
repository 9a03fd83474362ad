"""The compiled model that calibrates within groups, or over several classes."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hannan.calibration.guard import RAW_PRIOR, Guard, bound_of, open_forecast, settle_forecast, start_guard
from hannan.calibration.log_odds import FILTERS, LogOdds
from hannan.calibration.model import count_forecast
from hannan.calibration.scores import BINS
from hannan.numerics.arrays import Floats
from hannan.numerics.compiled import inline
from hannan.numerics.state import named_arrays, record, restore
from hannan.numerics.vector import dot, exp, fill, normalise
from hannan.online.driver import CHANCE, FOREVER, ISSUED
from hannan.online.trace import BinnedTrace
from hannan.rules import Bound, MLPoly, Rule
from hannan.rules.base import start
from hannan.storage.learned import as_records

FORECAST = 2  # where a ticket's distribution starts
SAID, RAW_SAID, HAPPENED = range(3)  # in `group_sums`
_EXPERTS = FILTERS + 1  # the last is the raw forecast


class ClassModel(NamedTuple):
    """A `ScalarModel` whose context is a raw distribution and then its groups' slots, or 0 for none.

    The number issued is the last class's probability, and an outcome is the number of a class. ML-Poly blends the
    filters of `LogOdds`, and the aggregating algorithm merges that blend with the raw forecast, which has a third of
    the prior. The Brier loss summed over classes is mixable at the rate 1, so on any sequence its total exceeds the
    raw forecasts' by at most ln 3. Late outcomes are guarded as in `Recalibrator`.

    Vovk and Zhdanov (2009), "Prediction with expert advice for the Brier game", JMLR 10.
    """

    log_odds: LogOdds
    blend: Rule
    lead: Floats  # the raw forecasts' total loss less the blend's
    guard: Guard
    sums: Floats  # [ours or raw, class], then as `Reliability.of_sums` takes them
    group_sums: Floats  # [slot, what, class]
    group_losses: Floats  # [slot, ours or raw]
    trace: BinnedTrace
    scale: float  # of the losses that are reported: a half, for the probability of one event
    scratch: Floats  # the blend's weights, its losses, and ones

    @staticmethod
    def start(classes: int, columns: int, slots: int = 1) -> "ClassModel":
        """`classes` is 0 for the probability of one event, which is the second of two classes."""
        size, scale = classes or 2, 1.0 if classes else 0.5
        learners = LogOdds.start(size, slots, columns), start(MLPoly(), 1, _EXPERTS), np.zeros(1), start_guard()
        sums = np.zeros((2, size, 4, BINS)), np.zeros((slots, 3, size)), np.zeros((slots, 2))
        return ClassModel(*learners, *sums, BinnedTrace.start(), scale, np.ones((3, _EXPERTS)))

    @property
    def classes(self) -> int:
        return self.sums.shape[1]  # type: ignore[no-any-return]

    @property
    def columns(self) -> int:
        return len(self.log_odds.scratch.curves) // 2 - 1

    @property
    def ticket_type(self) -> np.dtype[Any]:
        one = (self.classes,)
        later = {"forecast": one, "blend": one, "most_open": (), "filters": (FILTERS, *one), "raw": one}
        return record("issued", "chance", **later, **({"slots": (self.columns,)} if self.columns else {}))

    @property
    def outputs(self) -> int:
        return FORECAST + self.classes

    @property
    def lasts_until(self) -> int:
        return FOREVER

    def refined(self) -> "ClassModel":
        return self

    def with_slots(self, slots: int) -> "ClassModel":
        """A copy with room for this many groups, the whole included."""
        grown = ClassModel.start(self.classes, self.columns, slots)._replace(scale=self.scale)
        restore(grown, named_arrays(self))
        return grown

    def shaped_as(self, saved: Mapping[str, Any]) -> "ClassModel":
        return self

    def is_sound(self) -> bool:
        return self.trace.is_sound()

    def fill_ticket(self, given: float, draw: float, ticket: Floats) -> None:
        classes = self.sums.shape[1]
        most_open = FORECAST + 2 * classes
        forecast, blend = ticket[FORECAST : FORECAST + classes], ticket[FORECAST + classes : most_open]
        experts, slots = ticket[most_open + 1 :][: _EXPERTS * classes], ticket[most_open + 1 + _EXPERTS * classes :]
        raw, weights, awake = experts[FILTERS * classes :], self.scratch[0], self.scratch[2]
        if np.isnan(given):
            fill(ticket[: FORECAST + classes], np.nan)
            return
        self.log_odds.correct_classes(raw, slots, experts)
        self.blend.weigh(0, awake, weights)
        normalise(weights, awake)
        fill(blend, 0.0)
        for i in range(_EXPERTS):
            for c in range(classes):
                blend[c] += weights[i] * experts[i * classes + c]
        _substitute(raw, blend, self.lead[0], forecast)
        _limit(forecast, raw, open_forecast(self.guard))
        self.guard[0].worst_total += _worst_excess(forecast, raw)
        ticket[ISSUED], ticket[CHANCE], ticket[most_open] = forecast[classes - 1], 1.0, self.guard[0].most_open

    def close_ticket(self, ticket: Floats, outcome: float) -> None:
        classes = self.sums.shape[1]
        most_open = FORECAST + 2 * classes
        forecast, blend = ticket[FORECAST : FORECAST + classes], ticket[FORECAST + classes : most_open]
        experts, slots = ticket[most_open + 1 :][: _EXPERTS * classes], ticket[most_open + 1 + _EXPERTS * classes :]
        raw, losses = experts[FILTERS * classes :], self.scratch[1]
        if np.isnan(ticket[ISSUED]):
            return
        if not 0 <= outcome < classes:
            settle_forecast(self.guard, _worst_excess(forecast, raw), np.nan, 0.0)
            return
        y = int(outcome)
        loss, raw_loss = _brier(forecast, y), _brier(raw, y)
        settle_forecast(self.guard, _worst_excess(forecast, raw), (loss - raw_loss) / 2, ticket[most_open])
        self.lead[0] += raw_loss - _brier(blend, y)
        for i in range(_EXPERTS):  # linearised at the blend, so that it competes with every mixture
            losses[i] = dot(blend, experts[i * classes : (i + 1) * classes]) - experts[i * classes + y]
        self.blend.learn(0, self.scratch[2], self.scratch[0], losses, dot(blend, blend) - blend[y])
        self.log_odds.learn_class(raw, slots, y)

        for c in range(classes):
            count_forecast(self.sums[0, c], forecast[c], 1.0 if c == y else 0.0)
            count_forecast(self.sums[1, c], raw[c], 1.0 if c == y else 0.0)
        for column in range(slots.size):
            slot = int(slots[column])
            if 0 < slot < len(self.group_sums):
                for c in range(classes):
                    self.group_sums[slot, SAID, c] += forecast[c]
                    self.group_sums[slot, RAW_SAID, c] += raw[c]
                self.group_sums[slot, HAPPENED, y] += 1
                self.group_losses[slot, 0] += self.scale * loss
                self.group_losses[slot, 1] += self.scale * raw_loss
        self.trace.add(self.scale * loss, self.scale * raw_loss, ticket[ISSUED] - raw[classes - 1])

    def restate(self, ticket: Floats, forecast: Floats) -> None:
        """Put another forecast on an open ticket."""
        fields = as_records(ticket[None], self.ticket_type)[0]
        change = _worst_excess(forecast, fields["raw"]) - _worst_excess(fields["forecast"], fields["raw"])
        self.guard["worst_total"] += change
        fields["issued"], fields["forecast"] = forecast[-1], forecast

    def bound(self) -> Bound:
        """The bound on the total Brier loss less the raw forecasts'."""
        return Bound(np.array([2 * self.scale * bound_of(self.guard)]))


@inline
def _brier(forecast: Floats, outcome: int) -> float:
    return dot(forecast, forecast) - 2 * forecast[outcome] + 1  # type: ignore[no-any-return]


@inline
def _substitute(raw: Floats, blend: Floats, lead: float, out: Floats) -> None:
    """The distribution whose loss is at most the mix loss of these two, whichever class comes."""
    trust = 1 / (1 + RAW_PRIOR / (1 - RAW_PRIOR) * exp(min(-lead, 300.0)))
    raw_size, blend_size = dot(raw, raw), dot(blend, blend)
    for c in range(out.size):
        out[c] = math.log((1 - trust) * exp(2 * raw[c] - raw_size) + trust * exp(2 * blend[c] - blend_size)) / 2
    shift = -2.0
    for _ in range(out.size + 1):  # Michelot's projection onto the simplex
        mass = above = 0.0
        for c in range(out.size):
            mass, above = mass + out[c] * (out[c] > shift), above + (out[c] > shift)
        if (mass - 1) / above <= shift:
            break
        shift = (mass - 1) / above
    for c in range(out.size):
        out[c] = min(max(out[c] - shift, 0.0), 1.0)


@inline
def _excess_terms(forecast: Floats, raw: Floats) -> tuple[float, float]:
    """At t of the way from `raw` to `forecast`, the worst excess is at² + bt. Returns a and b."""
    square = along = least = 0.0
    for c in range(raw.size):
        move = forecast[c] - raw[c]
        square, along, least = square + move * move, along + move * raw[c], min(least, move)
    return square / 2, along - least


@inline
def _worst_excess(forecast: Floats, raw: Floats) -> float:
    square, linear = _excess_terms(forecast, raw)
    return square + linear


@inline
def _limit(forecast: Floats, raw: Floats, room: float) -> None:
    """Move `forecast` towards `raw` until its worst excess fits the `room`."""
    square, linear = _excess_terms(forecast, raw)
    if square + linear > room:
        way = 2 * room / (linear + math.sqrt(linear * linear + 4 * square * room)) if room else 0.0
        for c in range(raw.size):
            forecast[c] = raw[c] + way * (forecast[c] - raw[c])
