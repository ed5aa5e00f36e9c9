"""`recourse`: the fewest changes that would lift a row's score into a band."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binrules.data.columns.table import Table
from binrules.data.database.table import is_in_database
from binrules.data.open import as_given, open_table
from binrules.errors import BinrulesError, hint
from binrules.files import PathLike
from binrules.public import public
from binrules.render.grid import FEATURE, ROWS, SHARE, Field, Grid
from binrules.render.result import Result, Tables
from binrules.review.recourse.levers import levers_of
from binrules.review.recourse.options import Given
from binrules.review.recourse.routes import Move, Router
from binrules.review.recourse.rows import Routes
from binrules.rules import Card, lower, outputs
from binrules.scoring import Texts, evaluate
from binrules.scoring.matching import Matcher
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.target_kind import refuse_loss_card

_ROWS_SHOWN = 24
_MOST_ROWS = 1_000_000
_PARTS = ("changes", "moves")
_ROW = Field("row", "Row", "id")
_SCORE = Field("score", "Score", "exact")
_NEW_SCORE = Field("new_score", "New score", "exact")


@dataclass(frozen=True, repr=False)
class Recourse(Result):
    """The route of each row that is below the goal."""

    goal: str
    rows: int
    routes: Routes

    def headline(self) -> str:
        reached = np.count_nonzero(self.routes.fewest)
        below = f"{len(self.routes):,} of {self.rows:,} rows are below {self.goal}"
        return f"{below}, and {reached:,} of those can reach it"

    def to_dict(self) -> dict[str, Any]:
        """Give what `binrules recourse --json` prints."""
        routes = [
            vars(each) | {key: [{**vars(e)} for e in getattr(each, key)] for key in _PARTS}
            for each in self.routes
        ]
        ways = dict(self.routes.ways.most_common())
        return {"goal": self.goal, "rows": self.rows, "ways": ways, "routes": routes}

    def ways_grid(self) -> Grid:
        """Count the rows by the values that they would have to change."""
        rows = [
            {"changes": way, "rows": count, "share": count / len(self.routes)}
            for way, count in self.routes.ways.most_common()
        ]
        return Grid("Ways", [Field("changes", "Fewest values to change"), ROWS, SHARE], rows)

    def routes_grid(self, most: int | None = None) -> Grid:
        """Give a line to each route, or to the first few."""
        rows = [
            vars(each) | {"route": each.note or "; ".join(map(_said, each.moves))}
            for each in self.routes[:most]
        ]
        return Grid("Routes", [_ROW, _SCORE, _NEW_SCORE, Field("route", "Route")], rows)

    def grids(self) -> list[Grid]:
        """Give the first few routes."""
        return [self.routes_grid(_ROWS_SHOWN)]

    def all_grids(self) -> list[Grid]:
        """Give the count of each way, every route, and every change of bin."""
        return [self.ways_grid(), self.routes_grid(), self._changes_grid()]

    def _tables(self) -> Tables:
        return {
            "changes": self._changes_grid,
            "moves": self._moves_grid,
            "routes": self.routes_grid,
            "ways": self.ways_grid,
        }

    def _changes_grid(self) -> Grid:
        fields = [FEATURE, Field("from_bin", "From"), Field("to_bin", "To")]
        return self._itemised("Changes", [*fields, Field("gain", "Gain", "exact")], "changes")

    def _moves_grid(self) -> Grid:
        fields = [Field("name", "Name"), Field("from_value", "From"), Field("to_value", "To")]
        return self._itemised("Moves", fields, "moves")

    def _itemised(self, title: str, fields: Sequence[Field], part: str) -> Grid:
        rows: list[dict[str, Any]] = []
        for route in self.routes:
            items = map(vars, getattr(route, part)) if route.moves else [{"note": route.note}]
            rows += [vars(route) | each for each in items]
        return Grid(title, [_ROW, _SCORE, *fields, _NEW_SCORE, Field("note", "Note")], rows)


def _said(move: Move) -> str:
    start, end = (
        f"{each:.10g}" if isinstance(each, float) else "missing" if each is None else each
        for each in (move.from_value, move.to_value)
    )
    return f"{move.name} from {start} to {end}"


@public
def recourse(
    spec: Spec | PathLike,
    data: Any,
    can_change: Mapping[str, str] | Iterable[str],
    *,
    band: str | None = None,
    cutoff: float | None = None,
    id_column: str | None = None,
) -> Recourse:
    """Find, for each row below a band, the fewest changes that would reach it.

    A change of one column counts once, with all that it does to features, pairs, formulas and the
    row's segment. No route runs into a policy rule, unless that rule approves.

    Args:
        spec: A spec with points, or its path.
        data: A frame, a file's path, a DataFile or a DatabaseTable.
        can_change: The features, columns or derived values that can change, or for each the way
            that it can go: "up", "down" or "any".
        band: The band to reach or pass. By default, the highest.
        cutoff: The score to reach, in place of a band.
        id_column: The column that names each row, which a database table needs.

    Example:
        >>> found = binrules.recourse("loans.json", "later.csv", {"income": "up"}, cutoff=560)
        >>> found.to_frame("moves")["name"].dropna().unique().tolist()
        ['income']
    """
    spec = as_spec(spec)
    refuse_loss_card(spec, "recourse")
    card = lower(spec)
    if not card.has_points:
        raise BinrulesError("Recourse needs points, and this spec has only bins.")
    levers = levers_of(spec, card, can_change)
    goal, lowest = _goal(card, band, cutoff)
    table, total = _open(card, data, id_column, lowest)
    scored: Any = evaluate(card, table, outputs(card, ["score", *["decision"] * bool(card.policy)]))
    below = np.flatnonzero(scored["score"] < lowest)
    if len(below) > _MOST_ROWS:
        raise BinrulesError(f"Recourse takes up to {_MOST_ROWS:,} rows below the goal. Give fewer.")
    rules = scored["decision_code"][below] if card.policy else Texts(np.full(len(below), -1), ())
    given = Given({each.name: table.read(each.name, each.type) for each in card.inputs}, table.rows)
    ids = below if id_column is None else _ids(table.take(below), id_column)
    router = Router(card, levers, lowest)
    routes = Routes(router, given.take(below), ids, scored["score"][below], rules)
    return Recourse(goal, total, routes)


def _goal(card: Card, band: str | None, cutoff: float | None) -> tuple[str, float]:
    """Return the goal's name, and the lowest score that reaches it."""
    if cutoff is not None:
        if band is not None:
            raise BinrulesError("Give a band or a cutoff, not both.")
        if not math.isfinite(cutoff):
            raise BinrulesError(f"The cut-off must be a finite score, not {cutoff}.")
        return f"{cutoff:.12g}", cutoff
    if card.bands is None:
        raise BinrulesError("The spec has no bands, so give the score to reach as the cutoff.")
    names = card.bands.names
    name = names[-1] if band is None else band
    if name not in names[1:]:
        raise BinrulesError(f"{name!r} is no band above the lowest. {hint(name, names[1:])}")
    highest_beneath = Matcher(card.bands.tests).limits[names.index(name, 1) - 1]
    return repr(name), math.nextafter(highest_beneath, math.inf)


def _open(card: Card, data: Any, id_column: str | None, lowest: float) -> tuple[Table, int]:
    """Return rows that include all those below the goal, and the number of rows in the data."""
    if not is_in_database(as_given(data)):
        table = open_table(data, card)
        return table, table.rows
    if id_column is None:
        raise BinrulesError(
            "A database's rows have no order, so name their ids with --id-column (in Python, "
            "id_column=)."
        )
    from binrules.data.database.low_scores import fetch_low_scores

    rows, total = fetch_low_scores(card, as_given(data), id_column, lowest, _MOST_ROWS)
    return open_table(rows, card), total


def _ids(table: Table, id_column: str) -> list[Any]:
    ids = table.ids(table.find(id_column))
    return [each if isinstance(each, int | float | str | None) else str(each) for each in ids]
