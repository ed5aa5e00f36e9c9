"""A real table's columns, and what the SQL has to be told about them."""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from binrules.data.database.connection import Database, open_database
from binrules.data.population import monitored_conditions, reading_too
from binrules.errors import DataError, hint, warn
from binrules.files import PathLike
from binrules.formulas.forms import listed_values
from binrules.public import public
from binrules.rules import Card, Derived, Input, lower
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.targets.sql.spelling import Speller

Storage = Literal["double", "float32", "integer", "decimal", "boolean", "char", "text", "other"]

# Up to this many digits, a decimal's integer and its power of ten are both exact as doubles.
_DIGITS_THAT_CAST_EXACTLY = 15

WRAPPERS = r"((nullable|lowcardinality)\()*"  # ClickHouse puts these around a type's name.
DATE = re.compile(rf"{WRAPPERS}(small)?(date|timestamp)")

# MariaDB casts these to a number as it does text.
_BYTES = re.compile(r"varbinary|(tiny|medium|long)blob")

# The first pattern that matches the start of a type's name wins.
_STORAGES: dict[str, Storage] = {
    r"double|float64|float8|binary_double": "double",
    r"float32|float4|binary_float": "float32",
    r"bool|bit\b": "boolean",
    r"u?(tiny|small|medium|big|huge)?int(eger|\d+)?\b": "integer",
    r"(big)?(decimal|numeric)|number|(small)?money": "decimal",
    r"n?varchar|character varying|string|(n|ci|tiny|medium|long)?text|enum": "text",
    r"n?char|bpchar|fixedstring": "char",
}


@public
def sql_options(
    spec: Spec | PathLike,
    db: Any,
    table: str,
    *,
    dialect: str | None = None,
    columns: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    keep_case: bool = False,
    population: bool = False,
) -> dict[str, Any]:
    """Find the options of `compile(spec, "sql", ...)` that fit a real table. They hold no URL.

    Args:
        spec: A spec, or its path.
        db: A database's URL, or an open connection.
        table: The table's name, or schema.table.
        dialect: The SQL dialect, where the driver doesn't tell it.
        columns: The table's column for each feature that it names otherwise.
        types: Declares a feature's column as "decimal", "boolean", "char", "text" or "date".
        keep_case: On Snowflake and Oracle, don't read age as AGE.
        population: Fit the columns of the fit's `where` too, which "sql-monitor" reads.

    Example:
        >>> import duckdb
        >>> db = duckdb.connect()
        >>> _ = db.execute("CREATE TABLE loans AS FROM 'loans.csv'")
        >>> binrules.sql_options("loans.json", db, "loans")["dialect"]
        'duckdb'
    """
    spec = as_spec(spec)
    card = reading_too(lower(spec), monitored_conditions(spec) if population else ())
    with open_database(db, dialect, read_only=True) as database:
        given = Speller(database.dialect, columns or {}, types or {}, keep_case)
        speller, stored = fit_to_table(database, card, given, table)
    if lost := list(lost_codes(card, speller, stored)):
        raise DataError("\n".join(lost))
    for sentence in doubts(speller, stored):
        warn(sentence)
    options = {"columns": speller.columns, "types": speller.types, "keep_case": keep_case}
    return {"dialect": speller.dialect.name, "table": table} | {
        name: value for name, value in options.items() if value
    }


def fit_to_table(
    database: Database, card: Card, speller: Speller, table: str
) -> tuple[Speller, dict[Input, str]]:
    """Return the speller with the types that the table needs declared, and the stored types."""
    speller.check_inputs(card)
    found = database.column_types(table, speller.keep_case)
    is_exact = database.dialect.names.case_sensitive
    by_identity = {name if is_exact else name.lower(): kind for name, kind in found.items()}
    stored, types = {}, dict(speller.types)
    for column in card.inputs:
        name = speller.name_of(column)
        if speller.identity(name) not in by_identity:
            raise DataError(
                f"The table {table!r} has no column {speller.stored_name(name)!r}. "
                f"{hint(name, found)} To read another, use --column FEATURE=COLUMN."
            )
        stored[column] = by_identity[speller.identity(name)]
        largest = _largest_mark(card, column) if column.type == "number" else 0
        needed = declaration(speller, column, stored[column], largest)
        if needed and speller.type_of(column) is None:
            types[column.name] = needed
    return replace(speller, types=types), stored


