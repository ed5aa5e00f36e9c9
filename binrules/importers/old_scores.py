"""An imported card against the scores that the old system gave."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.data.columns.names import folded
from binrules.data.columns.table import Rows, Table
from binrules.data.open import open_table
from binrules.errors import BinrulesError, DataError, counted, first_lines, listing
from binrules.files import PathLike
from binrules.public import public
from binrules.rules import Derived, FeatureRules, lower, outputs
from binrules.rules.forms import NOT_IN_SEGMENT_ID
from binrules.scoring import Column, Numbers, Texts, clean, evaluate, outcome_positions, read_value
from binrules.spec import Spec
from binrules.spec.fields import plain_number
from binrules.spec.io import as_spec

TOLERANCE = 1e-6

_TOTAL_NAMES = ("score", "total_score", "total_points", "scorecard_points", "old_score")
_POINTS_NAMES = ("{}_points", "{}_score", "points_{}", "score_{}", "scr_{}")
_MOST_ROWS_SHOWN = 10
_MOST_CAUSES = 40
_MOST_VALUES_TRIED = 50
# A few rows with a fault may agree, because a second fault cancels it.
_AGREEMENT_WEIGHT = 6

Steps = NDArray[np.int64]
"""Differences as whole multiples of a step, so that equal ones can be counted."""


@dataclass(frozen=True)
class RowDifference:
    """A row that the two cards score differently. `position` counts from 0."""

    position: int
    place: str
    old_score: float | None
    score: float
    features: tuple[str, ...]

    def __str__(self) -> str:
        old = "none" if self.old_score is None else f"{self.old_score:.10g}"
        features = f", in {listing(self.features)}" if self.features else ""
        return f"{self.place}: old score {old}, new {self.score:.10g}{features}"


@dataclass(frozen=True)
class Cause:
    """Rows to which the old system gave `difference` more points, and the `values` they share.

    `feature` is None where every row differs alike. A cause `is_inferred` if it was worked out
    from total scores; `alternatives` then names the other features that would explain as much.
    """

    feature: str | None
    values: str
    difference: float
    positions: tuple[int, ...]
    is_inferred: bool
    alternatives: tuple[str, ...] = ()

    def __str__(self) -> str:
        amount = f"{abs(self.difference):g} {'more' if self.difference > 0 else 'fewer'}"
        rows = counted(len(self.positions), "row")
        subject = "the base points" if self.feature is None else f"{self.feature!r}, {self.values}"
        said = f"the old system gave {'no' if np.isnan(self.difference) else amount} points"
        others = f" (or else {listing(self.alternatives)})" if self.alternatives else ""
        return f"{subject}: {said} on {rows}{others}"


@dataclass(frozen=True)
class ScoreCheck:
    """How a card's scores compare with the old ones. It is true if all `rows` agree.

    `untested` lists the bins that no row fell in, as pairs of a feature and a label.
    """

    rows: int
    differences: tuple[RowDifference, ...]
    causes: tuple[Cause, ...]
    untested: tuple[tuple[str, str], ...]

    def __bool__(self) -> bool:
        return not self.differences

    @property
    def features(self) -> list[str]:
        """The features that differ."""
        return list(dict.fromkeys(each.feature for each in self.causes if each.feature))

    def __str__(self) -> str:
        lines = list(self._describe_differences())
        if self.untested:
            bins = listing([f"{feature}: {label}" for feature, label in self.untested])
            lines.append(f"No row tests these bins: {bins}.")
        return "\n".join(lines)

    def _describe_differences(self) -> Iterator[str]:
        if not self.differences:
            yield f"The card gives the old score on every row, {self.rows:,} in all."
            return
        yield f"The scores differ on {len(self.differences):,} of {self.rows:,} rows."
        yield from (f"  {line}" for line in first_lines(self.differences, _MOST_ROWS_SHOWN))
        gaps = [
            each.old_score - each.score for each in self.differences if each.old_score is not None
        ]
        are_whole = all((each.old_score or 0) % 1 == 0 for each in self.differences)
        if gaps and are_whole and max(map(abs, gaps)) <= 0.5:
            yield "If the old system rounds its scores, give tolerance (--tolerance 0.5)."
            return
        for is_inferred, title in ((False, "By feature:"), (True, "Inferred from the totals:")):
            if causes := [each for each in self.causes if each.is_inferred == is_inferred]:
                yield title
                yield from (f"  {line}" for line in first_lines(causes, _MOST_CAUSES))
        explained = {position for cause in self.causes for position in cause.positions}
        if rest := sum(each.position not in explained for each in self.differences):
            yield (
                f"No feature explains {rest:,} of them. Give more rows, or each feature's old "
                "points in a column named FEATURE_points."
            )


@public
def check_scores(
    spec: Spec | PathLike, data: Any, *, score: str | None = None, tolerance: float = TOLERANCE
) -> ScoreCheck:
    """Compare a card's scores with those that the old system gave, row by row.

    `data` is a file or a frame with the card's columns and the old scores. A feature's old points
    are compared too if a column such as `age_points` holds them. For the other features, the
    causes of a difference are inferred from the totals.

    - `score` names the column of old scores, if it isn't "score".
    - `tolerance` is the most by which two scores may differ and still agree.

    >>> from binrules.importers import from_table
    >>> spec = from_table({"feature": ["age", "age"], "bin": ["<25", "else"], "points": [1, 9]})
    >>> check = check_scores(spec, {"age": [20, 24, 25, 30, 40], "score": [1, 1, 1, 9, 9]})
    >>> bool(check), [row.position for row in check.differences], check.features
    (False, [2], ['age'])
    """
    spec = as_spec(spec)
    if not 0 <= tolerance < np.inf:
        raise BinrulesError(f"The tolerance is a number of points from 0 up, not {tolerance}.")
    card = lower(spec)
    if not card.has_points:
        raise BinrulesError(f"The spec {card.name!r} has no points, so it has no scores to check.")
    table = open_table(data, card)
    if not table.rows:
        raise DataError("There are no rows to check.")
    inputs = {table.find(each.name) for each in card.inputs}
    spare = {folded(name): name for name in table.names if name not in inputs}
    total = _total_column(table, spare, score)
    spare.pop(folded(total), None)  # `credit_score` isn't also the points of a feature `credit`.
    old = _old_numbers(table, total)
    new = evaluate(card, table, outputs(card, "score"))["score"]
    assert not isinstance(new, Texts)
    differs = ~(np.abs(old - new) <= tolerance)
    step = max(2 * tolerance, TOLERANCE)

    causes: list[Cause] = []
    unexplained, untold = old - new, []
    features = [_ScoredFeature(each, table, card.segment) for each in card.features]
    for feature in features:
        names = (folded(pattern.format(feature.name)) for pattern in _POINTS_NAMES)
        if column := next((spare[name] for name in names if name in spare), None):
            difference = feature.difference_from(_old_numbers(table, column))
            causes += feature.stated_causes(difference, tolerance)
            unexplained = unexplained - np.nan_to_num(difference)
        else:
            untold.append(feature)
    differs[[position for cause in causes for position in cause.positions]] = True
    causes += _inferred_causes(untold, np.where(differs, unexplained, 0), step)

    blamed: dict[int, dict[str, None]] = {
        position: {} for position in np.flatnonzero(differs).tolist()
    }
    for cause in causes:
        for position in cause.positions:
            if cause.feature and position in blamed:
                blamed[position][cause.feature] = None
    differences = tuple(
        RowDifference(
            at,
            table.where(at),
            None if np.isnan(old[at]) else float(old[at]),
            float(new[at]),
            tuple(names),
        )
        for at, names in blamed.items()
    )
    untested = tuple((each.name, label) for each in features for label in each.untested())
    return ScoreCheck(table.rows, differences, tuple(causes), untested)


def _total_column(table: Table, spare: dict[str, str], named: str | None) -> str:
    if named is not None:
        return table.find(named)
    found = [spare[folded(name)] for name in _TOTAL_NAMES if folded(name) in spare]
    if len(found) != 1:
        raise DataError(
            "Name the column of old scores in score (--score COL). Beside the card's own columns, "
            f"the data has {listing(list(spare.values())) or 'none'}."
        )
    return found[0]


def _old_numbers(table: Table, column: str) -> Numbers:
    """Return a column of scores as it stands: a word for missing in the inputs may be a score."""
    numbers = table.read(column, "number")
    assert not isinstance(numbers, Texts)
    return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True)
class _Suspect:
    """Rows that one fault could touch. It gives them one of the `known` differences, if any."""

    feature: str | None
    values: str
    rows: Rows
    known: frozenset[float] = frozenset()
    fewest_rows: int = 2
    """How many rows it takes to show a difference that isn't a known one."""


