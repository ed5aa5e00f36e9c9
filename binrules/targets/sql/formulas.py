"""Lowered formulas as SQL, in named steps wherever an operand would otherwise be repeated."""

import datetime
import math
from collections.abc import Callable, Sequence
from functools import partial

from binrules.errors import CompileError
from binrules.formulas import Formula, forms
from binrules.formulas.dates import PLACES
from binrules.formulas.writing import factor, infix, negative
from binrules.spec.cleaning import Cleaning
from binrules.targets.formulas import may_be_zero
from binrules.targets.sql import literals
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.formula_dialects import CALCULATING

# MySQL nests 63 queries and MariaDB allows 64 in a WITH. The card needs some of its own.
MOST_STEPS = 40
_ALL_WHOLE = 2.0**52  # No double of this size or more has a fraction.
_DATE_PARTS = (
    ("YEAR", "1, 4", PLACES["years_between"]),
    ("MONTH", "6, 2", PLACES["months_between"]),
    ("DAY", "9, 2", 1),
)


def date_lines(
    dialect: Dialect, column: str, is_typed: bool, missing: Sequence[str] = ()
) -> list[str]:
    """Spell a column of dates, of timestamps or of ISO text, as formulas read it.

    Unless it `is_typed` for certain, it is read by its text, since a cast would guess at
    01/02/2025. Text that is blank or one of the words for `missing` is NULL. Other text must be a
    real day as YYYY-MM-DD, alone or before a time, or the query fails. A word that is such a day
    matches it at any time of day, in typed dates too.
    """
    facts, texts = CALCULATING[dialect.name], dialect.texts
    never = Cleaning(words=tuple(missing)).days
    if facts.as_date and is_typed:
        date = facts.as_date.format(column)
        if not never:
            return [date]
        is_listed = f"{date} IN ({', '.join(map(facts.date.format, never))})"
        return ["CASE", f"  WHEN {is_listed} THEN NULL", f"  ELSE {date}", "END"]
    column = facts.as_text.format(column)
    words = [each for each in dict.fromkeys(("", *missing)) if each or not texts.empty_is_null]
    listed = ", ".join(literals.category(dialect, each) for each in words)
    guards = [f"{column} IS NULL"]
    if words:
        guards.append(f"{texts.trimmed.format(column)} IN ({listed})")
    text = f"LTRIM({texts.cast.format(column)})"
    has_time = f"REPLACE({text}, 'T', ' ') LIKE '____-__-__ __:__%'"
    day = f"CASE WHEN {has_time} THEN {facts.first_ten.format(text)} ELSE RTRIM({text}) END"
    if never:
        guards.append(f"{day} IN ({', '.join(literals.text(dialect, str(e)) for e in never)})")
    date = facts.from_text.format(day)
    if refusal := dialect.numerals.refusal:
        is_stray = f"COALESCE({texts.cast.format(date)}, '') <> {day}"
        if facts.eager_is_stray:
            is_stray = f"NOT ({' OR '.join(guards)}) AND {is_stray}"
        message = literals.text(dialect, "Not a date like 2025-01-31: ")
        guards.append(refusal.format(stray=is_stray, message=message, column=column))
    return ["CASE", *(f"  WHEN {each} THEN NULL" for each in guards), f"  ELSE {date}", "END"]


