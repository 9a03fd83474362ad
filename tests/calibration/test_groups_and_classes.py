import copy
import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

import hannan
from hannan.calibration import groups, log_odds
from hannan.calibration.intake.classes import class_names
from hannan.errors import InputError
from tests.commands import run

ANIMALS = ["cat", "dog", "fox"]


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shifted(rows=3000, shift=0.9, seed=0):
    """Each group is off, in opposite directions, so that the whole looks calibrated. Returns the truth too."""
    rng = np.random.default_rng(seed)
    region, device, p = rng.integers(2, size=rows), rng.integers(3, size=rows), rng.uniform(0.2, 0.8, rows).round(3)
    truth = expit(logit(p) + shift * (2 * region - 1) + shift / 2 * (device - 1))
    labels = {"region": np.array(["north", "south"])[region], "device": np.array(["app", "tv", "web"])[device]}
    return pd.DataFrame(labels | {"p": p, "y": 1 * (rng.random(rows) < truth)}), truth


def animals(rows=2000):
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(rows, 3))
    truth = softmax(scores + np.array([0.7, 0, 0]), 1)
    label = (rng.random((rows, 1)) > truth.cumsum(1)).sum(1)
    table = pd.DataFrame(softmax(2.5 * scores, 1), columns=[f"p_{name}" for name in ANIMALS])
    return table.assign(label=np.array(ANIMALS)[label]), truth


def test_overlapping_groups_each_come_near_the_truth():
    table, truth = shifted()
    table.to_csv("in.csv", index=False)
    said = json.loads(run("calibrate", "in.csv", "--by", "region,device", "--json", "--out", "out.csv"))
    out = pd.read_csv("out.csv")
    assert list(out) == [*table, "calibrated"]
    assert abs(out.calibrated - truth)[1500:].mean() < 0.03 < 0.15 < abs(out.p - truth).mean()
    assert len(said["groups"]) == 5
    for group in said["groups"]:
        own = out[out[group["column"]] == group["label"]]
        assert group["scored"] == len(own)
        assert group["brier"] == pytest.approx(((own.calibrated - own.y) ** 2).mean())
        assert group["raw_gap"] == pytest.approx((own.p - own.y).mean())
        assert abs(group["gap"]) < 0.03
    assert said["brier"] == pytest.approx(((out.calibrated - out.y) ** 2).mean())
    assert said["miscalibrated"] == []


def test_a_fault_that_only_the_overlaps_show_is_learned():
    table, _ = shifted()
    truth = np.where((table.region == "north") == (table.device == "app"), 0.8, 0.2)
    table = table.assign(p=0.5, y=1 * (np.random.default_rng(3).random(len(table)) < truth))
    assert abs(hannan.calibrate(table, by=["region", "device"]).calibrated - truth)[1500:].mean() < 0.04


def test_a_new_group_starts_from_the_whole():
    calibrator = hannan.Calibrator(by="shop")
    for t in range(1000):
        calibrator.predict(0.9, group=t % 7)
        calibrator.update(t % 2)
    assert calibrator.predict(0.9, group="new") == pytest.approx(0.5, abs=0.06)
    assert calibrator.predict(0.9, group="newer") == calibrator.predict(0.9)


def test_without_by_the_summary_names_the_column():
    table, _ = shifted(600)
    result = hannan.calibrate(table.drop(columns="device").assign(noise=np.resize(list("abc"), 600)))
    assert result.miscalibrated == ["region"]
    assert "The groups in 'region' are still miscalibrated" in str(result)
    assert "--by region" in str(result)
    assert hannan.calibrate(shifted()[0], by="region").miscalibrated == ["device"]


def test_groups_that_differ_by_chance_are_not_named():
    assert not any(hannan.calibrate(shifted(500, 0, seed)[0]).miscalibrated for seed in range(30))


def test_classes_add_up_and_come_near_the_truth():
    table, truth = animals()
    table.round(2).to_csv("in.csv", index=False)
    said = json.loads(run("calibrate", "in.csv", "--target", "label", "--json", "--out", "out.csv"))
    ours = pd.read_csv("out.csv")[[f"calibrated_{name}" for name in ANIMALS]].to_numpy()
    np.testing.assert_allclose(ours.sum(1), 1)
    assert abs(ours - truth)[1000:].mean() < 0.03
    assert said["classes"] == ANIMALS
    assert said["brier"] == pytest.approx(((ours - pd.get_dummies(table.label)) ** 2).sum(axis=1).mean())
    parts = said["decomposition"]
    assert parts["uncertainty"] == pytest.approx(2 / 3)
    assert abs(parts["within_bins"]) < 0.01


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        (["fox", "cat", "dog"], ["Fox", "CAT", "dog"]),
        (["probHome", "probDraw", "probAway"], ["H", "D", "A"]),
        (["a_prob", "b_prob", "c_prob"], [0, 1, 2]),
        (["p3", "p1", "p2"], [3.0, 1.0, 2.0]),
    ],
)
def test_labels_find_their_columns(columns, labels):
    table, _ = animals(200)
    renamed = table.set_axis([*columns, "y"], axis=1).assign(y=table.label.map(dict(zip(ANIMALS, labels, strict=True))))
    expected = hannan.calibrate(table).calibrated
    np.testing.assert_array_equal(hannan.calibrate(renamed, probability=columns).calibrated, expected)


