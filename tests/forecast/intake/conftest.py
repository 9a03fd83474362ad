from pathlib import Path

import pytest

from hannan.forecast.intake import Options, take_in
from hannan.forecast.intake.sources import as_tables


@pytest.fixture
def take(tmp_path, monkeypatch):
    """Take in frames, paths, or CSV text in which a space ends a line."""
    monkeypatch.chdir(tmp_path)

    def saved(source, name):
        if not isinstance(source, str):
            return source
        Path(name).write_text("\n".join(source.split()) + "\n")
        return name

    def take(forecasts, outcomes=None, resuming=False, **stated):
        options = Options(**stated)
        table, settled, _ = as_tables(saved(forecasts, "f.csv"), saved(outcomes, "o.csv"), options)
        return take_in(table, options, settled, resuming)

    return take
