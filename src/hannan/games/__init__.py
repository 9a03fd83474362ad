"""Learning in games: regrets, self-play, and exact checks of equilibria. `hannan.solve` finds them."""

from hannan.games.best_responses import BestResponses
from hannan.games.boosting import boost
from hannan.games.calibrated import CalibratedPlayer
from hannan.games.colonel_blotto import blotto
from hannan.games.game import Game
from hannan.games.gaps import Check, cce_gap, ce_gap, nash_gap
from hannan.games.play import Play, self_play
from hannan.games.players import Player
from hannan.games.regrets import Regrets, regrets
from hannan.games.trees.builder import Chance, Decision, build_tree
from hannan.games.trees.open_spiel import from_open_spiel
from hannan.games.trees.poker import kuhn_poker, leduc_poker
from hannan.games.trees.tree import Tree

__all__ = [
    "BestResponses",
    "CalibratedPlayer",
    "Chance",
    "Check",
    "Decision",
    "Game",
    "Play",
    "Player",
    "Regrets",
    "Tree",
    "blotto",
    "boost",
    "build_tree",
    "cce_gap",
    "ce_gap",
    "from_open_spiel",
    "kuhn_poker",
    "leduc_poker",
    "nash_gap",
    "regrets",
    "self_play",
]
