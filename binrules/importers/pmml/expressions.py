"""PMML's predicates and expressions as functions of a row, where bins can express them.

A raw value may be passed on, and compared with constants. Nothing else may be done to it. The
result is then the same for all values between two neighbouring constants, its landmarks.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from binrules.errors import DataError, listing
from binrules.importers.pmml.fields import (
    Column,
    Document,
    Interval,
    Value,
    cast,
    children,
    data_type_of,
    guessed_type,
    optional,
    required,
    single,
    typed,
)
from binrules.rules import MISSING_WORDS
from binrules.spec.cleaning import Cleaning, ValueType

_ORDERINGS = {
    "lessThan": operator.lt,
    "lessOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterOrEqual": operator.ge,
}
_MEMBERSHIPS = {"equal": True, "isIn": True, "notEqual": False, "isNotIn": False}
_ARRAY_ENTRY = re.compile(r'"((?:\\"|[^"])*)"|(\S+)')
# The patterns with which binrules' own PMML trims a text and reads a boolean.
_TRIMMING = [r"(?s)\A\x20*(.*(?!\x20).)?\x20*\z", "$1"]
_TRUE = r"(?i)\A\s*true\s*\z"
_NO_BOOLEAN = re.compile(r"\\A\\s\*\((.*)\|\(\\\+\|-\)\?\(\?i:nan\)\)\\s\*\\z")


class Row(dict[str, Any]):
    """The values of some raw columns. Derived fields are added as they are computed.

    Any other column reads as missing, and the first of those to be read is the one `needed`.
    """

    needed: str | None = None

    def __missing__(self, column: str) -> None:
        if self.needed is None:
            self.needed = column


@dataclass(frozen=True)
class Term:
    """A function of a row. `passes` names the columns whose raw value it may return.

    It `is_single` if that value has been rounded to single precision on its way.
    """

    evaluate: Callable[[Row], Any]
    data_type: str = "boolean"
    passes: frozenset[str] = frozenset()
    is_single: bool = False


@dataclass
class Reading:
    """How some terms read one column, and the landmarks that they compare it with."""

    column: Column
    read_as: ValueType
    cleaning: Cleaning
    landmarks: dict[float | str, None]
    is_single: bool = False


class Expressions:
    """Turns elements into terms, and keeps a `Reading` of each column that they come to use."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.readings: dict[str, Reading] = {}
        self.fields: dict[str, Term] = {}
        self.size = 0
        self._deriving: list[str] = []

    def predicate(self, element: Element) -> Term:
        """Return a term that is true, false or, where PMML says unknown, None."""
        self.size += 1
        if element.tag in ("True", "False"):
            return Term(lambda row: element.tag == "True")
        if element.tag == "CompoundPredicate":
            return self._compound(required(element, "booleanOperator"), children(element))
        if element.tag not in ("SimplePredicate", "SimpleSetPredicate"):
            raise DataError(f"{element.tag} is not a predicate that can be imported")
        subject = self._field_of(element)
        if element.tag == "SimpleSetPredicate":
            entries = _ARRAY_ENTRY.findall(element.findtext("Array", ""))
            texts = [bare or quoted.replace('\\"', '"') for quoted, bare in entries]
            return self._test(required(element, "booleanOperator"), subject, texts)
        test = required(element, "operator")
        is_unary = test in ("isMissing", "isNotMissing")
        return self._test(test, subject, [] if is_unary else [required(element, "value")])

    def expression(self, element: Element, data_type: str | None = None) -> Term:
        """Return an expression's term. `data_type` is that of the field that will hold it."""
        self.size += 1
        if element.tag == "Constant":
            text = element.text or ""
            data_type = data_type_of(element, data_type or guessed_type(text))
            is_missing = element.get("missing") == "true" or not (text or data_type == "string")
            value = None if is_missing else typed(text, data_type)
            return Term(lambda row: value, data_type)
        if element.tag == "FieldRef":
            return _or_else(self._field_of(element), element, "mapMissingTo")
        if element.tag == "NormDiscrete":
            is_equal = self._test("equal", self._field_of(element), [required(element, "value")])
            indicator = _where_known(is_equal, float, "double")
            return _or_else(indicator, element, "mapMissingTo")
        if element.tag in ("Discretize", "MapValues"):
            return self._lookup(element, data_type_of(element, data_type or "string"))
        if element.tag == "Apply":
            return self._apply(element, data_type)
        raise DataError(f"a spec can't express {element.tag}")

    def read(self, column: Column) -> Term:
        """Return the term of a raw column, after its MiningField's treatments."""
        data_type = column.data_type
        types: dict[str, ValueType] = {"string": "text", "boolean": "boolean"}
        reading = Reading(column, types.get(data_type, "number"), Cleaning(), {})
        self.readings[column.name] = reading
        words = [text for text in column.texts("missing") if not column.holds(text)]
        reading.cleaning = _with_words(reading.cleaning, words)
        passes = frozenset([column.name])
        term = Term(lambda row: column.prepared(row[column.name]), data_type, passes)
        term = replace(term, is_single=data_type == "float")
        self._mark(term, column.landmarks())
        return term

    def _field_of(self, element: Element) -> Term:
        name = required(element, "field")
        if name in self.fields:
            return self.fields[name]
        if name in self._deriving:
            raise DataError(f"{name!r} is derived from itself")
        if name in self.document.derived:
            self._deriving.append(name)
            self.fields[name] = self._derived(name, self.document.derived[name])
            self._deriving.pop()
        elif name in self.document.columns:
            self.fields[name] = self.read(self.document.columns[name])
        else:
            raise DataError(f"{name!r} is neither an active MiningField nor a DerivedField")
        return self.fields[name]

    def _derived(self, name: str, field: Element) -> Term:
        if self.document.is_ours and (cleaned := self._cleaned(field)):
            return cleaned
        data_type = data_type_of(field)
        if not children(field):
            raise DataError(f"{name!r} has no expression")
        term = self.expression(children(field)[0], data_type)
        if (term.data_type == "string") != (data_type == "string"):
            raise DataError(f"{name!r} converts {term.data_type} to {data_type}; a spec can't")

        def evaluate(row: Row) -> Value:
            if name not in row:
                row[name] = cast(term.evaluate(row), data_type)
            value: Value = row[name]
            return value

        return Term(evaluate, data_type, term.passes, term.is_single or data_type == "float")

    def _cleaned(self, field: Element) -> Term | None:
        """Return the column behind a field in which binrules trims it or reads its booleans."""
        constants = [each.text or "" for each in field.iter("Constant")]
        no_boolean = _NO_BOOLEAN.fullmatch(constants[0]) if _TRUE in constants[1:2] else None
        if constants != _TRIMMING and not no_boolean:
            return None
        term = self._field_of(next(field.iter("FieldRef"), field))
        for reading in map(self.readings.__getitem__, term.passes):
            if no_boolean:
                words = [
                    re.sub(r"\\x\{([\da-f]{1,5})\}", lambda code: chr(int(code[1], 16)), word)
                    for word in no_boolean[1].split("|")
                ]
                reading.read_as, reading.cleaning = "boolean", _with_words(Cleaning(), words)
            else:
                reading.cleaning = replace(reading.cleaning, trim=True)
        return replace(term, data_type="double") if no_boolean else term

    def _mark(self, subject: Term, values: Iterable[Value]) -> None:
        """Record that the raw values behind a term are compared with these."""
        known = [each for each in values if each is not None]
        for reading in map(self.readings.__getitem__, subject.passes):
            reading.is_single |= subject.is_single
            for value in known:
                if isinstance(value, str):
                    reading.landmarks[value] = None
                else:
                    edges = _rounding_edges(value) if subject.is_single else [value + 0.0]
                    reading.landmarks |= {edge: None for edge in edges if math.isfinite(edge)}

    def _test(self, test: str, subject: Term, texts: Sequence[str]) -> Term:
        if test in ("isMissing", "isNotMissing"):
            return Term(lambda row: (subject.evaluate(row) is None) == (test == "isMissing"))
        values = [typed(text, subject.data_type) for text in texts]
        self._mark(subject, values)
        if test in _MEMBERSHIPS:
            members = set(values)
            return _where_known(subject, lambda value: (value in members) == _MEMBERSHIPS[test])
        if test not in _ORDERINGS or len(values) != 1:
            raise DataError(f"a spec can't express the operator {test!r}")
        if subject.data_type == "string":
            raise DataError(f"{test} orders text, which a spec can't. List the categories")
        limit = float(values[0])
        return _where_known(subject, lambda value: _ORDERINGS[test](value, limit))

    def _compound(self, joiner: str, elements: list[Element]) -> Term:
        tests = [(each.get("operator"), each.get("field")) for each in elements]
        field = tests[0][1] if tests else None
        if joiner == "or" and field and set(tests[1:]) == {("equal", field)}:
            subject = self._field_of(elements[0])
            texts = [required(each, "value") for each in elements[1:]]
            if self._finds_missing(elements[0]):
                self._take_for_missing(subject, texts)
            # One test of a set, since a card may list thousands of categories in this way.
            return _logical("or", [self.predicate(elements[0]), self._test("isIn", subject, texts)])
        return _logical(joiner, list(map(self.predicate, elements)))

    def _finds_missing(self, predicate: Element) -> bool:
        """Tell whether it tests for a missing value, or for what its field maps that to."""
        derived = self.document.derived.get(required(predicate, "field"))
        copied = None if derived is None else derived.find("FieldRef[@mapMissingTo]")
        if copied is None:
            return predicate.get("operator") == "isMissing"
        return predicate.get("value") == copied.get("mapMissingTo")

    def _take_for_missing(self, subject: Term, texts: Sequence[str]) -> None:
        """Record the values that binrules tests together with isMissing, which are its cleaning."""
        for name in subject.passes if self.document.is_ours else ():
            reading = self.readings[name]
            if reading.read_as == "text":
                reading.cleaning = replace(reading.cleaning, words=tuple(sorted(texts)))
            else:
                codes = sorted(float(typed(text, "double")) for text in texts)
                reading.cleaning = replace(reading.cleaning, codes=tuple(codes))

    def _lookup(self, element: Element, data_type: str) -> Term:
        """Return the term of a Discretize or a MapValues."""
        find: Callable[[Any], Value]
        if element.tag == "Discretize":
            subject = self._field_of(element)
            bins = [
                (Interval.read(interval), typed(required(each, "binValue"), data_type))
                for each in element.iterfind("DiscretizeBin")
                for interval in each.iterfind("Interval")
            ]
            self.size += len(bins)
            self._mark(subject, (end for each, _ in bins for end in (each.low, each.high)))

            def find(value: Any) -> Value:
                return next((result for each, result in bins if each.holds(value)), None)
        else:
            pairs = element.findall("FieldColumnPair")
            if len(pairs) != 1 or element.find("InlineTable") is None:
                raise DataError(
                    "a MapValues can be imported only with one field and an InlineTable"
                )
            subject = self._field_of(pairs[0])
            key, output = required(pairs[0], "column"), required(element, "outputColumn")
            table: dict[Value, Value] = {}
            for row in element.iterfind("InlineTable/row"):
                cells = {cell.tag: cell.text or "" for cell in row}
                found = [cells.get(name.rpartition(":")[2]) for name in (key, output)]
                if found[0] is None or found[1] is None:
                    raise DataError(f"a row of an InlineTable lacks {key!r} or {output!r}")
                table.setdefault(typed(found[0], subject.data_type), typed(found[1], data_type))
            self._mark(subject, table)
            find = table.get
        default = optional(element, "defaultValue", data_type)
        looked_up = _where_known(
            subject, lambda value: default if (hit := find(value)) is None else hit, data_type
        )
        return _unless_missing([subject], looked_up, optional(element, "mapMissingTo", data_type))

    def _apply(self, element: Element, data_type: str | None) -> Term:
        function, arguments = required(element, "function"), children(element)
        if not arguments:
            raise DataError(f"the function {function!r} has no arguments")
        if function == "if" and len(arguments) in (2, 3):
            operands = [self.expression(arguments[0])]
            term = _choice(operands[0], [self.expression(e, data_type) for e in arguments[1:]])
            if arguments[0].get("function") == "isMissing" and arguments[1].text == "true":
                listed = [each.attrib["value"] for each in element.iter("NormDiscrete")]
                listed = listed or [each.text or "" for each in element.iterfind("Apply/Constant")]
                self._take_for_missing(self.expression(children(arguments[0])[0]), listed)
        elif function in (*_ORDERINGS, *_MEMBERSHIPS, "isMissing", "isNotMissing"):
            if function in ("equal", "notEqual") and arguments[0].tag == "Constant":
                arguments.reverse()
            if any(each.tag != "Constant" for each in arguments[1:]):
                raise self._computed(f"{function!r} of anything but a field and constants")
            operands = [self.expression(arguments[0])]
            term = self._test(function, operands[0], [each.text or "" for each in arguments[1:]])
            # Unlike a predicate, these know that missing is in no set.
            if function in ("isIn", "isNotIn"):
                term = _unless_missing(operands, term, function == "isNotIn")
        else:
            operands = list(map(self.expression, arguments))
            are_stepwise = not any(each.passes or each.data_type == "string" for each in operands)
            functions: dict[str, Callable[[list[Any]], Any]] = {
                "and": all,
                "or": any,
                "not": lambda values: not values[0],
                "sum": sum,
            }
            if function not in functions or not are_stepwise:
                raise self._computed(f"the function {function!r}")
            term = _strict(
                functions[function], operands, "double" if function == "sum" else "boolean"
            )
        if "mapMissingTo" in element.attrib:
            if function == "if":
                raise self._computed("mapMissingTo on the function 'if'")
            term = _unless_missing(
                operands, term, optional(element, "mapMissingTo", term.data_type)
            )
        return _or_else(term, element, "defaultValue")

    def _computed(self, what: str) -> DataError:
        within = f", in {listing(self._deriving[-1:])}" if self._deriving else ""
        return DataError(f"bins can't express {what}{within}")


