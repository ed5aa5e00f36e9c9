"""The rules that span fields.

They read models or plain data, and pass over anything of the wrong type, so that a file's
problems of meaning are listed together with its problems of form.
"""

import string
from collections.abc import Iterator
from typing import Any, NamedTuple

from binrules.spec import limits
from binrules.spec.cleaning import SPACE, ValueType, cleaning_of
from binrules.spec.formulas import Formulas, read_formulas
from binrules.spec.paths import Path, as_node, children, place, tested_by

Node = dict[str, Any]
Placed = tuple[Path, Node]
Problems = Iterator[tuple[Path, str]]

_OUTCOME_KEYS = ("woe", "points", "pin", "counts")


class _Split(NamedTuple):
    path: Path
    node: Node
    bins: list[Placed]
    special: list[Placed]
    cells: list[Placed]
    values: list[object]
    input_type: ValueType


def find_problems(spec: Any) -> list[str]:
    if not isinstance(spec, dict):
        return []
    return [f"{place(spec, path)}: {message}" for path, message in _spec_problems(spec)]


def value_type(value: object) -> ValueType:
    return "boolean" if isinstance(value, bool) else "text" if isinstance(value, str) else "number"


def _spec_problems(spec: Node) -> Problems:
    segments = children((), spec, "segments")
    cards = [((), spec), *segments]
    features = [children(*card, "features") for card in cards]
    splits = [split for own in features for feature in own for split in _splits(*feature)]
    for own in features:
        yield from _repeated(own, "feature")
    yield from _segment_problems(spec, segments)
    for split in splits:
        yield from _split_problems(split)
    yield from _input_problems(spec, splits)

    outcomes = [
        (path, cell)
        for split in splits
        for path, cell in split.cells
        if cell.get("as_bin") is None and cell.get("split") is None
    ]
    for key in ("woe", "points"):
        if any(cell.get(key) is not None for _, cell in outcomes):
            for path, cell in outcomes:
                if cell.get(key) is None:
                    yield path, f"needs {key!r}, since other outcomes have it"
    yield from _evidence_problems(cards, outcomes)
    if outcomes and all(cell.get("points") is None for _, cell in outcomes):
        for key in ("base_points", "scaling", "grades", "bands", "reasons"):
            if spec.get(key) not in (None, (), []):
                yield (key,), "needs 'points' on the bins"

    if spec.get("calibration") is not None and spec.get("scaling") is None:
        yield ("calibration",), "needs 'scaling'"
    for kind in ("band", "grade"):
        ranges = children((), spec, f"{kind}s")
        yield from _repeated(ranges, kind)
        yield from _cut_problems(ranges)
    yield from _reason_problems(spec, [feature for own in features for feature in own])


def _segment_problems(spec: Node, segments: list[Placed]) -> Problems:
    if not segments:
        if spec.get("features") in (None, (), []):
            yield ("features",), "is required, with at least 1 feature"
        return
    for key in ("features", "base_points"):
        if spec.get(key) not in (None, (), []):
            yield (key,), "can't stand beside 'segments': each segment has its own"
    yield from _repeated(segments, "segment")
    for path, segment in segments[:-1]:
        if segment.get("when") is None:
            yield path, "needs 'when'; only the last segment has none"
    if segments[-1][1].get("when") is not None:
        yield (*segments[-1][0], "when"), "the last segment takes every other row, so it has none"


def _split_problems(parts: _Split) -> Problems:
    path, split, bins, special, cells, _, _ = parts
    if split.get("kind") == "numeric":
        if split.get("bins") in ((), []):
            yield (*path, "bins"), "a numeric column needs at least one bin"
        if split.get("other") is not None:
            yield (*path, "other"), "is for categorical columns; every number has a bin"
        yield from _cut_problems(bins)
        for at, cell in bins:
            if cell.get("values") is not None:
                yield (*at, "values"), "is for categorical columns; list codes under 'special'"
    elif split.get("kind") == "categorical":
        if split.get("other") is None:
            yield (*path, "other"), "is required, for the values that no bin lists"
        for at, cell in bins:
            if cell.get("values") is None:
                yield (*at, "values"), "is required"
            if _cuts(cell):
                yield at, "a categorical bin has 'values', not a cut"
    yield from _value_problems(parts)
    yield from _repeated(special, "special group")

    for at, cell in cells:
        shared = cell.get("as_bin")
        if isinstance(shared, int) and not 0 <= shared < len(bins):
            yield (*at, "as_bin"), f"there is no bin {shared}: the {len(bins)} bins count from 0"
        if shared is None and cell.get("split") is None:
            continue
        for delegate in ("as_bin", "split"):
            if cell.get(delegate) is not None:
                for key in _OUTCOME_KEYS:
                    if cell.get(key) is not None:
                        yield (*at, key), f"can't stand beside {delegate!r}"
        if cell.get("split") is not None and cell.get("reason") is not None:
            yield (*at, "reason"), "can't stand beside 'split': give it to the bins within"
        if cell.get("split") is not None and split.get("pattern") is not None:
            yield (*path, "pattern"), "is for a feature of one level"
        if cell.get("split") is not None and _level(path) == limits.LEVELS:
            yield (*at, "split"), f"bins have at most {limits.LEVELS} levels"


