"""Formulas, policy rules and segments in SQL: on the engines, as text, and read back."""

import copy
import datetime
import re
from dataclasses import replace
from decimal import Decimal
from random import Random

import numpy as np
import pytest
import yaml

import binrules
from binrules.errors import BinrulesError, CompileError, DataError
from binrules.rules import available, lower, outputs
from binrules.spec import from_dict
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.query import QueryBuilder
from binrules.targets.sql.reading import check_reading
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import select
from tests.engines import HARNESSED, on_engines, on_every_engine
from tests.examples import DECISIONS
from tests.oracle import written
from tests.sql import cards
from tests.sql.test_round_trip import SLOW_TO_PLAN, round_trip

SPEC = from_dict(DECISIONS)
EVERY_KIND = available(lower(SPEC))
every_dialect = pytest.mark.parametrize("dialect", DIALECTS)

RULE = {"when": "fraud = 'yes'", "decision": "decline", "code": "P03", "text": "Fraud"}
LOANS = {
    "id": ("bigint", [0, 1, 2, 3]),
    "amount": ("bigint", [7, 600, 1, 5]),
    "income": ("bigint", [20, 100, 0, -1]),
    "bureau": ("bigint", [700, 700, None, 500]),
    "housing": ("text", ["own", "rent", "own", None]),
    "first_credit": ("text", ["2023-02-28", "2020-01-31", "NA", "2022-02-28"]),
    "opened": ("text", ["2024-02-29", "2024-02-29", "2024-02-29", "2024-02-28 23:59:00"]),
    "loan_to_income": ("double", [9.0] * 4),  # A column of the user's that the spec doesn't read.
}


def fetch(engine, spec, table, **options):
    options = {"dialect": engine.dialect, "table": table, "keep": "id"} | options
    rows = engine.database.query(binrules.compile(spec, "sql", **options))
    return [tuple(row[1:]) for row in sorted(map(tuple, rows), key=lambda row: row[0])]


@on_every_engine
def test_random_decisions_agree_with_the_oracle(engine):
    step = 10 if engine.name in {*SLOW_TO_PLAN, *HARNESSED} else 1
    for document in cards.random_decisions()[::step]:
        round_trip(engine, cards.probed(document))


@on_every_engine
def test_raw_columns_go_to_a_decision(engine):
    with engine.table(LOANS) as table:
        assert fetch(engine, SPEC, table, emit="derived,segment,score,decision,reasons") == [
            (0.35, 12, "thin file", 506, "approve", None, None, None),
            (6, 48, "others", 514, "decline", "P01", "P01", "loan_to_income"),
            (None, None, "others", 509, "refer", "P02", "P02", "bureau"),
            (None, 24, "others", 497, "decline", None, "bureau", "loan_to_income"),
        ]


@on_engines("sqlite", "duckdb")
@pytest.mark.parametrize("kind", EVERY_KIND)
def test_each_kind_of_output_stands_alone(engine, kind):
    names = [each.name for each in outputs(lower(SPEC), EVERY_KIND)]
    places = [names.index(each.name) for each in outputs(lower(SPEC), kind)]
    with engine.table(LOANS) as table:
        whole = fetch(engine, SPEC, table, emit=EVERY_KIND)
        alone = fetch(engine, SPEC, table, emit=kind)
    assert alone == [tuple(row[at] for at in places) for row in whole]


def typed_case():
    """A formula over each type of column, on values that the type's own arithmetic gets wrong."""
    random, day = Random(0), datetime.date
    values = {
        "whole": ("bigint", [7, -7, 2**62, 2**53 + 1, 0, None]),
        "count": ("bigint", [2, 3, 0, 2**62, None]),
        "money": ("decimal", [Decimal("0.10"), Decimal("0.20"), Decimal("1234567.89"), None]),
        "wide": ("wide decimal", [Decimal("0.1"), Decimal("2.718281828459045"), None]),
        "single": ("float32", [float(np.float32(0.1)), 16777216.0, None]),
        "flag": ("boolean", [True, False, None]),
        "home": ("lax text", ["own", " own ", "Own", "", None]),
        "spelt": ("text", ["12", " 0.1 ", "NA", None]),
        "since": ("date", [day(2020, 2, 29), day(2024, 1, 31), day(1969, 12, 31), None]),
        "until": ("text", ["2021-02-28", "2024-02-29T23:00:00", "2024-03-31", "", None]),
    }
    name = {each: ("name", each) for each in values}
    trees = {
        "quotient": ("/", name["whole"], name["count"]),
        "product": ("*", name["whole"], name["count"]),
        "cents": ("/", ("+", name["money"], name["wide"]), name["count"]),
        "rounded": ("*", name["single"], name["single"]),
        "owns": ("and", name["flag"], ("=", name["home"], ("text", "own"))),
        "parsed": ("+", name["spelt"], name["whole"]),
        "months": ("months_between", name["since"], name["until"]),
        "days": ("days_between", name["since"], name["until"]),
    }
    types = {"flag": "boolean", "home": "text", "since": "date", "until": "date"}
    document = cards.card(
        [cards.numeric("quotient", [3, 3.5], random), cards.numeric("months", [0, 11], random)],
        format=2,
        derived=[{"name": each, "formula": written(tree)} for each, tree in trees.items()],
        inputs=[{"name": each, "type": types.get(each, "number")} for each in values],
    )
    columns = {each: (kind, random.choices(own, k=120)) for each, (kind, own) in values.items()}
    case = cards.Case(document, columns)
    as_text = [each and each.isoformat() for each in columns["since"][1]]
    case.expected = cards.Case(document, columns | {"since": ("text", as_text)}).expected
    return case


