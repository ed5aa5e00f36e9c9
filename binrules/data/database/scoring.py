"""Scoring where the rows are, with the SQL that `compile` writes."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from binrules.data.database.connection import Database, open_database
from binrules.data.database.destination import Destination
from binrules.data.database.fetching import fetch_tables
from binrules.data.database.lineage import replaceable
from binrules.data.database.table import DatabaseTable, is_spark_frame
from binrules.data.database.table_relation import TableRelation, open_relation
from binrules.data.open import as_given
from binrules.errors import BinrulesError
from binrules.files import PathLike
from binrules.public import public
from binrules.rules import Card, Output, lower, outputs
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.targets.sql import listed
from binrules.targets.sql.query import QueryBuilder
from binrules.targets.sql.spelling import Speller, table_parts
from binrules.targets.sql.steps import Query, split_select


@public
def score_table(
    spec: Spec | PathLike,
    data: DatabaseTable,
    into: str,
    *,
    keep: str | Sequence[str] = (),
    emit: str | Iterable[str] | None = None,
    view: bool = False,
    replace: bool = False,
) -> None:
    """Score rows inside their database, into a new table or view.

    A transaction that is open on your own connection is left for you to commit, unless the engine
    itself commits at every CREATE, as MySQL and Oracle do.

    Args:
        spec: A spec, or its path.
        data: A DatabaseTable.
        into: The name of the table or view to create.
        keep: The columns to copy to the output.
        emit: The results to add, named as for `score`.
        view: Create a view, not a table.
        replace: Replace whatever has that name, unless the rows may come from it.

    Example:
        >>> import duckdb
        >>> db = duckdb.connect()
        >>> _ = db.execute("CREATE TABLE loans AS FROM 'loans.csv'")
        >>> binrules.score_table("loans.json", binrules.DatabaseTable(db, "loans"), "scored")
        >>> db.sql("SELECT count(score) FROM scored").fetchall()
        [(20000,)]
    """
    spec = as_spec(spec)
    data = as_given(data)
    if not isinstance(data, DatabaseTable):
        raise BinrulesError("score_table takes binrules.DatabaseTable(db, table) as its data.")
    card = lower(spec)
    with open_database(data.db, data.dialect) as database, ExitStack() as naming:
        relation = TableRelation(dataclasses.replace(data, db=database), card, ExitStack())
        query, _ = _kept_and_results(relation, card, keep, emit)
        naming.enter_context(relation.naming_stray_text())
        speller = Speller(database.dialect, keep_case=data.keep_case)
        name = tuple(map(speller.stored_name, table_parts(into)))
        destination = Destination(database, name, "view" if view else "table")
        if not database.has_table(name):
            destination.create(query)
        elif replace:
            rows = relation.source.before(f"SELECT * FROM {relation.source.sql} t")
            replaceable(destination, rows).replace(query)
        else:
            raise BinrulesError(f"{into} exists. To replace it, pass --replace (replace=True).")
        _tell_sqlalchemy(database, is_callers=database.connection is data.db)


def fetch_scores(
    card: Card, data: DatabaseTable, keep: str | Sequence[str], emit: str | Iterable[str] | None
) -> Iterator[Any]:
    """Return what `score_table` would store, as Arrow tables. It needs only SELECT."""
    relation = open_relation(data, card)
    query, names = _kept_and_results(relation, card, keep, emit)

    def tables() -> Iterator[Any]:
        with relation.naming_stray_text():
            yield from fetch_tables(relation.database, str(query), names)

    return tables()


def score_frame(card: Card, data: Any, wanted: Sequence[Output], *, as_features: bool) -> Any:
    """Return a lazy frame of the same kind, with all its columns and then the results.

    With `as_features`, each result takes the name and the place of its feature's column. That of
    a derived feature comes last.
    """
    if isinstance(data, DatabaseTable):
        raise BinrulesError(
            "To score in a database, use binrules.score_table, which makes a table."
        )
    relation = open_relation(data, card, keeps_view=True)
    inputs = {each.name for each in card.inputs}
    features = [each.name for each in card.features] if as_features else []
    places = [relation.column_of(name) if name in inputs else name for name in features]
    replaced = set(places)
    kept = [name for name in relation.header.all if name not in replaced]
    if taken := [each.name for each in wanted if each.name in kept]:
        raise BinrulesError(f"The frame already has a column {taken[0]!r}. Rename or drop it.")
    query, speller = str(_query(relation, card, wanted, kept)), relation.speller
    if as_features:
        results = zip(places, wanted, strict=True)
        stored = {name: output.name for name, output in results}
        columns = (
            f"{speller.qualified(stored.get(name, name))} AS {speller.name(name)}"
            for name in dict.fromkeys([*relation.header.all, *places])
        )
        query = f"SELECT {', '.join(columns)} FROM ({query}) t"
    if is_spark_frame(data):
        return relation.database.attempt(lambda: data.sparkSession.sql(query))
    return relation.database.attempt(lambda: data.query(relation.table, query))


def _tell_sqlalchemy(database: Database, is_callers: bool) -> None:
    """Open its transaction, or SQLAlchemy would roll back the statements that went past it."""
    connection = database.connection
    if not hasattr(connection, "exec_driver_sql"):
        return
    if not connection.in_transaction():
        database.attempt(connection.begin)
    if not is_callers:
        database.attempt(connection.commit)


def _kept_and_results(
    relation: TableRelation, card: Card, keep: str | Sequence[str], emit: str | Iterable[str] | None
) -> tuple[Query, list[str]]:
    """Return the query, and the names of its columns."""
    names = relation.header
    kept = list(dict.fromkeys(names.all[names.position(each)] for each in listed(keep)))
    wanted = outputs(card, emit, kept)
    return _query(relation, card, wanted, kept), [*kept, *(each.name for each in wanted)]


def _query(relation: TableRelation, card: Card, wanted: Sequence[Output], kept: list[str]) -> Query:
    builder = QueryBuilder(card, relation.speller, wanted, kept)
    if relation.table is not None:
        builder.free_name(table_parts(relation.table)[-1])  # So that no step hides the table.
    for name in relation.source.step_names:
        builder.free_name(name)
    return split_select(builder.steps(relation.source.sql), relation.source.steps)
