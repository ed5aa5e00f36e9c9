"""Bins from a function of some columns, found by trying it on and between the landmarks."""

import math
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from binrules.errors import DataError
from binrules.importers.draft import Draft, Gaps, Node
from binrules.importers.pmml.expressions import Reading, Row
from binrules.importers.pmml.fields import Value
from binrules.spec.fields import plain_number

Result = Hashable
"""What a value earns: an outcome, a `Profile` of a second column, or None if nothing matches."""


@dataclass(frozen=True)
class Cell:
    """A single value, or all numbers strictly between `low` and `high`, and their result."""

    low: float
    high: float
    result: Result

    @property
    def is_point(self) -> bool:
        return self.low == self.high


@dataclass(frozen=True)
class Profile:
    """The result of every value of a column: `cells` for numbers, or else `listed` and `other`."""

    column: str
    missing: Result
    cells: tuple[Cell, ...] = ()
    listed: tuple[tuple[bool | float | str, Result], ...] = ()
    other: Result = None

    def results(self) -> set[Result]:
        rest = [cell.result for cell in self.cells] or [self.other]
        return {self.missing, *rest, *(result for _, result in self.listed)}


def profile_of(
    function: Callable[[Row], Result], name: str, readings: Mapping[str, Reading]
) -> Profile:
    """Return a function's profile over a column. Where it needs another, so do the results."""
    return _profile(function, readings[name], readings, {})


def _profile(
    function: Callable[[Row], Result],
    reading: Reading,
    readings: Mapping[str, Reading],
    fixed: dict[str, Value],
) -> Profile:
    name = reading.column.name

    def result(value: Value) -> Result:
        row = fixed | {name: value}
        asked = Row(row)
        found = function(asked)
        if asked.needed is None:
            return found
        inner = _profile(function, readings[asked.needed], readings, row)
        return inner.missing if len(inner.results()) == 1 else inner

    cleaning = reading.cleaning
    if reading.read_as == "boolean":
        truths = [each for each in (True, False) if each not in cleaning.codes]
        listed = tuple((each, result(float(each))) for each in truths)
        return Profile(name, result(None), listed=listed, other=result(math.pi))
    if reading.read_as == "text":
        # No raw text is left as a landmark that the cleaning would change.
        left = (each for each in reading.landmarks if cleaning.text(str(each)) == each)
        texts = [(each, result(each)) for each in left]
        unlisted = result("\0")  # XML can't hold this text, so no test lists it.
        return _categorical(name, result(None), texts, unlisted)

    cells = []
    for low, high in pairwise([-math.inf, *sorted(map(float, reading.landmarks)), math.inf]):
        inside = math.nextafter(high, low) if low == -math.inf else math.nextafter(low, high)
        if inside < high or high == math.inf:
            cells.append(Cell(low, high, result(inside)))
        if high < math.inf and high not in cleaning.codes:
            cells.append(Cell(high, high, result(high)))
    between = {cell.result for cell in cells if not cell.is_point}
    at_points = {cell.result for cell in cells if cell.is_point}
    if len(between) == 1 and at_points - between:
        (other,) = between
        if other in at_points or not isinstance(other, Profile):
            points = [(cell.low, cell.result) for cell in cells if cell.is_point]
            return _categorical(name, result(None), points, other)
    return Profile(name, result(None), cells=tuple(cells))


def _categorical(
    name: str, missing: Result, listed: Sequence[tuple[float | str, Result]], other: Result
) -> Profile:
    # Only a bin can be split, so `other` needs listed values to share a split with.
    kept = [pair for pair in listed if pair[1] != other or isinstance(other, Profile)]
    return Profile(name, missing, listed=tuple(kept), other=other)