def storage(speller: Speller, type_name: str) -> Storage:
    bare = re.sub(f"^{WRAPPERS}", "", type_name)
    if word := re.match(r"(float|real)\b", bare):
        return "float32" if word[0] in speller.dialect.numbers.single else "double"
    return next((kind for pattern, kind in _STORAGES.items() if re.match(pattern, bare)), "other")


def declaration(
    speller: Speller, column: Input, type_name: str, largest: float = math.inf
) -> str | None:
    """Return the type to declare, where that matters to values of up to `largest` in size."""
    kind = storage(speller, type_name)
    if column.type == "date":
        typed = replace(speller, types={column.name: "date"}).value(column)
        return "date" if DATE.match(type_name) and typed != speller.value(column) else None
    if column.type != "text" and (kind in ("text", "char") or _BYTES.match(type_name)):
        return None if speller.dialect.numerals.in_any_column else "text"
    if kind not in (("char",) if column.type == "text" else ("decimal", "boolean")):
        return None
    if column.type != "text" and speller.dialect.numerals.in_any_column:
        return None
    is_doubtful = re.search(speller.dialect.numbers.doubtful_decimals, type_name)
    if kind == "decimal" and (not is_doubtful or _casts_exactly(type_name, largest)):
        return None
    declared = replace(speller, types={column.name: kind})
    return kind if declared.value(column) != speller.value(column) else None


def doubts(speller: Speller, stored: Mapping[Input, str]) -> Iterator[str]:
    """Yield a sentence for each column that holds another sort of value than its feature does."""
    for column, type_name in stored.items():
        subject, kind = type_clause(speller, column, type_name), storage(speller, type_name)
        if column.type == "date":
            if type_name and kind not in ("text", "char") and not DATE.match(type_name):
                yield f"{subject}, but a formula needs dates, or text such as 2025-01-31."
        elif column.type == "text" and kind not in ("text", "char"):
            yield f"{subject}, but its categories are text, which each engine spells its own way."
        elif (
            column.type != "text" and kind == "other" and type_name and not speller.type_of(column)
        ):
            yield f"{subject}, which each engine casts to a number its own way."


def lost_codes(card: Card, speller: Speller, stored: Mapping[Input, str]) -> Iterator[str]:
    """Yield a sentence for each code that a float32 column stores as another number."""
    for column, type_name in stored.items():
        if column.type != "number" or storage(speller, type_name) != "float32":
            continue
        subject = type_clause(speller, column, type_name)
        groups = (group for tree in card.trees_testing(column) for group in tree.listed_groups)
        for codes in (column.cleaning.codes, *groups, _listed_in_formulas(card, column)):
            for code in codes:
                (held,) = struct.unpack("f", struct.pack("f", code))
                if held != code and held not in codes:
                    yield (
                        f"{subject}, which stores {code!r} as {held!r}, so those rows miss their "
                        "bin. Make it a double, or list that number beside the code."
                    )


def _listed_in_formulas(card: Card, column: Input) -> list[Any]:
    formulas = (each.formula for each in card.values if isinstance(each, Derived))
    pairs = (pair for formula in formulas for pair in listed_values(formula))
    return list(dict.fromkeys(value for name, value in pairs if name == column.name))


def type_clause(speller: Speller, column: Input, type_name: str) -> str:
    return f"The column {speller.name_of(column)!r} is {type_name or 'untyped'}"


def _casts_exactly(decimal_type: str, largest: float) -> bool:
    if not (found := re.search(r"\((\d+)(?:, *(\d+))?\)", decimal_type)):
        return False
    precision, scale = int(found[1]), int(found[2] or 0)
    most = _DIGITS_THAT_CAST_EXACTLY
    return precision <= most or max(largest, 1) < 10.0 ** (most - scale)


def _largest_mark(card: Card, column: Input) -> float:
    """Return the size of a column's largest cut or code, beyond which no rounding changes a bin."""
    if any(isinstance(each, Derived) and column in each.inputs for each in card.values):
        return math.inf  # A formula can bring any value onto a cut.
    marks = [0, *column.cleaning.codes]
    for tree in card.trees_testing(column):
        marks += [*tree.listed_values, *tree.cuts]
    return float(max(map(abs, marks)))
