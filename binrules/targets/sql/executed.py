"""The dialects that the test suite runs on the real engine."""

import sys

from binrules.targets.sql.dialect import (
    HASH_RANGE,
    Block,
    Catalog,
    Counting,
    Dialect,
    Limits,
    Names,
    Numbers,
    Numerals,
    Plans,
    Storing,
    Texts,
    Transactions,
)

AS_DOUBLE = "Numbers are cast to double, since other types compare differently at a cut."
NAN_ON_TOP = "NaN is tested beside NULL, or it would fall through to ELSE."
EXPONENT = "e0 makes a literal a double; without it, it would be a DECIMAL."
FROM_TEXT = "A fraction is cast from text, so that it is never a DECIMAL on the way."

_DIGITS = "([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"
_FINITE = f"'^ *[-+]?{_DIGITS} *$'"
ANY_DOUBLE = f"'(?i)^ *[-+]?({_DIGITS}|inf|infinity) *$|^NaN$'"

OR_REPLACE = "CREATE OR REPLACE TABLE {name} AS\n{query}"
ALTER_VIEW = "ALTER VIEW {name} AS\n{query}"
RENAME_IN_SCHEMA = "ALTER TABLE {old} RENAME TO {in_schema}"
_RELEASE = "RELEASE SAVEPOINT binrules"
_SAVEPOINT = Block(
    ("SAVEPOINT binrules",), (_RELEASE,), ("ROLLBACK TO SAVEPOINT binrules", _RELEASE)
)
THIS_TABLE = "table_schema = {schema_text} AND table_name = {name_text}"
VIEW_DEFINITION = "SELECT view_definition FROM {catalog}information_schema.views WHERE "

SQLITE = Dialect(
    name="sqlite",
    title="SQLite",
    executed=True,
    parser="sqlite",
    counting=Counting(
        day="date({})",
        period={
            "week": "date({}, '-6 days', 'weekday 1')",
            "month": "date({}, 'start of month')",
            "quarter": "date({0}, 'start of year', ((substr({0}, 6, 2) - 1) / 3 * 3) || ' months')",
            "year": "date({}, 'start of year')",
        },
        fence="LIMIT -1 OFFSET 0",
        keeps_types=False,
    ),
    storing=Storing(
        lineage=Catalog(
            # One file can be attached under two names.
            find="SELECT '', t.schema, t.name,"
            " CASE WHEN t.type IN ('table', 'view') THEN t.type ELSE 'opaque' END,"
            " 1, COALESCE(NULLIF(d.file, ''), t.schema)"
            " FROM pragma_table_list t LEFT JOIN pragma_database_list d ON d.name = t.schema"
            " WHERE t.name = {name_text} COLLATE NOCASE",
            definition="SELECT sql FROM {schema}sqlite_master"
            " WHERE type = 'view' AND name = {name_text}",
            cascades="SELECT t.name FROM pragma_foreign_keys, {schema}sqlite_master t,"
            " pragma_foreign_key_list(t.name, {schema_text}) k WHERE foreign_keys"
            """ AND k."table" = {name_text} COLLATE NOCASE"""
            " AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')",
        ),
        replace_view=None,
        transactions=Transactions(nested=_SAVEPOINT, refuses_second_begin=True),
        rename=None,  # It renames nothing while a view lacks its table.
    ),
    numerals=Numerals(
        strip="TRIM({column}, char(32, 9, 10, 11, 12, 13))",
        readable="{column}",
        # Beside a number, text that is wholly a number is compared as one.
        is_stray="{0} <> CAST({0} AS NUMERIC)",
        # Only a trigger may raise an error, but that of a bad JSON path quotes the path.
        refusal="{stray} AND json_extract('0', {message} || {column})",
        in_any_column=True,
    ),
    names=Names(),
    numbers=Numbers(
        cast="CAST({} AS REAL)",
        single=(),
        bigint="{}",
        literal="{}",
        trusted_decimals=4,
        smallest_literal=1e-280,
        nan=None,
        infinity="{}9e999",
    ),
    texts=Texts(
        exact="CAST({} AS TEXT) COLLATE BINARY",
        trimmed="TRIM({}) COLLATE BINARY",
        padding="",
        character="char({})",
    ),
    limits=Limits(columns=2000),
    why={
        "double": AS_DOUBLE,
        "literal": "A literal with over 4 decimals has 17 digits, or SQLite may misread it.",
        "text": "COLLATE BINARY overrides a column's own collation, such as NOCASE.",
    },
    least="min",
    greatest="max",
    fence="LIMIT -1 OFFSET 0",
    values="(VALUES\n{rows}\n) v",
    version="SELECT sqlite_version()",
    describe="SELECT name, type FROM pragma_table_xinfo({name_text}, {schema_text})",
)

