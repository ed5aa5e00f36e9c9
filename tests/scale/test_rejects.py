"""Reject inference gives the same card wherever the rows live."""

import numpy as np
import pytest

import binrules
from binrules import BinrulesError
from binrules.data.database.file_counter import FileCounter
from binrules.evidence.gates import evidence_problems
from tests.engines import QUICK_TO_FIT, on_engines
from tests.rejects.applications import METHODS, applications
from tests.scale.rows import loaded

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

ALL = applications(900).assign(w=lambda rows: 1 + np.arange(len(rows)) % 3 / 2)
ACCEPTS, REJECTS = ALL[ALL.bad.notna()], ALL[ALL.bad.isna()].drop(columns=["bad", "rate"])
RECIPE = {"derived": {"sum": "x + y"}, "where": ["x > -2"], "weight": "w", "reject_rate": 0.4}


def columns(rows):
    kinds = {name: "text" if name == "grade" else "double" for name in rows}
    return {name: (kinds[name], [v if v == v else None for v in rows[name]]) for name in rows}


def assert_same(found, expected):
    assert binrules.fingerprint(found) == binrules.fingerprint(expected)
    assert found.training.counts == pytest.approx(expected.training.counts)
    assert found.reject_inference.swap_set == expected.reject_inference.swap_set


@on_engines(*QUICK_TO_FIT)
def test_a_second_table(engine):
    expected = binrules.fit(ACCEPTS, "bad", rejects=REJECTS, **RECIPE)
    with loaded(engine, columns(ACCEPTS)) as accepts, loaded(engine, columns(REJECTS)) as rejects:
        assert_same(binrules.fit(accepts, "bad", rejects=rejects.table, **RECIPE), expected)


@on_engines("duckdb", "postgres")
@pytest.mark.parametrize("method", METHODS)
def test_unlabelled_rows(engine, method):
    expected = binrules.fit(ALL, "bad", reject_inference=method, **RECIPE)
    with loaded(engine, columns(ALL)) as table:
        assert_same(binrules.fit(table, "bad", reject_inference=method, **RECIPE), expected)


@on_engines("sqlite", "duckdb", "postgres")
def test_the_holdout_is_that_of_the_accepts_alone(engine):
    with loaded(engine, columns(ACCEPTS)) as accepts, loaded(engine, columns(REJECTS)) as rejects:
        spec = binrules.fit(accepts, "bad", rejects=rejects, test_share=0.3)
        plain = binrules.fit(accepts, "bad", test_share=0.3)
        again = binrules.recount(spec, accepts, rejects=rejects)
        with pytest.raises(BinrulesError, match="in the same one"):
            binrules.fit(accepts, "bad", rejects=REJECTS)
    assert spec.training.known_counts == plain.training.counts
    assert not list(evidence_problems(spec))
    assert_same(again, spec)


@pytest.mark.parametrize("options", [{}, {"sample": 400}, {"reject_inference": "reweighting"}])
def test_the_accepts_are_counted_once_unless_that_was_of_a_sample(
    as_large, tmp_path, monkeypatch, options
):
    ALL.to_parquet(path := tmp_path / "all.parquet")
    recipe = {"exclude": ["rate", "w"], "reject_rate": 0.4}
    counted, answer = [], FileCounter._answer

    def noting(counter, questions):
        counted.append(counter.rows)
        return answer(counter, questions)

    monkeypatch.setattr(FileCounter, "_answer", noting)
    spec = as_large(lambda: binrules.fit(path, "bad", **recipe, **options))
    assert len(counted) == (3 if "sample" in options else 2)
    assert not list(evidence_problems(spec))


def test_large_files(as_large, tmp_path):
    for name, rows in (("all", ALL), ("accepts", ACCEPTS), ("rejects", REJECTS)):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    expected = binrules.fit(ACCEPTS, "bad", rejects=REJECTS, **RECIPE)

    def check():
        rejects = tmp_path / "rejects.csv"
        assert_same(binrules.fit(tmp_path / "all.csv", "bad", **RECIPE), expected)
        assert_same(
            binrules.fit(tmp_path / "accepts.csv", "bad", rejects=rejects, **RECIPE), expected
        )

    as_large(check)
