"""A validator's first questions about a card, each answered in a line."""

from collections.abc import Iterator, Sequence

from binrules.errors import counted
from binrules.evidence.development import Development, holdout_gap, ranking_name
from binrules.evidence.fitted_rows import SEEN
from binrules.measures.significance import LEVEL, Estimate
from binrules.render.grid import Field, Grid
from binrules.review.evaluation import Evaluation, findings
from binrules.review.monitor.tables import verdict
from binrules.review.validation_sections import Validation
from binrules.spec import Spec
from binrules.spec.evidence import Documentation

Verdict = tuple[str, str, bool]
"""A question, its answer, and whether that is adverse."""


def verdicts(spec: Spec, validation: Validation, problems: Sequence[str]) -> Grid:
    """List the verdicts. `problems` are those that fail `check`."""
    count = len(problems)
    checked = f"{counted(count, 'problem', 'No')} with the evidence or the gates"
    found = [
        *_of_ranking(spec, validation),
        *_of_the_fit(spec, validation),
        *_of_the_data(spec, validation),
        *_of_the_texts(spec),
        ("binrules check", checked, bool(count)),
    ]
    rows = [
        {"item": item, "value": answer, "status": "alert" if is_adverse else None}
        for item, answer, is_adverse in found
    ]
    return Grid("Verdicts", [Field("item", ""), Field("value", "")], rows)


def _of_ranking(spec: Spec, validation: Validation) -> Iterator[Verdict]:
    """Judge the stored ranking, and that of the data, which replaces it if it is the holdout."""
    found, development = validation.evaluation, Development.of(spec)
    ginis = {str(development.sample.sample): development.gini} if development else {}
    if isinstance(found, Evaluation) and found.sample not in SEEN:
        ginis[found.sample] = Estimate(found.gini, found.gini_std_error)
    for sample, gini in ginis.items():
        low, high = gini.interval(-1, 1)
        ranking = f"{ranking_name(spec)} {gini.value:z.3f} ({low:z.3f} to {high:z.3f})"
        if sample == "training":
            yield "Ranking", f"{ranking} in training. With no holdout, it is optimistic.", True
        else:
            yield f"Ranking, {sample}", ranking, low <= 0


def _of_the_fit(spec: Spec, validation: Validation) -> Iterator[Verdict]:
    """Judge the stored holdout. Its calibration is left to the data's tests if they are of it."""
    found, development = validation.evaluation, Development.of(spec)
    if development is None or development.sample.sample == "training":
        return
    gap = holdout_gap(spec)
    yield "Overfitting", gap or "The holdout is within chance of training", bool(gap)
    is_tested = found is not None and found.sample == "holdout"
    if not (spec.is_loss or is_tested) and (rate := development.event_rates.get("holdout")):
        item = "Before calibrating, holdout" if spec.calibration else "Calibration, holdout"
        yield item, findings.rate_finding(rate), rate.jeffreys < LEVEL


def _of_the_texts(spec: Spec) -> Iterator[Verdict]:
    texts = spec.documentation or Documentation()
    if absent := [name for name, text in texts if not text]:
        yield "Not yet written", f"{', '.join(absent)}, under `documentation`", False


def _of_the_data(spec: Spec, validation: Validation) -> Iterator[Verdict]:
    found = validation.evaluation
    for test in found.tests if found else ():
        if found and test.passed is not None:
            yield f"{test.title}, {found.sample}", test.finding, not test.passed
    impact = validation.challenge and validation.challenge.impact
    if impact and (compared := impact.ranking):
        is_worse = not compared.fitted_on and compared.change_high < 0
        change = f"{ranking_name(spec)} {compared.change:+z.3f}"
        yield "Against the champion", f"{compared.finding} ({change})", is_worse
    if isinstance(found, Evaluation) and (fairness := found.fairness):
        ratios = {e.group: e.impact_ratio for e in fairness.groups if e.impact_ratio is not None}
        ratios.pop(fairness.reference, None)
        if ratios:
            group = min(ratios, key=ratios.__getitem__)
            lowest = f"Lowest {ratios[group]:.2f}, for {group!r} against {fairness.reference!r}"
            yield "Adverse impact ratio", lowest, False  # A figure, and no legal verdict.
    if validation.strategy and validation.strategy.chosen:
        yield "Cut-off", validation.strategy.headline(), False
    if drift := validation.drift:
        yield "Stability", verdict(drift), not drift.ok