DUCKDB = Dialect(
    name="duckdb",
    title="DuckDB",
    executed=True,
    parser="duckdb",
    counting=Counting(
        row_hash=f"(hash(hash({{}})) & {HASH_RANGE - 1})",
        describe_query="DESCRIBE SELECT * FROM {} t",
    ),
    storing=Storing(
        lineage=Catalog(
            find="SELECT table_catalog, table_schema, table_name,"
            " CASE WHEN d.type NOT IN ('duckdb', 'ducklake', 'motherduck') THEN 'external'"
            " WHEN table_type = 'VIEW' THEN 'view' WHEN table_catalog = 'temp' THEN 'external'"
            " ELSE 'table' END, in_search_path(table_catalog, table_schema),"
            " table_catalog || '.' || table_schema"
            " FROM information_schema.tables JOIN duckdb_databases() d"
            " ON d.database_name = table_catalog WHERE lower(table_name) = lower({name_text})",
            definition="SELECT sql FROM duckdb_views() WHERE database_name = {catalog_text}"
            " AND schema_name = {schema_text} AND view_name = {name_text}",
            # If one macro holds a query, any other may call that one.
            functions="SELECT function_name FROM duckdb_functions() WHERE NOT internal"
            " QUALIFY bool_or(macro_definition ILIKE '%select%') OVER ()",
            view_path=("main",),
            reads_files=True,
        ),
        exists="SELECT count(*) > 0 FROM information_schema.tables"
        " WHERE lower(table_name) = lower({name_text})"
        " AND COALESCE(lower({catalog_text}) = lower(table_catalog), true)"
        " AND COALESCE(lower({schema_text}) = lower(table_schema)"
        " OR (lower({schema_text}) = lower(table_catalog) AND table_schema = 'main'),"
        " in_search_path(table_catalog, table_schema))",
        replace_table=OR_REPLACE,
    ),
    numerals=Numerals(
        readable="{column}",
        is_stray=f"NOT regexp_matches({{}}, {ANY_DOUBLE})",
        refusal="IF({stray}, error({message} || CAST({column} AS VARCHAR)), false)",
        is_nearly_strict=True,
    ),
    names=Names(),
    numbers=Numbers(
        from_decimal="CAST({} AS VARCHAR)",
        # By the least and greatest value in a Parquet file's footer, even isnan would be false.
        # A union's member has no statistics, and isn't copied. TRY would swallow a view's errors.
        opaque="union_value(x := {}).x",
        is_nan="isnan({})",
        cast_ahead=True,
        nan_last=True,
    ),
    texts=Texts(
        exact='CAST({} AS VARCHAR) COLLATE "C"',
        trimmed="TRIM(CAST({} AS VARCHAR), ' ') COLLATE \"C\"",
        trimmed_ahead=(
            "CASE",
            "  WHEN {column} COLLATE \"C\" < '!' OR suffix({column}, ' ')",
            "  THEN {unpadded} ELSE {column}",
            'END COLLATE "C"',
        ),
        is_boolean="typeof({}) = 'BOOLEAN'",
        character="chr({})",
    ),
    why={
        "double": AS_DOUBLE,
        "nan": "NaN passes no cut, and union_value hides Parquet statistics, which leave it out.",
        "literal": EXPONENT,
        "text": 'COLLATE "C" overrides a column\'s own collation, such as NOCASE.',
    },
)

_PG_SCHEMA = "CASE n.oid WHEN pg_my_temp_schema() THEN 'pg_temp' ELSE nspname END"
_PG_CLASS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
# A cast to regclass would need rights on the schema, which the reader of a view may lack.
_PG_OID = (
    f"SELECT c.oid FROM {_PG_CLASS}"
    f" WHERE {_PG_SCHEMA} = {{schema_text}} AND relname = {{name_text}}"
)

