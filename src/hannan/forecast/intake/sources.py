"""Whatever `combine` is given, as tables."""

import glob
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from hannan.errors import InputError
from hannan.files.read import is_path, is_table, read_table
from hannan.forecast.intake import Options
from hannan.forecast.intake.hubs.folder import hub_files, is_hub_folder, read_forecasts, read_target_data
from hannan.forecast.intake.parts import Joined, Part, holds_only_outcomes, join_parts, with_constant, without_dates
from hannan.tables import Table, from_frame, to_frame
from hannan.tables.columns import from_cells
from hannan.tables.frames import AsGiven, snapshot

_TABLE_FILE = re.compile(r"(?!~\$).+?(?P<suffix>\.(csv|tsv|parquet|pq|xlsx|xls|ods)(\.gz)?)", re.I)


class Tables(NamedTuple):
    forecasts: Table
    outcomes: Table | None
    like: Any  # if frames were given, one of their kind with the rows and the keys of `forecasts`


def is_tables(source: Any) -> bool:
    """Whether this is a table, or a list or a dict of them, and no array."""
    if isinstance(source, Mapping | list | tuple):
        return bool(source) and all(map(is_table, source.values() if isinstance(source, Mapping) else source))
    return is_table(source)


def input_files(*sources: Any) -> list[Path]:
    """The files and folders that these sources read, as they will still be found if the working folder changes."""
    paths = [Path(s) for source in filter(is_tables, sources) for _, s in _members(source) if is_path(s)]
    paths = [path for path in paths if str(path) != "-"]
    return [path.resolve() for path in [*paths, *(file for p in paths if p.is_dir() for file in hub_files(p))]]


def as_tables(forecasts: Any, outcomes: Any, options: Options) -> Tables:
    members = _members(forecasts)
    first = members[0][1]
    table: Table
    if len(members) == 1 and is_path(first) and is_hub_folder(Path(first)):
        hub = read_forecasts(Path(first))
        if outcomes is None:
            return Tables(hub, read_target_data(Path(first), hub), None)
        table, like = hub, None
    elif len(members) == 1 and not members[0][0]:
        like = None if is_path(first) else _eager(first)
        table = _as_table(first if like is None else like, options, "the table")
    else:
        table, own_outcomes, like = _read_parts(members, options, _described(forecasts), outcomes is None)
        if outcomes is None:
            return Tables(table, own_outcomes, like)
    if outcomes is None:
        return Tables(table, None, like)
    if not is_tables(outcomes):
        return Tables(table, _as_column(outcomes, like), like)
    return Tables(table, outcomes_as_tables(outcomes, options).forecasts, like)


def outcomes_as_tables(outcomes: Any, options: Options) -> Tables:
    """Tables of outcomes as one, which takes the place of the forecasts."""
    options = replace(options, memory=replace(options.memory, forecasts=options.memory.for_outcomes))
    sources = [source if is_path(source) else _eager(source) for _, source in _members(outcomes)]
    parts = [_as_table(source, options, "the outcomes") for source in sources]
    return Tables(_outcomes_in(parts, options), None, None if is_path(sources[0]) else sources[0])


def _members(source: Any) -> list[tuple[str, Any]]:
    """Each file or frame, and the name of its model. A table that was given alone has no name."""
    if isinstance(source, Mapping):
        return [(str(name), table) for name, own in source.items() for _, table in _members(own)]
    given = list(source) if isinstance(source, list | tuple) else [source]
    found = [table for own in given for table in (_files(own) if is_path(own) else [own])]
    if len(found) == 1 and found[0] is given[0]:
        return [("", found[0])]
    if not all(map(is_path, found)):
        return [(f"table{k}", table) for k, table in enumerate(found, 1)]
    paths = list(dict.fromkeys(map(Path, found)))
    return list(zip(_model_names(paths), paths, strict=True))


def _files(source: Any) -> list[Any]:
    """The tables in a folder, or those that match a pattern. Any other path stands for itself."""
    path = Path(source)
    if path.is_dir() and not is_hub_folder(path):
        visible = (p for p in path.rglob("*") if not any(part[0] in "._" for part in p.relative_to(path).parts))
        found = [file for file in visible if _TABLE_FILE.fullmatch(file.name) and file.is_file()]
        if not found:
            raise InputError(f"{path} is a folder with no CSV, Parquet or Excel file in it, and no hub's model-output.")
    elif not path.exists() and re.search(r"[*?[]", os.fspath(source)):
        found = [Path(name) for name in glob.glob(os.fspath(source), recursive=True)]  # noqa: PTH207, for absolute ones
        if not (found := [file for file in found if file.is_file() and not file.name.startswith("~$")]):
            raise InputError(f"No file matches {source}. Check the pattern and the folder.")
    else:
        return [source]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _model_names(paths: list[Path]) -> list[str]:
    """By folder if they lie in several, and otherwise by file."""
    root = os.path.commonpath([path.absolute().parent for path in paths])
    folders = [without_dates(path.absolute().parent.relative_to(root).as_posix()) for path in paths]
    if len(set(folders)) > 1:
        return folders
    matches = ((path, _TABLE_FILE.fullmatch(path.name)) for path in paths)
    return [without_dates(path.name[: match.start("suffix")] if match else path.stem) for path, match in matches]


