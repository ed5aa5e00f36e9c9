"""The fields of a dialect's entry. In a template, `{}` stands for the operand.

In a query about a table, `{catalog}` and `{schema}` are quoted names that end in a dot, or nothing.
`{catalog_text}`, `{schema_text}`, `{name_text}` and the whole `{table_text}` are literals.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Guard = Literal["double", "nan", "literal", "text"]

HASH_RANGE = 2**30


def truncating(template: str) -> dict[str, str]:
    """Return a template for each period, with the period's name in place of UNIT."""
    return {unit: template.replace("UNIT", unit) for unit in ("week", "month", "quarter", "year")}


@dataclass(frozen=True, kw_only=True)
class Names:
    """How columns and tables are quoted, and which names the engine takes."""

    quotes: str = '""'
    escape: str | None = None  # Goes before a quote, in place of doubling it.
    longest: float = math.inf
    unit: Literal["bytes", "characters"] = "characters"
    refused: str = r"\x00"  # A pattern that no name may contain.
    case_sensitive: bool = False
    folds_up: bool = False  # A column created as `age` is called AGE.


@dataclass(frozen=True, kw_only=True)
class Numbers:
    """How a column becomes a double, and how a double is written."""

    type: str = "DOUBLE"
    cast: str = "CAST({} AS DOUBLE)"
    from_boolean: str = "{}"  # These two go inside the cast.
    from_decimal: str = "{}"
    opaque: str = "{}"  # Hides a column's statistics from the optimizer, where they leave out NaN.
    doubtful_decimals: str = "decimal|numeric|number"  # The types that may need `from_decimal`.
    single: tuple[str, ...] = ("float", "real")  # Which of these two names mean 32 bits.
    bigint: str = "CAST({} AS BIGINT)"
    is_nan: str | None = None  # None where NaN can't be stored.
    cast_ahead: bool = False  # A step casts each column once, or every WHEN would do it again.
    nan_last: bool = False  # NaN passes no cut, and few rows are left to test for it before ELSE.
    literal: str | None = None  # Wraps the digits. Without it, an exponent marks a double.
    plain_cuts: bool = False  # Bare digits beside a double are read as the nearest double.
    trusted_decimals: float = math.inf  # A literal with more is written with 17 digits.
    smallest_literal: float = 0  # Anything nearer zero is written as a product.
    range: tuple[float, float] = (0, math.inf)  # Of magnitudes that can be written at all.
    nan: str | None = "CAST('NaN' AS DOUBLE)"
    infinity: str | None = "CAST('{}Infinity' AS DOUBLE)"  # The operand is the sign.


