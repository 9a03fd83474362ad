"""Finding the column for a role by its name and form."""

from collections.abc import Collection

from hannan.errors import InputError
from hannan.tables import names as usual
from hannan.tables.dates import DAY
from hannan.tables.distributions import quantile_columns
from hannan.tables.moments import read_moments
from hannan.tables.names import is_named, is_whole, why_no_forecast
from hannan.tables.table import Table
from hannan.text import quoted


class Unclaimed:
    """The columns that have no role yet."""

    def __init__(self, table: Table, taken: Collection[str | None] = ()) -> None:
        self.table = table
        self.names = [name for name in table.columns if name not in taken]

    def named(self, words: Collection[str]) -> list[str]:
        return [name for name in self.names if is_named(self.table, name, words)]

    def dated(self) -> list[str]:
        return list(filter(self.table.looks_dated, self.names))

    def numeric(self) -> list[str]:
        """The columns that could hold forecasts. A model's median counts only if no other column is left."""
        names = [name for name in self.names if not why_no_forecast(self.table, name)]
        quantiles = quantile_columns(names, self.table.numbers)
        return [n for n in names if n not in quantiles] or [n for n in names if quantiles[n].level == 0.5] or names

    def claim(self, candidates: list[str], role: str) -> str | None:
        if len(candidates) > 1:
            raise InputError(
                f"{self.table.source}: {quoted(candidates)} could each be the {role}. Say which with --{role}."
            )
        return self.names.pop(self.names.index(candidates[0])) if candidates else None

    def claim_target(self) -> str | None:
        return self.claim(
            self.named({"y"}) or list(filter(self.table.looks_numeric, self.named(usual.TARGETS))), "target"
        )

    def claim_moment(self, words: Collection[str], role: str) -> str | None:
        return self.claim(
            [n for n in self.named(words) if self.table.looks_dated(n) or self.table.looks_numeric(n)], role
        )

    def claim_time(self) -> str | None:
        dated, named = self.dated(), self.named(usual.TIMES)
        steps = [n for n in self.named(usual.STEPS) if not self.table.looks_numeric(n) or is_whole(self.table, n)]
        if len(steps) > 1 and self.named({"year"}):
            steps = self.named({"year"})  # `claim_hour` adds its month, quarter or week
        dates = self.named({"date"})  # beside it, a column named time holds the time of day
        return self.claim([name for name in named if name in dated] or dated or dates or named or steps, "time")

    def claim_hour(self, time: str | None, dayfirst: bool | None) -> str | None:
        if time is not None and not self.table.looks_dated(time):
            parts = [
                name
                for name in self.named(usual.PARTS_OF_YEAR | {"day"})
                if is_whole(self.table, name) or usual.plain(name) == "month"
            ]
            if usual.plain(time) == "year" and parts:
                if len(parts) > 1 or usual.plain(parts[0]) == "day":
                    raise InputError(
                        f"{self.table.source} spreads its time over {quoted([time, *parts])}. Join them in one "
                        f"column of dates or, if two are enough, name them: --time {time},{parts[0]}."
                    )
                return self.claim(parts, "time")
            if usual.plain(time) in usual.PARTS_OF_YEAR and (years := self.named({"year"})):
                raise InputError(f"{self.table.source}: {time!r} recurs each year. Give --time {years[0]},{time}.")
        hours = [name for name in self.named(usual.HOURS) if not self.table.looks_dated(name)]
        if time is None or not hours:
            return None
        days = read_moments(self.table, time, dayfirst)
        if not days.dated or (days.wall % DAY > 0).any():
            return None
        return self.claim(
            [n for n in hours if not self.table.looks_numeric(n) or _within_day(self.table, n)][:1], "time"
        )


def _within_day(table: Table, name: str) -> bool:
    hours = table.numbers(name)
    return not ((hours < 0) | (hours > 25)).any() and (usual.plain(name) != "he" or is_whole(table, name))