class FormulaSteps:
    """Spells formulas, and gathers in `steps` the columns that must be worked out ahead.

    Each step is `SELECT t.*, its columns FROM the step before t`, ended by the dialect's `fence`.

    `spell_name` gives a cleaned column as `t.name`, which is NULL where it is missing. A number or
    a boolean is a double and never NaN, text is as `Speller.value` gives it, and a date is as
    `date_lines` does. `free_name` turns a wish into a quoted name that is not yet taken.
    """

    def __init__(
        self, dialect: Dialect, spell_name: Callable[[str], str], free_name: Callable[[str], str]
    ) -> None:
        self.steps: list[list[str]] = []
        self._dialect, self._facts = dialect, CALCULATING[dialect.name]
        self._spell_name, self._free_name = spell_name, free_name
        # Each column that is worked out, and the number of steps after which it can be read.
        self._parts: dict[Formula, tuple[str, int]] = {}
        self._derived: dict[str, tuple[str, int]] = {}
        self._subject = self._stem = ""
        self._steps_needed = 0  # By the expression that is being spelt.
        self._is_in_choice = False

    def define(
        self, name: str, form: Formula, column: str, stem: str, meanings: Sequence[str] = ()
    ) -> None:
        """Work out a derived name under the quoted `column`. Later formulas read it from there.

        The names of its parts start with `stem`. A CASE that gives positions has their `meanings`.
        """
        self._subject, self._stem = name, stem
        spell = partial(self._position, meanings=meanings) if meanings else self._spell
        self._derived[name] = self._add_column(form, lambda: column, spell)

    def condition(self, form: Formula, subject: str) -> str:
        """SQL for a WHEN after the last step. Its parts are named after the `subject`."""
        self._subject = self._stem = subject
        return self._spell(form)

    def _spell(self, form: Formula) -> str:
        match form:
            case forms.Name(name):
                is_derived = name in self._derived
                return self._read(*self._derived[name]) if is_derived else self._spell_name(name)
            case forms.Number(value):
                return literals.double(self._dialect, value)
            case forms.Text(value):
                return literals.category(self._dialect, value)
            case forms.Date(value):
                return self._date(value)
            case forms.Null():
                return "NULL"
            case forms.Finite() if form in self._parts:
                return self._column(form)
            case forms.Finite(operand):
                return self._finite(self._column(operand))
            case forms.Negative():
                return negative(form, self._spell)
            case forms.Arithmetic("/", left, right) if may_be_zero(right):
                return f"{factor(left, self._spell)} / NULLIF({self._column(right)}, 0)"
            case forms.Comparison(operator, left, forms.Number(value)):
                return f"{self._spell(left)} {operator} {literals.cut(self._dialect, value)}"
            case forms.Arithmetic(operator) | forms.Comparison(operator) | forms.Logic(operator):
                return infix(form, self._spell, operator.upper())
            case forms.In():
                return self._in(form)
            case forms.IsNull(operand, negated):
                return f"{self._spell(operand)} IS {'NOT ' * negated}NULL"
            case forms.Case() | forms.Call("coalesce"):
                return self._choice(form)
            case forms.Call(function, arguments):
                return self._call(function, arguments)
        raise AssertionError(f"{form} is not lowered")

    def _finite(self, number: str) -> str:
        unsigned = f"{number} + 0"  # The sum is 0 for -0.
        if self._dialect.numbers.infinity is None:
            return f"({unsigned})"
        infinity = literals.constant(self._dialect, math.inf)
        return f"CASE WHEN {self._facts.absolute.format(number)} < {infinity} THEN {unsigned} END"

    def _in(self, form: forms.In) -> str:
        # Some engines' IN compares bits, and so tells -0 from 0.
        rest = [each for each in form.values if each != forms.Number(0)]
        has_zero = len(rest) < len(form.values)
        tested = self._column(form.operand) if has_zero and rest else self._spell(form.operand)
        equals, among, join = ("<>", "NOT IN", " AND ") if form.negated else ("=", "IN", " OR ")
        listed = ", ".join(map(self._listed, rest))
        tests = [f"{tested} {equals} 0"] if has_zero else []
        if rest:
            tests.append(
                f"{tested} {among} ({listed})" if rest[1:] else f"{tested} {equals} {listed}"
            )
        return f"({join.join(tests)})" if tests[1:] else tests[0]

    def _listed(self, value: forms.Constant) -> str:
        if isinstance(value, forms.Number):
            return literals.cut(self._dialect, value.value)
        return self._spell(value)

    def _choice(self, form: forms.Case | forms.Call) -> str:
        """One inside another takes a step, since engines limit how deep they nest."""
        if self._is_in_choice:
            return self._column(form)
        self._is_in_choice = True
        if isinstance(form, forms.Call):
            spelt = f"COALESCE({', '.join(map(self._spell, form.arguments))})"
        else:
            arms = [f"WHEN {self._spell(a)} THEN {self._spell(b)}" for a, b in form.branches]
            ending = [] if form.otherwise == forms.Null() else ["ELSE", self._spell(form.otherwise)]
            spelt = " ".join(["CASE", *arms, *ending, "END"])
        self._is_in_choice = False
        return spelt

    def _position(self, form: Formula, meanings: Sequence[str]) -> str:
        """Spell the position of the first true condition, one to a line with what it means."""
        if not isinstance(form, forms.Case):
            return self._spell(form)
        self._is_in_choice = True
        starts = [f"WHEN {self._spell(condition)} THEN" for condition, _ in form.branches]
        arms = (
            f"  {start} {int(result.value)}  -- {literals.comment(meanings[int(result.value)])}"
            for start, result in zip([*starts, "ELSE"], form.results, strict=True)
            if isinstance(result, forms.Number)
        )
        return "\n".join(["CASE", *arms, "END"])

    def _call(self, function: str, arguments: Sequence[Formula]) -> str:
        facts, as_double = self._facts, self._dialect.numbers.cast.format
        if function == "abs":
            return facts.absolute.format(self._spell(arguments[0]))
        if function == "floor" and facts.small_floor is None:
            return f"FLOOR({self._spell(arguments[0])})"
        columns = list(map(self._column, arguments))
        match function, columns:
            case "floor", [number] if facts.small_floor:
                all_whole = literals.double(self._dialect, _ALL_WHOLE)
                is_small = f"{facts.absolute.format(number)} < {all_whole}"
                floor = as_double(facts.small_floor.format(number))
                return f"CASE WHEN {is_small} THEN {floor} ELSE {number} END"
            case "nullif", [first, second]:
                # MySQL's own NULLIF of dates can give another row's answer.
                return f"CASE WHEN {first} = {second} THEN NULL ELSE {first} END"
            case "least" | "greatest", _:
                # Many engines skip a NULL here.
                present = " AND ".join(f"{each} IS NOT NULL" for each in columns)
                name = self._dialect.least if function == "least" else self._dialect.greatest
                return f"CASE WHEN {present} THEN {self._dialect.extreme(name, columns)} END"
            case "days_between", [start, end]:
                return as_double(facts.days_between.format(start=start, end=end))
        places = self._places_between(*columns)
        return as_double(facts.quotient.format(f"({places})", PLACES[function]))

    def _places_between(self, start: str, end: str) -> str:
        """The difference of two `month_position`s. Engines' own spans disagree at a month's end."""
        terms = []
        for part, place, weight in _DATE_PARTS:
            later, earlier = (
                self._facts.date_part.format(part=part, place=place, date=each)
                for each in (end, start)
            )
            terms.append(f"({later} - {earlier})" + (f" * {weight}" if weight > 1 else ""))
        return " + ".join(terms)

    def _date(self, date: datetime.date) -> str:
        first, last = self._facts.years
        if not first <= date.year <= last:
            raise CompileError(
                f"{self._dialect.title} can't count from the date {date}, in {self._subject!r}. "
                f"Use a date in the years {first} to {last}."
            )
        return self._facts.date.format(date)

    def _column(self, form: Formula) -> str:
        """An operand that can be repeated: a name, a constant, or a column of an earlier step."""
        if isinstance(form, forms.Name | forms.Constant):
            return self._spell(form)
        if form not in self._parts:
            name_part = partial(self._free_name, f"{self._stem}_part")
            self._parts[form] = self._add_column(form, name_part, self._spell)
        return self._read(*self._parts[form])

    def _read(self, column: str, steps_needed: int) -> str:
        self._steps_needed = max(self._steps_needed, steps_needed)
        return f"t.{column}"

    def _add_column(
        self, form: Formula, choose_name: Callable[[], str], spell: Callable[[Formula], str]
    ) -> tuple[str, int]:
        """Put the form in the earliest step that has all it reads."""
        outer = self._steps_needed, self._is_in_choice
        self._steps_needed, self._is_in_choice = 0, False
        spelt, position = spell(form), self._steps_needed
        self._steps_needed, self._is_in_choice = outer
        if position == MOST_STEPS:
            raise CompileError(
                f"{self._subject!r} needs over {MOST_STEPS} steps of SQL, one after another. "
                "Build it on fewer other formulas, or nest it less deeply."
            )
        if position == len(self.steps):
            self.steps.append([])
        column = choose_name()
        self.steps[position].append(f"{spelt} AS {column}")
        return column, position + 1
