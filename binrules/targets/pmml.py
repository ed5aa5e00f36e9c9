"""A PMML 4.4 Scorecard."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from binrules.errors import CompileError
from binrules.escaping import INVISIBLE
from binrules.rules import (
    EXPONENT_LIMIT,
    MISSING_WORDS,
    PER_FEATURE,
    AtMost,
    Bands,
    Below,
    Card,
    Derived,
    FeatureRules,
    Input,
    IsMissing,
    OneOf,
    Output,
    Test,
    Value,
    available,
    outputs,
)
from binrules.spec.fields import plain_number
from binrules.targets.branches import missing_test, missing_values
from binrules.targets.header import Header
from binrules.targets.pmml_formulas import FormulaFields, date_from_text
from binrules.targets.pmml_reasons import (
    NOTHING_LOST,
    baselines,
    case_number,
    distinct_leaves,
    traces,
)
from binrules.templating import fill

# Engines parse numbers as Java does, for which "30d" is 30, and can't tell true from "true".
_ENGINES_NUMBER = re.compile(
    r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|0x[\da-f.]+p[+-]?\d+|inf|infinity|true|false)[df]?",
    re.IGNORECASE | re.ASCII,
)
# pypmml keeps only the end of a text that outgrows its parser's buffer.
_LONGEST_CONSTANT = 8_000
_OUR_FIELDS = re.compile(
    r"\((formula part \d+|.* as (a date|listed)|(reason|key|code) \d+)\)", re.DOTALL
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FEWEST_IN_A_SET = 50
_FEWEST_DECLARED = 1_000
_NOT_IN_AN_ARRAY = re.compile(r'["\\]')

_Comparisons = Sequence[tuple[str, float | str | None]]


@dataclass(frozen=True)
class _Declared:
    """A copy of a text column that declares the `values` which a feature tests it for.

    Without them, pypmml copies every text that it has met for each new one. With them, it takes
    any other text for missing, so a `stand_in` replaces what is truly missing.
    """

    field: str
    stand_in: str
    values: Sequence[str]


def pmml_outputs(card: Card) -> list[Output]:
    """Return the outputs that a Scorecard gives, which are those of the whole card."""
    return outputs(card, [kind for kind in available(card) if kind not in PER_FEATURE])


def render(card: Card, header: Header) -> str:
    """Return the card as a PMML document."""
    if not card.has_points:
        raise CompileError("A PMML Scorecard needs points, and this spec has only bins.")
    _check_names(card)
    cleaned = _cleaned_fields(card)
    tested, formula_fields = _formula_fields(card, cleaned)
    # A baseline belongs to a characteristic, but in a segmented card it differs by segment.
    ranks_itself = bool(card.reason_count and card.segment)
    return fill(
        "pmml.xml.j2",
        card=card,
        header=header,
        quote=_attribute,
        comparisons=_comparisons,
        predicates=_predicates,
        intervals=_band_intervals,
        largest=sys.float_info.max,
        baselines=baselines(card) if card.reason_count and not ranks_itself else None,
        traces={} if card.ranks_features or ranks_itself else traces(card),
        ranks_itself=ranks_itself,
        cases={feature: distinct_leaves(feature) for feature in card.features},
        case_number=case_number,
        missing_texts=_missing_texts(card),
        cleaned=cleaned,
        declared=_declared_fields(card),
        tested_fields=tested,
        formula_fields=formula_fields,
        no_boolean=_no_boolean_pattern,
        numbered=enumerate,
        nothing_lost=NOTHING_LOST,
        exponent_limit=EXPONENT_LIMIT,
    )


def _comparisons(test: Test, value: Value | Derived) -> _Comparisons:
    """Return the operators and operands of a test, any one of which passes it."""
    if isinstance(test, IsMissing):
        return [("isMissing", None), *(("equal", each) for each in missing_values(value))]
    if isinstance(test, OneOf):
        return [("equal", each) for each in test.values]
    return [("lessOrEqual" if isinstance(test, AtMost) else "lessThan", test.limit)]


def _predicates(
    test: Test, value: Value | Derived, declared: _Declared | None
) -> tuple[str, _Comparisons]:
    """Return the array of a set predicate, which may be empty, and the comparisons beside it.

    Engines look a value up in a set, but make comparisons one by one.
    """
    if declared and isinstance(test, IsMissing):
        return "", [("equal", declared.stand_in), *_comparisons(test, value)[1:]]
    if not isinstance(test, OneOf) or len(test.values) < _FEWEST_IN_A_SET:
        return "", _comparisons(test, value)
    items = {each: _array_item(each) for each in test.values}
    rest = [("equal", each) for each, item in items.items() if item is None]
    return " ".join(filter(None, items.values())), rest


def _array_item(value: float | str) -> str | None:
    """Spell a value for an array, unless engines could read it otherwise."""
    if not isinstance(value, str):
        return repr(plain_number(value)) if value else None  # In a set, 0 may differ from -0.
    is_plain = value and value.isprintable() and not _NOT_IN_AN_ARRAY.search(value)
    return f'"{escape(value)}"' if is_plain and not INVISIBLE.search(value) else None


def _cleaned_fields(card: Card) -> dict[Input, str]:
    """Return the derived field that is tested in place of each trimmed or boolean column.

    A boolean is declared as text, since pypmml reads a missing boolean in a table as false.
    """
    derived = (each for each in card.inputs if each.cleaning.trim or each.type == "boolean")
    return {column: f"({column.name} cleaned)" for column in derived}


def _declared_fields(card: Card) -> dict[FeatureRules, _Declared]:
    """Return the field that is tested by each feature with very many categories of one column."""
    found, missing_texts = {}, _missing_texts(card)
    for feature in card.features:
        value, listed = feature.tree.value, feature.tree.listed_values
        is_plain_text = isinstance(value, Value) and value.type == "text"
        if not is_plain_text or feature.tree.is_nested or len(listed) < _FEWEST_DECLARED:
            continue
        # No text is left as this: it is trimmed away, or else its `DataField` makes it missing.
        stand_in = " " if value.cleaning.trim else "NaN"
        if value.cleaning.trim or stand_in in missing_texts[value.inputs[0]]:
            values = list(dict.fromkeys((stand_in, *value.cleaning.words, *listed)))
            found[feature] = _Declared(f"({feature.name} as listed)", stand_in, values)
    return found


def _formula_fields(
    card: Card, cleaned: dict[Input, str]
) -> tuple[dict[Value | Derived, str], dict[str, tuple[str, bool]]]:
    """Return the field that holds each value, and the fields that formulas need.

    Each of those is an expression, and whether it gives text.
    """
    tested: dict[Value | Derived, str] = {
        each: cleaned.get(each.column, each.name) for each in card.values if isinstance(each, Value)
    }
    dates = {f"({each.name} as a date)": each for each in card.operands if each.type == "date"}
    tested |= {value: name for name, value in dates.items()}
    fields = {
        name: date_from_text(f"<FieldRef field={_attribute(value.name)}/>")
        for name, value in dates.items()
    }
    operands = {each.name: tested[each] for each in card.operands}
    spelling = FormulaFields(operands.__getitem__, _attribute)
    for value in card.operands:
        if is_missing := missing_test(value):
            spelling.define_without(value.name, value.type, is_missing)
    for derived in card.computed:
        tested[derived] = spelling.define(derived.name, derived.formula)
    fields |= spelling.fields
    return tested, {name: (each, name in spelling.text_fields) for name, each in fields.items()}


def _missing_texts(card: Card) -> dict[Input, Sequence[str]]:
    """Return the texts that each column's `DataField` declares missing."""
    texts: dict[Input, Sequence[str]] = {}
    for column in card.inputs:
        if column.type in ("number", "date"):
            texts[column] = _no_number(column)
        else:
            # An engine sees NaN in a text column as "NaN": missing, unless it is a category.
            is_listed = any("NaN" in tree.listed_values for tree in card.trees_testing(column))
            texts[column] = () if is_listed else ("NaN",)
    return texts


