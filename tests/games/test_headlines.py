"""A game's headline says what to play."""

import pytest

import hannan
from hannan.games.report.page import game_page

DILEMMA = [[[3, 0], [5, 1]], [[3, 5], [0, 1]]]


@pytest.mark.parametrize(
    ("game", "concept", "said"),
    [
        ([[1, 2], [0, 0]], "nash", "Each player plays action 0 every time"),
        ([[2, 1], [0, 0]], "nash", "The row player plays action 0 every time; the column player plays action 1"),
        ([[3, 0], [0, 1]], "nash", "Each player plays a mix of action 1 (75.00%) and action 0 (25.00%)"),
        ([[int(i == j) for i in range(10)] for j in range(10)], "nash", "action 3 (10.00%) and 6 more"),
        (DILEMMA, "ce", "The mediator recommends (1, 1) every time"),
    ],
)
def test_the_summary_and_the_page_lead_with_it(game, concept, said):
    found = hannan.solve(game, concept=concept)
    assert game_page(found).verdict in str(found).splitlines()[1]
    assert said in game_page(found).verdict
