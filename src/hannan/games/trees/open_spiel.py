"""OpenSpiel's games as trees, and strategies as its policies."""

from array import array
from collections.abc import Iterable
from random import Random
from typing import Any

from hannan.errors import InputError, needs_extra
from hannan.games.trees.nodes import CHANCE, MOST_DEPTH, MOST_NODES, check_node_count
from hannan.games.trees.tree import InfoSet, Tree, check_players, too_deep

_PLAYOUTS = 20
_SURELY = 1000  # by Markov's inequality, an unbiased estimate is this many times too large at most once in so many


def from_open_spiel(game: Any) -> Tree:
    """Walk an OpenSpiel game. It needs the `openspiel` extra.

    Parameters
    ----------
    game
        A `pyspiel.Game`, or what `pyspiel.load_game` takes, such as "liars_dice(dice_sides=4)". Simultaneous moves
        are taken in turn and unseen, as by `pyspiel.convert_to_turn_based`.

    Examples
    --------
    >>> import hannan
    >>> round(hannan.solve(hannan.games.from_open_spiel("kuhn_poker")).value, 3)
    -0.056
    """
    with needs_extra("openspiel"):
        import pyspiel

    try:
        game = pyspiel.load_game(game) if isinstance(game, str) else game
        if not isinstance(game, pyspiel.Game):
            raise InputError(f"Give an OpenSpiel game or its name, not a {type(game).__name__}.")
        source, kind = str(game), game.get_type()
        check_players(source, game.num_players())
        if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
            raise InputError(f"{source} samples its chance moves, and a tree needs them listed. Choose another game.")
        if not (kind.provides_information_state_string or _hides_nothing(game)):
            raise InputError(f"{source} does not say what its players know: give it an information_state_string.")
        if kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS:
            game = pyspiel.convert_to_turn_based(game)
        check_node_count(source, _estimated_leaves(game, source) / _SURELY)
        return _walk(game, source)
    except pyspiel.SpielError as error:
        raise InputError(f"OpenSpiel says: {str(error).splitlines()[0]}") from None


def as_policy(tree: Tree, strategies: Iterable[dict[str, dict[str, float]]]) -> Any:
    with needs_extra("openspiel"):
        import pyspiel

    table: dict[str, list[tuple[int, float]]] = {}
    for player, strategy in enumerate(strategies):
        if tree.labels is None or not all(label.action_ids for label in tree.labels[player]):
            raise InputError(f"{tree.source} did not come from OpenSpiel: make it with hannan.games.from_open_spiel.")
        for label, actions in zip(tree.labels[player], strategy.values(), strict=True):
            if label.name in table:
                raise InputError(
                    f"Both players of {tree.source} have the information state {label.name!r}, which OpenSpiel's "
                    "table cannot hold. Use `strategies`."
                )
            table[label.name] = list(zip(label.action_ids, actions.values(), strict=True))
    return pyspiel.TabularPolicy(table)


def _hides_nothing(game: Any) -> bool:
    kind = game.get_type()
    return (kind.information.name, kind.dynamics.name) == ("PERFECT_INFORMATION", "SEQUENTIAL")


def _estimated_leaves(game: Any, source: str) -> float:
    """From random playouts, so that chess is refused at once.

    Knuth (1975), "Estimating the efficiency of backtrack programs".
    """
    random, estimate = Random(0), 0.0
    for _ in range(_PLAYOUTS):
        state, leaves, depth = game.new_initial_state(), 1.0, 0
        while not state.is_terminal() and leaves <= _PLAYOUTS * _SURELY * MOST_NODES:
            actions = state.legal_actions()
            state.apply_action(random.choice(actions))
            leaves, depth = leaves * len(actions), depth + 1
            if depth > MOST_DEPTH:
                raise too_deep(source)
        estimate += leaves / _PLAYOUTS
    return estimate


def _walk(game: Any, source: str) -> Tree:
    parents, players, infosets, probabilities, payoffs = array("i"), array("i"), array("i"), array("d"), array("d")
    numbers: tuple[dict[str, int], ...] = ({}, {})
    labels: tuple[dict[int, InfoSet], ...] = ({}, {})
    has_names, nothing = game.get_type().provides_information_state_string, (0.0, 0.0)
    waiting = [(game.new_initial_state(), -1, 1.0)]
    while waiting:
        state, parent, probability = waiting.pop()
        node, player, number = len(parents), state.current_player(), 0
        parents.append(parent)
        probabilities.append(probability)
        players.append(player)
        if player >= 0:
            name = state.information_state_string() if has_names else state.history_str()
            number = numbers[player].setdefault(name, len(numbers[player]))
            if number not in labels[player]:
                check_node_count(source, node)
                ids = state.legal_actions()
                labels[player][number] = InfoSet(name, [state.action_to_string(player, each) for each in ids], ids)
            moves = [(action, 1.0) for action in labels[player][number].action_ids]
        else:
            moves = state.chance_outcomes() if player == CHANCE else []
        infosets.append(number)
        payoffs.extend(nothing if moves else state.returns())
        if moves:
            waiting += [(state.child(action), node, chance) for action, chance in moves[:0:-1]]
            state.apply_action(moves[0][0])  # saves a copy
            waiting.append((state, node, moves[0][1]))
    both = memoryview(payoffs).cast("B").cast("d", (len(parents), 2))
    return Tree(parents, players, infosets, probabilities, both, labels, ("player 0", "player 1"), source)