def test_yes_and_no_are_matched_by_name_and_not_by_position():
    table = pd.DataFrame({"p_yes": 0.5, "p_no": 0.5, "y": [1, 1, 1, 0] * 50})
    assert hannan.calibrate(table).calibrated[-1, 0] > 0.7
    assert class_names(["class10", "class11"]) == ["10", "11"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(label=t.label.replace("fox", "wolf")), {}, "'wolf' is none of the classes"),
        (lambda t: t, {"probability": "p_cat,p_dog"}, "not to 1"),
        (lambda t: t, {"hedge": True}, "Hedging is for one probability"),
        (lambda t: t, {"by": "label", "target": "label"}, "two roles"),
        (lambda t: t.assign(farm=["North", "north"] * 25), {"by": "farm"}, "only in case or spacing"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(InputError, match=message):
        hannan.calibrate(change(animals(50)[0]), **options)


def test_too_many_groups_are_refused(monkeypatch):
    monkeypatch.setattr(groups, "MOST_CURVES", 3)
    with pytest.raises(InputError, match="more than 2 groups"):
        hannan.calibrate(shifted(50)[0], by="device")


@pytest.mark.parametrize("late", [0, 7])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_bound_holds_every_round_against_an_opponent(classes, late):
    rng, calibrator = np.random.default_rng(0), hannan.Calibrator(by="side", classes=range(classes))
    waiting, excess, worst = [], 0.0, 0.0
    for t in range(1500):
        raw = rng.dirichlet(np.full(classes, 0.5))
        ours = calibrator.predict(raw, key=t, group=t % 3)
        regrets = ((ours - np.eye(classes)) ** 2).sum(1) - ((raw - np.eye(classes)) ** 2).sum(1)
        outcome = regrets.argmax()
        waiting.append((t, outcome, regrets[outcome]))
        if len(waiting) > late:
            key, outcome, regret = waiting.pop(0)
            calibrator.update(outcome, key=key)
            excess += regret
            worst = max(worst, excess)
    assert 0.3 < worst <= np.log(3) * (late + 1) + 1e-9
    assert calibrator.scores.excess == pytest.approx(excess)
    assert calibrator.scores.bound.value == pytest.approx(np.log(3) * (late + 1))


def test_a_filter_comes_near_the_posterior_mode_of_logistic_regression():
    rng, calibrator = np.random.default_rng(0), hannan.Calibrator(classes=[0, 1])
    x = rng.normal(0, 1.5, 3000)
    y = rng.random(x.size) < expit(x / 2 + np.sin(x) / 2)
    for raw, outcome in zip(expit(x), y, strict=True):
        calibrator.predict([1 - raw, raw])
        calibrator.update(int(outcome))
    filters, knots = calibrator._driver.model.log_odds, log_odds._KNOTS
    hats = np.column_stack([np.interp(x, knots, row) for row in np.eye(knots.size)])
    precision = np.linalg.inv(filters.scratch.priors[0, 1])

    def loss(heights):
        z = x + hats @ heights
        return (np.logaddexp(0, z) - y * z).sum() + heights @ precision @ heights / 2

    mode = minimize(loss, np.zeros(knots.size)).x
    assert abs(hats @ (filters.heights[0, 0, 1] - mode)).mean() < 0.03


def test_a_state_a_live_calibrator_and_one_table_agree():
    table = animals(300)[0].assign(farm=[f"farm {t // 20}" if t % 9 else None for t in range(300)], t=range(300))
    whole = hannan.calibrate(table, by="farm", delay=0).calibrated
    hannan.calibrate(table[:150].assign(label=table.label[:149]), by="farm", delay=0, state="s")
    for _ in range(2):
        np.testing.assert_allclose(hannan.calibrate(table[100:], state="s").calibrated, whole[100:])
    with pytest.raises(InputError, match="another choice of by"):
        hannan.calibrate(table, by="none", state="s")
    with pytest.raises(InputError, match="differs from the row"):
        hannan.calibrate(table.assign(p_cat=table.p_dog, p_dog=table.p_cat), state="s")

    live = hannan.Calibrator(by="farm", classes=ANIMALS)
    for row in table.itertuples():
        given = {"fox": row.p_fox, "cat": row.p_cat, "dog": row.p_dog}
        np.testing.assert_allclose(live.predict(given, group={"farm": row.farm}), whole[row.Index])
        if row.Index == 130:
            live.save("live")
            live = copy.deepcopy(hannan.load("live"))
        live.update(row.label)
    answers = [own.predict([0.2, 0.3, 0.5], group="farm 3") for own in (live, hannan.load("s"))]
    np.testing.assert_allclose(*answers)


def test_a_later_table_may_hold_another_group_of_the_same_time():
    table = shifted(40)[0].assign(time=pd.Timestamp("2024-01-01")).drop(columns="device")
    for _, own in table.groupby("region"):
        result = hannan.calibrate(own, by="region", state="s")
    assert result.scores.scored == 40


@pytest.mark.parametrize(
    "call",
    [
        lambda own: own.predict([0.5, 0.5], group="a"),
        lambda own: own.predict([0.5, 0.4, 0.4], group="a"),
        lambda own: own.predict([0.2, 0.4, 0.4], group={"ranch": "a"}),
        lambda own: own.predict([0.2, 0.4, 0.4], group=("a", "b")),
        lambda own: own.update("wolf"),
    ],
)
def test_a_refused_call_changes_nothing(call):
    calibrator = hannan.Calibrator(by="farm", classes=ANIMALS)
    calibrator.predict([0.2, 0.4, 0.4])
    with pytest.raises(InputError):
        call(calibrator)
    assert (calibrator.pending, calibrator._settings()["groups"]) == ([None], [])
