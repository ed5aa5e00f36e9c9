"""Parsing, canonical text, types and order."""

import contextlib
import datetime
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings

from binrules.formulas import (
    FormulaError,
    canonical,
    check_condition,
    check_value,
    in_order,
    infer_types,
    lower_value,
    names_read,
    parse,
)
from binrules.formulas.dates import iso_date, span
from tests.formulas import oracle
from tests.formulas.strategies import CODES, TYPES, formulas


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("(A+b)+(c*d)", "A + b + c * d"),
        ("a+(b+c)", "a + (b + c)"),
        ("a- -1.50 * -(-b)", "a - -1.5 * -(-b)"),
        ("-0 + 1E3 + .5e-7 + 1e22", "0 + 1000 + 5e-08 + 1e+22"),
        ("NOT x IN (1,-2) AND y != 2", "x not in (1, -2) and y <> 2"),
        ("not (x is not null)", "x is null"),
        ("(a or b) and not (c and d)", "(a or b) and not (c and d)"),
        ("Case When a Then 1 Else Null End", "case when a then 1 end"),
        ('"plain" + "end" + "a ""b""" + "if"', 'plain + "end" + "a ""b""" + "if"'),
        (
            "year + date + order + left + floor + größe",
            "year + date + order + left + floor + größe",
        ),
        ("a = 'O''B; -- \\' or d < DATE'2024-02-29'", "a = 'O''B; -- \\' or d < date '2024-02-29'"),
    ],
)
def test_canonical_text(written, text):
    assert canonical(parse(written)) == text
    assert {parse(written), parse(text)} == {parse(text)}


@settings(max_examples=150)
@given(formulas())
def test_canonical_text_parses_back_and_inferred_types_fit(tree):
    form = parse(oracle.text_of(tree))
    assert parse(canonical(form)) == form
    types = dict.fromkeys(names_read(form), "number") | infer_types({"f": form}, [], {})
    assert check_value(form, types) in ("number", "boolean")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" ", "is empty"),
        ("1 + log(x)", "'log' at character 5. There is no such function. Its last digit differs"),
        ("Loan Amount / Income (GBP)", 'in "double quotes"'),
        ("x ** 2", "bin the value itself"),
        ("flor(x)", "Did you mean 'floor'?"),
        ("max(x, y)", "least or greatest"),
        ("days_between(opened, current_date)", "can't read the clock"),
        ("NOW()", "can't read the clock"),
        ("x -- why", "character 3. A formula holds no comments"),
        ("x /* why */", "no comments"),
        ("x in (select 1)", "holds no query"),
        ("x > 1;", "character 6. A formula is one expression"),
        ("x == 1", "Write = to compare"),
        ("(x > 1) & flag", "Write and"),
        ("x is None", "x is null"),
        ("1 if flag else 0", "case when"),
        ("x = null", "Test for it with is null"),
        ("flag is true", "is null or is not null"),
        ('home = "rent"', "write 'rent' in single quotes"),
        ('home in ("rent")', "'text' in single quotes"),
        ("home = 'rent", "no closing quote"),
        ("loans.x", "holds a dot"),
        ("annual income", "character 8. An operator is missing"),
        ("0x10", "Write numbers like"),
        ("1e999", "too large"),
        ("x +", "ends too soon"),
        ("least(x, y,)", "A value is missing"),
        ("least(x)", "from 2 to 50 arguments, not 1"),
        ("abs(x, y)", "takes 1 argument, not 2"),
        ("(x + 1", "character 1. Close it with ')'"),
        ("case when flag then 1", "Close it with 'end'"),
        ("case x when 1 then 2 end", "case when x ="),
        ("case when flag else 1 end", "each when has a then"),
        ("case when flag then null end", "always null"),
        ("x between 1 or 2", "each between an and"),
        ("opened < date '2023-02-29'", "a real day"),
        ("opened < '2024-05-06'", "Write date '2024-05-06'"),
        ("as_of - opened", "days_between"),
        ("days_between(x, as_of)", "`x` here. It is a number, where a date is needed"),
        ("home < 'b'", "Text has only"),
        ("coalesce(home, 'a') = 'a'", "Text has only"),
        ("home = 1", "Text goes in"),
        ("'home' = 'rent'", "reads no column"),
        ("x = '1'", "A number has no quotes"),
        ("0 < x < 5", "`0 < x` here. It is a condition, not a value"),
        ("x and flag", "It is a number, not a condition"),
        ("hom = 'a'", "Did you mean 'home'?"),
        ("x" * 4001, "at most 4,000 characters"),
        ("x in (1" + ",1" * 1500 + ")", "at most 4,000 characters"),
        ("(" * 1000 + "x" + ")" * 1000, "character 13. Brackets and cases nest at most 12"),
        ("x" + "+x" * 1900, "at most 50 operations"),
        ("flag" + " or flag" * 400, "at most 50 operations"),
        ("- " * 1000 + "x", "A value is missing"),
        ("not " * 900 + "flag", "A value is missing"),
        ("case when x between 1 and 2 then 1 end between 1 and 2", "Give it a name"),
    ],
    ids=lambda each: each[:30],
)
def test_refusals(text, words):
    with pytest.raises(FormulaError, match=re.escape(words)):
        check_value(parse(text), TYPES)


