"""Intervals from backtests, and quantiles from points, beside their peers: python -m benchmarks.quantiles [PART]"""

import sys

import numpy as np

import hannan
from benchmarks.backtests import COVERAGES, HELD_OUT, MODELS, TUNING, WINDOWS, backtest
from benchmarks.quantile_regression import quantile_regression_averaging
from benchmarks.real_data import FORECASTS, OPTIONS, suite
from benchmarks.timing import show
from hannan.numerics.arrays import rank_within
from hannan.schedule import plan

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
CHOSE_CONSTANTS = {"fr_load_weekly", "epf_NP", "weather_srft", "spf_unemp", "innsbruck_tmin", "m3_yearly_entries"}
CHOSE_CONSTANTS |= {"chicago_daily"}


def interval_score(low, high, outcomes, coverage):
    return high - low + 200 / (100 - coverage) * (np.maximum(low - outcomes, 0) + np.maximum(outcomes - high, 0))


def conformal_ends(point, errors, coverage):
    """What statsforecast's `ConformalIntervals` gives for a model whose backtest had these errors."""
    from statsforecast.models import _add_conformal_distribution_intervals

    ends = _add_conformal_distribution_intervals({"mean": point}, np.abs(errors), [coverage])
    return ends[f"lo-{coverage}"], ends[f"hi-{coverage}"]


def next_window(table, windows):
    """Scaled interval scores in the window after so many: ours, the models' mean ends, and conformal; and coverage."""
    cutoffs, scores, covered = np.sort(table.cutoff.unique()), [], []
    scale = (table.y - table.SeasonalNaive).abs().groupby(table.unique_id).transform("mean")
    for last in range(windows, WINDOWS):
        own = table[table.cutoff.isin(cutoffs[last - windows : last + 1])]
        result = hannan.combine(own, interval=list(COVERAGES))
        now, past = own[own.cutoff == cutoffs[last]], [own[own.cutoff == c] for c in cutoffs[last - windows : last]]
        y, points = now.y.to_numpy(), [*(own[m] for m in MODELS), own[MODELS].mean(axis=1)]
        for coverage in COVERAGES:
            ours = [end[now.index].to_numpy() for end in result.intervals[coverage / 100]]
            mean = [now[[f"{m}-{end}-{coverage}" for m in MODELS]].mean(axis=1).to_numpy() for end in ("lo", "hi")]
            each = [
                conformal_ends(p[now.index].to_numpy(), np.array([w.y - p[w.index] for w in past]), coverage)
                for p in points
            ]
            methods = ours, mean, np.mean(each[:-1], 0), *each
            scaled = [np.mean(interval_score(*ends, y, coverage) / scale[now.index]) for ends in methods]
            scores.append(np.array(scaled) * (100 - coverage))  # as in the weighted interval score
            covered.append(np.mean((ours[0] <= y) & (y <= ours[1])))
    ours, mean, *conformal = np.mean(scores, 0)
    return ours / mean, ours / min(conformal), *np.reshape(covered, (-1, len(COVERAGES))).mean(0)


def backtests():
    show("series, windows", "/ mean ends", "/ conformal", *(f"{coverage}% covers" for coverage in COVERAGES))
    held_out = []
    for source in TUNING + HELD_OUT:
        found = np.array([next_window(backtest(*source), windows) for windows in range(2, WINDOWS)])
        show(" ".join(source[:2]) + ("*" if source in TUNING else ""), *(f"{v:.3f}" for v in found.mean(0)))
        held_out += [found] * (source in HELD_OUT)
    for windows, row in enumerate(np.mean(held_out, 0), 2):
        show(f"held out, {windows} windows", *(f"{v:.3f}" for v in row))


def point_tables():
    yield from ((name, FORECASTS / f"{name}.csv", own) for name, own in OPTIONS.items() if "loss" not in own)
    yield from ((name, table, own) for name, (table, own) in suite().items() if own["loss"] in ("square", "absolute"))


def worst_coverage(quantiles, outcomes):
    """An outcome that equals a quantile, as zero often does, may count on either side."""
    below, at_most = (np.mean(test(outcomes[:, None], quantiles), 0) for test in (np.less, np.less_equal))
    return max(np.max(below - LEVELS), np.max(LEVELS - at_most), 0)


def points():
    show("", "rows", "/ QRA", "coverage off", "first rounds", "such rows")
    ratios, early_quantiles, early_outcomes = [], [], []
    for name, table, options in point_tables():
        result = hannan.combine(table, quantiles=LEVELS, **options)
        panel, timing = result.run.panel, result.run.setup.timing
        ours, theirs, y = result.run.issued.ends, quantile_regression_averaging(panel, timing, LEVELS), panel.outcomes
        given = ~np.isnan(ours.sum(1) + y)
        both = given & ~np.isnan(theirs.sum(1))
        ratio = np.divide(*((((y[:, None] < q) - LEVELS) * (q - y[:, None]))[both].sum() for q in (ours, theirs)))
        rounds = plan(panel.clock, timing, panel.pool.codes, panel.series.codes).round
        early = given & (rank_within(panel.series.codes, rounds) < 3)
        first = f"{worst_coverage(ours[early], y[early]):.3f}" if early.sum() >= 100 else "-"
        off = f"{worst_coverage(ours[given], y[given]):.3f}"
        show(name + "*" * (name in CHOSE_CONSTANTS), y.size, f"{ratio:.3f}", off, first, early.sum())
        if name not in CHOSE_CONSTANTS:
            ratios.append(ratio)
            early_quantiles.append(ours[early])
            early_outcomes.append(y[early])
    first = worst_coverage(np.concatenate(early_quantiles), np.concatenate(early_outcomes))
    show("held out", "", f"{np.exp(np.mean(np.log(ratios))):.3f}", "", f"{first:.3f}")


if __name__ == "__main__":
    for part in (backtests, points):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
