"""The model's documentation, as a validator would file it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from binrules.data.open import OpenData, as_given, open_data
from binrules.errors import BinrulesError
from binrules.evidence.binning import STRENGTHS, Binning, binnings
from binrules.evidence.gates import evidence_problems
from binrules.evidence.score_ranges import measured_samples
from binrules.files import PathLike, is_path, refuse_overwrite
from binrules.keywords import LimitOptions
from binrules.measures.significance import LEVEL
from binrules.public import public
from binrules.render.chart import Chart
from binrules.render.grid import Field, Grid, WarningNote, facts, warning
from binrules.render.page import Page, Section
from binrules.render.saving import check_name, write_page
from binrules.review.charts import Samples, bins_chart, score_charts
from binrules.review.diff import diff
from binrules.review.evaluation import evaluate
from binrules.review.monitor import monitor
from binrules.review.recourse import Recourse, recourse
from binrules.review.strategy import Strategy, cutoff
from binrules.review.tables import decisions, edits, overview, performance, rejects
from binrules.review.tables.binning import (
    bins_grid,
    feature_warnings,
    listed_values_grid,
    trail_grid,
    traits,
)
from binrules.review.tables.correlations import measured_correlations, stored_correlations
from binrules.review.tables.grades import calibration_facts, grades_grid
from binrules.review.tables.pairs import pair_grid
from binrules.review.tables.periods import periods_grid
from binrules.review.tables.population import waterfall
from binrules.review.tables.single_card import single_card_grid
from binrules.review.validation_sections import Validation
from binrules.review.verdicts import verdicts
from binrules.rules import lower
from binrules.spec import Spec, fingerprint
from binrules.spec.evidence import Documentation, holdout_first
from binrules.spec.io import as_spec
from binrules.spec.trail import Trail, load_trail

_MOST_STEPS = 300

_DEFINITIONS = {
    "Fingerprint": "A digest of the card's decisions. Code generated from the card carries the "
    "same one, which ties this document to what runs.",
    "Bins": "(a, b] holds the values above a, up to and including b. Missing values and special "
    "codes are matched first. Other is any category that isn't listed.",
    "Rate": "The share of a bin's rows that are bad. Rows are weighted if the fit was.",
    "WOE": "ln(share of goods / share of bads). Above 0 is safer than average.",
    "IV": "The sum over bins of (share of goods − share of bads) × WOE. It is called "
    + ", ".join(f"{name} from {low}" for name, low in STRENGTHS.items())
    + ".",
    "KS": "The gap between the share of goods and the share of bads, down to and including a "
    "row. A table's KS is its widest gap.",
    "p": "In a binning table, the chi-square test of a bin's event rate against the next bin's.",
    "AUC and Gini": "AUC is the chance that a good outscores a bad, a tie counting half. "
    "Gini is 2 × AUC − 1.",
    "VIF": "How much the other features inflate the variance of a coefficient.",
}

_TEST_DEFINITIONS = {
    "Beyond chance": f"A p-value below {LEVEL}. Intervals are at {1 - LEVEL:.0%}.",
    "Jeffreys and binomial": "One-sided tests of a PD against the event rate. A small p-value "
    "means that the PD is too low.",
    "Hosmer-Lemeshow": "A chi-square test of all the grades' event rates against their PDs.",
    "Spiegelhalter": "A test of the Brier score against what true probabilities would give.",
    "Concentration": "HI is 0 where all grades hold as many rows, and 1 where one holds them all. "
    "CV is the coefficient of variation of their shares.",
}

_LOSS_DEFINITIONS = {
    "Mean": "The mean of the target, a loss from 0 to 1. Rows are weighted if the fit was.",
    "Estimate": "The loss that a score stands for. Generated code gives it as the probability.",
    "WOE": "ln((1 − mean) / mean) of a bin, less that of all rows. Above 0 is a lower loss.",
    "IV": "The sum over bins of (share of what was not lost − share of what was) × WOE.",
    "p": "In a binning table, the test of a bin's mean against the next bin's, by the variance "
    "that the losses really have.",
    "R²": "The share of the losses' variance that the estimates, or a feature's bins, explain.",
    "RMSE and MAE": "The root of the mean squared error, and the mean absolute error.",
    "gAUC": "(Somers' D + 1) / 2: the chance that of two rows with different scores the lower lost "
    "more, equal losses counting half. Losses are compared in whole per cent.",
}


@public
def report(
    spec: Spec | PathLike,
    path: PathLike,
    *,
    trail: PathLike | None = None,
    data: Any = None,
    target: Any = None,
    event: Any = None,
    non_event: Any = None,
    weight: Any = None,
    all_rows: bool = False,
    by: str | None = None,
    period: str | None = None,
    group: str | None = None,
    reference: str | None = None,
    id_column: str | None = None,
    date_column: str | None = None,
    correlation: float | None = None,
    champion: Spec | PathLike | None = None,
    can_change: Mapping[str, str] | Iterable[str] | None = None,
    approval_rate: float | None = None,
    event_rate: float | None = None,
    gain: float | str | None = None,
    loss: float | str | None = None,
    **limits: Unpack[LimitOptions],
) -> None:
    """Write the model's documentation as one HTML file or an Excel workbook.

    Args:
        spec: A spec, or its path.
        path: The file to write, ending in .html or .xlsx.
        trail: The audit trail's file.
        data: Rows to measure stability on and, if they have outcomes, to validate the card on.
        target: The labels, as a column's name or an array. By default, the fit's column.
        event: The label or labels that mean bad. By default, the fit's.
        non_event: The label or labels that mean good. By default, the fit's.
        weight: The rows' weights, as a column's name or an array. By default, the fit's column.
        all_rows: Take every row, and not just those that meet the fit's `where`.
        by: A column of dates or segments, each of which is also measured alone.
        period: Groups dates by "day", "week", "month" (the default), "quarter" or "year".
        group: A column of groups whose treatment is compared, as in `evaluate`.
        reference: The group that the others are compared with. By default, the largest.
        id_column: For grade migration, the column that names a customer or an account.
        date_column: For grade migration, the dates. Each id's first and last are compared.
        correlation: The asset correlation that the binomial tests allow for.
        champion: The card to compare this one with, in any form that `diff` takes.
        can_change: The features that a row below the cut-off can change, as in `recourse`.
        approval_rate: Mark the highest cut-off that approves at least this share.
        event_rate: Mark the lowest cut-off whose approved rows have at most this event rate.
        gain: What an approved good earns, as in `cutoff`.
        loss: What an approved bad costs, as in `cutoff`.

    Example:
        >>> binrules.report("loans.json", "loans.html", data="later.csv", by="opened")
    """
    spec = as_spec(spec)
    check_name(path)
    given = as_given(data)
    file = Path(given) if is_path(given) else None
    refuse_overwrite(path, trail, file, champion if isinstance(champion, str | Path) else None)
    roles = _given(target=target, event=event, non_event=non_event, weight=weight)
    grouping = _given(by=by, period=period)
    tests = _given(group=group, reference=reference, id_column=id_column, date_column=date_column)
    tests |= _given(correlation=correlation)
    goal = _given(approval_rate=approval_rate, event_rate=event_rate, gain=gain, loss=loss)
    others = _given(champion=champion, can_change=can_change, **limits)
    if data is None and (unused := [*roles, *grouping, *tests, *goal, *others]):
        raise BinrulesError(f"The option {unused[0]!r} applies to data, and none was given.")
    steps = None if trail is None else load_trail(trail)
    found = Validation()
    if data is not None:
        opened = open_data(spec, data, all_rows=all_rows, **roles)
        found = _with_outcomes(opened, all_rows, grouping, tests, goal)
        found = replace(
            found,
            source=file.name if file else None,
            drift=monitor(spec, opened, all_rows=all_rows, **grouping, **limits),
            challenge=None if champion is None else diff(champion, spec, opened, all_rows=all_rows),
            recourse=None
            if can_change is None
            else _recourse(opened, can_change, found.strategy, id_column),
        )
    write_page(model_page(spec, steps, found), path)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _with_outcomes(
    data: OpenData,
    all_rows: bool,
    grouping: dict[str, Any],
    tests: dict[str, Any],
    goal: dict[str, Any],
) -> Validation:
    """Evaluate the card and its cut-offs, if it has points and the rows have goods and bads."""
    spec, counts = data.spec, data.every_row().class_rows
    if not lower(spec).has_points or len(counts) < 3 or not counts[:2].all():
        if unused := [*tests, *goal]:
            raise BinrulesError(f"The option {unused[0]!r} needs points, and goods and bads.")
        return Validation()
    # `cutoff` refuses a loss card by name, so it is asked about one only if a goal was given.
    has_cutoffs = bool(goal) or not spec.is_loss
    return Validation(
        evaluation=evaluate(spec, data, all_rows=all_rows, **grouping, **tests),
        strategy=cutoff(spec, data, all_rows=all_rows, **goal) if has_cutoffs else None,
        correlations=measured_correlations(data),
    )


def _recourse(
    data: OpenData,
    can_change: Mapping[str, str] | Iterable[str],
    strategy: Strategy | None,
    id_column: str | None,
) -> Recourse:
    """Find the ways to the chosen cut-off or, if none was chosen, to the highest band."""
    chosen = strategy.chosen.cutoff if strategy and strategy.chosen else None
    if chosen is None and not data.spec.bands:
        raise BinrulesError("Recourse needs bands, or a goal such as an approval rate.")
    return recourse(data.spec, data, can_change, cutoff=chosen, id_column=id_column)


def model_page(spec: Spec, trail: Trail | None, validation: Validation) -> Page:
    """Assemble the document: what a reader signs first, then the card, its evidence and details."""
    features, problems = binnings(spec), list(evidence_problems(spec))
    where = ", in the row's segment" if spec.segments else ""
    samples = [each for each in holdout_first(measured_samples(spec)) if each.scores]
    charts = score_charts(samples, is_calibrated=bool(spec.calibration)) if samples else []
    opening: list[Grid | Chart] = [verdicts(spec, validation, problems), *charts[:1]]
    sections = [
        Section("Verdicts", blocks=opening, is_paired=bool(charts)),
        Section("Purpose", blocks=[_purpose(spec)]),
        Section("Sign-off", blocks=[_sign_off(spec)]),
        Section("Summary", blocks=[_summary(spec, features, problems), _headline(spec)]),
        Section("Population", blocks=[waterfall(spec)]),
        Section(
            "Decisions",
            blocks=[decisions.derived(spec), decisions.policy(spec), decisions.segments(spec)],
        ),
        Section(
            "Points",
            f"A score is the base points plus the points of one bin of each feature{where}. "
            "More points mean less risk.",
            [*overview.points(spec), edits.pins(spec), overview.reasons(spec)],
        ),
        Section("Calibration", blocks=[calibration_facts(spec), grades_grid(spec)]),
        Section(
            "Features",
            blocks=[
                overview.features(spec),
                performance.growth(spec),
                overview.coefficients(spec),
                validation.correlations or stored_correlations(spec),
            ],
        ),
        Section("Overrides", blocks=[edits.edits(spec)]),
        Section("Dropped features", blocks=[overview.dropped(spec)]),
        Section("Reject inference", blocks=[rejects.inference(spec), rejects.swap_set(spec)]),
        _performance_section(spec, samples, charts[1:]),
        *validation.sections(),
        Section(
            "Each feature",
            "" if trail else "No audit trail was given with this spec.",
            parts=[_feature_section(each, trail) for each in features],
        ),
        Section("Settings", blocks=[replace(overview.settings(spec), is_compact=True)]),
        Section("Definitions", blocks=[facts("Definitions", _definitions(spec, validation))]),
    ]
    return Page("Model documentation", spec.name, fingerprint(spec), sections)


def _definitions(spec: Spec, validation: Validation) -> dict[str, str]:
    if not spec.is_loss:
        return _DEFINITIONS | (_TEST_DEFINITIONS if validation.evaluation else {})
    return {key: _DEFINITIONS[key] for key in ("Fingerprint", "Bins", "VIF")} | _LOSS_DEFINITIONS


def _purpose(spec: Spec) -> Grid:
    texts = spec.documentation or Documentation()
    return facts(
        "Purpose",
        {
            "Purpose": texts.purpose,
            "Definition of bad": texts.bad_definition,
            "Performance window": texts.performance_window,
            "Limitations": texts.limitations,
        },
    )


def _sign_off(spec: Spec) -> Grid:
    """Give each line of the sign-off room for a signature."""
    lines = spec.documentation.sign_off if spec.documentation else ()
    headings = {"by": "Signed off by", "name": "Name", "signature": "Signature", "date": "Date"}
    fields = list(map(Field, headings, headings.values()))
    return Grid("Sign-off", fields, [{"by": each} for each in lines], is_form=True)


def _summary(spec: Spec, features: list[Binning], problems: list[str]) -> Grid:
    """Sum the spec up with every warning, so that none is found only deep in the document."""
    summary = overview.summary(spec)
    warnings = [
        warning(f"{each.title}: {text}") for each in features for text in feature_warnings(each)
    ]
    warnings += [WarningNote(f"Fails `binrules check`: {each}") for each in problems]
    return replace(summary, title="Summary", notes=[*summary.notes, *warnings])


def _headline(spec: Spec) -> Grid:
    grid = performance.performance(spec)
    if grid.is_empty and lower(spec).has_points:
        return replace(grid, notes=["None is recorded. `binrules recount` measures it."])
    return grid


def _performance_section(spec: Spec, samples: Samples, charts: list[Chart]) -> Section:
    if not samples:
        return Section("Performance")
    measures = "R², the errors and gAUC" if spec.is_loss else "AUC, Gini and KS"
    text = f"The charts join the score ranges below. {measures} were measured on every score."
    if len(samples) == 1:
        text += " There was no holdout, so these figures come from the training data."
    if is_calibrated := bool(spec.calibration):
        text += " The predictions here are the fit's, from before the card was calibrated."
    ranges = [performance.score_ranges(each, is_calibrated=is_calibrated) for each in samples]
    blocks: list[Grid | Chart] = [performance.comparison(spec), single_card_grid(spec)]
    return Section("Performance", text, [*blocks, *charts, *ranges])


def _feature_section(binning: Binning, trail: Trail | None) -> Section:
    blocks: list[Grid | Chart] = [
        replace(pair_grid(binning), title="Two-way table"),
        replace(bins_grid(binning), title="Bins"),
        replace(periods_grid(binning), title="By period"),
        listed_values_grid(binning),
    ]
    if chart := bins_chart(binning):
        blocks.insert(0, chart)
    if trail:
        blocks.append(trail_grid(binning, trail, _MOST_STEPS))
    return Section(binning.title, traits(binning), blocks)
