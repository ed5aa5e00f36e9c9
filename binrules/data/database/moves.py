"""Counting ids in SQL by the grade of their first date and of their last."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from binrules.data.counts.moves import id_type
from binrules.data.database.grouping import Selection, double, fetched_numbers
from binrules.data.database.relation import Key
from binrules.errors import DataError
from binrules.scoring import Numbers
from binrules.targets.sql.dialect import Dialect


def day_rank(dialect: Dialect, date: Key, ranks: dict[Any, int]) -> Key:
    """Write SQL for the rank of a row's day, or NULL, given the rank of each value of the date.

    It is built bit by bit, as lists of values are quick to search where a long CASE is not.
    """
    bits = ["0"]
    for bit in (1 << at for at in range(max(ranks.values(), default=0).bit_length())):
        values = [value for value, rank in ranks.items() if rank & bit]
        bits.append(f"CASE WHEN {date.one_of(dialect, values)} THEN {bit} ELSE 0 END")
    is_dated = date.one_of(dialect, list(ranks))
    return Key.built_on(f"CASE WHEN {is_dated} THEN {' + '.join(bits)} END", date)


def count_grade_moves(
    selection: Selection, score: Key, limits: Sequence[float], id_column: str, day: Key
) -> Numbers:
    """Count as `Sample.grade_moves` says. `day` gives the rank of each row's day."""
    relation, dialect, size = selection.relation, selection.relation.dialect, len(limits) + 1
    ids = relation.key(id_column, id_type(relation.type_of(id_column, categorical=True), id_column))
    # Long ids that differ can be the same double.
    exact = ids
    if not ids.is_text:
        stored = relation.stored(id_column, "number")[0]
        exact = Key(relation.speller.qualified(stored), reads=frozenset([stored]))
    weight = selection.weight or Key("1")
    chosen = Key.all_of(selection.conditions)
    arms = [
        f"WHEN r.b_score <= {double(dialect, limit)} THEN {at}" for at, limit in enumerate(limits)
    ]
    grade = f"CASE {' '.join(arms)} ELSE {size - 1} END" if arms else "0"
    has_id = "r.b_id IS NOT NULL"
    if not ids.is_text and dialect.numbers.is_nan:
        has_id += f" AND NOT ({dialect.numbers.is_nan.format('r.b_id')})"
    # A file comes to the engine as doubles, so there such ids can only be refused.
    size_of_id = "ABS(g.b_id)" if relation.is_in_process and not ids.is_text else "0"
    cast = dialect.numbers.cast.format

    def query(source: str) -> str:
        rows = (
            f"SELECT {ids.sql} AS b_id, {exact.sql} AS b_exact, {day.sql} AS b_day, "
            f"{score.sql} AS b_score, "
            f"{cast(weight.sql)} AS b_weight\nFROM {source} t\nWHERE {chosen.sql}"
        )
        graded = (
            f"SELECT r.b_id, r.b_exact, r.b_day, r.b_weight, {grade} AS b_grade\n"
            f"FROM (\n{rows}\n{dialect.counting.fence}) r\nWHERE {has_id} AND r.b_day IS NOT NULL"
        )
        # A day and a grade are the two digits of one number, so its extremes find both at once.
        by_id = (
            f"SELECT MIN(g.b_day * {size} + g.b_grade) - MIN(g.b_day) * {size} AS b_first, "
            f"MAX(g.b_day) * {size} - MAX(g.b_day * {size} - g.b_grade) AS b_last, "
            f"AVG(g.b_weight) AS b_mean, MAX({size_of_id}) AS b_size\nFROM (\n{graded}) g\n"
            "GROUP BY g.b_id, g.b_exact\nHAVING MIN(g.b_day) < MAX(g.b_day)"
        )
        return (
            f"SELECT {cast('m.b_first')} AS g_first, {cast('m.b_last')} AS g_last, "
            f"SUM(m.b_mean) AS f_weight, MAX(m.b_size) AS f_size\nFROM (\n{by_id}) m\n"
            "GROUP BY m.b_first, m.b_last"
        )

    reads = Key.built_on("", ids, exact, day, score, weight, chosen).reads
    first, last, weights, sizes = map(fetched_numbers, relation.fetch(query, reads) or [()] * 4)
    if (sizes >= 2**53).any():
        raise DataError(
            f"The ids in {id_column!r} are too long to tell apart as numbers in so large a file. "
            "Read them as text, with --text (in Python, DataFile's text=)."
        )
    moves = np.zeros((size, size))
    moves[first.astype(np.intp), last.astype(np.intp)] = weights
    return moves
