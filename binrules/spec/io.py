"""A spec to and from plain data, text and files."""

import json
import os
import re
from collections import Counter
from typing import Any

from pydantic import ValidationError

from binrules.collector import collecting_seldom
from binrules.errors import BinrulesError, DocumentError
from binrules.files import PathLike, read_text, write_text
from binrules.public import public
from binrules.spec import limits
from binrules.spec.canonical import to_json
from binrules.spec.consistency import find_problems
from binrules.spec.digests import decisions_digest
from binrules.spec.migration import holds_decisions, take_na, upgrade
from binrules.spec.models import FORMAT, Spec
from binrules.spec.paths import Path, describe, place

_CONTAINERS = (dict, list, tuple)
_MOST_ITEMS: dict[str | int, int] = {
    "features": limits.FEATURES,
    "bins": limits.BINS,
    "special": limits.BINS,
    "bands": limits.BINS,
    "grades": limits.BINS,
    "derived": limits.FORMULAS,
    "policy": limits.POLICY_RULES,
    "segments": limits.SEGMENTS,
    "values": limits.CATEGORIES,
}


@public
def load(path: PathLike) -> Spec:
    """Read a spec from its JSON file, and validate it.

    Args:
        path: The spec's file.

    Example:
        >>> binrules.load("loans.json").feature("age").name
        'age'
    """
    return loads(read_text(path, limits.FILE_BYTES), str(path))


@public
def save(spec: Spec | PathLike, path: PathLike) -> None:
    """Write a spec as canonical JSON. The file is replaced whole or not at all.

    Args:
        spec: A spec, or its path.
        path: The file to write.

    Example:
        >>> binrules.save(binrules.load("loans.json"), "copy.json")
    """
    spec = as_spec(spec)
    write_text(path, dumps(spec))


@public
def fingerprint(spec: Spec | PathLike) -> str:
    """Return a digest of the spec's decisions, which its name, notes and evidence don't affect.

    Args:
        spec: A spec, or its path.

    Example:
        >>> binrules.fingerprint("loans.json") in binrules.compile("loans.json", "python")
        True
    """
    return decisions_digest(as_spec(spec))


def dumps(spec: Spec) -> str:
    return to_json(to_dict(spec))


@collecting_seldom()
def to_dict(spec: Spec) -> dict[str, Any]:
    """The spec as its file has it: plain dicts and lists that are free to edit."""
    require_spec(spec)
    document: dict[str, Any] = _lists(spec.model_dump(exclude_defaults=True))
    return document


def as_spec(spec: Spec | PathLike) -> Spec:
    """Return the spec itself, or load it from its path."""
    if isinstance(spec, str | os.PathLike):
        return load(spec)
    require_spec(spec)
    return spec


def require_spec(spec: object) -> None:
    if not isinstance(spec, Spec):
        raise BinrulesError(f"Expected a spec or its path, but got a {type(spec).__name__}.")


def loads(text: str, source: str = "The spec") -> Spec:
    repeats: dict[int, list[str]] = {}
    alive = []  # An id is unique only while its object lives.

    def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        node = dict(pairs)
        if len(node) < len(pairs):
            times = Counter(key for key, _ in pairs)
            repeats[id(node)] = [key for key in times if times[key] > 1]
            alive.append(node)
        return node

    try:
        document = json.loads(text, object_pairs_hook=build_object)
    except json.JSONDecodeError as error:
        conflict = re.search(r"^<{7} ", text, re.MULTILINE)
        cause = "an unresolved git merge conflict" if conflict else f"not JSON ({error.msg})"
        where = f"line {error.lineno}, column {error.colno}"
        raise DocumentError(source, [f"{where}: {cause}"]) from None
    except RecursionError:
        raise too_deep(source) from None
    except ValueError:
        raise DocumentError(source, ["a number has too many digits"]) from None

    problems = [
        f"{place(document, path)}: the key {key!r} appears twice"
        for path, node in _objects(document, source)
        for key in repeats.get(id(node), [])
    ]
    try:
        spec = from_dict(document, source)
    except DocumentError as error:
        problems += error.problems
    if problems:
        raise DocumentError(source, problems)
    return spec


def from_dict(document: Any, source: str = "The spec") -> Spec:
    if isinstance(document, dict) and "config_format" in document:
        raise DocumentError(source, ["it is compiled JSON; give the spec that it was made from"])
    written_as = document.get("format") if isinstance(document, dict) else None
    if isinstance(written_as, int) and written_as > FORMAT:
        problem = f"format: {written_as} is newer than this release reads ({FORMAT})"
        raise DocumentError(source, [f"{problem}; upgrade binrules"])
    document, na = take_na(document)
    spec = _validated(document, source)
    if holds_decisions(spec, na):
        upgrade(spec, document := to_dict(spec), na)
        return _validated(document, source)
    return spec


@collecting_seldom()
def _validated(document: Any, source: str) -> Spec:
    try:
        return Spec.model_validate(document)
    except ValidationError as error:
        raise DocumentError(source, describe(error, document) + find_problems(document)) from None
    except DocumentError as error:
        raise DocumentError(source, error.problems) from None


def schema() -> str:
    """The JSON Schema of a spec, for editors and other languages."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Spec.model_json_schema(), indent=2) + "\n"


def _objects(document: Any, source: str) -> list[tuple[Path, Any]]:
    """List every object and list with its path, refusing what is past a limit."""
    found: list[tuple[Path, Any]] = [((), document)] if isinstance(document, dict | list) else []
    for path, node in found:
        if len(path) >= limits.NESTING:
            raise too_deep(source)
        if path and len(node) > (most := _MOST_ITEMS.get(path[-1], len(node))):
            problem = f"has {len(node):,} items, and the limit is {most:,}"
            raise DocumentError(source, [f"{place(document, path)}: {problem}"])
        children = node.items() if isinstance(node, dict) else enumerate(node)
        found += [((*path, key), each) for key, each in children if isinstance(each, dict | list)]
    return found


def too_deep(source: str) -> DocumentError:
    """Return the error for a spec or a recipe that is nested past the limit."""
    return DocumentError(source, [f"nested deeper than the limit of {limits.NESTING} levels"])


def _lists(node: Any) -> Any:
    """Turn each tuple within a fresh dict or list into a list."""
    own = node if isinstance(node, dict) else list(node)
    for key, item in own.items() if isinstance(own, dict) else enumerate(own):
        if isinstance(item, _CONTAINERS):
            own[key] = _lists(item)
    return own
