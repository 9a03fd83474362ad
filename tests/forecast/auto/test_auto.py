import numpy as np
import pandas as pd
import pytest

import hannan
from benchmarks.accuracy import synthetic_ratio
from benchmarks.synthetic import FAMILIES, ordinary
from hannan.losses import costs, parse_loss
from tests.tables_of_forecasts import EXPERTS, arrays, panel


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def usual(seed, rounds=400, experts=5):
    return ordinary(np.random.default_rng(seed), rounds, experts)[:2]


@pytest.mark.parametrize("family", FAMILIES)
def test_never_far_behind_the_better_of_the_mean_and_ml_poly(family):
    assert synthetic_ratio(family, 300, 5, range(40)) <= (1.04 if family == "unforeseen_shift" else 1.02)


def wild_outcome(size):
    def spoil(x, y):
        y[150] = size

    return spoil


def wild_expert(factor, rows):
    def spoil(x, y):
        x[rows, 0] *= factor

    return spoil


def zeros(x, y):
    x[20:170], y[20:170] = 0, 0


def echoed_outcome(x, y):
    y[150] = x[151, 0] = 1e6


HARMS = [wild_outcome(1e9), wild_outcome(0), wild_outcome(-1e4), zeros, echoed_outcome]
HARMS += [wild_expert(factor, slice(120, 170)) for factor in (1e6, 3, 1e-3, -1)]


@pytest.mark.parametrize("experts", [2, 5])
@pytest.mark.parametrize("spoil", HARMS)
def test_bad_data_does_no_lasting_harm(spoil, experts):
    clean, harmed = [], []
    for seed in range(8):
        x, y = usual(seed, experts=experts)
        taught = np.append(y[:20], [np.nan] * 150) if spoil is zeros else y[:170]  # zeros teach nothing
        clean.append((hannan.combine(x, np.append(taught, y[170:])).forecast - y)[175:])
        spoil(x, y)
        harmed.append((hannan.combine(x, y).forecast - y)[175:])
    assert rmse(harmed) < 1.03 * rmse(clean)


@pytest.mark.parametrize("factor", [1e-4, 0.01, 0.3, 100])
def test_a_level_shift_does_no_harm_from_its_first_row(factor):
    ratios = []
    for seed in range(8):
        x, y = usual(seed)
        scale = np.where(np.arange(400) < 200, 1, factor)
        shifted = hannan.combine(x * scale[:, None], y * scale).forecast / scale
        ratios.append(rmse((shifted - y)[200:]) / rmse((hannan.combine(x, y).forecast - y)[200:]))
    assert np.mean(ratios) < 1.05


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_an_expert_in_the_wrong_unit_is_screened_and_named(factor):
    x, y = usual(0)
    x[100:, 3] *= factor
    y[50] = 1e5
    result = hannan.combine(x, y, experts=list("abcde"))
    assert not result.weights[101:, 3].any()
    assert result.to_dict()["screened"] == {"experts": ["d"], "expert_rows": 300, "outcomes": 1}
    assert "Screened an expert far from the rest (d) in 300 rows" in str(result)
    assert "Set aside 1 outcome as a faulty feed or a closure: row 50" in str(result)


def test_an_expert_who_alone_foresees_promotions_comes_to_be_trusted():
    x, y = usual(0)
    x[30::40, 0] += 500
    y[30::40] += 500
    assert np.abs(hannan.combine(x, y).forecast - y)[70::40].max() < 25


def test_no_correction_goes_below_zero_until_an_outcome_has():
    y = np.tile([40.0, 30, 20, 10, 0, 0, 0, 0], 40)
    x = np.c_[y + 8, y + 12] - 7.9 * (np.arange(y.size) % 64 == 63)[:, None]
    assert 0 <= hannan.combine(x, y).forecast.min() < 0.1
    assert hannan.combine(x, np.append(-1, y[1:])).forecast.min() < -1


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_limits_are_hard(rule):
    x, y = usual(0)
    result = hannan.combine(x, y, rule=rule, min=95, max=104, interval=0.9)
    assert (np.nanmin(result.intervals[0.9]), result.forecast.min(), result.forecast.max()) == (95, 95, 104)
    assert "outside --min and --max" in result.bound_reason


