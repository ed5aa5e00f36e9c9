"""Shapes, options and refusals."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import assume, given, settings

import binrules
from binrules.data.database.connection import open_database
from binrules.errors import BinrulesError, BinrulesWarning, CompileError
from binrules.rules import lower
from binrules.spec import from_dict
from binrules.targets.header import read_header
from binrules.targets.sql.dialects import DIALECTS
from binrules.verification.probes import probe_rows, texts_among
from tests.agreement import assert_matches_oracle, run_target
from tests.engines import STORING, on_engines
from tests.sql import cards
from tests.strategies import spec_documents

LOANS = {"id": ("bigint", [7]), "age": ("double", [30.0]), "housing": ("text", ["own"])}


def sql(spec, dialect="duckdb", **options):
    return binrules.compile(spec, "sql", dialect=dialect, **options)


def spec_of(*names, values=("a",)):
    return from_dict(cards.card([cards.categorical(n, [values], cards.Random(0)) for n in names]))


def has_numeral_that_sqlite_misreads(spec, rows):
    """It reads a few long numerals as the neighbouring double, which no SQL can mend."""
    with closing(sqlite3.connect(":memory:")) as database:
        return any(
            database.execute("SELECT CAST(? AS REAL) <> ?", (text, float(text))).fetchone()[0]
            for column in lower(spec).inputs
            if column.type == "number"
            for text in texts_among(rows.values[column.name])
            if re.fullmatch(r"\s*-?[\d.]+(e.\d+)?\s*", text)
        )


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@settings(max_examples=15)
@given(spec_documents())
def test_embedded_engines_match_the_oracle(dialect, document):
    spec = from_dict(document)
    rows = probe_rows(lower(spec))
    assume(dialect != "sqlite" or not has_numeral_that_sqlite_misreads(spec, rows))
    assert_matches_oracle(document, rows, run_target(dialect, spec, rows))


def test_a_card_wider_than_one_query_is_run_in_parts():
    case = cards.wide(70)
    spec = from_dict(case.document)
    rows = probe_rows(lower(spec))
    assert_matches_oracle(case.document, rows, run_target("sqlite", spec, rows))


@on_engines(*STORING)
def test_a_view_and_bare_expressions_run(engine, credit):
    run = engine.database.query
    with engine.table(LOANS) as table:
        run(
            sql(
                credit,
                engine.dialect,
                table=table,
                view=f"v{table}",
                keep="id",
                emit="points,score",
            )
        )
        try:
            assert run(f"SELECT * FROM v{table}") == [(7, 1, 4, 505)]
            names = list(engine.database.column_types(f"v{table}"))
            assert names == ["id", "age_points", "housing_points", "score"]
        finally:
            run(f"DROP VIEW v{table}")
        expressions = sql(credit, engine.dialect, shape="expressions")
        assert run(f"SELECT\n{expressions}FROM {table} t") == [(1, 4)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_golden_files(dialect):
    credit = binrules.load(Path(__file__).parents[2] / "specs" / "credit.json")
    golden = Path(__file__).parents[2] / "specs" / "sql" / f"credit.{dialect}.sql"
    text = sql(credit, dialect, table="risk.loans", keep=["id"], emit="bin,woe,score")
    assert text == golden.read_text("utf-8")


def test_tables_may_be_qualified_and_columns_mapped(credit_document):
    credit_document["sql_columns"] = [{"name": "age", "column": "years"}]
    text = sql(from_dict(credit_document), table='risk."a.b"', columns={"housing": "home"})
    with open_database("duckdb://") as database:
        database.query("CREATE SCHEMA risk")
        database.query("CREATE TABLE risk.\"a.b\" AS SELECT 40 AS years, 'rent' AS home")
        assert database.query(text) == [(501,)]


def test_working_names_hide_none_of_the_users(everything):
    text = sql(everything, table="binned", keep=["total", "RANK_1"], emit="band,reasons")
    assert all(name in text for name in ('"binned_2" AS (', 'AS "total_2"', 'AS "rank_1_2"'))


def test_snowflake_reads_plain_names_as_it_stores_them(credit):
    assert 't."AGE" IS NULL' in sql(credit, "snowflake")
    assert 't."Age" IS NULL' in sql(credit, "snowflake", columns={"age": "Age"})
    assert 't."age" IS NULL' in sql(credit, "snowflake", keep_case=True)


@pytest.mark.parametrize("to", ["sql", "dbt"])
def test_the_header_makes_the_file_again(credit, to):
    options = {"table": "a.b", "keep": ["id"], "types": {"age": "decimal"}, "keep_case": True}
    text = binrules.compile(credit, to, dialect="trino", **options)
    header = read_header(text)
    assert binrules.compile(credit, header.to, **header.options) == text
    assert "declared decimal is cast twice" in text


@pytest.mark.parametrize(
    ("spec", "dialect", "options", "message"),
    [
        (spec_of("c", values=[""]), "oracle", {}, "can't hold the text ''. Recode"),
        (spec_of("c", values=["\0"]), "postgres", {}, "can't hold the text"),
        (spec_of("c", values=["%" + "a" * 3999]), "tsql", {}, "can't hold the text '%aaa"),
        (spec_of("c" * 256), "databricks", {}, "255 characters"),
        (spec_of("c", values=[1e200]), "oracle", {}, "between 1e-110 and 1e.125"),
        (spec_of("é" * 32), "postgres", {}, "63 bytes in PostgreSQL.*--column"),
        (spec_of("c" * 60), "postgres", {"emit": "bin"}, "63 bytes.*Rename the feature"),
        (spec_of("😀"), "mysql", {}, "can't be '😀'"),
        (spec_of("${x}"), "spark", {}, "can't be"),
        (spec_of("a", "A"), "duckdb", {}, "differ only by case.*--column"),
        (spec_of("a"), "sqlite", {"keep": ["Score"]}, "differ only by case"),
        (spec_of("c", values=["a "]), "trino", {"types": {"c": "char"}}, "never match"),
        (spec_of("c"), "trino", {"types": {"c": "decimal"}}, "read as text"),
        (spec_of(*map(str, range(501))), "oracle", {"emit": "bin,woe"}, "1,002 columns.*1,000"),
    ],
)
def test_what_cannot_be_exact_is_refused(spec, dialect, options, message):
    with pytest.raises(CompileError, match=message):
        sql(spec, dialect, **options)


def test_names_that_differ_by_case_can_be_mapped_apart():
    assert 't."other"' in sql(spec_of("a", "A"), columns={"A": "other"})
    assert 't."A"' in sql(spec_of("a", "A"), "postgres")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": None}, "--dialect: sqlite, duckdb"),
        ({"dialect": "postgress"}, "Did you mean 'postgres'"),
        ({"dialect": "mysql://me:pw@/db"}, r"^A database URL goes after --db\. [^@]*$"),
        ({"table": "mysql://me:pw@/db"}, r"^A database URL goes after --db\. [^@]*$"),
        ({"shape": "table"}, "no SQL shape"),
        ({"shape": "expressions", "emit": "reasons"}, "more than one expression"),
        ({"shape": "select", "view": "v"}, "doesn't go with"),
        ({"columns": {"agee": "x"}}, "Did you mean 'age'"),
        ({"columns": ["age"]}, "by feature"),
        ({"types": {"age": "bool"}}, "Did you mean 'boolean'"),
        ({"table": "a..b"}, "table name"),
        ({"table": '"a'}, "table name"),
        ({"table": "`a.b`"}, "table name"),
        ({"table": "dbo.[b]"}, "table name"),
    ],
)
def test_bad_options_name_their_cause(everything, options, message):
    with pytest.raises(BinrulesError, match=message):
        sql(everything, **options)


def test_a_query_over_the_default_size_limit_is_flagged():
    with pytest.warns(BinrulesWarning, match="ClickHouse's limit is 262,144"):
        sql(spec_of("c", values=[str(each) * 10_000 for each in range(30)]), "clickhouse")


def test_long_lists_are_split_for_oracle():
    assert sql(spec_of("c", values=list(map(str, range(1500)))), "oracle").count(" IN (") == 2


def test_compiling_loads_one_parser_and_no_numerical_library():
    program = (
        "import sys, binrules; from binrules.spec import from_dict; from tests.examples import *;"
        "binrules.compile(from_dict(CREDIT), 'sql', dialect='sqlite');"
        "assert not {'numpy', 'duckdb', 'sqlglot.dialects.snowflake'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
