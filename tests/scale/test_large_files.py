"""A large file reads exactly as a small one, warnings and errors included."""

import errno
import gc
import io
import tempfile
import warnings
from contextlib import closing
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import binrules
from binrules.data.database.file_relation import FileRelation
from binrules.data.database.relation import Relation
from binrules.data.database.sample import SqlSource
from binrules.data.database.scratch import Scratch
from binrules.data.open import open_data, open_source
from binrules.data.readers import formats
from binrules.data.synthetic import loans
from binrules.scoring import Texts
from tests.scale.rows import RECIPE, awkward, frame, rounded, text

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

LOANS = loans(1_500, 2024)
BY_DATE = {"date_column": "opened", "test_from": "2024-10-01"}


def outcome(job):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            result = job()
        except binrules.BinrulesError as error:
            return str(error)
    return result, sorted(str(each.message) for each in said)


def with_cells(**changes):
    rows = LOANS.astype(object)
    for name, cells in changes.items():
        for row, cell in cells.items():
            rows.loc[row, name] = cell
    return rows


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (LOANS, "looks like an identifier"),
        (with_cells(age={3: "NA", 1400: "null"}, housing={900: " rent "}), "'NA', 'null'"),
        (with_cells(income={1200: "$1,200.50"}), "currency signs"),
        (with_cells(late_payments={1400: "007"}), "leading zero"),
        (with_cells(age={700: "unknown", 1400: "old"}), "'old' (line 1,402)"),
        (with_cells(**{LOANS.columns[0]: {1499: "Total"}}, age={1499: 10**5}), "a row of totals"),
        (with_cells(bad={1400: 2}), "Say which are bad and which are good"),
        (with_cells(bad={1400: None}), "blank in 1 of 1,500"),
        (with_cells(opened={700: "soon", 1400: "never"}), "'never' (line 1,402)"),
        (with_cells(income=dict.fromkeys(range(600)), channel=dict.fromkeys(range(600))), "income"),
        (with_cells(channel=dict.fromkeys(range(600), "1")), "40% numbers"),
        (with_cells(purpose={1000: 'two\n"lines"'}).assign(old=LOANS.age > 40), '"old"'),
    ],
)
def test_csv(tmp_path, as_large, rows, expected):
    path = tmp_path / "loans.csv"
    rows.to_csv(path, index=False)

    def job():
        return text(binrules.fit(path, "bad", **BY_DATE))

    small = outcome(job)
    assert expected in small[0] + str(small[1]) or expected in small
    assert as_large(lambda: outcome(job)) == small
    assert isinstance(as_large(lambda: open_source(path)), SqlSource)


@pytest.mark.parametrize("target_kind", ["labels", "fraction"])
@pytest.mark.parametrize(("column", "advice"), [("age", "A weight must be"), ("income", "na=")])
def test_text_among_weights(tmp_path, as_large, target_kind, column, advice):
    path = tmp_path / "loans.csv"
    with_cells(**{column: {1400: "heavy"}}).to_csv(path, index=False)

    def job():
        return binrules.fit(path, "bad", weight="age", where="income > 0", target_kind=target_kind)

    found = as_large(lambda: outcome(job))
    assert "'heavy' (line 1,402)" in found
    assert advice in found


@pytest.mark.parametrize("rejects", [{}, {"reject_inference": "fuzzy"}])
def test_scratch_goes_when_a_job_ends(tmp_path, as_large, monkeypatch, rejects):
    LOANS.assign(bad=LOANS.bad.where(LOANS.age > 25)).to_csv(path := tmp_path / "loans.csv")
    recipe = {"derived": {"older": "age + 1"}, "features": ["older", "utilisation", "housing"]}
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    gc.disable()
    try:
        spec = as_large(lambda: binrules.fit(path, "bad", **recipe, **rejects, **BY_DATE))
        as_large(lambda: binrules.evaluate(spec, path))
        assert not list(scratch.iterdir())
    finally:
        gc.enable()


def test_a_broken_line_and_reading_options(tmp_path, as_large):
    path = tmp_path / "loans.csv.gz"
    with_cells(age={1400: "-"}).to_csv(path, index=False, sep=";", decimal=",", encoding="utf-16")
    source = binrules.DataFile(path, encoding="utf-16", na="-", text="late_payments")
    assert text(as_large(lambda: binrules.fit(source, "bad"))) == text(binrules.fit(source, "bad"))

    broken = tmp_path / "broken.csv"
    broken.write_text(LOANS.to_csv(index=False) + "1,2\n")
    with pytest.raises(binrules.BinrulesError, match=r"Line 1,502 .* has 2"):
        as_large(lambda: binrules.fit(broken, "bad"))


