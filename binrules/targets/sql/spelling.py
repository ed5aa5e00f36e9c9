"""Names, columns and CASE expressions in one dialect."""

import csv
import re
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, get_args

from binrules.errors import BinrulesError, CompileError, hint
from binrules.formulas import Formula, forms
from binrules.rules import (
    MISSING_WORDS,
    AtMost,
    Below,
    Card,
    Derived,
    Input,
    IsMissing,
    OneOf,
    Outcome,
    Rule,
    Test,
    Tree,
    Value,
)
from binrules.spec.models import SqlType
from binrules.targets.sql import literals
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.dialects import refuse_url
from binrules.targets.sql.formula_dialects import CALCULATING
from binrules.targets.sql.formulas import date_lines

Constant = float | str | None
Lines = list[str]
"""SQL stays in lines until the end, since indenting text would alter a name with a line break."""

_SPELLING_LOST = "error('Load this column as text, since its spelling counts')"
_RENAME = "Rename it."
_MAP_COLUMN = "Name the real column with --column FEATURE=COLUMN, or in the spec's 'sql_columns'."

_DECLARABLE = {
    "number": ("decimal", "boolean"),
    "boolean": ("decimal", "boolean"),
    "text": ("char",),
    "date": ("date",),
}

_AROUND_A_NUMBER = f"^[{string.whitespace}]+|[{string.whitespace}]+$"


@dataclass(frozen=True)
class TextAmongNumbers:
    """The SQL for a column of numbers or booleans that may hold text, as a file's cells do.

    The input is read from the column `name`, which is spelt `stored` and `declared` a type.
    """

    dialect: Dialect
    column: Input
    name: str
    stored: str
    declared: str | None
    eager_is_stray: str | None = None  # See `Calculating`.

    @property
    def is_possible(self) -> bool:
        """Whether nothing rules such text out."""
        is_open = self.declared in (None, "text") or self.dialect.numerals.in_any_column
        return self.column.type in ("number", "boolean") and is_open

    @property
    def is_expected(self) -> bool:
        """Whether the SQL looks for missing words."""
        is_said = self.declared == "text" or bool(self.column.cleaning.words)
        return self.is_possible and (is_said or self.dialect.numerals.in_any_column)

    @property
    def is_parsed(self) -> bool:
        """Whether the value is made from the column's text, which could round a stored number."""
        return self.is_expected and (self.declared == "text" or self.column.type == "boolean")

    @property
    def is_checked(self) -> bool:
        """Whether the SQL itself fails on other text, as the cast might not."""
        numerals = self.dialect.numerals
        is_needed = self.is_parsed if numerals.is_nearly_strict else self.is_possible
        return is_needed and numerals.is_stray is not None

    @property
    def is_blank_tested(self) -> bool:
        """Whether blank text has a test of its own, as the cast would read it as 0."""
        return self.is_possible and not self.is_expected and bool(self.dialect.numerals.is_blank)

    def guards(self) -> Iterator[str]:
        """Yield conditions that hold for a missing word, and fail on other text.

        NULL is tested first.
        """
        numerals = self.dialect.numerals
        if self.is_expected:
            yield from self._is_missing_word()
        if self.is_blank_tested and numerals.is_blank:
            yield numerals.is_blank.format(self.stored)
        if self.is_checked and numerals.is_stray:
            yield numerals.refusal.format(
                stray=self._is_stray(numerals.is_stray),
                message=literals.text(self.dialect, f"Not a number in {self.name}: "),
                column=self.stored,
            )

    def numeral(self) -> str:
        """Return the column's text, fit for the cast to double."""
        stored = self._digits() if self.column.type == "boolean" else self.stored
        return self.dialect.numerals.readable.format(column=stored, stripped=self._digits())

    def _is_stray(self, template: str) -> str:
        if self.is_parsed:
            stray = (self.eager_is_stray or template).format(self._digits())
        else:
            stray = template.format(self.stored)
        if self.eager_is_stray is None:
            return stray
        caught = [f"{self.stored} IS NULL", *(self._is_missing_word() if self.is_expected else ())]
        return f"NOT ({' OR '.join(caught)}) AND {stray}"

    def _is_missing_word(self) -> Iterator[str]:
        numerals, texts = self.dialect.numerals, self.dialect.texts
        stripped, only_text = self._stripped(), ""
        words = list(dict.fromkeys(("", *self.column.cleaning.words, *MISSING_WORDS)))
        if texts.empty_is_null:
            yield f"{stripped} IS NULL"
            words.remove("")
        if numerals.in_any_column and numerals.is_stray:  # Spares spelling out every number.
            only_text = f"{numerals.is_stray.format(self.stored)} AND "
        else:
            stripped = texts.exact.format(stripped)
        for condition, _ in literals.one_of(self.dialect, stripped, words):
            yield only_text + condition

    def _stripped(self) -> str:
        return self.dialect.numerals.strip.format(
            column=self.stored,
            spaces=literals.text(self.dialect, string.whitespace),
            pattern=literals.text(self.dialect, _AROUND_A_NUMBER),
        )

    def _digits(self) -> str:
        text = self._stripped()
        if self.column.type != "boolean":
            return text
        return f"CASE LOWER({text}) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {text} END"


