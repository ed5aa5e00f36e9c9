"""`verify --db` and the self-test: each passes on a sound engine, and each can fail."""

import re
from dataclasses import replace
from decimal import Decimal

import pytest

import binrules
from binrules.data.database.connection import Database, open_database
from binrules.errors import BinrulesWarning, DataError
from binrules.rules import lower
from binrules.spec import from_dict
from binrules.verification.database import verify_database
from binrules.verification.probe_queries import InlineColumn, inline_select
from tests import oracle
from tests.engines import on_engines, on_every_engine
from tests.examples import EVERYTHING
from tests.sql import cards

APPLICANTS = {
    "age": ("float32", [25.0, 25.1, -999.0, None]),
    "housing": ("char", ["own", "Own", "rent", None]),
    "has_phone": ("boolean", [True, False, None, True]),
    "region": ("bigint", [0, 1, 98, 7]),
    "debt ratio": ("wide decimal", [Decimal("0.35"), Decimal(0), None, Decimal(-1)]),
    "income": ("decimal", [Decimal(1200), Decimal("1200.01"), Decimal(5), None]),
}


def hard_spec():
    """Every construct, with awkward texts and numbers that engines misread."""
    random = cards.Random(0)
    extra = [
        cards.categorical("text", [["O'Neil", "100%", "a "], ["住房", "\\", "{{ x }}"]], random),
        cards.numeric("number", cards.MISREAD, random, [(0, 7)]),
    ]
    return from_dict(EVERYTHING | {"features": EVERYTHING["features"] + extra})


@on_every_engine
def test_probes_agree_through_a_url(engine):
    (probed,) = verify_database(lower(hard_spec()), engine.url or engine.db)
    assert (probed.mismatched_rows, probed.examples) == (0, ())
    assert probed.rows > 250
    assert re.fullmatch(r"[A-Za-z ]+ \d[\d.]*|BigQuery", probed.runtime)


@on_every_engine
def test_a_real_table_agrees_once_its_types_are_declared(engine, everything):
    needed = {
        "duckdb": {"debt ratio": "decimal"},
        "clickhouse": {"debt ratio": "decimal"},
        "spark": {"housing": "char"},
        "hive": {"debt ratio": "decimal", "housing": "char"},
        "trino": {"debt ratio": "decimal", "housing": "char"},
    }.get(engine.name, {})
    with engine.table(APPLICANTS) as table:
        assert binrules.sql_options(everything, engine.db, table).get("types", {}) == needed
        _, bare = verify_database(lower(everything), engine.db, table=table, sample=3)
        _, declared = verify_database(
            lower(everything), engine.db, table=table, sample=3, types=needed
        )
    assert bare.mismatched_rows == len(needed)
    assert all(f"--type {name}={kind} " in "".join(bare.notes) for name, kind in needed.items())
    assert (declared.rows, declared.mismatched_rows, declared.notes) == (3, 0, ())


@on_every_engine
def test_a_long_decimal_with_short_cuts_needs_nothing_declared(engine):
    random = cards.Random(0)
    cuts = [round(random.uniform(-1, 1) * 10 ** (at % 10), 6) for at in range(100)]
    near = [Decimal(repr(cut)) + Decimal(step) / 10**6 for cut in cuts for step in (-1, 0, 1)]
    document = cards.card([cards.numeric("amount", cuts, random)])
    spec = from_dict(document)
    with engine.table({"amount": ("long decimal", near)}) as table:
        assert "types" not in binrules.sql_options(spec, engine.db, table)
        sql = binrules.compile(spec, "sql", dialect=engine.dialect, table=table, emit="bin")
        found = sorted(row[0] for row in engine.database.query(sql))
    assert found == sorted(oracle.expected(document, {"amount": x})["amount_bin"] for x in near)


