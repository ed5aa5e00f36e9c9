"""Refusing a test for a value that cleaning keeps every row from, such as ' 36 months'."""

from collections.abc import Container

from binrules.errors import FormulaError
from binrules.formulas.forms import (
    Comparison,
    Formula,
    In,
    IsNull,
    Name,
    Text,
    listed_values,
    walk,
)
from binrules.formulas.writing import canonical


def check_cleaned(form: Formula, name: str, *, trim: bool, missing: Container[object]) -> None:
    """Refuse to look in a column for padded text that is trimmed, or a value that means missing.

    Such a value may still be ruled out with `<>`, or stand beside `is null`: those do as they say.
    """
    column = canonical(Name(name))
    tests = [part for part in walk(form) if isinstance(part, In | Comparison)]
    finds_missing = IsNull(Name(name)) in walk(form)
    for test in tests:
        rules_out = test.negated if isinstance(test, In) else test.operator == "<>"
        for value in (value for tested, value in listed_values(test) if tested == name):
            kept = value.strip(" ") if trim and isinstance(value, str) else value
            if kept in missing and not (rules_out or finds_missing):
                shown = canonical(Text(value)) if isinstance(value, str) else f"{value:.15g}"
                raise FormulaError(
                    f"{shown} means missing in {name!r}, so no row equals it. "
                    f"Write {column} is null."
                )
            if isinstance(kept, str) and kept != value and kept not in missing:
                raise FormulaError(
                    f"The text in {name!r} is trimmed, so no row equals {value!r}. "
                    f"Write {canonical(Text(kept))}."
                )
