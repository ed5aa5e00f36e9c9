"""Lowered formulas as PMML expressions, over derived fields that hold their parts.

Numbers and booleans are fields of doubles, and a date is the double YYYYMMDD. Engines disagree on
what a function does with a missing argument, so only `+ - * /` are ever given one.
"""

import re
import sys
from collections.abc import Callable, Sequence
from functools import reduce

from binrules.formulas import Formula, NameType, forms
from binrules.formulas.dates import ISO_DATE, PLACES, as_digits
from binrules.targets.formulas import may_be_zero

_FUNCTIONS = {
    "=": "equal",
    "<>": "notEqual",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "least": "min",
    "greatest": "max",
}
_FALSE = '<Constant dataType="boolean">false</Constant>'


class FormulaFields:
    """Spells formulas, and gathers in `fields` the expression of each derived field they read.

    Each field but the `text_fields` is a double, and comes after those that it reads. `spell_name`
    gives the field that holds a name's cleaned value, and `quote` spells an XML attribute's value.
    """

    def __init__(self, spell_name: Callable[[str], str], quote: Callable[[str], str]) -> None:
        self._spell_name, self._quote = spell_name, quote
        self._names: dict[str, str] = {}
        self._derived: dict[str, str] = {}
        self.text_fields: set[str] = set()

    @property
    def fields(self) -> dict[str, str]:
        return {name: expression for expression, name in self._names.items()}

    def define(self, name: str, form: Formula) -> str:
        """The field that holds a derived name. Later formulas read it from there."""
        self._derived[name] = self._field_name(self._value(form))
        return self._derived[name]

    def define_without(self, name: str, kind: NameType, is_missing: Formula) -> None:
        """Have later formulas read a column through a field that is missing on this condition."""
        column = forms.Name(name, kind)
        is_kept = _apply("not", self.condition(is_missing))
        self._derived[name] = self._field_name(_apply("if", is_kept, self._value(column)))
        if kind == "text":
            self.text_fields.add(self._derived[name])

    def condition(self, form: Formula) -> str:
        """An expression that is true or false, and never missing."""
        match form:
            case forms.Logic(operator, left, right):
                return _apply(operator, self.condition(left), self.condition(right))
            case forms.IsNull(operand, negated):
                return _apply("isNotMissing" if negated else "isMissing", self._field(operand))
            case forms.Comparison(operator, left, right):
                sides = self._field(left), self._field(right)
                return _if_present(sides, _apply(_FUNCTIONS[operator], *sides), _FALSE)
            case forms.In(operand, values, negated):
                tested = self._field(operand)
                found = _joined("or", [self._equals(operand, tested, each) for each in values])
                return _if_present([tested], _apply("not", found) if negated else found, _FALSE)
        raise AssertionError(f"{form} is not lowered")

    def _equals(self, operand: Formula, tested: str, value: forms.Constant) -> str:
        if isinstance(operand, forms.Name) and isinstance(value, forms.Text):
            # Text goes in an attribute, since engines trim and split the text of a Constant.
            field, text = self._quote(self._name(operand.name)), self._quote(value.value)
            return _apply("equal", f"<NormDiscrete field={field} value={text}/>", _number(1))
        return _apply("equal", tested, self._value(value))

    def _value(self, form: Formula) -> str:
        match form:
            case forms.Name(name):
                return self._reference(self._name(name))
            case forms.Number(value):
                return _number(value)
            case forms.Date(value):
                return _number(as_digits(value))
            case forms.Null():
                return _apply("if", _FALSE, _number(0))
            case forms.Negative(operand):
                return _apply("*", _number(-1), self._value(operand))
            case forms.Finite(operand):
                number = self._field(operand)
                is_finite = _apply(
                    "lessOrEqual", _apply("abs", number), _number(sys.float_info.max)
                )
                return _if_present(
                    [number], _apply("if", is_finite, _apply("+", number, _number(0)))
                )
            case forms.Arithmetic("/", left, right) if may_be_zero(right):
                divisor = self._field(right)
                quotient = _apply("/", self._value(left), divisor)
                is_safe = _apply("notEqual", divisor, _number(0))
                return _if_present([divisor], _apply("if", is_safe, quotient))
            case forms.Arithmetic(operator, left, right):
                return _apply(operator, self._value(left), self._value(right))
            case forms.Case(branches, otherwise):
                rest = self._value(otherwise)
                for when, then in reversed(branches):
                    rest = self._held(_apply("if", self.condition(when), self._value(then), rest))
                return rest
            case forms.Call(function, arguments):
                return self._call(function, [self._field(each) for each in arguments])
        raise AssertionError(f"{form} is not lowered")

    def _call(self, function: str, arguments: list[str]) -> str:
        first, last = arguments[0], arguments[-1]
        match function:
            case "abs":
                return _if_present([first], _apply("abs", first))
            case "floor":
                return self._floor(first)
            case "least" | "greatest":
                return _if_present(arguments, _apply(_FUNCTIONS[function], *arguments))
            case "coalesce":
                return reduce(lambda rest, each: _if_present([each], each, rest), arguments[::-1])
            case "nullif":
                is_equal = _if_present(arguments, _apply("equal", *arguments), _FALSE)
                return _apply("if", _apply("not", is_equal), first)
            case "days_between":
                return _apply("-", self._day_number(last), self._day_number(first))
        places = self._held(_apply("-", self._month_position(last), self._month_position(first)))
        whole = self._quotient(self._call("abs", [places]), PLACES[function])
        is_backward = _apply("lessThan", places, _number(0))
        return _if_present(
            [places], _apply("if", is_backward, _apply("-", _number(0), whole), whole)
        )

    def _floor(self, number: str) -> str:
        """Round down to a double. PMML's own floor gives an integer, which overflows."""
        nearest = self._held(_if_present([number], _apply("rint", number)))
        is_above = _apply("greaterThan", nearest, number)
        return _if_present(
            [nearest], _apply("if", is_above, _apply("-", nearest, _number(1)), nearest)
        )

    def _quotient(self, number: str, divisor: int) -> str:
        return self._held(self._floor(self._held(_apply("/", number, _number(divisor)))))

    def _months_and_day(self, date: str) -> tuple[str, str]:
        """Twelve times the year plus the month, and the day of the month."""
        year, year_month = self._quotient(date, 10_000), self._quotient(date, 100)
        months = self._held(_sum((1, year_month), (12 - 100, year)))
        return months, _sum((1, date), (-100, year_month))

    def _month_position(self, date: str) -> str:
        months, day = self._months_and_day(date)
        return _sum((PLACES["months_between"], months), (1, day))

    def _day_number(self, date: str) -> str:
        # Years start in March here, so that a leap day is the last of its year.
        months, day = self._months_and_day(date)
        since_march = _apply("-", months, _number(3))
        year = self._quotient(since_march, 12)
        month = _sum((1, since_march), (-12, year))
        days_before = self._quotient(_sum((153, month), (1, _number(2))), 5)
        leap_days = [(sign, self._quotient(year, n)) for sign, n in ((1, 4), (-1, 100), (1, 400))]
        return self._held(_sum((365, year), *leap_days, (1, days_before), (1, day)))

    def _field(self, form: Formula) -> str:
        """An expression that is short enough to repeat."""
        is_short = isinstance(form, forms.Name | forms.Constant)
        return self._value(form) if is_short else self._held(self._value(form))

    def _held(self, expression: str) -> str:
        return self._reference(self._field_name(expression))

    def _field_name(self, expression: str) -> str:
        return self._names.setdefault(expression, f"(formula part {len(self._names) + 1})")

    def _name(self, name: str) -> str:
        return self._derived.get(name) or self._spell_name(name)

    def _reference(self, field: str) -> str:
        return f"<FieldRef field={self._quote(field)}/>"


