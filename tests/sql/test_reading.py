"""Reading SQL back into rules."""

import copy
import re

import pytest
import sqlglot
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st

import binrules
from binrules.errors import CompileError
from binrules.rules import available, lower, outputs
from binrules.spec import from_dict
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.reading import check_reading
from binrules.targets.sql.spelling import Speller
from tests.examples import AWKWARD_TEXT
from tests.sql import cards
from tests.strategies import spec_documents

every_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def read_back(spec, dialect, emit, pattern, replacement):
    sql = binrules.compile(spec, "sql", dialect=dialect, emit=emit)
    changed, count = re.subn(pattern, replacement, sql, count=1)
    assert count == 1
    card = lower(spec)
    check_reading(changed, card, Speller(DIALECTS[dialect]), outputs(card, emit))


@every_dialect
@pytest.mark.parametrize(
    ("pattern", "replacement", "message"),
    [
        ("<= 25", "<= 26", "26.0 in place of 25"),
        ("<= 25", "< 25", "'<' in place of '<='"),
        ("'rent", "'Rent", "'Rent"),
        (r".* IS NULL .*THEN -1\n", "", "'age_bin'"),
    ],
)
def test_a_changed_rule_is_caught(credit, dialect, pattern, replacement, message):
    with pytest.raises(CompileError, match=message):
        read_back(credit, dialect, "bin", pattern, replacement)


@every_dialect
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?im)^(?!--)(.*?)\b(?:[BL]?TRIM|trimBoth)\((?=.*(?i:home))", r"\1UPPER("),
        (r".* = -999 THEN -1\n", ""),
        ("= -999 THEN", "= -99 THEN"),
        ("'gone", "'Gone"),
        ("'unknown", "'Unknown"),
    ],
)
def test_cleaning_that_is_lost_is_caught(dialect, pattern, replacement):
    random = cards.Random(0)
    document = cards.card(
        [cards.categorical("home", [["own"]], random), cards.numeric("age", [25], random)],
        format=2,
        inputs=[
            {"name": "home", "missing": ["", "gone"]},
            {"name": "age", "missing": [-999, "unknown"]},
        ],
    )
    with pytest.raises(CompileError, match="doesn't read back"):
        read_back(from_dict(document), dialect, "bin", pattern, replacement)


@pytest.mark.parametrize("dialect", [n for n, each in DIALECTS.items() if each.numbers.is_nan])
def test_a_dropped_nan_guard_is_caught(credit, dialect):
    with pytest.raises(CompileError, match="age_bin"):
        read_back(credit, dialect, "bin", r"(?i) +WHEN .*nan.*\n", "")


@pytest.mark.parametrize(
    ("emit", "pattern", "replacement"),
    [
        ("bin", "<= 25", "<= nan"),
        ("bin", "IS NULL", "= NULL"),
        ("bin", ' COLLATE "C" =', " ="),
        ("bin", r"DOUBLE\) AS", "REAL) AS"),
        ("bin", '"age_double" <= 25', '"age" <= 25'),
        ("bin", "0.35e0", "0.35"),
        ("bin", "<= 1200", "<= 1201"),
        ("bin", "END AS", "AS"),
        ("woe", "-0.53e0", "-0.54e0"),
        ("score", "  500\n", "  501\n"),
        ("points,score", r'\+ t."age_points"', '+ t."region_points"'),
        ("band", "< 490", "<= 490"),
        ("reasons", "'R1'", "'R2'"),
        ("reasons", "THEN 30", "THEN 31"),
    ],
)
def test_other_faults_are_caught(everything, emit, pattern, replacement):
    with pytest.raises(CompileError, match="doesn't read back"):
        read_back(everything, "duckdb", emit, pattern, replacement)


@every_dialect
def test_a_wrong_escape_is_caught(dialect):
    spec = from_dict(cards.card([cards.categorical("c", [["%"]], cards.Random(0))]))
    with pytest.raises(CompileError, match=r"'[$&]"):
        read_back(
            spec,
            dialect,
            "bin",
            r"\(37\)|'25(?=7C'|')",
            lambda each: {"(": "(36)"}.get(each[0][0], "'26"),
        )


@every_dialect
def test_awkward_text_is_exact_and_inert(dialect):
    texts = [each for each in AWKWARD_TEXT if each or dialect != "oracle"] + ["\U000e0001"]
    feature = cards.categorical("c", [[each] for each in texts], cards.Random(0))
    sql = binrules.compile(from_dict(cards.card([feature])), "sql", dialect=dialect, emit="label")
    body = sql[sql.index("\nSELECT") :]
    assert not re.search(r"[%\\{};\r\x1b\u2028\u202e]|:name", body)
    assert body.count("\n  WHEN") == 0
    assert body.count("\n    WHEN") == len(texts) + 1


@every_dialect
def test_every_output_and_the_self_test_parse(everything, dialect):
    binrules.compile(everything, "sql", dialect=dialect, emit=available(lower(everything)))
    spec = from_dict(cards.card([cards.numeric("x", [0.1], cards.Random(0))]))
    test = binrules.compile(spec, "sql-test", dialect=dialect)
    steps = sqlglot.parse_one(test, dialect=DIALECTS[dialect].parser).ctes
    assert len(steps) == 3 + DIALECTS[dialect].numbers.cast_ahead


def name_the_table(document, options):
    options["table"] = "loans"


def name_the_columns(document, options):
    inputs = lower(from_dict(document)).inputs
    options["columns"] = {each.name: f"column_{at}" for at, each in enumerate(inputs)}


def rename_the_features(document, options):
    renamed = {each["name"]: f"feature_{at}" for at, each in enumerate(document["features"])}
    columns = options.get("columns") or {name: name for name in renamed}
    options["columns"] = {renamed.get(name, name): column for name, column in columns.items()}
    for each in [*document["features"], *document.get("inputs", [])]:
        each["name"] = renamed.get(each["name"], each["name"])


def change_the_card(document, options):
    reject()  # The result would be another random spec.


REMEDIES = {
    "Name the table with --table": name_the_table,
    "Name the real column with --column": name_the_columns,
    "Rename the feature and map it back": rename_the_features,
    "Keep the spec's numbers between": change_the_card,
    "Recode it in the data, and take it out of the spec": change_the_card,
}


@settings(max_examples=50)
@given(spec_documents() | spec_documents(cleaned=True), st.sampled_from(list(DIALECTS)))
@example(cards.card([cards.numeric("x" * 64, [1], cards.Random(0))], name="t" * 64), "postgres")
def test_random_specs_read_back_or_are_refused_with_a_remedy(document, dialect):
    document, options, untried = copy.deepcopy(document), {}, dict(REMEDIES)
    while True:
        spec = from_dict(document)
        try:
            binrules.compile(spec, "sql", dialect=dialect, emit=available(lower(spec)), **options)
            return
        except CompileError as error:
            refusal = str(error)
        advised = [words for words in untried if words in refusal]
        assert advised, f"No remedy, or one that was already followed: {refusal}"
        untried.pop(advised[0])(document, options)


@every_dialect
def test_numbers_and_booleans_that_are_declared_text_read_back(dialect):
    random = cards.Random(0)
    features = [cards.numeric("age", [25], random), cards.categorical("flag", [[True]], random)]
    types = {"age": "text", "flag": "text"}
    sql = binrules.compile(from_dict(cards.card(features)), "sql", dialect=dialect, types=types)
    assert sql.count("'#N/A") == 2
    assert not re.search(r"[%\\{};\t]|:\w", sql[sql.index("\nSELECT") :])
