"""Hubs as they really are: their configuration, odd files, categories, revisions, and what they accept."""

import json

import numpy as np
import pandas as pd
import pytest

import hannan

ROUNDS = pd.date_range("2025-01-04", periods=8, freq="7D")
WEEK = pd.Timedelta("7D")
HOSP, TREND = "wk inc hosp", "wk trend"


def forecasts():
    random = np.random.default_rng(0)
    rows = [
        (model, day, HOSP, horizon, place, day + horizon * WEEK, "quantile", level, centre + 40 * level)
        for model in ("a-one", "b-two", "c-three")
        for day in ROUNDS
        for place in ("06", "US")
        for horizon in (1, 2)
        for centre in [random.normal(90, 5)]
        for level in (0.1, 0.5, 0.9)
    ]
    names = "model origin_date target horizon location target_end_date output_type output_type_id value"
    return pd.DataFrame(rows, columns=names.split())


def observed():
    rows = [(day, HOSP, place, 100.0 + 3 * k) for k, day in enumerate(ROUNDS) for place in ("06", "US")]
    return pd.DataFrame(rows, columns=["target_end_date", "target", "location", "observation"])


def tasks(value=None, levels=(0.1, 0.5, 0.9), places=None, **more_types):
    ids = {
        "origin_date": {"required": None, "optional": [str(day.date()) for day in ROUNDS]},
        "target": {"required": [HOSP], "optional": None},
        "horizon": {"required": [1], "optional": [2]},
        "location": places or {"required": None, "optional": ["06", "US"]},
    }
    quantile = {"output_type_id": {"required": levels}, "value": value or {"type": "double"}, "is_required": True}
    target = {"target_keys": {"target": HOSP}, "target_units": "people", "time_unit": "week"}
    task = {"task_ids": ids, "output_type": {"quantile": quantile, **more_types}, "target_metadata": [target]}
    return json.dumps({"rounds": [{"round_id_from_variable": True, "round_id": "origin_date", "model_tasks": [task]}]})


@pytest.fixture
def make(tmp_path_factory):
    def make(table=None, files=None, folder="model-output"):
        root = tmp_path_factory.mktemp("hub")
        models = (forecasts() if table is None else table).groupby("model")
        own = {f"{folder}/{model}/all.csv": rows.drop(columns="model") for model, rows in models}
        for name, content in (own | {"target-data/time-series.csv": observed()} | (files or {})).items():
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content)
            elif content is not None:
                writers = {".parquet": content.to_parquet, ".arrow": content.reset_index(drop=True).to_feather}
                writers[path.suffix](path) if path.suffix in writers else content.to_csv(path, index=False)
        return root

    return make


def variants():
    table, seen = forecasts(), observed()
    second, gone = table.model == "b-two", {"target-data/time-series.csv": None}
    own = table[second].drop(columns="model").reset_index(drop=True)
    own = own.assign(origin_date=own.origin_date.dt.date, target_end_date=own.target_end_date.dt.date)
    run_on = table.origin_date - pd.to_timedelta(2 * second, "D")
    older = seen.drop(columns="target").rename(columns={"target_end_date": "truth_date", "observation": "value"})
    peak = table[:3].assign(target="peak inc hosp", horizon=None, target_end_date=pd.NaT)
    return {
        "arrow": (table[~second], {"model-output/b-two/all.arrow": own}),
        "float32": (table[~second], {"model-output/b-two/all.parquet": own.astype({"output_type_id": "f4"})}),
        "location 6": (table.assign(location=table.location.mask(second & (table.location == "06"), "6")), {}),
        "no target date": (table.drop(columns="target_end_date"), {}),
        "forecast dates": (table.assign(origin_date=run_on).rename(columns={"origin_date": "forecast_date"}), {}),
        "weeks out": (table.rename(columns={"horizon": "weeks_out"}), {}),
        "older form": (
            pd.concat([table, peak]),
            gone | {"target-data/hospital.csv": older, "target-data/ed.csv": older[:2]},
        ),
        "other folder": (table, {"hub-config/admin.json": '{"model_output_dir": "sent"}'}, "sent"),
    }


@pytest.mark.parametrize("name", variants())
def test_other_ways_to_write_the_same_hub(make, name):
    result, plain = hannan.combine(make(*variants()[name])), hannan.combine(make())
    assert result.score == pytest.approx(plain.score)
    for column in ("location", "output_type_id", "value"):
        assert list(result.submission[column]) == list(plain.submission[column])
    assert ("target_end_date" in result.submission) == (name != "no target date")


def test_scenarios_share_an_outcome_and_horizons_may_not(make):
    table = pd.concat([forecasts().assign(scenario_id=name) for name in "AB"])
    assert hannan.combine(make(table)).to_dict()["scored"] == 2 * hannan.combine(make()).to_dict()["scored"]
    oracle = pd.concat([observed().assign(horizon=h, oracle_value=100 * h) for h in (1, 2)]).drop(columns="observation")
    result = pd.DataFrame(hannan.combine(make(files={"target-data/oracle-output.csv": oracle})).table).dropna()
    assert (result.oracle_value == 100 * result.horizon.astype(int)).all()


