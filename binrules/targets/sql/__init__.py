"""SQL that puts every value in the bin that the library does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from binrules.errors import BinrulesError, hint, warn
from binrules.formulas import forms
from binrules.formulas.dates import PLACES
from binrules.rules import PER_FEATURE, Card, Derived, Output, outputs
from binrules.targets.header import Header
from binrules.targets.proofreading import proofreads
from binrules.targets.sql.dialect import Dialect, Guard
from binrules.targets.sql.dialects import dialect_named
from binrules.targets.sql.query import NO_REASON, SCORED, QueryBuilder, is_one_sum
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import select
from binrules.templating import fill

SHAPES = ("select", "view", "expressions")

Names = str | Sequence[str]


def render(
    card: Card,
    header: Header,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Names = (),
    emit: Names | None = None,
    shape: str | None = None,
    view: str | None = None,
    columns: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    keep_case: bool = False,
) -> str:
    """Return the card as a SELECT, a view or a list of expressions.

    Without `table`, the SQL reads a table named like the spec.
    """
    shape = shape or ("select" if view is None else "view")
    if shape not in SHAPES:
        raise BinrulesError(f"There is no SQL shape {shape!r}. {hint(shape, SHAPES)}")
    if view is not None and shape != "view":
        raise BinrulesError(f"A view's name doesn't go with the shape {shape!r}.")
    speller = Speller(dialect_named(dialect), columns or {}, types or {}, keep_case)
    kept = listed(keep)
    if shape == "expressions":
        wanted = outputs(card, emit or ("points" if card.has_points else None), kept)
        builder = QueryBuilder(card, speller, wanted, kept)
        body = _expressions(builder)
        query = f"SELECT\n{body}\nFROM t"
    else:
        wanted = outputs(card, emit, kept)
        builder = QueryBuilder(card, speller, wanted, kept)
        body = query = select(builder.table_steps(table))
    if shape == "view":
        name = speller.name(f"{card.name}_scored") if view is None else speller.table(view)
        check_view(query, speller.dialect)
        body = query = f"CREATE VIEW {name} AS\n{query}"
    speller = replace(speller, computed=builder.speller.computed)
    proofread(query, card, speller, wanted)
    return sql_file(header, remarks(card, speller, wanted), body, speller.dialect)


def proofread(query: str, card: Card, speller: Speller, wanted: Sequence[Output]) -> None:
    """Read a query back, and refuse it unless it gives the card's own rules."""
    if proofreads.get():
        from binrules.targets.sql.reading import check_reading  # Nothing else needs sqlglot.

        check_reading(query, card, speller, wanted)


