"""The base points of a card: a row of its table, a cell near the table, or an option."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from binrules.errors import DataError
from binrules.importers.draft import Draft
from binrules.importers.sheet import Line, Sheet
from binrules.spec.fields import plain_number

_CERTAIN = (
    r"(?:base|baseline|basic|basis|start|starting|initial|constant|intercept)[ _.-]?"
    r"(?:points?|pts|score|value|term)|intercept|基础分数?|基准分|basispunkte"
)
_BASE = rf"{_CERTAIN}|base|baseline|const|constant|offset|bias|start|(?:b|beta)_?0"
_MENTION = re.compile(
    rf"(?<![a-z])(?:(?:{_CERTAIN})(?![a-z])|(?:{_BASE}|adds?|starts? (?:at|with|from))[\s:=]+-?\d)"
)
_STATEMENT = re.compile(rf"(?:{_BASE})(?: is| of)?[\s:=]+([-+]?[\d.,]*\d)(?: ?(?:points|pts))?\.?")
_SCALING = re.compile(r"pdo|odds|doubl")
_NO_BIN = re.compile(
    r"[-–—.*]*|(?:all|any)(?: \w+)?|every\w+|<?n/?a>?|nan|none|null|[\[(]-inf, ?\+?inf[\])]"
)

BASE_OPTION = "base_points (--base-points)"


def names_base(text: str, *, for_certain: bool = False) -> bool:
    """Tell whether a cell names the base points. A bare "base" may also be a category."""
    words = re.sub(r"(?<=\w) \(.*\)$", "", text.casefold()).strip("()[]<>_:= ")
    return bool(re.fullmatch(_CERTAIN if for_certain else _BASE, words))


def names_scaling(text: str) -> bool:
    """Tell whether a cell names a figure of the scale, such as the pdo."""
    return text.casefold() == "factor" or bool(_SCALING.search(text.casefold()))


def is_no_bin(label: str) -> bool:
    """Tell whether a label only fills the cell of a row that has no bin."""
    return bool(_NO_BIN.fullmatch(label.casefold()))


def is_base_row(feature: str, label: str) -> bool:
    """Tell whether a row of a table holds the base points."""
    if names_base(label, for_certain=True):
        return True
    return names_base(feature) and (is_no_bin(label) or names_base(label))


@dataclass(frozen=True)
class _Mention:
    """A cell outside the table that speaks of base points, with their number if that is clear."""

    text: str
    place: str
    points: float | None


def find_base_points(
    sheet: Sheet,
    in_table: float | None,
    given: float | None,
    draft: Draft,
    beside: Sequence[Line] = (),
    notes: Sequence[Line] = (),
) -> float | None:
    """Return the base points, from the option, the table's row or a plain statement.

    A statement may stand above the table, or in the `notes` among its rows. Any other cell that
    may hold them, as in the lines `beside` it, is refused: without them, every score is wrong.
    """
    if given is not None:
        if in_table not in (None, given):
            raise DataError(
                f"{sheet.title} has {plain_number(in_table or 0)} base points, "
                f"so leave out {BASE_OPTION}."
            )
        return given
    above = [*_mentions(sheet, sheet.above), *_mentions(sheet, notes)]
    stated = {each.points for each in above}
    around = (cell.casefold() for line in (*sheet.above, *notes, *beside) for cell in line.cells)
    # Next to a pdo or odds, "base score" is usually the anchor of the scale, and is not added.
    gives_scaling = any(map(_SCALING.search, around))
    if in_table is not None:
        doubtful = [each for each in above if each.points not in (None, in_table)]
        if doubtful and not gives_scaling:
            raise DataError(
                f"{sheet.title} has {plain_number(in_table)} base points in its table, but "
                f"{doubtful[0].text!r} at {doubtful[0].place}. Remove the one that is wrong."
            )
        return in_table
    aside = [each for each in _mentions(sheet, beside) if each.points is not None]
    stated |= {each.points for each in aside}
    if above and len(stated) == 1 and not gives_scaling:
        points = above[0].points
        if points is not None and points.is_integer():  # A regression's intercept is not whole.
            draft.report(f"The base points were read from {above[0].text!r} at {above[0].place}.")
            return points
    if doubtful := above or aside:
        raise DataError(
            f"{sheet.title} has {doubtful[0].text!r} at {doubtful[0].place}, outside the bins. If "
            f"those points are added to every score, give them as {BASE_OPTION}; if not, give 0."
        )
    for line in sheet.above:
        if any(_number(sheet, cell) is not None for cell in line.cells):
            draft.report(
                f"{_text(line.cells)!r} at {line.place}, above the table, was not read. "
                f"If it holds base points, give them as {BASE_OPTION}."
            )
    return None


def refuse_lost_intercept(points: Sequence[Sequence[float]], base_points: float | None) -> None:
    """Refuse optbinning's table of each variable's `points` if it leaves the intercept out."""
    if base_points is None and points and all(min(each) == 0 for each in points):
        raise DataError(
            "Every variable's lowest points are 0, so the card is intercept_based, and its table "
            f"leaves the intercept out. Give Scorecard.intercept_ as {BASE_OPTION}."
        )


def _mentions(sheet: Sheet, lines: Sequence[Line]) -> Iterator[_Mention]:
    """Yield each mention with a number in its own cell, to its right or below it."""
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        for at, cell in enumerate(line.cells):
            if not (names_base(cell) or _MENTION.search(cell.casefold())):
                continue
            right = [each for each in line.cells[at + 1 :] if each not in ("", "=", ":")]
            # In a column of notes, a bare "base" marks a reference category.
            is_heading = following and (line is lines[0] or names_base(cell, for_certain=True))
            below = following.cells[at : at + 1] if following and is_heading else []
            near = [each for each in (*right, *below) if re.search(r"\d", each)]
            if statement := _STATEMENT.fullmatch(cell.casefold()):
                yield _Mention(cell, line.place, _number(sheet, statement[1]))
            elif names_base(cell) and near:
                points = _number(sheet, near[0]) if len(near) == 1 or not right[1:] else None
                yield _Mention(_text([cell, near[0]]), line.place, points)
            elif re.search(r"\d", _text([cell, *right])):
                yield _Mention(_text([cell, *right]), line.place, None)


def _number(sheet: Sheet, text: str) -> float | None:
    try:
        return sheet.number(text)
    except DataError:
        return None


def _text(cells: Sequence[str]) -> str:
    return " ".join(filter(None, cells))
