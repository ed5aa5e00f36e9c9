"""`compile`: every target by name. Each is a function `render(card, header, **options)`."""

import inspect
from pkgutil import resolve_name
from typing import Any, Unpack

from binrules.errors import BinrulesError, hint
from binrules.files import PathLike
from binrules.keywords import CompileOptions
from binrules.public import public
from binrules.rules import lower
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.targets.header import Header, with_checksum

# Imported on first use. The last three hold computed figures, and so load numpy.
TARGETS = {
    "python": "binrules.targets.python:render",
    "sql": "binrules.targets.sql:render",
    "dbt": "binrules.targets.sql.dbt:render",
    "dbt-docs": "binrules.targets.sql.dbt:render_docs",
    "json": "binrules.targets.json_config:render",
    "java": "binrules.targets.java:render",
    "javascript": "binrules.targets.javascript:render",
    "dts": "binrules.targets.javascript:render_types",
    "pmml": "binrules.targets.pmml:render",
    "sql-test": "binrules.verification.self_test:render",
    "dbt-test": "binrules.verification.self_test:render_for_dbt",
    "sql-monitor": "binrules.review.monitor.query:render",
}


def parameters_of(to: str) -> list[str]:
    if not isinstance(to, str) or to not in TARGETS:
        raise BinrulesError(f"There is no target {to!r}. Choose from: {', '.join(TARGETS)}.")
    return list(inspect.signature(resolve_name(TARGETS[to])).parameters)


@public
def compile(spec: Spec | PathLike, to: str, **options: Unpack[CompileOptions]) -> str:
    """Write the spec as source text for a target. The same arguments give the same text.

    Args:
        spec: A spec, or its path.
        to: The target: "python", "sql", "dbt", "dbt-docs", "json", "java", "javascript", "dts",
            "pmml", "sql-test", "dbt-test" or "sql-monitor".
        dialect: The SQL dialect, such as "postgres".
        columns: The table's column for each feature that it names otherwise.
        types: Declares a feature's column as "decimal", "boolean", "char" or "text".
        keep_case: On Snowflake and Oracle, don't read age as AGE.
        table: The table to read, or schema.table.
        keep: The columns to copy to the output.
        emit: The results to add, named as for `score`.
        shape: The form of the SQL: "select", "view" or "expressions".
        view: The name of the view to create.
        model: The dbt model's name.
        by: The column that groups the monitored rows.
        period: Groups dates by "day", "week", "month", "quarter" or "year".
        weight: The column of row weights.
        all_rows: Monitor every row, and not just those that meet the fit's `where`.
        class_name: The Java class's name.
        package: The Java class's package.

    Example:
        >>> "CASE" in binrules.compile("loans.json", "sql", dialect="postgres", table="loans")
        True
    """
    spec = as_spec(spec)
    subject, _, *accepted = parameters_of(to)
    given: dict[str, Any] = {
        name: value for name, value in options.items() if value not in (None, (), [], {})
    }
    for name in given:
        if name not in accepted:
            advice = hint(name, accepted) or "It takes none."
            raise BinrulesError(f"The {to} target has no option {name!r}. {advice}")
    if emit := given.get("emit"):  # One spelling in the header, however it was typed.
        given["emit"] = (emit if isinstance(emit, str) else ",".join(emit)).split(",")
    card = lower(spec)
    header = Header(card.name, card.fingerprint, to, given)
    # The monitoring query takes the spec, for its counts.
    text: str = resolve_name(TARGETS[to])(spec if subject == "spec" else card, header, **given)
    return with_checksum(text)
