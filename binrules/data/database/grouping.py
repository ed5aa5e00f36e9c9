"""The one query: GROUP BY for any number of columns, in one scan.

Each row is joined to the list 0, 1, 2... and gives its k-th key beside k. Unlike GROUPING SETS
and UNPIVOT, every engine has that.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from binrules.data.columns.adapters import ArrowColumn
from binrules.data.columns.arrays import to_numpy
from binrules.data.counts.sorting import stable_order
from binrules.data.database.relation import Key, Relation
from binrules.errors import DataError
from binrules.measures.losses import MOMENTS
from binrules.scoring import Column, Numbers, Texts
from binrules.targets.sql import literals
from binrules.targets.sql.dialect import Dialect

_SHARE_OF_QUERY_BYTES = 0.7
_ARMS_IN_A_RUN = 20
# PostgreSQL refuses a product that underflows, so a smaller weight is not squared.
_NEGLIGIBLE_WEIGHT = 1e-100
_MOMENTS = {f"f_moment_{at}": powers for at, powers in enumerate(MOMENTS)}


@dataclass(frozen=True)
class Selection:
    """The rows that meet every one of the `conditions`, and the SQL of their weight.

    `class_rows` are their numbers by the value of `label`, once a scan has found them.
    `fraction`, which is never NULL, and the condition `inferred` are as in `Labels`. A selection
    that `sums_squares` adds up the squares of the weights too, and one that `sums_moments` adds
    up those of the fraction.
    """

    relation: Relation
    conditions: tuple[Key, ...] = ()
    weight: Key | None = None
    label: Key | None = None
    class_rows: Sequence[int] = ()
    fraction: Key | None = None
    inferred: Key | None = None
    sums_squares: bool = False
    sums_moments: bool = False

    def where(self, condition: Key) -> "Selection":
        return replace(self, conditions=(*self.conditions, condition), class_rows=())

    def check_size(self, rows: int) -> None:
        """Check that a scan found as many rows as the earlier ones."""
        if self.class_rows and rows != sum(self.class_rows):
            raise changed_rows(f"there were {sum(self.class_rows):,}, and then {rows:,}")

    def check_rows(self, cells: "Cells", shared: Sequence[Key], repeats: int = 1) -> None:
        """Check that a scan, which counted each row `repeats` times, found the earlier ones' rows.

        By class too, since a LIMIT or a sample can give as many rows, but other ones.
        """
        if not (before := self.class_rows):
            return
        self.check_size(int(cells.rows.sum()) // repeats)
        if self.label in shared[:1]:
            codes = cells.codes(0)
            found = [int(cells.rows[codes == code].sum()) // repeats for code in range(len(before))]
            if found != list(before):
                raise changed_rows("there were as many, but with other labels")


@dataclass(frozen=True)
class Tabulation:
    """What to count by, beside the keys that all of a scan's tabulations share.

    With `spanning`, each group also gives its lowest and highest value of that. Values that
    aren't `kept`, on fewer than `least_rows` rows, come back as one group that `is_pooled`.
    `within` is a number to count by too, and comes just before `key` among the cells' keys.
    """

    key: Key
    spanning: str | None = None
    least_rows: int = 0
    kept: Sequence[Any] = ()
    within: Key | None = None


@dataclass(frozen=True)
class Cells:
    """One entry for each group, in the order of `keys`. A tabulation's own key is the last."""

    keys: Sequence[Column]
    rows: Numbers
    weights: Numbers
    lows: Numbers
    highs: Numbers
    is_pooled: Any
    squares: Numbers
    fractions: Numbers | None = None
    moments: Numbers | None = None

    def __getitem__(self, chosen: Any) -> "Cells":
        figures = {k: v for k, v in vars(self).items() if k != "keys" and v is not None}
        # Most are one and the same array, unless the rows have weights.
        picked = {at: each[chosen] for at, each in {id(e): e for e in figures.values()}.items()}
        keys = [key[chosen] for key in self.keys]
        return Cells(keys, **{name: picked[id(each)] for name, each in figures.items()})

    def numbers(self, position: int) -> Numbers:
        key = self.keys[position]
        assert not isinstance(key, Texts)
        return key

    def codes(self, position: int) -> Any:
        return self.numbers(position).astype(np.intp)

    def ordered(self) -> "Cells":
        """Sort the groups, so that an engine's order can't reach the last digit of a sum."""
        order = np.arange(len(self.rows))
        for key in reversed(self.keys):
            values = key.codes.astype(np.float64) if isinstance(key, Texts) else key
            order = order[stable_order(values[order])[0]]
        return self[order]


