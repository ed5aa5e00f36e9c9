"""The options of the public functions, as keywords that editors complete and mypy checks.

Written by `python -m tools.update_api` from the declarations of the options. Don't edit it.
"""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict


class FitOptions(TypedDict, total=False):
    """
    Common options:
        event: The label or labels that mean bad.
        weight: The column of row weights.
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
        target_kind: fraction fits a loss from 0 to 1, whose target may be a formula. One of:
            labels, fraction. [default: labels]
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

    Reject inference:
        rejects: The rejected applications: a file, a table of the same database or, in Python,
            a frame. By default, the rows with a blank target.
        reject_label: The target's label or labels that mean rejected.
        reject_inference: Fit again with the rejects: fuzzy, cutoff, parcelling or reweighting.
        reject_rate: The rejects' share of all applications, if not as given.
        reject_uplift: Rejects are this many times as often bad as like accepts.
        reject_cutoff: With cutoff, the score on the accepts' card below which a reject is bad.

    Formulas, policy and segments:
        derived: Formulas by name, to fit like columns.
        policy: Rules, each with when, decision, code and text. The first true one decides.
        segments: Cards on one scale, each with a name, a when (but the last) and its options.

    Overrides and gates:
        overrides: Each feature's own options, by its name.
        gates: Quality limits that `check` holds the spec to.
        documentation: Texts for the report, such as the purpose and the definition of bad.

    Only by feature, as in kind={'zip': 'categorical'}:
        reason_code: The code of the feature's reason.
        reason_text: The wording of that reason.
        bin_reasons: Reasons of single bins, each with a bin or a value, a code and a text.
        pins: Points of single bins, each with a bin or a value, and its points.
        pattern: Hold the points rising, falling or linear, from the first bin on.
        kind: Whether the column is numeric or categorical.
        order: The order of the categories; only neighbours merge.
        split_by: The column that splits its bins again.
        split_max_bins: The most bins at that second level.
    """

    event: bool | float | str | Iterable[bool | float | str] | None
    non_event: bool | float | str | Iterable[bool | float | str] | None
    target_kind: Literal["labels", "fraction"] | None
    weight: Any | None
    weights_are_counts: bool | None
    where: str | Iterable[str] | None
    features: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    categorical: str | Iterable[str] | None
    stable_by: str | None
    stable_period: Literal["day", "week", "month", "quarter", "year"] | None
    sample: int | None
    seed: int | None
    name: str | None
    description: Mapping[str, str] | str | None
    method: (
        Mapping[str, Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]]
        | Literal["optimal", "chimerge", "ks", "tree", "mdlp", "quantile", "width"]
        | None
    )
    objective: Mapping[str, Literal["likelihood", "iv"]] | Literal["likelihood", "iv"] | None
    bin_cost: Mapping[str, float] | float | None
    candidates: Mapping[str, int | Literal["all", "auto"]] | int | Literal["all", "auto"] | None
    candidates_from: (
        Mapping[str, Literal["quantile", "width", "tree", "mdlp"]]
        | Literal["quantile", "width", "tree", "mdlp"]
        | None
    )
    max_bins: Mapping[str, int] | int | None
    min_bins: Mapping[str, int] | int | None
    p_value: Mapping[str, float] | float | None
    min_share: Mapping[str, float] | float | None
    min_rows: Mapping[str, float] | float | None
    min_per_class: Mapping[str, float] | float | None
    min_expected: Mapping[str, float] | float | None
    trend: (
        Mapping[
            str, Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        ]
        | Literal["auto", "monotonic", "ascending", "descending", "peak", "valley", "none"]
        | None
    )
    turn_cost: Mapping[str, float] | float | None
    balance: Mapping[str, bool] | bool | None
    cuts: Mapping[str, float | Iterable[Any]] | float | Iterable[Any] | None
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
    )
    forced_cuts: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    )
    na: (
        Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | None
    )
    trim: Mapping[str, bool] | bool | None
    special: (
        Literal["auto"]
        | bool
        | float
        | str
        | Iterable[bool | float | str]
        | Iterable[bool | float | str | Iterable[bool | float | str]]
        | Mapping[str, bool | float | str | Iterable[bool | float | str]]
        | None
    )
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
    )
    missing: (
        Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    )
    other: Literal["auto", "own", "similar", "riskiest", "neutral"] | int | Mapping[str, Any] | None
    min_category_rows: Mapping[str, float] | float | None
    force: str | Iterable[str] | None
    max_missing: float | None
    min_iv: float | None
    max_correlation: float | None
    max_vif: float | None
    stepwise: Literal["auto", "none", "forward", "backward", "both"] | None
    stepwise_p_value: float | None
    max_features: int | None
    leak_iv: float | None
    points: Literal["woe", "joint"] | None
    shrinkage: float | None
    pdo: float | None
    base_score: float | None
    base_odds: float | None
    decimals: int | None
    base_points: Literal["separate", "spread"] | None
    population_rate: float | None
    bands: str | int | float | Iterable[str | int | float] | None
    reasons: int | None
    reason_baseline: Literal["average", "cutoff", "best"] | None
    reason_cutoff: float | None
    test_share: float | None
    date_column: str | None
    test_from: str | datetime.date | None
    rejects: Any | None
    reject_label: bool | float | str | Iterable[bool | float | str] | None
    reject_inference: Literal["fuzzy", "cutoff", "parcelling", "reweighting"] | None
    reject_rate: float | None
    reject_uplift: float | None
    reject_cutoff: float | None
    pairs: int | Literal["auto"] | None
    derived: Mapping[str, str] | None
    policy: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None
    segments: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None
    overrides: Mapping[str, Mapping[str, Any]] | None
    gates: Mapping[str, Any] | None
    documentation: Mapping[str, Any] | None
    reason_code: Mapping[str, str] | None
    reason_text: Mapping[str, str] | None
    bin_reasons: Mapping[str, Mapping[str, Any] | Iterable[Mapping[str, Any]]] | None
    pins: Mapping[str, Mapping[str, Any] | Iterable[Mapping[str, Any]]] | None
    pattern: Mapping[str, Literal["rising", "falling", "linear"]] | None
    kind: Mapping[str, Literal["numeric", "categorical"]] | None
    order: Mapping[str, bool | float | str | Iterable[bool | float | str]] | None
    split_by: Mapping[str, str] | None
    split_max_bins: Mapping[str, int] | None


