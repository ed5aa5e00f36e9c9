"""A page's tables as an Excel workbook: numbers stay numbers, and text is never a formula."""

import datetime
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from binrules.errors import BinrulesError, import_extra
from binrules.files import PathLike, replacing
from binrules.render.grid import Field, Grid, stacked
from binrules.render.page import Page
from binrules.render.wrapping import legible, wrap

_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_WIDEST_COLUMN, _MARGIN = 60, 4
_LINE_HEIGHT, _TALLEST_ROW = 15, 409
_FORM_HEIGHT, _FORM_WIDTH = 36, 24

_NUMBER_FORMATS = {
    "count": "#,##0",
    "share": "0.0%",
    "rate": "0.00%",
    "ratio": "0.000",
    "score": "0.0",
    "shift": "+0.00;-0.00;0.00",
    "p": "0.000",
    "pd": "0.000%",
}
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 13, "font_color": "#17365d"},
    "heading": {"bold": True, "bg_color": "#17365d", "font_color": "white"},
    "cell": {"valign": "top", "text_wrap": True},
    "alert": {"valign": "top", "text_wrap": True, "font_color": "#b3321d", "bg_color": "#fcf1ee"},
    "form": {"bottom": 1},
    "total": {"bold": True, "top": 1},
    "note": {"italic": True},
}


def write_workbook(page: Page, path: PathLike) -> None:
    """Write a page's tables to an .xlsx file. Its charts are left out."""
    xlsxwriter = import_extra("xlsxwriter", "report")
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # A fixed date, so that the same spec gives the same bytes.
        book.set_properties({"title": page.kind, "created": datetime.datetime(2000, 1, 1)})
        for name, text, grids in _sheets(page):
            _Sheet(book, name, page.footer).write(text, grids)
    with replacing(path) as scratch:
        scratch.write(content.getvalue())


def _sheets(page: Page) -> Iterator[tuple[str, str, list[Grid]]]:
    """Yield a sheet for each section, and one long table for each kind of table in its parts."""
    for section in page.shown:
        if section.grids:
            yield section.title, section.text, section.grids
        kinds: dict[str, dict[str, Grid]] = defaultdict(dict)
        for part in section.parts:
            for grid in part.grids:
                kinds[grid.title][part.title] = grid
        for title, grids in kinds.items():
            yield title, "", [stacked(title, grids)]


class _Sheet:
    """A sheet writes grids one below another, and sizes its columns to fit them."""

    def __init__(self, book: Any, name: str, footer: str) -> None:
        self.book = book
        self.sheet = book.add_worksheet(name)
        self.sheet.set_footer(f"&L{footer}&R&A, &P of &N")
        self.line = 0
        self.widths: dict[int, int] = defaultdict(int)
        self.formats: dict[tuple[str, str], Any] = {}

    def write(self, text: str, grids: Sequence[Grid]) -> None:
        for grid in grids:
            fields = grid.shown_fields
            self._line("title", grid.title)
            if grid.rows and not grid.is_list:
                if len(grids) == 1:
                    self.sheet.freeze_panes(self.line + 1, 0)
                    self.sheet.repeat_rows(self.line)
                    last = (self.line + len(grid.rows), len(fields) - 1)
                    self.sheet.autofilter(self.line, 0, *last)
                self._row("heading", fields, [field.heading for field in fields])
            for row in grid.rows_and_total:
                look = "alert" if row.get("status") == "alert" else "cell"
                look = "total" if row is grid.total else "form" if grid.is_form else look
                if grid.is_form:
                    self.sheet.set_row(self.line, _FORM_HEIGHT)
                    self.widths.update(dict.fromkeys(range(len(fields)), _FORM_WIDTH))
                self._row(look, fields, [row.get(field.key) for field in fields])
            for note in grid.notes:
                self._line("note", note)
            self.line += 1
        if text:
            self._line("note", text)
        for column, width in self.widths.items():
            self.sheet.set_column(column, column, min(width + _MARGIN, _WIDEST_COLUMN))
        self.sheet.hide_gridlines(2)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def _line(self, look: str, text: str) -> None:
        self._cell(0, text, look, "text")
        self.line += 1

    def _row(self, look: str, fields: Sequence[Field], values: Sequence[Any]) -> None:
        for column, (field, value) in enumerate(zip(fields, values, strict=True)):
            fractional = field.style == "count" and isinstance(value, float) and value % 1
            self._cell(column, value, look, "fraction" if fractional else field.style)
            shown = value if isinstance(value, str) else field.show(value)
            self.widths[column] = max(self.widths[column], cell_len(shown))
        # Not every spreadsheet makes a row tall enough for the text that wraps in it.
        texts = (each[:_MOST_CHARACTERS] for each in values if isinstance(each, str))
        lines = max((len(wrap(each, _WIDEST_COLUMN - _MARGIN)) for each in texts), default=1)
        if lines > 1:
            self.sheet.set_row(self.line, min(lines * _LINE_HEIGHT, _TALLEST_ROW))
        self.line += 1

    def _cell(self, column: int, value: Any, look: str, style: str) -> None:
        if self.line >= _MOST_ROWS:
            raise BinrulesError(f"An Excel sheet holds only {_MOST_ROWS:,} rows. Write HTML.")
        if (look, style) not in self.formats:
            layout = {
                "align": "left" if style == "text" else "right",
                "indent": int(style != "text"),  # Or a number would touch the text after it.
                "num_format": "#,##0.00" if style == "fraction" else _NUMBER_FORMATS.get(style, 0),
            }
            self.formats[look, style] = self.book.add_format(_LOOKS[look] | layout)
        place, cell_format = (self.line, column), self.formats[look, style]
        if value is None:
            self.sheet.write_blank(*place, None, cell_format)
        elif isinstance(value, str):
            text = legible(value)
            if len(text) > _MOST_CHARACTERS:
                text = text[: _MOST_CHARACTERS - 1] + "…"
            self.sheet.write_string(*place, text, cell_format)
        else:
            self.sheet.write_number(*place, value, cell_format)
