"""The estimators' parameters. None leaves an option to the recipe or to its default.

Written by `python -m tools.update_api` from the declarations of the options. Don't edit it.
"""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from binrules.files import PathLike
from binrules.fitting.recipe import Recipe


@dataclass(kw_only=True, repr=False, eq=False)
class BinningParameters:
    """
    Common options:
        event: The label or labels that mean bad.
        features: Fit only these columns.
        exclude: Leave these columns out.
        max_bins: The most regular bins; 16 for a loss. [default: 8]
        min_share: A bin's least share of all rows. By default 0.01, unless it stands out.
        trend: The shape of the event rate; monotonic for a loss. One of: auto, monotonic,
            ascending, descending, peak, valley, none. [default: auto]
        special: Codes with a bin each, or named groups; auto finds them, [] is none. [default:
            auto]

    Rows and columns:
        non_event: The label or labels that mean good. Any other label is left out.
        weights_are_counts: A weight of 3 means three equal rows.
        where: Conditions that a row must meet, each a step of the waterfall.
        categorical: Columns whose numbers are categories.
        stable_by: A column of dates or segments, over which bins and effects must hold.
        stable_period: Groups those dates. By default, into at most 12 periods.
        sample: Fit bins on this many random rows.
        seed: Seeds every random choice. [default: 0]

    The spec:
        name: The spec's name. [default: scorecard]
        description: The spec's description.

    Choosing cuts:
        method: How the cuts are chosen. One of: optimal, chimerge, ks, tree, mdlp, quantile,
            width. [default: optimal]
        objective: What the optimal method maximises. One of: likelihood, iv. [default:
            likelihood]
        bin_cost: The log-likelihood that each bin must add. [default: 0.5]
        candidates: How many fine bins to start from: a count, all or auto. [default: auto]
        candidates_from: The method that makes the fine bins. One of: quantile, width, tree,
            mdlp. [default: quantile]

    Limits on bins:
        min_bins: The fewest regular bins. [default: 1]
        p_value: Neighbours must differ at this level; 1 is off. For chimerge, 0.05.
        min_rows: A bin's fewest rows. The default is lower below 600 rows. [default: 30]
        min_per_class: A bin's fewest rows of each class. By default 5, unless it stands out.
        min_expected: A bin's least expected count of a class. [default: 0]
        turn_cost: The log-likelihood that a peak or valley must add under trend auto. [default:
            5]
        balance: Weigh the classes equally in a tree's impurity.

    Your own cuts and groups:
        cuts: Use exactly these cuts.
        groups: Use exactly these groups of categories.
        forced_cuts: Cuts that no merge removes: numbers, or ordered categories to cut after.

    Missing, special and rare values:
        na: Values that mean missing. A number matches by value.
        trim: Ignore the spaces around text. [default: True]
        special_to: Where codes go: as for missing, or to missing; or by group name. Unless this
            is given, a code with few rows may join the most similar bin. [default: own]
        missing: auto, own, similar, riskiest, neutral, or a bin's position. [default: auto]
        other: Where rare and unseen categories go, as for missing. [default: auto]
        min_category_rows: Pool rarer categories, unlisted. By default 0.5% of rows, at most 50.

    Formulas, policy and segments:
        derived: Formulas by name, to fit like columns.
        policy: Rules, each with when, decision, code and text. The first true one decides.
        segments: Cards on one scale, each with a name, a when (but the last) and its options.

    Overrides and gates:
        overrides: Each feature's own options, by its name.
        gates: Quality limits that `check` holds the spec to.
        documentation: Texts for the report, such as the purpose and the definition of bad.
    """

    output: Literal["woe", "bin", "onehot"] = "woe"
    recipe: Recipe | PathLike | None = None
    event: bool | float | str | Iterable[bool | float | str] | None = None
    non_event: bool | float | str | Iterable[bool | float | str] | None = None
    weights_are_counts: bool | None = None
    where: str | Iterable[str] | None = None
    features: str | Iterable[str] | None = None
    exclude: str | Iterable[str] | None = None
    categorical: str | Iterable[str] | None = None
    stable_by: str | None = None
    stable_period: Literal["day", "week", "month", "quarter", "year"] | None = None
    sample: int | None = None
    seed: int | None = None
    name: str | None = None
    description: Mapping[str, str] | str | None = None
    method: (
        Mapping[str, Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]]
        | Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]
        | None
    ) = None
    objective: Mapping[str, Literal["likelihood", "iv"]] | Literal["likelihood", "iv"] | None = None
    bin_cost: Mapping[str, float] | float | None = None
    candidates: Mapping[str, int | Literal["all", "auto"]] | int | Literal["all", "auto"] | None = (
        None
    )
    candidates_from: (
        Mapping[str, Literal["quantile", "width", "tree", "mdlp"]]
        | Literal["quantile", "width", "tree", "mdlp"]
        | None
    ) = None
    max_bins: Mapping[str, int] | int | None = None
    min_bins: Mapping[str, int] | int | None = None
    p_value: Mapping[str, float] | float | None = None
    min_share: Mapping[str, float] | float | None = None
    min_rows: Mapping[str, float] | float | None = None
    min_per_class: Mapping[str, float] | float | None = None
    min_expected: Mapping[str, float] | float | None = None
    trend: (
        Mapping[
            str, Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        ]
        | Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        | None
    ) = None
    turn_cost: Mapping[str, float] | float | None = None
    balance: Mapping[str, bool] | bool | None = None
    cuts: Mapping[str, float | Iterable[Any]] | float | Iterable[Any] | None = None
    groups: (
        Mapping[
            str,
            bool
            | float
            | str
            | Iterable[bool | float | str]
            | Iterable[bool | float | str | Iterable[bool | float | str]],
        ]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | Iterable[bool | float | str | Iterable[bool | float | str]]
        | None
    ) = None
    forced_cuts: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    ) = None
    na: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    ) = None
    trim: Mapping[str, bool] | bool | None = None
    special: (
        Literal["auto"]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | Iterable[bool | float | str | Iterable[bool | float | str]]
        | Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | None
    ) = None
    special_to: (
        Literal["auto", "own", "similar", "riskiest", "neutral"]
        | int
        | Mapping[str, Any]
        | Literal["missing"]
        | Mapping[
            str,
            Literal["auto", "own", "similar", "riskiest", "neutral"]
            | int
            | Mapping[str, Any]
            | Literal["missing"],
        ]
        | None
    ) = None
    missing: (
        Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    ) = None
    other: (
        Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    ) = None
    min_category_rows: Mapping[str, float] | float | None = None
    derived: Mapping[str, str] | None = None
    policy: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None
    segments: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None
    overrides: Mapping[str, Mapping[str, Any]] | None = None
    gates: Mapping[str, Any] | None = None
    documentation: Mapping[str, Any] | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class ScorecardParameters:
    """
    Common options:
        event: The label or labels that mean bad.
        features: Fit only these columns.
        exclude: Leave these columns out.
        max_bins: The most regular bins; 16 for a loss. [default: 8]
        min_share: A bin's least share of all rows. By default 0.01, unless it stands out.
        trend: The shape of the event rate; monotonic for a loss. One of: auto, monotonic,
            ascending, descending, peak, valley, none. [default: auto]
        special: Codes with a bin each, or named groups; auto finds them, [] is none. [default:
            auto]
        test_share: Hold out this share: at random, or the latest by date.

    Rows and columns:
        non_event: The label or labels that mean good. Any other label is left out.
        weights_are_counts: A weight of 3 means three equal rows.
        where: Conditions that a row must meet, each a step of the waterfall.
        categorical: Columns whose numbers are categories.
        stable_by: A column of dates or segments, over which bins and effects must hold.
        stable_period: Groups those dates. By default, into at most 12 periods.
        sample: Fit bins on this many random rows.
        seed: Seeds every random choice. [default: 0]

    The spec:
        name: The spec's name. [default: scorecard]
        description: The spec's description.

    Choosing cuts:
        method: How the cuts are chosen. One of: optimal, chimerge, ks, tree, mdlp, quantile,
            width. [default: optimal]
        objective: What the optimal method maximises. One of: likelihood, iv. [default:
            likelihood]
        bin_cost: The log-likelihood that each bin must add. [default: 0.5]
        candidates: How many fine bins to start from: a count, all or auto. [default: auto]
        candidates_from: The method that makes the fine bins. One of: quantile, width, tree,
            mdlp. [default: quantile]

    Limits on bins:
        min_bins: The fewest regular bins. [default: 1]
        p_value: Neighbours must differ at this level; 1 is off. For chimerge, 0.05.
        min_rows: A bin's fewest rows. The default is lower below 600 rows. [default: 30]
        min_per_class: A bin's fewest rows of each class. By default 5, unless it stands out.
        min_expected: A bin's least expected count of a class. [default: 0]
        turn_cost: The log-likelihood that a peak or valley must add under trend auto. [default:
            5]
        balance: Weigh the classes equally in a tree's impurity.

    Your own cuts and groups:
        cuts: Use exactly these cuts.
        groups: Use exactly these groups of categories.
        forced_cuts: Cuts that no merge removes: numbers, or ordered categories to cut after.

    Missing, special and rare values:
        na: Values that mean missing. A number matches by value.
        trim: Ignore the spaces around text. [default: True]
        special_to: Where codes go: as for missing, or to missing; or by group name. Unless this
            is given, a code with few rows may join the most similar bin. [default: own]
        missing: auto, own, similar, riskiest, neutral, or a bin's position. [default: auto]
        other: Where rare and unseen categories go, as for missing. [default: auto]
        min_category_rows: Pool rarer categories, unlisted. By default 0.5% of rows, at most 50.

    Selecting features:
        force: Features that selection may not drop.
        max_missing: Drop a feature missing more often. By default 0.99, unless it stands out.
        min_iv: Drop a feature with a lower IV. By default 0.02, less on big data.
        max_correlation: Of two features whose WOE correlates more, drop the weaker. [default:
            0.95]
        max_vif: Drop features until no VIF is higher; 0 is off. [default: 10]
        stepwise: Stepwise selection. auto drops a coefficient below its standard error. One of:
            auto, none, forward, backward, both. [default: auto]
        stepwise_p_value: Needed to enter or stay: 0.05, or 0.32 for auto.
        max_features: Find the best card of at most this many features.
        leak_iv: Flag a leak by an IV above this instead; 0 flags none.
        pairs: Add at most this many two-level features for interactions; auto is 4. [default:
            0]

    Points and scale:
        points: Points in proportion to WOE, or refitted together bin by bin. One of: woe,
            joint. [default: woe]
        shrinkage: How strongly joint points are held to the WOE solution. [default: 1]
        pdo: Points that double the odds. [default: 20]
        base_score: The score that means the base odds. [default: 600]
        base_odds: Goods to one bad at that score. [default: 50]
        decimals: Decimal places in points. [default: 0]
        base_points: Keep the base points apart, or spread them over the features. One of:
            separate, spread. [default: separate]
        population_rate: The true event rate, if the data oversamples events.
        bands: Names with the cut-offs between them: decline,540,refer,580,approve.
        reasons: Reason codes for each row. [default: 4]
        reason_baseline: Points are lost against all applicants, those at a cut-off, or the best
            bin. One of: average, cutoff, best. [default: average]
        reason_cutoff: The lowest passing score. It makes the baseline 'cutoff'.

    Holdout:
        date_column: The dates for a holdout out of time.
        test_from: Hold out the rows from this date on.

    Formulas, policy and segments:
        derived: Formulas by name, to fit like columns.
        policy: Rules, each with when, decision, code and text. The first true one decides.
        segments: Cards on one scale, each with a name, a when (but the last) and its options.

    Overrides and gates:
        overrides: Each feature's own options, by its name.
        gates: Quality limits that `check` holds the spec to.
        documentation: Texts for the report, such as the purpose and the definition of bad.
    """

    recipe: Recipe | PathLike | None = None
    event: bool | float | str | Iterable[bool | float | str] | None = None
    non_event: bool | float | str | Iterable[bool | float | str] | None = None
    weights_are_counts: bool | None = None
    where: str | Iterable[str] | None = None
    features: str | Iterable[str] | None = None
    exclude: str | Iterable[str] | None = None
    categorical: str | Iterable[str] | None = None
    stable_by: str | None = None
    stable_period: Literal["day", "week", "month", "quarter", "year"] | None = None
    sample: int | None = None
    seed: int | None = None
    name: str | None = None
    description: Mapping[str, str] | str | None = None
    method: (
        Mapping[str, Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]]
        | Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]
        | None
    ) = None
    objective: Mapping[str, Literal["likelihood", "iv"]] | Literal["likelihood", "iv"] | None = None
    bin_cost: Mapping[str, float] | float | None = None
    candidates: Mapping[str, int | Literal["all", "auto"]] | int | Literal["all", "auto"] | None = (
        None
    )
    candidates_from: (
        Mapping[str, Literal["quantile", "width", "tree", "mdlp"]]
        | Literal["quantile", "width", "tree", "mdlp"]
        | None
    ) = None
    max_bins: Mapping[str, int] | int | None = None
    min_bins: Mapping[str, int] | int | None = None
    p_value: Mapping[str, float] | float | None = None
    min_share: Mapping[str, float] | float | None = None
    min_rows: Mapping[str, float] | float | None = None
    min_per_class: Mapping[str, float] | float | None = None
    min_expected: Mapping[str, float] | float | None = None
    trend: (
        Mapping[
            str, Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        ]
        | Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        | None
    ) = None
    turn_cost: Mapping[str, float] | float | None = None
    balance: Mapping[str, bool] | bool | None = None
    cuts: Mapping[str, float | Iterable[Any]] | float | Iterable[Any] | None = None
    groups: (
        Mapping[
            str,
            bool
            | float
            | str
            | Iterable[bool | float | str]
            | Iterable[bool | float | str | Iterable[bool | float | str]],
        ]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | Iterable[bool | float | str | Iterable[bool | float | str]]
        | None
    ) = None
    forced_cuts: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    ) = None
    na: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    ) = None
    trim: Mapping[str, bool] | bool | None = None
    special: (
        Literal["auto"]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | Iterable[bool | float | str | Iterable[bool | float | str]]
        | Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | None
    ) = None
    special_to: (
        Literal["auto", "own", "similar", "riskiest", "neutral"]
        | int
        | Mapping[str, Any]
        | Literal["missing"]
        | Mapping[
            str,
            Literal["auto", "own", "similar", "riskiest", "neutral"]
            | int
            | Mapping[str, Any]
            | Literal["missing"],
        ]
        | None
    ) = None
    missing: (
        Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    ) = None
    other: (
        Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    ) = None
    min_category_rows: Mapping[str, float] | float | None = None
    force: str | Iterable[str] | None = None
    max_missing: float | None = None
    min_iv: float | None = None
    max_correlation: float | None = None
    max_vif: float | None = None
    stepwise: Literal["auto", "none", "forward", "backward", "both"] | None = None
    stepwise_p_value: float | None = None
    max_features: int | None = None
    leak_iv: float | None = None
    points: Literal["woe", "joint"] | None = None
    shrinkage: float | None = None
    pdo: float | None = None
    base_score: float | None = None
    base_odds: float | None = None
    decimals: int | None = None
    base_points: Literal["separate", "spread"] | None = None
    population_rate: float | None = None
    bands: str | int | float | Iterable[str | int | float] | None = None
    reasons: int | None = None
    reason_baseline: Literal["average", "cutoff", "best"] | None = None
    reason_cutoff: float | None = None
    test_share: float | None = None
    date_column: str | None = None
    test_from: str | datetime.date | None = None
    pairs: int | Literal["auto"] | None = None
    derived: Mapping[str, str] | None = None
    policy: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None
    segments: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None
    overrides: Mapping[str, Mapping[str, Any]] | None = None
    gates: Mapping[str, Any] | None = None
    documentation: Mapping[str, Any] | None = None
