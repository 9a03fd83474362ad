"""Gambit's extensive-form files."""

import pytest

from hannan import InputError, solve

BLUFF = """EFG 2 R "A bluff" { "Ann" "Ben" }
"Two lines
of \\"comment\\""

c "" 1 "" { "high" 1/2 "low" 0.5 } 0
p "" 1 1 "high" { "bet" "quit" } 0
p "" 2 7 "" { "call" "fold" } 0
t "" 1 "big" { 2, -2 }
t "" 2 "small" { 1, -1 }
t "" 3 "" { -1, 1 }
p "" 1 2 "low" { "bet" "quit" } 0
p "" 2 7 "" { "call" "fold" } 0
t "" 4 "" { -2, 2 }
t "" 2 "small" { 1, -1 }
t "" 3 "" { -1, 1 }
"""


@pytest.fixture
def solved(tmp_path):
    def solved(text, encoding="utf-8"):
        (tmp_path / "game.EFG").write_bytes(text.encode(encoding))
        return solve(tmp_path / "game.EFG", gap=1e-10)

    return solved


@pytest.mark.parametrize(
    "text",
    [
        BLUFF,
        BLUFF.replace("\n", " ").replace(",", "").replace("{ ", "{").replace(" }", "}"),
        BLUFF.replace("\n", "\r\n"),
        BLUFF.replace('"Two lines\nof \\"comment\\""', ""),
        BLUFF.replace('7 "" { "call" "fold" } 0\nt "" 4', '7 0\nt "" 4').removesuffix('"" { -1, 1 }\n'),
        BLUFF.replace("1/2", "0.4999").replace("0.5", ".4999"),
        BLUFF.replace('} 0\nt "" 4 "" { -2, 2 }\nt "" 2 "small" { 1, -1 }', '} 2\nt "" 4 "" { -3, 3 }\nt "" 0'),
    ],
    ids=["plain", "one line", "Windows", "no comment", "repeats by number", "rounded", "inner outcome"],
)
def test_spellings_of_one_game(solved, text):
    found = solved(text)
    assert (found.players, found.value) == (("Ann", "Ben"), pytest.approx(1 / 3))
    assert found.strategies[0]["low"] == pytest.approx({"bet": 1 / 3, "quit": 2 / 3})
    assert found.strategies[1] == {"7": pytest.approx({"call": 2 / 3, "fold": 1 / 3})}


def test_a_constant_sum_repeated_labels_and_an_impossible_branch(solved):
    text = (
        BLUFF.replace("0.5 } 0", '0.5 "never" 0 } 9 "" { 0 10 }').replace('"low" {', '"high" {').replace("quit", "bet")
    )
    found = solved(text + 't "" 8 "" { 1e30 7 }', "utf-16")
    assert (found.payoffs, found.game.range) == (pytest.approx((1 / 3, 29 / 3)), 4)
    assert found.game.infosets[0] == dict.fromkeys(["high", "high (2)"], ("bet", "bet (2)"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("EFG 2", "NFG 1", "line 1: expected the opening `EFG 2 R`"),
        ('"Ben"', '"Ben" "Cy"', "has 3 players.*ce or cce"),
        ("{ 2, -2 }", "{ 2, 2 }", "general-sum.* to 4 at line 8.*strategic form"),
        ('2 7 "" { "call" "fold" }', '1 7 "" { "call" "fold" }', "line 7 and line 12 .* 'Ann'.*imperfect recall"),
        ("0.5", "0.4", "line 5: the probabilities add up to 0.9"),
        ("{ 2, -2 }", "{ 2,5, -2,5 }", "line 8: outcome 1 needs 2 payoffs, and has 4"),
        ('4 "" { -2', '1 "" { -2', "line 13: the payoffs of outcome 1 differ"),
        ('4 "" { -2, 2 }', "4", "line 14: expected the payoffs of outcome 4"),
        ('1 2 "low" { "bet"', '1 1 "low" { "raise"', "line 11: the actions of information set 1 differ"),
        ('{ "bet" "quit" }', "{ }", "are missing"),
        ('p "" 1 1', 'p "" 3 1', "line 6: expected the player, 1 or 2"),
        ("0.5 }", '0.5 "more" 0 }', "expected a node.* but found the end of the file"),
        ('1/2 "low" 0.5', "1", "line 11: expected the end of the file"),
        ("{ 2, -2 }", "{ 1e999, -1e999 }", "line 8: the payoff is inf"),
    ],
)
def test_refusals_name_the_line_and_the_cause(solved, old, new, message):
    with pytest.raises(InputError, match=message):
        solved(BLUFF.replace(old, new))


def test_limits(solved, tmp_path):
    opening = 'EFG 2 R "" { "a" "b" } c "" 1 "" { '
    with pytest.raises(InputError, match="100,000 moves deep"):
        solved(opening + '"" 1 } 0 ' + 'c "" 1 0 ' * 100_010)
    with pytest.raises(InputError, match="ends before every action"):
        solved(opening + '"" 0 ' * 50_000 + "} 0 " + 'c "" 1 0 ' * 50_000)
    with (tmp_path / "huge.efg").open("wb") as file:
        file.truncate(10**8 + 1)
    with pytest.raises(InputError, match="100,000,000 bytes"):
        solve(tmp_path / "huge.efg")


def test_what_openspiel_exports(solved):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms.gambit import export_gambit

    assert solved(export_gambit(pyspiel.load_game("kuhn_poker"))).value == pytest.approx(-1 / 18)