POSTGRES = Dialect(
    name="postgres",
    title="PostgreSQL",
    executed=True,
    parser="postgres",
    counting=Counting(
        row_hash=f"(hashtextextended(CAST(ROW({{}}) AS TEXT), 0) & {HASH_RANGE - 1})",
        iso_day="to_char({}, 'YYYY-MM-DD')",
        fence="OFFSET 0",
    ),
    storing=Storing(
        lineage=Catalog(
            find=f"SELECT current_database(), {_PG_SCHEMA}, relname,"
            " CASE WHEN relkind IN ('r', 'p') THEN 'table' WHEN relkind IN ('v', 'm') THEN 'view'"
            f" ELSE 'opaque' END, pg_table_is_visible(c.oid), nspname FROM {_PG_CLASS}"
            " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT pg_is_other_temp_schema(n.oid)"
            ' AND lower(relname) = lower(CAST({name_text} AS name) COLLATE "C")',
            definition=f"SELECT pg_get_viewdef(({_PG_OID}))",
            children=f"SELECT {_PG_SCHEMA}, relname FROM {_PG_CLASS}"
            f" JOIN pg_inherits ON inhrelid = c.oid WHERE inhparent = ({_PG_OID})",
            # An IMMUTABLE function promises to read no table.
            functions="SELECT proname FROM pg_proc WHERE provolatile <> 'i'"
            " AND (proname ~ '_to_xml' OR pronamespace <> CAST('pg_catalog' AS regnamespace))",
        ),
        exists="SELECT to_regclass({table_text}) IS NOT NULL",
        replace_view=None,  # CREATE OR REPLACE VIEW can only add columns.
        transactions=Transactions(nested=_SAVEPOINT, stamp="SELECT txid_current()"),
        rename=RENAME_IN_SCHEMA,
    ),
    numerals=Numerals(
        strip="BTRIM(CAST({column} AS TEXT), {spaces})",
        readable="CAST({column} AS TEXT)",
        is_stray=f'{{}} COLLATE "C" !~ {ANY_DOUBLE}',
        # A query can't raise an error, but that of a cast quotes the text.
        refusal="{stray} AND CAST({message} || CAST({column} AS TEXT) AS BOOLEAN)",
        is_nearly_strict=True,
    ),
    names=Names(longest=63, unit="bytes", case_sensitive=True),
    numbers=Numbers(
        cast="CAST({} AS DOUBLE PRECISION)",
        from_boolean="CAST({} AS INT)",
        from_decimal="CAST({} AS NUMERIC)",
        doubtful_decimals="money",  # It has no cast to double.
        is_nan="{} = CAST('NaN' AS DOUBLE PRECISION)",
        literal="CAST({} AS DOUBLE PRECISION)",
        plain_cuts=True,
        nan="CAST('NaN' AS DOUBLE PRECISION)",
        infinity="CAST('{}Infinity' AS DOUBLE PRECISION)",
    ),
    texts=Texts(
        exact='CAST({} AS TEXT) COLLATE "C"',
        trimmed='TRIM(CAST({} AS TEXT)) COLLATE "C"',
        character="chr({})",
        refused=r"\x00",
    ),
    limits=Limits(columns=1600),
    why={
        "double": AS_DOUBLE,
        "nan": NAN_ON_TOP,
        "text": 'COLLATE "C" overrides a column\'s own collation, which may ignore case.',
    },
    fence="OFFSET 0",
    version="SHOW server_version",
    describe="SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
    " WHERE attrelid = CAST({table_text} AS regclass) AND attnum > 0 AND NOT attisdropped"
    " ORDER BY attnum",
)

