"""Each driver's way to connect and to run a query."""

import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from binrules.errors import BinrulesError, hint, import_extra
from binrules.targets.sql.dialects import find_dialect

PASSWORD_VARIABLE = "BINRULES_DB_PASSWORD"
_IN_MEMORY = ":memory:"
# A driver would take part of such a password for the host, and send it there or show it.
# Only the value of a setting may hold an @ of its own.
_BARE_MARK_IN_LOGIN = re.compile(r"[^?]*[/#\[\]][^?]*@|[^=]*\?[^=]*@")
_SECRET_SETTING = re.compile("pass|pwd|secret|token|key", re.IGNORECASE)
_SETTING_MARKS = str.maketrans("?;", "&&")
_URL_MARKS = str.maketrans("@/?#:", "&&&&&")

Row = tuple[Any, ...]

# By the top package of a connection's class.
_DIALECT_OF_PACKAGE = {
    "sqlite3": "sqlite",
    "duckdb": "duckdb",
    "psycopg": "postgres",
    "psycopg2": "postgres",
    "pg8000": "postgres",
    "pymysql": "mysql",
    "MySQLdb": "mysql",
    "mysql": "mysql",
    "mariadb": "mysql",
    "chdb": "clickhouse",
    "clickhouse_connect": "clickhouse",
    "clickhouse_driver": "clickhouse",
    "pyspark": "spark",
    "trino": "trino",
    "prestodb": "presto",
    "pyathena": "athena",
    "snowflake": "snowflake",
    "google": "bigquery",
    "redshift_connector": "redshift",
    "databricks": "databricks",
    "pyhive": "hive",
    "pymssql": "tsql",
    "oracledb": "oracle",
}


@dataclass
class Link:
    """A connection, with its driver's ways to run a query.

    `stream` is `run` for a SELECT whose rows may not fit in memory, where the driver can.
    """

    connection: Any
    dialect: str | None
    run: Callable[[str], list[Row]]
    stream: Callable[[str], Iterator[Row]] | None = None
    opened: ExitStack = field(default_factory=ExitStack)
    relation: Callable[[str], Any] | None = None  # DuckDB's, which gives Arrow.
    input_files: Callable[[str], list[str]] | None = None  # Spark's: the files that a query reads.

    def close(self) -> None:
        with suppress(Exception):  # A dropped connection has already been reported.
            self.opened.close()


def link_to(db: Any, read_only: bool) -> Link:
    if not isinstance(db, str):
        return _link(db)
    scheme, separator, address = db.partition("://")
    is_file = scheme.lower() in _OPEN_FILE
    if not separator or (is_file and address[:1] not in ("", "/")):
        raise BinrulesError(
            "A database URL looks like postgresql://user@host/database, or duckdb:///file.duckdb."
        )
    if is_file:
        connection = _OPEN_FILE[scheme.lower()](_file(address), read_only)
    elif _BARE_MARK_IN_LOGIN.match(address):
        raise BinrulesError(f"Percent-encode the URL's password, or put it in {PASSWORD_VARIABLE}.")
    else:
        connection = _CONNECT.get(scheme.lower(), _through_sqlalchemy)(db)
    link = _link(connection)
    link.opened.callback(getattr(connection, "dispose", None) or _closer(connection))
    return link


def secrets_in(url: str) -> list[str]:
    """Return whatever may be a password, as typed and decoded, even if the URL doesn't parse."""
    address = url.partition("://")[2]
    password = address.rpartition("@")[0].partition(":")[2]
    settings = [each.partition("=") for each in address.translate(_SETTING_MARKS).split("&")]
    found = [value for key, _, value in settings if _SECRET_SETTING.search(key)]
    # An unescaped @ or / makes a driver take part of the password for the host.
    found += [password, *password.translate(_URL_MARKS).split("&")]
    found += [os.environ.get(PASSWORD_VARIABLE, ""), *map(unquote, found)]
    return sorted(filter(None, set(found)), key=len, reverse=True)


def _closer(connection: Any) -> Any:
    return connection.close if hasattr(connection, "close") else connection.stop


