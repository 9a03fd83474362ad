"""Which series, horizons and rounds the page can show, within its size."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from hannan.errors import InputError
from hannan.forecast.report.breakdown import in_turns
from hannan.forecast.report.timeline import Timeline
from hannan.numerics.arrays import Integers, as_floats, count, rank_pairs, rank_rows
from hannan.report.markup import label
from hannan.report.parts import Chart, Picker, View
from hannan.tables.columns import as_text
from hannan.tables.keys import show_key
from hannan.text import counted, listing

_BUDGET = 650_000  # numbers in all the views, at about four characters each
_CAPTION_COST = 40  # of a view, in the same units
_SERIES_IN_FULL = 12  # the budget is shared among this many at least, before a long series is thinned
_FEWEST_POINTS = 600
_NOTEBOOK_POINTS = 30_000
_MOST_SERIES = 500
_MOST_HORIZONS = 6
_MOST_ROUNDS = 4
_CONTEXT = 12  # outcomes shown before a round, at least

Choice = Callable[[Integers, int], View]  # from a series' rows, and the most points to keep


class SeriesPicker:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._run, self._panel = timeline, timeline.run, timeline.run.panel

    def picker(self) -> Picker:
        views: dict[tuple[int, ...], View] = {
            (k, at): view for k, own in enumerate(self._views.values()) for at, view in enumerate(own)
        }
        menus = {"Series": list(map(self._name, self._views)), "Horizon": list(self._choices)}
        return Picker(menus, self._timeline.charts(views[0, 0]), views)

    @property
    def links(self) -> dict[int, int]:
        """Each series' place in the menu, if there is a choice."""
        return {series: place for place, series in enumerate(self._views)} if len(self._views) > 1 else {}

    def charts(self, series: str | None) -> list[Chart]:
        """The charts of one series, by default the largest, at the shortest horizon."""
        names = list(map(show_key, self._panel.series.labels))
        if series is not None and str(series) not in names:
            known = f"The series are {listing(list(map(label, names)))}." if any(names) else "There is only one."
            raise InputError(f"There is no series {series!r}. {known}")
        code = self._notable[0] if series is None else names.index(str(series))
        choice = partial(self._at_horizon, 0) if self._horizons else self._timeline.view
        which = [label(names[code]), "1 step ahead" if self._horizons else ""]
        view = choice(self._rows(code), _NOTEBOOK_POINTS)
        return self._timeline.charts(view, "".join(f" · {part}" for part in which if part))

    def limits(self) -> list[str]:
        """What the menus leave out, in words."""
        series, horizons, notes = self._panel.series.labels.size, count(self._run.horizon), []
        if len(self._views) < series:
            notes.append(
                f"The menu holds {len(self._views):,} of the {series:,} series: the largest, and those where the "
                "combination does worst and best against the mean. The other sections cover them all."
            )
        if 0 < len(self._horizons) < horizons:
            notes.append(f"{len(self._horizons)} of the {horizons:,} horizons can be picked.")
        return notes

    @cached_property
    def _views(self) -> dict[int, list[View]]:
        """As many of the most notable series as fit: the largest first, and the rest by name."""
        columns = len(self._timeline.view(np.arange(1), _FEWEST_POINTS).data)
        shares = min(len(self._notable), _SERIES_IN_FULL) * max(len(self._horizons), 1)
        points = max(_BUDGET // (columns * shares), _FEWEST_POINTS)
        views: dict[int, list[View]] = {}
        spent = 0
        for series in self._notable:
            rows = self._rows(series)
            own = [choice(rows, points) for choice in self._choices.values()]
            spent += sum(map(_cost, own))
            if views and spent > 1.05 * _BUDGET:  # gaps and rounds come on top of the shares
                break
            views[series] = own
        largest, *others = views
        return {series: views[series] for series in [largest, *sorted(others, key=self._name)]}

    @cached_property
    def _notable(self) -> list[int]:
        """In turn: the largest, the worst by loss and by percent, and the best."""
        found = self._timeline.by_series
        size = np.bincount(self._panel.series.codes, np.nan_to_num(np.abs(self._panel.outcomes)))
        keys = [-as_floats(size), -found.excess, -found.ratio, found.excess]
        return list(in_turns(keys, _MOST_SERIES, np.arange(size.size)).tolist())

    @cached_property
    def _choices(self) -> dict[str, Choice]:
        """Rounds come first where the latest is the point: it has the next forecasts, or is a fan of quantiles."""
        if not self._horizons:
            return {"All": self._timeline.view}
        steps: dict[str, Choice] = {
            f"{counted(h + 1, 'step')} ahead": partial(self._at_horizon, h) for h in self._horizons
        }
        issued = self._panel.clock.issued
        rounds: dict[str, Choice] = {
            f"All, {counted(back, 'round')} earlier" if back else "All, in the latest round": partial(self._round, back)
            for back in range(0 if issued is None else min(np.unique(issued).size, _MOST_ROUNDS))
        }
        is_latest_first = self._run.upcoming.size or self._run.setup.forecast_type == "quantiles"
        return rounds | steps if is_latest_first else steps | rounds

    @cached_property
    def _horizons(self) -> list[int]:
        """The horizons to choose from; none if each time is forecast once, as then they join up into one line."""
        horizon = self._run.horizon
        if not horizon.any():
            return []
        moments = rank_rows(self._panel.series.codes, self._panel.clock.time)
        if count(rank_pairs(moments, horizon)) == count(moments):
            return []
        return sorted(set(np.linspace(0, horizon.max(), _MOST_HORIZONS).round().astype(int).tolist()))

    def _at_horizon(self, horizon: int, rows: Integers, points: int) -> View:
        return self._timeline.view(rows[self._run.horizon[rows] == horizon], points)

    def _round(self, back: int, rows: Integers, points: int) -> View:
        """What one issue said of the times ahead, after the outcomes that led up to it."""
        clock, layout = self._panel.clock, self._timeline.layout
        assert clock.issued is not None
        issues = np.unique(clock.issued[rows])[::-1]
        if back >= issues.size:
            return self._timeline.view(rows[:0], points)
        own = rows[clock.issued[rows] == issues[back]]
        earlier = rows[clock.time[rows] < clock.time[own[0]]]
        times = np.unique(clock.time[earlier])[-max(_CONTEXT, 3 * count(self._run.horizon[own])) :]
        column = layout.keys.get(layout.roles.issued or "") if layout else None
        lead = "" if column is None else f"Issued {label(str(as_text(column[own[:1]]).cells()[0]))}: "
        return self._timeline.view(own, points, earlier[np.isin(clock.time[earlier], times)], lead)

    def _name(self, series: int) -> str:
        return show_key(self._panel.series.labels[series])

    def _rows(self, series: int) -> Integers:
        rows = np.flatnonzero(self._panel.series.codes == series)
        return rows[np.argsort(self._panel.clock.time[rows], kind="stable")]


def _cost(view: View) -> int:
    """NaN packs into next to nothing."""
    return _CAPTION_COST + int(np.isfinite(list(view.data.values())).sum())
