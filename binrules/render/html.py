"""Pages and tables as HTML that needs no script and no other file."""

from collections.abc import Iterable, Iterator

from binrules.render.grid import FEATURE, Field, Grid, Row, WarningNote
from binrules.render.page import Page
from binrules.render.svg import Picture
from binrules.render.wrapping import legible
from binrules.templating import fill
from binrules.version import __version__

_LONGEST_UNWRAPPED = 16


def page_html(page: Page) -> str:
    """Render a page as a whole HTML document."""
    return fill("report/page.html.j2", page=page, version=__version__, **HELPERS)


def fragment(grids: Iterable[Grid], folded: Iterable[Grid]) -> str:
    """Render tables for a notebook, in which the `folded` ones open on a click."""
    shown = [grid for grid in grids if not grid.is_empty]
    return fill("report/fragment.html.j2", grids=shown, folded=folded, **HELPERS)


def _names_lines(grid: Grid) -> bool:
    """Tell whether features are named on lines of their own, as a compact table has no room."""
    return grid.is_compact and grid.fields[0] == FEATURE


def _columns(grid: Grid) -> list[Field]:
    return grid.shown_fields[_names_lines(grid) :]


def _rows(grid: Grid) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yield each row's CSS class, and the class and the text of each of its cells."""
    fields, previous = _columns(grid), None
    leading = [field.key for field in grid.fields if field.key != "segment"][:1]
    for row in grid.rows_and_total:
        feature = row.get("feature") if "feature" in leading else None
        if row is grid.total:
            look = "total"
        elif row.get("status") == "alert":
            look = "alert"
        else:
            look = "repeats" if feature and feature == previous else ""
        if feature and feature != previous and _names_lines(grid):
            yield "name", [("", legible(feature))]
            look = "repeats"
        previous = feature
        shown = {**row, "feature": None} if look == "repeats" else row
        yield look, [_cell(field, shown) for field in fields]


def _cell(field: Field, row: Row) -> tuple[str, str]:
    text, look = legible(field.show(row.get(field.key))), "n"
    if field.style == "text":
        look = "whole" if len(text) <= _LONGEST_UNWRAPPED else ""
    return (f"{look} flagged" if field.key in row.get("flagged", ()) else look), text


def _is_warning(note: str) -> bool:
    return isinstance(note, WarningNote)


HELPERS = {
    "legible": legible,
    "is_warning": _is_warning,
    "rows": _rows,
    "columns": _columns,
    "Picture": Picture,
}
