"""What must hold whichever stages run."""

import numpy as np
import pytest

import hannan
from hannan.forecast.auto import Auto
from hannan.forecast.auto.switches import Switches
from tests.tables_of_forecasts import EXPERTS, troubled

STAGES = Switches._fields


def without(*stages):
    return "auto:" + ",".join(f"{stage}=0" for stage in stages)


@pytest.fixture(
    params=[without(stage) for stage in STAGES] + [without(*sorted(set(STAGES) - {stage})) for stage in STAGES],
    ids=[f"without {stage}" for stage in STAGES] + [f"only {stage}" for stage in STAGES],
)
def rule(request):
    return request.param


def test_the_switches_are_the_models_stages():
    assert Auto._fields[: len(STAGES) + 1] == (*STAGES, "on")


def test_with_no_stage_it_is_the_mean():
    table = troubled()
    np.testing.assert_allclose(hannan.combine(table, rule=without(*STAGES)).forecast, table[EXPERTS].mean(axis=1))


@pytest.mark.parametrize("stage", sorted(set(STAGES) - {"effects"}))  # which needs covariates
def test_each_stage_does_something(stage):
    others = ["mix", "blend", "stack", "correct"] if stage == "guard" else []  # it acts only where the rest have failed
    whole, lacking = (hannan.combine(troubled(), rule=without(*others, *off)) for off in ([], [stage]))
    assert np.abs(whole.forecast - lacking.forecast).max() > 0.01


def test_the_weights_account_for_all_but_the_correction(rule):
    table = troubled()
    result = hannan.combine(table, rule=f"{rule},stack=0,correct=0")
    np.testing.assert_allclose(result.weights.sum(axis=1), 1)
    np.testing.assert_allclose((result.weights * table[EXPERTS]).sum(axis=1), result.forecast, 1e-9, 1e-9)
    assert not result.weights.to_numpy()[table[EXPERTS].isna()].any()


def test_units_and_orders_do_not_matter(rule):
    table = troubled()
    other = table.assign(**{name: table[name] * 1024 for name in ("y", *EXPERTS)}).sample(frac=1, random_state=0)
    expected = hannan.combine(table, rule=rule).forecast
    found = hannan.combine(other, rule=rule, experts=EXPERTS[::-1]).forecast.sort_index() / 1024
    np.testing.assert_allclose(found, expected, 1e-8, 1e-8)


def test_no_outcome_is_used_before_it_is_known(rule):
    table = troubled()
    late = table.time >= table.time[45]
    whole, cut = (hannan.combine(own, rule=rule, delay=0) for own in (table, table.assign(y=table.y.mask(late))))
    rows = table.time <= table.time[45]
    np.testing.assert_array_equal(whole.forecast[rows], cut.forecast[rows])


def test_a_stream_that_is_saved_and_loaded_equals_the_table(rule, tmp_path):
    table, live, forecasts = troubled().sort_values("time", kind="stable"), hannan.Combiner(EXPERTS, rule=rule), []
    for k, (_, rows) in enumerate(table.groupby("time")):
        forecasts += [live.predict(row[2:], row[0], series=row[0]) for row in rows[["series", "y", *EXPERTS]].values]
        if k in (31, 45):
            live.save(tmp_path / "state")
            live = hannan.load(tmp_path / "state")
        for series, outcome in zip(rows.series, rows.y, strict=True):
            live.update(outcome, series)
    np.testing.assert_allclose(forecasts, hannan.combine(table, rule=rule).forecast, 1e-9, 1e-9)


def test_a_stage_is_switched_off_by_name():
    result = hannan.combine(troubled(), rule="Auto: guard=0, mix=1")
    assert (result.to_dict()["rule"], result.bound_reason) == ("auto:guard=0", "the guard is switched off")
    with pytest.raises(hannan.InputError, match=r"'gaurd=0': auto takes 0 or 1 for .*guard"):
        hannan.combine(troubled(), rule="auto:gaurd=0")