def test_parquet(tmp_path, as_large):
    path, rows = tmp_path / "rows.parquet", frame(awkward())
    size = pd.Categorical.from_codes(np.arange(len(rows)) % 3, ["s", "m", "l", "xl"], ordered=True)
    extra = pd.DataFrame({"size": size, "term": np.where(LOANS.bad, "36", "60")})
    for name, column in zip(extra, pa.Table.from_pandas(extra).columns, strict=True):
        rows = rows.append_column(name, column)
    pq.write_table(rows, path, row_group_size=400)

    def job():
        spec = binrules.fit_bins(path, "bad", **RECIPE)
        return text(spec), rounded(binrules.monitor(spec, path, by="size").to_dict())

    assert as_large(lambda: outcome(job)) == outcome(job)


@pytest.mark.parametrize("weight", [None, "weight"])
def test_numpy_counts_crowded_columns_as_sql_does(
    tmp_path, as_large, low_limits, monkeypatch, weight
):
    path, rows = tmp_path / "loans.parquet", loans(6_000, 7)
    amount = np.random.default_rng(0).normal(rows.bad * 40.0, 100)
    amount[:600] = np.resize([np.nan, -999, -0.0, 0.0, np.inf, -np.inf], 600)
    rows.assign(amount=amount, weight=1 + rows.index % 3 / 4).to_parquet(path)

    def job():
        return text(binrules.fit(path, "bad", weight=weight, test_share=0.2, where="age > 22"))

    by_numpy = as_large(job)
    assert "amount has very many values" in by_numpy
    monkeypatch.setattr(FileRelation, "is_in_process", False)
    monkeypatch.setattr(FileRelation, "computed_ahead", Relation.computed_ahead)
    assert as_large(job) == by_numpy


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_pattern_is_its_files_in_a_row(tmp_path, cli, kind):
    whole, pattern = tmp_path / f"whole.{kind}", tmp_path / f"part*.{kind}"
    for path, rows in {"whole": LOANS, "part1": LOANS[:900], "part2": LOANS[900:]}.items():
        turned = rows[rows.columns[::-1]] if path == "part2" else rows
        getattr(turned, f"to_{kind}")(tmp_path / f"{path}.{kind}", index=False)
    spec = binrules.fit(whole, "bad")
    assert text(binrules.fit(pattern, "bad")) == text(spec)
    assert (
        binrules.monitor(spec, pattern, by="opened").to_dict()
        == binrules.monitor(spec, whole, by="opened").to_dict()
    )

    binrules.save(spec, saved := tmp_path / "spec.json")
    assert (
        cli("score", saved, pattern, "--keep", "id").out
        == cli("score", saved, whole, "--keep", "id").out
    )
    assert "also an input" in cli("score", saved, pattern, "-o", tmp_path / f"part1.{kind}").err
    assert "No file matches" in cli("monitor", saved, tmp_path / "none*.csv").err


def test_scores_come_from_the_bins_that_the_points_were_fitted_on(tmp_path, as_large, monkeypatch):
    path, passes, batches = tmp_path / "loans.parquet", [], FileRelation._batches
    LOANS.to_parquet(path)

    def counted(relation, names, *more):
        passes.append(names)
        return batches(relation, names, *more)

    monkeypatch.setattr(FileRelation, "_batches", counted)
    assert text(as_large(lambda: binrules.fit(path, "bad"))) == text(binrules.fit(path, "bad"))
    assert sum("utilisation" in names for names in passes) == 2
    assert sum("housing" in names for names in passes) == 1


def test_a_wide_parquet_file_is_read_a_few_columns_at_a_time(
    tmp_path, as_large, low_limits, monkeypatch
):
    path, widths, read = tmp_path / "wide.parquet", [], formats.parquet_batches
    noise = np.random.default_rng(0).normal(size=(20, len(LOANS)))
    numbers = {f"x{at}": (LOANS.bad + each).round(1) for at, each in enumerate(noise)}
    texts = {f"t{at}": np.where(each > 1, "a", "b") for at, each in enumerate(noise[:10])}
    LOANS[["bad", "opened"]].assign(**numbers, **texts).to_parquet(path)

    def job():
        spec = binrules.fit(path, "bad", **BY_DATE)
        return text(spec), binrules.monitor(binrules.fit_bins(path, "bad"), path).to_dict()

    def noting(source, wanted, rows):
        widths.append(len({*wanted} - {"bad", "opened"}))
        return read(source, wanted, rows)

    expected = job()
    monkeypatch.setattr(formats, "parquet_batches", noting)
    assert as_large(job) == expected
    assert max(widths) == 8


