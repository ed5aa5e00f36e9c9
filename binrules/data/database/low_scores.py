"""Fetching from a database just the rows that score below a limit."""

from typing import Any

import pyarrow as pa

from binrules.data.database import tally
from binrules.data.database.fetching import fetch_tables
from binrules.data.database.grouping import Selection, count_by, double
from binrules.data.database.relation import Key
from binrules.data.database.table_relation import open_relation
from binrules.errors import DataError
from binrules.rules import Card


def fetch_low_scores(
    card: Card, data: Any, id_column: str, limit: float, most: int
) -> tuple[Any, int]:
    """Return the ids and the card's inputs as Arrow, in the order of the ids, and all rows' number.

    More than `most` such rows are refused before any is fetched.
    """
    relation = open_relation(data, card)
    score = tally.score(relation, card)
    is_low = f"({score.sql}) < {double(relation.dialect, limit)}"
    cells = count_by(Selection(relation), [Key.built_on(is_low, score).as_flag()])
    if (low := int(cells.rows[cells.codes(0) == 1].sum())) > most:
        raise DataError(f"{low:,} rows are below the goal, and the limit is {most:,}. Give fewer.")
    names = list(dict.fromkeys([id_column, *(each.name for each in card.inputs)]))
    stored = list(map(relation.column_of, names))
    listed = ", ".join(
        f"{relation.speller.qualified(each)} AS b_{at}" for at, each in enumerate(stored)
    )
    query = relation.working_columns.statement(
        lambda source: f"SELECT {listed}\nFROM {source} t\nWHERE {is_low}",
        relation.source,
        {*stored, *score.reads},
    )
    rows = pa.concat_tables(fetch_tables(relation.database, query, names))
    return rows.sort_by(id_column) if low else rows, int(cells.rows.sum())