def count_by(selection: Selection, keys: Sequence[Key], most: int | None = None) -> Cells:
    """Count rows by all the keys together. With `most`, any further groups are left out."""
    return _Scan(selection, keys, ()).run(most)[0]


def count_each(
    selection: Selection, shared: Sequence[Key], tabulations: Sequence[Tabulation]
) -> list[Cells]:
    """Count rows by the shared keys and each tabulation's own, in the fewest scans possible."""
    batches = _batches(selection.relation.dialect, tabulations)
    return [cells for batch in batches for cells in _Scan(selection, shared, batch).run()]


def _batches(dialect: Dialect, tabulations: Sequence[Tabulation]) -> Iterator[list[Tabulation]]:
    batch: list[Tabulation] = []
    room = budget = dialect.limits.query_bytes * _SHARE_OF_QUERY_BYTES
    for each in tabulations:
        size = len(f"{each.key.sql}{each.within and each.within.sql}".encode()) + 200
        if batch and (len(batch) == dialect.counting.keys_per_scan or size > room):
            yield batch
            batch, room = [], budget
        batch.append(each)
        room -= size
    if batch:
        yield batch


class _Scan:
    def __init__(
        self, selection: Selection, shared: Sequence[Key], tabulations: Sequence[Tabulation]
    ) -> None:
        self.selection, self.shared, self.tabulations = selection, shared, tabulations
        self.dialect = selection.relation.dialect
        # What the innermost SELECT computes for each row, and what the join picks from that.
        self.computed: dict[str, str] = {}
        self.picked: dict[str, str] = {}
        for at, key in enumerate(shared):
            self.picked[f"g_{at}"] = self._compute(f"shared_{at}", self._typed(key))
        if tabulations:
            self.picked["g_k"] = "j.k"
            self._pick(
                "g_number", [None if e.key.is_text else self._typed(e.key) for e in tabulations]
            )
            self._pick("g_text", [e.key.sql if e.key.is_text else None for e in tabulations])
            self._pick("g_within", [e.within.sql if e.within else None for e in tabulations])
        self.grouped = list(self.picked)
        self.figures = {"f_rows": "COUNT(*)"}
        if selection.weight:
            self.picked["weight"] = self._compute("weight", selection.weight.sql)
            self.figures["f_weight"] = "SUM(u.weight)"
            if selection.sums_squares:
                self.figures["f_square"] = self._moment(2, 0)
        if selection.fraction:
            self.picked["fraction"] = self._compute("fraction", self._typed(selection.fraction))
            # Both parts are added up, since a difference of sums wouldn't be exactly 0.
            times = " * u.weight" if selection.weight else ""
            self.figures["f_goods"] = f"SUM((1 - u.fraction){times})"
            self.figures["f_bads"] = f"SUM(u.fraction{times})"
            if selection.sums_moments:
                self.figures |= {name: self._moment(*powers) for name, powers in _MOMENTS.items()}
        if self._pick("span", [each.spanning for each in tabulations]):
            self.figures |= {"f_low": "MIN(u.span)", "f_high": "MAX(u.span)"}
        self.is_pooling = any(each.least_rows for each in tabulations)

    def run(self, most: int | None = None) -> list[Cells]:
        def query(source: str) -> str:
            sql = self._pooled(self._counted(source)) if self.is_pooling else self._counted(source)
            limited = self.dialect.first_rows.format(columns="t.*", table=f"({sql})", count=most)
            return sql if most is None else limited

        names = [*self.grouped, *self.figures, *(["g_pooled"] if self.is_pooling else [])]
        fetched = self.selection.relation.fetch(query, self._reads()) or [()] * len(names)
        columns = dict(zip(names, fetched, strict=True))
        rows = fetched_numbers(columns["f_rows"])
        weights, lows, highs, squares = (
            fetched_numbers(columns[name]) if name in columns else rows
            for name in ("f_weight", "f_low", "f_high", "f_square")
        )
        pooled = (
            fetched_numbers(columns["g_pooled"]) > 0
            if self.is_pooling
            else np.zeros(len(rows), bool)
        )
        keys = [
            fetched_key(self.dialect, key, columns[f"g_{at}"]) for at, key in enumerate(self.shared)
        ]
        keys += [fetched_numbers(columns["g_within"])] if "g_within" in columns else []
        cells = Cells(keys, rows, weights, lows, highs, pooled, squares)
        if self.selection.fraction:
            goods, bads = fetched_numbers(columns["f_goods"]), fetched_numbers(columns["f_bads"])
            with np.errstate(invalid="ignore"):  # Rows that have no usable weight.
                cells = replace(cells, fractions=bads / (goods + bads))
        if self.selection.sums_moments:
            moments = [fetched_numbers(columns[name]) for name in _MOMENTS]
            cells = replace(cells, moments=np.column_stack(moments))
        if len(rows) != most:
            self.selection.check_rows(cells, self.shared, max(len(self.tabulations), 1))
        if not self.tabulations:
            return [cells.ordered()]

        places = fetched_numbers(columns["g_k"])
        order = places.argsort()
        edges = places[order].searchsorted(np.arange(len(self.tabulations) + 1))
        numbers = fetched_numbers(columns["g_number"]) if "g_number" in columns else rows
        texts = _arrow(columns.get("g_text", ()))
        found = []
        for each, start, stop in zip(self.tabulations, edges, edges[1:], strict=False):
            chosen = order[start:stop]
            own = _texts(self.dialect, texts.take(chosen)) if each.key.is_text else numbers[chosen]
            part = cells[chosen]
            found.append(replace(part, keys=[*part.keys, own]).ordered())
        return found

    def _moment(self, of_weight: int, of_loss: int) -> str:
        """Sum the product of these powers of the weight and of the fraction."""
        factors = ["u.fraction"] * of_loss
        if not self.selection.weight:
            return f"SUM({' * '.join(factors)})" if factors else "COUNT(*)"
        product = " * ".join(["u.weight"] * of_weight + factors)
        counts = f"u.weight > {double(self.dialect, _NEGLIGIBLE_WEIGHT)}"
        return f"SUM(CASE WHEN {counts} THEN {product} ELSE 0 END)"

    def _reads(self) -> set[str]:
        keys = [*self.selection.conditions, self.selection.weight, self.selection.fraction]
        keys += self.shared
        keys += [key for each in self.tabulations for key in (each.key, each.within)]
        return {column for key in keys if key for column in key.reads}

    def _typed(self, key: Key) -> str:
        return key.sql if key.is_text else self.dialect.numbers.cast.format(key.sql)

    def _compute(self, name: str, sql: str) -> str:
        self.computed[f"binrules_{name}"] = sql
        return f"r.binrules_{name}"

    def _pick(self, name: str, choices: Sequence[str | None]) -> bool:
        columns = {k: self._compute(f"{name}_{k}", sql) for k, sql in enumerate(choices) if sql}
        if columns:
            self.picked[name] = _by_place(columns)
        return bool(columns)

    def _counted(self, source: str) -> str:
        rows = f"SELECT {_listed(self.computed)}\nFROM {source} t"
        if self.selection.conditions:
            rows += "\nWHERE " + " AND ".join(each.sql for each in self.selection.conditions)
        fence = self.dialect.counting.fence
        joined = f"(\n{rows}\n{fence}) r"
        if self.tabulations:
            joined += f" {self.dialect.repeating(len(self.tabulations))}"
        groups = {name: f"u.{name}" for name in self.grouped}
        # Without the second fence, SQLite sorts all of a row's keys once for each of them.
        return (
            f"SELECT {_listed(groups | self.figures)}\n"
            f"FROM (\nSELECT {_listed(self.picked)}\nFROM {joined}\n{fence}) u\n"
            f"GROUP BY {', '.join(groups.values())}"
        )

    def _pooled(self, counted: str) -> str:
        """Group the counts once more, with the rare values of each tabulation as one."""
        own = [name for name in ("g_number", "g_text") if name in self.grouped]
        number = self.dialect.counting.partition_key.format("c.g_number")
        window = ", ".join(number if name == "g_number" else f"c.{name}" for name in ["g_k", *own])
        sized = f"SELECT c.*, SUM(c.f_rows) OVER (PARTITION BY {window}) AS seen FROM ({counted}) c"
        arms = []
        for k, each in enumerate(self.tabulations):
            key = replace(each.key, sql="s.g_text" if each.key.is_text else "s.g_number")
            is_kept = f"{key.sql} IS NULL OR {key.one_of(self.dialect, each.kept)}"
            if not key.is_text and self.dialect.numbers.is_nan:
                is_kept += f" OR {self.dialect.numbers.is_nan.format(key.sql)}"
            arms.append(f"WHEN s.g_k = {k} AND (s.seen >= {each.least_rows} OR {is_kept}) THEN 0")
        marked = f"SELECT s.*, CASE {' '.join(arms)} ELSE 1 END AS g_pooled FROM ({sized}) s"
        groups = [
            f"CASE WHEN m.g_pooled = 0 THEN m.{name} END" if name in own else f"m.{name}"
            for name in self.grouped
        ]
        sums = [
            f"{sql[:3] if name in ('f_low', 'f_high') else 'SUM'}(m.{name})"
            for name, sql in self.figures.items()
        ]
        return (
            f"SELECT {', '.join([*groups, *sums])}, m.g_pooled FROM ({marked}) m\n"
            f"GROUP BY {', '.join(groups)}, m.g_pooled"
        )


