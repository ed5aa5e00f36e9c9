"""The options for fitting bins. Python keywords, recipe keys and flags all derive from these."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    WrapValidator,
    model_validator,
)

from binrules.errors import DataError
from binrules.spec import limits
from binrules.spec.cleaning import SPACE, Cleaning
from binrules.spec.fields import (
    Category,
    Items,
    Model,
    Name,
    NonNegative,
    Number,
    Points,
    Share,
    Text,
)
from binrules.spec.models import Pattern, Wording

Method = Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]
TrendOption = Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]

MOST_CANDIDATES = 100_000
_UNSUPERVISED = ("quantile", "width")
# The options that can name a column's values.
_LISTS, _PLACES = ("special", "groups", "order"), {"missing", "other", "special_to"}
_MIN_ROWS = 30
# On small data the default falls to this share of the rows, but no lower than a handful.
_SMALL_SHARE, _HANDFUL = 0.05, 5


def or_say(expected: str) -> WrapValidator:
    """Make a union fail with one plain message, in place of one for each of its members."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"should be {expected}") from None

    return WrapValidator(validate)


def _as_list(given: Any) -> Any:
    """Take a lone value as a list of one, so that `special = -999` means `[-999]`."""
    return [given] if isinstance(given, str | int | float) else given


def _auto_or_list(given: Any) -> Any:
    return given if isinstance(given, str) and given == "auto" else _as_list(given)