class PointsOptions(TypedDict, total=False):
    """
    Common options:
        test_share: Hold out this share: at random, or the latest by date.

    Rows and columns:
        seed: Seeds every random choice. [default: 0]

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
    """

    force: str | Iterable[str] | None
    max_missing: float | None
    min_iv: float | None
    max_correlation: float | None
    max_vif: float | None
    stepwise: Literal["auto", "none", "forward", "backward", "both"] | None
    stepwise_p_value: float | None
    max_features: int | None
    leak_iv: float | None
    points: Literal["woe", "joint"] | None
    shrinkage: float | None
    pdo: float | None
    base_score: float | None
    base_odds: float | None
    decimals: int | None
    base_points: Literal["separate", "spread"] | None
    population_rate: float | None
    bands: str | int | float | Iterable[str | int | float] | None
    reasons: int | None
    reason_baseline: Literal["average", "cutoff", "best"] | None
    reason_cutoff: float | None
    test_share: float | None
    date_column: str | None
    test_from: str | datetime.date | None
    seed: int | None


class RecountOptions(TypedDict, total=False):
    """
    Common options:
        test_share: Hold out this share: at random, or the latest by date.

    Rows and columns:
        seed: Seeds every random choice. [default: 0]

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

    Points and scale:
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
    """

    force: str | Iterable[str] | None
    max_missing: float | None
    min_iv: float | None
    max_correlation: float | None
    max_vif: float | None
    stepwise: Literal["auto", "none", "forward", "backward", "both"] | None
    stepwise_p_value: float | None
    max_features: int | None
    leak_iv: float | None
    shrinkage: float | None
    pdo: float | None
    base_score: float | None
    base_odds: float | None
    decimals: int | None
    base_points: Literal["separate", "spread"] | None
    population_rate: float | None
    bands: str | int | float | Iterable[str | int | float] | None
    reasons: int | None
    reason_baseline: Literal["average", "cutoff", "best"] | None
    reason_cutoff: float | None
    test_share: float | None
    date_column: str | None
    test_from: str | datetime.date | None
    seed: int | None


class ScalingOptions(TypedDict, total=False):
    """
    Points and scale:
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
    """

    pdo: float | None
    base_score: float | None
    base_odds: float | None
    base_points: Literal["separate", "spread"] | None
    decimals: int | None
    population_rate: float | None
    bands: str | int | float | Iterable[str | int | float] | None
    reasons: int | None
    reason_baseline: Literal["average", "cutoff", "best"] | None


class LimitOptions(TypedDict, total=False):
    """
    Limits, each of which None turns off:
        max_psi: Alert when a PSI is above this.
        max_missing_rise: Alert when the missing share rises by more than this.
        max_unseen_rise: Alert when the unseen share rises by more than this.
        max_points_shift: Alert when a feature's mean points move by more than this.
        max_ranking_loss: Alert when more than this share of Gini is lost, beyond chance.
        max_calibration_gap: Alert when event odds miss by more than this share, beyond chance.
        max_gini_drop: Alert when Gini falls by more than this, in place of max_ranking_loss.
        max_reversals: Alert when a feature has more trend reversals than this.
    """

    max_psi: float | None
    max_missing_rise: float | None
    max_unseen_rise: float | None
    max_points_shift: float | None
    max_gini_drop: float | None
    max_reversals: int | None
    max_ranking_loss: float | None
    max_calibration_gap: float | None


class CompileOptions(TypedDict, total=False):
    """
    The targets that take each option:
        dialect: sql, dbt, dbt-docs, sql-test, dbt-test, sql-monitor
        table: sql, dbt, sql-monitor
        keep: sql, dbt, dbt-docs
        emit: sql, dbt, dbt-docs, sql-test
        shape: sql
        view: sql
        columns: sql, dbt, sql-test, dbt-test, sql-monitor
        types: sql, dbt, sql-monitor
        keep_case: sql, dbt, dbt-docs, sql-test, dbt-test, sql-monitor
        model: dbt-docs, dbt-test
        class_name: java
        package: java
        by: sql-monitor
        period: sql-monitor
        weight: sql-monitor
        all_rows: sql-monitor
    """

    dialect: str | None
    table: str | None
    keep: str | Iterable[str] | None
    emit: str | Iterable[str] | None
    shape: str | None
    view: str | None
    columns: Mapping[str, str] | None
    types: Mapping[str, str] | None
    keep_case: bool | None
    model: str | None
    class_name: str | None
    package: str | None
    by: str | None
    period: str | None
    weight: str | None
    all_rows: bool | None