def _cut_problems(ranges: list[Placed]) -> Problems:
    previous: tuple[float, bool] | None = None
    for position, (path, cell) in enumerate(ranges, 1):
        cuts = _cuts(cell)
        if position == len(ranges):
            if cuts:
                yield path, "the last range is open: remove its cut, or add one after it"
        elif len(cuts) != 1:
            yield path, "needs exactly one of 'upto' and 'below'"
        if len(cuts) == 1 and _is_number(cell[cuts[0]]):
            # `below: 0` then `upto: 0` is in order: the second range holds 0 alone.
            edge = (cell[cuts[0]], cuts[0] == "upto")
            if previous is not None and edge <= previous:
                yield (*path, cuts[0]), f"cuts must ascend, but {edge[0]} follows {previous[0]}"
            previous = edge


def _value_problems(split: _Split) -> Problems:
    values, expected = split.values, split.input_type
    one_of_each_class = dict(zip(map(type, values), values, strict=True)).values()
    if len(set(values)) == len(values) and set(map(value_type, one_of_each_class)) <= {expected}:
        return  # There may be very many, so they are looked at in turn only to name a problem.
    holders: dict[object, Path] = {}
    for at, value in _placed_values(split.cells):
        if value_type(value) != expected:
            yield at, f"{value!r} is {value_type(value)}, but this column's values are {expected}"
        elif value in holders:
            group, position = holders[value][-3:-1]
            yield at, f"{value!r} is already listed in {group}[{position}]"
        else:
            holders[value] = at


def _input_problems(spec: Node, splits: list[_Split]) -> Problems:
    types: dict[str, ValueType] = {}
    for split in splits:
        name, found = tested_by(split.node), split.input_type
        if isinstance(name, str) and types.setdefault(name, found) != found:
            yield split.path, f"reads {name!r} as {found}, but elsewhere it is {types[name]}"
    formulas = read_formulas(spec, types)
    yield from _formula_problems(spec, splits, formulas)
    if formulas.problems:
        return
    types = {
        name: each
        for name, each in (formulas.types | types).items()
        if name not in formulas.derived
    }
    for key in ("inputs", "sql_columns"):
        declared = children((), spec, key)
        yield from _repeated(declared, "column")
        for path, column in declared:
            if isinstance(name := column.get("name"), str) and name not in types:
                what = (
                    "which is derived, as a column"
                    if name in formulas.derived
                    else "nor does a formula"
                )
                yield path, f"no feature reads {name!r}, {what}"
    yield from _cleaning_problems(spec, splits, types)


def _formula_problems(spec: Node, splits: list[_Split], formulas: Formulas) -> Problems:
    yield from formulas.problems
    yield from _repeated(children((), spec, "derived"), "formula")
    for key in ("derived", "policy", "segments"):
        if spec.get(key) and spec.get("format") == 1:
            yield (key,), "needs format 2"
    for split in splits:
        name = tested_by(split.node)
        gives = formulas.types.get(name) if isinstance(name, str) else None
        if gives and name in formulas.derived:
            is_number = gives == "boolean" and split.input_type == "number"
            if gives != split.input_type and not is_number:
                yield (
                    split.path,
                    f"bins {name!r} as {split.input_type}, but its formula gives {gives}",
                )


def _cleaning_problems(spec: Node, splits: list[_Split], types: dict[str, ValueType]) -> Problems:
    """Refuse cleaning that can't apply, and listed values that it would keep every row from."""
    written_as, entries = spec.get("format"), {}
    if not isinstance(written_as, int):
        return
    for path, entry in children((), spec, "inputs"):
        if written_as == 1:
            yield path, "needs format 2"
        elif isinstance(name := entry.get("name"), str) and name in types:
            entries[name] = entry
            yield from _entry_problems(path, entry, types[name])
    if written_as == 1 or spec.get("strip_cells"):
        return  # Format 1 let a bin list a value that was also read as missing.
    for split in (each for each in splits if each.values):
        name = tested_by(split.node)
        entry = entries.get(name, {}) if isinstance(name, str) else {}
        cleaning = cleaning_of(entry, split.input_type, written_as)
        missing = {*cleaning.words, *cleaning.codes}
        has_spaces = any(
            each != each.strip(SPACE) for each in split.values if isinstance(each, str)
        )
        if missing.isdisjoint(split.values) and not (cleaning.trim and has_spaces):
            continue
        for at, value in _placed_values(split.cells):
            if value in missing:
                yield at, f"{value!r} means missing; to list it, set 'missing' under 'inputs'"
            elif cleaning.trim and isinstance(value, str) and value != value.strip(SPACE):
                yield at, f"{value!r} is trimmed; to list it, set 'trim' to false under 'inputs'"


