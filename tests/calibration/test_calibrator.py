import copy
import math
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hannan
from benchmarks.calibration import TRUTHS, briers
from hannan.calibration import calibration_error, recalibrate
from hannan.online.driver import CHANCE

ALLOWANCE = math.log(3) / 2
RAW = np.random.default_rng(0).beta(2, 2, 900)
OUTCOMES = np.random.default_rng(1).random(900) < RAW**2


def stream(calibrator, rows):
    issued = []
    for raw, outcome in zip(RAW[rows], OUTCOMES[rows], strict=True):
        issued.append(calibrator.predict(raw))
        calibrator.update(outcome)
    return issued


@given(
    raws=st.lists(st.floats(0, 1), min_size=1, max_size=5),
    bait=st.integers(0, 300),
    batch=st.sampled_from([1, 1, 5, 60]),
)
def test_the_excess_keeps_its_bound_every_round_against_an_opponent_who_lures_and_punishes(raws, bait, batch):
    calibrator, excess = hannan.Calibrator(), 0.0
    for t in range(0, 1500, batch):
        issued = {key: calibrator.predict(raws[key % len(raws)], key) for key in range(t, t + batch)}
        for key, forecast in reversed(issued.items()):
            raw = raws[key % len(raws)]
            calibrator.update(outcome := raw < 0.5 if t < bait else forecast < raw, key)
            excess += (forecast - outcome) ** 2 - (raw - outcome) ** 2
            assert 0 <= forecast <= 1
            assert excess <= batch * ALLOWANCE + 1e-9
    assert calibrator.scores.excess == pytest.approx(excess, abs=1e-9)
    assert calibrator.scores.bound.value == pytest.approx(batch * ALLOWANCE)


def test_the_guard_pulls_a_forecast_back_to_what_the_bound_allows():
    calibrator = hannan.Calibrator()
    for _ in range(50):
        calibrator.predict(0.1)
        calibrator.update(1)
    calibrator._driver.model.recalibrator.guard["worst_total"] = ALLOWANCE - 0.03
    assert calibrator.predict(0.1) == pytest.approx(math.sqrt(0.1**2 + 0.03))


@pytest.mark.parametrize("truth", sorted(TRUTHS))
def test_it_matches_the_best_of_raw_and_refitted_scikit_learn(truth):
    rng = np.random.default_rng(77)
    raw = rng.beta(1.5, 1.5, 6000)
    outcomes = 1.0 * (rng.random(raw.size) < TRUTHS[truth](raw, np.arange(raw.size) / raw.size))
    *peers, hedged, ours = briers(raw, outcomes, 100, 500)
    assert ours <= min(peers) + 0.001
    assert hedged <= ours + 0.002


def test_a_rare_event_is_corrected_without_losing_its_ranking():
    rng = np.random.default_rng(5)
    raw = (0.002 * rng.lognormal(0, 1, 200_000)).clip(0, 0.3)
    late = recalibrate(raw, rng.random(raw.size) < 3 * raw)[100_000:]
    assert np.quantile(late / raw[100_000:], [0.1, 0.9]) == pytest.approx(3, rel=0.4)


def test_real_files(data):
    files = pd.read_csv(data / "calibration" / "reference.csv")
    peers = files[["brier_raw", "brier_platt", "brier_isotonic"]]
    ours = np.array([hannan.calibrate(data / "calibration" / file).scores.brier for file in files.file])
    assert (ours <= peers.min(axis=1) + np.where(files.rows < 100, 0.005, 0.001)).all()
    assert (ours.mean() < peers.mean()).all()


@pytest.mark.parametrize(("late", "first_informed"), [({}, 501), ({"delay": 3}, 504), ({"block": 40}, 520)])
def test_no_forecast_uses_an_outcome_before_it_is_known(late, first_informed):
    flipped = np.append(OUTCOMES[:500], ~OUTCOMES[500:])
    differs = recalibrate(RAW, OUTCOMES, **late) != recalibrate(RAW, flipped, **late)
    assert differs.argmax() == first_informed


