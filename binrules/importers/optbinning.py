"""optbinning's OptimalBinning, BinningProcess and Scorecard, live or exported."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, NonNegativeFloat, model_validator

from binrules.data.columns.adapters import is_missing
from binrules.errors import BinrulesError, DocumentError, listing
from binrules.files import PathLike, is_path
from binrules.importers.base_points import find_base_points, refuse_lost_intercept
from binrules.importers.draft import Draft, Node, Scaling, bins_around, collecting
from binrules.importers.exports import read_json, validated
from binrules.importers.sheet import Sheet, header_with
from binrules.importers.table import from_table
from binrules.public import public
from binrules.spec import Spec
from binrules.spec.consistency import value_type
from binrules.spec.fields import plain

Metric = float | Literal["empirical"]

_HOW_TO_EXPORT = (
    "For each fitted OptimalBinning (in a BinningProcess, get_binned_variable(name)), call "
    "json.dump(binning.to_dict(), file, default=lambda value: value.tolist()), since to_json() "
    "fails on an integer column. On a Scorecard, call table().to_csv(path)."
)
_METRICS = ("metric_missing", "metric_special")

_Value = str | bool | float | None


class Variable(BaseModel):
    """A fitted OptimalBinning, with the fields of its `to_dict()`."""

    model_config = ConfigDict(defer_build=True)

    name: str
    dtype: Literal["numerical", "categorical"]
    splits: list[FiniteFloat]
    n_nonevent: list[NonNegativeFloat]
    n_event: list[NonNegativeFloat]
    special_codes: list[_Value] | dict[Any, list[_Value] | _Value] | None = None
    categories: list[_Value | list[_Value]] | None = None
    cat_others: list[_Value] | None = None
    user_splits: list[Any] | None = None

    # What `to_dict()` leaves out.
    metric_missing: FiniteFloat | Literal["empirical"] = 0
    metric_special: FiniteFloat | Literal["empirical"] = 0
    cat_unknown: int | FiniteFloat | str | None = None
    # `Scorecard.score` takes an int in binning_transform_params for a row of the table.
    score_rows: dict[str, int] = {}

    @classmethod
    def read(cls, export: Mapping[str, Any], how_to_export: str, **unstored: Any) -> Self:
        if export.get("name") == "":
            raise BinrulesError(
                "This OptimalBinning has no name, so its column is unknown. "
                'Fit it with name="column", or set "name" in its export.'
            )
        subject = f"optbinning's export of {export.get('name', 'a variable')!r}"
        variable: Self = validated(cls, plain({**export, **unstored}), subject, how_to_export)
        return variable

    @model_validator(mode="after")
    def _has_a_count_for_each_row(self) -> Self:
        if not len(self.n_event) == len(self.n_nonevent) == self.rows:
            raise ValueError(f"n_event and n_nonevent should have {self.rows} counts each")
        return self

    @cached_property
    def groups(self) -> list[list[_Value]]:
        """Return the categories of each bin.

        A split is the next bin's first category or, with user_splits, this bin's last group.
        """
        by_user = self.user_splits is not None
        ends = [math.ceil(split) for split in self.splits]
        find = bisect_left if by_user else bisect_right
        groups: list[list[_Value]] = [[] for _ in range(len(ends) + 1)]
        for position, category in enumerate(self.categories or ()):
            groups[find(ends, position)] += _listed(category)
        if by_user:
            groups.pop()
        return [*groups, self.cat_others] if self.cat_others else groups

    @cached_property
    def special(self) -> list[tuple[str | None, list[_Value]]]:
        if isinstance(self.special_codes, dict):
            return [(str(name), _listed(codes)) for name, codes in self.special_codes.items()]
        return [(None, self.special_codes or [])]

    @property
    def bins(self) -> int:
        return len(self.splits) + 1 if self.dtype == "numerical" else len(self.groups)

    @property
    def rows(self) -> int:
        return self.bins + len(self.special) + 1

    @cached_property
    def woe(self) -> list[float]:
        woe = list(map(self._woe, self.n_nonevent, self.n_event))
        if self.metric_special != "empirical":
            woe[self.bins : -1] = [self.metric_special] * len(self.special)
        if self.metric_missing != "empirical":
            woe[-1] = self.metric_missing
        return woe

    def has_rows(self, labels: Sequence[str]) -> bool:
        """Tell whether these could be the labels of this variable's table, rounding aside."""
        last = [*(name or "Special" for name, _ in self.special), "Missing"]
        if list(labels[self.bins :]) != last:
            return False
        cuts = self.splits if self.dtype == "numerical" else []
        shown = (label.rstrip(")").rpartition(" ")[2] for label in labels)
        return all(
            text == f"{cut:.{len(text.partition('.')[2])}f}"
            for cut, text in zip(cuts, shown, strict=False)
        )

    def feature(self, points: Sequence[float] | None, draft: Draft) -> Node:
        def outcome(woe: float, row: int) -> Node:
            if points is None:
                return {"woe": woe}
            if not -self.rows <= row < self.rows:
                raise BinrulesError(f"optbinning can't score {self.name!r}: it has no row {row}.")
            return {"woe": woe, "points": points[row]}

        def policy(row: int, metric: str) -> Node:
            if points is None or metric not in self.score_rows:
                return outcome(self.woe[row], row)
            note = f"Scorecard.score reads this variable's {metric} as a row of its table."
            return {**outcome(self.woe[row], self.score_rows[metric]), "note": note}

        regular = [outcome(self.woe[row], row) for row in range(self.bins)]
        codes = self._usable_codes(draft)
        feature: Node = {
            "name": self.name,
            "special": [
                {"name": name, "values": values, **policy(self.bins + at, "metric_special")}
                for at, ((name, _), values) in enumerate(zip(self.special, codes, strict=True))
                if values
            ],
            "missing": policy(-1, "metric_missing"),
        }
        if self.dtype == "numerical":
            return feature | {"kind": "numeric", "bins": bins_around(self.splits, regular)}

        taken = {code for values in codes for code in values}
        groups = [[v for v in each if v not in taken and not is_missing(v)] for each in self.groups]
        other = outcome(self._unknown_woe(draft), -1)
        if points is not None and isinstance(self.cat_unknown, int):
            other = outcome(other["woe"], self.cat_unknown)
        elif points is not None:
            other["note"] = "optbinning gives an unseen category the points of Missing."
        bins = [{"values": v, **each} for v, each in zip(groups, regular, strict=True) if v]
        return feature | {"kind": "categorical", "bins": bins, "other": other}

    def _usable_codes(self, draft: Draft) -> list[list[_Value]]:
        """Return each special group's codes that have the column's type.

        A BinningProcess gives every column every code. The last group that lists a code takes it.
        """
        listed = next((group[0] for group in self.groups if group), "")
        wanted = "number" if self.dtype == "numerical" else value_type(listed)
        holders = {code: at for at, (_, codes) in enumerate(self.special) for code in codes}
        usable: list[list[_Value]] = [[] for _ in self.special]
        for code, at in holders.items():
            if is_missing(code):
                continue
            if code in (math.inf, -math.inf):
                draft.report("infinity can't be a special code; it gets an outer bin.", self.name)
            elif value_type(code) == wanted:
                usable[at].append(code)
        for row, codes in enumerate(usable, self.bins):
            if not codes and self.n_event[row] + self.n_nonevent[row]:
                draft.report("special codes of another type than the column are lost.", self.name)
        return usable

    def _woe(self, goods: float, bads: float) -> float:
        if goods <= 0 or bads <= 0:
            return 0
        return math.log(goods * sum(self.n_event) / (bads * sum(self.n_nonevent)))

    def _unknown_woe(self, draft: Draft) -> float:
        """Return the WOE of an unseen category.

        Unless a metric is empirical, optbinning sets all bads against the regular bins' rows.
        """
        if isinstance(self.cat_unknown, int | float):
            return self.cat_unknown
        if "empirical" in (self.metric_missing, self.metric_special):
            return 0
        rows = sum(self.n_event[: self.bins]) + sum(self.n_nonevent[: self.bins])
        bads = sum(self.n_event)
        if rows <= bads:
            draft.report("optbinning has no WOE for an unseen category; it is 0 here.", self.name)
        return self._woe(rows - bads, bads)


