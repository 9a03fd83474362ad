"""Logs of battles and tables of wins, for `rank`; and such tables given to `solve`."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hannan import InputError, rank, solve

RESULTS = [("x", "y", 0)] * 3 + [
    ("y", "x", 0),
    ("x", "y", 2),
    ("z", "y", 1),
    ("z", "y", 1),
    ("y", "z", 1),
    ("x", "z", 2),
]
SCORES = [[0, 3.5, 0.5], [1.5, 0, 2], [0.5, 1, 0]]
RATES = np.array([[0.5, 0.6, 0.7], [0.4, 0.5, 0.55], [0.3, 0.45, 0.5]])


def log(header, *words):
    return "\n".join([header, *(f"{a},{b},{words[result].format(a=a, b=b)}" for a, b, result in RESULTS)])


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "file.csv").write_text(text)
        return tmp_path / "file.csv"

    return saved


@pytest.mark.parametrize(
    "text",
    [
        log("model_a,model_b,winner", "model_a", "model_b", "tie (bothbad)"),
        log("Model A,Model B,Winner", "A", "b", "Draw").replace(",", ";"),
        log("player1,player2,winner", "{a}", "{b}", "tie").replace("y,x", "Y, X"),
        log("player1,player2,winner", "{a}", "{b}", "tie").replace("\ny,x", "\n\nｙ,x.").replace("\nx,z", "\n,,\nx,z"),
        "\n".join(["winner,model_a,model_b", *(f"{['model_a', 'model_b', 'tie'][r]},{a},{b}" for a, b, r in RESULTS)]),
        log("player_1,player_2,result", "1", "2", "tie"),
        log("White,Black,Result", "1-0", "0-1", "1/2-1/2"),
        log("home_team,away_team,outcome", "home", "away", "draw") + "\nx,x,home\nx,z,\nx,new,",
        log("model_a,model_b,winner_model_a,winner_model_b,winner_tie", "1,0,0", "0,1,0", "0,0,1"),
        log("model_a,model_b,winner,games", "a,12", "b,30", "tie,9"),
        "model_a,model_b,winner,n\nx,y,a,3\nx,y,b,1\nx,y,tie,1\ny,z,a,2\ny,z,b,1\nx,z,tie,1",
        "agent_a,agent_b,wins_a,wins_b,ties\nx,y,3,1,1\ny,z,2,1,\nz,x,0,0,1",
        "agent,opponent,wins,draws,games\nx,y,3,1,5\ny,z,2,0,3\nz,x,0,1,1",
        "agent,opponent,wins,losses,ties\nx,y,3,1,1\ny,x,1,3,1\ny,z,2,1,0\nz,y,1,2,0\nz,x,0,0,1\nx,z,0,0,1",
        "agent,opponent,wins,ties\nx,y,3,1\ny,x,1,1\ny,z,2,0\nz,y,1,0\nz,x,0,1",
        "winner,loser,tie,count\nx,y,0,3\ny,x,0,1\nx,y,1,1\ny,z,0,2\nz,y,0,1\nx,z,1,1",
        ",x,y,z\nx,0,3.5,0.5\ny,1.5,0,2\nz,0.5,1,0",
        "wins,Z,x,y\nx,0.5,-,3.5\ny,2,1.5,-\nz,-,0.5,1",
    ],
    ids=lambda text: text.partition("\n")[0],
)
def test_forms_of_the_same_battles(saved, text):
    battles = rank(saved(text), resamples=0).battles
    assert (battles.names, battles.scores.tolist()) == (("x", "y", "z"), SCORES)


def test_frames_and_columns_of_your_own():
    text = log("one,other,best", "one", "other", "tie")
    for frame in pd.read_csv(io.StringIO(text)), pl.read_csv(text.encode()):
        assert rank(frame, agents=["one", "other"], winner="best").battles.scores.tolist() == SCORES
    for labels in list("abc"), [10, 20, 30]:
        frame = pd.DataFrame(SCORES, labels, labels)
        for table in frame, frame.reset_index(), frame.rename_axis("agent"):
            assert rank(table, resamples=0).battles.scores.tolist() == SCORES


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,,0.6,0.7\nb,0.4,,0.55\nc,0.3,0.45,",
        ",a,b,c\na,0,60,70\nb,40,0,55\nc,30,45,0",
        ",a,b,c\na,50%,60%,70%\nb,,50%,55%\nc,,,50%",
        "deck;a;b;c\na;5;6;7\nb;4;5;5,5\nc;3;4,5;5",
        ",a,b,c\na,,0.5,0.6\nb,0.3,,0.55\nc,0.2,0.45,",  # the rest are ties
        "b,deck,a,c,remarks\n0.6,a,,0.7,strong\n,b,0.4,0.55,new\n0.45,c,0.3,,old",
        "model_a,model_b,win_rate\na,b,0.6\nc,a,0.3\nb,c,0.55",
    ],
)
def test_forms_of_the_same_rates(saved, text):
    ranking = rank(saved(text))
    assert (ranking.win_rates, ranking.battles.is_counted) == (pytest.approx(RATES), False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (log("model_a,model_b,winner", "model_a", "modelc", "tie"), "row 7, column 'winner': 'modelc' does not say"),
        (log("model_a,model_b,winner", "1", "0", "0.5"), "does not say who won"),
        (log("player_1,player_2,winner", "1", "2", "0"), "'0' does not say who won"),
        (
            "model_a,model_b,winner\nA,B,A\nB,A,A",
            "row 3, column 'winner': the winner could be an agent's name or a side",
        ),
        ("model_a,model_b,winner\nx,y,a\nx,,a\ny,x,b", "row 3, column 'model_b': the agent is missing"),
        ("model_a,model_b,winner\nx,x,a", "no battle between two different agents"),
        ("model_a,model_b,judge\nx,y,z", "name yours with --winner"),
        ("this,that,best\nx,y,x", "name them with --agents and --winner"),
        ("agent,opponent,wins\nx,y,3\ny,z,2", "has wins, but no losses"),
        ("agent_a,agent_b,wins_a,wins_b\nx,y,3,-1", "cannot be negative"),
        (",a,b,Average\na,,0.6,0.6\nb,0.4,,0.4", "has a column 'Average', but no such row"),
        (",a,b,Mean\na,,0.6,0.6\nb,0.4,,0.4\nMean,0.4,0.6,0.5", "'Mean' looks like a summary"),
        ("agent_a,agent_b,wins_a,wins_b\nx,y,3,1\ny,z,,2", "row 3, column 'wins_a': the count is missing"),
        (",a,b\na,0,-1\nb,1,0", "has -1 for 'a' against 'b'.*hannan solve"),
        (",a,b,c\na,,10,20\nb,10,,5\nc,20,5,", "same on both sides"),
        (",a,b,c\na,,6,7\nb,,,8\nc,,,", "could be rates or counts"),
        (",a,b\na,,1503.2\nb,14.1,", "neither win rates"),
        (
            "model_a,model_b,winner\n" + "".join(f"x,m{i},a\n" for i in range(2000)),
            "2,001 agents, and the limit is 2,000",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        rank(saved(text))


def test_solve_takes_an_empty_diagonal_as_even(saved):
    found = solve(saved(",c,a,b\na,70,,60\nb,55,40,\nc,,30,45"))
    assert (found.value, found.game.square) == (50, pytest.approx(100 * RATES))
    with pytest.raises(InputError, match=r"nothing for 'a' against 'c'.*hannan rank"):
        solve(saved(",a,b,c\na,,60,\nb,40,,55\nc,,45,"))


def test_solve_does_not_take_wins_for_payoffs(saved):
    for rows in "a,0,6,7\nb,4,0,300\nc,3,500,0", "a,,6,7\nb,4,,300\nc,3,500,", "a,0,0.6,0.7\nb,0.4,0,0.5\nc,0.3,0.5,0":
        with pytest.raises(InputError, match=r"counts or rates of wins.*hannan rank"):
            solve(saved(",a,b,c\n" + rows))
    assert solve(saved(",A2,B2,C2\n" + rows)).reached
    assert "If these are counts of wins" in repr(solve(saved(",a,b\na,0,6\nb,4,0")))
    assert solve(saved(",a,b,c\na,0,1,2\nb,1,0,1\nc,2,1,0")).value == pytest.approx(1)  # hide and seek


def test_solve_orders_agents_below_the_best_and_is_fair_to_copies():
    rates = np.array([[50, 56, 61, 53], [44, 50, 80, 90], [39, 20, 50, 85], [47, 10, 15, 50]])
    agents, names = [0, 0, 1, 2, 3], ["best", "copy", "second", "third", "worst"]
    found = solve(pd.DataFrame(rates[np.ix_(agents, agents)], names, names)[names[::-1]])
    for player in range(2):
        actions, probabilities, _ = zip(*found.ranking(player), strict=True)
        assert (list(actions[2:]), probabilities) == (names[2:], (0.5, 0.5, 0, 0, 0))
