"""On a cluster of worker processes."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import hannan
from tests.tables_of_forecasts import EXPERTS, panel

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def table():
    table = panel(series=12, times=20, horizons=2, asleep=0.2).sample(frac=0.9, random_state=0)
    table["region"] = table.series.astype(int) % 5
    return table.assign(gbm=table.gbm.where(table.region > 0))


def spread(table):
    return dd.from_pandas(table, 3, sort=False)


@pytest.mark.parametrize("options", [{"interval": 0.9}, {"rule": "mlpol", "delay": 1}, {"shared": True}], ids=str)
def test_the_same_as_one_process(client, table, options):
    expected, lazy = (hannan.combine(frame, pool="region", **options) for frame in (table, spread(table)))
    rows, weights, scores = (part.compute() for part in (lazy.table, lazy.weights, lazy.scores))
    pd.testing.assert_frame_equal(rows.loc[table.index], expected.table, check_dtype=False, rtol=1e-9)
    np.testing.assert_allclose(weights.loc[table.index, EXPERTS], expected.weights, atol=1e-9)
    assert scores == pytest.approx({name: expected.scores[name] for name in scores})


def test_a_killed_worker_changes_nothing(client, table, tmp_path):
    def die_once(part):
        if len(part) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    rows = hannan.combine(spread(table), pool="region").table
    rows = rows.map_partitions(die_once, meta=rows._meta).compute()
    assert (tmp_path / "died").exists()
    np.testing.assert_allclose(rows.forecast[table.index], hannan.combine(table, pool="region").forecast, 1e-9)


def test_no_row_is_read_until_it_is_computed(client, table):
    def unreadable(part):
        raise ZeroDivisionError

    frame = spread(table)
    lazy = hannan.combine(frame.map_partitions(unreadable, meta=frame._meta), pool="region")
    assert (lazy.experts, lazy.forecast.name) == (EXPERTS, "forecast")
    with pytest.raises(ZeroDivisionError):
        lazy.score.compute()


def test_what_is_shared_never_changes_in_silence(client, table):
    with pytest.raises(hannan.InputError, match="needs pool=COLUMN"):
        hannan.combine(spread(table))
    unnamed = spread(table.rename(columns={"series": "thing"}))
    with pytest.raises(hannan.InputError, match="state by="):
        hannan.combine(unnamed, pool="region").table.compute()


def test_dates_may_be_text(client, table):
    text = spread(table.astype({"time": str, "cutoff": str}))
    found = hannan.combine(text, pool="region").forecast.compute()
    np.testing.assert_allclose(found[table.index], hannan.combine(table, pool="region").forecast, 1e-9)


def test_text_is_read_as_in_one_process(client):
    days, noise = pd.date_range("2024-01-01", periods=20), np.random.default_rng(0).normal(0, 5, (3, 20))

    def pool(name, level, form, size):
        cells = {
            c: [format(level + v, form).translate({44: 46, 46: 44}) for v in own]
            for c, own in zip("yab", noise, strict=True)
        }
        return pd.DataFrame({"date": days.strftime("%d/%m/%Y"), "region": [name, f"{name} "] * 10} | cells)[:size]

    table = pd.concat([pool("a", 100, ".1f", 20), *(pool(k, 1200, ",.0f", 10) for k in "bcd")], ignore_index=True)
    options = {"pool": "region", "experts": ["a", "b"]}
    lazy, expected = hannan.combine(spread(table), **options).table, hannan.combine(table, **options).table
    np.testing.assert_allclose(lazy.compute().loc[table.index, ["y", "forecast"]], expected[["y", "forecast"]], 1e-9)
    assert expected.forecast.iloc[-1] > 1000
    assert len(lazy.head()) == 5
    table.loc[49, "date"] = "01/31/2024"
    with pytest.raises(hannan.InputError, match="opposite orders"):
        hannan.combine(spread(table), **options).score.compute()


def test_the_times_may_be_the_index(client, table):
    indexed = table.set_index("time")
    found = hannan.combine(spread(indexed), pool="region").table.compute()
    expected = hannan.combine(indexed, pool="region").table
    assert found.index.name == "time"
    np.testing.assert_allclose(np.sort(found.forecast), np.sort(expected.forecast), 1e-9)
