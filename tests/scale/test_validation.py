"""Fairness, cut-offs, migration and recourse give the same wherever the rows live."""

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest

import binrules
from tests.engines import on_every_engine
from tests.scale.rows import frame, loaded

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

SIZE = 900


@pytest.fixture(scope="module")
def columns():
    random = np.random.RandomState(0)
    x, y = random.normal(size=(2, SIZE)).round(2)
    bad = random.random_sample(SIZE) < 1 / (1 + np.exp(1 + 2 * x + y))
    days = np.datetime64("2025-01-01") + random.randint(9, size=SIZE)
    return {
        "serial": ("bigint", list(range(SIZE))),
        "customer": ("bigint", random.randint(300, size=SIZE).tolist()),
        "day": ("text", days.astype(str).tolist()),
        "x": ("double", x.tolist()),
        "y": ("double", y.tolist()),
        "amount": ("bigint", random.randint(100, 900, SIZE).tolist()),
        "side": ("text", random.choice(["a", "b", None], SIZE).tolist()),
        "w": ("double", (random.randint(1, 9, SIZE) / 4).tolist()),
        "bad": ("bigint", [None if at % 10 == 0 else int(each) for at, each in enumerate(bad)]),
    }


@pytest.fixture(scope="module")
def card(columns):
    fitted = binrules.fit(
        frame(columns),
        "bad",
        features=["x", "y"],
        weight="w",
        segments=[{"name": "small", "when": "amount < 500"}, {"name": "large"}],
        policy=[
            {"when": "amount > 850", "decision": "decline", "code": "P1"},
            {"when": "amount < 130", "decision": "approve", "code": "P2"},
        ],
        bands=["decline", 520, "approve"],
    )
    return binrules.calibrate(fitted, frame(columns), rate=0.2).spec


def assert_same(card, columns, rows):
    def tables(data):
        moving = {"id_column": "customer", "date_column": "day"}
        found = binrules.evaluate(card, data, group="side", **moving)
        yield from map(found.to_frame, ("fairness", "fairness by feature", "migration"))
        yield binrules.cutoff(card, data, gain=90, loss="amount").to_frame()
        routes = binrules.recourse(card, data, {"x": "up", "amount": "any"}, id_column="serial")
        yield routes.to_frame("moves").astype({"row": int})

    for ours, theirs in zip(tables(frame(columns)), tables(rows), strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


@on_every_engine
def test_a_database_gives_the_same(engine, card, columns):
    with loaded(engine, columns) as rows:
        assert_same(card, columns, rows)


def test_a_large_file_gives_the_same(card, columns, as_large, tmp_path):
    pyarrow.csv.write_csv(frame(columns), tmp_path / "rows.csv")
    as_large(lambda: assert_same(card, columns, tmp_path / "rows.csv"))


def test_long_ids_in_a_large_file_must_be_read_as_text(card, columns, as_large, tmp_path):
    long = {"customer": ("bigint", [10**18 + each for each in columns["customer"][1]])}
    pyarrow.csv.write_csv(frame(columns | long), path := tmp_path / "rows.csv")

    def moves(rows):
        return binrules.evaluate(card, rows, id_column="customer", date_column="day").migration

    with pytest.raises(binrules.BinrulesError, match="too long to tell apart"):
        as_large(lambda: moves(path))
    as_text = as_large(lambda: moves(binrules.DataFile(path, text=["customer"])))
    assert np.allclose(as_text.counts, moves(frame(columns)).counts)
