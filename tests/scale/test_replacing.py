"""`--replace` never takes a table that the rows come from, and no failure loses the old one."""

import re
import signal
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager, suppress
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlglot

import binrules
from binrules.data.database.connection import Database, open_database
from binrules.errors import DatabaseError
from binrules.targets.sql.dialects import DIALECTS
from tests.engines import STORING, on_engines

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

AGES = list(range(20, 60))
OLD, NEW = 1, len(AGES)  # The rows of the table to replace, before and after.


@pytest.fixture(scope="module")
def card():
    ages = AGES * 20
    bad = [int((age < 40) != (at % 7 == 0)) for at, age in enumerate(ages)]
    return binrules.fit(pa.table({"age": ages, "bad": bad}), "bad")


class Bank:
    """Tables with names of their own. In SQL, `@loans` stands for the one called loans."""

    def __init__(self, engine, card):
        self.engine, self.card = engine, card
        self.prefix = f"r{uuid.uuid4().hex[:8]}_"
        self.undo = []

    def named(self, text):
        return text.replace("@", self.prefix)

    def run(self, sql):
        return self.engine.database.query(self.named(sql))

    def create(self, kind, name, body="", ending=""):
        if (kind, self.engine.name) == ("TABLE", "clickhouse") and body.startswith("AS"):
            body = f"ENGINE = Memory {body}"
        self.run(f"CREATE {kind} {name} {body}")
        self.undo.append(f"DROP {kind} {name} {ending}")

    def replace(self, into, table=None, query=None, db=None, **options):
        rows = binrules.DatabaseTable(
            db or self.engine.db, table and self.named(table), query=query and self.named(query)
        )
        binrules.score_table(self.card, rows, self.named(into), replace=True, **options)

    def refuses(self, into, table=None, query=None, match="come from", **options):
        before = self.run(f"SELECT * FROM {into}")
        with pytest.raises(binrules.BinrulesError, match=match):
            self.replace(into, table, query, **options)
        assert sorted(self.run(f"SELECT * FROM {into}")) == sorted(before)

    def rows(self, table="@scored"):
        return self.run(f"SELECT COUNT(*) FROM {table}")[0][0]

    def scratch_tables(self):
        listing = {
            "sqlite": "SELECT name FROM sqlite_master",
            "postgres": "SELECT relname FROM pg_class WHERE relkind = 'r'",
        }.get(self.engine.name, "SHOW TABLES")
        names = (str(cell) for row in self.run(listing) for cell in row)
        return sorted(each for each in names if each.startswith(self.named("@scored_")))


@pytest.fixture
def bank(engine, card):
    """`loans` has a column called score, and its ages are under another name too."""
    bank = Bank(engine, card)
    rows = " UNION ALL ".join(f"SELECT {age} AS age" for age in AGES)
    if engine.name in ("spark", "trino"):
        rows = f"SELECT * FROM (VALUES {', '.join(f'({age})' for age in AGES)}) v (age)"
    if engine.name == "hive":
        rows = f"SELECT explode(array({', '.join(map(str, AGES))})) AS age"
    bank.create("TABLE", "@loans", f"AS SELECT age, age AS years, 1 AS score FROM ({rows}) t")
    bank.create("TABLE", "@scored", "AS SELECT 1 AS score")
    yield bank
    for statement in reversed(bank.undo):
        with suppress(DatabaseError):
            bank.run(statement)
    for table in bank.scratch_tables():
        bank.run(f"DROP TABLE {table}")


def own_schema(engine):
    known = {"sqlite": "main", "duckdb": "main", "postgres": "public"}
    return known.get(engine.name, "binrules" if engine.dialect == "mysql" else "default")


@contextmanager
def before_statements(monkeypatch, act):
    """Call `act` with each statement, and then let the real engine run it."""
    query = Database.query
    with monkeypatch.context() as patch:
        patch.setattr(Database, "query", lambda self, sql: act(sql) or query(self, sql))
        yield


