"""Lowered formulas over whole columns."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.formulas import Formula, forms, names_read
from binrules.formulas.dates import PLACES
from binrules.scoring.columns import BLOCK_ROWS, Column, Numbers, Texts, blocks

Read = Callable[[str], Column | NDArray[np.datetime64]]
"""Gives a name's cleaned column. Dates are datetime64, or Numbers that count days from 1970."""

_EPOCH = datetime.date(1970, 1, 1)
_DAYS_IN_A_CYCLE = 146_097  # The calendar repeats every 400 years.
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "=": np.equal,
    "<>": lambda left, right: (left < right) | (left > right),  # Not true of NaN.
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "and": np.logical_and,
    "or": np.logical_or,
    "least": np.minimum,
    "greatest": np.maximum,
    "coalesce": lambda first, second: np.where(np.isnan(first), second, first),
    "nullif": lambda first, second: np.where(first == second, np.nan, first),
    "days_between": lambda start, end: end - start,
}


def evaluate(form: Formula, read: Read, rows: int) -> Numbers:
    """Each row's result of `lower_value`, with NaN for missing. A date is its days from 1970."""
    columns = {name: read(name) for name in names_read(form)}
    # Work on texts is done once for each level, which blocks would repeat.
    if rows <= BLOCK_ROWS or any(isinstance(each, Texts) for each in columns.values()):
        return _Evaluation(read).column(form, rows)
    results = np.empty(rows)
    for block in blocks(rows):
        own = {name: column[block] for name, column in columns.items()}
        results[block] = _Evaluation(own.__getitem__).column(form, block.stop - block.start)
    return results


def holds(form: Formula, read: Read, rows: int) -> NDArray[np.bool_]:
    """The rows in which the result of `lower_condition` is true."""
    return _Evaluation(read).column(form, rows)


def day_number(day: datetime.date) -> float:
    """Return a date as scoring holds it: its number of days from 1970."""
    return float((day - _EPOCH).days)


def day_text(days: float) -> str:
    """Return the ISO text of a `day_number`."""
    return (_EPOCH + datetime.timedelta(days)).isoformat()


@dataclass(frozen=True)
class _Evaluation:
    read: Read

    def column(self, form: Formula, rows: int) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            result = self.of(form)
        return np.asarray(result) if np.ndim(result) else np.full(rows, result)

    def of(self, form: Formula) -> Any:
        """An array, or one value that stands for every row."""
        match form:
            case forms.Name(name):
                column = self.read(name)
                is_dated = not isinstance(column, Texts) and column.dtype.kind == "M"
                return _day_numbers(column) if is_dated else column
            case forms.Number(value):
                return value
            case forms.Date(value):
                return day_number(value)
            case forms.Null():
                return np.nan
            case forms.Negative(operand):
                return -self.of(operand)
            case forms.Finite(operand):
                number = self.of(operand)
                finite = number - number
                finite += number  # An infinity gives NaN, and -0 gives 0.
                return finite
            case forms.Comparison(operator, left, right) if forms.is_text(left):
                return _compare_texts(self.of(left), self.of(right), operator == "<>")
            case forms.Arithmetic() | forms.Comparison() | forms.Logic():
                return _OPERATIONS[form.operator](self.of(form.left), self.of(form.right))
            case forms.Call(function, arguments):
                return self._call(function, arguments)
            case forms.Case(branches) if _picks_a_constant(form):
                # A place for each row, by arithmetic on bytes, since `where` branches on each row.
                places: Any = np.uint8(len(branches))
                for at, (when, _) in reversed(list(enumerate(branches))):
                    places = places - np.asarray(self.of(when), np.bool_) * (places - np.uint8(at))
                results = list(map(self.of, form.results))
                return np.array(results, np.float64).take(places)
            case forms.Case(branches, otherwise):
                result = self.of(otherwise)
                for when, then in reversed(branches):
                    result = np.where(self.of(when), self.of(then), result)
                return result
            case forms.In():
                return self._is_in(form)
            case forms.IsNull(operand, negated):
                tested = self.of(operand)
                missing = tested.codes < 0 if isinstance(tested, Texts) else np.isnan(tested)
                return ~missing if negated else missing
        raise AssertionError(f"{form} is not lowered")

    def _call(self, function: str, arguments: tuple[Formula, ...]) -> Any:
        values = map(self.of, arguments)
        if function in ("abs", "floor"):
            return (np.abs if function == "abs" else np.floor)(next(values))
        if function in PLACES:
            start, end = map(_month_positions, values)
            return np.trunc((end - start) / PLACES[function]) + 0.0
        return reduce(_OPERATIONS[function], values)

    def _is_in(self, form: forms.In) -> Any:
        tested = self.of(form.operand)
        if isinstance(tested, Texts):
            listed = {each.value for each in form.values}
            passes = [(level in listed) != form.negated for level in tested.levels]
            return np.array([*passes, False]).take(tested.codes)
        found = np.isin(tested, [self.of(each) for each in form.values])
        return ~(found | np.isnan(tested)) if form.negated else found


def _picks_a_constant(form: forms.Case) -> bool:
    results = form.results
    return len(results) < 256 and all(isinstance(e, forms.Number | forms.Null) for e in results)


def _compare_texts(left: Texts, right: Texts, negated: bool) -> NDArray[np.bool_]:
    position = {level: at for at, level in enumerate(left.levels)}
    as_left = np.array([*(position.get(level, -1) for level in right.levels), -1])
    same = left.codes == as_left.take(right.codes)
    return np.asarray((same != negated) & (left.codes >= 0) & (right.codes >= 0))


def _day_numbers(dates: Any) -> Any:
    return (dates.astype("datetime64[D]") - np.datetime64(_EPOCH)) / np.timedelta64(1, "D")


def _month_positions(days: Any) -> Any:
    """The `month_position` of each day, less a constant."""
    cycles = np.floor(days / _DAYS_IN_A_CYCLE)
    within = np.fmax(days - cycles * _DAYS_IN_A_CYCLE, 0).astype(np.intp)  # 0 for NaN.
    return _first_cycle().take(within) + cycles * (400 * PLACES["years_between"])


@cache
def _first_cycle() -> Any:
    """Looking a day up is many times quicker than numpy's conversion to months."""
    calendar = np.arange(_DAYS_IN_A_CYCLE).astype("datetime64[D]")
    months = calendar.astype("datetime64[M]")
    return months.astype(np.int32) * 32 + (calendar - months).astype(np.int32)
