"""Every statement that the product would send to an engine that the tests can't start.

Each job runs first on DuckDB. It then runs again in the other dialect, whose statements are
written down and given DuckDB's answers in turn, so that the job takes the same path.
"""

import dataclasses
import warnings
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pytest

import binrules
from binrules.data.database import counter, sample
from binrules.data.database.connection import Database
from binrules.data.database.destination import Destination
from binrules.data.database.drivers import Link, link_to
from binrules.data.database.row_source import query_source
from binrules.data.database.schema import Schema
from binrules.errors import BinrulesError, CompileError, DatabaseError
from binrules.rules import available, lower
from binrules.spec import from_dict
from binrules.targets.sql.dialect import Catalog
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.steps import Query
from binrules.verification.database import verify_database
from tests.examples import EVERYTHING
from tests.formulas import cases
from tests.formulas.test_sql import query as formula_query
from tests.scale.rows import RECIPE, awkward, continuous, frame
from tests.sql import cards
from tests.targets.cards import CLEANED

WITH_STEPS = 'WITH binned AS (SELECT * FROM loans), "b c" (n) AS (SELECT 1) SELECT * FROM binned'


class Rehearsal(Database):
    """DuckDB, which keeps its answers."""

    def __init__(self, connection):
        super().__init__(link_to(connection, False), DIALECTS["duckdb"], [])
        self.answers = []

    def columns(self, sql):
        self.answers.append(super().columns(sql))
        return self.answers[-1]

    def batches(self, sql, rows):
        found = super().batches(sql, rows)
        self.answers.append([[column.to_pylist() for column in each] for each in found])
        return iter([[pa.array(column) for column in each] for each in self.answers[-1]])


class Understudy(Database):
    """Keeps the statements that it is `sent`, and runs none."""

    version = "none"

    def __init__(self, dialect, types, answers=()):
        self.sent, self.types, self.answers = [], types, iter(answers)
        cursor = SimpleNamespace(execute=self.run, fetchall=list, close=list, description=())
        super().__init__(Link(SimpleNamespace(cursor=lambda: cursor), None, self.run), dialect, [])

    def run(self, sql):
        self.sent.append(sql)
        return []

    def columns(self, sql):
        self.run(sql)
        return next(self.answers)

    def batches(self, sql, rows):
        self.run(sql)
        return next(self.answers)

    def column_types(self, table, keep_case=False):
        return super().column_types(table, keep_case) | self.types

    def query_types(self, source):
        return super().query_types(source) | self.types

    def has_table(self, table):
        return not super().has_table(table)


@cache
def statements(name):
    dialect = DIALECTS[name]
    with warnings.catch_warnings(action="ignore"):
        found = [*_compiled(name), *_counting(dialect), *_scoring(dialect), *_storing(dialect)]
    return list(dict.fromkeys([*found, _formulas(dialect)]))


@cache
def _card():
    return binrules.fit(frame(awkward()), "bad", **RECIPE)


def views_of_many_specs(dialect):
    documents = [cards.text_columns().document, cards.wide(60).document]
    for cleaned in (False, True):
        documents += (each.document for each in cards.random_specs(cleaned, plain_names=True))
    for spec in map(from_dict, documents):
        emit = available(lower(spec))
        with suppress(CompileError):  # Not every engine can hold every number or text.
            yield binrules.compile(spec, "sql", dialect=dialect, emit=emit, view="a.b")


def _compiled(dialect):
    for spec in map(from_dict, (EVERYTHING, CLEANED)):
        yield binrules.compile(spec, "sql", dialect=dialect, emit=available(lower(spec)), view="v")
        as_text = {name: "text" for name, kind in spec.input_types().items() if kind != "text"}
        yield binrules.compile(spec, "sql", dialect=dialect, table="a.b", types=as_text)
        yield binrules.compile(spec, "sql-test", dialect=dialect)
    for period in (None, "day", "week", "month", "quarter", "year"):
        options = {"by": period and "day", "period": period, "weight": "w"}
        yield binrules.compile(_card(), "sql-monitor", dialect=dialect, **options)