@on_engines(*STORING)
def test_what_the_rows_come_from_is_never_replaced(bank):
    schema = own_schema(bank.engine)
    bank.create("VIEW", "@near", "AS SELECT * FROM @loans")
    bank.create("VIEW", "@far", "AS SELECT years AS age FROM @near")
    bank.create("VIEW", "@filtered", "AS SELECT * FROM @loans WHERE 1 IN (SELECT 1 FROM @scored)")
    for table in ("@loans", f"{schema}.@loans", "@near", "@far"):
        bank.refuses("@loans", table)
    bank.refuses(f"{schema}.@loans", "@far")
    bank.refuses("@near", "@far", view=True)
    bank.refuses("@scored", "@filtered")
    bank.refuses("@loans", query="WITH a AS (SELECT * FROM @far) SELECT * FROM a")
    bank.refuses("@scored", query="SELECT age FROM @far JOIN @scored ON age = score -- a comment")
    if bank.engine.dialect not in ("mysql", "clickhouse"):
        bank.refuses("@loans", query=f"SELECT * FROM {bank.named('@far').upper()}")
    if bank.engine.name in ("sqlite", "duckdb", "spark", "trino", "hive"):
        bank.refuses(bank.named("@loans").upper(), "@far")


@on_engines(*STORING)
def test_earlier_scores_are_replaced_whatever_their_columns(bank):
    bank.create("VIEW", "@near", "AS SELECT age, score AS @scored FROM @loans WHERE age > 20")
    bank.create("VIEW", "@far", "AS SELECT a.age FROM @near a JOIN @loans b ON a.age = b.age + 2")
    bank.replace("@scored", "@loans", keep="age")
    assert bank.rows() == NEW
    bank.replace(f"{own_schema(bank.engine)}.@scored", "@far", keep="age", emit="bin")
    assert bank.rows() == NEW - 2
    bank.replace("@scored", query="WITH a AS (SELECT age, @scored FROM @near) SELECT * FROM a;")
    assert bank.rows() == NEW - 1
    assert not bank.scratch_tables()


@on_engines(*STORING)
def test_a_table_and_a_view_do_not_replace_each_other(bank):
    bank.create("VIEW", "@seen", "AS SELECT score FROM @scored")
    bank.refuses("@seen", "@loans", match="is a view")
    bank.refuses("@scored", "@loans", match="is a table", view=True)


@on_engines(*STORING)
def test_one_name_in_two_schemas_is_two_tables(bank):
    if bank.engine.name == "sqlite":
        bank.run("ATTACH ':memory:' AS @other")
        bank.undo.append("DETACH @other")
    else:
        bank.create("DATABASE" if bank.engine.name == "clickhouse" else "SCHEMA", "@other")
    bank.create("TABLE", "@other.@loans", "AS SELECT 1 AS age")
    bank.create("VIEW", "@other.@seen", "AS SELECT * FROM @other.@loans")
    db = bank.engine.connection
    bank.refuses("@other.@loans", "@other.@seen", db=db)
    bank.run("DROP VIEW @other.@seen")
    bank.replace("@other.@loans", f"{own_schema(bank.engine)}.@loans", db=db)
    assert bank.rows("@other.@loans") == NEW
    if bank.engine.name != "sqlite":  # There a bare name may be in any attached file.
        bank.replace("@other.@loans", "@loans", db=db, keep="years")
        assert bank.run("SELECT MAX(years) FROM @other.@loans") == [(59,)]
    if bank.engine.name not in ("sqlite", "trino"):
        bank.create("VIEW", "@near", "AS SELECT * FROM @loans WHERE age > 20")
        bank.replace("@other.@loans", "@near", db=db)
        assert bank.rows("@other.@loans") == NEW - 1


@on_engines("duckdb", "postgres", "mariadb", "mysql", "clickhouse", "spark", "trino")
def test_a_bare_name_in_a_view_of_another_schema_is_followed(bank):
    bank.create("DATABASE" if bank.engine.name == "clickhouse" else "SCHEMA", "@other")
    bank.create("VIEW", "@other.seen", "AS SELECT * FROM @loans")
    bank.refuses("@loans", "@other.seen")


