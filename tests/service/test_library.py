"""The service beside the library: batches, groups, corrections, and what can be read from it."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from prometheus_client.parser import text_string_to_metric_families

import hannan
from hannan.service import record
from tests.commands import run
from tests.service.test_requests import fault, opened
from tests.tables_of_forecasts import arrays


@pytest.fixture
def client(tmp_path):
    with opened(tmp_path / "db") as client:
        yield client


def post(client, path, body):
    return client.post(path, json=body).raise_for_status().json()


def test_a_batch_of_series_gives_the_librarys_forecasts_weights_and_ledger(client, tmp_path):
    (x, y), live = arrays(rows=60), hannan.Combiner(list("abcd"))
    client.put("/combiners/c", json={})
    for first in range(0, 60, 3):
        rows = range(first, first + 3)
        sent = [
            {"ticket": f"t{t}", "series": f"s{t % 3}", "forecasts": dict(zip("dcba", x[t, ::-1], strict=True))}
            for t in rows
        ]
        answers = post(client, "/combiners/c/forecasts/batch", sent)
        assert [own["forecast"] for own in answers] == [live.predict(x[t], t, series=f"s{t % 3}") for t in rows]
        assert post(client, "/combiners/c/forecasts/batch", sent) == answers
        if first < 57:
            post(client, "/combiners/c/outcomes", [{"ticket": f"t{t}", "outcome": y[t]} for t in rows])
            for t in rows:
                live.update(y[t], t)
    assert client.get("/combiners/c/weights").json() == live.weights
    weights = client.get("/combiners/c/weights?series=s0").json()
    assert client.get("/combiners/c/weights?series=unknown").status_code == 409
    ledger = pd.read_csv(io.StringIO(client.get("/combiners/c/ledger").text))
    np.testing.assert_allclose(np.sort(ledger.forecast), np.sort(live.ledger.forecast))
    assert client.get("/combiners/c/scores").json()["score"] == pytest.approx(live.ledger.score)
    page = client.get("/combiners/c/tickets?after=t57&limit=1").json()
    assert [(own["ticket"], own["forecast"]) for own in page] == [("t58", answers[1]["forecast"])]
    (tmp_path / "state").write_bytes(client.get("/combiners/c/state").content)
    assert hannan.load(tmp_path / "state").pending == ["t57", "t58", "t59"]
    live.predict(x[57], "again", series="s0")
    assert weights == pytest.approx(live.weights)


def test_covariates_reach_the_combiner_across_a_restart(tmp_path):
    live, rng = hannan.Combiner(covariates=["promo", "region", "heat"]), np.random.default_rng(0)
    for _ in range(2):
        with opened(tmp_path / "db") as client:
            client.put("/combiners/c", json={"covariates": ["promo", "region", "heat"]})
            for t in range(100):
                given = {"promo": t % 3 == 0, "region": "ns"[t % 2], "heat": rng.normal() if t % 7 else None}
                question = {"forecasts": {"a": 10 + rng.normal(), "b": 10 + rng.normal()}, "covariates": given}
                told = post(client, "/combiners/c/forecasts", question)
                assert told["forecast"] == live.predict(**question)
                post(client, "/combiners/c/outcome", {"ticket": told["ticket"], "outcome": 10 + 5 * given["promo"]})
                live.update(10 + 5 * given["promo"])
            unknown = client.post("/combiners/c/forecasts", json=question | {"covariates": {"rain": 1}})
            assert fault(unknown) == (409, "covariates")
    assert told["forecast"] > 13


def test_quantiles_are_the_librarys_and_stand_after_a_correction(client):
    (x, y), options = arrays(rows=60), {"quantiles": [0.1, 0.5, 0.75], "interval": [0.8]}
    live, told = hannan.Combiner(list("abcd"), **options), []
    client.put("/combiners/c", json=options)
    for t, row in enumerate(x):
        told.append(post(client, "/combiners/c/forecasts", {"forecasts": dict(zip("abcd", row, strict=True))}))
        post(client, "/combiners/c/outcome", {"ticket": told[t]["ticket"], "outcome": y[t]})
        live.predict(row)
        live.update(y[t])
    assert told[-1]["quantiles"] == {str(level): value for level, value in live.quantiles.items()}
    client.put("/combiners/c/outcome", json={"ticket": told[30]["ticket"], "outcome": y[30] + 1}).raise_for_status()
    ledger = pd.read_csv(io.StringIO(client.get("/combiners/c/ledger").text))
    np.testing.assert_allclose(ledger["forecast-q-75"][30:], [own["quantiles"]["0.75"] for own in told[30:]])


def test_a_batch_with_one_bad_question_changes_nothing(client):
    client.put("/calibrators/c", json={"by": ["region"]})
    good = {"ticket": "a", "probability": 0.5, "group": "north"}
    for bad, status, field in [
        ({"probability": 0.5, "group": {"town": "x"}}, 409, "group"),
        (good | {"probability": 0.6}, 409, "ticket"),
        ({"probability": 0.5, "grop": "x"}, 422, "grop"),
    ]:
        answer = client.post("/calibrators/c/forecasts/batch", json=[good, bad])
        assert (answer.status_code, answer.json()["detail"][0]["loc"]) == (status, ["body", 1, field])
        assert client.get("/calibrators/c/tickets").json() == []
    assert len({str(own) for own in post(client, "/calibrators/c/forecasts/batch", [good, good])}) == 1
    assert client.get("/calibrators/c").json()["issued"] == 1


def test_products_and_classes_survive_snapshots_and_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "_REPLAY_BYTES", 3000)
    seller, calibrator = hannan.Seller("1:9", by="sku", seed=0), hannan.Calibrator(by="site", classes=list("xyz"))
    seller.add("own", "20:30", cost=5)
    for rows in range(25), range(25, 50):
        with opened(tmp_path / "db") as client:
            client.put("/sellers/s", json={"prices": "1:9", "by": ["sku"], "seed": 0})
            client.put("/calibrators/c", json={"by": ["site"], "classes": list("xyz")})
            for t in rows:
                buyer = {"product": f"p{t % 4}"} if t % 5 else {"product": "own", "prices": "20:30", "cost": 5}
                told, offer = post(client, "/sellers/s/offers", buyer), seller.offer(product=buyer["product"])
                assert (told["price"], told["probability"]) == offer[:2]
                post(client, "/sellers/s/outcome", {"ticket": told["ticket"], "outcome": offer.price < 6})
                seller.update(offer, offer.price < 6)
                question = {"probability": {"z": 0.5, "x": 0.2, "y": 0.3}, "group": f"g{t % 2}"}
                told = post(client, "/calibrators/c/forecasts", question)
                assert list(told["probability"].values()) == calibrator.predict(**question).tolist()
                post(client, "/calibrators/c/outcome", {"ticket": told["ticket"], "outcome": "xy"[t % 2]})
                calibrator.update("xy"[t % 2])
            assert client.get("/sellers/s/scores").json()["revenue"] == seller.account.revenue
            assert "own" in client.get("/sellers/s/report").text


def test_a_corrected_outcome_is_learned_as_if_it_had_been_right(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "_REPLAY_BYTES", 3000)  # ten rounds
    outcomes = {f"t{t}": 1 + 2 * (t % 2) for t in range(24)}

    def correct(ticket, outcome):
        return client.put("/combiners/c/outcome", json={"ticket": ticket, "outcome": outcome})

    def leader():
        return max((weights := client.get("/combiners/c/weights").json()), key=weights.get)

    with opened(tmp_path / "db") as client:
        client.put("/combiners/c", json={"rule": "ftl"})
        told = []
        for ticket, outcome in (outcomes | {"t14": 90, "t22": 0}).items():
            told.append(post(client, "/combiners/c/forecasts", {"ticket": ticket, "forecasts": {"a": 1, "b": 3}}))
            post(client, "/combiners/c/outcome", {"ticket": ticket, "outcome": outcome})
        assert leader() == "b"
        assert [correct("t14", 1).json()["corrected"] for _ in range(2)] == [True, False]
        assert leader() == "a"
        assert fault(correct("t0", 2)) == (410, "ticket")
        assert fault(correct("t14", "cat")) == (409, "outcome")
    with opened(tmp_path / "db") as client:
        assert leader() == "a"
        assert correct("t22", 1).json()["corrected"]
        ledger = pd.read_csv(io.StringIO(client.get("/combiners/c/ledger").text))
        assert (set(ledger.a), set(ledger.b)) == ({1}, {3})
        assert list(ledger.y) == list(outcomes.values())
        assert list(ledger.forecast) == [own["forecast"] for own in told]
        assert post(client, "/combiners/c/outcome", {"ticket": "t14", "outcome": 1})["repeated"] == 1


@pytest.mark.parametrize(
    ("kind", "settings", "asked", "question", "figure"),
    [
        ("sellers", {"prices": "1:9"}, "offers", {}, "revenue"),
        ("sellers", {"prices": "1:9", "by": ["sku"]}, "offers", {"product": "mug"}, "revenue"),
        ("calibrators", {}, "forecasts", {"probability": 0.3}, "brier"),
        ("calibrators", {"by": ["site"]}, "forecasts", {"probability": 0.3, "group": "a"}, "brier"),
    ],
)
def test_after_a_correction_the_scores_are_of_what_was_told(client, kind, settings, asked, question, figure):
    client.put(f"/{kind}/own", json=settings)
    told = []
    for t in range(20):
        told.append(post(client, f"/{kind}/own/{asked}", question))
        post(client, f"/{kind}/own/outcome", {"ticket": told[t]["ticket"], "outcome": t > 0})
    client.put(f"/{kind}/own/outcome", json={"ticket": told[0]["ticket"], "outcome": True}).raise_for_status()
    expected = sum(own["price"] if kind == "sellers" else (1 - own["probability"]) ** 2 / 20 for own in told)
    assert client.get(f"/{kind}/own/scores").json()[figure] == pytest.approx(expected)


def test_metrics_count_tickets_and_requests(client):
    client.put("/calibrators/c", json={})
    told = post(client, "/calibrators/c/forecasts/batch", [{"probability": 0.5}] * 3)
    post(client, "/calibrators/c/outcome", {"ticket": told[0]["ticket"], "outcome": 1})
    client.get("/calibrators/missing")
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = {(own.name, *sorted(own.labels.values())): own.value for family in families for own in family.samples}
    assert [found[f"hannan_tickets_{what}", "c", "calibrators"] for what in ("issued_total", "open")] == [3, 2]
    assert found["hannan_request_seconds_count", "/calibrators/{name}", "404", "GET"] == 1


def test_the_docs_name_every_route_and_load_nothing(client):
    page = client.get("/docs").text
    assert all(path in page for path in client.get("/openapi.json").json()["paths"])
    assert "ticket_seconds" in page
    assert not re.search(r"<script|src=|//", page)


def test_ledger_says_what_the_database_is(tmp_path):
    with opened(tmp_path / "db"):
        pass
    assert "is a database of hannan serve" in run("ledger", tmp_path / "db", status=2)
