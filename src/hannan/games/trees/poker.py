"""The two small pokers on which solvers are tried. An information set is named by the cards seen and the moves made."""

from collections.abc import Callable
from typing import Any

from hannan.errors import InputError
from hannan.games.trees.builder import Chance, Decision, build_tree
from hannan.games.trees.tree import Tree

_FACES = "23456789TJQKA"


def kuhn_poker(cards: int = 3) -> Tree:
    """Each player antes 1 and gets one card, and there is one round with at most one bet, of 1.

    Kuhn (1950), "A simplified two-person poker".

    Parameters
    ----------
    cards
        The size of the deck, from 2 to 13. With 3, the value is −1/18.

    Examples
    --------
    >>> kuhn_poker()
    <Tree: 58 nodes, 6 + 6 information sets, zero-sum>
    """
    deck = _ranks(cards)

    def play(hands: list[int]) -> Any:
        return _betting([deck[own] for own in hands], 1, 1, 1, lambda _, stake: stake * _sign(hands[0] - hands[1]))

    return build_tree(_deal(cards, [], lambda one: _deal(cards, one, play)), source="Kuhn poker")


def leduc_poker(ranks: int = 3) -> Tree:
    """Each player antes 1 and gets one card. They bet in twos, see a shared card, and bet in fours. A pair wins.

    A round has at most a bet and a raise. Southey and others (2005), "Bayes' bluff: opponent modelling in poker".

    Parameters
    ----------
    ranks
        The deck has this many, from 2 to 13, in each of two suits. Suits decide nothing, and so are left out.

    Examples
    --------
    >>> leduc_poker()
    <Tree: 1,939 nodes, 144 + 144 information sets, zero-sum>
    """
    deck = _ranks(ranks)

    def first_round(hands: list[int]) -> Any:
        def second_round(moves: str, staked: int, cards: list[int]) -> Any:
            one, two = (own + ranks * (own == cards[2]) for own in hands)
            seen = [f"{deck[own]} {moves} / {deck[cards[2]]}" for own in hands]
            return _betting(seen, staked, 4, 2, lambda _, stake: stake * _sign(one - two))

        def show_card(moves: str, staked: int) -> Chance:
            return _deal(ranks, hands, lambda cards: second_round(moves, staked, cards), suits=2)

        return _betting([deck[own] for own in hands], 1, 2, 2, show_card)

    return build_tree(_deal(ranks, [], lambda one: _deal(ranks, one, first_round, 2), 2), source="Leduc poker")


def _ranks(count: int) -> str:
    if not (isinstance(count, int) and 2 <= count <= len(_FACES)):
        raise InputError(f"A deck has from 2 to {len(_FACES)} ranks, not {count!r}.")
    return _FACES[:-1][-count:] if count < len(_FACES) else _FACES


def _deal(ranks: int, dealt: list[int], then: Callable[[list[int]], Any], suits: int = 1) -> Chance:
    left = [suits - dealt.count(rank) for rank in range(ranks)]
    return Chance([(copies / sum(left), then([*dealt, rank])) for rank, copies in enumerate(left) if copies])


def _betting(seen: list[str], staked: int, bet: int, most_bets: int, then: Callable[[str, int], Any]) -> Decision:
    """A round that both enter with `staked` in the pot. If neither folds, `then` gets its moves and the new stake."""

    def turn(moves: list[str], bets: int) -> Decision:
        player, stake = len(moves) % 2, staked + bets * bet
        actions: dict[str, Any] = {}
        if bets:
            actions["fold"] = (stake - bet) * (1 if player else -1)
        stay, push = ("call", "raise") if bets else ("check", "bet")
        actions[stay] = then(" ".join([*moves, stay]), stake) if moves else turn([stay], 0)
        if bets < most_bets:
            actions[push] = turn([*moves, push], bets + 1)
        return Decision(player, " ".join([seen[player], *moves]), actions)

    return turn([], 0)


def _sign(difference: int) -> int:
    return (difference > 0) - (difference < 0)
