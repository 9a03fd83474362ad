"""A benchmark whose parts can be run alone, and whose figures have targets."""

import argparse
import secrets

import numpy as np


def run_parts(*parts):
    parser = argparse.ArgumentParser()
    parser.add_argument("--small", action="store_true", help="a quick check that it runs")
    arguments, chosen = _choose(parser, parts)
    for part in chosen:
        part(arguments.small)
        print()


def run_seeded_parts(*parts):
    """Each part gets a random generator. Without --seed, that is a new one."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments, chosen = _choose(parser, parts)
    print(f"seed {arguments.seed}")
    for part in chosen:
        part(np.random.default_rng(arguments.seed))
        print()


def _choose(parser, parts):
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("part", nargs="?", choices=by_name, help="default: all")
    arguments = parser.parse_args()
    return arguments, [by_name[arguments.part]] if arguments.part else parts


def verdict(met):
    return "met" if met else "MISSED"