@on_every_engine
def test_the_self_test_gives_rows_only_when_a_cut_has_moved(engine):
    sql = binrules.compile(hard_spec(), "sql-test", dialect=engine.dialect)
    assert engine.database.query(sql) == []
    wrong = engine.database.query(sql.replace("<= 25 THEN", "< 25 THEN"))
    assert {(row[0], row[1]) for row in wrong} == {("age_bin", 25)}


@pytest.mark.parametrize(
    ("right", "wrong", "output"),
    [
        ('isnan(t."age_double")', "false", "age_bin"),
        ("THEN -25", "THEN -24", "score"),
        ("+ 19e0", "+ 19.000001e0", "probability"),
        ("THEN 'refer'", "THEN 'Refer'", "band"),
        ("THEN 'R1'", "THEN NULL", "reason_1"),
    ],
)
def test_the_self_test_names_each_kind_of_fault(everything, right, wrong, output):
    sql = binrules.compile(everything, "sql-test", dialect="duckdb")
    with open_database("duckdb://") as database:
        assert output in {row[0] for row in database.query(sql.replace(right, wrong))}


def test_a_dialect_that_is_wrong_for_the_engine_is_caught(credit):
    with open_database("duckdb://") as database:
        unguarded = replace(database.dialect.numbers, is_nan=None)
        database.dialect = replace(database.dialect, numbers=unguarded)
        (probed,) = verify_database(lower(credit), database)
    first = probed.examples[0]
    assert (first.feature, str(first.values["age"]), first.library, first.target) == (
        "age",
        "nan",
        -1,
        2,
    )


@on_engines("postgres")
def test_select_alone_is_enough(engine, everything):
    run = engine.database.query
    with engine.table(APPLICANTS) as table:
        run(f"CREATE ROLE reader_{table} LOGIN")
        try:
            run(f"GRANT SELECT ON {table} TO reader_{table}")
            run(f"ALTER ROLE reader_{table} SET default_transaction_read_only = on")
            url = engine.url.replace("postgres@", f"reader_{table}@")
            found = verify_database(lower(everything), url, table=f"public.{table}")
        finally:
            run(f"DROP OWNED BY reader_{table}")
            run(f"DROP ROLE reader_{table}")
    assert [each.mismatched_rows for each in found] == [0, 0]


@pytest.fixture
def duck():
    with open_database("duckdb://") as database:
        yield database


def on_table(database: Database, spec, columns):
    database.query(f"CREATE TEMP TABLE loans AS SELECT {columns}")
    return verify_database(lower(spec), database.connection, table="loans")[1]


def test_a_code_that_float32_cannot_hold_is_a_mismatch(duck, credit_document):
    credit_document["features"][0]["special"][0]["values"] = [-999.9, 1e39]
    found = on_table(duck, from_dict(credit_document), "30::REAL AS age, 'own' AS housing")
    assert found.mismatched_rows == 2
    assert "stores -999.9 as -999.9000244140625" in found.notes[0]
    assert "stores 1e+39 as inf" in found.notes[1]
    with pytest.raises(DataError, match="miss their bin"):
        binrules.sql_options(from_dict(credit_document), duck.connection, "loans")


def test_a_code_may_be_listed_as_float32_holds_it(duck, credit_document):
    credit_document["features"][0]["special"][0]["values"] = [-999.9, -999.9000244140625]
    found = on_table(duck, from_dict(credit_document), "-999.9::REAL AS age, 'own' AS housing")
    assert (found.mismatched_rows, found.notes) == (0, ())


def test_doubtful_column_types_are_noted(duck, credit):
    found = on_table(duck, credit, "'30' AS age, 1.0::DOUBLE AS housing")
    assert "--type age=text" in found.notes[0]
    assert "its categories are text" in found.notes[1]
    with pytest.warns(BinrulesWarning) as warned:
        binrules.sql_options(credit, duck.connection, "loans")
    assert tuple(str(each.message) for each in warned) == found.notes[1:]


def test_a_failed_cast_names_the_doubtful_columns(duck, credit):
    with pytest.raises(DataError, match="The column 'age' is date"):
        on_table(duck, credit, "DATE '2024-01-01' AS age, 'own' AS housing")