MYSQL = Dialect(
    name="mysql",
    title="MySQL",
    executed=True,
    parser="mysql",
    counting=Counting(
        row_hash="(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', {}), 224), 8), 16, 10) AS UNSIGNED) >> 2)",
        hashed="QUOTE(CAST({} AS BINARY))",
        period={
            "week": "{0} - INTERVAL WEEKDAY({0}) DAY",
            "month": "{0} - INTERVAL (DAYOFMONTH({0}) - 1) DAY",
            "quarter": "MAKEDATE(YEAR({0}), 1) + INTERVAL (QUARTER({0}) - 1) QUARTER",
            "year": "MAKEDATE(YEAR({}), 1)",
        },
    ),
    storing=Storing(
        lineage=Catalog(
            find="SELECT '', table_schema, table_name, CASE WHEN table_type = 'VIEW' THEN 'view'"
            " WHEN UPPER(engine) IN ('MRG_MYISAM', 'FEDERATED', 'CONNECT', 'SPIDER') THEN 'opaque'"
            " ELSE 'table' END, table_schema = DATABASE(), table_schema"
            " FROM information_schema.tables"
            " WHERE CAST(LOWER(table_name) AS BINARY) = CAST(LOWER({name_text}) AS BINARY)",
            definition=VIEW_DEFINITION + THIS_TABLE,
            functions="SELECT routine_name FROM information_schema.routines"
            " WHERE routine_type = 'FUNCTION' AND routine_schema <> 'sys'",
            lists_temporary_tables=False,
        ),
        # MariaDB's CREATE OR REPLACE TABLE drops the old table first.
        exchange="RENAME TABLE {name} TO {old}, {draft} TO {name}",
    ),
    numerals=Numerals(
        strip="REGEXP_REPLACE(CONVERT({column} USING utf8mb4), {pattern}, '')",
        is_stray=f"CHARSET({{0}}) <> 'binary' AND {{0}} NOT REGEXP {_FINITE}",
        # A query can't raise an error, but that of an overflow quotes the expression.
        refusal="{stray} AND EXP(1000 + LENGTH({message}) + LENGTH({column}))",
    ),
    names=Names(quotes="``", longest=64, refused=r"^[\x00- \x7f]|\s\Z|[\x00\U00010000-\U0010ffff]"),
    numbers=Numbers(bigint="{}", nan=None, infinity=None),
    texts=Texts(
        cast="CAST({} AS CHAR)",
        exact="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        trimmed="CAST(TRIM(CONVERT({} USING utf8mb4)) AS BINARY)",
        from_hex="CONVERT(X'{}' USING utf8mb4)",
        escaped=r"[^\x00-\x7f]",
    ),
    limits=Limits(columns=4096),
    why={
        "double": AS_DOUBLE,
        "literal": EXPONENT,
        "text": "Text is compared as bytes, since collations ignore case, accents or end spaces.",
    },
    fence="LIMIT 18446744073709551615",
    values=None,
)

_MERGE_TREE = " TABLE {name} ENGINE = MergeTree ORDER BY tuple() AS\n{query}"

CLICKHOUSE = Dialect(
    name="clickhouse",
    title="ClickHouse",
    executed=True,
    parser="clickhouse",
    counting=Counting(
        row_hash=f"bitAnd(sipHash64(toString(tuple({{}}))), {HASH_RANGE - 1})",
        day="toDate32({})",
        ln="log",
        keys_per_scan=100,  # For its limit on the size of a query's tree.
        describe_query="DESCRIBE (SELECT * FROM {} t)",
    ),
    storing=Storing(
        lineage=Catalog(
            find="SELECT '', database, name, multiIf(engine IN ('View', 'Distributed'), 'view',"
            " is_temporary OR match(engine, '^(File|S3|HDFS|Iceberg|DeltaLake)'), 'external',"
            " match(engine, 'MergeTree$|Log$|^Memory$|^Join$|^Set$'), 'table', 'opaque'),"
            " database IN (currentDatabase(), ''), database"
            " FROM system.tables WHERE lower(name) = lower({name_text})",
            # A Distributed table is a view of the table that its third argument names.
            definition="SELECT if(engine = 'View', as_select,"
            " concat('SELECT * FROM `', splitByChar('''', engine_full)[6], '`'))"
            " FROM system.tables WHERE database = {schema_text} AND name = {name_text}",
            functions="SELECT name FROM system.functions"
            " WHERE create_query <> '' OR match(name, '^(dict|joinGet)')",
            view_path=None,
        ),
        create_table="CREATE" + _MERGE_TREE,
        replace_table="CREATE OR REPLACE" + _MERGE_TREE,
        replace_table_varies=True,  # It needs an Atomic, Replicated or Shared database.
        rename="RENAME TABLE {old} TO {new}",
    ),
    numerals=Numerals(
        strip="trimBoth(CAST({column} AS Nullable(String)), {spaces})",
        # Only the JSON reader rounds correctly whatever the settings are, but it takes no +5 or .5.
        readable="coalesce(JSONExtract({stripped}, 'Nullable(Float64)'),"
        " toFloat64OrNull({stripped}))",
        is_stray="toFloat64({0}) IS NULL",
        refusal="throwIf({stray}, {message})",
    ),
    names=Names(quotes="``", escape="\\", case_sensitive=True),
    numbers=Numbers(
        type="Nullable(Float64)",
        cast="toFloat64({})",
        # Only the JSON reader rounds text correctly whatever the settings are.
        from_decimal="JSONExtractFloat(concat(toString({}), 'e0'))",
        bigint="{}",
        is_nan="isNaN({})",
        literal="{}",
        smallest_literal=sys.float_info.min,
        nan="nan",
        infinity="{}inf",
    ),
    texts=Texts(
        type="Nullable(String)",
        cast="toString({})",
        exact="CAST({} AS Nullable(String))",
        trimmed="trimBoth(CAST({} AS Nullable(String)))",
        padding="\0",
        from_hex="unhex('{}')",
    ),
    limits=Limits(query_bytes=262_144),
    why={"double": AS_DOUBLE, "nan": NAN_ON_TOP},
    least="least",
    greatest="greatest",
    values="values('{typed}',\n{rows}\n) v",
)

