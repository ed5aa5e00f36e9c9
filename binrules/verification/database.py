"""The proof on the user's own database. It only ever reads."""

import math
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from binrules.data.database.column_types import (
    Storage,
    doubts,
    fit_to_table,
    lost_codes,
    storage,
    type_clause,
)
from binrules.data.database.connection import Database, columns_of, open_database
from binrules.errors import BinrulesError, DatabaseError, DataError
from binrules.progress import track
from binrules.rules import Card, Input, Output, available, outputs
from binrules.spec.cleaning import TRUTH
from binrules.targets.sql.query import QueryBuilder
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import select
from binrules.verification.comparing import Answers, Comparison, Expected
from binrules.verification.probe_queries import (
    AS_TEXT,
    InlineColumn,
    answers_from,
    batches,
    holdable,
    inline_select,
    input_columns,
    probe_speller,
    queries,
    row_key,
)
from binrules.verification.probes import Rows, probe_rows

SAMPLE_ROWS = 10_000

_CELLS_PER_QUERY = 20_000
_QUERY_BYTES_PER_CELL = 100  # Leaves most of a query's limit to the card.
_LONGEST_UNION = 400
_MOST_WORDS = 1_000  # Far more than the spellings of missing that one column has.


def verify_database(
    card: Card,
    db: Any,
    inspect: Callable[[Rows, str], None] = lambda rows, table: None,
    *,
    table: str | None = None,
    sample: int | None = None,
    dialect: str | None = None,
    columns: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    keep_case: bool = False,
) -> list[Comparison]:
    """Run the probes on a database and, given a table, check its column types and first rows.

    Those `sample` rows are also shown to `inspect`, with the table's name.
    """
    if sample is not None and (table is None or sample < 1):
        raise BinrulesError("A sample needs a table, and at least one row.")
    wanted = outputs(card, available(card))
    with open_database(db, dialect, read_only=True) as database:
        speller = Speller(database.dialect, columns or {}, types or {}, keep_case)
        speller.check_inputs(card)
        on_table = []
        if table is not None:
            count = sample or SAMPLE_ROWS
            compared, rows = _verify_table(database, card, speller, wanted, table, count)
            on_table.append(compared)
            inspect(rows.read_by(card), table)
        rows = holdable(database.dialect, card, probe_rows(card))
        answers = _run_inline(database, card, speller, wanted, rows)
        probed = Expected(card, rows, wanted).compare(answers, "sql", database.version)
        return [probed, *on_table]


def _run_inline(
    database: Database, card: Card, speller: Speller, wanted: Sequence[Output], rows: Rows
) -> Answers:
    speller = probe_speller(card, speller)
    key = InlineColumn(speller.name(row_key(card, speller)), False, range(rows.rows))
    columns = [key, *input_columns(card, speller, rows)]
    cells = min(_CELLS_PER_QUERY, database.dialect.limits.query_bytes / _QUERY_BYTES_PER_CELL)
    step = math.ceil(cells / len(columns))
    step = step if database.dialect.values else min(step, _LONGEST_UNION)
    answers: dict[str, list[Any]] = {output.name: [] for output in wanted}
    starts = range(0, rows.rows, step)
    for start in track(starts, f"Verifying on {database.dialect.title}", len(starts)):
        part = [replace(each, values=each.values[start : start + step]) for each in columns]
        source = f"({inline_select(database.dialect, part)})"
        asked = queries(card, speller, wanted, source)
        found = answers_from(
            asked, lambda sql: columns_of(database.query(sql)), len(part[0].values)
        )
        for name, values in found.items():
            answers[name] += values
    return answers