@on_engines(*STORING)
def test_a_view_that_binrules_made_is_followed(bank):
    bank.undo.append("DROP VIEW @made")
    bank.replace("@made", "@loans", view=True, keep="age", emit=["score", "reasons", "label"])
    bank.refuses("@loans", "@made", match="may come from")
    bank.replace("@scored", "@made")
    assert bank.rows() == NEW


@on_engines("postgres")
def test_a_view_is_followed_into_a_schema_that_is_closed_to_the_user(bank):
    bank.create("ROLE", "@analyst")
    bank.create("SCHEMA", "@closed", ending="CASCADE")
    bank.create("SCHEMA", "@own", "AUTHORIZATION @analyst", ending="CASCADE")
    bank.run("CREATE VIEW @closed.inner AS SELECT * FROM @loans")
    bank.create("VIEW", "@open", "AS SELECT * FROM @closed.inner")
    bank.run("GRANT SELECT ON @open TO @analyst")
    with open_database(bank.engine.url) as own:
        own.query(bank.named("SET ROLE @analyst"))
        own.query(bank.named("CREATE TABLE @own.scored AS SELECT 1 AS score"))
        bank.replace("@own.scored", "@open", db=own)
    assert bank.rows("@own.scored") == NEW


@on_engines("sqlite")
def test_a_file_that_is_attached_again_is_the_same_file(bank):
    with open_database(bank.engine.url) as own:
        own.query(f"ATTACH '{bank.engine.folder}/./test.sqlite' AS again")
        bank.refuses("@loans", "again.@loans", db=own)
        own.query(bank.named("CREATE TEMP VIEW seen AS SELECT * FROM again.@loans"))
        bank.refuses("main.@loans", "seen", db=own)
        bank.refuses("@scored", query="SELECT * FROM @loans WHERE score IN @scored", db=own)


@on_engines("sqlite")
def test_no_rows_are_lost_through_a_foreign_key(bank):
    bank.create("TABLE", "@people", "(id INTEGER PRIMARY KEY)")
    bank.create("TABLE", "@debts", "(age INTEGER, id REFERENCES @people ON DELETE CASCADE)")
    bank.run("INSERT INTO @people VALUES (1)")
    bank.run("INSERT INTO @debts VALUES (30, 1)")
    with open_database(bank.engine.url) as own:
        own.query("PRAGMA foreign_keys = ON")
        bank.refuses("@people", "@debts", match="foreign key", db=own)
    assert bank.rows("@debts") == 1


@on_engines("duckdb")
def test_duckdb_macros_relations_frames_and_files(bank, tmp_path):
    bank.create("MACRO", "@everyone", "() AS TABLE SELECT * FROM @loans")
    bank.create("MACRO", "@oldest", "() AS (SELECT max(age) FROM @loans)")
    bank.create("MACRO", "@older", "() AS @oldest() + 1")
    for query in ("FROM @everyone()", "SELECT @older() AS age", "FROM query_table('@loans')"):
        bank.refuses("@loans", query=query, match="may read any table")
    bank.refuses("test.main.@loans", "test.@loans")
    frame, path = pa.table({"age": [30, 50]}), tmp_path / "new.parquet"
    pq.write_table(frame, path)
    with closing(duckdb.connect(str(bank.engine.folder / "test.duckdb"))) as own:
        own.execute(f"ATTACH '{tmp_path}/other.duckdb' AS other")
        own.execute(bank.named("CREATE VIEW other.seen AS FROM test.@loans"))
        own.execute("CREATE SCHEMA other.deep; CREATE TABLE other.deep.held AS SELECT 30 AS age")
        own.execute("USE other.deep; CREATE VIEW below AS FROM held; USE test")
        bank.refuses("other.deep.held", "other.deep.below", db=own)
        own.register("relation", own.table(bank.named("@loans")))
        own.register("arrow", frame)
        own.register("pandas", frame.to_pandas())
        for table in ("other.seen", "relation"):
            bank.refuses("@loans", table, db=own)
        # DuckDB 1.4 keeps no text for such views, so a frame can't be told from a relation.
        [(text,)] = own.sql("SELECT sql FROM duckdb_views() WHERE view_name = 'arrow'").fetchall()
        frames = ["arrow", "pandas"] if text else []
        for source in (*frames, f"'{path}'", f"read_parquet('{path}')"):
            bank.run("DELETE FROM @scored")
            bank.replace("@scored", query=f"FROM {source}", db=own)
            assert bank.rows() == 2
        own.execute("DETACH other")