SPARK = Dialect(
    name="spark",
    title="Spark SQL",
    executed=True,
    parser="spark",
    counting=Counting(
        row_hash=f"(xxhash64({{}}) & {HASH_RANGE - 1})",
        describe_query="DESCRIBE QUERY SELECT * FROM {} t",
    ),
    # REPLACE TABLE needs a catalog plug-in, and even then may drop the old table first.
    storing=Storing(
        lineage=Plans(explain="EXPLAIN EXTENDED {}"),
        replace_view=ALTER_VIEW,
        rename="ALTER TABLE {old} RENAME TO {in_catalog}",
    ),
    numerals=Numerals(
        strip="regexp_replace(CAST({column} AS STRING), {pattern}, '')",
        readable="{column}",
        is_stray="typeof({0}) RLIKE 'string|char'"
        f" AND NOT CAST({{0}} AS STRING) RLIKE {ANY_DOUBLE}",
        refusal="{stray} AND raise_error(concat({message}, CAST({column} AS STRING))) IS NULL",
    ),
    names=Names(quotes="``", refused=r"\x00|\$\{"),
    numbers=Numbers(is_nan="isnan({})"),
    texts=Texts(
        cast="CAST({} AS STRING)",
        exact="CAST(CAST({} AS STRING) AS BINARY)",
        trimmed="CAST(TRIM(CAST({} AS STRING)) AS BINARY)",
        from_char="RTRIM({})",
        comparable="CAST({} AS BINARY)",
        from_hex="CAST(X'{}' AS STRING)",
        escaped="'",
    ),
    why={
        "double": AS_DOUBLE,
        "nan": NAN_ON_TOP,
        "literal": EXPONENT,
        "text": "Text is compared as bytes, since a column's collation may ignore case.",
    },
)

_ONCE = "CROSS JOIN UNNEST(ARRAY[1]) AS once (n)"

