"""Grids in the terminal. Text wraps to fit the width; a number is never cut or folded.

Rich's tables take over thirty times as long to lay out, which doubles the time of `show` on a large
card, and they break an interval such as (25, 35] in two.
"""

import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len

from binrules.escaping import visible
from binrules.render.grid import Grid
from binrules.render.wrapping import wrap

_NARROWEST_TEXT = 10
# A screen has a fixed size, so that a command prints the same tables in any window.
_SCREEN_LINES, _SCREEN_COLUMNS = 42, 100


def print_grids(grids: Iterable[Grid]) -> None:
    """Print each grid that isn't empty, fitted to the width of the terminal."""
    width = shutil.get_terminal_size().columns
    for grid in grids:
        if grid.is_empty:
            continue
        title = "\n".join(wrap(visible(grid.title), width))
        print(f"\x1b[1m{title}\x1b[0m" if sys.stdout.isatty() else title)
        print(*_body(grid, width), "", sep="\n")


def print_screen(versions: Sequence[Sequence[Grid]], rest: str, *, whole: bool = False) -> None:
    """Print the first of these ever shorter versions that fits a screen, or else the last.

    The first is the `whole`. Any other ends with a line on how to see the `rest`.
    """
    chosen = versions[0] if whole else next(filter(_fits_a_screen, versions), versions[-1])
    print_grids(chosen)
    if chosen != versions[0]:
        print(visible(rest))


def _fits_a_screen(grids: Sequence[Grid]) -> bool:
    if sum(len(each.rows) for each in grids) > _SCREEN_LINES:
        return False
    bodies = (_body(each, _SCREEN_COLUMNS) for each in grids if not each.is_empty)
    return sum(len(body) + 2 for body in bodies) <= _SCREEN_LINES


def _body(grid: Grid, width: int) -> list[str]:
    notes = [line for note in grid.notes for line in wrap(visible(note), width)]
    return [*_lay_out(grid, width), *notes]


def _lay_out(grid: Grid, room: int) -> list[str]:
    """Give a grid's lines, narrowing its widest columns of text until they fit the `room`."""
    if not grid.rows:
        return []
    fields = [field for field in grid.shown_fields if not field.detail]
    rows = [[visible(f.show(row.get(f.key))) for f in fields] for row in grid.rows_and_total]
    headings = [visible(field.heading) for field in fields]
    widths = [max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]
    gap = " " * (2 if grid.is_list or sum(widths) + 2 * (len(widths) - 1) <= room else 1)
    texts = [at for at, field in enumerate(fields) if field.style == "text"]
    room -= len(gap) * (len(widths) - 1)
    for at in texts:
        widths[at] = min(widths[at], room)
    while texts and sum(widths) > room:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1

    def pad(at: int, text: str) -> str:
        spaces = " " * (widths[at] - cell_len(text))
        return text + spaces if at in texts else spaces + text

    def lines(*table: list[str]) -> list[str]:
        return [
            gap.join(pad(at, text) for at, text in enumerate(line)).rstrip()
            for cells in table
            for line in zip_longest(*map(wrap, cells, widths), fillvalue="")
        ]

    if grid.is_list:
        return lines(*rows)
    rule = "-" * (sum(widths) + len(gap) * (len(widths) - 1))
    total = [rule, *lines(rows.pop())] if grid.total else []
    return [*lines(headings), rule, *lines(*rows), *total]
