"""A forecast hub's folder: model-output/MODEL/*, target-data, hub-config and model-metadata."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from hannan.errors import InputError
from hannan.files.stacked import Stacked, read_stacked
from hannan.forecast.intake.hubs.config import model_output_dir, read_config
from hannan.forecast.intake.hubs.outcomes import OBSERVED, VERSION
from hannan.forecast.intake.hubs.tasks import MODEL, OUTPUT, TIMES, HubTable
from hannan.tables import Table
from hannan.text import quoted


def is_hub_folder(folder: Path) -> bool:
    return folder.is_dir() and _model_output(folder).is_dir()


def hub_files(folder: Path) -> list[Path]:
    return _tables_in(_model_output(folder)) + _tables_in(_root(folder) / "target-data")


def read_forecasts(folder: Path) -> HubTable:
    if not (paths := _tables_in(_model_output(folder))):
        raise InputError(f"{_model_output(folder)} has no forecasts: no MODEL/*.csv, *.parquet or *.arrow.")
    table = read_stacked(paths, str(folder), ["value"], OUTPUT)
    table = table.with_key(MODEL, (Path(file).parent.name for file in table.files.labels))
    config, oracle = read_config(_root(folder)), _read_form(folder, "oracle-output")
    return HubTable(table.columns, table.source, decimal_settled=True, files=table.files, config=config, oracle=oracle)


def read_target_data(folder: Path, forecasts: HubTable) -> Table | None:
    """The oracle is made to line up with the forecasts, but only the time series says what was known when."""
    oracle, series, targets = forecasts.oracle, _read_form(folder, "time-series"), _dated_targets(forecasts)
    if oracle is not None and series is not None and VERSION in series.columns:
        has_all = set(targets) <= set(series.keys("target").labels) if "target" in series.columns else len(targets) < 2
        if has_all and series.keys(VERSION).labels.size > 1:
            return series
    if oracle is not None or series is not None:
        return series if oracle is None else oracle
    data = _root(folder) / "target-data"
    paths = [path for path in _tables_in(data) if path.parent == data]
    return _read_older_form(paths, targets) if paths else None


def _root(folder: Path) -> Path:
    return folder.resolve().parent if folder.resolve().name == "model-output" else folder


def _model_output(folder: Path) -> Path:
    return model_output_dir(folder) if _root(folder) == folder else folder


def _tables_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("[!.]*") if path.suffix in (".csv", ".parquet", ".arrow") and path.is_file())
    return sorted(path for path in paths if not path.parent.name.startswith(".") or path.parent == folder)


def _read_form(folder: Path, form: str) -> Table | None:
    data = _root(folder) / "target-data"
    parts = [path for path in _tables_in(data) if path.relative_to(data).parts[0].split(".")[0] == form]
    return _with_partitions(read_stacked(parts, str(data / form), OBSERVED)) if parts else None


def _dated_targets(forecasts: Table) -> list[str]:
    """The targets that a series of observations can settle: no categories, and no peak of a season."""
    if "target" not in forecasts.columns:
        return []
    types = forecasts.keys("output_type")
    rows = types.spread((types.labels != "pmf") & (types.labels != "cdf"), False)
    for times in (forecasts.keys(name) for name in TIMES if name in forecasts.columns):
        rows &= times.spread(times.labels != "NA", False)
    return forecasts.keys("target")[rows].labels.tolist()  # type: ignore[no-any-return]


def _with_partitions(table: Stacked) -> Table:
    """Folders named like target=wk%20inc hold a column that their files leave out."""
    folders = [dict(unquote(part).split("=", 1) for part in Path(f).parts if "=" in part) for f in table.files.labels]
    for name in sorted(set().union(*folders) - table.columns.keys()):
        table = table.with_key(name, (keys.get(name) for keys in folders))
    return table


def _read_older_form(paths: list[Path], targets: list[str]) -> Table:
    """Files of date, location and value, of which only the name tells the target."""
    tables = {path: read_stacked([path], str(path), OBSERVED) for path in paths}
    if own := [path for path, table in tables.items() if "target" in table.columns]:
        return read_stacked(own, ", ".join(map(str, own)), OBSERVED)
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
    table = read_stacked(list(target_of), "", OBSERVED)
    source = ", ".join(f"{path.name} (as {target!r})" for path, target in target_of.items())
    return replace(table.with_key("target", (target_of[Path(file)] for file in table.files.labels)), source=source)


def _shared_words(target: str, file: str) -> int:
    """A word may be cut short, as hosp is for hospital."""
    words = re.findall(r"[a-z]+", file.lower())
    return sum(any(word.startswith(part) for word in words) for part in re.findall(r"[a-z]{2,}", target.lower()))