def _listed(values: _Value | list[_Value]) -> list[_Value]:
    return values if isinstance(values, list) else [values]


@public
def from_optbinning(
    source: Any = None,
    card: PathLike | Any = None,
    *,
    special: Collection[str] = (),
    metric_missing: Metric | None = None,
    metric_special: Metric | None = None,
    base_points: float | None = None,
    scaling: Scaling = None,
    name: str = "card",
) -> Spec:
    """Import a fitted OptimalBinning, BinningProcess or Scorecard.

    `source` may also be what `to_dict()` or `to_json()` gave, or a list of those. Then `card` is
    `Scorecard.table()`, as a frame or a file. The card alone will do, but its cuts are rounded.

    - `special` lists the special codes, for the card alone: "-9,-8", "FEATURE=-9,-8" or "none".
    - `metric_missing` and `metric_special` are those that you give to optbinning's `transform`.
      A live Scorecard knows its own.
    - `base_points` is the `intercept_` of an exported Scorecard.
    - `scaling` holds the card's `pdo`, `base_score` and `base_odds`, which give probabilities.
    - `name` is the spec's.

    >>> import binrules
    >>> bins = {"name": "age", "dtype": "numerical", "splits": [29.5]}
    >>> bins |= {"n_nonevent": [10, 30, 0, 0], "n_event": [5, 5, 0, 0]}
    >>> labels = ["(-inf, 29.50)", "[29.50, inf)", "Special", "Missing"]
    >>> card = {"Variable": ["age"] * 4, "Bin": labels, "Points": [62, 74, 70, 70]}
    >>> binrules.score(from_optbinning(bins, card), {"age": [29, 29.5, None]}).tolist()
    [62, 74, 70]
    """
    if source is None or _is_table(source):
        if (source is None) == (card is None):
            raise BinrulesError(f"Give optbinning's bins, its table or both. {_HOW_TO_EXPORT}")
        table = card if source is None else source
        return from_table(
            table, special=special, base_points=base_points, scaling=scaling, name=name
        )
    if special:
        raise BinrulesError("The bins hold the special codes, so leave out special (--special).")
    draft = Draft("optbinning")
    given = zip(_METRICS, (metric_missing, metric_special), strict=True)
    metrics = {key: value for key, value in given if value is not None}
    if _is_a(source, "Scorecard"):
        card = _fitted(source).table()
        metrics = {key: getattr(source, f"_{key}") for key in _METRICS} | metrics
        variables = list(_variables(source.binning_process_, metrics))
        scaling = scaling or _scaling(source, variables)
        base_points = plain(source.intercept_) if base_points is None else base_points
        if scaling is None:
            draft.report(
                "This card's points have no pdo scale on which more points mean less risk. The "
                "points are kept, but the spec gives no probability; don't add reason codes."
            )
    else:
        variables = list(_variables(source, metrics))

    points: dict[str, list[float]] = {}
    if card is not None:
        sheet = Sheet(card, _HOW_TO_EXPORT, header_with("Variable", "Bin", "Points"))
        base_points = find_base_points(sheet, None, base_points, draft)
        points = _points(sheet, variables, base_points)
    for variable in variables:
        if card is None or variable.name in points:
            draft.add_from_tool(variable.feature(points.get(variable.name), draft))
    return draft.finish(name, scaling, base_points)


