"""The Diebold–Mariano test: against the paired t test, and by how often it cries wolf."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import hannan
from hannan.forecast.significance import diebold_mariano, lead_over_mean, steps_ahead, student_tails


def rejections(differences, steps):
    return np.mean([diebold_mariano(row, steps).p_value < 0.05 for row in differences])


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_one_step_without_spells_is_the_paired_t_test():
    differences = noise(40) + 0.3 + (-1) ** np.arange(40)
    found, reference = diebold_mariano(differences), stats.ttest_1samp(differences, 0)
    assert (found.statistic, found.p_value) == pytest.approx((reference.statistic, reference.pvalue))


@pytest.mark.parametrize(("times", "steps"), [(30, 1), (300, 1), (30, 6), (100, 4), (500, 24)])
def test_size_with_overlapping_forecasts(times, steps):
    first, second = signal.lfilter(np.ones(steps), 1, noise(2, 1000, times + steps))[..., steps:]
    assert 0 < rejections(first**2 - second**2, steps) < 0.07


def test_size_with_spells_longer_than_the_horizon():
    differences = signal.lfilter([1], [1, -0.7], noise(1000, 200))
    assert np.mean(stats.ttest_1samp(differences, 0, axis=1).pvalue < 0.05) > 0.3
    assert rejections(differences, 1) < 0.1


def test_a_real_lead_is_found():
    assert rejections(noise(200, 100) - 0.4, 1) > 0.9


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    assert diebold_mariano(unit * noise(50), 3).p_value == pytest.approx(diebold_mariano(noise(50), 3).p_value)


@pytest.mark.parametrize(
    ("differences", "steps"),
    [(noise(0), 1), (noise(9), 1), (noise(90), 24), (np.zeros(50), 1), (np.full(50, 0.1), 1), (np.full(50, np.inf), 1)],
)
def test_short_or_degenerate_histories_get_a_reason_and_no_p_value(differences, steps):
    found = diebold_mariano(differences, steps)
    assert found.reason
    assert np.isnan(found.p_value)


def table(times):
    return pd.DataFrame(noise(times, 3) + np.array([0, 0, 2]), columns=["y", "a", "b"]).assign(t=np.arange(times))


def test_copies_of_a_series_add_no_evidence():
    copies = pd.concat([table(60).assign(series=name) for name in "pqrs"])
    one, many = (lead_over_mean(hannan.combine(frame, rule="mlpol").run) for frame in (table(60), copies))
    assert one.statistic < 0
    assert many[:3] == pytest.approx(one[:3])


@pytest.mark.parametrize(
    ("options", "steps"), [({}, 1), ({"delay": 2}, 3), ({"block": 6}, 6), ({"block": 6, "delay": 1}, 12)]
)
def test_steps_follow_blocks_and_delays(options, steps):
    assert steps_ahead(hannan.combine(table(60), rule="mlpol", **options).run) == steps


def test_steps_follow_columns_and_durations():
    frame = table(60)
    rolling = pd.concat([frame.assign(issued=frame.t - ahead) for ahead in (1, 2, 3)])
    dated = frame.assign(t=pd.date_range("2024-01-01", periods=60))
    for source, options, steps in [
        (frame.assign(issued=frame.t - 4), {}, 4),
        (frame.assign(known=frame.t + 2), {}, 3),
        (rolling, {}, 3),
        (rolling, {"delay": 2}, 5),
        (dated, {"delay": "2d"}, 3),
    ]:
        assert steps_ahead(hannan.combine(source, rule="mlpol", **options).run) == steps


@pytest.mark.parametrize("freedom", [1, 1.3, 4.5, 30, 1e3, 1e7])
def test_the_tails_agree_with_scipy(freedom):
    for statistic in (0, 0.1, -1.96, 3, 8):
        assert student_tails(statistic, freedom) == pytest.approx(2 * stats.t.sf(abs(statistic), freedom), rel=1e-6)
