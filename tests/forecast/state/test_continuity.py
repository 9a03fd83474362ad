"""A table that spells things otherwise than the state never doubles or mixes its history."""

import numpy as np
import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import EXPERTS, panel


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
@pytest.mark.parametrize("stores", [1, 2])
def test_a_column_that_had_one_value_becomes_a_key(state, stores, rule):
    milk = panel(series=stores, times=20).assign(item="milk").drop(columns=["series"] * (stores == 1))
    eggs = milk[milk.time > milk.time[9]].assign(item="eggs", y=lambda rows: rows.y / 2)
    table, by = pd.concat([milk, eggs], ignore_index=True), "item" if stores == 1 else "series,item"
    hannan.combine(milk[milk.time <= milk.time[9]], state=state, rule=rule)
    for later in (eggs, table)[:stores]:  # where no key was named, two items at once are found unasked
        with pytest.raises(hannan.InputError, match=f"give --by {by};"):
            hannan.combine(later, state=state)
    hannan.combine(milk[milk.time <= milk.time[9]], state=state, by=by)
    result = hannan.combine(table, state=state)
    np.testing.assert_allclose(result.forecast, hannan.combine(table, by=by, rule=rule).forecast)
    assert (result.state["new_series"], result.state["revised"], result.state["relearned"]) == (stores, 0, False)


@pytest.mark.parametrize(
    ("resave", "message"),
    [
        (lambda t: t.astype({"series": int}), "spell it as before"),
        (lambda t: t.assign(time=t.time.dt.tz_localize("Europe/Berlin")), "UTC offsets"),
    ],
)
def test_a_respelled_history_is_not_learned_again(state, resave, message):
    hannan.combine(panel(), state=state)
    with pytest.raises(hannan.InputError, match=message):
        hannan.combine(resave(panel()), state=state)


def test_outcomes_that_match_nothing_are_never_dropped_in_silence(state):
    table = panel(times=10)
    hannan.combine(today := table.assign(y=table.y.where(table.time < table.time.max())), state=state)
    outcomes = table.loc[table.time == table.time.max(), ["series", "time", "y"]]
    for wrong in (outcomes.assign(series=list("abc")), outcomes.assign(time=outcomes.time + pd.Timedelta("12h"))):
        with pytest.raises(hannan.InputError, match="settle no forecast"):
            hannan.combine(today, wrong, state=state)
    early = outcomes.assign(time=outcomes.time + pd.Timedelta("1D"))
    assert "3 outcomes matched no forecast" in str(hannan.combine(today, early, state=state))
    assert hannan.combine(today, outcomes, state=state).state["settled"] == 3


def test_a_late_model_joins_the_others(state):
    table = panel(series=1, times=10)
    long = table.assign(y=table.y[:9]).melt(["series", "time", "y"], EXPERTS, "model")
    hannan.combine(long[:-1], state=state)
    assert hannan.combine(long[-1:], state=state).forecast.item() == pytest.approx(hannan.combine(table).forecast[9])
