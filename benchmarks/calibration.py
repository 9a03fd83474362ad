"""Calibration beside scikit-learn: python -m benchmarks.calibration [accuracy|opponent|shapley|speed] [--small]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import hannan
from benchmarks.parts import run_parts, verdict
from benchmarks.real_data import DATA
from benchmarks.timing import best_process, best_seconds, show
from hannan import games
from hannan.calibration import Forecaster, recalibrate

TRUTHS = {  # the event's real probability, from the stated one and how far through the stream it is
    "calibrated": lambda p, t: p,
    "overconfident": lambda p, t: expit(logit(p) / 2),
    "biased": lambda p, t: expit(logit(p) - 1),
    "wavy": lambda p, t: p + 0.1 * np.sin(4 * np.pi * p) * (4 * p * (1 - p)) ** 0.5,
    "drifting": lambda p, t: expit(logit(p) + 2 * t),
    "breaks": lambda p, t: np.where(t < 0.5, p, expit(logit(p) / 2 + 1)),
    "rare": lambda p, t: p / 20,
}


def platt(p, y):
    def feature(p):
        return logit(p.clip(1e-6, 1 - 1e-6))[:, None]

    model = LogisticRegression(C=1e4).fit(feature(p), y)
    return lambda p: model.predict_proba(feature(p))[:, 1]


def isotonic(p, y):
    return IsotonicRegression(y_min=0, y_max=1, out_of_bounds="clip").fit(p, y).predict


def refitted(fit, p, y, warm_up, every):
    """Fitted on all the rows so far, and used for the next few."""
    out = p.copy()
    for first in range(warm_up, p.size, every):
        if np.ptp(y[:first]):
            out[first : first + every] = fit(p[:first], y[:first])(p[first : first + every])
    return out


def briers(p, y, warm_up, every):
    peers = [refitted(fit, p, y, warm_up, every) for fit in (platt, isotonic)]
    return [np.mean((q - y) ** 2) for q in (p, *peers, recalibrate(p, y, hedge=True), recalibrate(p, y))]


def files():
    folder, rows = DATA / "calibration", []
    show("Brier score", "raw", "Platt", "isotonic", "hedged", "hannan", "by date", "target", "", first=22, rest=10)
    for file in pd.read_csv(folder / "reference.csv").itertuples():
        table = pd.read_csv(folder / file.file)
        scores = briers(*table[["p", "y"]].to_numpy(float).T, file.warm_up, file.refit_every)
        reference = file.brier_raw, file.brier_platt, file.brier_isotonic
        rows.append([*scores, hannan.calibrate(table).scores.brier, *reference])
        target = min(reference) + (0.005 if file.rows < 100 else 0.001)
        cells = (f"{score:.5f}" for score in (*rows[-1][:6], target))
        show(file.file.removesuffix(".csv"), *cells, verdict(max(rows[-1][4:6]) <= target), first=22, rest=10)
    means = np.mean(rows, 0)
    cells = (f"{score:.5f}" for score in (*means[:6], means[6:].min()))
    show("mean", *cells, verdict(means[4:6].max() < means[6:].min()), first=22, rest=10)
    print("The peers are refitted in this run. The targets come from the scores in reference.csv.\n")


def accuracy(small):
    if DATA.is_dir():
        files()
    show("Synthetic, mean of 5 seeds", "raw", "Platt", "isotonic", "hedged", "hannan", first=28, rest=10)
    for size in (1000,) if small else (1000, 50_000):
        for name, truth in TRUTHS.items():
            scores = []
            for rng in map(np.random.default_rng, range(5)):
                p = rng.beta(2, 2, size)
                y = 1.0 * (rng.random(size) < truth(p, np.arange(size) / size))
                scores.append(briers(p / 10 if name == "rare" else p, y, 50, size // 20))
            show(f"{name}, {size:,} rows", *(f"{score:.5f}" for score in np.mean(scores, 0)), first=28, rest=10)


def contrary_errors(forecaster, marks):
    """C₁ against the opponent who sees the mixture, and picks the outcome that it finds least likely."""
    given = np.full(forecaster.outcomes, 1 / forecaster.outcomes) if forecaster.on_top else None
    for mark in marks:
        while forecaster.rounds < mark:
            forecasts, weights = forecaster.mixture(given)
            forecaster.update((weights @ forecasts).argmin())
        yield forecaster.error


def calibrator_errors(marks):
    """The same opponent against the default, which is deterministic, so that it knows each forecast."""
    calibrator, forecasts = hannan.Calibrator(), []
    for mark in marks:
        while len(forecasts) < mark:
            forecasts.append(calibrator.predict(0.5))
            calibrator.update(forecasts[-1] < 0.5)
        yield 2 * calibrator.scores.calibration_error


def opponent(small):
    marks = (100, 1000, 10_000) if small else (100, 1000, 10_000, 100_000)
    show("C₁ against the contrarian, rounds", *(f"{mark:,}" for mark in marks), "at 10,000", "", rest=10)
    for outcomes, on_top in (2, False), (2, True), (3, False), (3, True):
        errors = list(
            contrary_errors(Forecaster(outcomes, seed=0, on_top=on_top), marks if outcomes == 2 else marks[:3])
        )
        target = ("< 0.15", verdict(errors[2] < 0.15 and errors == sorted(errors)[::-1])) if outcomes == 2 else ()
        name = f"{outcomes} outcomes, on top of a forecast" if on_top else f"{outcomes} outcomes"
        show(name, *(f"{error:.3f}" for error in errors), *target, rest=10)
    show("the deterministic default", *(f"{error:.3f}" for error in calibrator_errors(marks)), rest=10)


def shapley(small):
    marks, seeds = ((10, 100), 2) if small else ((10, 100, 1000, 10_000), 5)
    payoffs = np.array([np.roll(np.eye(3), 1, 1), np.roll(np.eye(3), 1, 0)])

    def gap_and_error(rounds, seed):
        players = [games.CalibratedPlayer(), games.CalibratedPlayer()]
        play = games.self_play(payoffs, players, rounds, seed)
        return games.ce_gap(payoffs, play.joint).gap, max(player.error for player in players)

    show(f"Shapley's game, mean of {seeds} seeds", *(f"{mark:,}" for mark in marks), "", rest=10)
    figures = np.array([[gap_and_error(rounds, seed) for rounds in marks] for seed in range(seeds)])
    gaps, errors = figures.mean(0).T
    show("calibration error C₁", *(f"{error:.4f}" for error in errors), rest=10)
    met = (np.diff(figures) >= 0).all() and (np.diff(gaps) < 0).all()
    show("gap: at most C₁, and falling", *(f"{gap:.4f}" for gap in gaps), verdict(met), rest=10)


def speed(small):
    rows, calls = (10**4, 10**3) if small else (10**7, 10**5)
    calibrator = hannan.Calibrator()

    def stream():
        for t in range(calls):
            calibrator.predict(0.3)
            calibrator.update(t % 3 == 0)

    show("predict + update from Python, µs", f"{best_seconds(stream) / calls * 1e6:.2f}", first=48)
    with TemporaryDirectory() as folder:
        for times in ("", "timestamp '2020-01-01' + interval (t) second as time, "):
            path = Path(folder, "forecasts.parquet")
            duckdb.sql(
                f"""copy (select {times} p, (random() < p * p)::int as y
                from (select t, random() as p from range({rows}) a(t))) to '{path}'"""
            )
            seconds = best_process([sys.executable, "-m", "hannan", "calibrate", path, "--delay", "0"], 3)[0]
            name = f"hannan calibrate, {rows:,} rows{' with times' if times else ''}, s"
            show(name, f"{seconds:.2f}", "≤ 5 at 10⁷", "" if small else verdict(seconds <= 5), first=48)


if __name__ == "__main__":
    run_parts(accuracy, opponent, shapley, speed)
