"""The flags that say where the rows are: how to read a file, or which database and table."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args
from urllib.parse import unquote

import typer

import binrules
from binrules.data.readers.data_file import DataFile
from binrules.errors import BinrulesError
from binrules.files import PathLike
from binrules.public import described_arguments
from binrules.spec import Spec

_FILE_PLACEHOLDERS = {"columns": "A,B,C", "na": "TEXT", "text": "COL", "numeric": "COL"}


class _FileFlags:
    """What the flags for reading a file give. Each of DataFile's options is one."""

    def cleaning(self) -> dict[str, Any]:
        """Return the flags that a fit turns into decisions, as its keywords."""
        na, trim = vars(self)["na"], vars(self)["trim"]
        return {"na": na and list(dict.fromkeys(na)), "trim": None if trim else False}

    def without_cleaning(self) -> Any:
        """Return the other flags, which only a file can take."""
        return type(self)(**vars(self) | {"na": None, "trim": True})

    def source(self, path: Path) -> DataFile:
        """Return the file as the library's functions take it."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if "columns" in given:
            given["columns"] = [name.strip() for name in given["columns"].split(",")]
        return DataFile(path, **given)


def _file_flags() -> Iterator[tuple[str, Any, Any]]:
    descriptions = described_arguments(DataFile)
    for option in dataclasses.fields(DataFile):
        if option.name == "path":
            continue
        # DataFile itself checks a text, and says what it may be.
        declared = (option.type, *get_args(option.type))
        kind: Any = bool if bool in declared else int if int in declared else str
        description = descriptions.get(option.name, "")
        if option.type == Sequence[str] and option.name != "columns":
            kind, description = list[str], f"{description} Repeatable."
        flag = typer.Option(
            help=description,
            metavar=_FILE_PLACEHOLDERS.get(option.name),
            show_default=False,
            rich_help_panel="Reading a file",
        )
        yield option.name, Annotated[kind | None, flag], option.default or None


FileOptions: Any = dataclasses.make_dataclass("FileOptions", _file_flags(), bases=(_FileFlags,))


def _database_flag(description: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=description, metavar=metavar, rich_help_panel="Database")


@dataclass(frozen=True)
class _TableOptions:
    """The flags that name a database's table and its columns."""

    db: Annotated[
        str | None,
        _database_flag(
            "A database, such as postgresql://user@host/name. "
            "BINRULES_DB_PASSWORD can hold the password.",
            "URL",
        ),
    ] = None
    table: Annotated[str | None, _database_flag("The table to read, or schema.table.")] = None
    column: Annotated[
        list[str] | None,
        _database_flag("Read a feature from this column; repeatable.", "FEATURE=COLUMN"),
    ] = None
    keep_case: Annotated[
        bool,
        _database_flag("On Snowflake and Oracle, don't read age as AGE.", None, "--keep-case"),
    ] = False

    def _keywords(self, **others: Any) -> dict[str, Any]:
        """Return the flags that were given, but for --db, under the library's names."""
        columns = _pairs(self.column, "--column FEATURE=COLUMN")
        options = {"table": self.table, "columns": columns, **others, "keep_case": self.keep_case}
        return {name: value for name, value in options.items() if value or value == ""}


@dataclass(frozen=True)
class DatabaseOptions(_TableOptions):
    """The flags that give a database's rows in place of a file."""

    query: Annotated[str | None, _database_flag("A SELECT, in place of --table.", "SQL")] = None

    def files_read(self, path: Path | None) -> list[PathLike]:
        """List the files that hold the rows. A database may be a file, and a pattern is many."""
        if self.db is not None:
            return [database_file(self.db)]
        return files_of(path)

    def rows(
        self,
        path: Path | None,
        files: FileOptions,
        is_needed: bool = True,
        test: Path | None = None,
    ) -> Any:
        """Return the library's `data`. With --db, `files` can be for `test`."""
        if self.db is None:
            if self != DatabaseOptions():
                raise BinrulesError("--table, --query, --column and --keep-case need --db URL.")
            if path is None and is_needed:
                raise BinrulesError("Name the data: a file, or --db URL with --table or --query.")
            return path and files.source(path)
        if path is not None or (files != FileOptions() and test is None):
            raise BinrulesError("With --db, give neither a data file nor options for reading one.")
        return binrules.DatabaseTable(self.db, **self._keywords(query=self.query))


@dataclass(frozen=True)
class SqlOptions(_TableOptions):
    """The flags that say which database and table the generated SQL is for."""

    dialect: Annotated[
        str | None,
        _database_flag(
            "sqlite, duckdb, postgres, mysql, clickhouse, spark, trino, hive; or, untested: "
            "bigquery, snowflake, redshift, databricks, presto, athena, tsql, oracle."
        ),
    ] = None
    type: Annotated[
        list[str] | None,
        _database_flag(
            "Declare a column as decimal (over 15 digits), boolean, char, date, "
            "or text that holds numbers; repeatable.",
            "FEATURE=TYPE",
            "--type",
        ),
    ] = None

    def given(self) -> dict[str, Any]:
        """Return the flags that were given, but for --db, as keywords for `compile`."""
        dialect = {} if self.dialect is None else {"dialect": self.dialect}
        return dialect | self._keywords(types=_pairs(self.type, "--type FEATURE=TYPE"))

    def for_compile(self, spec: Spec, *, population: bool = False) -> dict[str, Any]:
        """Return those keywords, with the dialect and the column types of --db if it is given."""
        if self.db is None:
            return self.given()
        if self.table is None:
            raise BinrulesError("To read column types with --db, name the table with --table.")
        return binrules.sql_options(spec, self.db, population=population, **self.given())


def files_of(path: Path | None) -> list[PathLike]:
    """List the data files that a path or a pattern names."""
    return list(DataFile(path).parts()) if path else []


def database_file(url: str) -> str:
    """Give the file that a SQLite or DuckDB URL names."""
    return unquote(url.partition(":///")[2])


def _pairs(flags: list[str] | None, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for flag in flags or ():
        name, _, value = flag.rpartition("=")
        if not (name and value):
            raise BinrulesError(f"Can't read {flag!r}. Write {form}.")
        if pairs.setdefault(name, value) != value:
            raise BinrulesError(f"{name!r} is given both {pairs[name]!r} and {value!r}.")
    return pairs