@on_every_engine
def test_formulas_compute_on_doubles_whatever_a_columns_type(engine):
    case = typed_case()
    case.finite = case
    if engine.name == "googlesql":  # It has no catalog to ask.
        declared = {"wide": "decimal", "spelt": "text"}
        case.document["sql_columns"] = [{"name": k, "type": v} for k, v in declared.items()]
    round_trip(engine, case, "derived,score", declare=engine.name != "googlesql")


@on_every_engine
@pytest.mark.parametrize("types", [{}, {"opened": "date"}], ids=["undeclared", "declared"])
def test_a_timestamp_is_its_day(engine, types):
    kind = {"sqlite": "datetime({})", "mysql": "CAST({} AS DATETIME)"}
    stamp = kind.get(engine.dialect, "CAST({} AS TIMESTAMP)").format("s.stamp")
    speller = Speller(engine.database.dialect, types=types)
    builder = QueryBuilder(lower(SPEC), speller, outputs(lower(SPEC), "segment"))
    columns = {
        "first_credit": ("text", ["2022-02-28"] * 2),
        "stamp": ("text", ["2024-02-27 23:59:59", "2024-02-28 00:00:00"]),
    }
    with engine.table(columns) as table:
        source = f"(SELECT s.first_credit, {stamp} AS opened FROM {table} s)"
        found = engine.database.query(select(builder.steps(source)))
    assert sorted(each for (each,) in found) == ["others", "thin file"]


@on_every_engine
def test_a_date_that_is_not_iso_fails_the_query(engine):
    columns = LOANS | {"opened": ("text", ["01/02/2025"] * 4)}
    with engine.table(columns) as table, pytest.raises(BinrulesError):
        fetch(engine, SPEC, table)


@on_engines("sqlite", "duckdb", "postgres", "mariadb", "mysql", "clickhouse", "spark", "trino")
def test_verify_and_the_self_test_pass_on_a_table(engine):
    days = [
        datetime.date(2023, 2, 28),
        datetime.date(2020, 1, 31),
        None,
        datetime.date(2022, 2, 28),
    ]
    with engine.table(LOANS | {"first_credit": ("date", days)}) as table:
        assert binrules.verify(SPEC, db=engine.db, table=table).ok
    assert not engine.database.query(binrules.compile(SPEC, "sql-test", dialect=engine.dialect))


@on_engines("duckdb")
def test_the_self_test_finds_a_wrong_formula(engine):
    sql = binrules.compile(SPEC, "sql-test", dialect="duckdb")
    assert engine.database.query(sql.replace(" / NULLIF(", " * NULLIF("))


@on_engines("duckdb")
def test_a_table_declares_its_dates_and_any_long_decimal_under_a_formula(engine):
    columns = {"opened": ("date", [None] * 4), "amount": ("long decimal", [None] * 4)}
    with engine.table(LOANS | columns) as table:
        options = binrules.sql_options(SPEC, engine.db, table)
    assert options["types"] == {"opened": "date", "amount": "decimal"}


@on_engines("duckdb")
def test_a_code_in_a_formula_that_float32_cant_hold_is_refused(engine):
    spec = from_dict(DECISIONS | {"inputs": [{"name": "income", "special": [-999.9]}]})
    with engine.table(LOANS | {"income": ("float32", [None] * 4)}) as table:  # noqa: SIM117
        with pytest.raises(DataError, match=r"stores -999\.9 as"):
            binrules.sql_options(spec, engine.db, table)


@on_engines("duckdb")
def test_a_rule_finds_yes_in_a_column_that_was_loaded_as_boolean(engine):
    spec = from_dict(DECISIONS | {"policy": [RULE]})
    with engine.table(LOANS | {"fraud": ("boolean", [True, False, None, True])}) as table:
        found = fetch(engine, spec, table, emit="decision")
    assert [code for _, code in found] == ["P03", None, None, "P03"]


