"""Pricing beside river and Vowpal Wabbit: python -m benchmarks.pricing [accuracy|bids|speed] [--small]"""

import numpy as np
import vowpalwabbit
from river import bandit, proba
from scipy.stats import gmean

import hannan
from benchmarks import buyers
from benchmarks.parts import run_parts, verdict
from benchmarks.timing import best_seconds, show
from hannan.pricing import myerson, replay

PRICES = (np.arange(1, 21) / 20).tolist()
ARMS = range(len(PRICES))
DELTAS = (0.03, 0.1, 0.3, 1.0)  # river's UCB has no default
BEST_UCB = "river UCB, best for each"
FIRST_SEED = 7000


def ours(**options):
    return lambda values, seed: replay(values, PRICES, seed=seed, **options).revenue


def river(make, coins=False):
    """Thompson sampling needs yes or no, so it is shown a coin whose bias is the revenue."""

    def revenue(values, seed):
        policy, total = make(seed), 0.0
        for value, coin in zip(values.tolist(), np.random.default_rng([seed, 1]).random(values.size), strict=True):
            arm = policy.pull(ARMS)
            earned = PRICES[arm] * (value >= PRICES[arm])
            policy.update(arm, bool(coin < earned) if coins else earned)
            total += earned
        return total

    return revenue


def vowpal_wabbit(values, seed):
    workspace, total = vowpalwabbit.Workspace(f"--cb_explore {len(PRICES)} --quiet"), 0.0
    for value, draw in zip(values.tolist(), np.random.default_rng([seed, 1]).random(values.size), strict=True):
        chances = workspace.predict("| buyer")
        arm = int(np.searchsorted(np.cumsum(chances), draw * sum(chances)))
        earned = PRICES[arm] * (value >= PRICES[arm])
        workspace.learn(f"{arm + 1}:{-earned}:{chances[arm]} | buyer")
        total += earned
    workspace.finish()
    return total


UCBS = {f"river UCB, delta {d:g}": river(lambda seed, d=d: bandit.UCB(d, seed=seed)) for d in DELTAS}
METHODS = {
    "hannan": ours(),
    "  in batches of 200": ours(block=200),
    "  200 buyers late": ours(delay=200),
    "  rule tsallis": ours(rule="tsallis"),
    "  bids seen": ours(feedback="bids"),
    "river Thompson": river(lambda seed: bandit.ThompsonSampling(proba.Beta(), seed=seed), coins=True),
    **UCBS,
    "Vowpal Wabbit": vowpal_wabbit,
}


def regrets(streams, size, seeds, with_mean):
    """Prints a row for each method, and a column for each stream. Returns them all, by name."""
    runs = [[(draw(np.random.default_rng(seed), size), seed) for seed in seeds] for draw in streams.values()]
    best = np.array([[myerson(values, prices=PRICES).revenue * size for values, _ in run] for run in runs])
    table = {}

    def add(name, row):
        table[name] = row
        show(name, *(f"{cell:.0f}" for cell in row), *([f"{gmean(row):.1f}"] if with_mean else []), first=28, rest=12)

    show(f"Regret, mean of {len(seeds)} seeds", *streams, *(["geometric"] if with_mean else []), first=28, rest=12)
    for name, method in METHODS.items():
        add(name, (best - [[method(*case) for case in run] for run in runs]).mean(1))
    add(BEST_UCB, np.min([table[name] for name in UCBS], 0))
    return table


def accuracy(small):
    size, seeds = (1000, range(2)) if small else (10_000, range(FIRST_SEED, FIRST_SEED + 20))
    means = {name: gmean(row) for name, row in regrets(buyers.steady(), size, seeds, True).items()}
    for name, peer, target in (
        ("Thompson", means["river Thompson"], 0.25),
        ("UCB, best delta", min(map(means.get, UCBS)), 0.8),
        ("UCB, best for each", means[BEST_UCB], 0.8),
    ):
        ratio = means["hannan"] / peer
        show(f"hannan / {name}", f"{ratio:.3f}", f"≤ {target}", verdict(ratio <= target), first=28, rest=12)
    print()
    table = regrets(buyers.MOVING, size, seeds, False)
    ahead = table["hannan"] < np.minimum(table["river Thompson"], table[BEST_UCB])
    show("ahead of both", *map(verdict, ahead), first=28, rest=12)