TRINO = Dialect(
    name="trino",
    title="Trino",
    executed=True,
    parser="trino",
    counting=Counting(
        row_hash="bitwise_and(from_big_endian_64(xxhash64(to_utf8("
        f"array_join(ARRAY[{{}}], ',', '')))), {HASH_RANGE - 1})",
        hashed="CAST({} AS VARCHAR)",
        keys_per_scan=40,  # The keys may be compiled into one method, which Java keeps small.
    ),
    storing=Storing(
        lineage=Catalog(
            # Two catalogs can lead to the same tables, so the store is the schema alone.
            find="SELECT table_cat, table_schem, table_name,"
            " IF(table_type = 'VIEW' OR m.name IS NOT NULL, 'view', 'table'),"
            " table_cat = current_catalog AND table_schem = current_schema, table_schem"
            " FROM system.jdbc.tables LEFT JOIN system.metadata.materialized_views m"
            " ON (m.catalog_name, m.schema_name, m.name) = (table_cat, table_schem, table_name)"
            " WHERE table_name = lower({name_text})",
            definition=f"{VIEW_DEFINITION}{THIS_TABLE} UNION ALL SELECT definition"
            " FROM system.metadata.materialized_views WHERE catalog_name = {catalog_text}"
            " AND schema_name = {schema_text} AND name = {name_text}",
            view_path=None,  # It is that of the session that made the view.
        ),
        replace_table=OR_REPLACE,
        replace_table_varies=True,  # Iceberg and Delta Lake take it.
    ),
    # Its cast refuses most text, but reads 30d as 30.
    numerals=Numerals(
        is_stray="strpos(typeof({0}), 'char') > 0"
        f" AND NOT regexp_like(CAST({{0}} AS VARCHAR), {ANY_DOUBLE})",
        refusal="IF({stray}, fail({message} || CAST({column} AS VARCHAR)), false)",
    ),
    names=Names(),
    numbers=Numbers(
        from_decimal="CAST({} AS VARCHAR)",
        is_nan="is_nan({})",
        nan="nan()",
        infinity="{}infinity()",
    ),
    texts=Texts(
        exact="CAST({} AS VARCHAR)",
        trimmed="TRIM(CAST({} AS VARCHAR), ' ')",
        from_char="TRIM(TRAILING ' ' FROM CAST({} AS VARCHAR))",
        character="chr({})",
    ),
    limits=Limits(outcomes=500, query_bytes=1_000_000),
    sum_fence=_ONCE,
    # Unfenced, the planner works the whole card out again for each row.
    values="(VALUES\n{rows}\n) v ({names})\n" + _ONCE,
    why={"double": AS_DOUBLE, "nan": NAN_ON_TOP, "literal": EXPONENT},
)

HIVE = Dialect(
    name="hive",
    title="Hive",
    executed=True,
    parser="hive",
    counting=Counting(
        # Its own hash() keeps rows that are alike close together.
        row_hash="(CAST(CONV(SUBSTR(MD5(CONCAT_WS(',', {})), 1, 8), 16, 10) AS BIGINT)"
        f" & {HASH_RANGE - 1})",
        hashed="COALESCE(CAST({} AS STRING), '')",
        period={
            "week": "NEXT_DAY(DATE_SUB({}, 7), 'MO')",
            "month": "TRUNC({}, 'MM')",
            "quarter": "TRUNC({}, 'Q')",
            "year": "TRUNC({}, 'YY')",
        },
        repeating="LATERAL VIEW explode(array({numbers})) j AS k",  # Strict mode bars a cross join.
        orders_by_unselected=False,
        described_prefix="t.",
    ),
    storing=Storing(
        replace_view=ALTER_VIEW, lineage=Plans(explain="EXPLAIN DEPENDENCY {}", view_name_at=0)
    ),
    numerals=Numerals(
        strip=SPARK.numerals.strip,
        # Java reads 30d as 30, and 0x1p3 as 8.
        is_stray="CAST({0} AS DOUBLE) IS NULL OR CAST({0} AS STRING) RLIKE '[0-9.][dDfFxX]'",
        refusal="assert_true(NOT ({stray})) IS NOT NULL",
    ),
    names=Names(quotes="``", longest=128, refused=r"[\x00-\x1f\x85\u2028\u2029.,:;]|\$\{|\A`"),
    numbers=Numbers(
        from_decimal="CAST({} AS STRING)",
        is_nan="CAST({} AS STRING) = 'NaN'",
        literal="CAST('{}' AS DOUBLE)",
    ),
    texts=Texts(
        cast="CAST({} AS STRING)",
        exact="CAST({} AS STRING)",
        trimmed="TRIM(CAST({} AS STRING))",
        from_char="RTRIM({})",
        from_hex="DECODE(UNHEX('{}'), 'UTF-8')",
        escaped="'",
    ),
    why={"double": AS_DOUBLE, "nan": NAN_ON_TOP, "literal": FROM_TEXT},
    nests_with=False,
    values=None,
)

EXECUTED = (SQLITE, DUCKDB, POSTGRES, MYSQL, CLICKHOUSE, SPARK, TRINO, HIVE)