def test_the_metadata_says_which_models_are_ensembles(make):
    flags = {
        "model-metadata/a-one.yml": "ensemble_of_hub_models: true",
        "model-metadata/Hub-x.yaml": "ensemble_of_hub_models: false",
    }
    result = hannan.combine(make(forecasts().replace({"b-two": "Hub-x"}), flags))
    assert (result.experts, list(result.to_dict()["compared"])) == (["Hub-x", "c-three"], ["a-one"])


def test_counts_are_whole_and_rates_are_not_and_each_is_scored_apart(make):
    table, seen = forecasts(), observed()
    table = pd.concat([table, table.assign(target="wk rate", value=table.value / 7)])
    seen = pd.concat([seen, seen.assign(target="wk rate", observation=seen.observation / 7)])
    result = hannan.combine(make(table, {"target-data/time-series.csv": seen}))
    ours = pd.DataFrame(result.submission)
    assert ((ours.value % 1 == 0) == (ours.target == HOSP)).all()
    rows = pd.DataFrame(result.table).dropna()
    miss = rows.forecast - rows.observation
    by_hand = (((miss > 0) - rows.output_type_id.astype(float)) * miss).groupby(rows.target).mean()
    assert {own["target"]: own["score"] for own in result.to_dict()["targets"]} == pytest.approx(by_hand.to_dict())


def test_the_submission_keeps_to_what_the_hub_asks_for(make):
    config = tasks({"type": "integer", "maximum": 115}, (0.1, 0.9), {"optional": ["US"]})
    result = hannan.combine(make(forecasts().drop(columns="target_end_date"), {"hub-config/tasks.json": config}))
    ours = pd.DataFrame(result.submission)
    assert (list(ours.location.unique()), list(ours.output_type_id.unique())) == (["US"], ["0.1", "0.9"])
    assert (ours.value.dtype, ours.value.max()) == (np.int64, 115)
    assert "leaves out 8 rows" in str(result)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        (tasks(levels=(0.1, 0.25)), "requires the quantile 0.25"),
        (tasks(places={"required": ["06", "48"]}), "requires the output type quantile.*location '48'"),
        (tasks(sample={"is_required": True}), "sample.*does not combine"),
        (tasks().replace(str(ROUNDS[-1].date()), "2030-01-05"), "accepts none of the forecasts"),
    ],
    ids=["level", "location", "type", "round"],
)
def test_a_submission_that_the_hub_would_refuse_is_not_written(make, tmp_path, config, complaint):
    result = hannan.combine(make(forecasts().drop(columns="target_end_date"), {"hub-config/tasks.json": config}))
    with pytest.raises(hannan.InputError, match=complaint):
        result.write(tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_categories_are_combined_beside_the_quantiles(make, tmp_path):
    table = forecasts()
    cases = table[table.output_type_id == 0.5].assign(target=TREND, output_type="pmf")
    up = np.where(cases.model == "a-one", 0.9, 0.3)
    table = pd.concat(
        [table, cases.assign(output_type_id="up", value=up), cases.assign(output_type_id="down", value=1 - up)]
    )
    seen = observed().rename(columns={"observation": "oracle_value"})
    marks = (
        seen.assign(target=TREND, output_type="pmf", output_type_id=n, oracle_value=int(n == "up"))
        for n in ("up", "down")
    )
    hub = make(table, {"target-data/oracle-output.csv": pd.concat([seen.assign(output_type="quantile"), *marks])})
    ours = pd.DataFrame((result := hannan.combine(hub)).submission)
    chances = ours[ours.output_type == "pmf"].pivot(
        index=["location", "horizon"], columns="output_type_id", values="value"
    )
    np.testing.assert_allclose(chances.sum(axis=1), [1] * 4)
    assert (chances.up > 0.7).all()
    assert list(ours.value[ours.target == HOSP]) == list(hannan.combine(make()).submission["value"])
    assert f"{TREND} (pmf): log loss" in str(result)
    for day in ROUNDS[[4, 7]]:
        resumed = hannan.combine(hub, as_of=day, state=tmp_path / "state")
    np.testing.assert_allclose(resumed.submission["value"], ours.value)


def test_a_replay_gives_each_round_what_a_run_on_that_day_gave(make, tmp_path):
    seen = observed()
    shares = {4: 0.5, 11: 0.8, 25: 1.0}
    seen = pd.concat(
        seen.assign(as_of=seen.target_end_date + pd.Timedelta(days=days), observation=share * seen.observation)
        for days, share in shares.items()
    )
    hub = make(files={"target-data/time-series.csv": seen})
    replayed = pd.DataFrame(hannan.combine(hub).table)
    np.testing.assert_allclose(hannan.combine(hub, state=tmp_path / "state").forecast, replayed.forecast)
    for day in ROUNDS[2:-1]:
        then = pd.DataFrame(
            hannan.combine(
                make(
                    files={
                        "target-data/time-series.csv": seen[seen.as_of <= day]
                        .groupby(["target_end_date", "location"])
                        .last()
                        .reset_index()
                        .drop(columns="as_of")
                    }
                ),
                as_of=day,
            ).table
        )
        np.testing.assert_allclose(*(own.forecast[own.origin_date == str(day.date())] for own in (replayed, then)))
    assert replayed.observation.min() == 103
