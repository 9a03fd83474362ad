"""`hannan.solve` on trees, beside other solvers: python -m benchmarks.trees [classic|unseen|large] [--seed N]

First run benchmarks/install_tree_peers. Times are CPU time, and leave out building the game, on every side. A peer is
stopped once it is slower than an exact answer from HiGHS, or at a cap; a ratio against one that was stopped has a >.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from scipy import sparse

import hannan
from benchmarks import tree_families as families
from benchmarks.parts import run_seeded_parts, verdict
from benchmarks.timing import run_process
from hannan.games.trees.programme import as_programme

GAPS, MEAN_TARGETS, WORST_TARGETS, OPEN_SPIEL_TARGET = (1e-3, 1e-4, 1e-6), (12, 8, 4), (3, 3, 1), 100
CAP = 10.0
PEERS = Path(__file__).parents[1] / ".venv/tree-peers/bin/python"


def goofspiel(cards, scoring, order="descending"):
    return f"goofspiel(num_cards={cards},imp_info=True,points_order={order},returns_type={scoring})"


def battleship(width, height, shots):
    board = f"board_width={width},board_height={height},ship_sizes=[2],ship_values=[2]"
    return f"battleship({board},num_shots={shots},allow_repeated_shots=False)"


CLASSIC = {
    "Leduc": "leduc_poker",
    **{f"Liar's dice {faces}": f"liars_dice(dice_sides={faces})" for faces in (4, 5, 6)},
    **{f"Goofspiel {cards}": goofspiel(cards, "win_loss") for cards in (4, 5)},
    **{f"Goofspiel {cards}, by points": goofspiel(cards, "point_difference") for cards in (4, 5)},
    "Battleship 2x2": battleship(2, 2, 3),
    "Battleship 3x2": battleship(3, 2, 3),
}
UNSEEN = {  # none of these chose a constant of the solver
    "Leduc, 5 ranks": "universal_poker(betting=limit,numRanks=5,numSuits=2,numBoardCards=0 1,blind=1 1,"
    "raiseSize=2 4,maxRaises=2 2,firstPlayer=1 1)",
    "Liar's dice 5, faces first": "liars_dice(dice_sides=5,bidding_rule=reset-quantity)",
    "Goofspiel 5, rising": goofspiel(5, "win_loss", "ascending"),
    "Battleship 4x2, 2 shots": battleship(4, 2, 2),
    "Oshi-zumo": "oshi_zumo(coins=7,size=2,min_bid=1,horizon=10)",
}


def ours(tree, gap):
    times = []
    while len(times) < 3 or (len(times) < 15 and sum(times) < 0.3):
        began, found = process_time(), hannan.solve(tree, gap=gap)
        times.append(process_time() - began)
        assert found.reached
    return min(times), found


def ask(**job):
    """Each variant's seconds to each gap, and whether it got there."""
    command = [PEERS, Path(__file__).with_name("tree_peers.py"), json.dumps({"gaps": GAPS, **job})]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {each["name"]: each["times"] for each in (json.loads(line) for line in lines if line.startswith("{"))}


def ask_highs(tree, found):
    problem, unit = as_programme(tree.form)
    matrix = sparse.vstack([problem["A_ub"], problem["A_eq"]], "csc")
    first, second = found.search.best.answer.concessions
    with TemporaryDirectory() as folder:
        np.savez(
            path := f"{folder}/programme.npz",
            cost=problem["c"],
            bounds=problem["bounds"],
            row_low=np.append(problem["b_ub"] - np.inf, problem["b_eq"]),
            row_high=np.append(problem["b_ub"], problem["b_eq"]),
            S=matrix.indptr,
            I=matrix.indices,
            V=matrix.data,
        )
        return ask(peer="highs", programme=path, cap=CAP, objective=[-(second + 1e-7) / unit, (first + 1e-7) / unit])


def ratio(seconds, run):
    return f"{'' if run[1] else '>'}{run[0] / seconds:.1f}x"


