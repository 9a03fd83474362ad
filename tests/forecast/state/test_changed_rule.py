"""States from the first release, under today's rule and under one that is changed on purpose.

The samples are never made again. Each stream took the first 300 rows of stream.csv, with outcomes two rows late.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import hannan
from hannan.forecast.auto import history
from hannan.forecast.auto.winsorise import Winsorise
from hannan.numerics.state import record
from hannan.service.app import create_app
from hannan.storage.store import open_store

SAMPLES = Path(__file__).with_name("samples")
STREAM = pd.read_csv(SAMPLES / "stream.csv", float_precision="round_trip")
X, Y = STREAM[["a", "b", "c"]].to_numpy(), STREAM.y.to_numpy()


@pytest.fixture(params=["as it is", "changed"])
def change(request, monkeypatch):
    """One stage gets other constants. Another gains a field, and has the rest in reverse."""
    if request.param == "changed":
        monkeypatch.setattr(Winsorise.__new__, "__defaults__", tuple(value / 4 for value in Winsorise()))
        monkeypatch.setattr(history, "CELL", record("new", *reversed(history.CELL.names)))
        for stage in (Winsorise, history.History):
            monkeypatch.setattr(stage, "version", 1000, raising=False)
    return request.param == "changed"


def go_on(live, first, end=400):
    forecasts = []
    for k in range(first, end):
        forecasts.append(live.predict(X[k], k, series=f"s{k % 2}"))
        if k >= 2:
            live.update(Y[k - 2], k - 2)
    return np.array(forecasts)


def test_a_tables_state_goes_on_as_one_unbroken_run(tmp_path, change):
    table = pd.read_csv(SAMPLES / "table.csv", dtype={"series": str})
    on_record, state = table.pop("forecast").dropna(), shutil.copy(SAMPLES / "table-1.hannan", tmp_path)
    assert len(hannan.load(state).ledger.forecast) == len(on_record)
    result, unbroken = hannan.combine(table, state=state), hannan.combine(table, interval=0.9)
    np.testing.assert_allclose(result.forecast[on_record.index], on_record, 1e-12)
    np.testing.assert_allclose(
        result.table.iloc[:, -3:].drop(on_record.index), unbroken.table.iloc[:, -3:].drop(on_record.index), 1e-8
    )
    again = hannan.combine(table, state=state)
    assert again.forecast.equals(result.forecast)
    assert not again.state["relearned"]
    if change:
        assert result.state["relearned"]
        assert "earlier version of the rule" in again.bound_reason


def test_a_stream_goes_on_as_one_unbroken_run(tmp_path, change):
    live = hannan.load(state := shutil.copy(SAMPLES / "stream-1.hannan", tmp_path))
    assert live.pending == [298, 299]
    unbroken = hannan.Combiner(list("abc"), interval=0.8)
    expected = go_on(unbroken, 0)[300:]
    forecasts = go_on(live, 300, 350)
    live.save(state)
    np.testing.assert_allclose([*forecasts, *go_on(live := hannan.load(state), 350)], expected, 1e-9)
    assert live.intervals[0.8] == pytest.approx(unbroken.intervals[0.8], 1e-3)  # the open rows count as issued
    assert live.ledger.forecast[:300].tolist() == STREAM.stream[:300].tolist()


def test_a_short_history_inherits_what_its_window_cannot_teach(tmp_path, change):
    live = hannan.load(state := shutil.copy(SAMPLES / "window-1.hannan", tmp_path))
    assert (live.pending, live.ledger.forecast.tolist()) == ([298, 299], STREAM.stream[295:300].tolist())
    live.save(state)
    unbroken, only_window = hannan.Combiner(list("abc")), hannan.Combiner(list("abc"))
    only_window.predict(X[293], 293), only_window.predict(X[294], 294)
    weights = []
    for own, first in ((hannan.load(state), 300), (unbroken, 0), (only_window, 295)):
        go_on(own, first, 302)
        weights.append(np.array(list(own.weights.values())))
    assert np.abs(weights[0] - weights[1]).sum() < 0.7 * np.abs(weights[2] - weights[1]).sum()


@pytest.mark.parametrize(("name", "rule"), [("hedge", "hedge"), ("share", "fixed-share"), ("adahedge", "adahedge")])
def test_a_named_rule_keeps_all_that_it_had_learned(tmp_path, name, rule):
    live = hannan.load(shutil.copy(SAMPLES / f"{name}-1.hannan", tmp_path))
    np.testing.assert_allclose(go_on(live, 300), go_on(hannan.Combiner(3, rule=rule), 0)[300:], 1e-9)


def test_the_service_keeps_its_answers_and_its_open_tickets(tmp_path, change):
    """It took 90 rows, and was stopped with requests that its snapshot lacks."""
    database = Path(shutil.copy(SAMPLES.parents[2] / "service" / "auto-1.db", tmp_path))
    with TestClient(create_app(database), "http://localhost") as client:
        for k in (88, 89):
            settled = client.post("/combiners/load/outcome", json={"ticket": str(k), "outcome": Y[k]})
            assert settled.json() == {"settled": 1, "repeated": 0}
        question = {"series": "s0", "forecasts": dict(zip("abc", X[90], strict=True))}
        assert client.post("/combiners/load/forecasts", json=question).json()["forecast"] == pytest.approx(Y[90], abs=3)
        (tmp_path / "state").write_bytes(client.get("/combiners/load/state").content)
    on_record = hannan.load(tmp_path / "state").ledger.forecast[:-1].tolist()
    assert on_record[-19:] == STREAM.service[71:90].tolist()


def test_what_was_learned_is_only_a_cache(tmp_path):
    live, state = hannan.Combiner(list("abc")), tmp_path / "state"
    go_on(live, 0, 100)
    live.save(state)
    with open_store(state, writing=True) as store:
        store.write("learned", {name: part for name, part in store.read("learned").items() if "." not in name})
    np.testing.assert_allclose(go_on(hannan.load(state), 100), go_on(live, 100), 1e-9)