@on_engines("postgres")
def test_partitions_heirs_and_functions_on_postgres(bank):
    bank.create("TABLE", "@all", "(age INT) PARTITION BY RANGE (age)")
    young = "PARTITION OF @all FOR VALUES FROM (0) TO (40) PARTITION BY RANGE (age)"
    bank.create("TABLE", "@young", young)
    bank.create("TABLE", "@twenties", "PARTITION OF @young FOR VALUES FROM (20) TO (30)")
    bank.create("TABLE", "@heir", "() INHERITS (@loans)")
    bank.create("MATERIALIZED VIEW", "@kept", "AS SELECT * FROM @loans")
    bank.create(
        "FUNCTION", "@everyone()", "RETURNS SETOF INT LANGUAGE sql AS 'SELECT age FROM @loans'"
    )
    bank.run("INSERT INTO @all VALUES (25)")
    for into, table in [("@all", "@twenties"), ("@twenties", "@all"), ("@heir", "@loans")]:
        bank.refuses(into, table)
    bank.refuses("@loans", "@heir")
    bank.refuses("@loans", "@kept")
    bank.create("TEMP TABLE", "@today", "() INHERITS (@heir)")
    bank.refuses("@today", "@loans", db=bank.engine.database.connection)
    bank.refuses("@loans", query="TABLE @loans")
    for query in ("SELECT @everyone() AS age", "SELECT * FROM @everyone() age"):
        bank.refuses("@loans", query=query, match="may read any table")
    bank.replace("@scored", "@all")
    assert bank.run("SELECT score FROM @scored") != [(1,)]


@on_engines("mariadb", "mysql")
def test_merged_and_temporary_tables_on_mysql(bank):
    bank.create("TABLE", "@part", "(age INT) ENGINE = MyISAM")
    bank.create("TABLE", "@merged", "(age INT) ENGINE = MERGE UNION = (@part)")
    bank.refuses("@part", "@merged", match="any table")
    bank.refuses("@loans", query="SELECT * /*! FROM @loans */", match="can't follow")
    bank.create("TEMPORARY TABLE", "@today", "AS SELECT * FROM @loans")
    bank.replace("@scored", "@today", db=bank.engine.database.connection)
    assert bank.rows() == NEW


@on_engines("clickhouse")
def test_merged_tables_and_an_atomic_database_on_clickhouse(bank, monkeypatch):
    bank.create("TABLE", "@merged", "(age UInt8) ENGINE = Merge(currentDatabase(), '^@lo')")
    bank.refuses("@loans", "@merged", match="any table")
    bank.refuses("@loans", query="SELECT * FROM merge('^@lo')", match="any table")
    bank.create("DATABASE", "@atomic", "ENGINE = Atomic")
    bank.create("TABLE", "@atomic.scored", "AS SELECT 1 AS score")
    sent = []
    with before_statements(monkeypatch, sent.append):
        bank.replace("@atomic.scored", "@loans")
    assert bank.rows("@atomic.scored") == NEW
    assert sent[-1].startswith(bank.named("CREATE OR REPLACE TABLE `@atomic`.`scored` "))
    assert bank.run("SHOW TABLES FROM @atomic") == [("scored",)]


