"""Dry runs, undoing, outcomes alone or withdrawn, reissuing, renaming, restarting and trimming."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.storage import undo
from tests.commands import run
from tests.forecast.state.test_resume import as_of, close
from tests.tables_of_forecasts import panel

TABLE = panel(times=20)
DAYS = sorted(set(TABLE.time))


def parts(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = connection.execute("select name, data from parts order by name, piece").fetchall()
        return connection.execute("pragma user_version").fetchone(), rows


def forecasts(day):
    return TABLE[TABLE.time == DAYS[day]].drop(columns="y")


def outcomes(*days):
    return TABLE.loc[TABLE.time.isin([DAYS[day] for day in days]), ["series", "time", "y"]]


def clean(day, table=TABLE, **options):
    return hannan.combine(table, **options).forecast[table.time == DAYS[day]]


@pytest.fixture
def begun(tmp_path):
    hannan.combine(as_of(TABLE, DAYS[15]), state=tmp_path / "s.hannan")
    return tmp_path / "s.hannan"


def test_a_dry_run_tells_what_a_run_does_and_writes_nothing(begun, tmp_path):
    content, today = begun.read_bytes(), as_of(TABLE, DAYS[16])
    today.to_csv(tmp_path / "day.csv", index=False)
    for path in (begun, tmp_path / "new.hannan"):
        said = run("combine", tmp_path / "day.csv", "--state", path, "--dry-run", "--out", tmp_path / "out.csv")
        assert "Dry run" in said
    dry = hannan.combine(today, state=begun, dry_run=True)
    assert (begun.read_bytes(), {path.name for path in tmp_path.iterdir()}) == (content, {"day.csv", begun.name})
    real = hannan.combine(today, state=begun)
    assert dry.table.equals(real.table)
    assert dry.state == real.state | {"dry_run": True}


def test_undo_restores_every_part_run_by_run(begun):
    runs = [
        lambda: hannan.combine(forecasts(16).assign(new=lambda t: t.ets), outcomes(15), state=begun),
        lambda: hannan.combine(outcomes(3).assign(y=lambda t: t.y + 1), state=begun, reissue=True),
        lambda: hannan.trim(begun, DAYS[8]),
        lambda: hannan.combine(state=begun, rename="ets=smooth", restart="gbm"),
    ]
    history = []
    for change in runs:
        history.append(parts(begun))
        change()
    hannan.combine(state=begun)  # changes nothing, so it is no run to take back
    latest = parts(begun)
    assert "'ets' renamed 'smooth'" in run("undo", begun, "--dry-run")
    assert parts(begun) == latest
    for before in reversed(history):
        hannan.undo(begun)
        assert parts(begun) == before
    assert "no run that can be taken back" in run("undo", begun, status=2)
    assert list(begun.parent.iterdir()) == [begun]
    close(hannan.combine(forecasts(16), outcomes(15), state=begun).forecast, clean(16))


def test_undo_gives_back_the_older_format(tmp_path):
    samples = Path(__file__).parent / "samples"
    path = Path(shutil.copy(samples / "table-1.hannan", tmp_path))
    before = parts(path)
    hannan.combine(samples / "table.csv", ignore="forecast", state=path)
    hannan.undo(path)
    assert parts(path) == before


def test_only_the_latest_runs_are_kept(begun, monkeypatch):
    monkeypatch.setattr(undo, "MOST_RUNS", 2)
    for day in (16, 17, 18):
        hannan.combine(forecasts(day), outcomes(day - 1), state=begun)
    assert [hannan.undo(begun).left for _ in range(2)] == [1, 0]
    assert len(hannan.load(begun).ledger.forecast) == 3 * 17


def test_undo_for_a_calibrator(tmp_path):
    rain, path = pd.DataFrame({"time": range(30), "p": np.linspace(0, 1, 30), "y": np.arange(30) % 2}), tmp_path / "s"
    hannan.calibrate(rain[:20], state=path)
    before = parts(path)
    hannan.calibrate(rain, state=path)
    assert (hannan.undo(path).what, parts(path)) == ("10 rows and 10 outcomes added", before)


@pytest.mark.parametrize("way", ["as the table", "as outcomes", "from the shell"])
def test_outcomes_alone(begun, tmp_path, way):
    if way == "from the shell":
        outcomes(15).to_csv(tmp_path / "y.csv", index=False)
        assert "3 outcomes settled" in run("combine", "--outcomes", tmp_path / "y.csv", "--state", begun)
    else:
        result = hannan.combine(*[None] * (way == "as outcomes"), outcomes(15), state=begun)
        close(result.table.y, outcomes(15).y)
        errors, plain = clean(15) - outcomes(15).y, forecasts(15).iloc[:, 2:].mean(axis=1) - outcomes(15).y
        expected = {"rows": 3, "score": np.mean(errors**2) ** 0.5, "mean": np.mean(plain**2) ** 0.5}
        assert result.state["just_settled"] == pytest.approx(expected)
    result = hannan.combine(forecasts(16), state=begun)
    close(result.forecast, clean(16))
    assert not result.state["relearned"]


def test_outcomes_alone_settle_every_horizon(tmp_path):
    table, path = panel(times=12, horizons=3), tmp_path / "s"
    day, later = sorted(set(table.cutoff))[8:10]
    hannan.combine(as_of(table, day, "cutoff"), state=path)
    alone = table.loc[table.time == later, ["series", "time", "y"]].drop_duplicates()
    assert hannan.combine(alone, state=path).state["settled"] == 9
    today = table[table.cutoff == later]
    close(hannan.combine(today.assign(y=np.nan), state=path).forecast, hannan.combine(table).forecast[today.index])


def test_what_needs_a_state_says_so(tmp_path):
    for arguments in ({"outcomes": outcomes(1)}, {"forecasts": TABLE, "reissue": True}):
        for path in (None, tmp_path / "none"):
            with pytest.raises(hannan.InputError, match="state"):
                hannan.combine(**arguments, state=path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_second_table", [True, False])
def test_outcomes_are_withdrawn_only_when_asked(begun, in_second_table):
    gaps = TABLE.assign(y=TABLE.y.mask(TABLE.time.isin(DAYS[12:14])))
    given = [None, outcomes(12, 13).assign(y=np.nan)] if in_second_table else [as_of(gaps, DAYS[15])]
    kept = hannan.combine(*given, state=begun)
    assert (kept.state["left_blank"], kept.state["withdrawn"]) == (6, 0)
    assert "--withdraw" in str(kept)
    result = hannan.combine(*given, state=begun, withdraw=True)
    assert (result.state["withdrawn"], result.state["overdue"], result.state["outdated"]) == (6, 6, 3)
    close(hannan.combine(forecasts(16), outcomes(15), state=begun).forecast, clean(16, gaps))


def test_a_table_without_its_target_withdraws_nothing(begun):
    assert not hannan.combine(forecasts(12), state=begun, withdraw=True).state["withdrawn"]


@pytest.mark.parametrize("with_table", [True, False])
def test_reissuing_after_a_correction_gives_the_clean_forecast(begun, with_table):
    wrong = hannan.combine(forecasts(16), outcomes(15).assign(y=lambda t: t.y * 0.9), state=begun).forecast
    corrected = hannan.combine(forecasts(16), outcomes(15), state=begun)
    assert corrected.forecast.equals(wrong)
    assert "--reissue" in str(corrected)
    result = hannan.combine(forecasts(16 if with_table else 3), state=begun, reissue=True)
    assert (result.state["replaced"], result.state["issued"]) == (3, 3)
    close(hannan.combine(forecasts(16), state=begun).forecast, clean(16))
    close(hannan.combine(forecasts(17), outcomes(16), state=begun).forecast, clean(17))


def test_what_is_overdue(begun):
    assert hannan.combine(state=begun).state["overdue"] == 0
    result = hannan.combine(forecasts(16), outcomes(15)[1:], state=begun)
    assert (result.state["overdue"], result.state["latest_overdue"]) == (1, f"{DAYS[15]:%Y-%m-%d} 00")
    assert hannan.combine(outcomes(15), state=begun).state["overdue"] == 0


def test_a_renamed_model_keeps_its_record(tmp_path):
    path, today = tmp_path / "s", forecasts(16).rename(columns={"gbm": "lgbm"})
    hannan.combine(as_of(TABLE, DAYS[15]), state=path, experts="ets,gbm,naive")
    for rename, message in (("gbm", "OLD=NEW"), ("gmb=a", "no model 'gmb'"), ("gbm=ets", "two models")):
        with pytest.raises(hannan.InputError, match=message):
            hannan.combine(today, state=path, rename=rename)
    result = hannan.combine(today, outcomes(15), state=path, rename={"gbm": "lgbm"})
    close(result.forecast, clean(16))
    assert result.experts == ["ets", "lgbm", "naive"]


def test_a_new_name_that_replaces_an_old_one_is_pointed_out(begun):
    assert "--rename gbm=lgbm" in " ".join(
        str(hannan.combine(forecasts(16).rename(columns={"gbm": "lgbm"}), state=begun)).split()
    )


def test_a_restarted_model_joins_as_a_new_one(begun):
    early = TABLE.time <= DAYS[15]
    two = TABLE.assign(gbm=TABLE.gbm.where(early), fresh=TABLE.gbm.mask(early))
    hannan.combine(state=begun, restart="gbm")
    for day in (16, 17):
        result = hannan.combine(as_of(TABLE, DAYS[day]), state=begun)
        close(result.forecast[TABLE.time == DAYS[day]], clean(day, two))
        assert not result.state["kept_as_issued"]
    assert result.experts == ["ets", "gbm (retired 1)", "naive", "gbm"]


@pytest.mark.parametrize("options", [{}, {"block": 3}, {"delay": 2}], ids=str)
def test_trimming_keeps_what_was_learned(tmp_path, options):
    path = tmp_path / "s"
    hannan.combine(as_of(TABLE, DAYS[15]), state=path, **options)
    assert "Dropped" in run("trim", path, "--before", "2024-01-12", "--dry-run")
    assert list(tmp_path.iterdir()) == [path]
    trimmed = hannan.trim(path, DAYS[10])
    assert (trimmed.dropped, trimmed.copy.exists()) == (27 if "block" in options else 30, True)
    result = hannan.combine(TABLE, state=path)
    expected = hannan.combine(TABLE, **options).table[TABLE.time >= DAYS[10]].reset_index(drop=True)
    pd.testing.assert_frame_equal(result.table, expected, rtol=1e-9)
    assert (result.state["issued"], result.state["relearned"]) == (12, False)
    assert len(hannan.load(path).ledger.forecast) == 60 - trimmed.dropped


def test_trimming_shrinks_the_file(tmp_path):
    hannan.combine(panel(times=2000), state=tmp_path / "s")
    size = (tmp_path / "s").stat().st_size
    hannan.trim(tmp_path / "s", "2029-01-01").copy.unlink()
    assert (tmp_path / "s").stat().st_size < size / 3
    with pytest.raises(hannan.InputError, match="which is not there"):
        hannan.undo(tmp_path / "s")


def test_every_column_of_the_ledger_is_carried_along(tmp_path):
    table = TABLE.assign(promo=np.arange(60) % 2, size=1.0 + np.arange(60) % 3, bad=np.arange(60) == 12)
    table = table.assign(**{"gbm-lo-80": table.gbm - 2, "gbm-hi-80": table.gbm + 2})
    path, options = tmp_path / "s", {"covariates": "promo", "sample_weight": "size", "exclude": "bad", "interval": 0.8}
    hannan.combine(as_of(table, DAYS[15]), state=path, **options)
    hannan.trim(path, DAYS[5])
    hannan.combine(as_of(table, DAYS[15])[lambda t: t.time == DAYS[14]], state=path, reissue=True)
    assert hannan.combine(outcomes=outcomes(15), state=path, rename="ets=smooth").state["overdue"] == 0
    result = hannan.combine(table[table.time > DAYS[15]].rename(columns={"ets": "smooth"}), state=path)
    expected = hannan.combine(table, **options).table[table.time > DAYS[15]]
    close(result.table.filter(like="forecast"), expected.filter(like="forecast"))
