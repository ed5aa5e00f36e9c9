"""The SQL that runs probes on an engine.

Rows are written into the query, so that running them needs no table and leaves nothing behind.
A card's outputs are asked for in as many queries as its width needs.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from binrules.errors import CompileError, DatabaseError
from binrules.rules import PER_FEATURE, Card, Input, Output
from binrules.targets.sql import deciding, literals
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.query import SCORED, QueryBuilder
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import select
from binrules.verification.probes import Rows, replaced, texts_among

Query = tuple[Sequence[Output], str]

AS_TEXT = ("text", "date")  # The types whose probes are texts.
_COLUMNS_PER_QUERY = 200


@dataclass(frozen=True)
class InlineColumn:
    """A column of values to write into a query. Its `name` is already quoted."""

    name: str
    is_text: bool
    values: Sequence[Any]


def probe_speller(card: Card, speller: Speller) -> Speller:
    """Return a speller for rows that we supply, in which each input has a plain column."""
    shared = len(set(map(speller.name_of, card.inputs))) < len(card.inputs)
    return Speller(
        speller.dialect,
        {each.name: each.name for each in card.inputs} if shared else speller.columns,
        dict.fromkeys(each.name for each in card.inputs),
        speller.keep_case,
    )


def input_columns(card: Card, speller: Speller, rows: Rows) -> list[InlineColumn]:
    return [
        InlineColumn(
            speller.name(speller.name_of(each)), each.type in AS_TEXT, rows.values[each.name]
        )
        for each in card.inputs
    ]


def typed(column: Input, rows: Rows) -> list[Any]:
    """Return the input's values as a loader would put them in a column of its type."""
    values = rows.values[column.name]
    if column.type in AS_TEXT or not (texts := list(texts_among(values))):
        return values
    spelled = Rows({column.name: texts}, {column.name: column.cleaning})
    read: Any = spelled.read(column.name, "number")
    numbers = {
        text: None if math.isnan(number) else number
        for text, number in zip(texts, read.tolist(), strict=True)
    }
    return replaced(values, numbers)


def inline_select(dialect: Dialect, columns: Sequence[InlineColumn]) -> str:
    """Return a SELECT that gives these columns and reads no table."""
    cells = [[_literal(dialect, each) for each in column.values] for column in columns]
    names = [f"column{position + 1}" for position in range(len(columns))]
    if dialect.values is None:
        for name, column, spelt in zip(names, columns, cells, strict=True):
            if spelt[0] == "NULL":  # Redshift takes two bare NULLs in a UNION for text.
                spelt[0] = "NULLIF('a', 'a')" if column.is_text else "NULLIF(0, 0)"
            spelt[0] += f" AS {name}"
        selects = (f"SELECT {', '.join(row)}{dialect.no_table}" for row in zip(*cells, strict=True))
        source = "(\n" + " UNION ALL\n".join(selects) + "\n) v"
    else:
        types = [dialect.texts.type if each.is_text else dialect.numbers.type for each in columns]
        source = dialect.values.format(
            rows=",\n".join(f"({', '.join(row)})" for row in zip(*cells, strict=True)),
            names=", ".join(names),
            typed=", ".join(f"{name} {kind}" for name, kind in zip(names, types, strict=True)),
        )
    picked = (f"v.{name} AS {each.name}" for name, each in zip(names, columns, strict=True))
    return f"SELECT {', '.join(picked)}\nFROM {source}"


def holdable(dialect: Dialect, card: Card, rows: Rows) -> Rows:
    """Return the rows in typed columns, with NULL in place of whatever the engine can't hold."""

    def held(value: Any) -> Any:
        try:
            _literal(dialect, value)
        except CompileError:
            return None
        return value

    return Rows({each.name: list(map(held, typed(each, rows))) for each in card.inputs})


def _literal(dialect: Dialect, value: Any) -> str:
    if value is None or type(value) in (str, int):
        return literals.constant(dialect, value)
    if value == 0 and math.copysign(1, value) < 0:  # A minus sign alone is lost on some engines.
        return f"{literals.double(dialect, 0)} * -1"
    return literals.constant(dialect, float(value))


def batches(wanted: Sequence[Output]) -> Iterator[Sequence[Output]]:
    """Yield the outputs of each query: all in one, as users compile them, unless very many."""
    if len(wanted) <= _COLUMNS_PER_QUERY:
        yield wanted
        return
    own = [output for output in wanted if output.kind in PER_FEATURE]
    yield from (own[at : at + _COLUMNS_PER_QUERY] for at in range(0, len(own), _COLUMNS_PER_QUERY))
    for kinds in (SCORED, {"reasons"}, deciding.KINDS):
        if batch := [output for output in wanted if output.kind in kinds]:
            yield batch


def row_key(card: Card, speller: Speller) -> str:
    """Return a name for the row number that no input has. No output ends like it."""
    name, taken = "probe", {speller.identity(speller.name_of(each)) for each in card.inputs}
    while speller.identity(name) in taken:
        name += "_"
    return name


def queries(card: Card, speller: Speller, wanted: Sequence[Output], source: str) -> list[Query]:
    """Return each batch of outputs with the query that gives it.

    `source` holds the inputs and `row_key`, which puts the answers back in order.
    """
    keep = [row_key(card, speller)]
    return [
        (batch, select(QueryBuilder(card, speller, batch, keep).steps(source)))
        for batch in batches(wanted)
    ]


def answers_from(
    asked: Sequence[Query], fetch: Callable[[str], list[list[Any]]], row_count: int
) -> dict[str, list[Any]]:
    """Run the queries, and return each output's column in the order of the rows.

    `fetch` runs a query and gives its columns.
    """
    answers: dict[str, list[Any]] = {}
    for batch, sql in asked:
        keys, *columns = fetch(sql) or [[]]
        if len(keys) != row_count:
            raise DatabaseError(f"The query gave {len(keys):,} rows for {row_count:,}.")
        if keys != sorted(keys):
            order = sorted(range(row_count), key=keys.__getitem__)
            columns = [[column[at] for at in order] for column in columns]
        answers |= {output.name: each for output, each in zip(batch, columns, strict=True)}
    return answers
