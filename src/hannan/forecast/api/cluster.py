"""`combine` on a Dask frame: each pool goes whole to one task, which runs the ordinary `combine` on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.dataframe.utils import meta_nonempty

from hannan.errors import InputError
from hannan.forecast.api.cluster_survey import Survey, examples_in, pool_hashes, survey_of
from hannan.forecast.api.combine import combine_table
from hannan.forecast.api.result import Result, end_columns
from hannan.forecast.drive import on_one_core
from hannan.forecast.hierarchy.structure import SUM_MARKS, Hierarchy
from hannan.forecast.intake import Options, Roles
from hannan.forecast.intake.model_quantiles import find_quantiles, with_points
from hannan.forecast.intake.roles import find_roles
from hannan.forecast.intake.wide import select_columns
from hannan.forecast.panel import Panel
from hannan.forecast.scores import score_of
from hannan.forecast.setup import Setup
from hannan.numerics.arrays import last_rows
from hannan.tables import Text, from_frame
from hannan.tables.names import ISSUES, KNOWN, SERIES, TIMES, split
from hannan.tables.unclaimed import Unclaimed
from hannan.text import quoted

_SPREAD = 4  # tasks for each of the input's partitions, so that large pools seldom land in the same one
_TASK, _INDEX = "hannan_task", "hannan_index"
_BASELINES = ("combined", "mean", "median")


class LazyResult:
    """Dask collections. Rows come pool by pool, under the index that they had."""

    def __init__(self, frame: Any, options: Options, outcomes: Any, state: Any) -> None:
        if outcomes is not None or state is not None:
            raise InputError("A Dask frame takes no state or second table. Merge the outcomes in as a column.")
        if options.pool is None:
            raise InputError(
                "A Dask frame needs pool=COLUMN. Series learn from each other only within a pool, and each pool runs "
                "whole on one worker. Choose groups that each fit in memory, such as a region; or the series column, "
                "for each series to learn alone; or, to share across all of them, pass frame.compute()."
            )
        self._frame, self._plan = frame, _Plan.of(frame._meta, options)
        self.experts = self._plan.experts

    @cached_property
    def table(self) -> Any:
        """The keys, the target, the forecast and any intervals and quantiles."""
        roles, setup = self._plan.roles, self._plan.setup
        keys = [name for name in self._frame.columns if name in (*roles.keys, roles.target)]
        return self._columns(keys, ["forecast", *end_columns(setup)], _forecasts)

    @property
    def forecast(self) -> Any:
        return self.table["forecast"]

    @cached_property
    def weights(self) -> Any:
        """The keys, each expert's weight, and the correction."""
        keys = [name for name in self._frame.columns if name in self._plan.roles.keys]
        return self._columns(keys, [*self.experts, "correction"], _weights)

    @cached_property
    def scores(self) -> Any:
        """A delayed dict of the combination's score, the mean's and the median's."""
        totals = [dask.delayed(_totals)(part, self._plan, self._survey) for part in self._pools.to_delayed()]
        return dask.delayed(_scores)(totals, self._plan)

    @property
    def score(self) -> Any:
        return self.scores["combined"]

    def __repr__(self) -> str:
        return f"<LazyResult of {len(self.experts)} experts, by {self._plan.roles.pool}: compute its table or scores>"

    @cached_property
    def _pools(self) -> Any:
        """The frame with each pool whole in one partition. The first row's is in the first, where `head` looks."""
        frame, pool, tasks = self._frame, self._plan.roles.pool, _SPREAD * self._frame.npartitions
        firsts = [dask.delayed(_first_hash)(part, pool) for part in frame[[pool]].to_delayed()]
        meta = frame._meta.assign(**{_INDEX: frame._meta.index, _TASK: 0})
        numbered = frame.map_partitions(_numbered, pool, dask.delayed(np.concatenate)(firsts), tasks, meta=meta)
        shuffled = numbered.set_index(_TASK, divisions=list(range(tasks + 1)))
        return shuffled.map_partitions(_with_own_index, frame._meta.index.name, meta=frame._meta).clear_divisions()

    @cached_property
    def _survey(self) -> Any:
        roles, meta = self._plan.roles, self._frame._meta
        numbers, dates = [roles.target, roles.level, *self.experts], [roles.time, roles.issued, roles.known]
        texts = [name for name in meta.columns if name in numbers + dates and meta[name].dtype.kind not in "fiubM"]
        has_text = texts or meta.index.name in dates
        parts = [
            dask.delayed(examples_in)(part, numbers, dates) for part in self._frame[texts].to_delayed() if has_text
        ]
        return dask.delayed(survey_of)(parts, numbers, self._plan.options.dayfirst)

    def _columns(self, keys: list[str], made: list[str], pick: Callable[[Result], list[Any]]) -> Any:
        if clash := set(keys) & set(made):
            raise InputError(f"The result has a column {clash.pop()!r} of its own. Rename yours.")
        blank = self._frame._meta[keys].assign(**dict.fromkeys(made, 0.0))
        if (target := self._plan.roles.target) in keys and blank[target].dtype.kind not in "fiub":
            blank[target] = 0.0
        return self._pools.map_partitions(_run_part, self._plan, self._survey, blank, made, pick, meta=blank)