def _is_table(source: Any) -> bool:
    """Tell whether what was given in the place of the bins is the card's table."""
    if is_path(source):
        return Path(source).suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods")
    return hasattr(source, "columns")


def _variables(source: Any, metrics: Node) -> Iterator[Variable]:
    if _is_a(source, "BinningProcess"):
        for name in _fitted(source).get_support(names=True):
            own = (source.binning_transform_params or {}).get(name, {})
            yield _live(source.get_binned_variable(str(name)), str(name), metrics, own)
    elif _is_a(source, "OptimalBinning"):
        yield _live(source, source.name, metrics, {})
    elif is_path(source):
        yield from _variables(read_json(source, _HOW_TO_EXPORT), metrics)
    elif isinstance(source, Mapping):
        yield Variable.read(source, _HOW_TO_EXPORT, **metrics)
    elif isinstance(source, list | tuple):
        for each in source:
            yield from _variables(each, metrics)
    else:
        raise BinrulesError(
            f"Can't import a {type(source).__name__} from optbinning. Give an OptimalBinning, a "
            f"BinningProcess or a Scorecard, or their exports. {_HOW_TO_EXPORT}"
        )


def _live(binning: Any, name: str, metrics: Node, own: Node) -> Variable:
    if type(binning).__name__ != "OptimalBinning":
        raise BinrulesError(
            f"{name!r} is binned by {type(binning).__name__}. Only OptimalBinning, "
            "with one column and a binary target, can be imported."
        )
    own = {key: own[key] for key in _METRICS if key in own}
    # What `to_dict()` gives, read from its source since older releases lack that method.
    table = vars(_fitted(binning).binning_table)
    return Variable.read(
        {key: table[key] for key in Variable.model_fields if key in table} | {"name": name},
        _HOW_TO_EXPORT,
        cat_unknown=binning.cat_unknown,
        score_rows={key: value for key, value in own.items() if isinstance(value, int)},
        **metrics | own,
    )