def _described(source: Any) -> str:
    alone = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    return str(alone) if is_path(alone) else "the joined table"


def _read_parts(members: list[tuple[str, Any]], options: Options, source: str, may_hold_outcomes: bool) -> Tables:
    parts, frames, outcomes = [], [], []
    for name, member in members:
        frame = None if is_path(member) else _eager(member)
        table = _as_table(member if frame is None else frame, options, f"the table {name!r}")
        for folder in Path(member).parent.parts if frame is None else ():  # as store=12/ in a partitioned data set
            column, _, label = unquote(folder).partition("=")
            if label and column not in table.columns:
                table = with_constant(table, column, label)
        if not holds_only_outcomes(table, options) or len(members) == 1:
            parts.append(Part(name, table))
            frames.append(frame)
        elif may_hold_outcomes:
            outcomes.append(table)
    if not parts:
        raise InputError(f"{source} has no columns of forecasts. Each model needs a column of numbers.")
    joined = join_parts(parts, options, source)
    like = None if any(frame is None for frame in frames) else _keys_as_given(frames, joined)
    return Tables(joined, _outcomes_in(outcomes, options) if outcomes else None, like)


def _outcomes_in(tables: list[Table], options: Options) -> Table:
    if len(tables) == 1:
        return tables[0]
    return join_parts([Part("y", table) for table in tables], options, "the outcomes")


def _keys_as_given(frames: list[Any], joined: Joined) -> Any:
    """The columns that have one type in all the frames, for the joined rows."""
    import narwhals as nw

    shared = [name for name in joined.columns if all(name in part.columns for part in joined.parts)]
    own = [
        nw.from_native(to_frame(frame, {name: part.columns[name] for name in shared}, False, AsGiven(shared)))
        for frame, part in zip(frames, joined.parts, strict=True)
    ]
    alike = [name for name in shared if all(frame.schema[name] == own[0].schema[name] for frame in own)]
    if not alike or len({frame.implementation for frame in own}) > 1:
        return to_frame(frames[0], {"": joined.origins}, same_rows=False)
    return nw.maybe_reset_index(nw.concat([frame.select(alike) for frame in own])[joined.origins]).to_native()


def _eager(frame: Any) -> Any:
    """A lazy frame collected, and two levels of column names as one: `ETS_0.9`."""
    if hasattr(frame, "collect_schema") and hasattr(frame, "collect"):
        return frame.collect()
    frame = snapshot(frame)
    if hasattr(frame, "iloc") and frame.columns.nlevels > 1:
        named = ([str(part) for part in parts if not re.match(r"Unnamed: |$", str(part))] for parts in frame.columns)
        frame.columns = list(map("_".join, named))
    return frame


def _as_table(source: Any, options: Options, name: str) -> Table:
    earlier = options.memory.forecasts
    if is_path(source):
        table = read_table(os.fspath(source), text=options.key_columns, earlier=earlier)
        columns = {_one_level(name): column for name, column in table.columns.items()}
        return replace(table, columns=columns) if len(columns) == len(table.columns) else table
    return replace(from_frame(_eager(source)), source=name, earlier=earlier)


def _one_level(name: str) -> str:
    """pandas writes two levels of names to Parquet as `('ETS', '0.9')`."""
    if not re.fullmatch(r"\('[^']*'(, ('[^']*'|[\d.]+))+\)", name):
        return name
    return "_".join(filter(None, map("".join, re.findall(r"'([^']*)'|([\d.]+)", name))))


def _as_column(outcomes: Any, forecasts: Any) -> Table:
    """An array or a Series, with an outcome for each row."""
    own, theirs = (getattr(source, "index", None) for source in (outcomes, forecasts))
    if hasattr(own, "isin") and hasattr(theirs, "isin") and not own.equals(theirs) and own.isin(theirs).all():  # type: ignore[union-attr]
        raise InputError(
            "The outcomes are matched by position, but their index differs from the table's. Reindex them."
        )
    name = getattr(outcomes, "name", None)
    name = name if name and isinstance(name, str) else "y"
    if hasattr(outcomes, "to_frame"):
        *_, column = from_frame(outcomes.to_frame(name)).columns.values()
        return Table({name: column}, "the outcomes")
    cells = np.ma.filled(outcomes.astype(float), np.nan) if np.ma.isMaskedArray(outcomes) else np.asarray(outcomes)
    if cells.shape[1:] not in ((), (1,)) or not cells.ndim:
        raise InputError(f"The outcomes must be a table, or one value for each row, but they have shape {cells.shape}.")
    cells = cells.ravel()
    return Table(
        {name: cells.astype(float) if cells.dtype.kind in "fiub" else from_cells(cells.tolist())}, "the outcomes"
    )