@on_engines("spark")
def test_a_view_of_a_spark_frame_is_followed(bank):
    spark, loans = bank.engine.db, bank.named("@loans")
    spark.table(loans).filter("age > 20").createTempView(bank.named("@frame"))
    spark.read.parquet(*spark.table(loans).inputFiles()).createTempView(bank.named("@files"))
    bank.refuses("@loans", "@frame")
    bank.refuses("@loans", "@files")
    bank.refuses("@frame", "@frame", view=True)
    bank.replace("spark_catalog.default.@scored", "@frame")
    assert bank.rows() == NEW - 1


@on_engines(*STORING)
@pytest.mark.parametrize("failure", [DatabaseError, KeyboardInterrupt])
def test_a_failure_at_any_step_leaves_a_whole_table(bank, monkeypatch, failure):
    """Steps count from the first statement that changes anything."""
    for step in count():
        changes = []

        def fail(sql, step=step, changes=changes):
            if changes or sql.startswith(("DROP", "CREATE")):
                changes.append(sql)
                if len(changes) == step + 1:
                    raise failure("Stopped.")

        with before_statements(monkeypatch, fail), pytest.warns() as warned:  # noqa: PT031
            binrules.errors.warn("")
            try:
                bank.replace("@scored", "@loans", db=bank.engine.connection)
                said = None
            except failure as error:
                said = " ".join([str(error), *(str(each.message) for each in warned)])
        if len(changes) <= step:  # Every step has had its turn.
            assert (bank.rows(), bank.scratch_tables()) == (NEW, [])
            break
        left = bank.scratch_tables()
        if said is None:  # It was the trial of CREATE OR REPLACE, and renaming took over.
            assert (bank.rows(), left) == (NEW, [])
        elif bank.rows() == NEW:  # It was the dropping of the old table.
            assert [(each in said, bank.rows(each)) for each in left] == [(True, OLD)]
        else:
            assert (bank.rows(), left) == (OLD, [])
        for table in ("@scored", *left):
            bank.run(f"DROP TABLE {table}")
        bank.create("TABLE", "@scored", "AS SELECT 1 AS score")


@on_engines("duckdb", "postgres", "clickhouse", "spark", "trino")
def test_an_error_among_the_rows_leaves_the_old_table(bank):
    failing = "CAST(CASE age WHEN 59 THEN 'a' ELSE '1' END AS INTEGER)"
    with pytest.raises(DatabaseError):
        bank.replace("@scored", query=f"SELECT age, {failing} AS id FROM @loans", keep="id")
    assert (bank.rows(), bank.scratch_tables()) == (OLD, [])


@on_engines("sqlite", "duckdb", "postgres", "mariadb", "mysql", "clickhouse")
@pytest.mark.parametrize("name", ["@É'{0}\\ %s", "@a.b", "@" + "é" * 26])
def test_an_odd_name_is_guarded_and_replaced(bank, name):
    if bank.engine.name == "clickhouse":  # chdb would take braces for a pattern of files.
        name = name.replace("{0}", "")
    quoted, given = bank.engine.quote(name), f'"{name}"'
    bank.create("TABLE", quoted, "AS SELECT 30 AS age")
    bank.create("VIEW", "@near", f"AS SELECT * FROM {quoted}")
    with pytest.raises(binrules.BinrulesError, match="may come from"):
        bank.replace(given, "@near")
    bank.run("DROP VIEW @near")
    bank.replace(given, "@loans")
    assert bank.rows(quoted) == NEW


@on_engines("spark", "trino")
def test_a_connection_lost_between_renamings_names_the_old_table(bank, monkeypatch):
    renamings = []

    def lose_connection(sql):
        renamings.extend([sql] if sql.startswith("ALTER") else [])
        if len(renamings) > 1:
            raise DatabaseError("The connection is lost.")

    with before_statements(monkeypatch, lose_connection), pytest.raises(DatabaseError) as raised:
        bank.replace("@scored", "@loans")
    draft, old = bank.scratch_tables()
    assert re.search(rf"The old table is \S*{old}", str(raised.value))
    assert (bank.rows(old), bank.rows(draft)) == (OLD, NEW)