@dataclass(frozen=True)
class Speller:
    """A writer of names, columns and CASE expressions in one dialect.

    `columns` and `types` go by input name, and override the spec's `sql_columns`.

    Every column is read from a table whose alias is `t`. `prepared` has the quoted column of each
    input that an earlier step has cast or trimmed, and `computed` that of each value that `derive`
    has worked out. Where such a value is a position, `meanings` has what each position stands for.
    """

    dialect: Dialect
    columns: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str | None] = field(default_factory=dict)
    keep_case: bool = False
    prepared: Mapping[str, str] = field(default_factory=dict)
    computed: Mapping[str, str] = field(default_factory=dict)
    meanings: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (isinstance(self.columns, Mapping) and isinstance(self.types, Mapping)):
            raise BinrulesError('Give columns and types by feature, like {"age": "age_years"}.')

    def check_inputs(self, card: Card) -> None:
        """Refuse declarations that fit no input, and columns that the engine would confuse."""
        inputs = {each.name: each for each in card.inputs}
        for name in (*self.columns, *self.types):
            if name not in inputs:
                raise BinrulesError(f"The spec reads no column {name!r}. {hint(name, inputs)}")
        for column in card.inputs:
            declared, kinds = self.type_of(column), get_args(SqlType)
            if declared not in (None, *kinds):
                raise BinrulesError(
                    f"There is no column type {declared!r}. {hint(declared, kinds)}"
                )
            if declared not in (None, "text", *_DECLARABLE[column.type]):
                raise CompileError(
                    f"{column.name!r} is read as {column.type}, so its type can't be {declared!r}."
                )
        self.check_distinct(dict.fromkeys(map(self.name_of, card.inputs)), _MAP_COLUMN)

    def check_distinct(self, names: Iterable[str], remedy: str) -> None:
        seen: dict[str, str] = {}
        for name in names:
            if (other := seen.setdefault(self.identity(name), name)) != name:
                raise CompileError(
                    f"{self.dialect.title} can't tell {other!r} from {name!r}, "
                    f"which differ only by case. {remedy}"
                )

    def stored_name(self, name: str) -> str:
        """Return what the engine calls a column that was created under this name without quotes."""
        folded = self.dialect.names.folds_up and not self.keep_case
        return name.upper() if folded and re.fullmatch(r"[a-z_][a-z0-9_]*", name) else name

    def identity(self, name: str) -> str:
        """Return a key that is equal for two names that the engine takes for one."""
        return self.stored_name(name) if self.dialect.names.case_sensitive else name.lower()

    def name(self, name: str, remedy: str = _RENAME) -> str:
        """Check a name and quote it, always, so that none is read as a keyword."""
        names, title = self.dialect.names, self.dialect.title
        if (len(name.encode()) if names.unit == "bytes" else len(name)) > names.longest:
            raise CompileError(
                f"The name {name!r} is over the limit of {names.longest} {names.unit} in {title}. "
                + remedy
            )
        if not name or re.search(names.refused, name):
            raise CompileError(f"A name in {title} can't be {name!r}. {remedy}")
        (opening, closing), inside = tuple(names.quotes), self.stored_name(name)
        if names.escape:
            inside = inside.replace(names.escape, names.escape * 2)
        return opening + inside.replace(closing, (names.escape or closing) + closing) + closing

    def table(self, table: str) -> str:
        return ".".join(map(self.name, table_parts(table)))

    def qualified(self, name: str, remedy: str = _RENAME) -> str:
        """Spell a column with its table's alias.

        Some engines would read an absent column without one as a string.
        """
        return f"t.{self.name(name, remedy)}"

    def name_of(self, column: Input) -> str:
        return self.columns.get(column.name, column.sql_name)

    def type_of(self, column: Input) -> str | None:
        return self.types.get(column.name, column.sql_type)

    def column(self, column: Input) -> str:
        """Return the column as it is stored, or as an earlier step left it."""
        if column.name in self.prepared:
            return f"t.{self.prepared[column.name]}"
        return self.qualified(self.name_of(column), _MAP_COLUMN)

    def value(self, column: Input) -> str:
        """Return the column as the rules see it: a double, a date, or text that compares exactly.

        It is only for rows that `is_missing` has let by, since the cast of a word may fail.
        """
        numbers, texts = self.dialect.numbers, self.dialect.texts
        stored, declared = self.column(column), self.type_of(column)
        if column.type == "date":
            return " ".join(map(str.lstrip, self.operand(column)))
        if column.name in self.prepared:
            return stored
        if column.type == "text":
            if arm := self.loaded_as_boolean(column):
                stored = f"CASE {arm} ELSE {texts.cast.format(stored)} END"
            if column.cleaning.trim:
                return texts.trimmed.format(stored)
            is_padded = declared == "char"
            return texts.exact.format(texts.from_char.format(stored) if is_padded else stored)
        if (text := self.text_in(column)).is_parsed:
            return numbers.cast.format(text.numeral())
        stored = numbers.opaque.format(stored)
        if declared == "decimal":
            stored = numbers.from_decimal.format(stored)
        elif "boolean" in (declared, column.type):
            stored = numbers.from_boolean.format(stored)
        return numbers.cast.format(stored)

    def operand(self, column: Input) -> Lines:
        """Return the column as a formula reads it: its `value`, or NULL wherever it is missing."""
        if column.type == "date":
            words, is_typed = (
                (*column.cleaning.words, *MISSING_WORDS),
                self.type_of(column) == "date",
            )
            return date_lines(self.dialect, self.column(column), is_typed, words)
        _, *conditions = self.is_missing(column)  # The value of NULL is NULL already.
        if not conditions:
            return [self.value(column)]
        if column.type != "text" and any(self.text_in(column).guards()):
            conditions = self.is_missing(column)
        arms = [f"WHEN {condition} THEN NULL" for condition in conditions]
        return case_of([*arms, f"ELSE {self.value(column)}"])

    def computed_column(self, name: str) -> str:
        """Return the column in which `derive` has left the value with this name."""
        return f"t.{self.computed[name]}"

    def prepared_ahead(self, column: Input) -> Lines:
        """Return the `value` of an input, if this dialect works it out once, in a first step."""
        if self.dialect.numbers.cast_ahead and self._is_plain_number(column):
            return [self.value(column)]
        return self.trimmed_ahead(column)

    def trimmed_ahead(self, column: Input) -> Lines:
        """Return the `value` of a trimmed input, if this dialect gives it a step of its own."""
        if column.type != "text" or not column.cleaning.trim:
            return []
        texts = self.dialect.texts
        text = texts.cast.format(self.column(column))
        unpadded = f"TRIM({text}, ' ')"
        if "" in column.cleaning.words:
            unpadded = f"NULLIF({unpadded}, '')"
        lines = [each.format(column=text, unpadded=unpadded) for each in texts.trimmed_ahead]
        if lines and (arm := self.loaded_as_boolean(column)):
            lines.insert(1, f"  {arm}")
        return lines

    def loaded_as_boolean(self, column: Input) -> str | None:
        """Return an arm that spells a boolean as the category it was loaded from, such as yes."""
        texts, stored = self.dialect.texts, self.column(column)
        if texts.is_boolean is None or not any(column.truths):
            return None
        arms = [
            f"WHEN '{truth}' THEN " + (f"'{words[0]}'" if len(words) == 1 else _SPELLING_LOST)
            for truth, words in zip(("true", "false"), column.truths, strict=True)
            if words
        ]
        text = texts.cast.format(stored)
        spelt = f"CASE {text} {' '.join(arms)} ELSE {text} END"
        return f"WHEN {texts.is_boolean.format(stored)} THEN {spelt}"

    def cleaned(self, column: Input) -> str:
        """Return the value as it is tested, or NULL where the cleaning takes it for missing."""
        cleaning = column.cleaning
        holds_text = column.type != "text" and self.type_of(column) == "text"
        if column.type == "date" or not (cleaning.words or cleaning.codes or holds_text):
            return self.value(column)
        return self._null_where(self.is_missing(column), column)

    def amount(self, name: str) -> str:
        """Spell a column of numbers that is no input, such as a weight.

        Its text is never misread.
        """
        column = Input(name, "number", name)
        plain = Speller(self.dialect, keep_case=self.keep_case)  # No mapping applies to it.
        if guards := list(plain.text_in(column).guards()):
            return plain._null_where([f"{plain.column(column)} IS NULL", *guards], column)
        return plain.value(column)

    def is_missing(self, column: Input) -> list[str]:
        """Return the conditions under which a value is missing. A CASE must try them in order."""
        listed = self._equal_to(column, self.missing_values(column))
        return [*self.guards(column), *(condition for condition, _ in listed)]

    def guards(self, column: Input) -> list[str]:
        """Return the conditions of `is_missing` that come before its `missing_values`.

        One of them fails the query, where the engine would misread text as a number.
        """
        conditions = [f"{self.column(column)} IS NULL"]
        if column.type == "date":
            return [*conditions, f"{self.value(column)} IS NULL"]
        if column.type == "text":
            if self.dialect.texts.empty_is_null and "" in column.cleaning.words:
                conditions.append(f"{self.value(column)} IS NULL")
            return conditions
        conditions += self.text_in(column).guards()
        is_nan = self.dialect.numbers.is_nan
        return [*conditions, is_nan.format(self.value(column))] if is_nan else conditions

    def first_guards(self, column: Input) -> list[str]:
        """Return the `guards` with which a feature's CASE starts."""
        guards = self.guards(column)
        return guards[:-1] if self._tests_nan_last(column) else guards

    def last_guards(self, value: Value | Derived) -> list[str]:
        """Return the rest of the `guards`, which come just before an ELSE that differs."""
        is_last = isinstance(value, Value) and self._tests_nan_last(value.column)
        return self.guards(value.inputs[0])[-1:] if is_last else []

    def missing_values(self, column: Input) -> Sequence[Any]:
        """Return the words or the codes that are missing when `value` equals them."""
        cleaning = column.cleaning
        if column.type != "text":
            return cleaning.codes
        empty_is_null = self.dialect.texts.empty_is_null or column.name in self.prepared
        return [each for each in cleaning.words if each or not empty_is_null]

    def text_in(self, column: Input) -> TextAmongNumbers:
        """Return how the SQL treats text in this column, if it is one of numbers or booleans."""
        name, stored = self.name_of(column), self.column(column)
        eager = CALCULATING[self.dialect.name].eager_is_stray if self.computed else None
        return TextAmongNumbers(self.dialect, column, name, stored, self.type_of(column), eager)

    def case(self, tree: Tree, result: Callable[[Outcome], Constant]) -> str:
        """Return a CASE with one WHEN a line, which gives `result` of each row's outcome."""
        return "\n".join(self.case_lines(tree, result))

    def case_lines(self, tree: Tree, result: Callable[[Outcome], Constant]) -> Lines:
        return self.choice(
            tree,
            lambda found: (
                self.case_lines(found, result) if isinstance(found, Tree) else result(found)
            ),
        )

    def choice(self, tree: Tree, result: Callable[[Outcome | Tree], Lines | Constant]) -> Lines:
        """Return a CASE of a tree's own tests, each of which gives a constant or further SQL."""
        starts = [
            (f"WHEN {condition} THEN", compared, result(rule.result))
            for rule in reachable_rules(tree)
            for condition, compared in self._tests(tree.value, rule.test)
        ]
        otherwise = result(tree.otherwise)
        for condition in self.last_guards(tree.value):
            if (missing := result(tree.results[tree.missing_position])) != otherwise:
                starts.append((f"WHEN {condition} THEN", (), missing))
        meanings = self.meanings.get(tree.value.name)
        arms = []
        for start, compared, given in [*starts, ("ELSE", (), otherwise)]:
            meaning = ""
            if meanings:  # ELSE stands for the last position.
                meaning = (
                    f"  -- {literals.comment(meanings[int(compared[0] or 0) if compared else -1])}"
                )
            if isinstance(given, list):
                arms += [start + self._remark(compared) + meaning, *indented(given)]
            else:
                arms.append(self.arm(start, compared, given) + meaning)
        return case_of(arms)

    def arm(self, start: str, compared: Sequence[Constant], result: Constant) -> str:
        """Return one line of a CASE, with a comment if it holds a literal that is hard to read."""
        spelt = literals.constant(self.dialect, result)
        return f"{start} {spelt}{self._remark([*compared, result])}"

    def within(self, value: str, test: Test) -> tuple[str, Sequence[Constant]]:
        """Return the condition for a cut, and the number in it."""
        assert isinstance(test, AtMost | Below)
        return f"{value} {test.operator} {literals.cut(self.dialect, test.limit)}", [test.limit]

    def _is_plain_number(self, column: Input) -> bool:
        """Say whether the input is a number or a boolean that is cast with no test for text."""
        return column.type in ("number", "boolean") and not any(self.text_in(column).guards())

    def _tests_nan_last(self, column: Input) -> bool:
        return self.dialect.numbers.nan_last and column.type in ("number", "boolean")

    def _tests(
        self, value: Value | Derived, test: Test
    ) -> Iterator[tuple[str, Sequence[Constant]]]:
        if isinstance(value, Value):
            yield from self._conditions(value.column, test)
        elif isinstance(test, IsMissing):
            yield f"{self.computed_column(value.name)} IS NULL", ()
        elif isinstance(test, OneOf):
            yield from literals.one_of(self.dialect, self.computed_column(value.name), test.values)
        else:
            yield self.within(self.computed_column(value.name), test)

    def _conditions(self, column: Input, test: Test) -> Iterator[tuple[str, Sequence[Constant]]]:
        if isinstance(test, IsMissing):
            yield from ((condition, ()) for condition in self.first_guards(column))
            yield from self._equal_to(column, self.missing_values(column))
        elif isinstance(test, OneOf):
            yield from self._equal_to(column, test.values)
        else:
            yield self.within(self.value(column), test)

    def _equal_to(
        self, column: Input, values: Sequence[Constant]
    ) -> Iterator[tuple[str, Sequence[Constant]]]:
        self._check_unpadded(column, values)
        return literals.one_of(self.dialect, self.value(column), values)

    def _null_where(self, conditions: Iterable[str], column: Input) -> str:
        arms = (f"WHEN {condition} THEN NULL" for condition in conditions)
        return " ".join(["CASE", *arms, f"ELSE {self.value(column)} END"])

    def _check_unpadded(self, column: Input, values: Iterable[Constant]) -> None:
        if self.type_of(column) == "char":
            for value in values:
                if str(value).endswith(" "):
                    raise CompileError(
                        f"{column.name!r} is a CHAR column, whose trailing spaces are padding, so "
                        f"the category {value!r} would never match. Trim it in the spec."
                    )

    def _remark(self, values: Iterable[Constant]) -> str:
        hidden = [str(each) for each in values if not literals.is_plain(self.dialect, each)]
        return f"  -- {literals.comment(', '.join(hidden))}" if hidden else ""


def reachable_rules(tree: Tree) -> Sequence[Rule[Outcome | Tree]]:
    """Return a tree's rules, less the test for missing if its value never is, as with a segment."""
    if isinstance(tree.value, Derived) and _is_never_missing(tree.value.formula):
        return [rule for rule in tree.rules if rule.test != IsMissing()] or tree.rules
    return tree.rules


def _is_never_missing(form: Formula) -> bool:
    results = form.results if isinstance(form, forms.Case) else (form,)
    return all(isinstance(each, forms.Number) for each in results)


def table_parts(table: str) -> list[str]:
    """Split `schema.table` into its parts. A part that holds a dot goes in double quotes."""
    refuse_url(table, "--table")
    with suppress(csv.Error):
        parts = next(csv.reader([table], delimiter=".", strict=True))
        if parts and all(parts) and not re.search(r"(\A|\.)[`\[]", table):
            return parts
    raise BinrulesError(
        f'Can\'t read the table name {table!r}. Write it like schema.table or schema."a.b".'
    )


def case_of(arms: Lines, operand: str = "") -> Lines:
    return [f"CASE {operand}".rstrip(), *indented(arms), "END"]


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]
