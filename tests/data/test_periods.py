import pandas as pd
import pyarrow as pa
import pytest

from binrules import BinrulesError, DataFile
from binrules.data.columns.dates import read_groups
from binrules.data.open import open_table

DAYS = ["2024-12-30", "2024-02-03"]


def groups(values, period=None):
    return read_groups(open_table({"x": values}), "x", period)


@pytest.mark.parametrize(
    "values",
    [
        DAYS,
        ["2024-12-30T23:30:00-08:00", "2024-02-03 00:10"],
        ["30/12/2024", "03/02/2024"],
        ["12/30/2024 1:05 PM", "2/3/2024"],
        ["30.12.2024", "3.2.2024"],
        ["2024/12/30", "2024年2月3日"],
        ["30 December 2024", "03-Feb-24"],
        ["Dec 30, 2024", "03FEB2024"],
        [20241230, 20240203],
        pd.to_datetime(DAYS),
        pd.to_datetime(DAYS).tz_localize("Asia/Tokyo"),
        pa.array(pd.to_datetime(DAYS).tz_localize("Asia/Tokyo")),
        pd.PeriodIndex(DAYS, freq="D"),
    ],
)
def test_spellings_of_dates(values):
    assert groups(values, "day").tolist() == DAYS


@pytest.mark.parametrize(
    ("period", "levels"),
    [
        (None, ["2024-02", "2024-12"]),
        ("week", ["2024-W05", "2025-W01"]),
        ("quarter", ["2024-Q1", "2024-Q4"]),
        ("year", ["2024"]),
    ],
)
def test_periods_are_in_time_order(period, levels):
    found = groups([*DAYS, None], period)
    assert (found.levels, found.codes[-1]) == (levels, -1)


def test_segments_are_in_order():
    assert groups([10, 9, None]).tolist() == ["10", "9", None]
    assert groups([10, 9]).levels == ["9", "10"]
    assert groups(["b", "a"]).levels == ["a", "b"]
    assert groups(pd.Categorical(["a", "c"], ["c", "b", "a"], ordered=True)).levels == ["c", "a"]


@pytest.mark.parametrize(
    ("cell", "date_format"),
    [("03/02/2024", "%d/%m/%Y"), ("45325", "excel"), ("1706918400", "epoch")],
)
def test_an_ambiguous_date_names_its_flag(tmp_path, cell, date_format):
    (path := tmp_path / "x.csv").write_text(f"x,y\n{cell},1\nNULL,2\n")
    with pytest.raises(BinrulesError, match=r"line 2.*--date-format"):
        read_groups(open_table(path), "x", "day")
    table = open_table(DataFile(path, date_format=date_format))
    assert read_groups(table, "x", "day").tolist() == ["2024-02-03", None]


@pytest.mark.parametrize(
    ("day", "never"),
    [("2024-02-13 10:00:00", "1900-01-01 00:00:00"), ("13/02/2024 9:30", "01/01/1900 00:00")],
)
def test_a_time_that_means_missing(tmp_path, day, never):
    (path := tmp_path / "x.csv").write_text(f"x,y\n{day},1\n{never},2\n{never} ,3\n")
    table = open_table(DataFile(path, na=never))
    assert read_groups(table, "x", "day").tolist() == ["2024-02-13", None, None]


def test_a_mistyped_date_is_not_a_segment():
    with pytest.raises(BinrulesError, match="'2024-02-30'"):
        groups([*DAYS, "2024-02-30"])


@pytest.mark.parametrize("day", [2**31 - 1, 1 - 2**31])
def test_an_infinite_date_is_in_no_period(day):
    with pytest.raises(BinrulesError, match="outside the years 1 to 9999"):
        groups(pa.array([0, None, day], pa.date32()))
