import gzip
import io
import subprocess
import sys
import tempfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.files import delimited_clean, duck, limits, read, read_table
from hannan.tables import Stamps

CLEAN = """\
time,series,y,gbm
2024-01-13,01,1200.5,-3
2024-01-14,NA,7,
2024-01-15,Zürich,,2.25
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
TYPED = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bom": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "titles": ("Load, in MW\n\nExported by,Ann\n\n" + CLEAN).replace("\n", "\r\n"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "written by R": CLEAN.replace(",,", ",NA,"),
}
UNTIDY = {
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": GERMAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",1200.5,", ', "1,200.5" ,'),
    "thousands points": GERMAN.replace("1200", "1.200"),
    "unicode minus": CLEAN.replace(",-3", ",−3"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("gbm,", "gbm"),
    "bare separators": CLEAN + ",,,\n,,,\n",
    "footnotes": CLEAN + "\nSource: RTE, 2024\n* provisional\n",
    "padded footnote": CLEAN + "Provisional figures,,,\n",
    "dashes": CLEAN.replace("gbm\n", "gbm\n-,-,-,-\n"),
    "group names": ",,Outcome,Models\n" + CLEAN,
    "header case": CLEAN.replace("time,series,y", "Time, SERIES ,Y"),
    "other dates": CLEAN.replace("2024-01-13", "13 Jan 2024"),
}


@pytest.fixture
def load(tmp_path):
    def load(content, name="load.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return load


@pytest.fixture(params=["direct", "staged"])
def one_pass(request, monkeypatch):
    """Forbid the slow way, and make a small file count as long: most of it lies past the head."""
    monkeypatch.setattr(read, "read_delimited", None)
    monkeypatch.setattr(delimited_clean, "_HEAD_BYTES", 256)
    if request.param == "staged":
        monkeypatch.setattr(duck, "_FEW_ROWS", 0)


def assert_is_clean(table):
    assert len(table.columns) == 4
    assert_array_equal(table.moments("time").instant / 86_400e6, [19735, 19736, 19737])
    assert table.keys("series").cells().tolist() == ["01", "NA", "Zürich"]
    assert_array_equal(table.numbers("y"), [1200.5, 7, np.nan])
    assert_array_equal(table.numbers("gbm"), [-3, np.nan, 2.25])


@pytest.mark.usefixtures("one_pass")
@pytest.mark.parametrize("variant", TYPED)
def test_clean_files_take_one_typed_pass(load, variant):
    table = load(TYPED[variant])
    assert_is_clean(table)
    assert isinstance(table.columns["time"], Stamps)
    assert table.numbers("y") is table.columns["y"]


@pytest.mark.parametrize("variant", TYPED | UNTIDY)
def test_variants_give_the_clean_table(load, variant, monkeypatch):
    assert_is_clean(load((TYPED | UNTIDY)[variant]))
    monkeypatch.setattr(read, "read_clean", lambda *_: None)
    assert_is_clean(load((TYPED | UNTIDY)[variant]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("time,y\n", "no rows of data"),
        (CLEAN.partition("\n")[2], "row 1 holds data .* Add a row of names"),
        ("1.5\n2.5\n", "row 1 holds data"),
        (CLEAN.replace("gbm", "y"), "row 1: 2 columns are named 'y'"),
        (CLEAN.replace("gbm", ""), "row 2: '-3' stands in column 4, which has no name"),
        (CLEAN.replace("1200.5", "1,200.5"), "row 2 .* has 5 cells, but the header in row 1 has 4"),
        (CLEAN.replace(",7,", ",7,5,"), "row 3 .* has 5 cells"),
        (CLEAN.replace(",7,", ",7"), "row 3 .* has 3 cells"),
        ("id,time,y\nabc,2024-01-01,1\nabc,2024-", "row 3 .* has 2 cells"),
        (CLEAN.replace("NA", '"NA'), "row 3: a quote mark"),
        (CLEAN + CLEAN, "row 5 repeats the column names"),
        (CLEAN.replace("gbm\n", "gbm\n,,MW,MW\n"), "row 2 holds units"),
        (CLEAN + "Total,,1207.5,-0.75\n", "row 5, column 'time': 'Total' marks a row of totals"),
        (CLEAN + ",Average,603.75,-0.375\n", "row 5, column 'series': 'Average' marks a row of totals"),
        ("step,y,a\n1,2,3\n2,4,5\n3,6,8\n,12,16\n", "row 5 holds the sums"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "is not text"),
        (CLEAN.encode("utf-16-le"), "is not text"),
        (CLEAN.encode("utf-16")[:-1], "is not text"),
        ("y,東京、大阪\n1,2\n".encode("cp932"), "is not text"),
    ],
)
def test_broken_layouts_are_refused(load, content, message):
    with pytest.raises(InputError, match=rf"load\.csv.*{message}"):
        load(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "€", "µ", "Š", "Málaga", "“ÉTÉ”", "\x1b[32mm²"])
def test_one_name_is_enough_to_show_the_encoding(load, monkeypatch, name, encoding):
    monkeypatch.setattr(read, "read_clean", lambda *_: None)
    assert list(load(f"y,{name}\r1,2\r".encode(encoding)).columns) == ["y", name]


def test_a_series_may_be_called_total(load):
    assert len(load("time,id,y,a\n" + "2024-01-01,x,1,2\n" * 3 + "2024-01-01,Total,3,6\n")) == 4


def test_a_last_row_with_only_a_time_is_kept(load):
    assert len(load(CLEAN + "16 Jan 2024,,,\n")) == 4


def long_file(last_row):
    return "Title\ntime,y,a\n\n" + "2024-01-01T00:00,1.5,2\n" * 100 + last_row + "\n"


@pytest.mark.usefixtures("one_pass")
@pytest.mark.parametrize("cell", ["12.O", "#DIV/0!", "inf", "1e", "1.2.3", "0x10", "1 2", "2024-01-01"])
def test_a_late_typo_stops_only_its_own_column(load, cell):
    table = load(long_file(f"2024-01-01T01:00,{cell},3"))
    assert table.numbers("a")[-1] == 3
    with pytest.raises(InputError, match="row 104, column 'y'"):
        table.numbers("y")


@pytest.mark.usefixtures("one_pass")
def test_a_late_empty_marker_keeps_the_column_typed(load):
    assert_array_equal(load(long_file("2024-01-01T01:00,NA,3")).columns["y"][-2:], [1.5, np.nan])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-01T01:00,12_5,3", "'12_5' is not a number"),
        ("2024-01-01T01:00,1,5,3", "has 4 cells"),
        ("2024-01-01T01:00,1,5,", "has 4 cells"),
        ("2024-01-01T01:00,1", "has 2 cells"),
        ("2024-01-01T01:00Z,1,3", "no UTC offset"),
        ("01/02/03,1,3", "--dayfirst"),
        ("202-01-01T01:00,1,3", "is not a date"),
    ],
)
def test_late_faults_that_duckdb_might_forgive(load, monkeypatch, row, message):
    monkeypatch.setattr(delimited_clean, "_HEAD_BYTES", 256)

    def use():
        table = load(long_file(row))
        return table.moments("time"), table.numbers("y")

    with pytest.raises(InputError, match=message):
        use()


@pytest.mark.usefixtures("one_pass")
def test_offsets_are_kept(load):
    table = load("time,my_id,y\n2024-10-27 02:00:00+02:00,a_1,1\n,a_1,2\n2024-10-27 02:00:00+01:00,,3\n")
    moments = table.moments("time")
    assert_array_equal((moments.wall - moments.instant) / 3600e6, [2, np.nan, 1])
    assert table.keys("my_id").cells().tolist() == ["a_1", "a_1", None]


def test_keys_stay_as_typed(load):
    table = load("Shop,zip,barcode,y\n1.10,01,12345678901234567,1\n1.1,1,12345678901234568,2\n", text=["shop", "other"])
    assert [len(table.keys(name).labels) for name in table.columns] == [2, 2, 2, 2]


def test_the_file_settles_a_grouped_number_or_it_is_refused(load):
    assert load('y,a\n"1,234",2.5\n').numbers("y") == [1234]
    assert load("y;a\n1.234;2,5\n").numbers("y") == [1234]
    for content in ('y,a\n"1,234",2\n', "y;a\n1.234;2\n"):
        with pytest.raises(InputError, match="ambiguous"):
            load(content).numbers("y")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",y,a\n0,1,2\n1,3,4\n", ["", "y", "a"]),
        ("time,y,0.1,0.9\n1,2,3,4\n", ["time", "y", "0.1", "0.9"]),
        ("t;load, MW;gbm, MW\n1;2,5;3,5\n", ["t", "load, MW", "gbm, MW"]),
        ("value\n1.5\n\n2.5\n", ["value"]),
        ("time,y,,\n1,2,,\n2,3,,check this\n", ["time", "y"]),
        ('y,"it\'s ""a""",Y\n1,2,3\n', ["y", 'it\'s "a"', "Y"]),
        ('"load\n(MW)",a\n1,2\n', ["load\n(MW)", "a"]),
    ],
)
def test_headers(load, content, names):
    assert list(load(content).columns) == names


