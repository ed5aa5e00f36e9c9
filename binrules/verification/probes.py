"""The values most likely to land in the wrong bin, derived from the card."""

import math
import struct
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import cycle, islice
from random import Random
from typing import Any

import numpy as np

from binrules.errors import DataError
from binrules.formulas.dates import iso_date
from binrules.rules import AS_IT_IS, Card, Cleaning, Derived, Input, Tree, ValueType
from binrules.scoring import Column, Texts, match
from binrules.scoring.formulas import day_number, day_text
from binrules.spec.cleaning import TRUTH
from binrules.verification.formula_probes import LARGEST, SMALLEST, Cells, FormulaProbes

RawValue = float | str | bool | None

_ALWAYS_NUMBERS = (None, math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0)
_ALWAYS_TEXTS = (None, "", " ", "nan", "NULL", "never seen in training")
_ALWAYS_SPELLED = ("", " ", "\t", "NA", " null ", "\\N", " 1", "0.0\t", "+1e0")
_ALWAYS_BOOLEANS = (None, False, True, "true", "FALSE", " True", "false\t")
_ALWAYS_DATES = (
    None,
    "",
    "NA",
    "2024-02-29",
    "2023-02-28",
    "2024-01-31",
    "2025-03-01",
    "1969-12-31",
)
_PLAIN = {"text": str, "number": float, "boolean": bool}
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
# Shuffled rows reach many sums, and so the bands and the order of reasons.
_SHUFFLED_ROWS = 200


@dataclass(frozen=True)
class Rows:
    """Rows to verify, as Python values by input name.

    None is NULL, which an engine tells apart from NaN. The values are raw: nothing is trimmed, and
    a column of numbers may hold text such as " 39" or "NA". A date is its ISO text.
    """

    values: dict[str, list[Any]]
    cleanings: Mapping[str, Cleaning] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(next(iter(self.values.values())))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for row in zip(*self.values.values(), strict=True):
            yield dict(zip(self.values, row, strict=True))

    def read(self, name: str, value_type: ValueType) -> Column:
        return _column(self.values[name], value_type, self.cleanings.get(name, AS_IT_IS))

    def read_by(self, card: Card) -> "Rows":
        """Return these rows with the card's cleanings, which say what words are missing numbers."""
        return Rows(self.values, {each.name: each.cleaning for each in card.inputs})


def probe_rows(card: Card) -> Rows:
    """Return rows in which every column takes each of its probes, in every bin that it refines."""
    if not card.inputs:
        raise DataError("The card reads no column, so it has no rows to probe.")
    probes = {
        column: _distinct(
            each for tree in card.trees_testing(column) for each in probe_values(tree)
        )
        for column in card.inputs
    }

    if any(isinstance(each, Derived) for each in card.values):
        fixed = _with_formulas(card, probes)
    else:
        fixed = [pair for feature in card.features for pair in _two_level_probes(feature.tree)]
    length = max(map(len, probes.values()))
    shuffler = Random(0)
    values = {}
    for column, own in probes.items():
        rest = shuffler.choices(own, k=_SHUFFLED_ROWS + len(fixed))
        for row, pair in enumerate(fixed):
            rest[row] = pair.get(column, rest[row])
        values[column.name] = [*islice(cycle(own), length), *rest]
    return Rows(values).read_by(card)


def _with_formulas(card: Card, probes: dict[Input, list[RawValue]]) -> list[Cells]:
    """Complete the `probes` of each column that formulas read, and return the rows they need."""
    computed_on = {c for each in card.values if isinstance(each, Derived) for c in each.inputs}
    for column in computed_on:
        probes[column] = _distinct(map(_moderate, [*probes[column], *_operands(column)]))
    ordinary = {
        column: [each for each in own if each == each and isinstance(each, _PLAIN[column.type])]
        for column, own in probes.items()
        if column.type in ("text", "boolean") or column not in computed_on
    }
    search = FormulaProbes(card, ordinary)

    def rows_for(tree: Tree, route: tuple[tuple[Tree, int], ...]) -> Iterator[Cells]:
        value = tree.value
        if isinstance(value, Derived):
            marks = [] if value is card.segment else [*tree.listed_values, *tree.cuts]
            yield from search.within(route, search.on_marks(value, marks))
        elif route:
            own = probe_values(tree)
            own = list(map(_moderate, own)) if value.column in computed_on else own
            yield from search.within(route, [{value.column: each} for each in own])
        inner = {each: at for at, each in enumerate(tree.results) if isinstance(each, Tree)}
        for result, position in inner.items():
            yield from rows_for(result, (*route, (tree, position)))

    rows = [*search.rows, *(row for each in card.features for row in rows_for(each.tree, ()))]
    raw = ({column: _raw(column, each) for column, each in row.items()} for row in rows)
    return list({repr([*row.values(), *(c.name for c in row)]): row for row in raw}.values())


def _operands(column: Input) -> list[RawValue]:
    """Return the raw values to try in any column that a formula reads."""
    cleaning = column.cleaning
    if column.type == "date":
        return [*_ALWAYS_DATES, *cleaning.words, *(f"{day} 12:30" for day in cleaning.days)]
    if column.type == "text":
        return [*_ALWAYS_TEXTS, *cleaning.words]
    if column.type == "boolean":
        return list(_ALWAYS_BOOLEANS)
    return [*_ALWAYS_NUMBERS, 2.0, 3.0, 0.1, *cleaning.codes, *_spelled(cleaning)]