@pytest.mark.parametrize("hedge", [False, True])
def test_a_run_repeats_across_saving_pickling_and_copying(hedge, tmp_path):
    calibrator = hannan.Calibrator(hedge=hedge, seed=0)
    issued = stream(calibrator, slice(300))
    calibrator.save(tmp_path / "calibrator")
    twins = hannan.load(tmp_path / "calibrator"), pickle.loads(pickle.dumps(calibrator)), copy.deepcopy(calibrator)
    for twin in calibrator, *twins:
        assert issued + stream(twin, slice(300, None)) == pytest.approx(recalibrate(RAW, OUTCOMES, hedge=hedge))
        assert twin.hedge == hedge


def test_hedging_is_calibrated_where_the_default_is_not(tmp_path):
    errors = {}
    for hedge in False, True:
        calibrator, last = hannan.Calibrator(hedge=hedge, seed=0), 0.5
        for t in range(6000):
            forecast = calibrator.predict(0.5)
            is_drawn = calibrator._driver.tickets[calibrator._waiting.rows[None], CHANCE] < 1  # so cannot be foreseen
            calibrator.update((last if is_drawn else forecast) < 0.5)
            last = forecast
            if t == 3000:
                calibrator.save(tmp_path / str(hedge))
                calibrator = hannan.load(tmp_path / str(hedge))
        errors[hedge] = calibrator.scores.calibration_error
    assert errors[True] < 0.1 < 0.4 < errors[False]


def test_a_hedge_is_saved_after_its_grid_has_refined(tmp_path):
    table = pd.DataFrame({"p": np.tile(RAW, 80), "y": np.tile(OUTCOMES, 80)}).rename_axis("time").reset_index()
    hannan.calibrate(table[:70_000], hedge=True, state=tmp_path / "state")
    resumed = hannan.calibrate(table, state=tmp_path / "state")
    np.testing.assert_array_equal(resumed.calibrated, recalibrate(table.p, table.y, hedge=True))
    assert resumed.scores.calibration_error == pytest.approx(calibration_error(resumed.calibrated, table.y))


def test_forecasts_wait_under_keys_and_memory_stays_bounded():
    calibrator, sizes = hannan.Calibrator(max_open=30), []
    for part in range(1, 3):
        for key in range(1000 * part, 1000 * part + 1000):
            calibrator.predict(0.9, key)
            calibrator.predict(0.2, key)  # replaces it
            if key % 2:
                calibrator.update(None if key % 4 == 1 else 0, key)
        sizes.append(len(pickle.dumps(calibrator)))
    assert sizes[1] < sizes[0] + 20
    assert calibrator.pending == list(range(2942, 3000, 2))
    assert (calibrator.scores.scored, calibrator.scores.raw_brier) == (500, pytest.approx(0.04))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda calibrator: calibrator.predict(45), "from 0 to 1"),
        (lambda calibrator: calibrator.predict(math.nan), "from 0 to 1"),
        (lambda calibrator: calibrator.predict("0.4"), "one number"),
        (lambda calibrator: calibrator.predict([0.2, 0.8]), "one number"),
        (lambda calibrator: calibrator.predict(0.2, {}), "hashable"),
        (lambda calibrator: calibrator.update(0.5), "1 or 0"),
        (lambda calibrator: calibrator.update("no"), "one number"),
        (lambda calibrator: calibrator.update(1, "other"), "No forecast with key 'other'"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    calibrator = hannan.Calibrator()
    calibrator.predict(0.5)
    before = pickle.dumps(calibrator)
    with pytest.raises(hannan.InputError, match=message):
        call(calibrator)
    assert pickle.dumps(calibrator) == before


def test_the_sample_file_still_loads_and_goes_on(tmp_path):
    """It was saved after `stream(calibrator, slice(300))` and a forecast of 0.7 under the key "late"."""
    fresh = hannan.Calibrator()
    stream(fresh, slice(300))
    fresh.predict(0.7, "late")
    loaded = hannan.load(shutil.copy(Path(__file__).with_name("calibrator.hannan"), tmp_path))
    for calibrator in fresh, loaded:
        calibrator.update(0, "late")
    assert stream(loaded, slice(300, None)) == pytest.approx(stream(fresh, slice(300, None)))