@on_engines("sqlite", "duckdb", "postgres")
@pytest.mark.parametrize(("ending", "rows"), [("ROLLBACK", OLD), ("COMMIT", NEW)])
def test_the_callers_transaction_is_left_to_the_caller(bank, ending, rows):
    with open_database(bank.engine.url) as own:
        own.query("BEGIN")
        own.query(bank.named("CREATE TABLE @mine AS SELECT 1 AS n"))
        bank.undo += ["DROP TABLE @mine", "DROP TABLE @first"]
        bank.replace("@first", "@loans", db=own.connection)
        bank.replace("@scored", "@loans", db=own.connection)
        own.query(ending)
    assert bank.rows() == rows
    for table in ("@mine", "@first"):
        assert bank.engine.database.has_table([bank.named(table)]) == (ending == "COMMIT")


@on_engines("sqlite")
def test_a_sqlite_connection_with_no_transaction_is_left_with_none(bank):
    with closing(sqlite3.connect(bank.engine.folder / "test.sqlite")) as own:
        bank.replace("@scored", "@loans", db=own)
        assert not own.in_transaction
    assert bank.rows() == NEW


@on_engines("postgres")
def test_a_failure_keeps_the_work_of_the_callers_transaction(bank):
    import psycopg

    bank.create("VIEW", "@report", "AS SELECT * FROM @scored")
    with psycopg.connect(bank.engine.url) as own:
        own.execute(bank.named("INSERT INTO @scored VALUES (2)"))
        with pytest.raises(DatabaseError, match=bank.named("@report depends")):
            bank.replace("@scored", "@loans", db=own)
    assert (bank.rows("@report"), bank.scratch_tables()) == (OLD + 1, [])


@on_engines("postgres")
@pytest.mark.parametrize("isolation", ["READ COMMITTED", "AUTOCOMMIT"])
def test_a_replacement_through_sqlalchemy_is_committed(bank, isolation):
    import sqlalchemy

    url = bank.engine.url.replace("postgresql:", "postgresql+psycopg:")
    pool = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, isolation_level=isolation)
    bank.replace("@scored", "@loans", db=pool)
    assert bank.rows() == NEW


@on_engines("duckdb", "postgres")
def test_a_table_stays_in_its_schema(bank):
    bank.create("SCHEMA", "@first", ending="CASCADE")
    schema = own_schema(bank.engine)
    path = "@first, public" if schema == "public" else "'@first,main'"
    with open_database(bank.engine.url) as own:
        own.query(bank.named(f"SET search_path = {path}"))
        bank.replace("@scored", "@loans", db=own)
    assert bank.rows(f"{schema}.@scored") == NEW


@on_engines("sqlite", "postgres")
def test_a_temporary_table_stays_temporary(bank):
    with open_database(bank.engine.url) as own:
        own.query(bank.named("CREATE TEMP TABLE @today AS SELECT 1 AS score"))
        bank.replace("@today", "@loans", db=own)
        assert own.query(bank.named("SELECT COUNT(*) FROM @today")) == [(NEW,)]
    assert not bank.engine.database.has_table([bank.named("@today")])


@on_engines("sqlite")
def test_a_commit_that_a_reader_blocks_leaves_no_transaction_open(bank):
    path = bank.engine.folder / "test.sqlite"
    with open_database(bank.engine.url) as reader, closing(sqlite3.connect(path, timeout=0)) as own:
        reader.query("BEGIN")
        reader.query(bank.named("SELECT * FROM @scored"))
        with pytest.raises(DatabaseError, match="locked"):
            bank.replace("@scored", "@loans", db=own)
        assert not own.in_transaction
    assert bank.rows() == OLD


# The command line, which signals itself before its nth statement that changes anything.
DYING = """
import os, sys
from binrules.cli import start
from binrules.data.database.connection import Database

query, changes, last, stop = Database.query, [], *map(int, sys.argv[1:3])

def dying(self, sql):
    if not sql.startswith(("SELECT", "SHOW", "DESCRIBE")):
        changes.append(sql)
        if len(changes) == last + 1:
            os.kill(os.getpid(), stop)
    return query(self, sql)

Database.query = dying
del sys.argv[1:3]
start()
"""