@pytest.mark.usefixtures("one_pass")
def test_wide_tables(load):
    table = load(
        ",".join(f"m{i}" for i in range(300)) + ("\n" + ",".join(map(str, range(300)))) * 2 + "\n" + "1," * 299
    )
    assert_array_equal(table.numbers("m299"), [299, 299, np.nan])


@pytest.mark.usefixtures("one_pass")
def test_file_names_are_literal(load):
    load("y\n9\n", "y=2/a1'b.csv")
    assert load("y\n1\n", "y=2/a[1]'*.csv").numbers("y") == [1]


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TYPED["blank lines"].encode())))
    table = read_table("-")
    assert_is_clean(table)
    assert table.where(2) == "standard input, row 7"


@pytest.fixture
def temporary_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.usefixtures("one_pass")
@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("ending", ["", "\n", "\n\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_row_numbers_outlast_the_unpacked_copy(load, monkeypatch, temporary_folder, newline, ending, piped):
    monkeypatch.setattr(delimited_clean, "_BLOCK_BYTES", 5)
    content = 'Title\n\nid,y\na,1\n\n\n"b\n\nc\nd",2\n5" pipe,3\n\ne,4' + ending
    packed = gzip.compress(content.replace("\n", newline).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    table = read_table("-") if piped else load(packed)
    assert not list(temporary_folder.iterdir())
    assert list(map(table.row_number, range(len(table)))) == [4, 7, 11, 13]


def test_a_line_break_within_a_number_shifts_no_row(load):
    assert load('id,y\na,"1\n"\nb,2\n').row_number(1) == 4


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        (gzip.compress(CLEAN.encode())[:-9], "cannot be read"),
        (gzip.compress(b"time,y\n"), "no rows"),
        (gzip.compress(CLEAN.encode() * 100), "more than 1,000 bytes"),
    ],
    ids=["cut short", "no rows", "too large"],
)
def test_a_refused_file_leaves_no_copy(load, monkeypatch, temporary_folder, packed, message):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InputError, match=message):
        load(packed)
    assert not list(temporary_folder.iterdir())


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "COLUMNS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="more than 3"):
        load(CLEAN)


