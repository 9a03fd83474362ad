"""Games in files and frames."""

import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from hannan import InputError, solve
from hannan.files.read import read_table
from hannan.games.readers.sources import as_game

MATRIX = np.array([[3, -1.5, 0], [-2, 4, 1]])
FRAME = pd.DataFrame(MATRIX, ["up", "down"], ["left", "mid", "right"])
OPENING = 'NFG 1 R "title" { "Ann" "Bob" } '
PAIRS = [[[1, 3, 5], [2, 0, 0.5]], [[-1, -3, 50], [-2, 0, -0.25]]]


@pytest.fixture
def saved(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    "rest",
    [
        "{ 2 3 }\n1 -1 2 -2 3 -3 0 0 5 5e1 1/2 -.25",
        '{2 3} "a comment\r\nwith { braces }" 1 -1 2 -2 3 -3 0 0 5 50 0.5 -1/4\r\n',
        '{{"1" "2"}{"" "" ""}} {{"a" 2, -2}{"" 1 -1}{"" 1/2,-1/4}{"" 3, -3}{"" 5, 50}} 2 1 4 0 5 3',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_versions_of_nfg_vary_the_first_player_fastest(saved, rest, encoding):
    game = as_game(saved("game.NFG", (OPENING + rest).encode(encoding)))
    assert game.payoffs.tolist() == PAIRS
    assert (game.players, game.actions) == (("Ann", "Bob"), (("1", "2"), ("1", "2", "3")))


def test_nfg_with_three_players_and_awkward_labels(saved):
    labels = r'{ { "say \"é\"" "a, {b}" } { "x" "x" "x" } { "c:\d" "" } }'
    game = as_game(saved("game.nfg", f'NFG 1 D "" {{ "" "" "" }} {labels} ' + " ".join(map(str, range(36)))))
    assert game.actions == (('say "é"', "a, {b}"), ("x", "x (2)", "x (3)"), ("c:\\d", "2"))
    assert game.payoffs[2, 1, 2, 1] == 2 + 3 * (1 + 2 * (2 + 3 * 1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: expected the opening `NFG 1 R` but found the end"),
        ('NFG 1 R "title', "expected a text in quotes"),
        ('NFG 1 R "" { "alone" } { 1 } 0', "names 1 players"),
        (OPENING + "{ 2 } 1 2", r"with \[2\] strategies"),
        (OPENING + "{ 1 2 } 1 2 3", "ends after 3 of its 4 payoffs"),
        (OPENING + "{ 1 1 } 1,5 2,5", "expected the end of the file, after 2 payoffs"),
        (OPENING + "{ 1 1 }\n\n1 nan", "line 3: expected a payoff.*'nan'"),
        (OPENING + "{ 1 1 } 1 1/0", "expected a payoff.*'1/0'"),
        (OPENING + "{ 1 1 } 1 1e999", "the payoff of Bob is inf"),
        (OPENING + "{ 99999 99999 } 1 1", "500,000,000 payoffs"),
        (OPENING + '{ 1 1 } { { "" 1 2 3 } } 1', "} after an outcome's 2 payoffs"),
        (OPENING + '{ 1 1 } { { "" 1 2 } } 2', "whole number up to 1 but found '2'"),
    ],
)
def test_faults_in_nfg_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        as_game(saved("game.nfg", content))


def test_arrays(tmp_path):
    np.save(tmp_path / "one.npy", np.asfortranarray(MATRIX))
    np.savez_compressed(tmp_path / "one.npz", anything=MATRIX)
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csc_array(MATRIX))
    for name in ("one.npy", "one.npz", "sparse.npz"):
        assert as_game(tmp_path / name).payoffs[0].tolist() == MATRIX.tolist()
    np.savez(tmp_path / "two.npz", seller=PAIRS[0], buyer=PAIRS[1])
    game = as_game(tmp_path / "two.npz")
    assert (game.players, game.payoffs.tolist()) == (("seller", "buyer"), PAIRS)


def test_faults_in_arrays_are_named(tmp_path, saved):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|i1", "fortran_order": False, "shape": (10**5, 10**5)})
    saved("huge.npy", header.getvalue())
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("a.npy", header.getvalue())
    np.save(tmp_path / "ragged.npy", np.array([[1], [1, 2]], object))
    np.savez(tmp_path / "unlike.npz", a=MATRIX, b=MATRIX.T)
    np.savez(tmp_path / "overrun.npz", format="csr", shape=(1, 2), data=[1.0], indices=[7], indptr=[0, 1])
    np.save(tmp_path / "cut.npy", MATRIX)
    saved("cut.npy", (tmp_path / "cut.npy").read_bytes()[:-8])
    saved("text.npy", "1,2\n3,4\n")
    messages = {"huge.npy": "the limit", "huge.npz": "the limit", "ragged.npy": "ragged", "unlike.npz": "'b' of shape"}
    messages |= dict.fromkeys(["cut.npy", "text.npy", "absent.npy"], "cannot be read") | {"a.efg": "cannot be read"}
    messages["overrun.npz"] = "not a valid sparse matrix"
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            as_game(tmp_path / name)


def test_tables_and_frames_keep_their_labels(tmp_path, saved):
    FRAME.to_excel(tmp_path / "game.xlsx")
    FRAME.to_parquet(tmp_path / "game.parquet")
    german = saved("german.csv", "Spiel 1\n\n" + FRAME.rename_axis("Zeile").to_csv(sep=";", decimal=","))
    files = tmp_path / "game.xlsx", tmp_path / "game.parquet", german, saved("game.csv", FRAME.to_csv())
    for source in (*files, FRAME, FRAME.reset_index(), pl.from_pandas(FRAME.reset_index())):
        game = solve(source).game
        assert (game.actions, game.payoffs[0].tolist()) == ((("up", "down"), tuple(FRAME)), MATRIX.tolist())


@pytest.mark.parametrize(
    ("content", "rows", "columns"),
    [
        (",0,1\n0,5,6\n1,7,8\n", ("0", "1"), ("0", "1")),
        (",1,2\n01,5,6\n1.0,7,8\n", ("01", "1.0"), ("1", "2")),
        ("bid,1,2\n1,5,6\n2,7,8\n", ("1", "2"), ("1", "2")),
        ("model,2023,2024\na,5,6\nb,7,8\n", ("a", "b"), ("2023", "2024")),
        ("Prices\n\nmodel,2024,2023,\na,5,6,\nb,7,8,\n", ("a", "b"), ("2024", "2023")),
        ("day,2024-01-01,2024-01-02\na,5,6\nb,7,8\n", ("a", "b"), ("2024-01-01", "2024-01-02")),
        (",a,b\nNA,5,6\nEU,7,8\n", ("NA", "EU"), ("a", "b")),
        (",a,b\nx,5,6\nx,7,8\n", ("x", "x (2)"), ("a", "b")),
    ],
)
def test_labels_that_look_like_values(saved, content, rows, columns):
    game = as_game(saved("game.csv", content))
    assert (game.actions, game.payoffs[0].tolist()) == ((rows, columns), [[5, 6], [7, 8]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b\na,-,0.4\nb,0.6,0.5\n", "row 2, column 'a': the payoff is missing.*even match"),
        (",a,b\nx,1,2\ny,3,NaN\n", "row 3, column 'b': the payoff is missing"),
        (",a,b\nx,1,2\ny,3\n", "row 3.*has 2 cells"),
        (",a,b\nx,1,2\ny,3,four\n", r"row 3, column 'b'.*Correct it\.$"),
        (",a,b\nx,1,2\ny,3,inf\n", r"Put a finite number there\.$"),
        (",a,b\nx,1,2\ny,3,#REF!\n", r"Mend the formula\.$"),
        ("rock,0,-1,1\npaper,1,0,-1\nscissors,-1,1,0\n", "Add a row of names.*empty the cell 'rock'"),
        ("low,5,8,9\nmid,4,7,7\nhigh,2,6,12\n", "Add a row of names"),
        ("a,b\n1,2\n3,4\n", "where the rows' labels should be"),
        ("1,2\n3,4\n", "Add a row of names"),
        (",a,b,Average\na,1,3,2\nb,3,5,4\n", "column 'Average' looks like a summary"),
        (',c,d\nc,"3,3","0,5"\nd,"5,0","1,1"\n', "only the row player's payoffs"),
        (";c;d\nc;(3, 3);(0, 5)\nd;(5, 0);(1, 1)\n", "only the row player's payoffs"),
    ],
)
def test_faults_in_tables_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        as_game(saved("game.csv", content))


def test_only_a_game_may_name_its_columns_by_numbers_beside_a_word(saved, tmp_path):
    path = saved("bids.csv", "Bid,10,20,30\nlow,5,8,9\nhigh,2,6,12\n")
    pd.read_csv(path).rename(columns=lambda name: int(name) if name.isdigit() else name).to_excel(
        tmp_path / "bids.xlsx", index=False
    )
    for source in (path, tmp_path / "bids.xlsx"):
        found = solve(source)
        assert (found.actions, found.value) == ((("low", "high"), ("10", "20", "30")), 5)
        with pytest.raises(InputError, match=r"Add a row of names above it\.$"):
            read_table(source)


DECKS = pd.DataFrame([[50, 40, 80], [60, 50, 45], [20, 55, 50]], list("ABC"), list("ABC"))


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, [51, 58, 44]) for name in ("Win rate", "win_rate", "Win %", "Games played", "Avg. WR", "Elo")),
        ("Schnitt", [57, 52, 42]),
        ("Schnitt", [60, 52.5, 37.5]),
    ],
)
def test_a_summary_beside_a_square_table_is_refused(saved, name, values, place):
    table = DECKS.copy()
    table.insert(place, name, values)
    for kind, frame in (("column", table), ("row", table.T)):
        for source in (frame, saved("rates.csv", frame.rename_axis("deck").to_csv())):
            with pytest.raises(InputError, match=f"{kind} '{name}' looks like a summary"):
                solve(source)


