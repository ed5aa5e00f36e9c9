"""Making a table or a view, and replacing one so that no failure loses it."""

import dataclasses
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from binrules.cleanup import unwinding_if_terminated
from binrules.data.database.connection import Database
from binrules.errors import BinrulesError, DatabaseError, warn
from binrules.targets.sql.dialect import Block, Transactions
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import Query

# A scratch name starts with this much of the real one, and still fits PostgreSQL's 63 bytes.
_BYTES_OF_REAL_NAME = 40
_CREATE_VIEW = "CREATE VIEW {name} AS\n{query}"


@dataclasses.dataclass(frozen=True)
class Destination:
    """A table or a view to write. Its `name` is in parts, each as the engine stores it."""

    database: Database
    name: tuple[str, ...]
    kind: Literal["table", "view"]

    def __str__(self) -> str:
        return ".".join(self.name)

    @property
    def quoted(self) -> str:
        return self.database.quoted(self.name)

    def create(self, query: Query) -> None:
        storing = self.database.dialect.storing
        self._write(storing.create_table if self.kind == "table" else _CREATE_VIEW, query)

    def replace(self, query: Query) -> None:
        """Put the query's result in the place of what has this name, in one step if possible."""
        storing = self.database.dialect.storing
        if statement := self._atomic_statement():
            self._write(statement, query)
        elif storing.transactions:
            with _transaction(self.database, storing.transactions):
                self._drop_and_create(query)
        elif storing.rename:
            with unwinding_if_terminated():
                self._replace_by_renaming(query)
        else:
            raise BinrulesError(
                f"{self.database.dialect.title} can't replace {self} without the risk of losing "
                "it. Choose another name, or drop it yourself."
            )

    def _atomic_statement(self) -> str | None:
        storing = self.database.dialect.storing
        if self.kind == "view":
            return storing.replace_view
        if storing.replace_table and storing.replace_table_varies:
            return storing.replace_table if self._storage_takes(storing.replace_table) else None
        return storing.replace_table

    def _storage_takes(self, statement: str) -> bool:
        """Try a statement on a scratch table, where a failure can't be the scoring query's."""
        trial = self._scratch("new")
        try:
            trial._write(statement, Query("SELECT 1 AS n"))
            trial._drop()
            return True
        except DatabaseError:
            return False
        finally:
            if self.database.has_table(trial.name):
                trial._drop()

    def _drop_and_create(self, query: Query) -> None:
        if self.kind == "table" and self.database.dialect.storing.rename:
            # Built first, so that readers wait for the swap alone.
            draft = self._scratch("new")
            draft.create(query)
            self._drop()
            draft._rename(self)
        else:
            self._drop()
            self.create(query)

    def _replace_by_renaming(self, query: Query) -> None:
        """Move the old table aside, and drop it only once the new one has its name."""
        draft, old = self._scratch("new"), self._scratch("old")
        try:
            draft.create(query)
            if exchange := self.database.dialect.storing.exchange:
                names = {"name": self.quoted, "old": old.quoted, "draft": draft.quoted}
                self.database.query(exchange.format(**names))
            else:
                self._rename(old)
                draft._rename(self)
            old._drop()
        except DatabaseError as error:
            raise DatabaseError(f"{error}\n{self._recover(draft, old)}") from None
        except BaseException:
            warn(self._recover(draft, old))
            raise

    def _recover(self, draft: "Destination", old: "Destination") -> str:
        """Undo what can be undone, and say where the tables are.

        A statement that was cut short may have taken effect, so the database is asked.
        """
        has_table = self.database.has_table
        if not has_table(self.name):
            with suppress(DatabaseError):
                old._rename(self)
        with suppress(DatabaseError):
            draft._drop()
        if not has_table(self.name):
            return (
                f"The old table is {old} if that exists, and otherwise still {self}. "
                f"If {draft} is left, drop it."
            )
        if has_table(old.name):
            return f"{self} holds the new scores. The old table is left as {old}."
        left = f" {draft} is left: drop it." if has_table(draft.name) else ""
        return f"{self} is whole, under its own name.{left}"

    def _scratch(self, role: str) -> "Destination":
        """Return a free name in the same schema, which tells whoever finds it what it was for."""
        *path, last = self.name
        start = last.encode()[:_BYTES_OF_REAL_NAME].decode(errors="ignore")
        ending = Speller(self.database.dialect).stored_name(
            f"_binrules_{role}_{uuid.uuid4().hex[:8]}"
        )
        return dataclasses.replace(self, name=(*path, start + ending))

    def _write(self, statement: str, query: Query) -> None:
        self.database.query(statement.format(name=self.quoted, query=query))

    def _drop(self) -> None:
        self.database.query(f"DROP {self.kind.upper()} {self.quoted}")

    def _rename(self, new: "Destination") -> None:
        rename = self.database.dialect.storing.rename
        assert rename is not None
        no_catalog = new.name[1:] if len(new.name) > 2 else new.name
        spellings = {"new": new.name, "in_catalog": no_catalog, "in_schema": new.name[-1:]}
        names = {key: self.database.quoted(name) for key, name in spellings.items()}
        self.database.query(rename.format(old=self.quoted, **names))


@contextmanager
def _transaction(database: Database, transactions: Transactions) -> Iterator[None]:
    """Make the statements inside one change, without ending a transaction of the caller's."""
    block = _begin(database, transactions)
    try:
        yield
        _run(database, block.commit)
    except BaseException:
        with suppress(DatabaseError):  # The engine rolls back for a connection that is lost.
            _run(database, block.rollback)
        raise


def _begin(database: Database, transactions: Transactions) -> Block:
    """Open a transaction, or a part of one that is open. Drivers differ, so the engine is asked."""
    stamp, outermost = transactions.stamp, transactions.outermost
    if stamp and database.query(stamp) != database.query(stamp):
        _run(database, outermost.begin)
        return outermost
    if transactions.refuses_second_begin:
        with suppress(DatabaseError):
            _run(database, outermost.begin)
            return outermost
    _run(database, transactions.nested.begin)
    return transactions.nested


def _run(database: Database, statements: tuple[str, ...]) -> None:
    for statement in statements:
        database.query(statement)
