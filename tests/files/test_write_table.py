import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.files import check_table_path, read_table, write, write_table
from hannan.tables import Table, Text, Zoned

KEYS = ["=1+1", "@x", "'=quoted", "-5", "01", 'a,"b"\tü', "NA", None]
TIMES = np.array([*np.datetime64("2024-03-31T00", "us") + np.arange(7) * np.timedelta64(1, "h"), "NaT"], "M8[us]")
COLUMNS = {
    "time": TIMES,
    "zoned": Zoned(TIMES, TIMES + np.array([1] + [2] * 7, "m8[h]"), "Europe/Berlin"),
    "id": Text.of(KEYS),
    "step": np.arange(8) + 2**62,
    "count": np.array([7.0] * 7 + [np.nan]),
    "=it's": np.array([0.1 + 0.2, -1 / 3, 1e300, 5e-324, np.nan, -2, 0, 123456789.12345679]),
    "nothing": Text.of([None] * 8),
}


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".parquet", ".xlsx"])
def test_what_is_written_reads_back(tmp_path, suffix):
    path = tmp_path / f"it's [1]*{suffix}"
    write_table(path, COLUMNS)
    table, original = read_table(path), Table(COLUMNS)
    assert list(tmp_path.iterdir()) == [path]
    assert list(table.columns) == list(COLUMNS)
    for name in COLUMNS:
        assert table.keys(name).cells().tolist() == original.keys(name).cells().tolist()
    assert_array_equal(table.numbers("=it's"), COLUMNS["=it's"])


def test_csv_is_plain_and_holds_no_formula(tmp_path):
    columns = {"@k": Text.of(["=1+1", "-5"]), "y": np.array([-1.5, np.nan]), "Y": np.array([1.0, 2.0])}
    write_table(tmp_path / "a.csv", columns)
    assert (tmp_path / "a.csv").read_bytes() == b"'@k,y,Y\n'=1+1,-1.5,1\n-5,,2\n"


def test_xlsx_holds_no_formula(tmp_path):
    write_table(tmp_path / "a.xlsx", COLUMNS)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [sheet[cell].data_type for cell in ("F1", "C2", "F3", "A2")] == ["s", "s", "n", "d"]


@pytest.mark.parametrize(
    "time", ["2024-01-31", "2024-01-31T13:00", "2024-01-31 13:00:00+01", "2024-01-31T13:00:00.250Z", "31/1/24 1:00 PM"]
)
def test_times_are_written_as_they_were_spelled(tmp_path, time):
    content = f"time,y\n{time},1.5\n,2.5\n"
    (tmp_path / "in.csv").write_text(content)
    write_table(tmp_path / "out.csv", read_table(tmp_path / "in.csv").columns)
    assert (tmp_path / "out.csv").read_text() == content


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_disk(path, columns):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(write._WRITERS, ".csv", fill_disk)
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError, match="the disk is full"):
        write_table(tmp_path / "a.csv", COLUMNS)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_too_many_rows_for_a_sheet(tmp_path):
    with pytest.raises(InputError, match="a sheet holds 1,048,575 rows"):
        write_table(tmp_path / "a.xlsx", {"y": np.zeros(1_048_576)})


@pytest.mark.parametrize(
    ("name", "message"), [("a.doc", "End its name with .csv"), ("no/a.csv", "does not exist"), (".", "is a folder")]
)
def test_unwritable_paths(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_table_path(tmp_path / name)