class _ScoredFeature:
    """A feature with each row's value, bin and points."""

    def __init__(self, rules: FeatureRules, table: Table, segment: Derived | None) -> None:
        self.name, self.outcomes = rules.name, rules.outcomes
        self.positions = outcome_positions(rules, table)
        self._points = np.array([each.points for each in rules.outcomes], float)
        self.points = self._points[self.positions]
        self._is_unused = np.array([each.id == NOT_IN_SEGMENT_ID for each in rules.outcomes])
        # Where there are segments, a tree tests the segment first and then the feature's value.
        value = next((each for each in rules.values if each is not segment), None)
        column: Column = np.full(table.rows, np.nan)
        if value is not None:
            column = clean(read_value(value, table), value.cleaning)
        self._levels = column.levels if isinstance(column, Texts) else None
        self._values = (
            np.where(column.codes < 0, np.nan, column.codes)
            if isinstance(column, Texts)
            else column
        )

    def difference_from(self, old_points: Numbers) -> Numbers:
        """Subtract each row's points from the old ones, which other segments may leave blank."""
        is_blank = np.isnan(old_points) & self._is_unused[self.positions]
        return np.where(is_blank, 0, old_points - self.points)

    def untested(self) -> list[str]:
        reached = {*np.unique(self.positions).tolist(), *np.flatnonzero(self._is_unused).tolist()}
        return [self._label(at) for at in range(len(self.outcomes)) if at not in reached]

    def _label(self, position: int) -> str:
        outcome = self.outcomes[position]
        return outcome.label + (f" of {outcome.segment!r}" if outcome.segment else "")

    def stated_causes(self, difference: Numbers, tolerance: float) -> Iterator[Cause]:
        """Yield a cause for each bin and amount by which the feature's own old points differ."""
        groups: dict[tuple[int, str], list[int]] = {}
        for row in np.flatnonzero(~(np.abs(difference) <= tolerance)).tolist():
            groups.setdefault((self.positions[row], f"{difference[row]:.6f}"), []).append(row)
        for (position, amount), rows in sorted(groups.items(), key=lambda pair: -len(pair[1])):
            is_whole_bin = len(rows) == np.count_nonzero(self.positions == position)
            values = self._describe(position, None if is_whole_bin else np.array(rows))
            yield Cause(self.name, values, float(amount), tuple(rows), is_inferred=False)

    def suspects(self, differs: NDArray[np.bool_]) -> Iterator[_Suspect]:
        """Yield each bin, the values at its ends, and single values, where the rows differ."""
        for position in np.unique(self.positions[differs]).tolist():
            rows = np.flatnonzero(self.positions == position)
            # A value that the old system put in another bin differs by that bin's points.
            known = frozenset((self._points - self._points[position]).tolist())
            yield _Suspect(self.name, self._describe(position), rows, known)
            rows = rows[~np.isnan(self._values[rows])]
            _, ranks, counts = np.unique(
                self._values[rows], return_inverse=True, return_counts=True
            )
            differing = np.bincount(ranks, differs[rows])
            evidence = differing - _AGREEMENT_WEIGHT * (counts - differing)
            is_ordered = self._levels is None
            if is_ordered and len(rows):
                lowest = np.argmax(evidence.cumsum())
                highest = len(counts) - 1 - np.argmax(evidence[::-1].cumsum())
                for part in (rows[ranks <= lowest], rows[ranks >= highest]):
                    is_a_range = np.ptp(self._values[part]) > 0
                    described = self._describe(position, part)
                    yield _Suspect(self.name, described, part, known, 5 if is_a_range else 3)
            # Within a range, one row's value would explain any difference of that row.
            for rank in np.argsort(-evidence, kind="stable")[:_MOST_VALUES_TRIED]:
                if evidence[rank] > is_ordered:
                    part = rows[ranks == rank]
                    yield _Suspect(self.name, self._describe(position, part), part, known, 3)

    def _describe(self, position: int, rows: Rows | None = None) -> str:
        label = f"bin {self._label(position)}"
        values = [] if rows is None else np.unique(self._values[rows]).tolist()
        values = [each for each in values if not np.isnan(each)]
        if not values:
            return label
        if self._levels is not None:
            return f"{listing([self._levels[int(code)] for code in values])} in {label}"
        ends = dict.fromkeys(str(plain_number(each)) for each in (values[0], values[-1]))
        return f"{' to '.join(ends)} in {label}"


