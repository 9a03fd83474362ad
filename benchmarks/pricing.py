"""Pricing beside its peers: python -m benchmarks.pricing [accuracy|catalogue|bursts|bids|speed] [--small]"""

import numpy as np
import pandas as pd
import vowpalwabbit
from river import bandit, proba
from scipy.stats import gmean

import hannan
from benchmarks import buyers, catalogues
from benchmarks.parts import run_parts, verdict
from benchmarks.real_data import DATA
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


def vowpal_wabbit(values, seed, products=None, options=""):
    workspace, total = vowpalwabbit.Workspace(f"--cb_explore {len(PRICES)} --quiet {options}"), 0.0
    features = ["buyer"] * values.size if products is None else [f"product_{k}" for k in products]
    draws = np.random.default_rng([seed, 1]).random(values.size)
    for value, draw, feature in zip(values.tolist(), draws, features, strict=True):
        chances = workspace.predict(f"| {feature}")
        arm = int(np.searchsorted(np.cumsum(chances), draw * sum(chances)))
        earned = PRICES[arm] * (value >= PRICES[arm])
        workspace.learn(f"{arm + 1}:{-earned}:{chances[arm]} | {feature}")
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


def catalogue(small):
    """Buyers come in random order. Vowpal Wabbit has the product as a feature, and its best `epsilon` of two."""
    kinds = catalogues.reported() if DATA.is_dir() else catalogues.SEARCHED
    show("Regret for each product", "--by", "separate", "Vowpal W.", "ratio", first=36, rest=11)
    for count, size in [(50, 50)] if small else [(1000, 100), (100, 1000)]:
        for name, draw in kinds.items():
            rng = np.random.default_rng(FIRST_SEED)
            each, order = draw(rng, count, size), rng.permutation(count * size)
            values, products = each.ravel()[order], order // size
            table = pd.DataFrame({"product": products, "value": values})
            account = hannan.price(table, by="product", prices=PRICES, feedback="sales").account
            apart = sum(ours()(values[products == k], k) for k in range(count))
            peer = max(vowpal_wabbit(values, 0, products, f"--epsilon {epsilon}") for epsilon in (0.05, 0.2))
            regret = (account.best_revenue - np.array([account.revenue, apart, peer])) / count
            cells = (f"{cell:.2f}" for cell in (*regret, regret[0] / regret[1:].min()))
            show(f"{count:,} × {size:,}, {name}", *cells, first=36, rest=11)


def bursts(small):
    """The RTB values in their own order, in which demand swings with the time of day."""
    if DATA.is_dir():
        values = np.loadtxt(DATA / "pricing" / "ipinyou_2997.csv", skiprows=1)
        runs = [replay(values, "10:200:10", cost=5, seed=seed) for seed in range(2 if small else 50)]
        shares = np.array([run.revenue / run.best_revenue for run in runs])
        show("Share of the best fixed price", "seed 0", "mean", "least", "restarts", "≥ 98%", rest=10)
        cells = (f"{share:.1%}" for share in (shares[0], shares.mean(), shares.min()))
        show("", *cells, f"{np.mean([run.restarts for run in runs]):.1f}", verdict(shares.mean() >= 0.98), rest=10)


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
    run_parts(accuracy, catalogue, bursts, bids, speed)