@dataclass(frozen=True)
class _Plan:
    """The columns' roles, from their names and types alone, so that no row is read until it is computed."""

    options: Options
    setup: Setup
    roles: Roles
    experts: list[str]

    @classmethod
    def of(cls, blank: Any, options: Options) -> "_Plan":
        table = from_frame(meta_nonempty(blank))
        free = Unclaimed(table, [options.pool])
        moments = {*free.named(TIMES | ISSUES | KNOWN), *split(options.time)[:1], options.issued, options.known}
        texts = [name for name, column in table.columns.items() if name in moments and isinstance(column, Text)]
        table = replace(table, columns=table.columns | dict.fromkeys(texts, Text.of(["2000-01-01"] * len(table))))
        roles = find_roles(table, replace(options, by=free.named(SERIES) if options.by is None else options.by))
        if roles.time is None:
            raise InputError("A Dask frame needs time=COLUMN, because moving rows between workers loses their order.")
        if roles.model:
            raise InputError("A Dask frame needs a column for each model, not a row for each.")
        if options.interval is not None or options.quantiles is not None:
            table = with_points(table, find_quantiles(table, roles, options))
        return cls(
            options,
            replace(options, by=roles.by, pool=roles.pool).setup(roles.level is not None),
            roles,
            select_columns(table, roles, options).experts,
        )

    def run(self, part: Any, survey: Survey, keep_weights: bool = False) -> Result:
        try:
            with on_one_core():
                result = combine_table(
                    survey.read(part), None, replace(self.options, dayfirst=survey.dayfirst), keep_weights=keep_weights
                )
        except InputError as error:
            pools = quoted(map(str, part[self.roles.pool].unique()), 5)
            raise InputError(f"Among the rows whose {self.roles.pool} is {pools}, taken alone: {error}") from None
        assert result.layout
        if self.setup.hierarchy:
            _require_whole_hierarchies(self.setup.hierarchy, result.run.panel, str(self.roles.pool))
        found = result.layout.roles.as_options() | {"experts": result.experts}
        for name, planned in (self.roles.as_options() | {"experts": self.experts}).items():
            if found[name] != planned:
                raise InputError(f"Some rows suggest {name}={found[name]!r}. All tasks must agree, so state {name}=.")
        return result


def _require_whole_hierarchies(hierarchy: Hierarchy, panel: Panel, pool: str) -> None:
    """Each pool must have sums and their parts to itself, or else what adds up would depend on where they ran."""
    pools = panel.pool.codes[last_rows(panel.series.codes)]
    sums, parts = hierarchy.containment(panel.series.labels).nonzero()
    marked = pool in hierarchy.columns and any(label.casefold() in SUM_MARKS for label in panel.pool.labels)
    if marked or (pools[sums] != pools[parts]).any() or np.unique(pools[sums]).size < panel.pool.labels.size:
        raise InputError(
            f"On Dask each {pool} must hold whole hierarchies, with no sum across them. "
            "Leave out those sums, or pass frame.compute()."
        )


def _first_hash(part: Any, pool: str) -> Any:
    return pool_hashes(part.iloc[:1], pool)


def _numbered(part: Any, pool: str, firsts: Any, tasks: int) -> Any:
    return part.assign(**{_INDEX: part.index, _TASK: (pool_hashes(part, pool) - firsts[:1].sum()) % tasks})


def _with_own_index(part: Any, name: str | None) -> Any:
    return part.set_index(_INDEX).rename_axis(name)


def _run_part(
    part: Any, plan: _Plan, survey: Survey, blank: Any, made: list[str], pick: Callable[[Result], list[Any]]
) -> Any:
    if not len(part):
        return blank
    result = plan.run(part, survey, pick is _weights)
    columns = {name: part[name].array for name in blank.columns if name not in made}
    if (target := plan.roles.target) in columns and part[target].dtype.kind not in "fiub":
        columns[target] = result.run.panel.outcomes
    return pd.DataFrame(columns | dict(zip(made, pick(result), strict=True)), part.index)


def _forecasts(result: Result) -> list[Any]:
    return [result.forecast.to_numpy(), *(result.run.issued.ends[:, k] for k in end_columns(result.run.setup).values())]


def _weights(result: Result) -> list[Any]:
    return [*result.run.weights.T, result.run.correction]


def _totals(part: Any, plan: _Plan, survey: Survey) -> list[float]:
    """The weight of the scored cases, then the summed loss of each of `_BASELINES`."""
    if not len(part):
        return [0.0] * (1 + len(_BASELINES))
    scores = plan.run(part, survey).run.scores
    with on_one_core():
        forecasts = scores.forecast, scores.baselines.mean, scores.baselines.median
    return [scores.mean_weight * total for total in (scores.cases, *(scores.costs(own).sum() for own in forecasts))]


def _scores(totals: list[list[float]], plan: _Plan) -> dict[str, float]:
    cases, *losses = np.sum(totals, 0)
    return dict(zip(_BASELINES, score_of(plan.setup.loss, losses, cases).tolist(), strict=True))
