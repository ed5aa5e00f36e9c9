"""A spec's formulas, parsed and given the types and the special codes of the names they read.

Like the other rules that span fields, this reads models or plain data.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, get_args

from binrules import formulas
from binrules.formulas import Formula, FormulaError
from binrules.spec.cleaning import ValueType
from binrules.spec.paths import Path, children

parsed = lru_cache(4_096)(formulas.parse)


@dataclass
class Formulas:
    """The `derived` names, each after those that it reads, and the `conditions` by their place.

    `types` covers the derived names and the columns that formulas read. It is complete only where
    there are no `problems`.
    """

    derived: dict[str, Formula] = field(default_factory=dict)
    conditions: dict[Path, Formula] = field(default_factory=dict)
    types: dict[str, ValueType] = field(default_factory=dict)
    problems: list[tuple[Path, str]] = field(default_factory=list)

    @classmethod
    def of_derived(cls, texts: Mapping[str, str]) -> "Formulas":
        """Parse a recipe's derived names, to learn what each depends on."""
        return cls({name: parsed(text) for name, text in texts.items()})

    @property
    def columns(self) -> list[str]:
        """The columns that any formula reads."""
        return self.columns_behind(self.derived, self.conditions.values())

    def names_behind(self, names: Iterable[str], forms: Iterable[Formula] = ()) -> list[str]:
        """Return these names and those in these forms, with every name that they depend on."""
        found = dict.fromkeys([*names, *(n for form in forms for n in formulas.names_read(form))])
        waiting = list(found)
        for name in waiting:
            for read in formulas.names_read(self.derived[name]) if name in self.derived else ():
                if read not in found:
                    found[read] = None
                    waiting.append(read)
        return waiting

    def columns_behind(self, names: Iterable[str], forms: Iterable[Formula] = ()) -> list[str]:
        """Return the raw columns among `names_behind`."""
        return [name for name in self.names_behind(names, forms) if name not in self.derived]


def read_formulas(spec: dict[str, Any], binned: Mapping[str, ValueType]) -> Formulas:
    """Parse and check the formulas of a spec whose features read names as `binned` says."""
    found, places = Formulas(), {}
    for path, name, text in _texts(spec):
        try:
            form = parsed(text)
        except FormulaError as error:
            found.problems.append((path, str(error)))
        else:
            if name is None:
                found.conditions[path] = form
            else:
                found.derived[name], places[name] = form, path
    if found.problems or not (found.derived or found.conditions):
        return found
    try:
        found.derived = {name: found.derived[name] for name in formulas.in_order(found.derived)}
    except FormulaError as error:
        found.problems.append((("derived",), str(error)))
        return found
    _settle_types(found, spec, binned)
    if not found.problems:
        _check_types(found, places)
    return found


def _texts(spec: dict[str, Any]) -> Iterator[tuple[Path, str | None, str]]:
    """Yield each formula's place, the name that it derives if it is no condition, and its text."""
    for path, node in children((), spec, "derived"):
        if isinstance(node.get("name"), str) and isinstance(node.get("formula"), str):
            yield (*path, "formula"), node["name"], node["formula"]
    for path, node in (*children((), spec, "segments"), *children((), spec, "policy")):
        if isinstance(node.get("when"), str):
            yield (*path, "when"), None, node["when"]


def _settle_types(found: Formulas, spec: dict[str, Any], binned: Mapping[str, ValueType]) -> None:
    """Give each column the type of its bins, or else that in `inputs`, or else that of its use."""
    declared = {
        str(node.get("name")): node["type"]
        for _, node in children((), spec, "inputs")
        if node.get("type") in get_args(ValueType)
    }
    known = {
        name: each for name, each in {**declared, **binned}.items() if name not in found.derived
    }
    types = formulas.infer_types(found.derived, found.conditions.values(), known)
    for name in found.columns:
        if name in types:
            found.types[name] = types[name]
        else:
            remedy = f'add {{"name": "{name}", "type": "number"}}, or "text", "boolean" or "date"'
            found.problems.append((("inputs",), f"nothing tells what {name!r} holds: {remedy}"))


def _check_types(found: Formulas, places: Mapping[str, Path]) -> None:
    for name, form in found.derived.items():
        try:
            found.types[name] = formulas.check_value(form, found.types)
        except FormulaError as error:
            found.problems.append((places[name], str(error)))
            return  # Whatever reads it would fail too.
    for path, form in found.conditions.items():
        try:
            formulas.check_condition(form, found.types)
        except FormulaError as error:
            found.problems.append((path, str(error)))