@dataclass(frozen=True, kw_only=True)
class Texts:
    """How text is compared exactly, and how it is written.

    Give either `character` or `from_hex`, to spell what can't stand between quotes.
    """

    type: str = "VARCHAR"
    cast: str = "CAST({} AS VARCHAR)"
    exact: str  # A column, made to compare code point by code point.
    trimmed: str  # The same, less U+0020 at its ends and no other character.
    # The same again, but quicker and too long to repeat. A step works out these lines, in which
    # `unpadded` is the `column` less its spaces, or NULL if that is empty and so missing.
    trimmed_ahead: tuple[str, ...] = ()
    from_char: str = "{}"  # Goes inside `exact`.
    padding: str = " "  # What fills up a CHAR column.
    is_boolean: str | None = None  # Of a column, where the engine loads yes and no as booleans.
    comparable: str = "{}"  # A literal, made fit to compare with `exact`.
    sentinel: str = ""  # `exact` appends it, where trailing spaces would be ignored.
    prefix: str = ""
    join: str = " || "
    longest_joined: float = math.inf  # In UTF-16 code units. `join` silently drops the rest.
    character: str | None = None
    utf16: bool = False  # `character` takes a code unit, not a code point.
    from_hex: str | None = None
    escaped: str = r"(?!)"  # A pattern for what must be escaped here but not everywhere.
    refused: str = r"(?!)"  # A pattern for texts that the engine can't hold.
    empty_is_null: bool = False


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The largest query that the engine takes."""

    columns: float = math.inf  # In one SELECT.
    outcomes: float = math.inf  # In the CASEs of one expression.
    query_bytes: float = math.inf  # Under the engine's default settings.
    view_characters: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Numerals:
    """How a column of numbers that holds text is read.

    An engine whose cast misreads text needs `is_stray` and `refusal`.
    """

    # Takes ASCII white space off a `column`'s ends, given as `spaces` or as a `pattern`.
    strip: str = "TRIM(CAST({column} AS VARCHAR), {spaces})"
    # Goes inside the cast to double. It has the `column`, and its `stripped` text.
    readable: str = "{stripped}"
    is_stray: str | None = None  # Finds text that is no number.
    # A condition that fails with a `message` where the `column` is `stray`, and is false elsewhere.
    refusal: str = ""
    is_nearly_strict: bool = False  # It misreads only 1_0 or 0x10, so only known text is checked.
    is_blank: str | None = None  # Where the cast reads blank text as 0, and refuses all other.
    in_any_column: bool = False  # A column's type is no promise.


@dataclass(frozen=True, kw_only=True)
class Counting:
    """How rows are sampled, grouped by period and counted where they are."""

    # A whole number from 0 up to HASH_RANGE, of a list of columns that are each `hashed`.
    # Without it, rows are numbered in sorted order, which costs a sort.
    row_hash: str | None = None
    hashed: str = "{}"  # It also has the column's `position`, and its `sortable` form.
    between_hashed: str = ", "
    day: str = "CAST({} AS DATE)"
    iso_day: str = "{}"  # Needed where the text of a day depends on the session's settings.
    # The first day of a day's period. Weeks start on Monday.
    period: Mapping[str, str] = field(default_factory=lambda: truncating("date_trunc('UNIT', {})"))
    ln: str = "LN"
    keys_per_scan: int = 400  # SQLite allows 500 terms in a UNION, and Oracle 1,000 columns.
    # Ends the rows' own expressions, which the planner would otherwise compute once for each key.
    fence: str = ""
    # Follows a FROM, to join each row to the `numbers` as `j.k`. They are also given as `selects`.
    repeating: str = "CROSS JOIN ({selects}) j"
    partition_key: str = "{}"  # Makes a double fit for PARTITION BY.
    orders_by_unselected: bool = True
    describe_query: str | None = None  # Without it, the driver is asked.
    described_prefix: str = ""  # What the driver puts before the name of each column of `t.*`.
    keeps_types: bool = True  # False where a column may hold values of any type.


@dataclass(frozen=True)
class Block:
    """The statements that open a transaction or a part of one, keep its work, and undo it."""

    begin: tuple[str, ...] = ()
    commit: tuple[str, ...] = ()
    rollback: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Transactions:
    """How an engine whose DROP and CREATE can be rolled back makes them one change."""

    nested: Block  # Inside a transaction that is already open.
    outermost: Block = Block(("BEGIN",), ("COMMIT",), ("ROLLBACK",))
    # Either of these tells whether one is open. Without them, `nested` must also work outside.
    stamp: str | None = None  # A query that gives one value twice only inside a transaction.
    refuses_second_begin: bool = False


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """Queries that tell what a name stands for.

    `find` gives a row for everything called `{name_text}`, in any case and any schema: its catalog,
    schema and name; its kind; whether the bare name may mean it; and its store, which is equal
    wherever two schemas may hold the same tables. The kind is `table`, `view`, `external` (its rows
    are kept outside the database) or `opaque` (it may read any table).
    """

    find: str
    definition: str  # Of a view that was found: its SELECT, or its whole CREATE statement.
    children: str | None = None  # The schema and name of each partition or heir of a table.
    functions: str | None = None  # The names of those that may read a table unseen.
    cascades: str | None = None  # The tables that would lose rows if this one were dropped.
    # Where a view looks for a bare name, besides its own schema and the session's. None: anywhere.
    view_path: tuple[str, ...] | None = ()
    lists_temporary_tables: bool = True
    reads_files: bool = False  # A data file's name may stand for a table.


@dataclass(frozen=True, kw_only=True)
class Plans:
    """Queries that tell what a view reads from its plan, where no catalog has every view's text."""

    explain: str
    current_schema: str = "SELECT current_database()"
    views: str = "SHOW VIEWS IN {}"
    view_name_at: int = 1  # Among the columns of `views`.


