"""A forecast hub's folder: model-output/MODEL/*.csv or *.parquet, and target-data."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from hannan.errors import InputError
from hannan.files.stacked import Stacked, read_stacked
from hannan.forecast.intake.hub import MODEL, OUTPUT
from hannan.tables import Table
from hannan.text import quoted

_FORMS = ("oracle-output", "time-series")  # the oracle is made to line up with the forecasts, so it comes first
_OUTCOMES = ("oracle_value", "observation", "value")


def hub_files(folder: Path) -> list[Path]:
    return _tables_in(_model_output(folder)) + _tables_in(_target_data(folder))


def read_forecasts(folder: Path) -> Table:
    if not (paths := _tables_in(_model_output(folder))):
        raise InputError(f"{folder} is a folder, but no forecast hub: it has no model-output/MODEL/*.csv. Name a file.")
    table = read_stacked(paths, str(folder), ["value"], OUTPUT)
    return table.with_key(MODEL, (Path(file).parent.name for file in table.files.labels))


def read_target_data(folder: Path, forecasts: Table) -> Table | None:
    data = _target_data(folder)
    paths = _tables_in(data)
    for form in _FORMS:
        if parts := [path for path in paths if path.relative_to(data).parts[0].split(".")[0] == form]:
            return _with_partitions(read_stacked(parts, str(data / form), _OUTCOMES))
    paths = [path for path in paths if path.parent == data]
    return _read_older_form(paths, forecasts) if paths else None


def _model_output(folder: Path) -> Path:
    return folder if folder.resolve().name == "model-output" else folder / "model-output"


def _target_data(folder: Path) -> Path:
    return (folder.resolve().parent if _model_output(folder) == folder else folder) / "target-data"


def _tables_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("[!.]*") if path.suffix in (".csv", ".parquet") and path.is_file())
    return sorted(path for path in paths if not path.parent.name.startswith(".") or path.parent == folder)


def _with_partitions(table: Stacked) -> Table:
    """Folders named like target=wk%20inc hold a column that their files leave out."""
    folders = [dict(unquote(part).split("=", 1) for part in Path(f).parts if "=" in part) for f in table.files.labels]
    for name in sorted(set().union(*folders) - table.columns.keys()):
        table = table.with_key(name, (keys.get(name) for keys in folders))
    return table


def _read_older_form(paths: list[Path], forecasts: Table) -> Table:
    """Files of date, location and value, of which only the name tells the target."""
    tables = {path: read_stacked([path], str(path), _OUTCOMES) for path in paths}
    if own := [path for path, table in tables.items() if "target" in table.columns]:
        return read_stacked(own, ", ".join(map(str, own)), _OUTCOMES)
    types = forecasts.keys("output_type")
    rows = types.spread((types.labels != "pmf") & (types.labels != "cdf"), False)
    targets = forecasts.keys("target")[rows].labels.tolist() if "target" in forecasts.columns else []
    if len(paths) == 1 and len(targets) <= 1:
        return tables[paths[0]]
    target_of = {}
    for path in paths:
        shared = [_shared_words(target, path.stem) for target in targets]
        if any(shared) and shared.count(max(shared)) == 1:
            target_of[path.absolute()] = targets[shared.index(max(shared))]
    if not target_of or len(set(target_of.values())) < len(target_of):
        raise InputError(
            f"{paths[0].parent}: cannot tell which file holds which of the targets {quoted(targets)}. "
            "Give --outcomes FILE, with a column named target."
        )
    table = read_stacked(list(target_of), "", _OUTCOMES)
    source = ", ".join(f"{path.name} (as {target!r})" for path, target in target_of.items())
    return replace(table.with_key("target", (target_of[Path(file)] for file in table.files.labels)), source=source)


def _shared_words(target: str, file: str) -> int:
    """A word may be cut short, as hosp is for hospital."""
    words = re.findall(r"[a-z]+", file.lower())
    return sum(any(word.startswith(part) for word in words) for part in re.findall(r"[a-z]{2,}", target.lower()))
