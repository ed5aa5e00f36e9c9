"""Connections, column types and errors."""

import sqlite3
import sys
import traceback
from importlib.util import find_spec
from urllib.parse import quote

import pytest

from binrules.data.database.column_types import declaration, storage
from binrules.data.database.connection import open_database
from binrules.data.database.drivers import PASSWORD_VARIABLE
from binrules.errors import BinrulesError, DatabaseError
from binrules.rules import Input, lower
from binrules.targets.sql.dialects import DIALECTS
from binrules.targets.sql.spelling import Speller
from binrules.verification.database import verify_database
from tests.engines import on_engines, on_every_engine


def failure(db, sql="SELECT 1"):
    with pytest.raises(BinrulesError) as caught, open_database(db) as database:
        database.query(sql)
    return caught.value


@on_every_engine
def test_column_types_are_recognised(engine):
    kinds = {
        "double": "double",
        "float32": "double" if engine.name in ("sqlite", "googlesql") else "float32",
        "bigint": "integer",
        "wide decimal": "decimal",
        "boolean": "integer" if engine.dialect == "mysql" else "boolean",
        "char": "text" if engine.name in ("duckdb", "googlesql") else "char",
        "lax text": "text",
    }
    with engine.table({kind: (kind, [None]) for kind in kinds}) as table:
        found = engine.database.column_types(table)
    speller = Speller(engine.database.dialect)
    assert {name: storage(speller, each) for name, each in found.items()} == kinds


@pytest.mark.parametrize(
    ("dialect", "type_name", "largest", "declared"),
    [
        ("duckdb", "decimal(18,3)", 9.9e11, None),
        ("duckdb", "decimal(18,3)", 1e12, "decimal"),
        ("clickhouse", "nullable(decimal(38, 18))", 1e-9, "decimal"),
        ("snowflake", "number(38,0)", 1e9, None),
        ("bigquery", "bignumeric", 1e20, None),
        ("postgres", "numeric", 1e20, None),
        ("redshift", "numeric(38,18)", 25, "decimal"),
        ("tsql", "money", 1e14, None),
        ("tsql", "decimal(38,18)", 25, "decimal"),
    ],
)
def test_a_decimal_is_declared_only_if_it_matters(dialect, type_name, largest, declared):
    column = Input("x", "number", "x")
    assert declaration(Speller(DIALECTS[dialect]), column, type_name, largest) == declared


@on_engines("spark")
def test_partition_headings_are_not_columns(engine):
    engine.database.query("CREATE TABLE parted (x INT, p STRING) USING parquet PARTITIONED BY (p)")
    assert engine.database.column_types("parted") == {"x": "int", "p": "string"}


@on_every_engine
def test_an_absent_table_is_named(engine):
    with pytest.raises(DatabaseError, match="no_such_table"):
        engine.database.column_types("no_such_table")


@on_engines("postgres", "mariadb")
def test_passwords_work_and_never_show(engine, monkeypatch):
    run, password = engine.database.query, "s3cr@t/pa55"
    user = "binrules_user" if engine.name == "postgres" else "binrules_user@localhost"
    run(f"DROP USER IF EXISTS {user}")
    keyword = "PASSWORD" if engine.name == "postgres" else "IDENTIFIED BY"
    run(f"CREATE USER {user} {keyword} '{password}'")
    scheme, address = engine.url.split("://")
    place = address.partition("@")[2].replace("/binrules?", "/?")
    try:
        error = failure(
            f"{scheme}://binrules_user:s3cr%40t%2Fpa55@{place}", f"SELECT '{password}' !!"
        )
        with monkeypatch.context() as patch:
            patch.setenv(PASSWORD_VARIABLE, password)
            echoed = failure(f"{scheme}://binrules_user@{place}", f"SELECT 1 FROM '{password}'")
    finally:
        run(f"DROP USER {user}")
    assert "gave an error" in str(error)
    assert "***" in str(echoed)
    for each in (error, echoed):
        assert "pa55" not in "".join(traceback.format_exception(each.with_traceback(None)))
        assert each.__context__ is None


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@/db?host={folder}",
        "postgresql://me:hunter2%zz@/db?host={folder}",
        "postgresql:///db?host={folder}&password=hunter2&nonsense=1",
        "mysql://me:hunter2@/db?unix_socket={folder}/socket",
        "mysql://me:hunter2/x@/db?unix_socket={folder}/socket",
        "mysql://me:x@hunter2/x@/db?unix_socket={folder}/socket",
        "mysql://me:x[hunter2]@/db?unix_socket={folder}/socket",
        "nodriver://me:hunter2@/db",
        "host={folder} password=hunter2",
        "sqlite://me:hunter2@/{folder}/absent.db",
    ],
)
def test_a_failed_connection_shows_no_password(tmp_path, url):
    assert "hunter2" not in str(failure(url.format(folder=tmp_path)))


@pytest.mark.parametrize("mark", "/?#[]")
def test_a_password_that_would_split_the_url_is_refused(mark):
    assert "Percent-encode" in str(failure(f"nodriver://me:1{mark}2@/db"))


@on_engines("mariadb")
@pytest.mark.parametrize("password", ["0123", "true", "pä€ss"])
def test_a_password_is_any_text(engine, password):
    engine.database.query(
        f"CREATE OR REPLACE USER binrules_any@localhost IDENTIFIED BY '{password}'"
    )
    url = engine.url.replace("root@/binrules", "binrules_any@/") + f"&password={quote(password)}"
    try:
        with open_database(url) as database:
            assert database.query("SELECT CURRENT_USER()") == [("binrules_any@localhost",)]
    finally:
        engine.database.query("DROP USER binrules_any@localhost")


def test_another_kind_of_file_is_not_taken_for_sqlite():
    assert "not a database" in str(failure(f"sqlite:///{__file__}"))


def test_a_missing_driver_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert 'pip install ".[postgres]"' in str(failure(f"postgresql:///db?host={tmp_path}"))


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_an_absent_file_is_not_created(tmp_path, scheme):
    assert "no database file" in str(failure(f"{scheme}:///{tmp_path}/absent"))
    assert not list(tmp_path.iterdir())


def test_the_users_connection_stays_open_and_uncommitted():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE a (x)")
    connection.execute("INSERT INTO a VALUES (1)")
    with open_database(connection) as database:
        assert (database.dialect.name, database.query("SELECT x FROM a")) == ("sqlite", [(1,)])
    assert connection.in_transaction


def test_something_else_is_refused():
    assert "not a dict" in str(failure({}))


@on_engines("postgres")
def test_sqlalchemy_urls_engines_and_connections(engine, require):
    require(find_spec("sqlalchemy"), "SQLAlchemy")
    url = engine.url.replace("postgresql", "postgresql+psycopg", 1)
    pool = __import__("sqlalchemy").create_engine(url)
    with pool.connect() as connection:
        for db in (url, pool, connection):
            with open_database(db) as database:
                assert database.dialect.name == "postgres"
                assert database.query("SELECT '100% :x'") == [("100% :x",)]
    pool.dispose()


@on_engines("clickhouse")
def test_the_clickhouse_client(engine, require, everything):
    require(find_spec("clickhouse_connect"), "clickhouse-connect")
    client = __import__("clickhouse_connect").get_client(interface="chdb")
    (probed,) = verify_database(lower(everything), client)
    client.close()
    assert (probed.runtime.split()[0], probed.mismatched_rows) == ("ClickHouse", 0)