@dataclass(frozen=True, kw_only=True)
class Storing:
    """How a table or a view is made and replaced, and how to tell what a view reads.

    A table is replaced by the first that is given of `replace_table`, `transactions`, `exchange`
    and `rename`, and a view by `replace_view` or else `transactions`. With none, it is refused.
    A statement's `{query}` is also given in two parts, as `{query.with_clause}{query.select}`.
    """

    lineage: Catalog | Plans
    # Needed where a failed statement ends a transaction. Without it, reading the table is tried.
    exists: str | None = None
    create_table: str = "CREATE TABLE {name} AS\n{query}"
    replace_table: str | None = None  # One atomic statement.
    replace_table_varies: bool = False  # Only some of the engine's kinds of storage take it.
    replace_view: str | None = "CREATE OR REPLACE VIEW {name} AS\n{query}"
    transactions: Transactions | None = None
    exchange: str | None = None  # Both renamings as one atomic statement.
    # `{in_catalog}` and `{in_schema}` are the new name without its catalog, and without its schema.
    rename: str | None = "ALTER TABLE {old} RENAME TO {new}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Dialect:
    """One SQL engine: all that compiling, counting and storing need to know of it."""

    name: str
    title: str
    executed: bool  # By the test suite, on the real engine.
    parser: str  # sqlglot's name for it.
    names: Names
    numbers: Numbers
    texts: Texts
    numerals: Numerals
    limits: Limits = Limits()
    counting: Counting = field(default_factory=Counting)
    storing: Storing
    why: dict[Guard, str]  # Comments for the guards that a reviewer would wonder about.
    least: str = "LEAST"
    greatest: str = "GREATEST"
    extremes_are_aggregates: bool = False  # Those two take rows, not a list of arguments.
    nests_with: bool = True  # A subquery may start with WITH, even inside another WITH.
    # Ends a step whose expressions the planner would otherwise copy into every use.
    fence: str = ""
    # Follows the FROM of a sum whose terms the planner would otherwise merge into one expression.
    sum_fence: str = ""
    # Inline `rows`, with the columns `names` or `typed`. Without it, rows are a UNION ALL.
    values: str | None = "(VALUES\n{rows}\n) v ({names})"
    no_table: str = ""
    first_rows: str = "SELECT {columns} FROM {table} t LIMIT {count}"
    version: str = "SELECT version()"
    # Gives each column's name and type.
    describe: str = "DESCRIBE {table}"

    def extreme(self, function: str, terms: Sequence[str], one_a_line: bool = False) -> str:
        """Return `least` or `greatest` of terms, none of which may be NULL."""
        start, end = f"{function}(", ")"
        if self.extremes_are_aggregates:
            start, end = f"(SELECT {function}(term) FROM (VALUES ", ") terms (term))"
            terms = [f"({each})" for each in terms]
        if not one_a_line:
            return start + ", ".join(terms) + end
        lines = (f"  {line}" for line in ",\n".join(terms).split("\n"))
        return "\n".join([start.rstrip(), *lines, end])

    def repeating(self, times: int) -> str:
        """Return the clause that repeats each row of a FROM, with `j.k` counting from 0."""
        return self.counting.repeating.format(
            numbers=", ".join(map(str, range(times))),
            selects=" UNION ALL ".join(f"SELECT {k} AS k{self.no_table}" for k in range(times)),
        )
