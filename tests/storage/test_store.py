import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hannan
from hannan.calibration.model import CalibratorModel
from hannan.forecast.engine import Engine
from hannan.forecast.state.entries import Labels
from hannan.pricing.model import SellerModel
from hannan.storage.store import Store, open_store
from tests.tables_of_forecasts import panel

TESTS = Path(__file__).parents[1]


def test_a_state_written_under_numpy_2_0_opens(tmp_path, monkeypatch):
    """That release took `allow_pickle=False` for one more array to save."""
    table, state = panel(), tmp_path / "state"
    with monkeypatch.context() as old:
        old.setattr(np, "savez", lambda file, **arrays: np.lib._npyio_impl._savez(file, (), arrays, False))
        hannan.combine(table[table.time < table.time[20]], state=state)
    assert b"allow_pickle.npy" in state.read_bytes()
    np.testing.assert_allclose(hannan.combine(table, state=state).forecast, hannan.combine(table).forecast)


@pytest.mark.parametrize("fault", [AttributeError, KeyError, TypeError, ValueError])
@pytest.mark.parametrize(
    ("sample", "owner", "name"),
    [
        ("forecast/state/samples/table-1.hannan", Engine, "make_room"),
        ("forecast/state/samples/live-1.hannan", Labels, "panel_of"),
        ("forecast/state/samples/live-1.hannan", Store, "_content"),
        ("pricing/seller.hannan", SellerModel, "start"),
        ("calibration/journal.hannan", CalibratorModel, "is_sound"),
    ],
)
def test_a_fault_in_the_code_is_not_called_a_damaged_file(monkeypatch, fault, sample, owner, name):
    def fail(*_):
        raise fault("a bug")

    monkeypatch.setattr(owner, name, fail)
    with pytest.raises(fault, match="a bug"):
        hannan.load(TESTS / sample)


def test_adding_to_an_older_file_marks_it_as_newer(tmp_path):
    live = hannan.load(state := shutil.copy(TESTS / "forecast/state/samples/live-1.hannan", tmp_path))
    live.save(state)
    with closing(sqlite3.connect(state)) as connection:
        assert connection.execute("pragma user_version").fetchone() == (2,)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("bids", {"prices": "0:1", "feedback": "bids"}),
        ("hedge", {"prices": "0.1:1:0.1", "feedback": "bids", "rule": "hedge"}),
        ("tsallis", {"prices": "0.1:1:0.1", "rule": "tsallis"}),
    ],
)
def test_each_kind_of_seller_from_format_1_goes_on(name, options):
    def sell(seller, buyers):
        offers = []
        for k in buyers:
            offers.append(seller.offer())
            seller.update(offers[-1], value=k * 0.37 % 1)
        return [number for offer in offers for number in offer[:2]]

    fresh, loaded = hannan.Seller(seed=1, **options), hannan.load(TESTS / "pricing" / f"seller-{name}.hannan")
    sell(fresh, range(50))
    assert loaded.offer("open") == pytest.approx(fresh.offer("open"))
    assert sell(loaded, range(50, 100)) == pytest.approx(sell(fresh, range(50, 100)))


def test_a_calibrators_journal_from_format_1_goes_on(tmp_path):
    table = pd.DataFrame({"time": range(80), "p": np.arange(80) * 0.37 % 1, "y": np.arange(80) % 3 == 0})
    resumed = hannan.calibrate(table, state=shutil.copy(TESTS / "calibration" / "journal.hannan", tmp_path))
    assert resumed.state["seen_rows"] == 40
    np.testing.assert_allclose(resumed.calibrated, hannan.calibrate(table, hedge=True, delay=2).calibrated)


def test_a_seller_under_a_changed_rule_keeps_what_still_has_its_name(tmp_path, monkeypatch):
    seller, state = hannan.Seller("1:5:1"), tmp_path / "state"
    seller.update(seller.offer(), True)
    offer = seller.offer("late")
    seller.save(state)
    with open_store(state, writing=True) as store:
        store.write("learned", {name: part for name, part in store.read("learned").items() if "trace" not in name})
    with pytest.raises(hannan.InputError, match="damaged"):
        hannan.load(state)
    monkeypatch.setattr(SellerModel, "version", 1000, raising=False)
    assert (hannan.load(state).offer("late"), hannan.load(state).account.revenue) == (offer, seller.account.revenue)
