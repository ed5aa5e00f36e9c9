"""Formulas on every engine, and the dialects that have none here."""

import itertools

import pytest
import sqlglot

from binrules.errors import CompileError
from binrules.formulas import lower_condition, lower_value, parse
from binrules.formulas.parsing import MOST_OPERATIONS
from binrules.formulas.tokens import DEEPEST_NESTING
from binrules.rules import Input
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.formula_dialects import CALCULATING
from binrules.targets.sql.formulas import MOST_STEPS, FormulaSteps, date_lines
from binrules.targets.sql.spelling import Speller
from tests.engines import on_engines, on_every_engine
from tests.formulas import cases, strategies
from tests.formulas.cases import ONE, X, Y
from tests.formulas.strategies import TYPES

KINDS = {"number": "double", "boolean": "boolean", "text": "lax text", "date": "text"}


def new_steps(dialect):
    speller, numbers = Speller(dialect), itertools.count()
    return FormulaSteps(
        dialect, speller.qualified, lambda wish: speller.name(f"{wish}{next(numbers)}")
    )


def cleaned(speller, name):
    if TYPES[name] == "date":
        return speller.value(Input(name, "date", f"raw {name}"))
    column = Input(name, TYPES[name], f"raw {name}")
    if TYPES[name] != "number" or speller.dialect.numbers.is_nan is None:
        return speller.value(column)
    is_nan = speller.dialect.numbers.is_nan.format(speller.value(column))
    return f"CASE WHEN {is_nan} THEN NULL ELSE {speller.value(column)} END"


def query(dialect, derived, table="loans", shown=None):
    speller, steps = Speller(dialect), new_steps(dialect)
    for name, form in derived.items():
        steps.define(name, form, speller.name(name), name)
    inputs = [f"{cleaned(speller, name)} AS {speller.name(name)}" for name in TYPES]
    lists = [[speller.qualified("id"), *inputs], *(["t.*", *each] for each in steps.steps)]
    sources = [table, *(f"s{at}" for at in range(len(lists)))]
    named = [
        f"s{at} AS (SELECT {', '.join(columns)} FROM {sources[at]} t {dialect.fence})"
        for at, columns in enumerate(lists)
    ]
    picked = ", ".join(map(speller.qualified, ["id", *(shown or derived)]))
    return f"WITH {', '.join(named)} SELECT {picked} FROM s{len(lists) - 1} t"


def table_of(engine, rows):
    columns = {"id": ("bigint", list(range(len(rows))))}
    for name, kind in TYPES.items():
        cells = [row[name] for row in rows]
        if kind == "date":
            cells = [each and each.isoformat() for each in cells]
        columns[f"raw {name}"] = KINDS[kind], cells
    return engine.table(columns)


def run(engine, derived, table, shown=None):
    found = engine.database.query(query(engine.database.dialect, derived, table, shown))
    return [row[1:] for row in sorted(map(tuple, found), key=lambda row: row[0])]


def check(engine, trees, rows):
    with table_of(engine, rows) as table:
        for start in range(0, len(trees), 30):
            batch = trees[start : start + 30]
            derived = {f"f{at}": cases.lowered(tree) for at, tree in enumerate(batch)}
            cases.assert_agree(batch, rows, run(engine, derived, table))


@on_every_engine
def test_formulas_agree_with_the_oracle(engine):
    numbers = [] if engine.dialect == "mysql" else strategies.NOT_FINITE
    first, last = CALCULATING[engine.dialect].years
    dates = [each for each in strategies.FAR_DATES if first <= each.year <= last]
    count = 40 if engine.name in ("spark", "trino") else 150
    check(engine, cases.trees(count), strategies.rows(300, numbers, dates))


@on_engines("sqlite", "duckdb", "clickhouse", "spark", "trino")
def test_an_overflow_is_missing(engine):
    check(engine, cases.CHOSEN, strategies.rows(300, strategies.HUGE_AND_TINY))


@on_engines("postgres", "mysql", "mariadb")
def test_an_overflow_is_an_error_where_it_cant_be_missing(engine):
    row = strategies.rows(1)[0] | {"x": 1e200, "y": 1e200}
    with pytest.raises(Exception, match="out of range"):
        check(engine, [("*", X, Y)], [row])


@on_every_engine
def test_formulas_at_the_limits_run(engine):
    long = nested = divided = X
    for _ in range(MOST_OPERATIONS):
        long = ("+", long, Y)
    for _ in range(DEEPEST_NESTING - 1):
        nested = ("case", (">", Y, ONE), nested, Y)
        divided = ("/", Y, divided)
    derived = {"long": lower_value(parse("x" + " + y" * MOST_OPERATIONS), TYPES, {})}
    derived |= {"nested": cases.lowered(nested), "divided": cases.lowered(divided)}
    rows = [row | {"x": 0.3} for row in strategies.rows(30)]
    with table_of(engine, rows) as table:
        cases.assert_agree([long, nested, divided], rows, run(engine, derived, table))


