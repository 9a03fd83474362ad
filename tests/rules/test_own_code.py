"""A user's rule or loss runs, and never through stale or shared compiled code."""

import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import hannan
from hannan.rules import PER_EXPERT, play
from tests.tables_of_forecasts import arrays

pytestmark = pytest.mark.slow


def favouring(favourite):
    class Stubborn(NamedTuple):
        rate: float = 0.0  # the name of one of the package's compiled methods
        totals: np.ndarray = PER_EXPERT

        def weigh(self, slot, awake, out):
            for i in range(out.size):
                out[i] = awake[i] * (i == favourite) + self.rate

        def learn(self, slot, awake, played, losses, incurred):
            self.totals[slot, 0] += losses[0]

    return Stubborn()


def test_a_redefined_rule_runs_its_new_code():
    x, y = arrays()
    for favourite in (0, 1):
        result = hannan.combine(x, y, rule=favouring(favourite))
        assert result.forecast.tolist() == x[:, favourite].tolist()
    assert result.bound_reason == "Stubborn states no bound"
    assert play(favouring(2), x).rule.totals[0, 0] == pytest.approx(x[:, 0].sum())


def test_a_loss_of_ones_own():
    class Squared(NamedTuple):
        def cost(self, forecast, outcome):
            return (forecast - outcome) ** 2

        def slope(self, forecast, outcome):
            return 2 * (forecast - outcome)

    x, y = arrays()
    own, built_in = (hannan.combine(x, y, rule="mlpol", loss=loss) for loss in (Squared(), "square"))
    assert own.forecast == pytest.approx(built_in.forecast)
    assert own.scores == pytest.approx({name: score**2 for name, score in built_in.scores.items()}, rel=1e-5)


def test_code_that_cannot_compile_is_said_to_be_the_users():
    class Broken(NamedTuple):
        totals: np.ndarray = PER_EXPERT

        def weigh(self, slot, awake, out):
            out.no_such_thing()

        def learn(self, slot, awake, played, losses, incurred):
            pass

    with pytest.raises(hannan.InputError, match="compile your rule"):
        play(Broken(), np.zeros((2, 2)))


def test_editing_and_then_removing_a_rule_affects_no_later_program(tmp_path):
    def run(program):
        command = [sys.executable, "-B", "-c", f"from hannan.rules import play; {program}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.strip()

    for favourite in (0, 1):
        (tmp_path / "mine.py").write_text(
            "from typing import NamedTuple\n"
            "class MLPoly(NamedTuple):\n"
            "    unused: float = 0.0\n"
            f"    def weigh(self, slot, awake, out): out[0], out[1] = {1 - favourite}, {favourite}\n"
            "    def learn(self, slot, awake, played, losses, incurred): pass\n"
        )
        assert run("import mine; print(play(mine.MLPoly(), [[0, 0]]).played.argmax())") == str(favourite)
    (tmp_path / "mine.py").unlink()
    assert run("print(play('mlpol', [[1, 0], [0, 0]]).played[1])") == "[0. 1.]"