def against_adversary(size, seed):
    """A buyer who has seen the last price bids a half if it was high, and the most if it was low."""
    seller, values, price = hannan.Seller("0:1", feedback="bids", seed=seed), np.empty(size), 1.0
    for t in range(size):
        values[t] = value = 0.5 if price > 0.5 else 1.0
        offer = seller.offer()
        seller.update(offer, value=value)
        price = offer.price
    return myerson(values).revenue * size - seller.account.revenue


def bids(small):
    sizes, seeds = ((10**3, 10**4), 2) if small else ((10**3, 10**4, 10**5, 10**6), 3)
    streams = {
        "uniform values": lambda rng, size: rng.random(size),
        "every price earns alike": lambda rng, size: np.minimum(0.2 / (1 - rng.random(size)), 1),
        "one value, off the grid": lambda rng, size: np.full(size, 0.69999),
        "a half and one in turn": lambda rng, size: np.resize([0.5, 1.0], size),
    }

    def replayed(draw):
        return lambda size, seed: (
            replay(draw(np.random.default_rng(seed), size), "0:1", feedback="bids", seed=seed).regret
        )

    show("Regret / √(T ln T), bids seen", *(f"{size:,}" for size in sizes), "exponent", "target", "", rest=11)
    scales = np.sqrt(sizes * np.log(sizes))
    allowed = np.polyfit(np.log(sizes), np.log(scales), 1)[0]
    for name, regret in (
        {name: replayed(draw) for name, draw in streams.items()} | {"adversary": against_adversary}
    ).items():
        means = np.array([np.mean([regret(size, seed) for seed in range(seeds)]) for size in sizes])
        power = np.polyfit(np.log(sizes), np.log(np.maximum(means, 1)), 1)[0]
        cells = (f"{ratio:.3f}" for ratio in means / scales)
        show(name, *cells, f"{power:.2f}", f"≤ {allowed:.2f}", verdict(power <= allowed), rest=11)


def speed(small):
    values = np.random.default_rng(0).random(1000 if small else 20_000)

    def sell():
        seller = hannan.Seller(PRICES, seed=0)
        for value in values.tolist():
            offer = seller.offer()
            seller.update(offer, sold=value >= offer.price)

    def pull(make):
        policy = make()
        for value in values.tolist():
            arm = policy.pull(ARMS)
            policy.update(arm, PRICES[arm] * (value >= PRICES[arm]))

    rivers = {
        "river EpsilonGreedy": lambda: pull(lambda: bandit.EpsilonGreedy(0.1, seed=0)),
        "river UCB": lambda: pull(lambda: bandit.UCB(0.1, seed=0)),
        "river Exp3": lambda: pull(lambda: bandit.Exp3(0.01, seed=0)),
        "river Thompson": lambda: METHODS["river Thompson"](values, 0),
    }
    calls = {"hannan": sell, "hannan, a whole array": lambda: ours()(values, 0), **rivers}
    times = {}
    show("offer + update from Python", "µs")
    for name, call in (calls | {"Vowpal Wabbit": lambda: vowpal_wabbit(values, 0)}).items():
        times[name] = best_seconds(call, 3) / values.size * 1e6
        show(name, f"{times[name]:.2f}")
    lead = min(map(times.get, rivers)) / times["hannan"]
    show("river's fastest / hannan", f"{lead:.2f}x", "≥ 2x", verdict(lead >= 2))


if __name__ == "__main__":
    run_parts(accuracy, bids, speed)