def _formulas(dialect):
    trees = [each for each in cases.CHOSEN if ("text", "") not in each]  # Oracle has no ''.
    return formula_query(dialect, {f"f{at}": cases.lowered(each) for at, each in enumerate(trees)})


def _counting_jobs(rows):
    spec = binrules.fit(rows, "bad", **RECIPE)
    binrules.fit(rows, "bad", features=["price"], test_share=0.3)
    binrules.monitor(spec, rows, by="day", period="month")
    binrules.diff(spec, _card(), rows)
    binrules.evaluate(_card(), rows, group="flag", id_column="grade", date_column="day")
    binrules.cutoff(_card(), rows, gain=1, loss="w")
    binrules.recourse(_card(), rows, ["price"], cutoff=600, id_column="loan_id")


def _very_many_values(rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counter, "MOST_VALUES", 1_000)
        patch.setattr(sample, "MOST_OUTCOME_ROWS", 2_000)
        binrules.fit(rows, "bad", overrides={"shop": {"kind": "categorical"}})


def _identical_rows(rows):
    binrules.fit(rows, "bad", test_share=0.3)


@cache
def _rehearsed():
    loans = frame(awkward())
    loans = loans.set_column(loans.column_names.index("day"), "day", loans["day"].cast(pa.date32()))
    x = [at % 2 for at in range(4_000)]
    twins = pa.table({"x": x, "bad": [int(at // 2 % 10 <= 2 * x[at]) for at in range(4_000)]})
    jobs = {_counting_jobs: loans, _very_many_values: frame(continuous()), _identical_rows: twins}
    found = []
    for job, rows in jobs.items():
        with duckdb.connect() as connection:
            connection.from_arrow(rows).create("loans")
            duck = Rehearsal(connection)
            job(binrules.DatabaseTable(duck, "loans"))
            found.append((job, duck.column_types("loans"), duck.answers))
    return found


def _counting(dialect):
    for job, types, answers in _rehearsed():
        for rows in ({"table": "a.loans"}, {"query": WITH_STEPS}):
            database = Understudy(dialect, types, answers)
            job(binrules.DatabaseTable(database, **rows))
            yield from database.sent


def _scoring(dialect):
    _, types, _ = _rehearsed()[0]
    database, card = Understudy(dialect, types), lower(_card())
    for rows in ({"table": "loans"}, {"query": WITH_STEPS}):
        data = binrules.DatabaseTable(database, **rows)
        for emit in ("bin", available(card)):
            for view in (False, True):
                binrules.score_table(_card(), data, "a.b", keep="loan_id", emit=emit, view=view)
    with pytest.raises(DatabaseError, match="gave 0 rows"):  # That is after its last statement.
        verify_database(card, database, table="loans", keep_case=True)
    untyped = Understudy(dialect, {"x": ""})
    Schema(untyped, query_source(WITH_STEPS, dialect), None)
    return [*database.sent, *untyped.sent]


def _storing(dialect):
    database, storing = Understudy(dialect, {}), dialect.storing
    query = Query("SELECT t.* FROM s t", f"WITH s AS (SELECT 1 AS n{dialect.no_table})\n")
    for kind in ("table", "view"):
        with suppress(BinrulesError):  # Athena replaces no table.
            Destination(database, ("a", "b"), kind).replace(query)
    if isinstance(storing.lineage, Catalog):
        templates = dataclasses.asdict(storing.lineage).values()
        for template in (each for each in templates if isinstance(each, str)):
            for name in (["c"], ["b", "c"], ["a", "b", "c"]):
                database.query_about(template, name)
    undoing = storing.transactions.nested.rollback if storing.transactions else ()
    return [*database.sent, *undoing, dialect.version]