def test_a_long_chain_of_tests_is_refused():
    # Early versions of sqlglot stop at the second test.
    with pytest.raises(FormulaError, match=r"at most 50 operations|Can't read 'is'"):
        parse("x" + " is null" * 400)


def test_a_rule_must_be_a_condition():
    check_condition(parse("coalesce(flag, false)"), TYPES)
    with pytest.raises(FormulaError, match="not a condition"):
        check_condition(parse("flag + 1"), TYPES)


def test_any_text_is_refused_or_read_whole():
    """Sound formulas, with a few words changed."""
    sound = [
        "case when x between 1 and 2 then - y when not flag then null else abs ( x ) end",
        "x not in ( 1 , 2 ) and y is not null or least ( x , y ) * 2 >= ( 1 + x ) / 3",
        "home <> 'a' or opened < date'2024-01-01' and flag = true",
    ]
    words = [*" ".join(sound).split(), *"\0\ud800'\".;ıſ²e_", "'\ud800'", "İn", "1e"]
    chance, accepted = random.Random(0), 0

    def substance(text):
        return sorted(re.findall(r"[-+*/<>=,]|\w+", re.sub(r"\b(not|else|null)\b|-", "", text)))

    for _ in range(5000):
        parts = chance.choice(sound).split()
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(parts) + 1)
            parts[at : at + chance.randint(0, 2)] = chance.choices(words, k=chance.randint(0, 2))
        try:
            form = parse(text := " ".join(parts))
        except FormulaError:
            continue
        accepted += 1
        assert parse(canonical(form)) == form, text
        assert '"' in text or substance(canonical(form)) == substance(text), text
        with contextlib.suppress(FormulaError):
            lower_value(form, TYPES, CODES)
    assert accepted > 100


def test_names_are_read_once_in_order():
    assert names_read(parse('b / coalesce(a, b) + "c d"')) == ("b", "a", "c d")


def test_derived_names_follow_those_they_read():
    assert in_order({"c": parse("b + a"), "b": parse("a / x"), "a": parse("x")}) == ["a", "b", "c"]
    with pytest.raises(FormulaError, match="'a' reads 'b', which reads 'c', which reads 'a'"):
        in_order({"a": parse("b"), "b": parse("c"), "c": parse("a")})
    with pytest.raises(FormulaError, match=r"'x' reads 'x'.*another name"):
        in_order({"x": parse("x + 1")})


def test_types_are_inferred_from_use():
    derived = {
        "age": "years_between(born, last)",
        "last": "coalesce(closed, as_of)",
        "n": "vip + debt",
    }
    rules = [
        "vip and home = other",
        "other in ('a')",
        "seen < as_of",
        "gone is null",
        "kept = true",
    ]
    found = infer_types({k: parse(v) for k, v in derived.items()}, map(parse, rules), {"z": "text"})
    assert found == {
        **dict.fromkeys(["born", "closed", "as_of", "seen"], "date"),
        **dict.fromkeys(["home", "other", "z"], "text"),
        **dict.fromkeys(["vip", "kept"], "boolean"),
        "debt": "number",
    }


@pytest.mark.parametrize(
    ("start", "end", "days", "months", "years"),
    [
        ("2025-01-31", "2025-02-28", 28, 0, 0),
        ("2025-01-31", "2025-03-01", 29, 1, 0),
        ("2024-02-29", "2025-02-28", 365, 11, 0),
        ("2024-02-29", "2025-03-01", 366, 12, 1),
        ("2024-02-29", "2028-02-29", 1461, 48, 4),
    ],
)
def test_spans_count_whole_units(start, end, days, months, years):
    start, end = iso_date(start), iso_date(end)
    for unit, count in {"days": days, "months": months, "years": years}.items():
        assert span(f"{unit}_between", start, end) == count
        assert span(f"{unit}_between", end, start) == -count


def test_iso_text_is_a_real_day():
    days = [(year, 2, 29) for year in range(10_000)]
    days += [(year, m, d) for year in (0, 2023, 2024) for m in range(14) for d in range(33)]
    for year, month, day in days:
        expected = None
        with contextlib.suppress(ValueError):
            expected = datetime.date(year, month, day)
        assert iso_date(f"{year:04}-{month:02}-{day:02}") == expected


def test_sqlglot_is_loaded_only_to_parse():
    program = "import sys, binrules.formulas; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
