"""A table as data. The terminal, HTML, Excel, JSON and DataFrames all render this one form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from binrules.errors import with_more

if TYPE_CHECKING:
    import pandas as pd

Style = Literal[
    "text", "id", "count", "exact", "share", "rate", "ratio", "score", "shift", "p", "pd"
]
Row = Mapping[str, Any]

SMALLEST_P = 0.001

_FORMATS = {
    "share": "z.1%",
    "rate": "z.2%",
    "ratio": "z.3f",
    "score": "z.1f",
    "shift": "+z.2f",
    "pd": ".3%",
}


@dataclass(frozen=True)
class Field:
    """A field is a column of a table. A `detail` is left out of the narrow terminal.

    In a table with headings, a field without one is for programs only: JSON and DataFrames.
    """

    key: str
    heading: str
    style: Style = "text"
    detail: bool = False

    def show(self, value: Any) -> str:
        if value is None:
            return ""
        if self.style == "count":
            return _count(value)
        if self.style == "p":
            return f"<{SMALLEST_P}" if value < SMALLEST_P else f"{value:.3f}"
        if self.style == "share" and 0 < value < 0.0005:
            return "<0.1%"
        return format(value, _FORMATS.get(self.style, ""))


# The columns that several tables share.
FEATURE = Field("feature", "Feature")
SEGMENT = Field("segment", "Segment")
ID = Field("id", "Id", "id")
BIN = Field("bin", "Bin")
SAMPLE = Field("sample", "Sample")
ROWS = Field("rows", "Rows", "count")
SHARE = Field("share", "Share", "share")
BADS = Field("bads", "Bads", "count")
RATE = Field("event_rate", "Rate", "share")
EVENT_RATE = Field("event_rate", "Event rate", "share")
PREDICTED = Field("predicted", "Predicted", "share")
POINTS = Field("points", "Points", "exact")
IV = Field("iv", "IV", "ratio")
KS = Field("ks", "KS", "ratio")
AUC = Field("auc", "AUC", "ratio")
GINI = Field("gini", "Gini", "ratio")
PSI = Field("psi", "PSI", "ratio")
P_VALUE = Field("p_value", "p", "p")


class WarningNote(str):
    """A note of this type is a warning, which HTML highlights."""


def warning(text: str) -> str:
    """Word a warning as a note under a table."""
    return WarningNote(f"Warning: {text}")


@dataclass(frozen=True)
class Grid:
    """A grid is a table whose rows hold plain values by key. None, or no entry, is an empty cell.

    HTML highlights a row whose "status" is "alert", and the cells whose keys it lists in "flagged".
    """

    title: str
    fields: Sequence[Field]
    rows: Sequence[Row]
    total: Row | None = None
    notes: Sequence[str] = ()
    is_compact: bool = False  # A page may set so narrow a table in two columns.
    is_form: bool = False  # A page leaves room to write in its empty cells.

    def records(self) -> list[dict[str, Any]]:
        return [{field.key: row.get(field.key) for field in self.fields} for row in self.rows]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.records(), columns=[field.key for field in self.fields])

    @property
    def rows_and_total(self) -> list[Row]:
        return [*self.rows, *([self.total] if self.total else [])]

    @property
    def shown_fields(self) -> list[Field]:
        return [field for field in self.fields if field.heading or self.is_list]

    @property
    def is_empty(self) -> bool:
        return not self.rows and not self.notes

    @property
    def is_list(self) -> bool:
        """This is true of a list of facts, which has no headings."""
        return not any(field.heading for field in self.fields)


def filled(fields: Iterable[Field], rows: Sequence[Row]) -> list[Field]:
    """Keep the fields for which some row has a value."""
    return [field for field in fields if any(row.get(field.key) is not None for row in rows)]


def facts(title: str, values: Mapping[str, str | None], notes: Sequence[str] = ()) -> Grid:
    """Make a table of named facts, leaving out those that have no value."""
    rows = [{"item": item, "value": value} for item, value in values.items() if value]
    return Grid(title, [Field("item", ""), Field("value", "")], rows, notes=notes)


def abridged(grid: Grid, most: int) -> Grid:
    """Keep a table's first rows, and say how many more it has. One more row would be no longer."""
    if len(grid.rows) <= most + 1:
        return grid
    rest = f"… and {len(grid.rows) - most:,} more."
    return replace(grid, rows=grid.rows[:most], notes=[rest, *grid.notes])


def first_few(names: Sequence[str], most: int) -> str:
    """List names in a cell, cut short like an `abridged` table."""
    return with_more(names if len(names) <= most + 1 else names[:most], len(names))


def stacked(title: str, grids: Mapping[str, Grid], by: Field = FEATURE) -> Grid:
    """Stack grids as one long table, whose first column says which grid a row came from."""
    widest_first = sorted(grids.values(), key=lambda grid: -len(grid.fields))
    fields = dict.fromkeys(field for grid in widest_first for field in grid.fields)
    rows = [{**row, by.key: name} for name, grid in grids.items() for row in grid.rows]
    notes = [_named(name, note) for name, grid in grids.items() for note in grid.notes]
    return Grid(title, [by, *fields], rows, notes=notes)


def _named(name: str, note: str) -> str:
    """Put a name before a note. A warning stays one."""
    return type(note)(f"{name}: {note}")


def ratio(part: float, whole: float) -> float | None:
    """Divide a part by its whole, or give None if the whole is 0."""
    return float(part / whole) if whole else None


def _count(value: float) -> str:
    if value == round(value) or abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 10 else f"{value:.3g}"