def listed(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def sql_file(header: Header, comments: Sequence[str], body: str, dialect: Dialect) -> str:
    """Return the text of a SQL file, and warn if it is too long for the engine."""
    text = fill("sql/file.sql.j2", header=header, remarks=comments, body=body)
    if (size := len(text.encode())) > dialect.limits.query_bytes:
        warn(
            f"This SQL is {size:,} bytes long, and {dialect.title}'s limit is "
            f"{dialect.limits.query_bytes:,} unless you raise it. Emit fewer kinds to shorten it."
        )
    return text


def check_view(query: str, dialect: Dialect) -> None:
    """Warn of a query that is too long to be stored as a view."""
    if len(query) > dialect.limits.view_characters:
        warn(
            f"This SQL has {len(query):,} characters, and a view in {dialect.title} may have "
            f"{dialect.limits.view_characters:,}. Store it as a table, or emit fewer kinds."
        )


def _expressions(builder: QueryBuilder) -> str:
    if builder.derived:
        card = builder.card
        subject = f"The formula of {builder.derived[0].name!r}"
        if builder.derived[0] not in card.derived:
            subject = "Finding a row's segment or its policy rule"
        raise BinrulesError(
            f"{subject} takes a step of its own, which the shape 'expressions' can't have. "
            "Use a SELECT or a view."
        )
    for output in builder.wanted:
        is_short = output.kind == "score" and is_one_sum(builder.card, builder.speller.dialect)
        if not (is_short or output.kind in PER_FEATURE):
            raise BinrulesError(f"{output.name!r} takes more than one expression. Use a SELECT.")
    return ",\n".join("\n".join(lines) for lines in builder.expressions())


def remarks(card: Card, speller: Speller, wanted: Sequence[Output]) -> list[str]:
    """Return the comments that explain a file's guards: each once, and only those it uses."""
    dialect = speller.dialect
    has_text = any(column.type == "text" for column in card.inputs)
    has_numbers = any(column.type in ("number", "boolean") for column in card.inputs)
    used: dict[Guard, bool] = {
        "double": has_numbers,
        "nan": has_numbers,
        "literal": True,
        "text": has_text,
    }
    lines = [why for guard, why in dialect.why.items() if used[guard]]
    declared = set(map(speller.type_of, card.inputs))
    if "decimal" in declared and dialect.numbers.from_decimal != "{}":
        lines.append("A declared decimal is cast twice, since a direct cast may misround or fail.")
    untrimmed = {speller.type_of(each) for each in card.inputs if not each.cleaning.trim}
    if "char" in untrimmed and dialect.texts.from_char != "{}":
        lines.append("A CHAR column is trimmed of its padding.")
    lines += cleaning_remarks(card, speller)
    if speller.computed:
        lines += formula_remarks(card, speller)
    kinds = {output.kind for output in wanted}
    if "reasons" in kinds:
        none = NO_REASON if card.ranks_features else "0 or more"
        lines.append(f"The lowest reason key lost the most points, and {none} lost none.")
    if dialect.fence and ("reasons" in kinds or speller.computed):
        lines.append(f"{dialect.fence} drops no rows. It has each step worked out only once.")
    if kinds & SCORED and not is_one_sum(card, dialect):
        lines.append("The score is added up in steps, since one long sum overflows the engine.")
        if dialect.sum_fence:
            lines.append("The CROSS JOIN adds no rows. It keeps the steps from being merged.")
    if not dialect.executed:
        lines.append(f"binrules is not tested on {dialect.title}: first run its sql-test there.")
    return lines


def formula_remarks(card: Card, speller: Speller) -> list[str]:
    """Return the comments that explain the steps in which formulas are worked out."""
    values = (each for each in card.values if each.name in speller.computed)
    parts = [f for each in values if isinstance(each, Derived) for f in forms.walk(each.formula)]
    used = set(map(type, parts))
    lines = ["A formula reads the _clean columns, and a _part column holds a piece of one."]
    if forms.Finite in used and speller.dialect.numbers.infinity is not None:
        lines.append("A result that isn't finite is NULL, and adding 0 turns -0 into 0.")
    elif forms.Finite in used:
        lines.append("Adding 0 to a result turns -0 into 0.")
    if any(each.type == "date" and speller.type_of(each) != "date" for each in card.inputs):
        lines.append("A date is read by its text, and fails the query unless that is YYYY-MM-DD.")
    if any(isinstance(each, forms.Call) and each.function in PLACES for each in parts):
        lines.append("Whole months and years are counted as if every month had 32 days.")
    return lines


def cleaning_remarks(card: Card, speller: Speller) -> list[str]:
    """Return the comments that explain how the SQL cleans its columns."""
    texts = list(map(speller.text_in, card.inputs))
    lines = []
    if any(each.cleaning.trim for each in card.inputs):
        lines.append("TRIM removes the spaces around a text, and no tab or other blank.")
    if any(map(speller.trimmed_ahead, card.inputs)):
        lines.append("Most text skips it, for speed. Empty or indented text sorts before '!'.")
    if any(map(speller.loaded_as_boolean, card.inputs)):
        lines.append("A file's yes and no may be loaded as BOOLEAN, so they are spelt out again.")
    if any(map(speller.missing_values, card.inputs)):
        lines.append(
            "The values tested straight after NULL are those that the spec takes for missing."
        )
    if any(each.is_expected for each in texts):
        lines.append("Among numbers, blank text and words such as NA are missing, as in a file.")
    if any(each.is_checked for each in texts):
        lines.append(
            "Text that is not a number fails the query on purpose, or it might be read as one."
        )
    if any(each.is_blank_tested for each in texts):
        lines.append("Blank text among numbers is missing, or it would be read as 0.")
    return lines