def test_large_series_do_not_harm_small_ones():
    parts = []
    for k in range(10):
        x, y = arrays(k, 150, 3)
        size, x = (1e6, x) if k < 3 else (1, x[:, ::-1])
        parts.append(pd.DataFrame(size * x, columns=EXPERTS).assign(y=size * y, series=f"s{k}", time=range(150)))
    table, small = pd.concat(parts, ignore_index=True), pd.concat(parts[3:], ignore_index=True)
    together = (hannan.combine(table).forecast - table.y)[450:]
    assert rmse(together) < 1.05 * rmse(hannan.combine(small).forecast - small.y)
    assert rmse(together) < rmse(small[EXPERTS].mean(axis=1) - small.y)


def test_a_new_series_and_a_new_horizon_start_from_what_the_pool_has_learned():
    table = panel(horizons=2)
    table["naive"] = table.y * np.random.default_rng(0).normal(1, 0.001, len(table))
    ahead, late = (table.time - table.cutoff).dt.days, table.cutoff == table.cutoff.max()
    table = table[((table.series != "02") & (ahead == 1)) | late]
    assert (hannan.combine(table, experts=EXPERTS).weights.naive[late] > 0.7).all()


def test_a_common_bias_is_corrected():
    x, y = usual(0)
    assert hannan.combine(x + 6, y).correction[100:].mean() == pytest.approx(-6, abs=0.7)


@pytest.mark.parametrize("loss", ["square", "absolute", "percentage", "pinball:0.8"])
@pytest.mark.parametrize("seed", range(3))
def test_the_bound_holds_against_each_expert_when_the_outcomes_are_chosen_against_us(loss, seed):
    random, live, x, y = np.random.default_rng(seed), hannan.Combiner(4, loss=loss), [], []
    for t in range(1500):
        x.append(100 + random.normal(size=4) * (1, 1, 1, 1 + 300 * (t % 97 == 0)))
        away = np.sign(x[-1][t // 500] - live.predict(x[-1]))
        y.append(abs(x[-1][t // 500] + away * random.exponential()) + 1)
        live.update(y[-1])
    x, y = np.array(x), np.array(y)
    for end in (10, 200, 1500):
        result = hannan.combine(x[:end], y[:end], loss=loss)
        ours, theirs = (
            costs(parse_loss(loss), result.forecast, y[:end]),
            costs(parse_loss(loss), x[:end], y[:end, None]),
        )
        assert ((ours[:, None] - theirs).sum(0) <= result.run.bound.per_expert).all()


def test_the_guard_takes_over_exactly_when_an_expert_is_ahead_by_its_margin():
    """Most series mislead the pool about one, whose own guard must then keep ML-Poly's invariant."""
    random = np.random.default_rng(0)
    y = 50 + random.normal(size=(300, 200))
    x = y[..., None] + random.normal(size=(300, 200, 2))
    x[:, 0] = y[:, :1] + [0, 1] * random.choice([-1, 1], (300, 1))
    table = pd.DataFrame(x.reshape(-1, 2), columns=["a", "b"]).assign(y=y.ravel(), series=np.tile(range(200), 300))
    forecast = hannan.combine(table, experts=["a", "b"], by="series").forecast.to_numpy()[::200]
    r = (forecast - y[:, 0]) ** 2  # against expert a, who is exact
    ahead = r.cumsum() > 5 * np.sqrt((r**2).cumsum()) * (1 + 1e-9)
    assert ahead.any()
    assert (r[1:][ahead[:-1]] < 1e-20).all()
    assert r.sum() <= 5 * np.sqrt((r**2).sum()) + r.max()


def test_the_summary_says_when_the_history_is_short_and_scales_a_panel():
    assert "too short to tell" in str(hannan.combine(*arrays(rows=20)))
    assert "too short to tell" not in str(hannan.combine(*arrays(rows=100)))
    table = panel()
    result = hannan.combine(table)
    ours, plain = (
        (f - table.y).groupby(table.series).apply(rmse) for f in (result.forecast, table[EXPERTS].mean(axis=1))
    )
    assert result.to_dict()["scaled_error"] == pytest.approx((ours / plain).mean())
    assert "scaled per series" in str(result)