@pytest.mark.parametrize("stray", ["'nil'", "'1_0'", "x'01'"])
def test_sqlite_is_searched_for_stray_text_beyond_the_sample(credit, stray):
    with open_database("sqlite://") as lite:
        lite.query("CREATE TABLE loans (age, housing)")
        lite.query("INSERT INTO loans VALUES (9007199254740993, 'own'), (' 1.5e1', 'own')")
        lite.query("INSERT INTO loans VALUES ('', 'own'), ('nan', 'own')")
        assert verify_database(lower(credit), lite, table="loans")[1].mismatched_rows == 0
        lite.query(f"INSERT INTO loans VALUES ({stray}, 'own')")
        with pytest.raises(DataError, match="not a number"):
            verify_database(lower(credit), lite, table="loans", sample=1)


@on_engines("postgres")
def test_a_money_column_is_declared_and_read(engine, credit):
    with open_database(engine.url) as database:
        database.query("CREATE TEMP TABLE loans AS SELECT 25.01::money AS age, 'own' AS housing")
        options = binrules.sql_options(credit, database, "loans")
        assert database.query(binrules.compile(credit, "sql", **options)) == [(505,)]
        _, found = verify_database(lower(credit), database, **options)
    assert (options["types"], found.rows, found.mismatched_rows) == ({"age": "decimal"}, 1, 0)


@on_engines("postgres")
def test_a_union_of_rows_may_start_with_nulls(engine):
    """As on Redshift, which types a UNION pair by pair like PostgreSQL."""
    dialect = replace(engine.database.dialect, values=None)
    columns = [InlineColumn("x", False, [None, None, 0.5]), InlineColumn("c", True, [None] * 3)]
    rows = engine.database.query(inline_select(dialect, columns))
    assert rows == [(None, None), (None, None), (0.5, None)]


def test_text_that_is_not_a_number_is_an_error(credit):
    with open_database("sqlite://") as lite, pytest.raises(DataError, match="'old'"):
        on_table(lite, credit, "'old' AS age, 'own' AS housing")


def test_an_absent_column_gets_a_hint(duck, credit):
    with pytest.raises(DataError, match=r"no column 'age'\. Did you mean 'ages'\?.*--column"):
        on_table(duck, credit, "1 AS ages, 'own' AS housing")


def test_an_empty_table_is_noted(duck, credit):
    found = on_table(duck, credit, "1 AS age, 'own' AS housing WHERE false")
    assert (found.rows, found.notes) == (0, ("loans has no rows.",))


@on_engines("postgres")
def test_the_commands_read_a_real_table(engine, cli, tmp_path, credit):
    binrules.save(credit, spec := tmp_path / "credit.json")
    columns = {"adult": ("boolean", [True, None]), "housing": ("char", ["own", "x"])}
    with engine.table(columns) as table:
        url = engine.url.replace("postgres@", "postgres:hunter2@")
        flags = ["--db", url, "--table", table, "--column", "age=adult"]
        compiled = cli("compile", spec, "--to", "sql", *flags)
        assert sorted(engine.database.query(compiled.out)) == [(492,), (498,)]
        verified = cli("verify", spec, "--target", "python", *flags)
        declared = cli("verify", spec, "--target", "python", "--type", "age=boolean", *flags)
    assert (verified.status, "--type age=boolean" in verified.out, declared.status) == (1, True, 0)
    assert "hunter2" not in compiled.out + compiled.err + verified.out + verified.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--column", "age"], "Write --column FEATURE=COLUMN"),
        (["--type", "age=decimal", "--type", "age=boolean"], "given both"),
        (["--db", "duckdb://"], "--table"),
    ],
)
def test_bad_flags_name_their_cause(cli, tmp_path, credit, flags, message):
    binrules.save(credit, spec := tmp_path / "credit.json")
    run = cli("compile", spec, "--to", "sql", "--dialect", "duckdb", *flags)
    assert (run.status, message in run.err) == (2, True)
