import datetime as dt
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.files import limits, read_table
from hannan.tables.moments import read_moments

ROWS = [["time", "id", "y"], [dt.date(2024, 1, 13), "01", 1.234], [dt.datetime(2024, 1, 14, 12), 7, 0]]


@pytest.fixture
def load(tmp_path):
    def load(edit=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        edit(book)
        book.save(tmp_path / "load.xlsx")
        return read_table(tmp_path / "load.xlsx")

    return load


def test_a_sheet_with_titles_margins_and_notes(load):
    rows = [[], ["Load"], [], *([None, *row] for row in ROWS), [], [None, "Source: RTE"]]
    table = load(Notes=[["Made on", dt.date(2024, 2, 1)]], Data=rows, Empty=[])
    assert_array_equal(table.moments("time").instant / 86_400e6, [19735, 19736.5])
    assert table.keys("id").cells().tolist() == ["01", "7"]
    assert table.numbers("y").tolist() == [1.234, 0]
    assert table.where(1, "y").endswith("load.xlsx, sheet 'Data', row 6, column 'y'")


def test_a_merged_key_fills_its_rows(load):
    assert load(lambda book: book["A"].merge_cells("B2:B3"), A=ROWS).keys("id").cells().tolist() == ["01", "01"]


def test_several_tables_are_refused_unless_hidden(load):
    with pytest.raises(InputError, match="several sheets: 'A', 'B'"):
        load(A=ROWS, B=ROWS)
    assert len(load(lambda book: setattr(book["B"], "sheet_state", "hidden"), A=ROWS, B=ROWS)) == 2


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#DIV/0!", "row 4, column 'y': '#DIV/0!' is a spreadsheet error"),
        ("#N/A", "row 4, column 'y': '#N/A' is a spreadsheet error"),
        ("2,5", "row 4, column 'y': '2,5' has another decimal mark"),
        ("=C2*2", "cell C4: the formula was never calculated"),
    ],
)
def test_bad_cells_are_not_taken_as_empty(load, cell, message):
    with pytest.raises(InputError, match=message):
        load(Data=[*ROWS, [dt.date(2024, 1, 15), "x", cell]]).numbers("y")


def test_oversized_workbooks_are_refused(load, monkeypatch):
    with pytest.raises(InputError, match="stray cells"):
        load(lambda book: book["A"].cell(1_000_000, 16_000, "x"), A=ROWS)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100)
    with pytest.raises(InputError, match="bytes unpacked"):
        load(A=ROWS)


@pytest.mark.parametrize(("start", "kind"), [(b"PK\x03\x04", "a workbook"), (b"PAR1", "Parquet")])
def test_damaged_files(tmp_path, start, kind):
    (tmp_path / "cut").write_bytes(start + bytes(50))
    with pytest.raises(InputError, match=f"cannot be read as {kind}"):
        read_table(tmp_path / "cut")


@pytest.mark.parametrize(("zone", "hours"), [("Europe/Berlin", [1, 2]), ("UTC", [0, 0]), ("-03:30", [-3.5, -3.5])])
def test_parquet(tmp_path, zone, hours):
    columns = {
        "time": pd.date_range("2024-03-31", periods=2, freq="h", tz="UTC").tz_convert(zone),
        "Japan": pd.array([1, None], "Int64"),
        'a "b"': [Decimal("1.5"), None],
        "id": [2**62 + 1, 7],
        "kind": pd.Categorical(["01", None]),
        "nothing": [None, None],
        "nested": [[1], [2]],
    }
    pd.DataFrame(columns, index=pd.date_range("2024-01-13", periods=2)).to_parquet(tmp_path / "a[1].parquet")
    table = read_table(tmp_path / "a[1].parquet")
    moments = table.moments("time")
    assert list(table.columns) == ["", *columns]
    assert_array_equal((moments.wall - moments.instant) / 3600e6, hours)
    assert_array_equal(table.moments("").instant / 86_400e6, [19735, 19736])
    assert_array_equal(table.numbers("Japan"), [1, np.nan])
    assert_array_equal(table.numbers('a "b"'), [1.5, np.nan])
    assert np.isnan(table.numbers("nothing")).all()
    assert table.keys("id").cells().tolist() == [str(2**62 + 1), "7"]
    assert table.keys("kind").cells().tolist() == ["01", None]


@pytest.mark.filterwarnings("ignore::FutureWarning")  # business days
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "B", "D", "h", "15min", "s"]
)
def test_parquet_periods_are_their_first_moments(tmp_path, frequency):
    periods = pd.period_range("1969-11-05", periods=30, freq=frequency)
    pd.DataFrame({"period": periods.insert(3, pd.NaT)[:-1]}, periods).to_parquet(tmp_path / "p.parquet")
    columns = read_table(tmp_path / "p.parquet").columns
    assert_array_equal(columns[""], periods.start_time.to_numpy())
    assert_array_equal(columns["period"], periods.insert(3, pd.NaT)[:-1].start_time.to_numpy())


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, lambda f, path: pl.from_pandas(f).write_parquet(path)])
def test_parquet_keeps_names_durations_and_each_zone(tmp_path, write):
    noon = pd.to_datetime(["2024-01-01 12:00"] * 2, utc=True)
    frame = pd.DataFrame({"ets": 1.0, "list": [[1], [2]], "ETS": 2.0, "took": pd.to_timedelta(["90min", None])})
    write(frame.assign(a=noon.tz_convert("Asia/Tokyo"), b=noon.tz_convert("Europe/Paris")), tmp_path / "p.parquet")
    table = read_table(tmp_path / "p.parquet")
    assert list(table.columns) == ["ets", "list", "ETS", "took", "a", "b"]
    assert table.keys("took").cells().tolist() == ["1:30:00", None]
    assert [table.moments(name).wall[0] / 3600e6 % 24 for name in "ab"] == [21, 13]


def test_parquet_with_nameless_series_and_times(tmp_path):
    one = pd.DataFrame({"y": [1.0, 2.0]}, pd.date_range("2024-01-01", periods=2))
    pd.concat({"u": one, "v": one}).to_parquet(tmp_path / "p.parquet")
    table = read_table(tmp_path / "p.parquet")
    assert (list(table.columns), table.looks_dated("")) == (["series", "", "y"], True)


def test_a_day_may_end_with_a_duration(load):
    day = dt.date(2024, 1, 1)
    table = load(Data=[["day", "hour", "y"], [day, dt.time(23), 1], [day, dt.timedelta(1), 2]])
    assert_array_equal(np.diff(read_moments(table, "day", None, "hour").instant), [3600e6])


def test_formulas_of_an_xls_file_that_were_never_calculated(tmp_path):
    record = b"\x06\0\x19\0\x04\0\x01\0\x11\0\x03\0\0\0\0\0\xff\xff" + bytes(6) + b"\x03\0"
    for tokens, message in (
        (b"\x1e\x07\0", "row 5: a formula was never"),
        (b"\x17\0\0", "cannot be read as a workbook"),
    ):
        (tmp_path / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0" + record + tokens)
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "old.xls")
