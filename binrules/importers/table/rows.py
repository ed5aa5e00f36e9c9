"""The rows of a points table, sorted into its features and its base points."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from binrules.data.columns.names import folded
from binrules.errors import DataError
from binrules.importers.base_points import (
    BASE_OPTION,
    is_base_row,
    is_no_bin,
    names_base,
    names_scaling,
)
from binrules.importers.draft import Node
from binrules.importers.intervals import looks_like_range
from binrules.importers.labels import Declarations, Meaning, unwrapped, usual_meaning
from binrules.importers.sheet import Line, Sheet
from binrules.importers.table.headings import ROLES, roles_in, sign_in, signed
from binrules.spec.fields import plain_number

_TOTAL = re.compile(r"(?:grand )?totals?:?|sum", re.IGNORECASE)
_RULE = re.compile(r":?[-=]{3,}:?")
_POINTS_WORD = re.compile(r"(?<=\d) ?(?:points?|pts?)\.?$", re.IGNORECASE)
_NO_BOUND = re.compile(r"[-–—.]|n/?a|nan|null|none", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """One bin of a table: its label, or else the two ends of its range, and its points.

    An end holds the comparison that its heading states, as in ">=25". `written` is the bin as
    the table has it, for messages. `count` is the bin's number of rows, if a column gives that.
    """

    written: str
    label: str
    points: float
    ends: tuple[str, str] | None = None
    count: int | None = None

    @property
    def outcome(self) -> Node:
        return {"points": self.points}


@dataclass
class TableRows:
    """What a table holds, and the problems of its single rows."""

    features: dict[str, list[Row]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[Line] = field(default_factory=list)
    base_points: float | None = None

    def add_base(self, points: float, where: str) -> None:
        if self.base_points is not None:
            self.problems.append(f"{where}: the base points are given twice")
        self.base_points = points


def read_rows(
    sheet: Sheet, headings: Mapping[str, str], base_points: float | None, declarations: Declarations
) -> TableRows:
    """Read every row. One that has no bin and holds the given `base_points` is their row."""
    sheet.take_decimal_from(headings["points"])
    texts = {role: sheet.texts(heading) for role, heading in headings.items()}
    texts["feature"] = sheet.feature_names(headings["feature"])
    columns = [map(unwrapped, texts.get(role, [""] * sheet.rows)) for role in ROLES]
    header = tuple(headings.get(role, "") for role in ROLES)
    signs = sign_in(headings.get("low", ""), ">"), sign_in(headings.get("high", ""), "<")
    counts = sheet.texts("Count") if "Count" in sheet.names else [""] * sheet.rows
    table = TableRows()
    feature = ""
    for line, cells in enumerate(zip(*columns, strict=True)):
        named, label, low, high, typed = cells
        label, low, high = _without_placeholders(label, low, high)
        if names_base(named, for_certain=True) and not typed and re.fullmatch(r"[-\d.,]+", label):
            label, typed = "", label  # The number stands right beside its name.
        is_declared = bool(declarations.meaning(named or feature, label))
        is_base = is_base_row(named, label) and is_no_bin(low) and is_no_bin(high)
        is_base = is_base and not is_declared
        # Under another feature, a bare "base" or "constant" may be one of its categories.
        may_be_base = not named and names_base(label) and not is_declared
        is_total = (
            line == sheet.rows - 1 and _TOTAL.fullmatch(named) and named not in table.features
        )
        is_header = cells == header or roles_in([named, label, typed], {}) == [
            "feature",
            "bin",
            "points",
        ]
        is_rule = all(_RULE.fullmatch(cell) for cell in (named, label or low, typed))
        if is_header or is_rule or is_total or (_TOTAL.fullmatch(label) and not typed):
            continue
        if named and not is_base:
            feature = named  # A merged or unrepeated cell names its feature only once.
        has_bin, where = bool(label or low or high), sheet.where(line)
        if not (has_bin or typed or is_base):
            table.notes.append(Line(line + 1, where, [named]))
            continue
        try:
            points = sheet.number(_POINTS_WORD.sub("", typed))
        except DataError as error:
            table.problems.append(f"{where}: {error}")
            continue
        if points is None:
            # MATLAB lists a bin for missing values that has no points.
            if not (usual_meaning(label) is Meaning.MISSING and typed.casefold() == "nan"):
                table.problems.append(f"{where}: the points are {typed!r}, not a number")
        elif is_base or ((may_be_base or not has_bin) and points == base_points):
            table.add_base(points, where)
        elif may_be_base:
            table.problems.append(
                f"{where}: {label!r} may be the base points or a category. Give "
                f"{plain_number(points)} as {BASE_OPTION}, or name it in as_value (--as-value)"
            )
        elif not has_bin and names_scaling(named):
            table.problems.append(
                f"{where}: {named!r} belongs to the scale, which adds nothing to a score. Remove "
                "that row, and a base score or an offset that only anchors the scale"
            )
        elif not has_bin:
            table.problems.append(
                f"{where}: points, but no bin. If they are for missing values or for all others, "
                f"write 'missing' or 'else' there. If they are added to every score, give "
                f"{plain_number(points)} as {BASE_OPTION}"
            )
        elif not feature:
            table.problems.append(f"{where}: no feature is named")
        else:
            count = int(counts[line]) if counts[line].isdecimal() else None
            row = replace(_row(label, low, high, signs, points), count=count)
            table.features.setdefault(feature, []).append(row)
    for name, rows in table.features.items():
        # Among categories, "Total" may be one of them.
        is_sum = _TOTAL.fullmatch(rows[-1].label) and not declarations.meaning(name, rows[-1].label)
        if is_sum and any(looks_like_range(row.label) for row in rows):
            rows.pop()
    _refuse_respellings(table)
    return table


def take_doubtful_base(table: TableRows, feature: str, base_points: float | None) -> bool:
    """Tell whether a feature of one row may be the base points, and settle that or refuse it."""
    row, *others = table.features[feature]
    is_filler = is_no_bin(row.written) and not looks_like_range(row.written)
    is_filler = is_filler or folded(row.written) == folded(feature)
    if others or not (names_base(feature) or names_base(row.written) or is_filler):
        return False
    if row.points == base_points:
        table.add_base(row.points, repr(feature))
    else:
        table.problems.append(
            f"{feature!r}: its one row, {row.written!r}, may hold the base points. If so, give "
            f"{plain_number(row.points)} as {BASE_OPTION}; if not, add its 'else' row"
        )
    return True


def _without_placeholders(label: str, low: str, high: str) -> tuple[str, str, str]:
    """Return the cells without the NA or dash that fills an open end, or both ends of a label."""
    lower, upper = ("" if _NO_BOUND.fullmatch(end) else end for end in (low, high))
    if not (label or lower or upper):
        return low or high, "", ""
    return label, lower, upper


def _row(label: str, low: str, high: str, signs: tuple[str, str], points: float) -> Row:
    if not (low or high):
        return Row(label, label, points)
    if low == high or not re.search(r"(?i)\d|inf|∞", low + high):
        text = low if low == high or not high else f"{low} to {high}" if low else high
        is_keyword = usual_meaning(label) is Meaning.MISSING and not re.search(r"[^-\d.]", text)
        return Row(text, f"{text} or missing" if is_keyword else text, points)
    ends = (signed(signs[0], low), signed(signs[1], high))
    return Row(f"{low or '-inf'} to {high or 'inf'}", label, points, ends)


def _refuse_respellings(table: TableRows) -> None:
    spellings: dict[str, str] = {}
    for name in table.features:
        if (first := spellings.setdefault(folded(name).strip(".:"), name)) != name:
            table.problems.append(f"{first!r} and {name!r} look like one feature; spell it one way")
