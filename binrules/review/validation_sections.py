"""The parts of the model's documentation that rest on data: its tests, strategy and stability."""

from dataclasses import dataclass, replace

from binrules.data.coverage import coverage_grid
from binrules.render.chart import Chart
from binrules.render.grid import Grid
from binrules.render.page import Section
from binrules.review.charts import grades_chart
from binrules.review.diff import Diff
from binrules.review.diff import tables as diff_tables
from binrules.review.diff.screen import swaps_in_brief
from binrules.review.evaluation import Evaluation, tables
from binrules.review.evaluation.fairness import features_grid, treatment_grid
from binrules.review.evaluation.losses import LossEvaluation
from binrules.review.evaluation.policy import catches_grid
from binrules.review.monitor import Drift
from binrules.review.monitor.document import stability_section
from binrules.review.recourse import Recourse
from binrules.review.strategy import Strategy
from binrules.spec import fingerprint


@dataclass(frozen=True)
class Validation:
    """What some data says of a card. Each part is None if it wasn't or couldn't be measured."""

    source: str | None = None
    drift: Drift | None = None
    evaluation: Evaluation | LossEvaluation | None = None
    correlations: Grid | None = None
    strategy: Strategy | None = None
    challenge: Diff | None = None
    recourse: Recourse | None = None

    def sections(self) -> list[Section]:
        """Give a section to each part that was measured."""
        found = self.evaluation
        fairness = found.fairness if isinstance(found, Evaluation) else None
        sections = [
            found and Section("Validation", self._measured_on, _tests(found)),
            self.challenge and _challenge_section(self.challenge),
            Section("Fairness", blocks=[treatment_grid(fairness), features_grid(fairness)]),
            self.strategy and self.strategy.section(),
            self.recourse and _recourse_section(self.recourse),
            self.drift and stability_section(self.drift),
        ]
        return [each for each in sections if each]

    @property
    def _measured_on(self) -> str:
        return f"Measured on {self.source}." if self.source else ""


def _tests(found: Evaluation | LossEvaluation) -> list[Grid | Chart]:
    if isinstance(found, LossEvaluation):
        return [*found.grids()]
    rates = [(each.grade, each.event_rate, each.pd) for each in found.grades]
    return [
        coverage_grid(found.population),
        tables.performance(found.samples),
        tables.tests(found),
        *([grades_chart(found.sample, rates)] if any(pd for *_, pd in rates) else []),
        tables.grades(found),
        tables.groups(found),
        tables.migration(found.migration),
        catches_grid(found.policy),
        tables.confusion([found]),
        tables.gains(found),
        tables.calibration(found),
    ]


def _challenge_section(diff: Diff) -> Section:
    text = (
        f"The old card is the champion, {diff.old.name}, with the fingerprint "
        f"{fingerprint(diff.old)}. The new one is this card."
    )
    moves = [diff_tables.decision_changes(diff), diff_tables.grade_matrix(diff)]
    blocks = [*diff_tables.opening(diff)[:1], swaps_in_brief(diff), *moves]
    return Section("Champion against challenger", text, blocks)


def _recourse_section(found: Recourse) -> Section:
    """Count the rows by the features that they would have to change. No single row is shown."""
    return Section(
        "Recourse", f"{found.headline()}.", [replace(found.ways_grid(), title="Recourse")]
    )
