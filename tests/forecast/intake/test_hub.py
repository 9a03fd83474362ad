"""A forecast hub's folder in, a submission out."""

import numpy as np
import pandas as pd
import pytest

import hannan

ROUNDS = pd.date_range("2024-01-06", periods=12, freq="7D")
TASKS = ["reference_date", "target", "horizon", "target_end_date", "location", "output_type", "output_type_id"]
LEVELS = {0.1: -1.0, 0.5: 0.0, 0.9: 1.0}


def truth(location, day):
    return (100 if location == "01" else 900) + 3.0 * (day - ROUNDS[0]).days


@pytest.fixture
def hub(tmp_path):
    random = np.random.default_rng(0)
    for model, noise in {"a-good": 0.02, "b-poor": 0.2, "c-late": 0.1, "Hub-ensemble": 0.08}.items():
        (folder := tmp_path / "hub" / "model-output" / model).mkdir(parents=True)
        for day in ROUNDS[4 * (model == "c-late") :]:
            rows = []
            for location in ("01", "US"):
                for horizon in (0, 1):
                    end = day + pd.Timedelta(weeks=horizon)
                    centre = truth(location, end) * random.normal(1, noise)
                    task = [day.date(), "wk inc flu hosp", horizon, end.date(), location]
                    rows += [[*task, "quantile", level, centre * (1 + z * noise)] for level, z in LEVELS.items()]
            table = pd.DataFrame(rows, columns=[*TASKS, "value"])
            if model == "b-poor":
                table.iloc[:, ::-1].to_parquet(folder / f"{day.date()}-{model}.parquet")
            else:
                trend = table[:1].assign(
                    target="wk flu hosp rate change", output_type="pmf", output_type_id="stable", value=1
                )
                pd.concat([table, trend]).to_csv(folder / f"{day.date()}-{model}.csv", index=False)
    (tmp_path / "hub" / "target-data").mkdir()
    seen = [
        (day.date(), location, "wk inc flu hosp", truth(location, day))
        for day in ROUNDS[:-1]
        for location in ("01", "US")
    ]
    seen = pd.DataFrame(seen, columns=["target_end_date", "location", "target", "observation"])
    seen.to_csv(tmp_path / "hub" / "target-data" / "time-series.csv", index=False)
    return tmp_path / "hub"


def test_the_submission_has_the_latest_rounds_tasks_and_nothing_else(hub, tmp_path):
    hannan.combine(hub).write(out := tmp_path / "ours.csv")
    ours = pd.read_csv(out, dtype=str)
    theirs = pd.read_csv(max((hub / "model-output" / "a-good").iterdir()), dtype=str)
    assert list(ours) == [*TASKS, "value"]
    assert ours[TASKS].equals(theirs[TASKS])
    assert (np.diff(ours.value.astype(float).to_numpy()[:-1].reshape(-1, 3)) >= 0).all()
    np.testing.assert_allclose(ours.value.astype(float), theirs.value.astype(float), 0.05)


def test_a_parquet_submission_has_the_hubs_types(hub, tmp_path):
    import pyarrow.parquet

    hannan.combine(hub).write(out := tmp_path / "ours.parquet")
    types = {field.name: str(field.type) for field in pyarrow.parquet.read_schema(out)}
    assert [types[name] for name in ("reference_date", "horizon", "location", "value")] == [
        "date32[day]",
        "int64",
        "string",
        "double",
    ]


def test_the_hubs_ensemble_is_compared_and_other_types_are_named(hub):
    result = hannan.combine(hub)
    assert result.experts == ["a-good", "b-poor", "c-late"]
    compared = result.to_dict()["compared"]["Hub-ensemble"]
    alone = hannan.combine(hub, experts="Hub-ensemble").expert_scores["Hub-ensemble"]
    assert compared == pytest.approx({"rows": 126, "score": alone, "combined": result.score})
    assert "Compared with Hub-ensemble, over the 126 scored rows" in str(result)
    assert "wk flu hosp rate change (pmf): no outcomes yet" in str(result)


def test_a_round_never_sees_the_week_that_it_calls_horizon_0(hub):
    before = hannan.combine(hub, as_of=ROUNDS[6]).submission["value"]
    seen = pd.read_csv(path := hub / "target-data" / "time-series.csv", dtype={"location": str})
    for first, changes in ((6, False), (5, True)):
        seen.assign(observation=seen.observation + 30 * (seen.target_end_date >= str(ROUNDS[first].date()))).to_csv(
            path, index=False
        )
        assert (hannan.combine(hub, as_of=ROUNDS[6]).submission["value"] != before).any() == changes


def test_a_hub_week_by_week_through_a_state(hub, tmp_path):
    expected = hannan.combine(hub).submission
    for day in ROUNDS[[2, 3, 8, 11]]:
        result = hannan.combine(hub, as_of=day, state=tmp_path / "state")
    np.testing.assert_allclose(result.submission["value"], expected["value"])


def test_a_bad_value_is_named_by_its_file(hub):
    path = min((hub / "model-output" / "a-good").iterdir())
    pd.read_csv(path, dtype=str).replace({"output_type_id": {"0.5": "50"}}).to_csv(path, index=False)
    with pytest.raises(hannan.InputError, match=f"{path.name}.*row 3.*between 0 and 1"):
        hannan.combine(hub)


def test_the_real_sample(data):
    folder = data / "forecast" / "hub_sample"
    result = hannan.combine(folder)
    ours = pd.DataFrame(result.submission)
    theirs = pd.read_csv(max((folder / "model-output" / "UMass-flusion").iterdir()), dtype={"location": str})
    assert set(ours) == set(theirs)
    assert len(ours) == len(theirs)
    assert set(ours.location) == set(theirs.location)
    assert result.to_dict()["screened"]["outcomes"] < 10  # a first miss is not a wild outcome


def test_an_earlier_round_learns_from_the_outcomes_as_they_stood(hub):
    path, as_of = hub / "target-data" / "time-series.csv", ROUNDS[8]
    first = pd.read_csv(path, dtype={"location": str}, parse_dates=["target_end_date"])
    first["as_of"] = first.target_end_date + pd.Timedelta("4D")
    first[first.as_of <= as_of].drop(columns="as_of").to_csv(path, index=False)
    expected = hannan.combine(hub, as_of=as_of).submission["value"]
    pd.concat([first, first.assign(as_of=pd.Timestamp("2025"), observation=0.0)]).to_csv(path, index=False)
    np.testing.assert_allclose(hannan.combine(hub, as_of=as_of).submission["value"], expected)
