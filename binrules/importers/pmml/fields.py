"""A PMML document, and what it says of each column before any test: type, domain and treatment."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from binrules.errors import DataError, listing
from binrules.spec.cleaning import TRUTH

Value = float | str | None
"""A number, a text or missing. Booleans are 1 and 0."""

_MOST_TAGS = 2_000_000
_NUMBER = re.compile(
    r"\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))\s*", re.ASCII
)
_TYPES = ("string", "integer", "float", "double", "boolean")
_NO_MODEL = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary")


class Document:
    """The one Scorecard of a PMML document, with the fields that it may read."""

    def __init__(self, content: bytes | str, title: str) -> None:
        root = _parsed(content, title)
        models = [each for each in children(root) if each.tag not in _NO_MODEL]
        if [each.tag for each in models] != ["Scorecard"]:
            held = listing([each.tag for each in models]) or "no model"
            raise DataError(f"{title} holds {held}. Only a single Scorecard can be imported.")
        self.scorecard = models[0]
        self.is_ours = root.find("Header/Application[@name='binrules']") is not None
        self.derived = {
            each.get("name", ""): each
            for each in (
                *root.iterfind("TransformationDictionary/DerivedField"),
                *self.scorecard.iterfind("LocalTransformations/DerivedField"),
            )
        }
        declared = {each.get("name"): each for each in root.iterfind("DataDictionary/DataField")}
        for field in declared.values() if self.is_ours else ():
            # binrules declares the text NaN missing only because engines turn a NaN into it.
            for value in field.findall("Value[@value='NaN']"):
                field.remove(value)
        self.columns: dict[str, Column] = {}
        self.targets: list[str] = []
        for mining in self.scorecard.iterfind("MiningSchema/MiningField"):
            name, usage = mining.get("name", ""), mining.get("usageType", "active")
            if usage in ("target", "predicted"):
                self.targets.append(name)
            elif usage == "active" and name in declared:
                self.columns[name] = Column(name, declared[name], mining)


@dataclass(frozen=True, eq=False)
class Column:
    """A raw column: its DataField, and its MiningField."""

    name: str
    declared: Element
    mining: Element

    @cached_property
    def data_type(self) -> str:
        return data_type_of(self.declared)

    def texts(self, status: str) -> list[str]:
        """Return the values that are declared "valid", "invalid" or "missing", as written."""
        listed = self.declared.iterfind("Value")
        return [
            required(each, "value") for each in listed if each.get("property", "valid") == status
        ]

    @cached_property
    def _values(self) -> dict[str, set[Value]]:
        return {
            status: {typed(text, self.data_type) for text in self.texts(status) if self.holds(text)}
            for status in ("valid", "invalid", "missing")
        }

    @cached_property
    def _intervals(self) -> list["Interval"]:
        return [Interval.read(each) for each in self.declared.iterfind("Interval")]

    @cached_property
    def _treats_invalid(self) -> bool:
        return self.mining.get("invalidValueTreatment", "returnInvalid") != "returnInvalid"

    def holds(self, text: str) -> bool:
        """Tell whether a text spells a value of the column's type."""
        is_truth = self.data_type == "boolean" and text.casefold() in TRUTH
        return self.data_type == "string" or is_truth or bool(_NUMBER.fullmatch(text))

    @property
    def rejects_values(self) -> bool:
        """Tell whether an engine gives no score to some values, whatever the attributes say."""
        has_domain = self._intervals or self._values["valid"] or self._values["invalid"]
        rejects_missing = self.mining.get("missingValueTreatment") == "returnInvalid"
        return rejects_missing or bool(has_domain and not self._treats_invalid)

    def landmarks(self) -> Iterator[Value]:
        """Yield the values at which `prepared` changes its treatment."""
        yield from self._values["missing"]
        if self._treats_invalid:
            yield from self._values["valid"] | self._values["invalid"]
            yield from (end for each in self._intervals for end in (each.low, each.high))
        if self.mining.get("outliers", "asIs") != "asIs":
            yield from self._outlier_limits

    @cached_property
    def _outlier_limits(self) -> tuple[float, float]:
        low = number(self.mining, "lowValue", -math.inf)
        return low, number(self.mining, "highValue", math.inf)

    def prepared(self, raw: Value) -> Value:
        """Return the value that the model sees. One that an engine rejects is taken as valid."""
        value = cast(raw, self.data_type)
        if value in self._values["missing"]:
            value = None
        elif value is not None and self._treats_invalid and not self._is_valid(value):
            if self.mining.get("invalidValueTreatment") == "asMissing":
                value = None
            elif "invalidValueReplacement" in self.mining.attrib:
                value = optional(self.mining, "invalidValueReplacement", self.data_type)
        elif isinstance(value, float) and self.mining.get("outliers", "asIs") != "asIs":
            low, high = self._outlier_limits
            if not low <= value <= high:
                is_clipped = self.mining.get("outliers") == "asExtremeValues"
                value = cast(min(max(value, low), high), self.data_type) if is_clipped else None
        if value is None:
            return optional(self.mining, "missingValueReplacement", self.data_type)
        return value

    def _is_valid(self, value: float | str) -> bool:
        if value in self._values["invalid"] or value in self._values["valid"]:
            return value in self._values["valid"]
        if self._values["valid"]:  # They are the whole domain, even beside an Interval.
            return False
        return not self._intervals or any(each.holds(value) for each in self._intervals)