def _is_a(source: object, class_name: str) -> bool:
    return any(each.__name__ == class_name for each in type(source).__mro__)


def _fitted(owner: Any) -> Any:
    if not getattr(owner, "_is_fitted", True):
        raise BinrulesError(f"The {type(owner).__name__} is not fitted. Fit it, then import it.")
    return owner


def _points(
    sheet: Sheet, variables: Sequence[Variable], base_points: float | None
) -> dict[str, list[float]]:
    """Return each variable's points by position, since the table's labels are rounded."""
    points: dict[str, list[float]] = {}
    labels: dict[str, list[str]] = {}
    for name, label, value in zip(
        sheet.feature_names("Variable"), sheet.texts("Bin"), sheet.numbers("Points"), strict=True
    ):
        points.setdefault(name, []).append(value)
        labels.setdefault(name, []).append(label)
    by_name = {variable.name: variable for variable in variables}
    problems = []
    if absent := [name for name in points if name not in by_name]:
        problems.append(
            f"it has {listing(absent)}, but no bins were given for them. {_HOW_TO_EXPORT}"
        )
    for name, rows in labels.items():
        if name in by_name and not by_name[name].has_rows(rows):
            problems.append(
                f"the card's rows for {name!r} don't match its bins. Export both from the same "
                "Scorecard (its binning_process_), and keep the rows in order."
            )
    with collecting(problems):
        refuse_lost_intercept(list(points.values()), base_points)
    if problems:
        raise DocumentError(sheet.title, problems)
    return points


def _scaling(scorecard: Any, variables: Sequence[Variable]) -> Scaling:
    """Return the pdo scale of a live Scorecard, if it has one."""
    chosen = scorecard.scaling_method_params
    if scorecard.scaling_method is None or scorecard.reverse_scorecard:
        return None
    if scorecard.scaling_method == "pdo_odds":
        return {
            "pdo": chosen["pdo"],
            "base_score": chosen["scorecard_points"],
            "base_odds": chosen["odds"],
        }
    # min_max stretches the reachable log-odds over the range of scores, which implies a pdo.
    model = scorecard.estimator_
    lowest = highest = float(sum(plain(getattr(model, "intercept_", [0]))))
    for variable, coefficient in zip(variables, plain(model.coef_.ravel()), strict=True):
        log_odds = [coefficient * woe for woe in variable.woe]
        lowest, highest = lowest + min(log_odds), highest + max(log_odds)
    slope = (chosen["max"] - chosen["min"]) / (highest - lowest)
    even_odds = chosen["max"] + slope * lowest
    return {"pdo": slope * math.log(2), "base_score": even_odds, "base_odds": 1}
