"""Open states whose checksums are right and whose contents are not: python -m tests.storage.tampering TRIALS [SEED]

It runs under a cap on memory, and prints whatever ends in neither an answer nor a clear refusal.
"""

import shutil
import sqlite3
import sys
import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hannan
from hannan.storage.store import open_store
from tests.caps import answer_or_refusal, cap_memory

SAMPLES = Path(__file__).parents[1] / "forecast" / "state" / "samples"
RAIN = pd.DataFrame({"time": range(30), "p": np.linspace(0, 1, 30), "y": np.arange(30) % 2})
ODD = [None, -1, 0, 10**12, 1e300, "x", [], [[1]], {}, True, [10**9, -5]]


def spoiled(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        key = list(value)[random.integers(len(value))] if isinstance(value, dict) else random.integers(len(value))
        if random.random() < 0.1:
            del value[key]
        else:
            value[key] = spoiled(value[key], random)
        return value
    if not (isinstance(value, np.ndarray) and value.size) or random.random() < 0.1:
        return ODD[random.integers(len(ODD))]
    noise = (
        np.frombuffer(random.bytes(value.nbytes), value.dtype).reshape(value.shape)
        if value.dtype.kind != "U"
        else value
    )
    arrays = (
        value[:-1],
        value[None],
        np.concatenate([value, value]),
        np.zeros(value.shape, "U1"),
        np.zeros(value.shape),
        noise,
    )
    return arrays[random.integers(len(arrays))]


def use(path):
    learner = hannan.load(path)
    if path.name.startswith("table"):
        hannan.combine(SAMPLES / "table.csv", ignore="forecast", state=path).to_dict()
    if path.name == "journal":
        hannan.calibrate(RAIN, state=path).to_dict()
    for key in learner.pending:
        learner.update(key=key, **{"value" if isinstance(learner, hannan.Seller) else "outcome": 1})
    if isinstance(learner, hannan.Combiner):
        learner.predict(dict.fromkeys(learner.experts, 1.0))
        hannan.load(path).ledger.to_dict()
    else:
        learner.offer() if isinstance(learner, hannan.Seller) else learner.predict(0.5)


def main(trials, seed=0):
    random, samples = np.random.default_rng(seed), sorted(SAMPLES.parents[2].rglob("*.hannan"))
    with TemporaryDirectory() as folder:
        (made := Path(folder, "made")).mkdir()
        hannan.calibrate(RAIN[:20], state=made / "journal", hedge=True, delay=2)
        samples.append(made / "journal")
        for sample in samples:
            use(Path(shutil.copy(sample, folder)))
        cap_memory()
        warnings.simplefilter("ignore")
        for trial in range(trials):
            path = Path(shutil.copy(samples[trial % len(samples)], folder))
            with closing(sqlite3.connect(path)) as connection:
                parts = [name for (name,) in connection.execute("select name from parts order by name")]
            with open_store(path, writing=True) as store:
                part = parts[random.integers(len(parts))]
                if isinstance(bundle := spoiled(store.read(part), random), dict):
                    store.write(part, bundle)
            with answer_or_refusal(trial, path.name, part):
                use(path)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
