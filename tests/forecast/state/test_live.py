from datetime import date

import numpy as np
import pytest

import hannan
from hannan.rules import Hedge
from tests.rules.test_own_code import favouring
from tests.tables_of_forecasts import EXPERTS, arrays, panel


@pytest.mark.parametrize(
    "options", [{"interval": 0.9}, {"rule": Hedge(0.01, prior=[1, 2, 3, 4])}, {"rule": "adahedge"}]
)
def test_saving_and_loading_at_any_moment_changes_nothing(tmp_path, options):
    x, y = arrays(rows=30, asleep=0.2)
    live, forecasts, path = hannan.Combiner(4, **options), [], tmp_path / "a"
    live.save(path)
    for t in range(30):
        forecasts.append((live := hannan.load(path)).predict(x[t], key=date(2024, 1, t + 1)))
        if t % 3:
            live.save(path)
        if t >= 2:
            (live := live if t % 3 < 2 else hannan.load(path)).update(y[t - 2], key=date(2024, 1, t - 1))
        live.save(path)
    y[-2:] = np.nan
    expected, ledger = hannan.combine(x, y, delay=2, **options), hannan.load(path).ledger
    assert forecasts == pytest.approx(expected.forecast)
    np.testing.assert_allclose(ledger.weights, expected.weights, atol=1e-12)
    np.testing.assert_allclose(list(ledger.intervals.values()), list(expected.intervals.values()))
    assert ledger.score == pytest.approx(expected.score)
    assert ledger.table["key"][-1] == "2024-01-30"
    assert hannan.load(path).pending == ["2024-01-29", "2024-01-30"]


def test_series_and_experts_that_join_after_a_load(tmp_path):
    table, unbroken, live = panel(times=10).sort_values("time"), hannan.Combiner(), hannan.Combiner()
    for k, row in enumerate(table.itertuples()):
        given, series = {name: getattr(row, name) for name in EXPERTS[: 1 + k // 5]}, row.series if k > 8 else "00"
        assert live.predict(given, series=series) == unbroken.predict(given, series=series)
        live.save(tmp_path / f"{k % 2}", overwrite=True)
        live = hannan.load(tmp_path / f"{k % 2}")
        live.update(row.y)
        unbroken.update(row.y)
    assert live.weights == unbroken.weights
    assert live.ledger.to_dict() == unbroken.ledger.to_dict()
    assert live.ledger.regret <= live.ledger.bound


def test_saving_never_silently_loses_another_ledger(tmp_path):
    path, first = tmp_path / "a", hannan.Combiner(2, rule="mlpol")
    first.predict([1, 2])
    first.save(path)
    rival = hannan.load(path)
    first.predict([3, 4])
    first.save(path)
    for other in (rival, hannan.Combiner(2, rule="mlpol")):
        with pytest.raises(hannan.InputError, match="would lose them"):
            other.save(path)
    assert hannan.load(path).ledger.forecast.tolist() == [1.5, 3.5]
    with pytest.warns(UserWarning, match="starts here"):
        rival.save(tmp_path / "b")
    assert hannan.load(tmp_path / "b").pending == [None]


def test_a_tables_state_loads_as_a_combiner(tmp_path):
    table, path = panel(), tmp_path / "a"
    hannan.combine(table[table.time < table.time.max()], state=path)
    live = hannan.load(path)
    live.save(tmp_path / "copy")
    assert len(hannan.load(tmp_path / "copy").ledger.forecast) == 117
    assert live.predict(table[EXPERTS].iloc[-1], series="02") == pytest.approx(hannan.combine(table).forecast.iloc[-1])
    with pytest.raises(hannan.InputError, match="follows the times of a table"):
        live.save(path)


@pytest.mark.slow
def test_ones_own_rule_is_passed_again(tmp_path):
    live = hannan.Combiner(2, rule=favouring(1))
    live.predict([1, 2])
    live.save(tmp_path / "a")
    with pytest.raises(hannan.InputError, match="your own rule, Stubborn"):
        hannan.load(tmp_path / "a")
    assert hannan.load(tmp_path / "a", rule=live.setup.rule).predict([3, 4]) == 4


def test_a_short_history_bounds_the_ledger_and_changes_no_forecast(tmp_path):
    x, y = arrays(rows=5000, asleep=0.1)
    short, whole = hannan.Combiner(4, interval=0.9, history=50), hannan.Combiner(4, interval=0.9)
    for t in range(5000):
        np.testing.assert_equal(short.predict(x[t], t, series=t % 3), whole.predict(x[t], t, series=t % 3))
        for live in (short, whole) if t > 2 else ():
            live.update(y[t - 2], t - 2)
        if t in (20, 70, 3000):
            short.save(tmp_path / "a")
            short = hannan.load(tmp_path / "a")
    assert (short.pending, short.intervals) == ([0, 4998, 4999], whole.intervals)
    assert short.ledger.forecast[1:].tolist() == whole.ledger.forecast[-50:].tolist()
    assert short.ledger.table["step"][-1] == 5000
    assert short.ledger.current_weights == pytest.approx(whole.ledger.current_weights)
    assert "only the latest" in short.ledger.bound_reason
