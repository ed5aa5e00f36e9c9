"""The options that turn bins into a card: selection, points, scaling and the holdout."""

import datetime
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from binrules.errors import DocumentError
from binrules.spec import Spec, limits
from binrules.spec.fields import Items, Model, Name, Number, Points, Share, plain_number
from binrules.spec.paths import describe


def _iso_day(value: object) -> str:
    try:
        return datetime.datetime.fromisoformat(str(value)).date().isoformat()
    except ValueError:
        raise ValueError("must be a date such as 2024-01-31") from None


Day = Annotated[str, BeforeValidator(_iso_day)]

NO_HOLDOUT = dict.fromkeys(["test_share", "test_from", "date_column"])


class CardOptions(Model):
    """The options for points. Each has the same name in Python, in a recipe and as a flag."""

    force: Items[Name] = Field(default=(), description="Features that selection may not drop.")
    max_missing: Share | None = Field(
        default=None,
        description="Drop a feature missing more often. By default 0.99, unless it stands out.",
    )
    min_iv: Number | None = Field(
        default=None,
        ge=0,
        description="Drop a feature with a lower IV. By default 0.02, less on big data.",
    )
    max_correlation: Share = Field(
        default=0.95, description="Of two features whose WOE correlates more, drop the weaker."
    )
    max_vif: Number = Field(
        default=10, ge=0, description="Drop features until no VIF is higher; 0 is off."
    )
    stepwise: Literal["auto", "none", "forward", "backward", "both"] = Field(
        default="auto",
        description="Stepwise selection. auto drops a coefficient below its standard error.",
    )
    stepwise_p_value: Number | None = Field(
        default=None, gt=0, lt=1, description="Needed to enter or stay: 0.05, or 0.32 for auto."
    )
    max_features: int | None = Field(
        default=None, ge=1, description="Find the best card of at most this many features."
    )
    leak_iv: Number | None = Field(
        default=None, ge=0, description="Flag a leak by an IV above this instead; 0 flags none."
    )

    points: Literal["woe", "joint"] = Field(
        default="woe", description="Points in proportion to WOE, or refitted together bin by bin."
    )
    shrinkage: Number = Field(
        default=1,
        ge=1e-3,
        le=1e9,
        description="How strongly joint points are held to the WOE solution.",
    )

    pdo: Number = Field(default=20, ge=1e-6, le=1e6, description="Points that double the odds.")
    base_score: Points = Field(default=600, description="The score that means the base odds.")
    base_odds: Number = Field(
        default=50, ge=1e-9, le=1e9, description="Goods to one bad at that score."
    )
    decimals: int = Field(default=0, ge=0, le=9, description="Decimal places in points.")
    base_points: Literal["separate", "spread"] = Field(
        default="separate",
        description="Keep the base points apart, or spread them over the features.",
    )
    population_rate: Number | None = Field(
        default=None, gt=0, lt=1, description="The true event rate, if the data oversamples events."
    )
    bands: Items[str | int | float] = Field(
        default=(),
        description="Names with the cut-offs between them: decline,540,refer,580,approve.",
    )
    reasons: int = Field(
        default=4, ge=0, le=limits.REASONS, description="Reason codes for each row."
    )
    reason_baseline: Literal["average", "cutoff", "best"] = Field(
        default="average",
        description="Points are lost against all applicants, those at a cut-off, or the best bin.",
    )
    reason_cutoff: Points | None = Field(
        default=None, description="The lowest passing score. It makes the baseline 'cutoff'."
    )

    test_share: Number | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="Hold out this share: at random, or the latest by date.",
    )
    date_column: Name | None = Field(
        default=None, description="The dates for a holdout out of time."
    )
    test_from: Day | None = Field(default=None, description="Hold out the rows from this date on.")

    @field_validator("bands", mode="before")
    @classmethod
    def _names_and_cut_offs(cls, given: Any) -> Any:
        parts = [part.strip() for part in given.split(",")] if isinstance(given, str) else given
        if not isinstance(parts, Sequence) or not parts:
            return parts
        form = "must alternate names and rising cut-offs, as in decline,540,refer,580,approve"
        try:
            names, cuts = [str(name) for name in parts[::2]], [float(cut) for cut in parts[1::2]]
        except (TypeError, ValueError):
            raise ValueError(form) from None
        rising = all(low < high for low, high in pairwise([-math.inf, *cuts, math.inf]))
        if len(names) == len(cuts) or not rising or not all(names):
            raise ValueError(form)
        if len(set(names)) < len(names):
            raise ValueError("must give each band a name of its own")
        alternating: list[str | float] = list(parts)
        alternating[::2], alternating[1::2] = names, cuts
        return tuple(alternating)

    @field_validator("bands")
    @classmethod
    def _plain_cut_offs(cls, parts: tuple[str | float, ...]) -> tuple[str | float, ...]:
        return tuple(part if isinstance(part, str) else plain_number(part) for part in parts)

    @model_validator(mode="before")
    @classmethod
    def _baseline_of_a_cutoff(cls, given: Any) -> Any:
        has_cutoff = isinstance(given, dict) and given.get("reason_cutoff") is not None
        return {"reason_baseline": "cutoff", **given} if has_cutoff else given

    @model_validator(mode="after")
    def _cutoff_of_a_baseline(self) -> Self:
        if self.reason_baseline == "cutoff" and self.reason_cutoff is None:
            raise ValueError("the baseline 'cutoff' needs reason_cutoff, the lowest passing score")
        if self.reason_baseline != "cutoff" and self.reason_cutoff is not None:
            raise ValueError(f"reason_cutoff has no use with the baseline {self.reason_baseline!r}")
        return self

    @model_validator(mode="after")
    def _room_for_the_forced(self) -> Self:
        if self.max_features and (forced := len(set(self.force))) > self.max_features:
            raise ValueError(
                f"{forced} features are forced, but max_features is {self.max_features}"
            )
        return self

    @model_validator(mode="after")
    def _one_holdout(self) -> Self:
        if self.test_from and self.test_share:
            raise ValueError("give test_from or test_share, not both")
        if self.test_from and not self.date_column:
            raise ValueError("test_from needs date_column, the column that holds the dates")
        if self.date_column and not (self.test_from or self.test_share):
            raise ValueError("date_column needs test_from or test_share, to say what to hold out")
        return self