def fetched_key(dialect: Dialect, key: Key, fetched: Any) -> Column:
    """Convert the fetched values of a key to texts or to doubles."""
    return _texts(dialect, _arrow(fetched)) if key.is_text else fetched_numbers(fetched)


def _texts(dialect: Dialect, fetched: Any) -> Texts:
    """Decode fetched text, which some dialects compare as bytes or with a mark at its end."""
    distinct = ArrowColumn(pa.chunked_array(fetched)).distinct()
    levels = [
        (each if isinstance(each, str) else each.decode()).removesuffix(dialect.texts.sentinel)
        for each in distinct.levels
    ]
    order = sorted(range(len(levels)), key=levels.__getitem__)
    moves = np.append(np.argsort(order), -1)
    return Texts(moves[distinct.codes], [levels[at] for at in order])


def changed_rows(how: str) -> DataError:
    return DataError(
        f"The rows changed between two scans: {how}. Use a copy of the table, or a query that "
        "always gives the same rows, such as those up to yesterday."
    )


def double(dialect: Dialect, value: float) -> str:
    """Spell a double, in parentheses so that a minus sign before it can't start a comment."""
    return f"({literals.double(dialect, value)})"


def _by_place(columns: dict[int, str]) -> str:
    """Pick the k-th column. An engine tries each arm in turn, so many arms go in runs."""
    places, arms = list(columns), [f"WHEN {k} THEN {sql}" for k, sql in columns.items()]
    if len(arms) <= 2 * _ARMS_IN_A_RUN:
        return f"CASE j.k {' '.join(arms)} END"
    runs = (slice(at, at + _ARMS_IN_A_RUN) for at in range(0, len(arms), _ARMS_IN_A_RUN))
    arms = [
        f"WHEN j.k <= {places[run][-1]} THEN CASE j.k {' '.join(arms[run])} END" for run in runs
    ]
    return f"CASE {' '.join(arms)} END"


def _listed(columns: dict[str, str]) -> str:
    return ",\n".join(f"{sql} AS {name}" for name, sql in columns.items())


def _arrow(fetched: Any) -> Any:
    return (
        fetched if isinstance(fetched, pa.ChunkedArray) else pa.chunked_array([pa.array(fetched)])
    )


def fetched_numbers(fetched: Any) -> Numbers:
    """Convert a fetched column to doubles, with NaN for NULL."""
    if isinstance(fetched, pa.ChunkedArray):
        fetched = to_numpy(fetched.cast(pa.float64()), np.float64, np.nan)
    return np.asarray(fetched, np.float64) + 0.0  # Adding 0 turns -0.0 into 0.