def test_reading_and_writing_load_no_frame_library(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    script = """
import pathlib, sys
from hannan.files import duck, read_table, write_table
for duck._FEW_ROWS in (100, 0):
    for name in ("b.csv", "b.parquet"):
        write_table(pathlib.Path(name), read_table("a.csv").columns)
        read_table(name)
assert not {"pandas", "polars", "pyarrow", "numba", "narwhals", "bs4"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def reading(table, name):
    """All that a column means to its readers, whatever the order of its rows."""
    try:
        numbers = np.sort(table.numbers(name)).round(9).astype(str).tolist()
    except InputError as error:
        numbers = str(error).partition(": ")[2]
    return table.looks_numeric(name), table.looks_dated(name), len(table.keys(name).labels), numbers


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        *[("1", odd) for odd in ("01", " 01", '"01"', "12345678901234567891", "+-1", "-2", "1e3", "NA", "1.5", "x")],
        *[("1.5", odd) for odd in ("+-1", "1_0", "01")],
        ("", "007"),
        ("991", "1.034"),
        ("1.034", "991"),
        ("1.034", '"2,5"'),
        ('"1,034"', "2.5"),
        ("10.2024", "01.2025"),
    ],
)
def test_where_a_cell_stands_changes_nothing(load, monkeypatch, separator, usual, odd):
    monkeypatch.setattr(delimited_clean, "_HEAD_BYTES", 256)
    found = []
    for place in (0, 401, 500):
        cells = [usual] * place + [odd] + [usual] * (500 - place)
        table = load("".join(f"{a}{separator}{b}\n" for a, b in [("a", "b"), *((cell, "1.234") for cell in cells)]))
        found.append([reading(table, name) for name in "ab"])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize(("separator", "mark"), [",.", "\t.", ";,"])
def test_thousands_among_smaller_numbers_are_asked_about(load, separator, mark):
    def read(*cells):
        return load(f"t{separator}y\n" + "".join(f"7{separator}{c.replace('.', mark)}\n" for c in cells)).numbers("y")

    for cells in (["991", "1.034", "1.002"], ["1.000", "870", "12.400", "25.310", "48.002"], ["-991", "-1.034"]):
        with pytest.raises(InputError, match="ambiguous beside"):
            read(*cells)
    for cells in (
        ["1.034", "2", "0", "3.125"],
        ["991", "987.125", "1.034"],
        ["991", "1.034", "2.5"],
        ["991", "1.0340"],
    ):
        assert read(*cells).tolist() == list(map(float, cells))


def test_earlier_files_settle_what_this_one_leaves_open(load):
    earlier = load("day\ty\n13/01/2024\t1.204,5\n").conventions(["day"])
    assert earlier == (",", True)
    table = load("day\ty\n02/03/2024\t1.204\n", earlier=earlier)
    assert (table.numbers("y")[0], table.moments("day").wall[0]) == (
        1204,
        np.datetime64("2024-03-02", "us").astype(int),
    )
    assert load("day\ty\n03/14/2024\t1.25\n", earlier=earlier).conventions(["day"]) == (".", False)


def test_a_very_long_cell(load):
    assert load(f"y,note\n1,{'x' * 3_000_000}\n2,\n").numbers("y").tolist() == [1, 2]
