"""Several files or frames in, and the result of the one table that they make."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hannan
from tests.commands import run

KEYS = ["unique_id", "ds"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    days = pd.date_range("2025-01-01", periods=24)
    table = pd.DataFrame({"unique_id": np.tile(["a", "b"], 24), "ds": days.repeat(2), "y": random.normal(50, 5, 48)})
    return table.assign(ets=table.y + random.normal(0, 2, 48), gbm=table.y + random.normal(1, 3, 48))


def same(result, table):
    assert result.experts == ["ets", "gbm"]
    np.testing.assert_allclose(result.forecast, hannan.combine(table).forecast)


def of_model(table, name):
    return table[[*KEYS, "y", name]].rename(columns={name: "yhat"})


@pytest.mark.parametrize("given", ["parts", "parts/*", ["parts/2.csv", "parts/10.parquet"]])
def test_parts_of_one_table_in_any_format_may_overlap(table, tmp_path, given):
    (tmp_path / "parts").mkdir()
    table[:30].to_csv("parts/2.csv", index=False)
    table[26:].rename(columns={"ets": "ETS"}).to_parquet("parts/10.parquet", index=False)
    same(hannan.combine(given), table)


def test_a_file_for_each_model_is_named_without_its_date(table):
    of_model(table, "ets").to_csv("ets_2025-01-24.csv", index=False)
    of_model(table, "gbm")[::-1].drop(columns="y").to_csv("gbm_2025-01-24.csv", index=False)
    run("combine", "ets_2025-01-24.csv", "gbm_2025-01-24.csv", "--out", "out.csv", "--loss", "MSE")
    np.testing.assert_allclose(pd.read_csv("out.csv").forecast, hannan.combine(table).forecast)
    assert hannan.combine("*_2025*.csv").experts == ["ets", "gbm"]
    assert "also an input" in run("combine", ".", "--out", "ets_2025-01-24.csv", status=2)


def test_a_folder_for_each_model_and_a_file_of_outcomes(table, tmp_path):
    for name in ("ets", "gbm"):
        (tmp_path / name).mkdir()
        for k, rows in enumerate((slice(20), slice(20, None))):
            of_model(table, name)[rows].drop(columns="y").to_csv(f"{name}/{k}.csv", index=False)
    table[[*KEYS, "y"]].to_csv("actuals.csv", index=False)
    same(hannan.combine(tmp_path), table)


def test_a_partitioned_data_set(table):
    table.to_parquet("set", partition_cols=["unique_id"], index=False)
    same(hannan.combine("set"), table.sort_values(KEYS))


def test_a_dict_of_frames_comes_back_with_its_own_types(table):
    same(hannan.combine({name: of_model(table, name) for name in ("ets", "gbm")}), table)
    frames = {name: pl.from_pandas(of_model(table, name)).cast({"ds": pl.Date}).lazy() for name in ("ets", "gbm")}
    same(result := hannan.combine(frames), table)
    assert len(result.table.join(frames["ets"].collect(), KEYS)) == 48
    same(hannan.combine(pl.from_pandas(table).lazy()), table)


def test_two_levels_of_column_names(table):
    frame = table.set_index(KEYS)
    frame.columns = pd.MultiIndex.from_tuples([("y", ""), ("ets", ""), ("gbm", "")])
    frame["ets", "0.9"] = frame["ets"] + 3
    same(hannan.combine(frame), table)
    frame.to_parquet("two.parquet")
    same(hannan.combine("two.parquet"), table)


def test_a_file_for_each_series_must_be_said_to_be(table):
    for name, own in table.groupby("unique_id"):
        own.drop(columns="unique_id").to_csv(f"{name}.csv", index=False)
    with pytest.raises(hannan.InputError, match=r"a\.csv, row 2, column 'y'.*b\.csv, row 2.*--by file"):
        hannan.combine("*.csv")
    same(hannan.combine("*.csv", by="file"), table.sort_values(KEYS))


def test_parts_that_contradict_each_other_are_refused(table):
    with pytest.raises(hannan.InputError, match="Remove the rows that overlap"):
        hannan.combine([table[:26], table[24:].assign(ets=1.0)])
    with pytest.raises(hannan.InputError, match="No file matches"):
        hannan.combine("*.parquet")