def _link(connection: Any) -> Link:
    packages = (each.__module__.partition(".")[0].lstrip("_") for each in type(connection).__mro__)
    package = next((each for each in packages if each in {*_DIALECT_OF_PACKAGE, "sqlalchemy"}), "")
    if package == "sqlalchemy":
        opened = ExitStack()
        if hasattr(connection, "raw_connection"):
            connection = opened.enter_context(connection.connect())
        known = find_dialect(connection.dialect.name)
        cursor, dialect = connection.connection.cursor, known.name if known else None
        return Link(connection, dialect, partial(_run, cursor), partial(_stream, cursor), opened)
    dialect = _DIALECT_OF_PACKAGE.get(package)
    if package == "pyspark":
        return Link(
            connection,
            dialect,
            lambda sql: list(map(tuple, connection.sql(sql).collect())),
            lambda sql: map(tuple, connection.sql(sql).toLocalIterator()),
            input_files=lambda sql: connection.sql(sql).inputFiles(),
        )
    if package == "duckdb":  # Its cursor is a new connection, without this one's temporary tables.
        return Link(
            connection,
            dialect,
            lambda sql: connection.execute(sql).fetchall(),
            relation=connection.sql,
        )
    if package == "chdb":
        return Link(connection, dialect, lambda sql: _chdb_rows(connection, sql))
    if package == "prestodb":
        return Link(connection, dialect, partial(_presto_rows, connection))
    if package == "clickhouse_connect" and hasattr(connection, "query"):
        return Link(connection, dialect, lambda sql: connection.query(sql).result_rows)
    if not hasattr(connection, "cursor"):
        kind = type(connection).__name__
        raise BinrulesError(f"Give a database URL or an open connection, not a {kind}.")
    unbuffered = connection.cursor
    if package == "pymysql":
        unbuffered = partial(connection.cursor, import_module("pymysql.cursors").SSCursor)
    return Link(connection, dialect, partial(_run, connection.cursor), partial(_stream, unbuffered))


def relation_link(relation: Any, view: str) -> Link:
    """Link to the connection of a DuckDB relation, in which it is known as `view` until closed."""
    select = partial(relation.query, view)
    link = Link(relation, "duckdb", lambda sql: select(sql).fetchall(), relation=select)
    link.opened.callback(select, f"DROP VIEW {view}")
    return link


def described(connection: Any, sql: str) -> dict[str, str]:
    """Return a query's columns, each with its type if the driver has words for it."""
    is_wrapped = type(connection).__module__.startswith("sqlalchemy")
    with closing((connection.connection if is_wrapped else connection).cursor()) as cursor:
        cursor.execute(sql)
        cursor.fetchall()
        types = {each[0]: getattr(each, "type_display", each[1]) for each in cursor.description}
    # PyHive calls an INT an INT_TYPE.
    return {
        name: kind.removesuffix("_TYPE") if isinstance(kind, str) else ""
        for name, kind in types.items()
    }


def _run(new_cursor: Callable[[], Any], sql: str) -> list[Row]:
    with closing(new_cursor()) as cursor:
        cursor.execute(sql)
        return list(map(_as_row, cursor.fetchall() if cursor.description else []))


def _stream(new_cursor: Callable[[], Any], sql: str) -> Iterator[Row]:
    psycopg = sys.modules.get("psycopg")
    with closing(new_cursor()) as cursor:
        if psycopg and isinstance(cursor, psycopg.Cursor):  # Its `execute` fetches every row.
            size = 1_000 if psycopg.capabilities.has_stream_chunked() else 1
            yield from map(_as_row, cursor.stream(sql, size=size))
        else:
            cursor.execute(sql)
            yield from map(_as_row, iter(cursor.fetchone, None))


def _as_row(row: Any) -> Row:
    return tuple(row.values() if isinstance(row, dict) else row)


def _presto_rows(connection: Any, sql: str) -> list[Row]:
    # Presto runs a statement only while it is fetched. Closing a cursor closes its connection.
    cursor = connection.cursor()
    cursor.execute(sql)
    return list(map(tuple, cursor.fetchall()))


def _chdb_rows(connection: Any, sql: str) -> list[Row]:
    """Fetch through Arrow, since chdb's own cursor uses JSON and loses NaN and infinities."""
    from binrules.data.columns.arrays import to_list

    table = connection.query(sql, "ArrowTable")
    return list(zip(*map(to_list, table.columns), strict=True))