def _no_switch(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Refuse `na=False`, which would otherwise make every 0 missing."""
    if any(isinstance(each, bool) for each in values):
        raise ValueError("lists the texts and numbers that mean missing, and is not true or false")
    return values


def _without_tails(given: Any) -> Any:
    """Drop -inf and inf from the ends of edges that are written as for `pandas.cut`."""
    cuts = _as_list(given)
    if isinstance(cuts, list | tuple):
        return cuts[-math.inf in cuts[:1] : len(cuts) - (math.inf in cuts[-1:])]
    return cuts


def _once_each(values: tuple[Any, ...]) -> tuple[Any, ...]:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f"lists {value!r} twice")
        seen.add(value)
    return values


def _disjoint(groups: Any) -> Any:
    if groups == "auto":
        return groups
    members = groups.values() if isinstance(groups, dict) else groups
    _once_each(tuple(v for each in members for v in (each if isinstance(each, tuple) else [each])))
    return groups


def _ascending(cuts: tuple[float, ...]) -> tuple[float, ...]:
    for low, high in pairwise(cuts):
        if high <= low:
            raise ValueError(f"must ascend, but {high} follows {low}")
    return cuts


def _finite_codes(codes: Any) -> Any:
    if isinstance(codes, dict | list | tuple):
        for each in codes.values() if isinstance(codes, dict) else codes:
            _finite_codes(each)
    elif codes is None or (isinstance(codes, float) and not math.isfinite(codes)):
        raise ValueError(f"{codes} can't be a code: missing values and infinities have their bins")
    return codes


class NamedBin(Model):
    """A regular bin, by its position from 0 or by a value that it holds."""

    as_bin: int | None = Field(None, ge=0)
    as_value: Category | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_way(cls, given: Any) -> Any:
        named = {"as_bin": given} if isinstance(given, int) else given
        if isinstance(named, dict) and sum(each is not None for each in named.values()) != 1:
            raise ValueError("needs as_bin or as_value")
        return named


Placement = Literal["auto", "own", "similar", "riskiest", "neutral"] | NamedBin
CodePlacement = Placement | Literal["missing"]
_PLACEMENTS = "auto, own, similar, riskiest, neutral, {as_bin = k} or {as_value = v}"
Group = Annotated[Items[Category], Field(min_length=1)]
Values = Annotated[Items[Category], BeforeValidator(_as_list), AfterValidator(_once_each)]
Cuts = Annotated[Items[Number], BeforeValidator(_without_tails), AfterValidator(_ascending)]
Groups = Annotated[Items[Annotated[Group, BeforeValidator(_as_list)]], AfterValidator(_disjoint)]
Codes = Annotated[
    Literal["auto"] | Items[Category | Group] | dict[Name, Category | Group],
    or_say("auto, a list of codes, or a table of named lists"),
    BeforeValidator(_finite_codes),
    BeforeValidator(_auto_or_list),
    AfterValidator(_disjoint),
]


class BinOptions(Model):
    """The options for bins. Each applies to all features, or to one under `overrides`."""

    method: Method = Field("optimal", description="How the cuts are chosen.")
    objective: Literal["likelihood", "iv"] = Field(
        "likelihood", description="What the optimal method maximises."
    )
    bin_cost: NonNegative = Field(0.5, description="The log-likelihood that each bin must add.")
    candidates: Annotated[
        Annotated[int, Field(ge=2, le=MOST_CANDIDATES)] | Literal["all", "auto"],
        or_say(f"a count from 2 to {MOST_CANDIDATES:,}, 'all' or 'auto'"),
    ] = Field("auto", description="How many fine bins to start from: a count, all or auto.")
    candidates_from: Literal["quantile", "width", "tree", "mdlp"] = Field(
        "quantile", description="The method that makes the fine bins."
    )

    max_bins: int = Field(
        8, ge=1, le=limits.BINS, description="The most regular bins; 16 for a loss."
    )
    min_bins: int = Field(1, ge=1, le=limits.BINS, description="The fewest regular bins.")
    p_value: Annotated[Number, Field(gt=0, le=1)] | None = Field(
        None, description="Neighbours must differ at this level; 1 is off. For chimerge, 0.05."
    )
    min_share: Share | None = Field(
        None, description="A bin's least share of all rows. By default 0.01, unless it stands out."
    )
    min_rows: NonNegative = Field(
        _MIN_ROWS, description="A bin's fewest rows. The default is lower below 600 rows."
    )
    min_per_class: NonNegative | None = Field(
        None, description="A bin's fewest rows of each class. By default 5, unless it stands out."
    )
    min_expected: NonNegative = Field(0, description="A bin's least expected count of a class.")
    trend: TrendOption = Field(
        "auto", description="The shape of the event rate; monotonic for a loss."
    )
    turn_cost: NonNegative = Field(
        5, description="The log-likelihood that a peak or valley must add under trend auto."
    )
    balance: bool = Field(False, description="Weigh the classes equally in a tree's impurity.")

    cuts: Cuts | None = Field(None, description="Use exactly these cuts.")
    groups: Groups | None = Field(None, description="Use exactly these groups of categories.")
    forced_cuts: Values = Field(
        (), description="Cuts that no merge removes: numbers, or ordered categories to cut after."
    )

    na: Annotated[Values, AfterValidator(_no_switch)] = Field(
        (), description="Values that mean missing. A number matches by value."
    )
    trim: bool = Field(True, description="Ignore the spaces around text.")
    special: Codes = Field(
        "auto", description="Codes with a bin each, or named groups; auto finds them, [] is none."
    )
    special_to: Annotated[
        CodePlacement | dict[Name, CodePlacement],
        or_say(f"missing, {_PLACEMENTS}; or these by group name"),
    ] = Field(
        "own",
        description="Where codes go: as for missing, or to missing; or by group name. "
        "Unless this is given, a code with few rows may join the most similar bin.",
    )
    missing: Annotated[Placement, or_say(_PLACEMENTS)] = Field(
        "auto", description="auto, own, similar, riskiest, neutral, or a bin's position."
    )
    other: Annotated[Placement, or_say(_PLACEMENTS)] = Field(
        "auto", description="Where rare and unseen categories go, as for missing."
    )
    min_category_rows: NonNegative | None = Field(
        None, description="Pool rarer categories, unlisted. By default 0.5% of rows, at most 50."
    )

    @model_validator(mode="before")
    @classmethod
    def _groups_as_cuts(cls, given: Any) -> Any:
        cuts = given.get("cuts") if isinstance(given, dict) else None
        if isinstance(cuts, list | tuple) and any(isinstance(each, list | tuple) for each in cuts):
            return {key: given[key] for key in given if key != "cuts"} | {"groups": cuts}
        return given

    @property
    def is_supervised(self) -> bool:
        return self.method not in _UNSUPERVISED

    @property
    def maximises_iv(self) -> bool:
        return self.method == "optimal" and self.objective == "iv"

    @property
    def finds_codes(self) -> bool:
        """Tell whether codes are looked for. Given `cuts` are exactly the bins, so then none is."""
        return self.special == "auto" and self.cuts is None

    def special_groups(self) -> list[tuple[str | None, tuple[Category, ...], CodePlacement]]:
        """List each group of special codes that was given, with its name and where it goes."""
        codes, to = self.special, self.special_to
        if codes == "auto":
            return []
        named = codes.items() if isinstance(codes, dict) else [(None, each) for each in codes]
        return [
            (
                name,
                each if isinstance(each, tuple) else (each,),
                to.get(name or "", "own") if isinstance(to, dict) else to,
            )
            for name, each in named
        ]

    def settled(self, rows: int | None) -> Self:
        """Return the options with the defaults that depend on the method or the rows filled in."""
        defaults: dict[str, Any] = {}
        if not self.is_supervised:
            defaults = {"min_share": 0, "min_rows": 0, "trend": "none"}
        elif rows is not None:
            defaults = {"min_rows": min(max(int(rows * _SMALL_SHARE), _HANDFUL), _MIN_ROWS)}
        update = {key: defaults[key] for key in defaults.keys() - self.model_fields_set}
        is_sized = "min_rows" in self.model_fields_set or self.min_bins > 1
        if self.min_per_class is None and (is_sized or self.maximises_iv or not self.is_supervised):
            update["min_per_class"] = 0
        if self.p_value is None:
            update["p_value"] = 0.05 if self.method == "chimerge" else 1
        return self.model_copy(update=update)


class _OneBin(Model):
    """One bin, which is named by its place or by a value that it holds."""

    bin: int | str | None = Field(
        None, description='"missing", "other", a special group\'s name, or a position from 0.'
    )
    value: Category | None = Field(None, description="A value or a special code in the bin.")

    @model_validator(mode="after")
    def _is_named_once(self) -> Self:
        if (self.bin is None) == (self.value is None):
            raise ValueError("needs exactly one of 'bin' and 'value'")
        return self


class BinPin(_OneBin):
    """The points that one bin must have."""

    points: Points


class BinReason(_OneBin, Wording):
    """The reason of one bin."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.code is None and self.text is None:
            raise ValueError("needs a 'code' or a 'text'")
        return self


class FeatureOptions(BinOptions):
    """One feature's overrides."""

    description: Text | None = Field(None, description="What the feature means.")
    reason_code: Name | None = Field(None, description="The code of the feature's reason.")
    reason_text: Text | None = Field(None, description="The wording of that reason.")
    bin_reasons: Items[BinReason] = Field(
        (), description="Reasons of single bins, each with a bin or a value, a code and a text."
    )
    pins: Items[BinPin] = Field(
        (), description="Points of single bins, each with a bin or a value, and its points."
    )
    pattern: Pattern | None = Field(
        None, description="Hold the points rising, falling or linear, from the first bin on."
    )
    kind: Literal["numeric", "categorical"] | None = Field(
        None, description="Whether the column is numeric or categorical."
    )
    order: Values = Field((), description="The order of the categories; only neighbours merge.")
    split_by: Name | None = Field(None, description="The column that splits its bins again.")
    split_max_bins: int = Field(
        3, ge=2, le=limits.BINS, description="The most bins at that second level."
    )


class OptionsByFeature(Protocol):
    """The part of a recipe that binning reads."""

    @property
    def overrides(self) -> Mapping[str, FeatureOptions]:
        """The options that were given for single features."""

    def for_feature(self, name: str | None, rows: int | None = None) -> FeatureOptions:
        """Return all the options in force for one feature."""


class BinningError(DataError):
    """The options can't be met on a column. Whoever catches this adds the feature's name."""


def as_cleaned(options: FeatureOptions, cleaning: Cleaning) -> FeatureOptions:
    """Trim each value that the options name, and leave out those that mean missing."""

    def clean(given: Any) -> Any:
        if isinstance(given, dict):
            cleaned = {name: clean(each) for name, each in given.items()}
            return {name: each for name, each in cleaned.items() if each is not None}
        if isinstance(given, tuple):
            return tuple(dict.fromkeys(v for v in map(clean, given) if v is not None)) or None
        if isinstance(given, str):
            return cleaning.text(given)
        return None if given in cleaning.codes else given

    update = {
        key: clean(getattr(options, key)) or () for key in _LISTS if _lists_values(options, key)
    }
    for key in _PLACES & options.model_fields_set:
        update[key] = _trimmed_placement(getattr(options, key), cleaning)
    return options.model_copy(update=update)


def names_values(options: FeatureOptions) -> bool:
    """Tell whether the options have anything for `as_cleaned` to clean."""
    is_placed = bool(_PLACES & options.model_fields_set)
    return is_placed or any(_lists_values(options, key) for key in _LISTS)


def _lists_values(options: FeatureOptions, key: str) -> bool:
    return getattr(options, key) not in (None, (), "auto")


def _trimmed_placement(placement: Any, cleaning: Cleaning) -> Any:
    if isinstance(placement, dict):
        return {name: _trimmed_placement(each, cleaning) for name, each in placement.items()}
    if cleaning.trim and isinstance(placement, NamedBin) and isinstance(placement.as_value, str):
        return NamedBin(as_bin=None, as_value=placement.as_value.strip(SPACE))
    return placement