@dataclass(frozen=True)
class Interval:
    """PMML's Interval, of which a margin that is left out is infinite."""

    low: float
    high: float
    closure: str

    @classmethod
    def read(cls, element: Element) -> "Interval":
        closure = required(element, "closure")
        if not re.fullmatch("(open|closed)(Open|Closed)", closure):
            raise DataError(f"an Interval has the unknown closure {closure!r}")
        low = number(element, "leftMargin", -math.inf)
        return cls(low, number(element, "rightMargin", math.inf), closure)

    def holds(self, value: float | str) -> bool:
        if isinstance(value, str):
            raise DataError("an Interval is applied to text")
        at_low = value == self.low and self.closure.startswith("closed")
        at_high = value == self.high and self.closure.endswith("Closed")
        return at_low or at_high or self.low < value < self.high


def children(element: Element) -> list[Element]:
    """Return an element's children without its vendor's extensions, which no engine must read."""
    return [each for each in element if each.tag != "Extension"]


def required(element: Element, attribute: str) -> str:
    """Return an attribute that the element must have."""
    if (text := element.get(attribute)) is None:
        raise DataError(f"a {element.tag} has no {attribute}")
    return text


def optional(element: Element, attribute: str, data_type: str) -> Value:
    """Return an attribute as a value of this type, or None if the element lacks it."""
    return typed(element.attrib[attribute], data_type) if attribute in element.attrib else None


def number(element: Element, attribute: str, default: float | None = None) -> float:
    """Return an attribute that is a number, and is required unless it has a default."""
    if default is not None and attribute not in element.attrib:
        return default
    return float(typed(required(element, attribute), "double"))


def data_type_of(element: Element, default: str | None = None) -> str:
    """Return an element's dataType, and refuse those that a spec has no column for."""
    data_type = element.get("dataType", default)
    if data_type not in _TYPES:
        raise DataError(
            f"{element.get('name', element.tag)!r} has the dataType {data_type!r}, but a spec "
            "reads only numbers, text and booleans"
        )
    return data_type


def guessed_type(text: str) -> str:
    """Return the type of a constant that declares none."""
    return "double" if _NUMBER.fullmatch(text) else "string"


def typed(text: str, data_type: str) -> float | str:
    """Return the value that a text spells in a field of this type."""
    if data_type == "string":
        return text
    if data_type == "boolean" and text.strip().casefold() in TRUTH:
        return TRUTH[text.strip().casefold()]
    if not _NUMBER.fullmatch(text):
        raise DataError(f"{text!r} is not of the type {data_type}")
    return single(float(text)) if data_type == "float" else float(text)


def cast(value: Value, data_type: str) -> Value:
    """Return a value as a field of this type holds it."""
    return single(value) if data_type == "float" and isinstance(value, float) else value


def single(value: float) -> float:
    """Return the nearest single-precision float."""
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def _parsed(content: bytes | str, title: str) -> Element:
    """Return the root, with the namespaces taken off the tags, since each version has its own."""
    tags = content.count(b"<") if isinstance(content, bytes) else content.count("<")
    if tags > _MOST_TAGS:
        raise DataError(f"{title} has more than the limit of {_MOST_TAGS:,} tags.")
    try:
        root: Element = fromstring(content, forbid_dtd=True)
    except DefusedXmlException:
        raise DataError(
            f"{title} has a DOCTYPE, whose entities are never read. PMML needs none: remove it."
        ) from None
    except (ParseError, ValueError, LookupError) as error:
        raise DataError(f"{title} can't be read as XML ({error}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "PMML":
        raise DataError(f"{title} is not PMML: its root is {root.tag!r}.")
    return root