def _moderate(value: RawValue) -> RawValue:
    """Return the nearest value on which no usual formula overflows or underflows."""
    if not isinstance(value, float) or not value or not math.isfinite(value):
        return value
    return math.copysign(min(max(abs(value), SMALLEST), LARGEST**2), value)


def _raw(column: Input, value: Any) -> Any:
    return day_text(value) if column.type == "date" and value is not None else value


def probe_values(tree: Tree) -> list[RawValue]:
    """Return the raw values that try each of a tree's own tests, and both sides of it."""
    cleaning = tree.value.cleaning
    if tree.value.type == "boolean":
        return _distinct([*_ALWAYS_BOOLEANS, *cleaning.codes, *_spelled(cleaning)])
    marks: list[Any] = list(cleaning.words if tree.value.type == "text" else cleaning.codes)
    marks += [*tree.listed_values, *tree.cuts]
    if tree.value.type == "text":
        return _distinct([*_ALWAYS_TEXTS, *(near for mark in marks for near in _near_text(mark))])
    nearby = (near for mark in marks for near in _near_number(mark))
    largest = (sys.float_info.max, -sys.float_info.max)
    spelled = (*_spelled(cleaning), *(f" {mark!r}" for mark in marks[-1:]))
    return _distinct([*_ALWAYS_NUMBERS, *largest, *nearby, *spelled])


def _spelled(cleaning: Cleaning) -> Iterator[str]:
    """Yield text where a number or a boolean is expected, as the cells of a file hold it."""
    yield from _ALWAYS_SPELLED
    for word in filter(cleaning.is_no_number, cleaning.words):
        yield from (word, f" {word}\t")
    for code in cleaning.codes:
        yield from (repr(code), f"{code:.17g}", f" {code:.16e} ")


def _near_number(mark: float) -> Iterator[float]:
    yield from (mark, math.nextafter(mark, -math.inf), math.nextafter(mark, math.inf))
    yield from (mark - 1, mark + 1)
    if abs(mark) <= _LARGEST_FLOAT32:
        yield struct.unpack("f", struct.pack("f", mark))[0]


def _near_text(mark: str) -> Iterator[str]:
    """Yield what a lax collation, a trim or a wrong escape would confuse with a category."""
    decomposed = unicodedata.normalize("NFD", mark)
    yield from (mark, mark.upper(), mark.lower(), f"{mark} ", f" {mark}", mark.strip(), mark[:-1])
    yield from (f"  {mark}  ", f"\t{mark}", f"{mark}\n", f"{mark}\xa0", f"\u3000{mark}")
    yield from (decomposed, unicodedata.normalize("NFC", mark + "\u0301"))
    yield "".join(each for each in decomposed if not unicodedata.combining(each))


def _two_level_probes(tree: Tree) -> Iterator[dict[Input, RawValue]]:
    if not tree.is_nested:
        return
    is_text = tree.value.type == "text"
    outer = [each for each in probe_values(tree) if is_text or not isinstance(each, str)]
    ways_in = dict(zip(match(tree, _column(outer, tree.value.type)).tolist(), outer, strict=True))
    for position, way_in in ways_in.items():
        if isinstance(inner := tree.results[position], Tree):
            for each in probe_values(inner):
                yield {tree.value.inputs[0]: way_in, inner.value.inputs[0]: each}


def texts_among(values: list[Any]) -> set[str]:
    """Return the distinct texts in a column of raw values."""
    return {each for each in values if isinstance(each, str)}


def replaced(values: list[Any], by_text: Mapping[str, Any]) -> list[Any]:
    """Return a column of raw values with some of its texts replaced."""
    return [by_text.get(v, v) if isinstance(v, str) else v for v in values] if by_text else values


def _column(values: list[Any], value_type: ValueType, cleaning: Cleaning = AS_IT_IS) -> Column:
    if value_type == "date":
        days = {each: _day(each, cleaning) for each in set(values)}
        return np.array(list(map(days.get, values)), np.float64)
    if value_type != "text":
        numbers = {each: _number(each, cleaning) for each in texts_among(values)}
        return np.array(replaced(values, numbers), np.float64)
    levels: dict[str, int] = {}
    codes = [-1 if each is None else levels.setdefault(each, len(levels)) for each in values]
    return Texts(np.array(codes, np.int32), list(levels))


def _day(text: str | None, cleaning: Cleaning) -> float:
    if text is None or cleaning.is_no_number(text):
        return math.nan
    if (day := iso_date(text.strip())) is None:
        raise DataError(f"{text!r} is not a date like 2025-01-31.")
    return math.nan if day in cleaning.days else day_number(day)


def _number(text: str, cleaning: Cleaning) -> float:
    if cleaning.is_no_number(text):
        return math.nan
    return float(TRUTH.get(text.strip().lower(), text))


def _distinct(values: Iterable[RawValue]) -> list[RawValue]:
    # By spelling, since 0.0 equals -0.0 and NaN doesn't equal itself.
    return list({repr(value): value for value in values}.values())