@on_engines("sqlite", "duckdb", "postgres", "mariadb", "mysql", "clickhouse")
def test_the_monitoring_query_counts_each_segment_on_its_own_rows(engine):
    document = copy.deepcopy(DECISIONS)
    for feature in (each for segment in document["segments"] for each in segment["features"]):
        cells = [*feature["bins"], *feature.get("special", []), feature["missing"]]
        for cell in [*cells, feature.get("other", {})]:
            cell |= {"counts": [9, 1]} if "points" in cell else {}
    with engine.table(LOANS) as table:
        options = {"dialect": engine.dialect, "table": table}
        rows = engine.database.query(
            binrules.compile(from_dict(document), "sql-monitor", **options)
        )
    shares = {(feature, bin_id): share for feature, bin_id, _, count, share, *_ in rows if count}
    assert {key: each for key, each in shares.items() if "bureau" not in key[0]} == {
        ("segment", 0): 0.25,
        ("segment", 1): 0.75,
        ("thin file: loan_to_income", 0): 1,
        ("thin file: housing", 0): 1,
        ("others: loan_to_income", 1): 1 / 3,
        ("others: loan_to_income", -1): 2 / 3,
    }


@every_dialect
def test_every_dialect_reads_back(dialect):
    for document in [DECISIONS, typed_case().document, *cards.random_decisions()[::4]]:
        if dialect != "oracle" or "''" not in str(document).replace("\\", ""):  # It has no ''.
            spec = from_dict(document)
            assert binrules.compile(spec, "sql", dialect=dialect, emit=available(lower(spec)))


@pytest.mark.parametrize("target", ["sql", "dbt"])
def test_each_formula_is_written_once_and_each_segment_is_one_sum(target):
    sql = binrules.compile(SPEC, target, dialect="duckdb", emit="score,decision")
    assert sql.count(" / NULLIF(") == sql.count("// 32") == 1
    assert re.search(r"THEN  -- thin file\n +490\n +\+ CASE", sql)
    assert re.search(r"ELSE  -- others\n +510\n +\+ CASE", sql)
    assert "THEN 0  -- P01 (decline) Too large" in sql


def test_expressions_are_refused_only_where_they_need_a_step(credit):
    with pytest.raises(BinrulesError, match="formula of 'loan_to_income' takes a step"):
        binrules.compile(SPEC, "sql", dialect="duckdb", shape="expressions")
    document = binrules.spec.to_dict(credit) | {"format": 2, "policy": [RULE]}
    options = {"dialect": "duckdb", "shape": "expressions"}
    assert 'AS "age_points"' in binrules.compile(from_dict(document), "sql", **options)
    with pytest.raises(BinrulesError, match="policy rule takes a step"):
        binrules.compile(from_dict(document), "sql", emit="decision", **options)


def test_dbt_docs_list_the_rules_and_the_segments():
    docs = yaml.safe_load(binrules.compile(SPEC, "dbt-docs", dialect="duckdb", emit=EVERY_KIND))
    described = {each["name"]: each["description"] for each in docs["models"][0]["columns"]}
    assert "- P01: decline (Too large)" in described["decision"]
    assert "- thin file" in described["segment"]
    assert "- others, " in described["bureau_points"]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "mysql", "tsql"])
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (" / NULLIF", " * NULLIF"),
        (r"NULLIF\((t\..loan_to_income_part\S*), 0\)", r"\1"),
        (r"(t\..)amount_clean", r"\1income_clean"),
        (r"(CAST\((?:union_value\(x := )?t\..)amount(?=\W)", r"\1bureau"),
        (r"(income_clean.) = -1", r"\1 = -2"),
        (r" \+ 0\b", " + 1"),
        (r"\* 384", "* 372"),
        (r"(t\..)opened_clean", r"\1first_credit_clean"),
        ("< 24 THEN", "<= 24 THEN"),
        ("> 5 THEN 0", "> 5 THEN 1"),
        ("IS NULL THEN 1  --", "IS NOT NULL THEN 1  --"),
        (r"(segment_index.) = 0", r"\1 = 1"),
        (r"(t\..)loan_to_income(. <=)", r"\1months_on_file\2"),
        ("490", "510"),
        ("'refer'", "'decline'"),
        ("'P02'", "'P01'"),
        ("'thin file'", "'others'"),
        (r"(IS NOT NULL THEN t\..card_reason_)1", r"\g<1>2"),
        (r"(ELSE t\..card_reason_)1", r"\g<1>2"),
    ],
)
def test_a_changed_formula_rule_or_route_is_caught(dialect, pattern, replacement):
    card, speller = lower(SPEC), Speller(DIALECTS[dialect])
    wanted = outputs(card, "derived,segment,score,decision,reasons")
    builder = QueryBuilder(card, speller, wanted)
    sql = select(builder.steps("loans"))
    speller = replace(speller, computed=builder.speller.computed)
    changed, count = re.subn(pattern, replacement, sql, count=1)
    assert count == 1
    with pytest.raises(CompileError, match="doesn't read back"):
        check_reading(changed, card, speller, wanted)


def test_a_score_needs_no_column_that_only_the_policy_reads():
    rules = [RULE, RULE | {"when": "arrears > 2", "code": "P04"}]
    spec = from_dict(DECISIONS | {"policy": [*DECISIONS["policy"], *rules]})
    for emit, is_read in (("score", False), ("score,decision", True)):
        sql = binrules.compile(spec, "sql", dialect="duckdb", emit=emit)
        assert ('t."fraud"' in sql, 't."arrears"' in sql) == (is_read, is_read)