def _file(address: str) -> str:
    """Return a URL's file. As in SQLAlchemy, an absolute path takes four slashes."""
    name = unquote(address.removeprefix("/"))
    if name in ("", _IN_MEMORY):
        return _IN_MEMORY
    if not Path(name).exists():
        raise BinrulesError(f"There is no database file {name}. An absolute path takes 4 slashes.")
    return name


def _login(parts: SplitResult) -> dict[str, Any]:
    password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
    login = {"host": parts.hostname, "port": parts.port, "user": unquote(parts.username or "")}
    settings = {key: _setting(key, value) for key, value in parse_qsl(parts.query)}
    return {
        key: value for key, value in {**login, "password": password}.items() if value
    } | settings


def _setting(key: str, text: str) -> Any:
    if _SECRET_SETTING.search(key):
        return text
    return {"true": True, "false": False}.get(text.lower(), int(text) if text.isdigit() else text)


def _path(parts: SplitResult) -> list[str]:
    return [unquote(each) for each in parts.path.split("/") if each]


def _sqlite(file: str, read_only: bool) -> Any:
    connection = sqlite3.connect(file, isolation_level=None)
    connection.execute("PRAGMA schema_version")  # Any file at all opens, until it is read.
    return connection


def _duckdb(file: str, read_only: bool) -> Any:
    """Open a file, for reading only if that will do, as a writer locks other processes out."""
    duckdb = import_module("duckdb")
    try:
        connection = duckdb.connect(file, read_only=read_only and file != _IN_MEMORY)
    except duckdb.ConnectionException:  # This process already has it open for writing.
        connection = duckdb.connect(file)
    connection.execute("SET enable_progress_bar = false; SET autoinstall_known_extensions = false")
    return connection


def _postgres(url: str) -> Any:
    password = None if urlsplit(url).password else os.environ.get(PASSWORD_VARIABLE)
    return import_extra("psycopg", "postgres").connect(
        "postgresql://" + url.partition("://")[2],
        autocommit=True,
        client_encoding="utf8",
        password=password,
    )


def _mysql(url: str) -> Any:
    parts = urlsplit(url)
    login = dict(zip(["database"], _path(parts), strict=False)) | _login(parts)
    password = login.pop("password", "").encode()  # The driver would encode it as Latin-1.
    return import_extra("pymysql", "mysql").connect(autocommit=True, password=password, **login)


def _clickhouse(url: str) -> Any:
    parts = urlsplit(url)
    database = dict(zip(["database"], _path(parts), strict=False))
    return import_extra("clickhouse_connect", "clickhouse").get_client(**database, **_login(parts))


def _chdb(file: str, read_only: bool) -> Any:
    return import_extra("chdb", "chdb").connect(file)


def _trino(url: str) -> Any:
    parts, trino = urlsplit(url), import_extra("trino", "trino")
    login = dict(zip(["catalog", "schema"], _path(parts), strict=False)) | _login(parts)
    if password := login.pop("password", None):
        login["auth"] = trino.auth.BasicAuthentication(login.get("user"), password)
        login.setdefault("http_scheme", "https")
    return trino.dbapi.connect(**login)


def _spark(url: str) -> Any:
    return import_extra("pyspark.sql", "spark").SparkSession.builder.remote(url).create()


def _through_sqlalchemy(url: str) -> Any:
    sqlalchemy = import_extra("sqlalchemy", "sqlalchemy")
    address = sqlalchemy.make_url(url)
    if address.password is None and PASSWORD_VARIABLE in os.environ:
        address = address.set(password=os.environ[PASSWORD_VARIABLE])
    try:
        return sqlalchemy.create_engine(address)
    except (sqlalchemy.exc.NoSuchModuleError, ModuleNotFoundError) as error:
        raise BinrulesError(
            f"No driver for {address.drivername}:// is installed ({error}). "
            "Install that engine's SQLAlchemy package. "
            + hint(address.drivername, [*_OPEN_FILE, *_CONNECT])
        ) from None


_OPEN_FILE = {"sqlite": _sqlite, "duckdb": _duckdb, "chdb": _chdb}
_CONNECT: dict[str, Callable[[str], Any]] = {
    "postgres": _postgres,
    "postgresql": _postgres,
    "mysql": _mysql,
    "mariadb": _mysql,
    "clickhouse": _clickhouse,
    "trino": _trino,
    "sc": _spark,
}
