import datetime
import enum
import gc
import weakref
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import binrules
from binrules import BinrulesError, BinrulesWarning, DataFile
from binrules.data.columns.derived import DerivedTable
from binrules.data.open import open_table
from binrules.spec import from_dict

ROWS = {"age": [25, None, -999, 40], "housing": ["own", "rent", None, "boat"]}
SCORES = [492, 489, 466, 510]


def pandas_frame(**types):
    return pd.DataFrame(ROWS, dtype=object).astype(types)


FRAMES = {
    "pandas": (pd.DataFrame(ROWS), pd.Series, pd.DataFrame),
    "objects": (pandas_frame(), pd.Series, pd.DataFrame),
    "nullable": (pandas_frame(age="Int16", housing="string[python]"), pd.Series, pd.DataFrame),
    "categories": (pandas_frame(age="category", housing="category"), pd.Series, pd.DataFrame),
    "Arrow-backed": (pa.table(ROWS).to_pandas(types_mapper=pd.ArrowDtype), pd.Series, pd.DataFrame),
    "Polars": (pl.DataFrame(ROWS), pl.Series, pl.DataFrame),
    "Polars categories": (
        pl.DataFrame(ROWS, {"age": pl.Float32, "housing": pl.Categorical}),
        *(pl.Series, pl.DataFrame),
    ),
    "lazy Polars": (pl.LazyFrame(ROWS), pl.Series, pl.LazyFrame),
    "Arrow": (pa.table(ROWS), pa.ChunkedArray, pa.Table),
    "Arrow slices": (
        pa.concat_tables([pa.table(ROWS)] * 2).slice(4).take([0, 1, 2, 3]),
        *(pa.ChunkedArray, pa.Table),
    ),
    "Arrow batch": (pa.record_batch(ROWS), pa.Array, pa.RecordBatch),
    "array": (pandas_frame().to_numpy(), np.ndarray, np.ndarray),
    "records array": (pandas_frame().to_records(index=False), np.ndarray, np.ndarray),
    "dict": (ROWS, np.ndarray, dict),
    "dicts": (pandas_frame().to_dict("records"), np.ndarray, list),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_results_come_back_in_the_kind_of_frame_given(credit, kind):
    frame, series_type, frame_type = FRAMES[kind]
    scores = binrules.score(credit, frame)
    assert isinstance(scores, series_type)
    assert np.asarray(scores).tolist() == SCORES
    for each in ("woe", "label"):
        assert isinstance(binrules.transform(credit, frame, each), frame_type)


@pytest.mark.parametrize("kind", [name for name in FRAMES if FRAMES[name][1] is pd.Series])
@pytest.mark.parametrize("copies", [3, 13_000])
def test_a_row_scores_the_same_alone_and_in_a_batch(credit, kind, copies):
    frame = FRAMES[kind][0]
    assert [binrules.score(credit, frame[at : at + 1]).item() for at in range(4)] == SCORES
    batch = frame.iloc[np.tile(np.arange(4), copies)]
    assert binrules.score(credit, batch[1:]).tolist() == (SCORES * copies)[1:]
    assert binrules.score(credit, frame[:0]).tolist() == []


def test_many_distinct_objects():
    cells = [f"level {at % 3}" for at in range(60_000)]
    table = open_table({"text": [*cells, None], "mixed": [*cells, b"bytes"]})
    assert table.texts("text").tolist() == [*cells, None]
    with pytest.raises(BinrulesError, match="position 60,000"):
        table.texts("mixed")


@pytest.mark.parametrize("odd", ["", "é 日本 😀", "a\0b", "\0", "\ud800", np.str_("level 1"), None])
@pytest.mark.parametrize("copies", [1, 10])
def test_a_long_column_of_objects_keeps_every_text(odd, copies):
    cells = [f"level {at % 3}" for at in range(60_000 // copies)]
    cells = [cell for cell in [odd, *cells, odd] for _ in range(copies)]
    texts = open_table({"x": cells}).read("x", "text")
    assert texts.tolist() == cells
    assert sorted(texts.levels) == sorted(set(cells) - {None})


@pytest.mark.parametrize("levels", [126, 127, 128, 129, 256, 30_000, 32_768])
def test_a_column_reads_the_same_twice_at_each_width_of_code(levels):
    cells = [*(f"level {at}" for at in range(levels)), None]
    table = open_table(pd.DataFrame({"x": cells}))
    assert table.texts("x").tolist() == table.texts("x").tolist() == cells


def test_numbers_as_objects_are_read_as_float_reads_them():
    cells = [1, 2**53 + 1, 10**30, 0.1, Decimal("0.1"), Decimal("1e-400"), np.float32(0.1)]
    table = open_table({"x": [*cells, None, Decimal("NaN"), float("nan")]})
    assert table.type_of("x") == "number"
    np.testing.assert_array_equal(table.numbers("x"), [*map(float, cells), *[np.nan] * 3])
    with pytest.raises(BinrulesError, match=r"too large for a double \(position 1\)"):
        open_table({"x": [1, 10**400]}).numbers("x")


@pytest.mark.parametrize("rows", [600, 60_000])
@pytest.mark.parametrize("kind", [object, "category"])
def test_members_of_an_enum_are_the_texts_that_they_equal(rows, kind):
    word = enum.Enum("Word", {"A": "own", "B": "rent"}, type=str)
    cells = {"x": [word.A, word.B, word.B] * (rows // 3)}
    cells["y"] = [word.B if at % 5 < 1 + at % 3 else word.A for at in range(rows)]
    frame = pd.DataFrame(cells, dtype=object).astype(kind)
    spec = binrules.fit_bins(frame, target="y", event=word.B)
    assert sorted(each.values for each in spec.features[0].bins) == [("own",), ("rent",)]
    assert list(spec.training.classes) == ["own", "rent"]
    assert set(binrules.transform(spec, frame, "bin")["x"]) == {0, 1}


def test_index_and_names_are_kept(credit_document):
    credit_document["features"][0]["name"] = "0"
    frame = pd.DataFrame(ROWS, index=["b", "a", "a", 7]).rename(columns={"age": 0})
    bins = binrules.transform(from_dict(credit_document), frame, "bin")
    assert bins.index.equals(frame.index)
    assert bins.to_dict("list") == {0: [0, -1, -3, 2], "housing": [0, 1, 1, -2]}


def test_emit(everything):
    row = {"has_phone": "TRUE", "region": 1, "debt ratio": 0, "income": None}
    frame = pd.DataFrame(ROWS).assign(**row)
    assert binrules.score(everything, frame, "probability").name == "probability"
    results = binrules.score(everything, frame, ["score", "band", "reasons"])
    assert list(results) == ["score", "band", "reason_1", "reason_2", "reason_3"]
    assert results.iloc[0, :3].tolist() == [516, "accept", "R1"]
    assert results["reason_3"].isna().all()
    with pytest.raises(BinrulesError, match="Did you mean 'woe'"):
        binrules.transform(everything, frame, "WOE")


def test_only_none_and_its_kin_are_missing():
    texts = ["Smith, J", "O'Neil", "nan", "missing", "NA", "", " ", "a\0b", "a\0c"]
    blanks = [None, np.nan, pd.NA, pd.NaT]
    table = open_table(pd.DataFrame({"x": texts + blanks}, dtype=object))
    assert table.read("x", "text").tolist() == texts + [None] * 4


def test_what_a_numeric_feature_takes():
    values = [1, True, Decimal("0.1"), " 2.5e0 ", np.float32(0.5), "-inf"]
    assert open_table({"x": values}).numbers("x").tolist() == [1, 1, 0.1, 2.5, 0.5, -np.inf]
    decimals = [Decimal(at) / 1000 + 1234567 for at in range(1000)]
    assert open_table(pa.table({"x": decimals})).numbers("x").tolist() == [*map(float, decimals)]


@pytest.mark.parametrize(
    "value", ["1,5", "-", "n/k", "true", b"1", [1], 1j, 10**400, datetime.date(2024, 1, 1)]
)
def test_what_it_refuses(credit, value):
    frame = pd.DataFrame({"age": [1, value], "housing": "own"}, index=["a", "b"], dtype=object)
    with pytest.raises(BinrulesError, match=r"'age' must be numbers.*\(index 'b'\)"):
        binrules.score(credit, frame)


def test_a_text_feature_refuses_numbers(credit, tmp_path):
    frame = pd.DataFrame({"age": [1], "housing": [7]})
    with pytest.raises(BinrulesError, match=r"'housing' must be text, but has 7.*astype"):
        binrules.score(credit, frame)
    assert binrules.score(credit, frame.assign(housing=np.nan)).tolist() == [479]
    frame.to_parquet(path := tmp_path / "x.parquet")
    with pytest.raises(BinrulesError, match="--text 'housing'"):
        binrules.score(credit, path)
    assert binrules.score(credit, DataFile(path, text="housing")).tolist() == [488]
    assert binrules.score(credit, DataFile(path, text="housing", na="1")).tolist() == [498]


def test_an_absent_column_is_an_error(credit):
    with pytest.raises(BinrulesError, match=r"no column 'age'\. Did you mean 'Age'"):
        binrules.score(credit, pd.DataFrame(ROWS).rename(columns={"age": "Age"}))
    with pytest.raises(BinrulesError, match="position 1 has no 'age'"):
        binrules.score(credit, [{"age": 1, "housing": "own"}, {"housing": "own"}])
    for wrong in ({"age": 1, "housing": "own"}, np.zeros((2, 3)), None, 7):
        with pytest.raises(BinrulesError):
            binrules.score(credit, wrong)


def test_types_for_fitting():
    numbers = [str(at) for at in range(20)]
    frame = pd.DataFrame({"stray": [*numbers, "n/k"], "codes": [*numbers, "007"], "text": "a"})
    table = open_table(frame.assign(digits=[*numbers, "7"], kinds=pd.Categorical([1] * 21)))
    with pytest.raises(BinrulesError, match=r"'n/k' \(index 20\)"):
        table.type_of("stray")
    with pytest.warns(BinrulesWarning):
        assert [table.type_of("codes"), table.type_of("digits")] == ["text", "number"]
    assert table.type_of("stray", categorical=True) == table.type_of("text") == "text"
    assert (table.type_of("kinds"), table.is_categorical("kinds")) == ("number", True)


def test_a_series_is_one_column_or_one_row(credit):
    assert binrules.score(credit, pd.DataFrame(ROWS).iloc[0]).tolist() == SCORES[:1]
    assert open_table(pd.Series([1, 2], name="x")).numbers("x").tolist() == [1, 2]
    assert open_table(pl.Series([1, 2])).names == ["x0"]


@pytest.mark.parametrize("form", ["${:,}", "{}%", "{},5", "{:,}.5"])
def test_dressed_numbers_in_a_frame_are_not_taken_for_categories(form):
    table = open_table({"x": [form.format(value) for value in (900, 1200, 31000)]})
    with pytest.raises(BinrulesError, match=r"'x' holds numbers as text.*position 1.*category"):
        table.type_of("x")
    assert table.type_of("x", categorical=True) == "text"


def test_dates_as_text_durations_and_intervals():
    days = pd.Series(["2024-01-05", None, "2024-02-07"])
    ages = pd.cut([20, 40, np.nan], [18, 30, 65])
    table = open_table({"day": days, "wait": pd.to_timedelta([1, 2, 3], "D"), "age": ages})
    assert [table.type_of("day"), table.type_of("day", categorical=True)] == ["date", "text"]
    assert table.texts("age").tolist() == ["(18, 30]", "(30, 65]", None]
    with pytest.raises(BinrulesError, match="'wait' holds durations"):
        table.type_of("wait")


def test_chunks_with_null_among_their_levels(credit):
    halves = ROWS["housing"][:2], ROWS["housing"][2:]
    housing = pa.chunked_array([pa.array(half).dictionary_encode("encode") for half in halves])
    assert binrules.score(credit, pa.table(ROWS | {"housing": housing})).to_pylist() == SCORES


def test_columns_whose_rows_may_not_line_up_are_refused(credit):
    columns = dict(pd.DataFrame(ROWS).items())
    assert binrules.score(credit, columns).tolist() == SCORES
    with pytest.raises(BinrulesError, match="differ in their index"):
        binrules.score(credit, columns | {"age": columns["age"][::-1]})
    with pytest.raises(BinrulesError, match="'age' must be a column"):
        binrules.score(credit, ROWS | {"age": set(ROWS["age"])})


def test_columns_named_by_tuples():
    frame = pd.DataFrame({("a", "x"): [1, 2] * 50, ("a", "bad"): [0, 1] * 40 + [1, 0] * 10})
    spec = binrules.fit_bins(frame, ("a", "bad"))
    assert list(binrules.transform(spec, frame)) == [("a", "x")]


def test_long_ids_stay_exact_beside_derived_values():
    ids = [10**18 + 1, 10**18 + 2]
    assert DerivedTable(open_table({"id": np.array(ids)}), ()).ids("id") == ids


def test_a_frame_is_let_go_as_soon_as_its_job_ends():
    frame = pd.DataFrame(
        {"x": np.arange(400) % 40, "bad": np.arange(400) % 40 < np.arange(400) % 23}
    )
    alive = weakref.ref(frame)
    gc.disable()
    try:
        spec = binrules.fit(frame, "bad")
        binrules.score(spec, frame)
        binrules.evaluate(spec, frame)
        del frame
        assert alive() is None
    finally:
        gc.enable()
