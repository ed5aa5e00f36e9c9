"""The generated SQL on SQLite and DuckDB, which need no server."""

from abc import abstractmethod
from typing import Any

import numpy as np

from binrules.data.database import Database, open_database
from binrules.errors import CompileError
from binrules.rules import Card
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.spelling import Speller
from binrules.verification.comparing import Answers
from binrules.verification.probes import Rows
from binrules.verification.runners.runtime import Runtime
from binrules.verification.sql.inline import probe_speller
from binrules.verification.sql.running import answers_from, columns_of, queries, row_key

_TABLE = "probe_rows"


class _Embedded(Runtime):
    dialect: str

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        dialect = DIALECTS[self.dialect]
        speller = probe_speller(card, Speller(dialect))
        self._queries = queries(card, speller, self.outputs, _TABLE)
        names = [row_key(card, speller), *map(speller.name_of, card.inputs)]
        if len(names) > dialect.limits.columns:
            raise CompileError(
                f"The probes need {len(names):,} columns, and {dialect.title} allows "
                f"{dialect.limits.columns:,}."
            )
        self._columns = ", ".join(map(speller.name, names))

    def answers(self, rows: Rows) -> Answers:
        # A connection for each batch, since SQLite's belongs to the thread that opened it.
        with open_database(f"{self.dialect}://") as database:
            self.name = database.version
            self._load(database.connection, rows)
            return answers_from(self._queries, lambda sql: self._fetch(database, sql), rows.rows)

    @abstractmethod
    def _load(self, connection: Any, rows: Rows) -> None: ...

    def _fetch(self, database: Database, sql: str) -> list[list[Any]]:
        return columns_of(database.query(sql))


class Sqlite(_Embedded):
    dialect = "sqlite"

    def _load(self, connection: Any, rows: Rows) -> None:
        columns = [range(rows.rows), *(rows.values[each.name] for each in self.card.inputs)]
        connection.execute(f"CREATE TABLE {_TABLE} ({self._columns})")
        connection.execute("BEGIN")
        insert = f"INSERT INTO {_TABLE} VALUES ({', '.join('?' * len(columns))})"
        connection.executemany(insert, zip(*columns, strict=True))


class DuckDb(_Embedded):
    """Columns go in and out as Arrow, by the ways that don't import pandas."""

    dialect = "duckdb"

    def _load(self, connection: Any, rows: Rows) -> None:
        import pyarrow as pa

        from binrules.data.buffers import from_numpy, from_result

        arrays = [from_numpy(np.arange(rows.rows))]
        for each in self.card.inputs:
            column = rows.read(each.name, each.type)
            if isinstance(column, np.ndarray):
                present = np.array([value is not None for value in rows.values[each.name]])
                arrays.append(from_numpy(column, present))
            else:
                arrays.append(from_result(column))
        table = pa.Table.from_arrays(arrays, [f"c{at}" for at in range(len(arrays))])
        connection.register("given", table.__arrow_c_stream__())
        connection.execute(f"CREATE TABLE {_TABLE} ({self._columns}) AS SELECT * FROM given")

    def _fetch(self, database: Database, sql: str) -> list[list[Any]]:
        """Each distinct answer becomes a Python object only once."""
        from binrules.data.buffers import to_numpy

        # Asked for Arrow straight away, DuckDB would parse and bind a long query twice.
        database.query(f"CREATE OR REPLACE TABLE answers AS {sql}")
        columns = database.columns("SELECT * FROM answers")
        encoded = (each.combine_chunks().dictionary_encode("encode") for each in columns)
        return [
            np.array(each.dictionary.to_pylist(), object)[to_numpy(each.indices, np.intp)].tolist()
            for each in encoded
        ]
