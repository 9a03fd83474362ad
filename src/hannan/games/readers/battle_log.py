"""A log of battles: a row for each, or for each pair with its counts."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from hannan.errors import InputError
from hannan.games.ranking.battles import Battles, check_agent_count
from hannan.games.ranking.head_to_head import name_key
from hannan.games.readers.win_table import agent_labels, battles_of_rates
from hannan.numerics.arrays import Codes, Flags, Floats
from hannan.tables import Table, Text
from hannan.tables.names import plain
from hannan.text import counted, quoted

_NOUNS = ("model", "agent", "player", "team", "system", "bot", "deck", "name", "")
_SIDES = (("a", "b"), ("1", "2"), ("x", "y"), ("left", "right"), ("home", "away"), ("white", "black"))
_PAIRS = [
    *(
        (form.format(noun, a), form.format(noun, b))
        for a, b in _SIDES
        for noun in _NOUNS
        for form in ("{}{}", "{1}{0}")
    ),
    *((noun, "opponent") for noun in _NOUNS),
    ("winner", "loser"),
]
_WINNERS = ("winner", "result", "outcome", "preference", "preferred", "verdict", "vote", "choice")
_TIES = {"tie", "ties", "tied", "draw", "draws", "tiebothbad", "bothbad", "bothgood", "both", "neither", "equal"}
_SURE_COUNTS = ("count", "counts", "battles")
_COUNTS = (*_SURE_COUNTS, "games", "matches", "total", "n")
_WINS = ("wins{}", "{}wins", "winner{}", "win{}", "{}win", "won{}", "{}won")
_RESULTS = (
    {"w", "win", "won", "1-0"},
    {"l", "loss", "lose", "lost", "0-1"},
    {"d", "t", "1/2-1/2", "½-½"},
)  # as the first agent sees them
_FIRST, _SECOND, _TIE, _UNJUDGED, _UNKNOWN = range(5)


def agent_columns(table: Table, named: Sequence[str] = ()) -> list[str]:
    """The two columns that name the agents, or none if this is no log."""
    if named:
        if len(found := list(dict.fromkeys(map(table.find, named)))) != 2:
            raise InputError(f"--agents takes two columns, such as model_a,model_b, and not {quoted(named)}.")
        return found
    names, first = {plain(name): name for name in table.columns}, next(iter(table.columns))
    if plain(first) not in _WINNERS and len(table) <= len(table.columns):  # a square table's agents may be A and B
        labels = set(map(name_key, agent_labels(table)[0]))
        names = {word: name for word, name in names.items() if name_key(name) not in labels}
    return next(([names[a], names[b]] for a, b in _PAIRS if a in names and b in names), [])


def read_log(table: Table, sides: list[str], winner: str | None, per_pair: float | None) -> Battles:
    log = _Log(table, sides)
    winner = table.find(winner) if winner else None
    if not winner and (rate := log.column(["winrate", "winratea", "awinrate"])) and not log.has_counts:
        return log.of_rates(rate, per_pair)
    if per_pair is not None:
        raise InputError(
            f"{table.source} counts its own battles. Leave out --battles-per-pair, which is for win rates."
        )
    if winner or not log.has_counts:
        return log.of_winners(winner)
    return log.of_counts()


class _Log:
    def __init__(self, table: Table, sides: list[str]) -> None:
        self._table, self._sides = table, sides
        self._notes: list[str] = []
        self._others = {plain(name): name for name in table.columns if name not in sides}
        self._names, self._first, self._second = self._agents()
        self._words = [{plain(side), _own_word(side, other)} for side, other in (sides, sides[::-1])]
        self._wins = [
            self.column([form.format(word) for form in _WINS for word in sorted(words)] + [alone])
            for words, alone in zip(self._words, ("wins", "losses"), strict=True)
        ]
        self.has_counts = self._wins[0] is not None and "winner" not in self._others

    def column(self, words: Collection[str]) -> str | None:
        return next((self._others[word] for word in words if word in self._others), None)

    def of_winners(self, winner: str | None) -> Battles:
        table = self._table
        if not winner and plain(self._sides[0]) == "winner":
            outcomes = np.where(self._amounts(self.column(sorted(_TIES)), 0) > 0, _TIE, _FIRST)
        elif winner := winner or self.column(_WINNERS):
            outcomes = self._outcomes(winner)
        else:
            raise InputError(
                f"{table.source} does not say who won. Add a column 'winner', or 'wins_a' and 'wins_b', or name yours "
                f"with --winner. Its columns are {quoted(table.columns)}."
            )
        if unjudged := int(np.count_nonzero(outcomes == _UNJUDGED)):
            self._notes.append(f"Left out: {counted(unjudged, 'row')} with no winner given.")
        kinds = (self._first.astype(np.int64) * len(self._names) + self._second) * (_UNKNOWN + 1) + outcomes
        count = self.column(_COUNTS)
        if count and np.unique(kinds).size < kinds.size:  # these rows are not sums, so "games" may be a score
            count = self.column(_SURE_COUNTS)
        if count:
            self._notes.append(f"Each row counts as often as its column {count!r} says.")
        weights = self._amounts(count, 1)
        wins, losses, ties = (weights * (outcomes == outcome) for outcome in (_FIRST, _SECOND, _TIE))
        is_from_both_sides = plain(self._sides[1]) == "opponent"
        return self._once(wins, losses, ties) if is_from_both_sides else self._battles(wins, losses, ties)

    def of_counts(self) -> Battles:
        wins, losses = (self._amounts(column, 0) for column in self._wins)
        for column in filter(None, self._wins):
            is_missing = np.isnan(self._table.numbers(column)) & (wins + losses > 0)
            self._refuse(is_missing, column, "the count is missing. Put a number there.")
        ties, total = self._amounts(self.column([*sorted(_TIES), "winnertie"]), 0), self.column(_COUNTS)
        if self._wins[1] is None and total:
            losses = self._amounts(total, 0) - wins - ties
            self._refuse(losses < 0, total, "there are fewer battles than wins and ties. Correct the row.")
        listed = self._sums(np.ones(len(self._table))) > 0
        if self._wins[1] is None and not total:
            if not (listed & listed.T).any():
                raise InputError(f"{self._table.source} has wins, but no losses. Add a column 'losses' or 'battles'.")
            return self._battles(wins, losses, ties / (1 + listed[self._second, self._first]))
        return self._once(wins, losses, ties)

    def of_rates(self, column: str, per_pair: float | None) -> Battles:
        given = self._table.numbers(column)
        is_given = ~np.isnan(given)
        listed = self._sums(is_given * 1.0)
        self._refuse(listed[self._first, self._second] > 1, column, "this pair has several win rates. Keep one.")
        rates = np.where(listed > 0, self._sums(np.where(is_given, given, 0)), np.nan)
        if count := self.column(_COUNTS):
            counts = self._sums(self._amounts(count, 0))
            return battles_of_rates(self._table.source, self._names, rates, np.maximum(counts, counts.T))
        return battles_of_rates(self._table.source, self._names, rates, per_pair)

    def _agents(self) -> tuple[tuple[str, ...], Codes, Codes]:
        """The sorted names, and each row's two agents. A name's commonest spelling stands for its others."""
        first, second = (self._table.keys(side) for side in self._sides)
        uses: dict[str, int] = {}
        for side, keys in zip(self._sides, (first, second), strict=True):
            self._refuse(keys.codes < 0, side, "the agent is missing. Name it, or remove the row.")
            for label, count in zip(keys.labels, np.bincount(keys.codes, minlength=len(keys.labels)), strict=True):
                uses[label] = uses.get(label, 0) + count
        spelled = {name_key(label): label for label in sorted(uses, key=lambda label: (uses[label], label))}
        check_agent_count(self._table.source, len(spelled))
        if merged := [label for label in uses if spelled[name_key(label)] != label]:
            self._notes.append(f"Taken as other spellings of an agent's name: {quoted(merged, 4)}.")
        self._code_of = {name: code for code, name in enumerate(sorted(spelled))}
        return tuple(spelled[name] for name in self._code_of), self._codes(first), self._codes(second)

    def _codes(self, keys: Text) -> Codes:
        return keys.spread(np.array([self._code_of.get(name_key(label), -1) for label in keys.labels], np.int32), -1)

    def _outcomes(self, column: str) -> Codes:
        """The whole column gives either the winner's side or the winner's name."""
        keys = self._table.keys(column)
        by_side = keys.spread(np.array([self._side(label) for label in keys.labels], np.int32), _UNJUDGED)
        winners = self._codes(keys)
        by_name = np.select(
            [winners == self._first, winners == self._second, (by_side == _TIE) | (by_side == _UNJUDGED)],
            [_FIRST, _SECOND, by_side],
            _UNKNOWN,
        )
        fewest, most = sorted((by_side, by_name), key=lambda outcomes: np.count_nonzero(outcomes == _UNKNOWN))
        first, second = self._sides
        if (is_unknown := fewest == _UNKNOWN).any():
            self._refuse(
                is_unknown,
                column,
                f"{keys.labels[keys.codes[is_unknown.argmax()]]!r} does not say who won. "
                f"Write {first}, {second} or tie; or else the winner's name, in every row.",
            )
        if not (most == _UNKNOWN).any():
            self._refuse(
                (by_side != by_name) & (self._first != self._second),
                column,
                f"the winner could be an agent's name or a side. Write {first} or {second} in every row, "
                "or rename the agents.",
            )
        return fewest

    def _side(self, label: str) -> int:
        word, result = plain(label), label.casefold().replace(" ", "")
        if word in _TIES or result in _RESULTS[_TIE]:
            return _TIE
        for side in (_FIRST, _SECOND):
            if (word in self._words[side] and not label.startswith("-")) or result in _RESULTS[side]:
                return side
        return _UNKNOWN

    def _amounts(self, column: str | None, default: float) -> Floats:
        if column is None:
            return np.full(len(self._table), float(default))
        values = self._table.numbers(column)
        self._refuse(values < 0, column, "a count cannot be negative. Correct it.")
        self._refuse(values > 1e15, column, "this count is too large to be true. Correct it.")
        if default:
            self._refuse(np.isnan(values), column, "the count is missing. Put a number there.")
        return np.nan_to_num(values)

    def _sums(self, amounts: Floats) -> Floats:
        """For each first and second agent."""
        n = len(self._names)
        return np.bincount(self._first * n + self._second, amounts, n * n).reshape(n, n).astype(np.float64)

    def _once(self, wins: Floats, losses: Floats, ties: Floats) -> Battles:
        tied = self._sums(ties)
        if (self._sums(wins) == self._sums(losses).T).all() and (tied == tied.T).all():
            self._notes.append("Each pair is listed from both sides, so its battles are counted once.")
            return self._battles(wins / 2, losses / 2, ties / 2)
        return self._battles(wins, losses, ties)

    def _battles(self, wins: Floats, losses: Floats, ties: Floats) -> Battles:
        won, tied = self._sums(wins) + self._sums(losses).T, self._sums(ties)
        if selves := round(won.trace() + tied.trace()):
            self._notes.append(f"Left out: {counted(selves, 'battle')} of an agent against itself.")
        others = 1 - np.eye(len(won))
        won, tied = won * others, (tied + tied.T) * others
        if (is_idle := (won + won.T + tied).sum(1) == 0).any() and not is_idle.all():
            self._notes.append(
                f"Left out, with no result against another: {quoted(np.array(self._names, object)[is_idle])}."
            )
        kept = np.flatnonzero(~is_idle)
        names, pairs = tuple(self._names[agent] for agent in kept), np.ix_(kept, kept)
        return Battles(names, won[pairs], tied[pairs], self._table.source, True, tuple(self._notes))

    def _refuse(self, is_wrong: Flags, column: str, problem: str) -> None:
        if is_wrong.any():
            raise InputError(f"{self._table.where(int(is_wrong.argmax()), column)}: {problem}")


def _own_word(name: str, other: str) -> str:
    """What sets one side's name apart from the other's: a, of model_a and model_b."""
    own, theirs = (re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", each) for each in (name, other))
    return plain("".join(word for word in own if word.casefold() not in map(str.casefold, theirs)) or name)
