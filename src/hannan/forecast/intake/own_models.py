"""Models that each serve a few series of many. A column for each would be nearly all empty, so they share columns."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count as count_from

from hannan.errors import InputError
from hannan.numerics.arrays import last_rows, rank_pairs
from hannan.tables import Text

_FEW_VALUES = 10_000_000
_MOST_VALUES = 200_000_000  # in a table that is over 99% empty
_WORTHWHILE = 10  # times fewer columns

NOTE = (
    "Most models serve only a few series, so they share experts: 'own model 1' is each series' first in order of "
    "name, and so on."
)


def share_columns(
    models: Text, series: Text, experts: list[str], earlier: Collection[str], shared: dict[str, str]
) -> dict[str, str]:
    """The expert that stands for each such model. No series has two under one; `shared` are those of earlier tables."""
    if not shared and len(models) * len(experts) <= _FEW_VALUES:
        return {}
    rows = last_rows(rank_pairs(models.codes, series.codes))
    series_of, taken = defaultdict[str, list[int]](list), defaultdict[int, set[str]](set)
    for model, code in zip(models.labels[models.codes[rows]], series.codes[rows].tolist(), strict=True):
        series_of[model].append(code)
    found = dict(shared)
    for model in sorted(experts, key=lambda model: (model not in shared, model)):
        is_own = model not in earlier and _WORTHWHILE * len(series_of[model]) <= series.labels.size
        if model in shared or is_own:
            used = set().union(*(taken[code] for code in series_of[model]))
            if found.get(model) in used or model not in found:
                found[model] = next(name for k in count_from(1) if (name := f"own model {k}") not in used)
            for code in series_of[model]:
                taken[code].add(found[model])
    columns = len({found.get(model, model) for model in experts})
    return found if shared or _WORTHWHILE * columns <= len(experts) else {}


def check_density(source: str, values: int, rows: int, experts: int) -> None:
    if rows * experts > max(_MOST_VALUES, 100 * values):
        raise InputError(
            f"{source} has {experts:,} models, and each has under 1% of its {rows:,} rows. Such a table is limited to "
            f"{_MOST_VALUES:,} rows × models. Give a model one name throughout, whenever it was fitted."
        )
