"""`calibrate` and `price` ask where the table leaves in doubt what was known when."""

import numpy as np
import pandas as pd
import pytest

import hannan

RANDOM = np.random.default_rng(0)
P = RANDOM.random(280).round(2)
EVENTS = pd.DataFrame({"p": P, "y": 1.0 * (RANDOM.random(280) < P**2)})
BUYERS = pd.DataFrame({"value": RANDOM.lognormal(3, 0.4, 280).round(2)})
DAYS = pd.date_range("2024-01-01", periods=280)
JOBS = pytest.mark.parametrize(
    ("job", "table", "column"), [(hannan.calibrate, EVENTS, "calibrated"), (hannan.price, BUYERS, "price")]
)


@JOBS
@pytest.mark.parametrize("times", [{}, {"date": DAYS}])
def test_outcomes_wait_for_the_end_of_their_fold(job, table, column, times, tmp_path):
    folded = table.assign(**times, fold=np.arange(280) // 14)
    expected = job(table, block=14).table[column].tolist()
    if job is hannan.calibrate:
        assert expected != job(table).table[column].tolist()
    assert job(folded).table[column].tolist() == expected
    job(folded[:140], state=tmp_path / "state")
    assert job(folded, state=tmp_path / "state").table[column].tolist() == expected
    shuffled = folded.assign(fold=np.arange(280) % 5)
    assert job(shuffled).table[column].tolist() == job(table).table[column].tolist()


@JOBS
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"date": DAYS, "resolved": DAYS.shift(90)}, "'resolved' holds dates"),
        ({"order_id": np.arange(280)[::-1]}, "'order_id' counts down"),
        ({"label": [f"P{k % 12 + 1} {2000 + k // 12}" for k in range(280)][::-1]}, "'label' counts down"),
    ],
)
def test_doubt_is_asked_about_and_can_be_answered(job, table, column, columns, message):
    with pytest.raises(hannan.InputError, match=message):
        job(table.assign(**columns))
    assert job(table.assign(**columns), delay=0).table[column].tolist() == job(table).table[column].tolist()


@JOBS
def test_a_log_of_events_is_not_asked_about(job, table, column):
    clicks = DAYS[0] + pd.to_timedelta(RANDOM.integers(1, 4000, 280).cumsum(), "s")
    log = table.assign(timestamp=clicks, signed_up=DAYS.shift(-400), user_id=RANDOM.permutation(280))
    assert job(log).table[column].tolist() == job(table).table[column].tolist()


@pytest.mark.parametrize(
    ("table", "message", "answer"),
    [
        (EVENTS.assign(lead_days=7), "several steps ahead", {"delay": 6}),
        (EVENTS.assign(time=pd.date_range("2024-01-01", periods=280, freq="h")), "within a day", {"block": "day"}),
        (EVENTS.assign(y=EVENTS.y.mask(EVENTS.index < 2)), "newest row", {"delay": 0}),
        (EVENTS.sort_values("y"), "sorted by its outcomes", {"delay": 0}),
        (EVENTS.assign(p=0.05 + 0.85 * EVENTS.y + P / 20), "gives 'y' away", {"probability": "p"}),
    ],
)
def test_probabilities_that_look_ahead_are_asked_about(table, message, answer):
    with pytest.raises(hannan.InputError, match=message):
        hannan.calibrate(table)
    assert hannan.calibrate(table, **answer).calibrated.size == 280