def compare(name, game):
    """Print one game's times. Returns its ratios to the fastest peer, and to OpenSpiel at 1e-4."""
    began = process_time()
    tree = hannan.games.from_open_spiel(game) if isinstance(game, str) else game
    print(f"{name}: {tree.description}; built in {process_time() - began:.2f} s")
    seconds, answers = zip(*(ours(tree, gap) for gap in GAPS), strict=True)
    peers, to_open_spiel = ask_highs(tree, answers[-1]), np.inf
    if isinstance(game, str):
        check_exploitability(game, answers[-1])
        cap = max(min(runs[0][0] for runs in peers.values()), 0.2)
        for peer in ("lite_efg", "noregret"):
            peers |= ask(peer=peer, game=game, range=tree.range, cap=cap)
        cap = max(1.2 * OPEN_SPIEL_TARGET * seconds[1], 4)
        peers |= ask(peer="open_spiel", game=game, range=tree.range, cap=cap, gaps=GAPS[:2])
        to_open_spiel = peers["OpenSpiel CFR+"][1][0] / seconds[1]
    ratios = []
    for i, gap in enumerate(GAPS):
        runs = {peer: own[i] for peer, own in peers.items() if i < len(own)}
        fastest = min(runs, key=lambda peer: (not runs[peer][1], runs[peer][0]))
        ratios.append(runs[fastest][0] / seconds[i])
        print(f"    {gap:.0e}: {1e3 * seconds[i]:8.2f} ms, {ratio(seconds[i], runs[fastest])} {fastest}")
        others = ", ".join(f"{peer} {ratio(seconds[i], run)}" for peer, run in runs.items() if peer != fastest)
        print(f"{'':24}{others}", flush=True)
    return *ratios, to_open_spiel


def check_exploitability(game, found):
    import pyspiel

    theirs = pyspiel.nash_conv(pyspiel.load_game_as_turn_based(game), found.to_open_spiel()) / found.game.range
    assert abs(theirs - found.gap) < 1e-12, f"OpenSpiel finds a gap of {theirs}, and hannan {found.gap}"


def compare_all(games):
    if not PEERS.exists():
        sys.exit("The peers are not installed: run benchmarks/install_tree_peers.")
    hannan.solve(hannan.games.leduc_poker(), gap=0)  # compiles, and imports HiGHS
    *by_gap, to_open_spiel = np.transpose([compare(name, game) for name, game in games.items()])
    for gap, ratios, mean_target, worst_target in zip(GAPS, by_gap, MEAN_TARGETS, WORST_TARGETS, strict=True):
        mean, worst = np.exp(np.log(ratios).mean()), ratios.min()
        print(
            f"gap {gap:.0e}: geometric mean {mean:.1f}x, target {mean_target}x: {verdict(mean >= mean_target)}; "
            f"worst {worst:.1f}x, target {worst_target}x: {verdict(worst >= worst_target)}"
        )
    least = to_open_spiel.min()
    print(f"OpenSpiel's CFR+ at 1e-04: at least {least:.0f}x, target 100x: {verdict(least >= OPEN_SPIEL_TARGET)}")


def classic(_):
    compare_all(CLASSIC)


def unseen(random):
    shapes = [(4, 7), (12, 5), (10, 7)]
    trees = {
        f"random, {types} types, {moves} moves": families.random_tree(random, types, moves) for types, moves in shapes
    }
    compare_all(UNSEEN | trees)


def large(_):
    """The whole process: making the arrays, building the tree and solving it."""
    hannan.solve(hannan.games.leduc_poker(), gap=1e-4)  # so that it need not compile
    code = "import hannan, benchmarks.tree_families as f; tree = hannan.games.Tree(**f.liars_dice(9, 16))"
    code += "; assert tree.nodes.parent.size > 1e7 and hannan.solve(tree, gap=1e-3).reached"
    seconds, peak = run_process([sys.executable, "-c", code])
    print(f"10.6 million nodes to 1e-03: {seconds:.1f} s, {peak / 1e9:.2f} GB, target 4 GB: {verdict(peak < 4e9)}")


if __name__ == "__main__":
    run_seeded_parts(classic, unseen, large)
