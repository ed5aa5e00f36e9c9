"""One small interface to any database, from a URL or from a connection that is already open."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice, takewhile
from typing import Any, TypeVar

from binrules.data.database.drivers import Link, Row, described, link_to, secrets_in
from binrules.data.database.row_source import FromClause
from binrules.errors import BinrulesError, DatabaseError, quoting_rows
from binrules.targets.sql import literals
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.dialects import dialect_named
from binrules.targets.sql.spelling import Speller, table_parts

T = TypeVar("T")

# Some engines repeat the whole query, or a Java stack, in an error.
_LONGEST_ERROR = 500


class Database:
    """An open database with its dialect. Its errors never show the `secrets`."""

    def __init__(self, link: Link, dialect: Dialect, secrets: list[str]) -> None:
        self.dialect = dialect
        self.connection = link.connection
        self.gives_arrow = link.relation is not None
        self._link = link
        self._secrets = secrets

    @property
    def version(self) -> str:
        """The engine and its version, such as "PostgreSQL 15.4"."""
        reported = str(self.query(self.dialect.version)[0][0])
        number = re.search(r"\d+(\.\d+)*", reported)
        maker = "MariaDB" if "MariaDB" in reported else self.dialect.title
        return f"{maker} {number[0]}" if number else maker

    def query(self, sql: str) -> list[Row]:
        """Run one statement as it stands, with no parameters. Nothing is committed here."""
        return self.attempt(lambda: self._link.run(sql))

    def quoted(self, name: Sequence[str]) -> str:
        """Return the SQL for a name that is in parts, each as the engine stores it."""
        return ".".join(map(Speller(self.dialect, keep_case=True).name, name))

    def query_about(self, template: str, table: Sequence[str]) -> list[Row]:
        """Run one of the dialect's queries about a table, whose name is in parts and as stored."""
        parts = dict(zip(("name", "schema", "catalog"), reversed(table), strict=False))
        fields = {"table_text": literals.text(self.dialect, self.quoted(table))}
        for level in ("name", "schema", "catalog"):
            fields[level] = f"{self.quoted([parts[level]])}." if level in parts else ""
            fields[f"{level}_text"] = literals.constant(self.dialect, parts.get(level))
        return self.query(template.format(**fields))

    def has_table(self, table: Sequence[str]) -> bool:
        """Tell whether a table or a view has this name, which is in parts and as stored."""
        if exists := self.dialect.storing.exists:
            return bool(self.query_about(exists, table)[0][0])
        with suppress(DatabaseError):
            self.query(
                self.dialect.first_rows.format(columns="1", table=self.quoted(table), count=0)
            )
            return True
        return False

    def input_files(self, sql: str) -> set[str]:
        """Return the files that a query reads, as far as the driver tells."""
        files = self._link.input_files
        return set(self.attempt(lambda: files(sql))) if files else set()

    def attempt(self, call: Callable[[], T]) -> T:
        """Call the driver, and turn whatever it raises into a DatabaseError."""
        return _attempt(call, "The database gave an error", self._secrets)

    def columns(self, sql: str) -> list[Any]:
        """Return a query's columns, as Arrow arrays or as lists. No rows may give no columns."""
        if relation := self._link.relation:
            import pyarrow as pa

            from_stream = pa.RecordBatchReader.from_stream  # `pa.table` would import pandas.
            return list(self.attempt(lambda: from_stream(relation(sql)).read_all()).columns)
        return columns_of(self.query(sql))

    def batches(self, sql: str, rows: int) -> Iterator[list[Any]]:
        """Yield a query's columns, about this many rows at a time. No rows may give no batch."""
        if relation := self._link.relation:
            import pyarrow as pa

            reader = self.attempt(lambda: relation(sql).arrow(rows))
            batch = self.attempt(lambda: next(reader, pa.Table.from_batches([], reader.schema)))
            while batch is not None:
                yield batch.columns
                batch = self.attempt(lambda: next(reader, None))
            return
        stream = self.attempt(lambda: iter((self._link.stream or self._link.run)(sql)))
        while part := self.attempt(lambda: list(islice(stream, rows))):
            yield columns_of(part)

    def query_types(self, source: FromClause) -> dict[str, str]:
        """Return the `column_types` of a table or a query. A type that isn't known is empty."""
        counting = self.dialect.counting
        if describe := counting.describe_query:
            return {row[0]: row[1].lower() for row in self.query(describe.format(source.sql))}
        no_rows = self.dialect.first_rows.format(columns="t.*", table=source.sql, count=0)
        found = self.attempt(lambda: described(self.connection, source.before(no_rows)))
        prefix = counting.described_prefix
        return {name.removeprefix(prefix): kind.lower() for name, kind in found.items()}

    def column_types(self, table: str, keep_case: bool = False) -> dict[str, str]:
        """Return each column's type in the engine's own words, in lower case."""
        speller = Speller(self.dialect, keep_case=keep_case)
        quoted = speller.table(table)
        *path, name = table_parts(table)
        schema = speller.stored_name(path[-1]) if path else None
        self.query(self.dialect.first_rows.format(columns="1", table=quoted, count=0))
        rows = self.query(
            self.dialect.describe.format(
                table=quoted,
                path="".join(f"{speller.name(each)}." for each in path),
                table_text=literals.text(self.dialect, quoted),
                name_text=literals.text(self.dialect, speller.stored_name(name)),
                schema_text=literals.constant(self.dialect, schema),
            )
        )
        # Spark and Hive go on to list the partitions, after a blank line or a heading.
        columns = takewhile(lambda row: row[1] or row[0][:1] not in ("", "#"), rows)
        return {row[0]: row[1].lower() for row in columns}


@contextmanager
def open_database(
    db: Any, dialect: str | None = None, *, read_only: bool = False
) -> Iterator[Database]:
    """Open a URL, a Database, a SparkSession, or a DB-API or SQLAlchemy connection or engine.

    Only what is opened here is closed. `dialect` is needed where the driver doesn't tell it.
    `read_only` promises that nothing will be written, so that a file can be shared.
    """
    if isinstance(db, Database):
        yield db
        return
    secrets = secrets_in(db) if isinstance(db, str) else []
    link = _attempt(lambda: link_to(db, read_only), "Can't connect to the database", secrets)
    try:
        yield Database(link, dialect_named(dialect or link.dialect), secrets)
    finally:
        link.close()


def _attempt(call: Callable[[], T], what: str, secrets: list[str]) -> T:
    try:
        return call()
    except BinrulesError:
        raise
    except Exception as error:  # Drivers share no base class.
        # DuckDB swallows Ctrl-C's KeyboardInterrupt, and raises exactly this in its place.
        if type(error) is RuntimeError and error.args == ("Query interrupted",):
            raise KeyboardInterrupt from None
        kind = type(error).__name__
        # An engine quotes the value that it can't cast.
        withheld = f"{kind}. The same step on the command line gives the database's own words."
        message = quoting_rows(str(error).strip() or kind, withheld)
    for secret in secrets:
        message = message.replace(secret, "***")
    # Raised out here, so that the driver's error, with its URL, isn't kept as the context.
    raise DatabaseError(f"{what}: {message[:_LONGEST_ERROR]}")


def columns_of(rows: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Turn rows into columns, several times faster than `zip(*rows)` does."""
    cells, width = list(chain.from_iterable(rows)), len(rows[0]) if rows else 0
    return [cells[at::width] for at in range(width)]
