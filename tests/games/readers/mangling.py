"""Solve mangled .nfg files under a cap on memory: python -m tests.games.readers.mangling TRIALS [SEED]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hannan
from tests.caps import answer_or_refusal, cap_memory

GAMES = [
    'NFG 1 R "t" { "a" "b" } { 2 2 } 1 -1 0 0 1/2 -1/2 3 -3',
    'NFG 1 R "t" { "a" "b" } { { "x" "y" } { "z" } } "" { { "" 1 , 2 } { "" 3 , 4 } } 1 2',
    'NFG 1 D "t" { "a" "b" "c" } { 1 2 1 } 1 2 3 4 5 6',
]
ODD = [
    "{",
    "}",
    '"',
    "\\",
    "0",
    "-1",
    "1/0",
    "1e999",
    "1e308",
    "-1e308",
    "9" * 5000,
    "9" * 400 + "/9",
    "nan",
]
ODD += ["999999999", "10000", "{" * 10_000, '"' * 10_001, '"' + "\\" * 10_001, "\0", "٣", "²", "\ufeff", '""']


def main(trials, seed=0):
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:
        path = Path(folder, "game.nfg")
        for game in GAMES:
            path.write_text(game)
            assert hannan.solve(path, "ce").reached
        cap_memory()
        for trial in range(trials):
            words = GAMES[trial % len(GAMES)].split()
            for at in random.integers(len(words), size=random.integers(1, 4)):
                words[at : at + random.integers(2)] = [ODD[random.integers(len(ODD))]] * random.integers(3)
            path.write_text(" ".join(words))
            with answer_or_refusal(trial, ascii(" ".join(word[:12] for word in words))):
                hannan.solve(path, "ce", max_seconds=1).to_dict()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