def _inferred_causes(
    features: list[_ScoredFeature], unexplained: Numbers, step: float
) -> list[Cause]:
    """Take off, one at a time, the fault that leaves the remaining differences most alike."""
    has_score = np.abs(unexplained) < 2**62 * step
    remaining = np.where(has_score, unexplained, 0)
    causes: list[Cause] = []
    while (
        len(causes) < _MOST_CAUSES and (steps := np.rint(remaining / step).astype(np.int64)).any()
    ):
        # A row without an old score speaks neither for nor against a suspect.
        suspects = [_Suspect(None, "", np.arange(len(steps)))]
        suspects += (
            each for feature in features for each in feature.suspects((steps != 0) | ~has_score)
        )
        counts = Counter(steps[has_score].tolist())
        trials = [
            (gain, amount, suspect, rows)
            for suspect in suspects
            if len(rows := suspect.rows[has_score[suspect.rows]])
            for gain, amount in _trials(suspect, steps[rows], counts, step)
        ]
        if not trials:
            break
        gain, amount, best, rows = max(trials, key=lambda trial: trial[0])
        rivals = (each.feature for alike, _, each, _ in trials if alike == gain)
        others = tuple(dict.fromkeys(name for name in rivals if name and name != best.feature))
        difference = round(float(np.median(remaining[rows][steps[rows] == amount])), 6)
        remaining[rows] -= difference
        causes.append(
            Cause(
                best.feature,
                best.values,
                difference,
                tuple(rows.tolist()),
                True,
                others if best.feature else (),
            )
        )
    # A cause that leaves most of its rows differing has only fitted chance.
    is_settled = np.abs(remaining) <= step
    return [each for each in causes if is_settled[list(each.positions)].mean() >= 0.5]


def _trials(
    suspect: _Suspect, steps: Steps, counts: Counter[int], step: float
) -> Iterator[tuple[tuple[int, bool], int]]:
    """Yield the gain of taking each likely amount off the suspect's rows, with that amount."""
    if np.count_nonzero(steps) < _AGREEMENT_WEIGHT * np.count_nonzero(steps == 0):
        return
    own = Counter(steps.tolist())
    for amount, rows in own.most_common(3):
        is_known = any(abs(amount - each / step) <= 1 for each in suspect.known)
        if amount and 4 * rows >= len(steps) and (is_known or rows >= suspect.fewest_rows):
            after = counts - own + Counter({value - amount: n for value, n in own.items()})
            if (gain := _likeness(after) - _likeness(counts)) > 0:
                yield (gain, is_known or suspect.feature is None), amount


def _likeness(counts: Counter[int]) -> int:
    """Count the pairs of rows that differ by the same amount. Pairs that agree count twice."""
    return sum(count**2 for count in counts.values()) + counts[0] ** 2
