"""Columns of dates are left out of a fit, and codes that resemble dates are not."""

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.data.columns.dates import read_groups
from binrules.data.open import open_table

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

DAYS = pd.date_range("2019-01-03", periods=60, freq="17D")


@pytest.fixture(params=["frame", "file"])
def fit_with(request, tmp_path):
    """Fit a card on data in which the first of the values is by far the riskiest."""

    def fit(values):
        random = np.random.default_rng(0)
        picks, age = random.integers(len(values), size=2000), random.integers(20, 70, 2000)
        bad = random.random(2000) < 0.4 * (picks == 0) + 0.008 * (70 - age)
        data = pd.DataFrame({"x": np.array(values, object)[picks], "age": age, "bad": bad})
        if request.param == "file":
            data.to_csv(tmp_path / "loans.csv", index=False)
            data = tmp_path / "loans.csv"
        return binrules.fit(data, "bad")

    return fit


@pytest.mark.parametrize(
    "values",
    [
        ["1.2.10", "1.3.11"],
        ["1.2.10", "1.10.12", "2.1.14", "13.2.10"],
        ["1-2-10", "1-3-11", "2-1-10"],
        ["2020.1.3", "2020.2.1", "2021.3.2"],
        ["2020.1", "2020.1.3", "2021.2"],
        ["10.1.2.10", "10.1.3.11", "192.168.1.20"],
        ["10-12", "1-3", "4-9"],
        ["20-45-77", "40-11-62", "30-96-26"],
        ["2019-20", "2020-21", "2021-22"],
        ["Mark 12", "Mark 14"],
    ],
    ids=lambda values: values[-1],
)
def test_codes_are_categories(fit_with, values):
    assert fit_with(values).feature("x").kind == "categorical"
    assert read_groups(open_table({"x": values}), "x").levels == sorted(values)


@pytest.mark.parametrize(
    "values",
    [
        *(
            list(DAYS.strftime(form))
            for form in (
                *("%Y-%m-%d", "%Y.%m.%d", "%Y/%m", "%d.%m.%y", "%m-%d-%y", "%m/%d/%y", "%m.%d.%Y"),
                *("%b-%y", "%d%b%y", "%y-%m-%d", "%d.%m.%y %H:%M", "%Y-%m-%d %H:%M:%S EST"),
            )
        ),
        [f"{day.day}.{day.month}.{day:%y}" for day in DAYS],
        [f"{day.year}.{day.month}.{day.day}" for day in DAYS],
        [f"{day.year}.{day.month}.1" for day in DAYS],
        ["01.02.10", "01.03.10"],
        ["1/2/10", "1/3/11"],
        [*DAYS.strftime("%Y-%m-%d"), "2020-02-30"],
    ],
    ids=lambda values: values[-1],
)
def test_dates_are_left_out(fit_with, values):
    dropped = fit_with(values).evidence.dropped
    assert [(each.name, each.reason) for each in dropped] == [("x", "a date")]


def test_the_same_instants_fall_on_each_columns_own_days():
    instants = pd.date_range("2024-01-31 20:00", periods=2, tz="UTC")
    in_tokyo = instants.tz_convert("Asia/Tokyo")
    table = open_table(pd.DataFrame({"utc": instants, "local": in_tokyo}).astype(object))
    assert table.dates("utc").astype(str).tolist() == ["2024-01-31", "2024-02-01"]
    assert table.dates("local").astype(str).tolist() == ["2024-02-01", "2024-02-02"]


def test_a_list_among_dates_is_refused_by_name():
    table = open_table(pd.DataFrame({"opened": ["2024-01-31", [2024, 1, 31]]}))
    with pytest.raises(binrules.DataError, match=r"'opened' must be dates, but has \[2024"):
        table.dates("opened")
