"""Whether the rows of a query may come from a table, which must then not be replaced."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NoReturn

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from binrules.data.database.connection import Database
from binrules.data.database.destination import Destination
from binrules.errors import BinrulesError, DatabaseError, listing
from binrules.targets.sql.dialect import Catalog, Plans

# These give rows from their arguments, a data file or a frame. Any other may read a table.
_HARMLESS_TABLE_FUNCTIONS = re.compile(
    r"unnest|flatten|explode|(sqlstandard)?values|range|numbers|(exploding_)?generate_series"
    r"|jsonb?_(each|tree|table|array_elements|to_record)\w*|string_split|regexp_split_to_table"
    r"|file|s3"
    r"|read_(csv|parquet|json|ndjson|xlsx)(_auto)?|(parquet|pandas|(python_)?arrow)_scan"
)
_DATA_FILE = re.compile(r".*\.(parquet|csv|tsv|json|jsonl|ndjson|xlsx)(\.gz|\.zst)?", re.IGNORECASE)


class _UntraceableError(Exception):
    """There is no telling what something reads. The message says why."""


@dataclass(frozen=True)
class _Entry:
    """A row of `Catalog.find`."""

    catalog: str
    schema: str
    name: str
    kind: str
    is_visible: bool
    store: str

    def __str__(self) -> str:
        return ".".join(self.parts[-2:])

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.catalog, self.schema, self.name)))

    @property
    def identity(self) -> tuple[str, str]:
        """A key that is equal for two entries that may be one table."""
        return self.store.casefold(), self.name.casefold()

    def is_under(self, path: tuple[str, ...]) -> bool:
        """Tell whether a name under this path may mean it. DuckDB's may lack the schema."""
        wanted = [each.casefold() for each in path]
        catalog, schema = self.catalog.casefold(), self.schema.casefold()
        return wanted in ([], [schema], [catalog], [catalog, schema])


def replaceable(destination: Destination, rows: str) -> Destination:
    """Return the destination, named with its schema where the catalog tells that.

    It is refused unless the query `rows` surely doesn't read it, and it is of the kind to be made.
    """
    lineage = destination.database.dialect.storing.lineage
    try:
        if isinstance(lineage, Catalog):
            return _located(destination, _check_catalog(destination, rows, lineage))
        _check_plan(destination, rows, lineage)
        return destination
    except (_UntraceableError, DatabaseError) as cause:
        raise BinrulesError(
            f"Can't tell whether the rows to score come from {destination}. "
            f"{str(cause).rstrip('.')}. Choose another name, or drop it yourself."
        ) from None


def _located(destination: Destination, found: list[_Entry]) -> Destination:
    """Add the schema in which a bare name was found, since a new table would go in the first."""
    if len(destination.name) > 1 or len(found) > 1:
        return destination
    return replace(destination, name=(*found[0].parts[:-1], *destination.name))


def _check_catalog(destination: Destination, rows: str, catalog: Catalog) -> list[_Entry]:
    """Check each thing that the destination's name may mean, and return them."""
    tracer = _Tracer(destination.database, catalog)
    found = tracer.find(destination.name)
    if not found:
        raise _UntraceableError("The database's catalog doesn't list it")
    dropped = {each.identity for entry in found for each in tracer.with_children(entry)}
    if any(each.identity in dropped for each in tracer.sources(rows)):
        _refuse_source(destination)
    for entry in found:
        _check_kind(destination, entry.kind)
        if catalog.cascades and (
            others := destination.database.query_about(catalog.cascades, entry.parts)
        ):
            raise BinrulesError(
                f"Dropping {destination} would change {listing([row[0] for row in others])}, "
                "through a foreign key. Choose another name."
            )
    return found


def _check_plan(destination: Destination, rows: str, plans: Plans) -> None:
    """Check that the query's plan doesn't name the destination, and that they share no file."""
    database, (*path, name) = destination.database, destination.name
    path = path or [database.query(plans.current_schema)[0][0]]
    plan = "\n".join(str(row[0]) for row in database.query(plans.explain.format(rows)))
    if not plan:
        raise _UntraceableError("The database gave no plan of the query")
    # A plan gives every name with its schema, except that of a temporary view.
    named = rf"(?<!\w)`?{re.escape(path[-1])}`?[.@]`?{re.escape(name)}(?!\w)"
    if re.search(rf"{named}|View \(`{re.escape(name)}`", plan, re.IGNORECASE):
        _refuse_source(destination)
    views = []
    with suppress(DatabaseError):  # Not every catalog can hold views.
        views = database.query(plans.views.format(database.quoted(path)))
    is_view = any(str(row[plans.view_name_at]).casefold() == name.casefold() for row in views)
    _check_kind(destination, "view" if is_view else "table")
    if not is_view and (
        database.input_files(rows) & database.input_files(f"SELECT * FROM {destination.quoted}")
    ):
        _refuse_source(destination)


def _refuse_source(destination: Destination) -> NoReturn:
    raise BinrulesError(
        f"The rows to score may come from {destination}. Choose another name, or drop it yourself."
    )


def _check_kind(destination: Destination, found: str) -> None:
    if found != destination.kind:
        what = f"a {found}" if found in ("table", "view") else "not an ordinary table or view"
        raise BinrulesError(
            f"{destination} is {what}, so a {destination.kind} can't replace it. "
            "Choose another name, or drop it yourself."
        )