def read_dates(engine, texts, stored_as="{}"):
    dialect = engine.database.dialect
    read = " ".join(date_lines(dialect, "t.d", is_typed=stored_as != "{}", missing=["NA"]))
    with engine.table({"id": ("bigint", list(range(len(texts)))), "s": ("text", texts)}) as table:
        source = f"(SELECT t.id, {stored_as.format('t.s')} AS d FROM {table} t)"
        found = f"SELECT t.id, {dialect.texts.cast.format(read)} FROM {source} t"
        return [day for _, day in sorted(engine.database.query(found))]


@on_every_engine
def test_a_date_is_the_day_as_written(engine):
    texts = ["2025-01-31 ", " 2025-01-31 23:00:00", "2025-01-31T23:00:00-08:00", None, " ", "NA"]
    assert read_dates(engine, texts) == ["2025-01-31"] * 3 + [None] * 3
    timestamp = {"sqlite": "datetime({})", "mysql": "CAST({} AS DATETIME)"}
    stored_as = timestamp.get(engine.dialect, "CAST({} AS TIMESTAMP)")
    assert read_dates(engine, ["2025-01-31 23:00:00"], stored_as) == ["2025-01-31"]


WITH_A_TAIL = ("2025-01-31xyz", "2025-01-311", "2025-01-31 to 2025-02-28")


@on_every_engine
def test_other_text_for_a_date_fails_the_query(engine):
    for text in ("2025-02-30", "01/02/2025", "25-01-02", "20250131", *WITH_A_TAIL):
        with pytest.raises(Exception, match=r"(?i)date|out of range|assert_true"):
            read_dates(engine, ["2025-01-31", text])


def chain(length):
    """Each name is the one before it plus one, which takes two steps."""
    names = ["x", *(f"d{at}" for at in range(length))]
    return {
        name: lower_value(parse(f"{before} + 1"), {before: "number"}, {})
        for before, name in itertools.pairwise(names)
    }


@on_every_engine
def test_the_longest_chain_of_derived_names_runs(engine):
    derived = chain(MOST_STEPS // 2)
    with table_of(engine, [strategies.rows(1)[0] | {"x": 0.5}]) as table:
        assert run(engine, derived, table, list(derived)[-1:]) == [(len(derived) + 0.5,)]


def test_a_longer_chain_is_refused():
    with pytest.raises(CompileError, match="'d20' needs over 40 steps"):
        query(DIALECTS["mysql"], chain(MOST_STEPS // 2 + 1))


@pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
def test_every_dialect_parses(dialect):
    trees = [each for each in cases.CHOSEN if ("text", "") not in each]  # Oracle has no ''.
    derived = {f"f{at}": cases.lowered(tree) for at, tree in enumerate(trees)}
    parsed = sqlglot.parse_one(query(dialect, derived), dialect.parser)
    assert len(parsed.selects) == len(trees) + 1


def test_the_sql_is_readable():
    dialect = DIALECTS["duckdb"]
    steps = FormulaSteps(dialect, "t.{}".format, str)
    steps.define("ratio", lower_value(parse("(x + 1) / y"), TYPES, {}), "ratio", "ratio")
    rule = lower_condition(parse("not (ratio <= 2 or flag)"), TYPES | {"ratio": "number"}, {})
    assert steps.condition(rule, "rule") == "t.ratio > 2 AND t.flag <> 1"
    is_finite = "ABS(t.ratio_part) < CAST('Infinity' AS DOUBLE)"
    assert steps.steps == [
        ["(t.x + 1e0) / NULLIF(t.y, 0) AS ratio_part"],
        [f"CASE WHEN {is_finite} THEN t.ratio_part + 0 END AS ratio"],
    ]


@pytest.mark.parametrize(
    "wrap", ["y / floor({})", "least({}, y)", "case when {} in (0, 1) then y end", "nullif({}, y)"]
)
def test_the_sql_grows_linearly(wrap):
    def size(depth):
        text = "x"
        for _ in range(depth):
            text = wrap.format(text)
        steps = new_steps(DIALECTS["sqlite"])
        steps.define("f", lower_value(parse(text), TYPES, {}), "f", "f")
        return len(str(steps.steps))

    assert size(10) - size(6) < 1.1 * (size(6) - size(2))


def test_a_date_that_an_engine_would_change_is_refused():
    form = lower_condition(parse("opened < date '9999-12-31'"), TYPES, {})
    with pytest.raises(CompileError, match="1900 to 2299"):
        new_steps(DIALECTS["clickhouse"]).condition(form, "rule")