def _no_number(column: Input) -> list[str]:
    """Return the texts that are missing in a column of numbers or booleans."""
    for word in column.cleaning.words:
        if _ENGINES_NUMBER.fullmatch(word):
            raise CompileError(
                f"PMML engines read {word!r} as a number, so it can't mean missing in "
                f"{column.name!r}. Choose another word."
            )
    return list(dict.fromkeys(("", *MISSING_WORDS, *column.cleaning.words)))


def _no_boolean_pattern(column: Input) -> str:
    """Return a regular expression for the texts that are missing among booleans.

    It is in plain characters, since engines trim and split a Constant's text.
    """
    words = (
        re.sub("[^A-Za-z0-9#/!]", lambda found: rf"\x{{{ord(found[0]):x}}}", word)
        for word in _no_number(column)
    )
    pattern = rf"\A\s*({'|'.join(words)}|(\+|-)?(?i:nan))\s*\z"
    if len(pattern) > _LONGEST_CONSTANT:
        raise CompileError(f"{column.name!r} has too many words for missing for PMML. List fewer.")
    return pattern


def _band_intervals(bands: Bands[Any]) -> list[tuple[str, dict[str, float | str]]]:
    """Return each band's name and interval.

    PMML's intervals may not overlap, so each starts where the one before it ends.
    """
    intervals: list[tuple[str, dict[str, float | str]]] = []
    left, start = "closed", -sys.float_info.max
    for rule in bands.rules:
        assert isinstance(rule.test, AtMost | Below)
        right, end = "Closed" if isinstance(rule.test, AtMost) else "Open", rule.test.limit
        intervals.append(
            (rule.result, {"closure": left + right, "leftMargin": start, "rightMargin": end})
        )
        left, start = "open" if right == "Closed" else "closed", end
    return [*intervals, (bands.otherwise, {"closure": left + "Open", "leftMargin": start})]


def _attribute(value: float | str) -> str:
    if not isinstance(value, str):
        return f'"{plain_number(value)!r}"'
    if _NOT_XML.search(value):
        raise CompileError(f"XML can't hold the control character in {value!r}. Rename it.")
    return INVISIBLE.sub(lambda found: f"&#{ord(found[0])};", quoteattr(value))


def _check_names(card: Card) -> None:
    ours = {output.name for output in pmml_outputs(card)} | {"(target)", "(ruling)"}
    ours |= {f"(rank {rank + 1})" for rank in range(card.reason_count)}
    ours |= {f"({feature.name} bin)" for feature in card.features}
    ours |= set(_cleaned_fields(card).values())
    for column in card.inputs:
        if column.name in ours or _OUR_FIELDS.fullmatch(column.name):
            raise CompileError(f"PMML has a field {column.name!r} of its own. Rename the column.")
    if NOTHING_LOST in card.reason_codes:
        raise CompileError(f"PMML reserves the reason code {NOTHING_LOST!r}. Choose another.")