def _entry_problems(path: Path, entry: Node, input_type: str) -> Problems:
    is_text = input_type == "text"
    if entry.get("type") not in (None, input_type):
        yield (
            (*path, "type"),
            f"is {entry['type']!r}, but the column's bins read it as {input_type}",
        )
    special = entry.get("special")
    for value in special if isinstance(special, list | tuple) else ():
        if value_type(value) != input_type or input_type == "boolean":
            yield (*path, "special"), f"{value!r} can't be a code in a column of type {input_type}"
    if is_text and entry.get("percent") is not None:
        yield (*path, "percent"), "is for columns of numbers"
    if not is_text and entry.get("trim") is not None:
        yield (*path, "trim"), "is for columns of text; a number's spaces never count"
    missing = entry.get("missing")
    trimmed = string.whitespace if not is_text else "" if entry.get("trim") is False else SPACE
    for value in missing if isinstance(missing, list | tuple) else ():
        if isinstance(value, bool) or (is_text and _is_number(value)):
            wanted = "text, in quotes" if is_text else "a number or a word"
            yield (*path, "missing"), f"{value!r} should be {wanted}"
        elif isinstance(value, str) and value != value.strip(trimmed):
            yield (*path, "missing"), f"{value!r} can't match once values are trimmed"


def _evidence_problems(cards: list[Placed], outcomes: list[Placed]) -> Problems:
    evidence = [each for card in cards for each in _child(*card, "evidence")]
    holders = [each for parent in evidence for each in _child(*parent, "training")] + outcomes
    for sample in (each for parent in evidence for each in children(*parent, "performance")):
        cells = children(*sample, "scores")
        yield from ((at, "needs 'upto'") for at, cell in cells[:-1] if cell.get("upto") is None)
        holders += cells
    classes = None
    for path, holder in holders:
        if isinstance(counts := holder.get("counts"), list | tuple):
            classes = classes or len(counts)
            if len(counts) != classes:
                yield (*path, "counts"), f"has {len(counts)} classes, but others have {classes}"


def _reason_problems(spec: Node, features: list[Placed]) -> Problems:
    for path, reasons in _child((), spec, "reasons"):
        baseline = reasons.get("baseline")
        if (baseline == "cutoff") != (reasons.get("cutoff") is not None):
            yield path, "'cutoff' and the baseline 'cutoff' go together"
        for at, feature in features if baseline in ("average", "cutoff") else ():
            reason = next((each for _, each in _child(at, feature, "reason")), {})
            if reason.get("average_points") is None:
                yield (*at, "reason"), f"needs 'average_points' for the {baseline!r} baseline"


def _repeated(nodes: list[Placed], noun: str) -> Problems:
    seen = set()
    for path, node in nodes:
        if isinstance(name := node.get("name"), str):
            if name in seen:
                yield path, f"another {noun} is already named {name!r}"
            seen.add(name)


def _splits(path: Path, split: Node) -> Iterator[_Split]:
    bins, special = children(path, split, "bins"), children(path, split, "special")
    cells = bins + special + _child(path, split, "missing") + _child(path, split, "other")
    values = [value for _, cell in cells if cell.get("values") for value in _values(cell)]
    input_type: ValueType = "number"
    if split.get("kind") != "numeric":
        input_type = next(map(value_type, values), "text")
    yield _Split(path, split, bins, special, cells, values, input_type)
    if _level(path) < limits.LEVELS:
        for at, cell in bins:
            for inner in _child(at, cell, "split") if cell.get("split") else ():
                yield from _splits(*inner)


def _level(path: Path) -> int:
    return path.count("split") + 1


def _values(cell: Node) -> list[object]:
    values = cell.get("values")
    listed = values if isinstance(values, list | tuple) else ()
    return [value for value in listed if isinstance(value, (str, int, float))]


def _placed_values(cells: list[Placed]) -> Iterator[tuple[Path, object]]:
    return (((*at, "values"), value) for at, cell in cells for value in _values(cell))


def _cuts(cell: Node) -> list[str]:
    return [key for key in ("upto", "below") if cell.get(key) is not None]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _child(path: Path, node: Node, key: str) -> list[Placed]:
    item = as_node(node.get(key))
    return [((*path, key), item)] if isinstance(item, dict) else []
