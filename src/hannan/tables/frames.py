"""pandas, Polars and Arrow frames in, and the same kind out."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hannan.errors import InputError
from hannan.tables.columns import Column, Stamps, Text, Zoned, as_text, from_cells
from hannan.tables.names import unnamed_key
from hannan.tables.table import Table, check_distinct

if TYPE_CHECKING:
    import narwhals as nw


class AsGiven(NamedTuple):
    """Columns to copy from a frame in its own types, so that a result joins to it; and which rows, if not all."""

    names: Collection[str] = ()
    rows: NDArray[Any] | None = None


NONE_AS_GIVEN = AsGiven()
_TIME_KINDS = {"datetime64", "period", "date"}


def from_frame(frame: Any) -> Table:
    """View a frame as a table. A pandas index gives the leading columns, unless it is a nameless one of labels."""
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(frame):
        check_distinct(map(str, frame.columns), "the table")
        return Table({name: _from_pandas(series) for name, series in _pandas_columns(frame).items()})
    if nw.dependencies.is_pyarrow_table(frame):
        check_distinct(frame.column_names, "the table")
    return Table({series.name: _from_series(series) for series in _wrap(frame).iter_columns()})


def snapshot(frame: Any) -> Any:
    """A frame that shares the data, but that sorting the original in place leaves as it is."""
    if hasattr(frame, "iloc"):
        return frame.copy(deep=False)
    return frame.clone() if hasattr(frame, "clone") else frame


def to_frame(like: Any, columns: dict[str, Column], same_rows: bool = True, as_given: AsGiven = NONE_AS_GIVEN) -> Any:
    """A frame of the same kind as ``like``. With ``same_rows``, a pandas result gets its index."""
    import narwhals as nw

    backend, own = _backend(like), _own_columns(like, as_given)
    series = {
        name: own[name] if name in own else _to_series(name, column, backend).to_native()
        for name, column in columns.items()
    }
    if not backend.is_pandas():
        return nw.from_dict(series, backend=backend).to_native()
    frame = backend.to_native_namespace().DataFrame(series)
    if same_rows:
        frame.index = like.index
    return frame


def _own_columns(frame: Any, as_given: AsGiven) -> dict[str, Any]:
    names, rows = as_given
    if not names:
        return {}
    if _backend(frame).is_pandas():
        every = _pandas_columns(frame)
        picked = {name: every[name] for name in names if name in every}
        return {
            name: own.iloc[slice(None) if rows is None else rows].reset_index(drop=True) for name, own in picked.items()
        }
    wrapped = _wrap(frame)
    picked = {name: wrapped[name] for name in names if name in wrapped.columns}
    return {name: (own if rows is None else own[rows]).to_native() for name, own in picked.items()}


def to_series(like: Any, name: str, values: Column) -> Any:
    """One column for the rows of ``like``, of the kind that its own columns are."""
    return to_frame(like, {name: values})[name]


def _wrap(frame: Any) -> nw.DataFrame[Any]:
    import narwhals as nw

    wrapped = nw.from_native(frame, eager_only=True, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame):
        remedy = " Call .collect() on it first." if hasattr(frame, "collect") else ""
        raise InputError(f"Expected a pandas, Polars or Arrow table, not {type(frame).__name__}.{remedy}")
    return wrapped


def _backend(like: Any) -> Any:
    import narwhals as nw

    return nw.Implementation.PANDAS if nw.dependencies.is_pandas_dataframe(like) else _wrap(like).implementation


def _pandas_columns(frame: Any) -> dict[str, Any]:
    own, levels = {str(name): series for name, series in frame.items()}, dict[str, Any]()
    for position, level in enumerate(map(frame.index.get_level_values, range(frame.index.nlevels))):
        if level.name is not None:
            levels[str(level.name)] = level.to_series()
        elif level.inferred_type in _TIME_KINDS:
            levels["time" if "time" not in levels else f"level_{position}"] = level.to_series()
        elif frame.index.nlevels > 1 and not _counts_rows(frame.index, position):  # as `pd.concat` labels its parts
            levels[unnamed_key(position, levels.keys() | own.keys())] = level.to_series()
    return {name: series for name, series in levels.items() if name not in own} | own


def _counts_rows(index: Any, position: int) -> bool:
    """Whether a level is the last, of integers, and not below one of times."""
    kinds = [level.inferred_type for level in index.levels]
    return position == len(kinds) - 1 and kinds[-1] == "integer" and not _TIME_KINDS.intersection(kinds)


def _from_pandas(series: Any) -> Column:
    import narwhals as nw

    if series.dtype.kind in "fiub":  # directly, since wide frames have thousands of these
        if series.dtype.kind in "iu" and not series.hasnans:
            return _from_integers(series.to_numpy())
        if isinstance(series.dtype, np.dtype):
            return series.to_numpy(np.float64)  # type: ignore[no-any-return]
        return series.to_numpy(np.float64, na_value=np.nan)  # type: ignore[no-any-return]
    if str(series.dtype).startswith("period"):
        series = series.dt.start_time
    if series.dtype.kind == "M":
        times = nw.get_native_namespace(series).DatetimeIndex(series).as_unit("us")
        if times.tz is None:
            return times.to_numpy()  # type: ignore[no-any-return]
        return Zoned(times.tz_convert(None).to_numpy(), times.tz_localize(None).to_numpy(), times.tz)
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):  # lists or dicts
        codes, distinct = series.map(str).factorize()
    return _from_dictionary(codes, np.where(distinct.isna(), np.array(None), distinct.astype(object)).tolist())


def _from_series(series: nw.Series[Any]) -> Column:
    import narwhals as nw

    dtype = series.dtype
    if dtype in (nw.Int128, nw.UInt128):
        return from_cells(series.to_list())
    if dtype.is_integer() and not series.null_count():
        return _from_integers(series.to_numpy())
    if dtype.is_numeric() or dtype == nw.Boolean:
        return series.cast(nw.Float64).to_numpy()
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        utc = series.dt.convert_time_zone("UTC")
        return Zoned(_naive(utc.dt.replace_time_zone(None)), _naive(series.dt.replace_time_zone(None)), dtype.time_zone)
    if dtype in (nw.Datetime, nw.Date):
        return _naive(series)
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        return from_cells(series.to_list())
    if series.implementation.is_pyarrow():
        encoded = series.to_native().dictionary_encode().combine_chunks()
        return _from_dictionary(encoded.indices.cast("int32").fill_null(-1).to_numpy(), encoded.dictionary.to_pylist())
    labels = series.unique().drop_nulls().cast(nw.String).sort().to_list()
    codes = nw.from_native(series.cast(nw.String).cast(nw.Enum(labels)).to_native().to_physical(), series_only=True)
    return _from_dictionary(codes.cast(nw.Int32).fill_null(-1).to_numpy(), labels)


def _from_integers(values: NDArray[Any]) -> Column:
    if values.dtype == np.uint64 and values.max(initial=0) >= 2**63:  # hashes, used as keys
        return as_text(values)
    return values.astype(np.int64, copy=False)


def _from_dictionary(codes: NDArray[Any], distinct: list[object]) -> Column:
    text = Text(codes.astype(np.int32, copy=False), np.fromiter(distinct, object, len(distinct)))
    values = from_cells(distinct)
    if isinstance(values, Text):
        return Text(text.spread(values.codes, -1), values.labels)[:]
    return text.spread(values, None)


def _naive(series: nw.Series[Any]) -> NDArray[np.datetime64]:
    return series.to_numpy().astype("M8[us]", copy=False)


def _to_series(name: str, column: Column, backend: Any) -> nw.Series[Any]:
    import narwhals as nw

    if isinstance(column, Zoned):
        utc = _to_series(name, column.utc, backend).dt.replace_time_zone("UTC")
        if backend.is_pandas():  # whose zones may be objects without a name
            return nw.new_series(name, utc.to_native().dt.tz_convert(column.zone), backend=backend)
        return utc.dt.convert_time_zone(str(column.zone))
    if isinstance(column, Stamps):
        column = column.wall if column.offset is None else as_text(column)
    if isinstance(column, Text):
        if backend.is_pandas():
            return nw.new_series(name, column.cells(), backend=backend)
        labels = nw.new_series(name, [None, *column.labels], nw.String, backend=backend)
        return labels[column.codes + 1]
    series = nw.new_series(name, column, backend=backend)
    return series.fill_nan(None) if column.dtype.kind == "f" and not backend.is_pandas() else series