class _Tracer:
    """Follows a query through the catalog, to every table and view that it may read."""

    def __init__(self, database: Database, catalog: Catalog) -> None:
        self._database = database
        self._catalog = catalog
        self._followed: set[_Entry] = set()

    def find(self, name: tuple[str, ...], view: _Entry | None = None) -> list[_Entry]:
        """Return everything that a name may mean, in this session or in the text of a `view`."""
        # Some engines have one list for each catalog, and a view's own is the one that it means.
        outer = (view.catalog, view.schema)[: max(0, 3 - len(name))] if view else ()
        rows = self._database.query_about(self._catalog.find, (*filter(None, outer), *name))
        found = [each for row in rows if (each := _Entry(*row)).is_under(name[:-1])]
        if len(name) > 1 or (view and self._catalog.view_path is None):
            return found
        searched = (view.schema, *(self._catalog.view_path or ())) if view else ()
        return [each for each in found if each.is_visible or each.schema in searched]

    def with_children(self, table: _Entry) -> Iterator[_Entry]:
        """Yield a table, and the partitions and heirs that are read and dropped with it."""
        yield table
        if self._catalog.children:
            for child in self._database.query_about(self._catalog.children, table.parts):
                for entry in self.find(child):
                    yield from self.with_children(entry)

    def sources(self, sql: str, view: _Entry | None = None) -> Iterator[_Entry]:
        """Yield what a query reads, or the text of a `view`, however many views lie between."""
        reader = f"The view {view}" if view else "The query"
        tree = self._parse(sql, reader)
        steps = {each.alias.casefold() for each in tree.find_all(exp.CTE)}
        if self._database.dialect.names.folds_up:
            tree = normalize_identifiers(tree, dialect=self._database.dialect.parser)
        for name in _table_names(tree, reader):
            found = self.find(name, view)
            if not (found or ".".join(name).casefold() in steps or self._is_unlisted(name, view)):
                raise _UntraceableError(
                    f"{reader} reads {'.'.join(name)}, which the database's catalog doesn't list"
                )
            for entry in found:
                for each in self.with_children(entry):
                    yield from self._follow(each)

    def _follow(self, entry: _Entry) -> Iterator[_Entry]:
        if entry in self._followed:
            return
        self._followed.add(entry)
        yield entry
        if entry.kind == "opaque":
            raise _UntraceableError(f"{entry} may take its rows from any table")
        if entry.kind == "view":
            rows = self._database.query_about(self._catalog.definition, entry.parts)
            texts = [row[0] for row in rows if row[0]]
            if not texts:
                raise _UntraceableError(f"The text of the view {entry} is hidden from this user")
            for text in texts:
                yield from self.sources(text, entry)

    def _is_unlisted(self, name: tuple[str, ...], view: _Entry | None) -> bool:
        """Tell whether a name that the catalog lacks is known to read no other table."""
        is_file = self._catalog.reads_files and _DATA_FILE.fullmatch(".".join(name))
        is_temporary = not self._catalog.lists_temporary_tables and view is None
        return bool(is_file or is_temporary)

    def _parse(self, sql: str, reader: str) -> exp.Expr:
        parser = self._database.dialect.parser
        try:
            tokens = sqlglot.tokenize(sql, parser)
            tree = sqlglot.parse_one(sql, parser)
        except (SqlglotError, RecursionError):
            raise _UntraceableError(f"{reader} has SQL that binrules can't follow") from None
        query = tree.expression if isinstance(tree, exp.Create) else tree
        # MySQL runs what stands in such a comment.
        hides_code = any(each.startswith(("!", "M!")) for t in tokens for each in t.comments)
        if hides_code or not isinstance(query, exp.Query | exp.Values):
            raise _UntraceableError(f"{reader} has SQL that binrules can't follow")
        for token, following in pairwise(tokens):
            is_call = following.token_type == TokenType.L_PAREN
            if is_call and token.text.casefold() in self._reading_functions:
                raise _UntraceableError(f"{reader} calls {token.text}, which may read any table")
        return query

    @cached_property
    def _reading_functions(self) -> set[str]:
        rows = self._database.query(self._catalog.functions) if self._catalog.functions else []
        return {row[0].casefold() for row in rows}


def _table_names(query: exp.Expr, reader: str) -> Iterator[tuple[str, ...]]:
    """Yield the name, in parts, of each table, view or step that a query mentions."""
    for test in query.find_all(exp.In):  # SQLite and ClickHouse take `x IN table`.
        if isinstance(column := test.args.get("field"), exp.Column):
            yield tuple(each.name for each in column.parts)
    for source in query.find_all(exp.Table, exp.Lateral, exp.TableFromRows):
        inner = source.this
        if isinstance(source, exp.Table) and isinstance(inner, exp.Identifier):
            yield tuple(each.name for each in source.parts)
        elif not isinstance(inner, exp.Query):
            function = _function_name(inner)
            if not _HARMLESS_TABLE_FUNCTIONS.fullmatch(function):
                raise _UntraceableError(
                    f"{reader} takes rows from {function}, which may read any table"
                )


def _function_name(call: exp.Expr | None) -> str:
    if isinstance(call, exp.Anonymous):
        return call.name.lower()
    return call.sql_name().lower() if isinstance(call, exp.Func) else "an expression"