@pytest.mark.parametrize("kind", [None, "numeric"])
def test_a_wide_text_file_is_not_parsed_again_for_each_few_columns(
    tmp_path, as_large, monkeypatch, kind
):
    path, passes, batches = tmp_path / "wide.csv", [], FileRelation._batches
    noise = np.random.default_rng(0).normal(size=(30, len(LOANS)))
    numbers = {f"x{at}": (LOANS.bad + each).round(1) for at, each in enumerate(noise)}
    LOANS[["bad"]].assign(**numbers).to_csv(path, index=False)
    options = {"overrides": {name: {"kind": kind} for name in numbers if kind}}

    def counted(relation, names, *more):
        passes.append(names)
        return batches(relation, names, *more)

    monkeypatch.setattr(FileRelation, "_batches", counted)
    expected = text(binrules.fit(path, "bad", **options))
    assert text(as_large(lambda: binrules.fit(path, "bad", **options))) == expected
    assert len(passes) == 2


def test_the_bins_of_a_file_that_was_rewritten_are_found_again(tmp_path, as_large):
    path, spec = tmp_path / "loans.parquet", binrules.fit(LOANS, "bad")
    LOANS.to_parquet(path)
    data = as_large(lambda: open_data(spec, path))
    before = binrules.monitor(spec, data).to_dict()
    LOANS.assign(utilisation=0.5).to_parquet(path)
    assert (
        binrules.monitor(spec, data).to_dict() == binrules.monitor(spec, path).to_dict() != before
    )


def test_kept_text_comes_back_in_any_stretches():
    values = [None if at % 7 == 0 else f"id {at % 23}" for at in range(60)]
    with closing(Scratch()) as scratch:
        for start, stop in pairwise([0, 30, 35, 60]):
            codes, levels = pd.factorize(np.array(values[start:stop], object))
            scratch.put(start, {"ids": Texts(codes.astype(np.int8), list(levels))})
        for start, stop in [(0, 60), (3, 9), (28, 40), (30, 35), (59, 60)]:
            found = scratch.get("ids", start, stop)
            assert found.tolist() == values[start:stop]
            assert len(found.levels) == len({*found.levels}) <= stop - start


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_pattern_with_no_rows(tmp_path, kind):
    getattr(LOANS[:0], f"to_{kind}")(tmp_path / f"part.{kind}", index=False)
    with pytest.raises(binrules.BinrulesError, match="no labelled rows"):
        binrules.fit(tmp_path / f"*.{kind}", "bad")


def test_a_pattern_of_typed_files_is_kept_in_the_same_pieces(tmp_path, as_large):
    LOANS.to_feather(path := tmp_path / "loans.feather")
    in_batches = as_large(lambda: binrules.fit(f"{path}*", "bad", where="age > 22"))
    assert text(in_batches) == text(binrules.fit(path, "bad", where="age > 22"))


def test_a_fit_parses_text_twice_or_more_on_a_full_disk(tmp_path, as_large, monkeypatch):
    path, passes = tmp_path / "loans.csv", []
    LOANS.to_csv(path, index=False)
    batches = FileRelation._batches

    def counted(relation, names, *more):
        passes.append(names)
        return batches(relation, names, *more)

    monkeypatch.setattr(FileRelation, "_batches", counted)
    expected = text(binrules.fit(path, "bad"))
    assert (text(as_large(lambda: binrules.fit(path, "bad"))), len(passes)) == (expected, 2)

    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() > 50_000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    assert text(as_large(lambda: binrules.fit(path, "bad"))) == expected
    assert len(passes) > 4


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_column_that_the_first_file_lacks_or_leaves_blank(tmp_path, kind):
    def write(rows, name):
        getattr(rows, f"to_{kind}")(tmp_path / f"{name}.{kind}", index=False)

    pattern, first = tmp_path / f"part*.{kind}", LOANS[:100].assign(age=None, housing=None)
    write(first, "part1")
    write(LOANS[100:], "part2")
    write(pd.concat([first, LOANS[100:]]), "whole")
    whole = tmp_path / f"whole.{kind}"
    assert text(binrules.fit(pattern, "bad")) == text(binrules.fit(whole, "bad"))

    write(first.drop(columns="age"), "part1")
    with pytest.raises(binrules.BinrulesError, match=f"part1.{kind} has no column 'age'"):
        binrules.fit(pattern, "bad")
    assert text(binrules.fit(pattern, "bad", exclude=["age"])) == text(
        binrules.fit(whole, "bad", exclude=["age"])
    )


def test_the_order_of_day_and_month_is_asked_for_if_a_stretch_leaves_it_open(tmp_path, as_large):
    path, days = tmp_path / "loans.csv", pd.to_datetime(LOANS.opened)
    rows = LOANS.assign(opened=days.dt.strftime("%d/%m/%Y")).iloc[np.argsort(days.dt.day)]
    rows.to_csv(path, index=False)
    assert "--date-format" in as_large(
        lambda: outcome(lambda: binrules.fit(path, "bad", **BY_DATE))
    )
    told = binrules.DataFile(path, date_format="%d/%m/%Y")
    assert text(as_large(lambda: binrules.fit(told, "bad", **BY_DATE))) == text(
        binrules.fit(path, "bad", **BY_DATE)
    )
