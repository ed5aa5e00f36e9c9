"""A fit's warnings are few and worst first, and one error names every unreadable column."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.data.readers import formats


def loans(rows):
    rng = np.random.default_rng(0)
    bad = rng.random(rows) < 0.3
    return rng, pd.DataFrame({"x": rng.normal(size=rows) + bad, "bad": bad * 1})


def warnings_of(frame):
    with pytest.warns(binrules.BinrulesWarning) as caught:
        binrules.fit(frame, "bad")
    return [str(each.message) for each in caught]


@pytest.mark.parametrize("rows", [2_000, 50_000])
def test_only_what_bears_on_the_card_is_shown_worst_first(rows):
    rng, frame = loans(rows)
    for at in range(6):
        frame[f"noise{at}"] = rng.choice(["Yes", "yes"], rows)
    frame["housing"] = np.where(rng.random(rows) < 0.3 + 0.4 * frame.bad, "Rent", "rent")
    frame["later"] = rng.normal(size=rows) + 3 * frame.bad
    leak, twins = warnings_of(frame)
    assert leak.startswith("Possible leak: 'later'")
    assert "'housing'" in twins


def test_many_warnings_of_one_kind_are_one():
    rng, frame = loans(4_000)
    for at in range(6):
        frame[f"t{at}"] = (rng.normal(size=len(frame)) + frame.bad / 2).round(1).astype(str)
    (only,) = warnings_of(frame)
    assert "'t0' holds numbers as text" in only
    assert "'t1', 't2', 't3', 't4'" in only


def test_a_column_that_was_misread_and_left_out_is_named():
    rng, frame = loans(2_000)
    (only,) = warnings_of(frame.assign(term=rng.choice(["12", "n/k"], len(frame))))
    assert "'term' is" in only
    assert "read as text" in only


def test_leading_zeros_are_no_news_in_a_column_that_is_named_as_an_id(tmp_path):
    _, frame = loans(2_000)
    padded = [f"{at:08}" for at in range(len(frame))]
    frame.assign(**{"Application No": padded, "Amount": padded}).to_csv(
        tmp_path / "loans.csv", index=False
    )
    (only,) = warnings_of(tmp_path / "loans.csv")
    assert only.startswith("Column 'Amount'")
    assert "leading zero" in only


@pytest.mark.parametrize("form", ["frame", "file", "large file", "table"])
def test_one_error_names_every_unreadable_column(form, tmp_path, monkeypatch):
    rng, frame = loans(500)
    for at in range(5):
        frame[f"mixed{at}"] = [*map(str, rng.integers(1, 99, 499)), "refused"]
    frame.to_csv(tmp_path / "loans.csv", index=False)
    if form == "large file":
        monkeypatch.setattr(formats, "LARGE_BYTES", 0)
        monkeypatch.setattr(formats, "LARGE_CELLS", 0)
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE loans AS SELECT * FROM frame")
        given = {"frame": frame, "table": binrules.DatabaseTable(connection, "loans")}
        data = given.get(form, tmp_path / "loans.csv")
        with pytest.raises(binrules.BinrulesError, match="5 columns can't be read") as caught:
            binrules.fit(data, "bad", max_bins={"mixed3": 4})
    assert all(f"'mixed{at}'" in str(caught.value) for at in range(5))