@dataclass(frozen=True)
class BinWriter:
    """Writes profiles as a spec's bins. `outcome` gives the fields of a result that is final."""

    outcome: Callable[[Result], Node]
    readings: dict[str, Reading]
    gaps: Gaps
    draft: Draft

    def split(self, profile: Profile) -> Node:
        """Return the profile as a feature, or as the second level of a bin."""
        name = profile.column
        if profile.cells:
            cells, codes = _without_codes(profile.cells)
            ranges = self.ranges(name, cells)
            results = [result for _, result in ranges]
            if None in results:
                self._report_unmatched(name, "numbers")
            special = [
                {"values": values, **self._policy(name, result, results, "a special code")}
                for result, values in codes.items()
            ]
            bins = [cut | self._bin(result) for cut, result in ranges]
            split: Node = {"kind": "numeric", "bins": bins, "special": special}
        else:
            groups: dict[Result, list[bool | float | str]] = {}
            for value, result in profile.listed:
                groups.setdefault(result, []).append(value)
            results = list(groups)
            bins = [{"values": values, **self._bin(result)} for result, values in groups.items()]
            is_boolean = self.readings[name].read_as == "boolean"
            if profile.other is None and not is_boolean:
                self._report_unmatched(name, "unlisted categories")
            other = self._policy(name, profile.other, results, "unlisted categories")
            split = {"kind": "categorical", "bins": bins, "other": other}
            if None in groups:
                self._report_unmatched(name, "some categories")
        if profile.missing is None:
            self._report_unmatched(name, "missing values")
        missing = self._policy(name, profile.missing, results, "missing values")
        return {"name": name, **split, "missing": missing}

    def ranges(self, name: str, cells: Sequence[Cell]) -> list[tuple[Node, Result]]:
        """Return each run of cells with one result, as its cut and that result."""
        runs = [list(run) for _, run in groupby(self._filled(name, cells), lambda c: c.result)]
        cuts: list[Node] = [
            {"upto" if run[-1].is_point else "below": run[-1].high} for run in runs[:-1]
        ]
        return [(cut, run[0].result) for cut, run in zip([*cuts, {}], runs, strict=True)]

    def _filled(self, name: str, cells: Sequence[Cell]) -> Iterator[Cell]:
        """Yield the cells, with a neighbour's result for those that nothing matches."""
        runs = [list(run) for _, run in groupby(cells, lambda cell: cell.result)]
        problems = []
        for at, run in enumerate(runs):
            result = run[0].result
            if result is None and len(runs) > 1:
                side = "upper" if at == 0 else "lower"
                if run[-1].high == -sys.float_info.max:
                    pass  # binrules starts its lowest band there.
                elif at in (0, len(runs) - 1):
                    self.draft.report(
                        "the PMML gives no result for the lowest or the highest values; here they "
                        "go to the nearest range.",
                        name,
                    )
                elif self.readings[name].column.data_type != "integer" or _holds_integer(run):
                    side = self.gaps.side(name) or ""
                if not side:
                    low, high = plain_number(run[0].low), plain_number(run[-1].high)
                    problems.append(f"at {low}" if low == high else f"from {low} to {high}")
                result = runs[at + 1 if side == "upper" else at - 1][0].result
            yield from (replace(cell, result=result) for cell in run)
        if problems:
            raise DataError(
                f"nothing matches {name!r} {' and '.join(problems)}. Name the neighbouring "
                f"range that takes those values in {Gaps.option(name)}"
            )

    def _bin(self, result: Result) -> Node:
        if isinstance(result, Profile):
            for third in (each for each in result.results() if isinstance(each, Profile)):
                raise DataError(
                    f"its points depend on {third.column!r} as well as on {result.column!r} and "
                    "another, but a bin reads at most two columns"
                )
            return {"split": self.split(result)}
        return {"points": 0} if result is None else self.outcome(result)

    def _policy(self, name: str, result: Result, bins: list[Result], what: str) -> Node:
        if result is not None and result in bins:
            return {"as_bin": bins.index(result)}
        if isinstance(result, Profile):
            raise DataError(
                f"for {what} of {name!r}, the points depend on {result.column!r}, but a spec "
                "splits only a regular bin by a second column"
            )
        return self._bin(result)

    def _report_unmatched(self, name: str, what: str) -> None:
        self.draft.report(f"the PMML gives no score for {what}; here they get 0 points.", name)


def _without_codes(cells: Sequence[Cell]) -> tuple[list[Cell], dict[Result, list[float]]]:
    """Take out the single values that differ from the one range around them."""
    kept, codes = list(cells), dict[Result, list[float]]()
    for at, (before, cell, after) in enumerate(zip(cells, cells[1:], cells[2:], strict=False), 1):
        is_code = cell.is_point and not (before.is_point or after.is_point)
        is_code = is_code and cell.result is not None and not isinstance(cell.result, Profile)
        if is_code and before.result == after.result != cell.result:
            codes.setdefault(cell.result, []).append(cell.low)
            kept[at] = replace(cell, result=before.result)
    return kept, codes


def _holds_integer(run: Sequence[Cell]) -> bool:
    return any(
        cell.low.is_integer() if cell.is_point else math.floor(cell.low) + 1 < cell.high
        for cell in run
    )