def _where_known(subject: Term, function: Callable[[Any], Any], data_type: str = "boolean") -> Term:
    """Return a function of a term, which is missing where that term is."""
    return _strict(lambda values: function(values[0]), [subject], data_type)


def _strict(function: Callable[[list[Any]], Any], operands: list[Term], data_type: str) -> Term:
    def evaluate(row: Row) -> Any:
        values = [each.evaluate(row) for each in operands]
        return None if None in values else function(values)

    return Term(evaluate, data_type)


def _unless_missing(operands: list[Term], term: Term, replacement: Value) -> Term:
    def evaluate(row: Row) -> Any:
        is_missing = any(each.evaluate(row) is None for each in operands)
        return replacement if is_missing else term.evaluate(row)

    return replace(term, evaluate=evaluate)


def _or_else(term: Term, element: Element, attribute: str) -> Term:
    """Return a term whose missing result is replaced by an attribute, if the element has it."""
    if (replacement := optional(element, attribute, term.data_type)) is None:
        return term
    return replace(
        term, evaluate=lambda row: replacement if (value := term.evaluate(row)) is None else value
    )


def _choice(condition: Term, branches: list[Term]) -> Term:
    if (
        len({each.data_type == "string" for each in branches}) > 1
        or condition.data_type != "boolean"
    ):
        raise DataError("the function 'if' mixes types")
    if len({each.is_single for each in branches if each.passes}) > 1:
        raise DataError("the function 'if' mixes float and double")

    def evaluate(row: Row) -> Any:
        holds = condition.evaluate(row)
        chosen = [] if holds is None else branches[:1] if holds else branches[1:]
        return chosen[0].evaluate(row) if chosen else None

    passes = frozenset[str]().union(*(each.passes for each in branches))
    return Term(evaluate, branches[0].data_type, passes, any(each.is_single for each in branches))


