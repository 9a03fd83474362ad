"""Other solvers of trees. This runs in their own environment, takes a job as JSON, and prints a line for each variant.

Times are CPU seconds. They leave out building the model and checking the gap. That is checked each time the rounds have
grown by a quarter, and a peer that has reached it is credited with doing so one round after the check before.
"""

import json
import sys
from functools import partial
from time import process_time

import numpy as np
import pyspiel


def open_spiel(job):
    def cfr_plus():
        solver = pyspiel.CFRPlusSolver(game)
        return solver.evaluate_and_update_policy, lambda: pyspiel.nash_conv(game, solver.average_policy())

    game = pyspiel.load_game_as_turn_based(job["game"])
    yield "OpenSpiel CFR+", iterate(job, cfr_plus)


def lite_efg(job):
    import LiteEFG
    from LiteEFG.baselines import DCFR, CFRplus

    def start(variant, average):
        graph, game = variant.graph(), LiteEFG.OpenSpielEnv(pyspiel.load_game_as_turn_based(job["game"]))
        game.GetGraph(graph)

        def step():
            graph.UpdateGraph(game)
            if average != "default":
                game.UpdateStrategy(graph.Strategy())

        return step, lambda: np.sum(game.Exploitability(graph.Strategy(), average))

    yield "LiteEFG CFR+", iterate(job, partial(start, CFRplus, "linear-avg-iterate"))
    yield "LiteEFG DCFR", iterate(job, partial(start, DCFR, "default"))


def noregret(job):
    import noregret as nr

    def start(kind, predicts):
        learners = [kind(kernel, own) for own in game.sequence_form_polytopes]
        plans = [learner.output(predicts) for learner in learners]

        def step():
            for player, learner in enumerate(learners):
                learner.observe(game.utility(player, plans[1 - player]))
                plans[player] = learner.output(predicts)

        def gap():
            x, y = (learner.average_strategy for learner in learners)
            return sum(game.best_response_values(x, y))

        return step, gap

    kernel = nr.FPKer()
    game = nr.to_efg(kernel, nr.OpenSpielGame(kernel, str(pyspiel.load_game_as_turn_based(job["game"]))))
    yield "noregret CFR+", iterate(job, partial(start, nr.CFR_plus, False))
    yield "noregret DCFR", iterate(job, partial(start, nr.DCFR, False))
    yield "noregret PCFR+", iterate(job, partial(start, partial(nr.CFR_plus, gamma=2), True))


def highs(job):
    """The sequence-form programme, which is exact, and so meets every gap at once."""
    import highspy

    with np.load(job["programme"]) as arrays:
        model = highspy.HighsLp()
        model.num_col_, model.num_row_ = arrays["cost"].size, arrays["row_low"].size
        model.col_cost_, (model.col_lower_, model.col_upper_) = arrays["cost"], arrays["bounds"].T.copy()
        model.row_lower_, model.row_upper_ = arrays["row_low"], arrays["row_high"]
        model.a_matrix_.start_, model.a_matrix_.index_, model.a_matrix_.value_ = (arrays[name] for name in "SIV")
    cap = job["cap"]
    for method in ("simplex", "ipm"):
        times = []
        while len(times) < 5 and sum(times) < 0.5:
            solver = highspy.Highs()
            for name, value in {"output_flag": False, "solver": method, "time_limit": cap, "threads": 1}.items():
                solver.setOptionValue(name, value)
            solver.passModel(model)
            began = process_time()
            solver.run()
            times.append(process_time() - began)
        low, high = job["objective"]
        is_solved = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        assert not is_solved or low <= solver.getObjectiveValue() <= high, "HiGHS and hannan disagree on the value"
        yield f"HiGHS {method}", [(min(times), is_solved)] * len(job["gaps"])


def iterate(job, start):
    """For each gap, the seconds spent and whether it was reached."""
    (step, gap), gaps = start(), job["gaps"]
    times, spent, rounds = [], 0.0, 0
    while len(times) < len(gaps) and spent < job["cap"]:
        count, began = 1 + rounds // 4, process_time()
        for _ in range(count):
            step()
        took = process_time() - began
        reached = gap() / job["range"]
        times += [(spent + took / count, True) for wanted in gaps[len(times) :] if reached <= wanted]
        spent, rounds = spent + took, rounds + count
    return times + [(spent, False)] * (len(gaps) - len(times))


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    for name, times in globals()[job["peer"]](job):
        print(json.dumps({"name": name, "times": times}), flush=True)
