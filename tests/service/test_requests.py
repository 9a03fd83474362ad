import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import hannan
from hannan.service import record, registry
from hannan.service.app import create_app
from hannan.service.database import FORMAT
from tests.tables_of_forecasts import arrays

ASK = {"forecasts": {"a": 1, "b": 3}}


def opened(path, token=None):
    return TestClient(create_app(path, token), "http://localhost:8000")


@pytest.fixture
def client(tmp_path):
    with opened(tmp_path / "db") as client:
        assert client.put("/combiners/load", json={"rule": "mlpol", "loss": "square"}).status_code == 201
        yield client


def ask(client, ticket, **changes):
    return client.post("/combiners/load/forecasts", json=ASK | {"ticket": ticket} | changes)


def settle(client, **outcomes):
    return client.post("/combiners/load/outcomes", json=[{"ticket": t, "outcome": y} for t, y in outcomes.items()])


def fault(response):
    return response.status_code, response.json()["detail"][0]["loc"][-1]


def test_it_gives_the_librarys_forecasts_across_snapshots_and_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "_REPLAY_BYTES", 3000)
    monkeypatch.setattr(record, "STEPS_REMEMBERED", 10)
    (x, y), live = arrays(rows=60), hannan.Combiner(interval=0.8)
    for rows in (range(30), range(30, 60)):
        with opened(tmp_path / "db") as client:
            client.put("/combiners/load", json={"interval": [0.8]})
            for t in rows:
                given = dict(zip("abcd", x[t, : 2 + t // 20].tolist(), strict=False))
                answer = ask(client, f"t{t}", forecasts=given, series=f"s{t % 2}").json()
                assert answer["forecast"] == live.predict(given, t, series=f"s{t % 2}")
                if t % 3 == 2:
                    assert settle(client, **{f"t{k}": y[k] for k in (t, t - 2, t - 1)}).json()["settled"] == 3
                    for k in (t, t - 2, t - 1):
                        live.update(y[k], k)
            assert client.get("/combiners/load").json()["open"] == 0
            assert "plain mean" in client.get("/combiners/load/report").text
    assert answer["intervals"] == {"0.8": list(live.intervals[0.8])}
    with closing(sqlite3.connect(tmp_path / "db")) as sql:
        events, tickets = sql.execute("select (select count(*) from events), count(*) from tickets").fetchone()
    assert events < 30 > tickets  # of 80 and 60


def test_a_retry_is_applied_once(client):
    first = ask(client, "a").json()
    assert settle(client, a=1).json() == {"settled": 1, "repeated": 0}
    assert ask(client, "a").json() == first
    assert settle(client, a=1.0).json() == {"settled": 0, "repeated": 1}
    assert fault(ask(client, "a", series="other")) == (409, "ticket")
    assert fault(settle(client, a=2)) == (409, "outcome")
    assert client.put("/combiners/load", json={"rule": "mlpol"}).json()["issued"] == 1
    assert fault(client.put("/combiners/load", json={"rule": "mlpol", "min": 0})) == (409, "min")


def test_a_batch_with_one_bad_outcome_changes_nothing(client):
    ask(client, "a")
    assert settle(client, a=1, missing=2).json()["detail"][0]["loc"] == ["body", 1, "ticket"]
    assert ask(client, "b").json()["forecast"] == 2
    assert settle(client, a=3).json()["settled"] == 1
    assert ask(client, "c").json()["forecast"] == 3


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"forecasts": {"a": NaN}}', (422, "a")),
        (b'{"forecasts": {"a": 1e999}}', (422, "a")),
        (b'{"forecasts": {"a": "1"}}', (422, "a")),
        (b'{"forecasts": {"\\ud800": 1}}', (422, "[key]")),
        (b'{"forecasts": {"a": 1}, "horizon": 0}', (422, "horizon")),
        (b'{"forecasts": {"a": 1}, "serie": "x"}', (422, "serie")),
        (b" " * 2**21, (413, "body")),
    ],
    ids=range(7),
)
def test_bad_input_names_its_field(client, content, expected):
    headers = {"Content-Type": "application/json"}
    assert fault(client.post("/combiners/load/forecasts", content=content, headers=headers)) == expected
    assert client.get("/combiners/load").json()["issued"] == 0


@pytest.mark.parametrize(
    ("kind", "settings", "field"),
    [
        ("combiners", {"rule": "best"}, "rule"),
        ("combiners", {"loss": "cubic"}, "loss"),
        ("combiners", {"min": 2, "max": 1}, "min"),
        ("combiners", {"experts": ["a", "a"]}, "experts"),
        ("sellers", {"prices": "cheap"}, "prices"),
    ],
)
def test_bad_settings_name_their_field(client, kind, settings, field):
    assert fault(client.put(f"/{kind}/new", json=settings)) == (409, field)
    assert "new" not in client.get(f"/{kind}").json()


def test_limits_and_expiry(client, monkeypatch):
    monkeypatch.setattr(record, "MOST_OPEN_TICKETS", 2)
    monkeypatch.setattr(registry, "MOST_LEARNERS", 1)
    assert client.put("/combiners/more", json={"rule": "mlpol"}).status_code == 429
    assert [ask(client, ticket).status_code for ticket in "abc"] == [200, 200, 429]
    assert fault(ask(client, "a", forecasts={str(k): 1 for k in range(1001)})) == (422, "forecasts")
    later = record.time.time() + 31 * 86_400
    monkeypatch.setattr(record.time, "time", lambda: later)
    assert fault(settle(client, a=1)) == (410, "ticket")
    assert ask(client, "c").json()["forecast"] == 2
    assert fault(settle(client, b=1)) == (410, "ticket")
    assert client.get("/combiners/load").json().items() >= {"issued": 3, "open": 1, "expired": 2}.items()
    assert fault(ask(client, "d", forecasts={str(k): 1 for k in range(999)})) == (409, "forecasts")


def test_a_deleted_learner_leaves_nothing_to_the_next(client):
    ask(client, "a")
    assert client.delete("/combiners/load").status_code == 204
    assert fault(ask(client, "a")) == (404, "name")
    client.put("/combiners/load", json={"rule": "mlpol"})
    assert fault(settle(client, a=1)) == (404, "ticket")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://example.com"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Host": "rebound.example:8000"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_a_web_page_cannot_drive_it(client, headers):
    assert client.delete("/combiners/load", headers=headers).status_code == 403
    assert client.get("/combiners/load", headers={"Origin": "http://localhost:8000"}).status_code == 200


def test_a_token_guards_all_but_the_docs_and_health(tmp_path):
    with opened(tmp_path / "db", "sixteen-letters-") as client:
        assert [client.get(path).status_code for path in ("/health", "/docs", "/sellers")] == [200, 200, 401]
        for token, status in (("sixteen-letters-", 200), ("sixteen-letters!", 401)):
            assert client.get("/sellers", headers={"Authorization": f"Bearer {token}"}).status_code == status


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_sample_of_each_format_goes_on(tmp_path, version):
    """Its combiner follows the leader. It has forecast 2 for ticket a and 5 for b, and its snapshot has only a."""
    with opened(Path(shutil.copy(Path(__file__).with_name(f"sample-{version}.db"), tmp_path))) as client:
        assert ask(client, "b", forecasts={"a": 4, "b": 6}).json()["forecast"] == 5
        assert settle(client, a=2, b=7).json() == {"settled": 1, "repeated": 1}
        assert ask(client, "c").json()["forecast"] == 3