def _verify_table(
    database: Database, card: Card, given: Speller, wanted: Sequence[Output], table: str, count: int
) -> tuple[Comparison, Rows]:
    """Check a table's column types and first rows, and return the comparison and the rows.

    A fault in a column's type counts as a mismatch, whether or not the sample shows it.
    """
    speller, stored = fit_to_table(database, card, given, table)
    faults = [
        f"{type_clause(speller, column, name)}, which the SQL gets wrong unless it is declared. "
        f"Give --type {column.name}={speller.type_of(column)} to compile and to verify, "
        "or put it in the spec's 'sql_columns'."
        for column, name in stored.items()
        # An undeclared date is read by its text, which is slower but never wrong.
        if speller.type_of(column) not in (given.type_of(column), "date")
    ]
    faults += lost_codes(card, speller, stored)
    notes = list(doubts(speller, stored))
    _refuse_stray_text(database, card, speller, table)
    runtime = f"{database.version}, table {table}"
    parts = []
    for batch in batches(wanted):
        try:
            rows, answers = _sample(database, card, speller, batch, table, count, stored)
        except DatabaseError as error:  # A failed cast seldom names its column.
            raise DatabaseError("\n".join([str(error), *notes])) from None
        parts.append(Expected(card, rows, batch).compare(answers, "sql", runtime))
    worst = max(parts, key=lambda part: part.mismatched_rows)
    compared = replace(
        worst,
        rows=worst.rows + len(faults),
        mismatched_rows=worst.mismatched_rows + len(faults),
        notes=(*faults, *notes, *([] if worst.rows else [f"{table} has no rows."])),
    )
    return compared, rows


def _refuse_stray_text(database: Database, card: Card, speller: Speller, table: str) -> None:
    """Search every row for text among numbers, where a column's type is no promise."""
    numerals = database.dialect.numerals
    if not numerals.in_any_column or (is_stray := numerals.is_stray) is None:
        return
    for column in card.inputs:
        if column.type not in AS_TEXT:
            stored, source = speller.column(column), speller.table(table)
            search = f"SELECT DISTINCT {stored} FROM {source} t WHERE {is_stray.format(stored)}"
            for (found,) in database.query(f"{search} LIMIT {_MOST_WORDS}"):
                if not (isinstance(found, str) and _is_word(column, found)):
                    raise _not_a_number(column, found)


def _is_word(column: Input, text: str) -> bool:
    is_truth = column.type == "boolean" and text.strip(string.whitespace).lower() in TRUTH
    return is_truth or column.cleaning.is_no_number(text)


def _sample(
    database: Database,
    card: Card,
    speller: Speller,
    wanted: Sequence[Output],
    table: str,
    count: int,
    stored: Mapping[Input, str],
) -> tuple[Rows, Answers]:
    """Fetch a table's first rows, and the SQL's answers for them.

    Inputs and outputs come from one query, since two might not see the same rows.
    """
    dialect = database.dialect
    storages = {column: storage(speller, name) for column, name in stored.items()}
    builder = QueryBuilder(card, speller, wanted, [])
    read = dict.fromkeys(map(speller.column, card.inputs))
    first = dialect.first_rows.format(
        columns=", ".join(read), table=speller.table(table), count=count
    )
    # Drivers round a float32 on its way back, and give other types as all sorts of objects.
    fetched = {"float32": dialect.numbers.cast, "other": dialect.texts.cast}
    for position, (column, kind) in enumerate(storages.items()):
        is_foreign = column.type in AS_TEXT and kind not in ("text", "char")
        template = fetched.get("other" if is_foreign else kind, "{}")
        if column.type == "date" and speller.type_of(column) == "date":
            template = "{}"  # Its text may depend on the session's settings.
        if stored[column] == "money" and speller.type_of(column):
            template = dialect.numbers.from_decimal  # Or it would come with a currency sign.
        builder.carry(builder.free_name(f"in_{position}"), template.format(speller.column(column)))
    columns = columns_of(database.query(select(builder.steps(f"({first})"))))
    columns = columns or [[] for _ in (*card.inputs, *wanted)]
    values = {
        column.name: [_as_stored(column, kind, dialect.texts.padding, each) for each in found]
        for (column, kind), found in zip(storages.items(), columns, strict=False)
    }
    names = [output.name for output in wanted]
    return Rows(values).read_by(card), dict(zip(names, columns[len(storages) :], strict=True))


def _as_stored(column: Input, kind: Storage, padding: str, value: Any) -> Any:
    """Return the cell as it stands. Only the padding of a CHAR column is no part of it."""
    if value is None:
        return None
    if column.type in AS_TEXT or kind in ("text", "char") or isinstance(value, str):
        text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        return text.rstrip(padding) if kind == "char" else text
    try:
        return float(int.from_bytes(value) if isinstance(value, bytes) else value)
    except (TypeError, ValueError):
        raise _not_a_number(column, value) from None


def _not_a_number(column: Input, value: Any) -> DataError:
    return DataError(
        f"The column for {column.name!r} holds {value!r}, which is not a number. Correct it or, "
        "if it means missing, list it in the column's 'missing' under the spec's 'inputs'."
    )