def stored_options(spec: Spec, **overrides: Any) -> CardOptions:
    """Return the options that a spec was fitted with, as its scale, bands and reasons stand."""
    recorded = spec.fit_options
    given: dict[str, Any] = {k: v for k, v in recorded.items() if k in CardOptions.model_fields}
    names = {feature.name for feature in spec.features}
    given["force"] = [name for name in given.get("force", ()) if name in names]
    if spec.scaling:
        given |= spec.scaling.model_dump() | {"bands": ()}  # The spec's own bands then stay.
        count = spec.reasons.count if spec.reasons else 0
        asked = given.get("reasons", CardOptions().reasons)
        if not min(asked, len(names)) <= count <= asked:  # It was changed by hand.
            given["reasons"] = count
    if spec.reasons:
        given |= {"reason_baseline": spec.reasons.baseline, "reason_cutoff": spec.reasons.cutoff}
    if overrides.get("reason_cutoff") is not None:
        given["reason_baseline"] = "cutoff"
    elif overrides.get("reason_baseline", "cutoff") != "cutoff":
        given["reason_cutoff"] = None
    if not overrides.keys().isdisjoint(NO_HOLDOUT):
        given |= NO_HOLDOUT
    given |= overrides
    try:
        return CardOptions.model_validate(given)
    except ValidationError as error:
        raise DocumentError("The set of options", describe(error, given)) from None
