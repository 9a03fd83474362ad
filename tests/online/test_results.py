"""Results of every job: where they may be written, and that they travel."""

import os
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hannan
from tests.tables_of_forecasts import arrays, panel

JOBS = {
    "combine": (hannan.combine, panel()),
    "price": (hannan.price, pd.DataFrame({"value": [3, 5, 4, 9]})),
    "calibrate": (hannan.calibrate, pd.DataFrame({"p": [0.2, 0.7, 0.4], "y": [0, 1, None]})),
    "solve": (hannan.solve, pd.DataFrame({"": ["up", "down"], "left": [1, 0], "right": [0, 1]})),
}


@pytest.fixture(params=JOBS)
def result(request, tmp_path, monkeypatch):
    job, table = JOBS[request.param]
    monkeypatch.chdir(tmp_path)
    table.to_csv("in.csv", index=False)
    return job("in.csv", **({} if job is hannan.solve else {"state": "state.csv"}))


def test_nothing_is_written_over_the_input_or_a_state(result, tmp_path):
    hannan.Calibrator().save("other.html")
    Path("link.csv").symlink_to("in.csv")
    Path("unread.csv").write_text("a,b\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    os.chdir(tmp_path.parent)
    for path in before:
        for write in [result.report] if path.name == "unread.csv" else [result.report, result.write]:
            with pytest.raises(hannan.InputError, match="would overwrite it"):
                write(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_outputs_replace_earlier_outputs(result, tmp_path):
    os.chdir(tmp_path.parent)  # the state was named by a relative path
    for _ in range(2):
        result.write(tmp_path / "out.csv")
        result.report(tmp_path / "page")
    assert "<html" in (tmp_path / "page").read_text()


def test_a_result_can_be_pickled(result):
    twin = pickle.loads(pickle.dumps(result))
    assert (str(twin), twin.to_dict()) == (str(result), result.to_dict())


@pytest.mark.parametrize("rule", ["auto", "mlpol"])
def test_so_can_one_from_arrays_or_a_frame_before_and_after_it_is_read(rule):
    for given in (arrays(), [panel()]):
        result = hannan.combine(*given, rule=rule, progress=lambda _: None)
        early, facts = pickle.dumps(result), result.to_dict()
        assert pickle.loads(early).to_dict() == pickle.loads(pickle.dumps(result)).to_dict() == facts


def test_outcomes_and_a_hubs_files_are_inputs_too(tmp_path, data):
    panel().drop(columns="y").to_csv(tmp_path / "f.csv", index=False)
    panel()[["series", "time", "y"]].to_csv(tmp_path / "o.csv", index=False)
    result = hannan.combine(tmp_path / "f.csv", tmp_path / "o.csv")
    for paths in ({"weights": tmp_path / "o.csv"}, dict.fromkeys(["out", "weights"], tmp_path / "new.csv")):
        with pytest.raises(hannan.InputError, match="would overwrite it"):
            result.write(**paths)
    hub = shutil.copytree(data / "forecast" / "hub_sample", tmp_path / "hub")
    with pytest.raises(hannan.InputError, match="also an input"):
        hannan.combine(hub, rule="mlpol").write(next(hub.rglob("*.csv")))
