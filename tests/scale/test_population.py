"""`where` chooses the same rows in every command, wherever the rows live."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sqlglot

import binrules
from binrules.data.coverage import Coverage
from binrules.errors import BinrulesError, DataError, DocumentError
from binrules.spec import from_dict, to_dict
from tests.engines import QUICK_TO_FIT, on_engines
from tests.scale.applications import COLUMNS, FRAME, SEGMENTED
from tests.scale.rows import loaded, text

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

WHERE = ["kind = 'single'", "ratio < 3", "issued < date '2024-10-01'"]
RECIPE = {"event": "bad", "non_event": "good", "derived": {"ratio": "debt / income"}}
RECIPE |= {"features": ["debt", "income"], "test_share": 0.3}


@pytest.fixture(scope="module")
def loans():
    random, rows = np.random.default_rng(1), 4_000
    debt, income = random.integers(1, 100, rows), random.integers(0, 80, rows)
    status = np.where(random.random(rows) < 0.05 + debt / 300, "bad", "good")
    days = np.datetime64("2024-01-01") + random.integers(0, 366, rows)
    return pd.DataFrame(
        {
            "kind": random.choice(["single", "single  ", "joint"], rows),
            "debt": debt,
            "income": income,
            "issued": days.astype(str),
            "status": np.where(
                random.random(rows) < 0.1, random.choice(["late", ""], rows), status
            ),
        }
    )


@pytest.fixture(scope="module")
def steps(loans):
    single = loans[loans.kind.str.strip() == "single"]
    affordable = single[single.debt / single.income < 3]
    return [loans, single, affordable, affordable[affordable.issued < "2024-10-01"]]


@pytest.fixture(scope="module")
def card(loans):
    return binrules.fit(loans, "status", where=WHERE, **RECIPE)


def test_the_card_is_that_of_the_rows_chosen_by_hand(card, steps):
    document = to_dict(card)
    del document["evidence"]["population"]
    assert from_dict(document) == binrules.fit(steps[-1], "status", **RECIPE)


def test_the_waterfall(card, steps):
    for step, rows in zip(card.population.waterfall, steps, strict=True):
        goods, bads = (rows.status == "good").sum(), (rows.status == "bad").sum()
        assert (step.rows, step.goods, step.bads) == (len(rows), goods, bads)
        assert step.event_rate == pytest.approx(bads / (goods + bads), abs=1e-6)
    table = card.to_frame("population").set_index("step")
    assert table.left_out[f"where {WHERE[0]}"] == len(steps[0]) - len(steps[1])
    assert table.rows["of which indeterminate"] == (steps[-1].status == "late").sum()
    assert table.rows["of which unlabelled"] == (steps[-1].status == "").sum()


def test_later_commands_keep_to_it_and_say_so(card, loans, steps, tmp_path):
    found = binrules.evaluate(card, loans)
    assert (found.sample, found.rows) == ("holdout", card.evidence.performance[1].rows)
    assert binrules.recount(card, loans) == card
    assert binrules.recount(card, loans[:2_000]).population.waterfall[0].rows == 2_000
    assert binrules.diff(card, card, loans).impact.rows == len(steps[-1])
    assert binrules.monitor(card, loans).groups[0].rows == len(steps[-2])
    assert len(binrules.score(card, loans[["debt", "income"]])) == len(loans)
    binrules.report(card, tmp_path / "card.html")
    assert "where ratio &lt; 3" in (tmp_path / "card.html").read_text()


def test_the_population_is_part_of_each_result(card, loans, steps):
    whole = Coverage(4_000, 4_000 - len(steps[-1]), WHERE, [])
    lasting = Coverage(4_000, 4_000 - len(steps[-2]), WHERE[:2], WHERE[2:])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        evaluated = binrules.evaluate(card, loans, test=steps[1])
        changed, drift = binrules.diff(card, card, loans), binrules.monitor(card, loans)
        strategy, calibrated = binrules.cutoff(card, loans), binrules.calibrate(card, loans)
    assert not [each for each in caught if "population" in str(each.message)]
    assert evaluated.population == changed.impact.population == strategy.population == whole
    assert evaluated.test_population.rows == len(steps[1])
    assert drift.population == calibrated.population == lasting
    for result, document, expected in (
        (evaluated, evaluated.to_dict()["holdout"], whole),
        (changed, changed.to_dict()["data"], whole),
        (strategy, strategy.to_dict(), whole),
        (drift, drift.to_dict(), lasting),
        (calibrated, calibrated.to_dict(), lasting),
    ):
        assert document["population"] == vars(expected)
        assert f"and {expected.left_out:,} are left out" in result._repr_html_()


def test_all_rows(card, loans):
    later = loans[loans.issued >= "2024-10-01"]
    with pytest.raises(DataError, match=r"No row is in the population.*issued <.*--all-rows"):
        binrules.evaluate(card, later)
    labelled = later.status.isin(["good", "bad"]).sum()
    assert binrules.evaluate(card, later, all_rows=True).rows == labelled
    assert binrules.diff(card, card, later, all_rows=True).impact.rows == len(later)
    assert binrules.monitor(card, later, all_rows=True).groups[0].rows == len(later)
    assert binrules.recount(card, later, all_rows=True).population is None


def test_a_column_that_later_data_lacks(card, steps):
    rows = steps[1].drop(columns="kind")
    with pytest.warns(binrules.BinrulesWarning, match="no column 'kind'"):
        assert binrules.diff(card, card, rows).impact.rows == len(steps[-1])
    with pytest.raises(DataError, match="no column 'kind'"):
        binrules.recount(card, rows)


def test_test_data_arrays_and_tuning(loans, steps):
    options = RECIPE | {"test_share": None, "where": WHERE}
    spec = binrules.fit(loans, loans.status.to_numpy(), **options)
    training, held = binrules.fit(loans, "status", test=loans, **options).evidence.performance
    assert training.rows == held.rows == spec.training.rows
    search = {"search": {"max_bins": [3]}, "folds": 2}
    tuned = binrules.tune(loans, "status", **search, **options)
    by_hand = binrules.tune(steps[-1], "status", **search, **options | {"where": None})
    assert tuned.trials[0].figures == by_hand.trials[0].figures


def test_rejects_are_not_indeterminate(loans, steps):
    spec = binrules.fit(loans, "status", where=WHERE, reject_label="late", **RECIPE)
    rows = spec.to_frame("population").set_index("step").rows
    assert rows["of which indeterminate"] == 0
    assert rows["of which rejected or unlabelled"] == steps[-1].status.isin(["late", ""]).sum()
    assert "Event rates are weighted" not in binrules.to_html(spec)
    assert binrules.recount(spec, loans).population == spec.population


def test_rows_that_are_left_out_need_no_weight(loans):
    weighted = loans.assign(w=np.where(loans.kind == "joint", np.nan, 1 + (loans.status == "bad")))
    spec = binrules.fit(weighted, "status", weight="w", where="w > 0", **RECIPE)
    first, last = spec.population.waterfall
    assert first.event_rate is None
    assert last.event_rate == pytest.approx(2 * last.bads / (2 * last.bads + last.goods), abs=1e-6)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("knid = 'single'", r"where\[0\]: The data has no column 'knid'. Did you mean 'kind'"),
        ("debt + 1", r"where\[0\]"),
        ("debt >", r"where\[0\]"),
        ("kind = 'none'", "none of the 4,000 that reach"),
    ],
)
def test_bad_conditions(loans, condition, message):
    with pytest.raises(BinrulesError, match=message):
        binrules.fit(loans, "status", where=[condition], **RECIPE)


def test_a_stored_condition_is_checked(card):
    document = to_dict(card)
    document["evidence"]["population"]["where"][0] = "kind ="
    with pytest.raises(DocumentError, match="population"):
        from_dict(document)


def test_files_and_flags(loans, cli, tmp_path, as_large):
    path, output = tmp_path / "loans.csv", tmp_path / "card.json"
    loans.to_csv(path, index=False)
    where = ["kind in ('single', 'x')", "status <> 'late'", WHERE[2]]
    flags = [part for each in where for part in ("--where", each)]
    run = cli("fit", path, "--target", "status", "--event", "bad", *flags, "-o", output)
    assert run.status == 0, run.err
    assert "of which bads" in cli("show", tmp_path / "card.json", "--summary").out
    spec = binrules.load(output)
    assert spec == binrules.fit(loans, "status", event="bad", where=where)
    assert spec == as_large(lambda: binrules.fit(path, "status", event="bad", where=where))
    assert spec == as_large(lambda: binrules.recount(spec, path))
    assert "rows are in the fit's population" in cli("evaluate", output, path).out
    assert "population" not in cli("evaluate", output, path, "--all-rows").out
    assert "of which bads" in cli("recount", output, path).out


@on_engines(*QUICK_TO_FIT)
def test_in_databases(engine):
    options = SEGMENTED | {"where": ["loan_to_income < 0.9", "months_on_file > 3"]}
    spec = binrules.fit(FRAME, "bad", **options)
    assert len({each.rows for each in spec.population.waterfall}) == 3
    with loaded(engine, COLUMNS) as table:
        assert text(binrules.fit(table, "bad", **options)) == text(spec)
        assert text(binrules.recount(spec, table)) == text(spec)


@on_engines(*QUICK_TO_FIT)
@pytest.mark.parametrize("all_rows", [False, True])
def test_the_monitoring_query_counts_the_rows_that_monitor_does(engine, card, loans, all_rows):
    rows = loans[:300]
    kinds = {"kind": "text", "debt": "double", "income": "double"}
    with engine.table({name: (kind, rows[name].tolist()) for name, kind in kinds.items()}) as table:
        options = {"dialect": engine.dialect, "table": table, "all_rows": all_rows}
        found = engine.database.query(binrules.compile(card, "sql-monitor", **options))
    drift = binrules.monitor(card, rows, all_rows=all_rows)
    counted = drift.to_frame("bins").query("feature == 'debt'")
    assert (counted.rows.sum() == len(rows)) == all_rows
    assert [row[3] for row in found if row[0] == "debt"] == counted.rows.tolist()
    assert found[-1][-1] == pytest.approx(drift.groups[0].score.spread.psi)


@on_engines("sqlite", "duckdb", "postgres")
def test_the_monitoring_query_may_share_formulas_with_the_population(engine):
    spec = binrules.fit(FRAME, "bad", **SEGMENTED, where=["loan_to_income < 0.9"])
    with loaded(engine, COLUMNS) as table:
        options = binrules.sql_options(spec, table.db, table.table, population=True)
        found = engine.database.query(binrules.compile(spec, "sql-monitor", **options))
    inside = binrules.monitor(spec, FRAME).groups[0].rows
    assert sum(row[3] for row in found if row[0] == "(score)") == inside < len(FRAME)


@pytest.mark.parametrize("dialect", ["oracle", "snowflake", "redshift", "bigquery"])
def test_the_monitoring_query_of_a_population_parses(card, dialect):
    query = sqlglot.parse_one(binrules.compile(card, "sql-monitor", dialect=dialect), dialect)
    (step,) = (each for each in query.ctes if each.alias.lower() == "population")
    assert len([*step.this.args["where"].find_all(sqlglot.exp.EQ)]) == 2
