"""Places in a spec or a recipe: finding one, and naming that of a problem."""

import reprlib
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import ValidationError

Path = tuple[str | int, ...]


def as_node(item: Any) -> Any:
    """Return a model as the dict of its fields, and anything else as it is."""
    return getattr(item, "__dict__", item)


def cell_of(feature: dict[str, Any], path: Path) -> dict[str, Any]:
    """Find the dict that holds an outcome's WOE, points and counts, in a feature's plain data."""
    cell: Any = feature
    for step in path:
        cell = cell[step]
    assert isinstance(cell, dict)
    return cell


def place(document: Any, path: Sequence[str | int]) -> str:
    """Name a place in a document, as in `features[0] ('age').bins[2].upto`."""
    text = ""
    for step in path:
        try:
            document = as_node(document[step])
        except (LookupError, TypeError):
            document = None
        if isinstance(step, str):
            text += f".{step if step.isidentifier() else reprlib.repr(step)}"
            continue
        name = document.get("name") if isinstance(document, dict) else None
        text += f"[{step}] ({name[:80]!r})" if isinstance(name, str) else f"[{step}]"
    return text.removeprefix(".") or "top level"


def describe(
    error: ValidationError, document: Any, key_hint: Callable[[Path], str] | None = None
) -> list[str]:
    """Put pydantic's findings in the words of someone who edits the file.

    `key_hint` gives the advice for an unknown key at a path.
    """
    findings = error.errors(include_url=False)
    parents = {each["loc"][:depth] for each in findings for depth in range(len(each["loc"]))}
    problems = []
    for finding in findings:
        kind = finding["type"]
        if kind == "too_short" and finding["loc"] in parents:
            continue  # The list is short only because its invalid items were not counted.
        message = _PLAIN.get(kind) or finding["msg"].removeprefix("Value error, ")
        message = message.replace("Input should", "should").replace("Tuple should", "should")
        message = message.replace(" after validation", "")
        if kind == "extra_forbidden" and key_hint:
            message = f"unknown key. {key_hint(finding['loc'])}"
        if kind not in ("extra_forbidden", "missing", "too_long", "too_short"):
            message += f" (found {reprlib.repr(finding['input'])})"
        problems.append(f"{place(document, finding['loc'])}: {message}")
    return problems


_PLAIN = {
    "extra_forbidden": "unknown key; check its spelling",
    "missing": "is required",
    "tuple_type": "should be a list",
    "model_type": "should be an object",
    "recursion_loop": "is nested too deeply",
}


def path_name(path: Path) -> str:
    """Name an outcome as `evidence.neutral` does, such as "special.0"."""
    return ".".join(map(str, path))


def children(path: Path, node: dict[str, Any], key: str) -> list[tuple[Path, dict[str, Any]]]:
    """Return the objects in the list under a key, each with its path. Others are passed over."""
    items = node.get(key)
    if not (items and isinstance(items, (list, tuple))):
        return []
    nodes = enumerate(map(as_node, items))
    return [((*path, key, at), item) for at, item in nodes if isinstance(item, dict)]


def tested_by(split: dict[str, Any]) -> Any:
    """Return the column or the derived name that a split's plain data tests."""
    return split.get("column") or split.get("name")