def test_an_extra_action_is_no_summary():
    assert solve(DECKS.assign(**{"All in": [10, 20, 30]})).game.shape == (3, 4)
    assert solve(DECKS.rename(index={"C": "Field"}, columns={"C": "Field"})).game.shape == (3, 3)
    cycle = pd.DataFrame([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], list("ABC"), list("ABC"))
    assert solve(cycle.assign(draw=0)).game.shape == (3, 4)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_with_numbers_for_labels(kind):
    payoffs = {"1": [5, 8, 9], "2": [9, 6, 4], "3": [7, 7, 5]}
    for first in ({"bid": [1, 2, 3]}, {"bid": [1.0, 2.0, 3.0]}, {"Unnamed: 0": [0, 1, 2]}, {"": [4, 9, 7]}):
        assert solve(kind(first | payoffs)).game.payoffs[0].T.tolist() == list(payoffs.values())
    for doubtful in ({"bid": [4, 9, 7]} | payoffs, {"price": [10, 20, 30], "low": [5, 8, 9], "high": [9, 6, 4]}):
        with pytest.raises(InputError, match="could be the rows' labels"):
            solve(kind(doubtful))
    assert solve(kind({"low": [5, 8, 9], "high": [9, 6, 4]})).game.shape == (3, 2)


def test_payoffs_that_happen_to_match_the_names_stay_payoffs():
    matrix = [[1, 5, 6], [2, 7, 8]]
    for frame in (pd.DataFrame(matrix), pd.DataFrame(matrix, ["up", "down"], ["pass", 1, 2])):
        assert solve(frame).game.payoffs[0].tolist() == matrix


@pytest.mark.parametrize(
    "content",
    [
        "Paper,1,0,-1\nRock,0,-1,1\nScissors,-1,1,0\n",
        "A,50,55,72\nB,45,50,55\nC,28,45,50\n",
        "A,1,2,3,4\nB,5,6,7,8\nC,9,8,7,6\n",
    ],
)
def test_a_first_row_of_payoffs_is_not_taken_for_a_header(tmp_path, content):
    (tmp_path / "game.csv").write_text(content)
    with pytest.raises(InputError, match=r"holds data .* where the column names should be"):
        solve(tmp_path / "game.csv")