def _logical(joiner: str, operands: list[Term]) -> Term:
    """Return a CompoundPredicate's term, in PMML's logic of three values."""
    decisive = {"and": [False], "or": [True], "xor": [], "surrogate": [True, False]}
    if joiner not in decisive:
        raise DataError(f"a CompoundPredicate has the unknown booleanOperator {joiner!r}")

    def evaluate(row: Row) -> bool | None:
        values: list[bool | None] = []
        for each in operands:
            values.append(each.evaluate(row))
            if values[-1] in decisive[joiner]:
                return values[-1]
        if None in values or joiner == "surrogate":
            return None
        return values.count(True) % 2 == 1 if joiner == "xor" else joiner == "and"

    return Term(evaluate)


def _with_words(cleaning: Cleaning, words: Iterable[str]) -> Cleaning:
    """Return the cleaning of a column of numbers, in which these further words are missing."""
    further = {word.strip() for word in words} - {"", *MISSING_WORDS}
    return replace(cleaning, words=tuple(sorted(further)))


def _rounding_edges(value: float) -> list[float]:
    """Return the doubles at which rounding to single precision reaches and leaves this value."""
    nearest = single(value)
    sides = (np.nextafter(np.float32(nearest), np.float32(end)) for end in (-math.inf, math.inf))
    return [(nearest + float(side)) / 2 for side in sides]