def date_from_text(reference: str) -> str:
    """The expression of a double field that reads the ISO date in a `FieldRef` of text.

    Other text fails the engine's cast to a number, which pypmml takes for missing.
    """
    # pypmml may keep only the end of a Constant that holds "]".
    plain = re.sub(r"\[(.+?)\]", lambda found: _alternatives(found[0]), ISO_DATE)
    pattern = _text(rf"\A\s*{plain}\s*\z")
    digits = _apply("replace", reference, pattern, _text("$1$2$3"))
    is_date = _apply("matches", reference, pattern)
    return _if_present([reference], _apply("if", is_date, digits, _text("(no date)")))


def _alternatives(character_class: str) -> str:
    if character_class == "[0-9]":
        return r"\d"
    members = filter(re.compile(character_class).match, map(chr, range(128)))
    escaped = (each if each.isalnum() else rf"\x{ord(each):x}" for each in members)
    return f"(?:{'|'.join(escaped)})"


def _apply(function: str, *arguments: str) -> str:
    # Some engines call a NaN result invalid, and would refuse the row.
    lenient = ' invalidValueTreatment="asMissing"' if function in ("+", "-", "*", "/") else ""
    return f'<Apply function="{function}"{lenient}>{"".join(arguments)}</Apply>'


def _if_present(arguments: Sequence[str], then: str, *otherwise: str) -> str:
    tests = [_apply("isNotMissing", each) for each in arguments]
    return _apply("if", _joined("and", tests), then, *otherwise)


def _joined(function: str, tests: Sequence[str]) -> str:
    return _apply(function, *tests) if len(tests) > 1 else tests[0]


def _sum(*terms: tuple[int, str]) -> str:
    """The sum of terms, each with its whole factor."""
    products = (each if times == 1 else _apply("*", _number(times), each) for times, each in terms)
    return reduce(lambda total, each: _apply("+", total, each), products)


def _number(value: float) -> str:
    return f'<Constant dataType="double">{value!r}</Constant>'


def _text(value: str) -> str:
    return f'<Constant dataType="string">{value}</Constant>'
