"""The generated SQL on SQLite and DuckDB, which need no server."""

import json
import re
import sqlite3
from abc import abstractmethod
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pyarrow as pa

from binrules.data.columns.arrays import from_result, to_numpy
from binrules.data.database.connection import columns_of, open_database
from binrules.errors import CompileError
from binrules.rules import Card, Input
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.executed import DUCKDB, SQLITE
from binrules.targets.sql.spelling import Speller
from binrules.verification.comparing import Answers
from binrules.verification.probe_queries import (
    AS_TEXT,
    answers_from,
    probe_speller,
    queries,
    row_key,
    typed,
)
from binrules.verification.probes import Rows, replaced, texts_among
from binrules.verification.runners.runtime import Runtime

_TABLE = "probe_rows"
_INFINITY = re.compile(r"\s*[-+]?inf(inity)?\s*", re.IGNORECASE | re.ASCII)


class _Embedded(Runtime):
    """The generated SQL on an engine in this process, which reads the rows from a table."""

    def __init__(self, card: Card, dialect: Dialect) -> None:
        super().__init__(card)
        speller = probe_speller(card, Speller(dialect))
        self._queries = queries(card, speller, self.outputs, _TABLE)
        names = [row_key(card, speller), *map(speller.name_of, card.inputs)]
        if len(names) > dialect.limits.columns:
            raise CompileError(
                f"The probes need {len(names):,} columns, and {dialect.title} allows "
                f"{dialect.limits.columns:,}."
            )
        self._columns = ", ".join(map(speller.name, names))
        self._opened = ExitStack()

    def answers(self) -> Answers:
        return answers_from(self._queries, self._fetch, self.rows.rows)

    def interrupt(self) -> None:
        self._database.connection.interrupt()

    def close(self) -> None:
        self._opened.close()

    def _open(self, db: Any) -> None:
        self._database = self._opened.enter_context(open_database(db))
        self.name = self._database.version

    def _fetch(self, sql: str) -> list[list[Any]]:
        # Through a table, SQLite does all its work without the GIL, and DuckDB binds only once.
        self._database.query("DROP TABLE IF EXISTS answers")
        self._database.query(f"CREATE TABLE answers AS {sql}")
        return self._read_answers()

    @abstractmethod
    def _read_answers(self) -> list[list[Any]]: ...


class Sqlite(_Embedded):
    """The generated SQL on SQLite, whose columns hold the rows' values as they stand."""

    def __init__(self, card: Card) -> None:
        super().__init__(card, SQLITE)
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        self._open(self._opened.enter_context(closing(connection)))
        connection.execute(f"CREATE TABLE {_TABLE} ({self._columns})")
        kinds = {"bin", "label", "points"} if card.whole_points else {"bin", "label"}
        self._without_doubles = {each.name for each in self.outputs if each.kind in kinds}

    def load(self, rows: Rows) -> None:
        """Insert the rows now, since beside a busy thread the driver would wait for the GIL."""
        super().load(rows)
        columns = [range(rows.rows), *(_cells(each, rows) for each in self.card.inputs)]
        insert = f"INSERT INTO {_TABLE} VALUES ({', '.join('?' * len(columns))})"
        with self._database.connection as connection:
            connection.execute(f"DELETE FROM {_TABLE}")
            connection.executemany(insert, zip(*columns, strict=True))

    def _read_answers(self) -> list[list[Any]]:
        """Fetch whole columns as JSON, since the driver is slow by the cell.

        JSON rounds a double to 15 digits, so a column that holds any goes through the driver.
        """
        query = self._database.query
        names = [name for (name,) in query("SELECT name FROM pragma_table_info('answers')")]
        quoted = {name: self._database.quoted([name]) for name in names}
        columns = {}
        if packed := [name for name in names if name in self._without_doubles]:
            arrays = ", ".join(f"json_group_array({quoted[name]})" for name in packed)
            (texts,) = query(f"SELECT {arrays} FROM answers")
            for name, text in zip(packed, texts, strict=True):
                doubles: list[str] = []
                cells = json.loads(text, parse_float=doubles.append)
                if not doubles:
                    columns[name] = cells
        others = [name for name in names if name not in columns]
        rows = query(f"SELECT {', '.join(quoted[name] for name in others)} FROM answers")
        columns |= zip(others, columns_of(rows), strict=True)
        return [columns[name] for name in names]


def _cells(column: Input, rows: Rows) -> list[Any]:
    """Return a column's raw values, with infinity as a number, since SQLite can't read its text."""
    values = rows.values[column.name]
    if column.type in AS_TEXT:
        return values
    infinite = filter(_INFINITY.fullmatch, texts_among(values))
    return replaced(values, {each: float(each) for each in infinite})


class DuckDb(_Embedded):
    """The generated SQL on DuckDB.

    Columns go in and out as Arrow. Each has one type.
    """

    def __init__(self, card: Card) -> None:
        super().__init__(card, DUCKDB)
        self._open("duckdb://")

    def load(self, rows: Rows) -> None:
        """Insert the rows now, since beside a busy thread the driver would wait for the GIL."""
        super().load(rows)
        arrays = [pa.array(np.arange(rows.rows))]
        for each in self.card.inputs:
            if each.type in AS_TEXT:
                arrays.append(from_result(rows.read(each.name, "text")))
            else:  # NULL and NaN stay apart.
                arrays.append(pa.array(typed(each, rows), pa.float64()))
        table = pa.Table.from_arrays(arrays, [f"c{at}" for at in range(len(arrays))])
        self._database.connection.register("given", table.__arrow_c_stream__())
        self._database.query(
            f"CREATE OR REPLACE TABLE {_TABLE} ({self._columns}) AS SELECT * FROM given"
        )

    def _read_answers(self) -> list[list[Any]]:
        """Fetch the columns, making each distinct answer a Python object only once."""
        columns = self._database.columns("SELECT * FROM answers")
        encoded = (each.combine_chunks().dictionary_encode("encode") for each in columns)
        return [
            np.array(each.dictionary.to_pylist(), object)[to_numpy(each.indices, np.intp)].tolist()
            for each in encoded
        ]
