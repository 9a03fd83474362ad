"""Solve mangled .nfg and .efg files under a cap on memory: python -m tests.games.readers.mangling TRIALS [SEED]"""

import json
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
    'EFG 2 R "t" { "a" "b" } "" c "" 1 "" { "x" 1/2 "y" 0.5 } 0 p "" 1 1 "s" { "l" "r" } 1 "" { 1 , -1 } t "" 0 '
    'p "" 2 1 "" { "u" "v" } 0 t "" 1 t "" 2 "" { -3 3 } p "" 2 1 0 t "" 2 t "" 3 "" { 1/2 -1/2 }',
    'EFG 2 R "t" { "a" "b" } p "" 1 1 "" { "l" "r" } 0 p "" 2 1 "" { "u" } 0 t "" 1 "" { 0 2 } t "" 2 "" { 2 0 }',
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
ODD += ["c", "p", "t", "1", "2", "1e-320", "1e299", 't "" 1', 'p "" 1 1 0', 'c "" 1 0']
ODD += ["999999999", "10000", "{" * 10_000, '"' * 10_001, '"' + "\\" * 10_001, "\0", "٣", "²", "\ufeff", '""']


def main(trials, seed=0):
    random = np.random.default_rng(seed)
    with TemporaryDirectory() as folder:

        def solve(game, text, **options):
            (path := Path(folder, f"game.{game[:3]}")).write_text(text)
            return hannan.solve(path, "ce" if game.startswith("NFG") else "nash", **options)

        for game in GAMES:
            assert solve(game, game, gap=0 if game.startswith("EFG") else 1e-6).reached
        cap_memory()
        for trial in range(trials):
            words = (game := GAMES[trial % len(GAMES)]).split()
            for at in random.integers(len(words), size=random.integers(1, 4)):
                words[at : at + random.integers(2)] = [ODD[random.integers(len(ODD))]] * random.integers(3)
            with answer_or_refusal(trial, ascii(" ".join(word[:12] for word in words))):
                found = solve(game, " ".join(words), max_seconds=1)
                json.dumps([found.to_dict(), repr(found)], allow_nan=False)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
