import json

import pytest

from hannan.forecast.auto.winsorise import Winsorise
from hannan.rules import RULES, MLPoly
from tests.storage.fingerprints import RECORD, SUBJECTS, complaint

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("name", SUBJECTS)
def test_nothing_changes_without_its_version(name):
    now = SUBJECTS[name]()
    assert not complaint(name, now, RECORDED[name])
    assert now["versions"] == RECORDED[name]["versions"], "Run python -m tests.storage.fingerprints."


def test_a_changed_stage_is_noticed_until_its_version_is_raised(monkeypatch):
    def complaints():
        names = "stage winsorise", "stage mix", "auto square"
        return [name for name in names if complaint(name, SUBJECTS[name](), RECORDED[name])]

    monkeypatch.setattr(Winsorise.__new__, "__defaults__", tuple(2 * value for value in Winsorise()))
    assert complaints() == ["stage winsorise", "auto square"]
    monkeypatch.setattr(Winsorise, "version", 1000, raising=False)
    assert complaints() == []


def test_a_changed_rule_is_noticed_by_its_forecasts_alone(monkeypatch):
    monkeypatch.setitem(RULES, "mlpol", MLPoly(discount=0.999))
    now = SUBJECTS["rule mlpol"]() | {"layout": RECORDED["rule mlpol"]["layout"]}
    assert "no version has" in complaint("rule mlpol", now, RECORDED["rule mlpol"])