def command(bank, folder, into="@scored"):
    binrules.save(bank.card, folder / "card.json")
    rows = ["--db", bank.engine.url, "--table", bank.named("@loans")]
    return ["score", str(folder / "card.json"), *rows, "--into", bank.named(into), "--replace"]


def stopped_at(step, stop, arguments):
    dying = [sys.executable, "-c", DYING, str(step), str(stop.value), *arguments]
    return subprocess.run(dying, check=False).returncode


def stopped_while_waiting(bank, folder, waiting, stop):
    """Signal the command once the query `waiting` finds it. Returns its status and messages."""
    arguments = [sys.executable, "-m", "binrules", *command(bank, folder)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        while not bank.run(waiting):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        process.send_signal(stop)
        said = process.communicate()[1]
    return process.returncode, said


@pytest.mark.parametrize(
    ("engine", "flags", "steps"),
    [("postgres", [], 5), ("postgres", ["--as-view"], 4), ("sqlite", [], 4)],
    indirect=["engine"],
)
def test_a_process_killed_at_any_step_leaves_the_old_table(bank, tmp_path, flags, steps):
    into = "@seen" if flags else "@scored"
    bank.create("VIEW", "@seen", "AS SELECT 1 AS score")
    for step in range(steps + 1):
        status = stopped_at(step, signal.SIGKILL, [*command(bank, tmp_path, into), *flags])
        assert (status, bank.rows(into)) == ((-signal.SIGKILL, OLD) if step < steps else (0, NEW))
        assert not bank.scratch_tables()


@on_engines("postgres")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_process_stopped_while_the_drop_waits_leaves_the_old_table(bank, tmp_path, stop):
    waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND relation = to_regclass('@scored')"
    with open_database(bank.engine.url) as reader:
        reader.query("BEGIN")
        reader.query(bank.named("SELECT * FROM @scored"))
        status, _ = stopped_while_waiting(bank, tmp_path, waiting, stop)
    assert status != 0
    while bank.run("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'DROP TABLE%@scored%'"):
        time.sleep(0.05)
    assert (bank.rows(), bank.scratch_tables()) == (OLD, [])


@pytest.mark.parametrize(("engine", "step"), [("mysql", 1), ("trino", 3)], indirect=["engine"])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, -15), (signal.SIGINT, 130)])
def test_a_signal_before_the_last_renaming_puts_all_back(bank, tmp_path, step, stop, status):
    assert stopped_at(step, stop, command(bank, tmp_path)) == status
    assert (bank.rows(), bank.scratch_tables()) == (OLD, [])


@on_engines("mariadb", "mysql")
def test_ctrl_c_while_the_renaming_waits_names_the_scratch_tables(bank, tmp_path):
    waiting = "SELECT id FROM information_schema.processlist WHERE info LIKE 'RENAME%@scored%'"
    with open_database(bank.engine.url) as reader:
        reader.query("BEGIN")
        reader.query(bank.named("SELECT * FROM @scored"))
        status, said = stopped_while_waiting(bank, tmp_path, waiting, signal.SIGINT)
    while bank.run(waiting):
        time.sleep(0.05)
    assert status != 0
    assert bank.rows() in (OLD, NEW)
    assert all(each in said for each in bank.scratch_tables())


@pytest.mark.parametrize("name", ["bigquery", "snowflake", "redshift", "tsql", "oracle"])
def test_the_catalog_queries_of_engines_that_are_never_run_parse(name):
    dialect = DIALECTS[name]
    lineage = dialect.storing.lineage
    texts = {f"{each}_text": "'a'" for each in ("catalog", "schema", "name", "table")}
    find = lineage.find.format(catalog="c.", schema="s.", **texts)
    definition = lineage.definition.format(catalog="c.", schema="s.", **texts)
    assert len(sqlglot.parse_one(find, dialect.parser).selects) == 6
    assert len(sqlglot.parse_one(definition, dialect.parser).selects) == 1
