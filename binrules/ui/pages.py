"""The editor's screens as HTML, and what each of its buttons does."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlencode

from binrules.errors import BinrulesError, Concern, HeldWarning, counted, holding_warnings
from binrules.evidence.binning import binnings
from binrules.evidence.gates import evidence_problems
from binrules.fitting.binning.columns import HOLDS_DATES
from binrules.fitting.binning.screening import DATE
from binrules.render.grid import ROWS, SHARE
from binrules.render.html import HELPERS
from binrules.review.diff import diff
from binrules.review.diff.tables import grids
from binrules.review.edit.features import alone
from binrules.rules import lower
from binrules.spec import dumps
from binrules.spec.segments import card_of
from binrules.targets.sql.dialects import DIALECTS
from binrules.templating import fill
from binrules.ui import card_view
from binrules.ui.chart import sparkline
from binrules.ui.columns_view import columns_view
from binrules.ui.counted import Counted
from binrules.ui.feature_view import CategoryFilter, feature_view
from binrules.ui.fine_classes import FineClasses, count_fine_classes
from binrules.ui.history import stamp
from binrules.ui.operations import Operation, Record
from binrules.ui.subject import HOLDOUT, PERIODS_OF, Overlay, Subject, options_of
from binrules.ui.survey import Survey
from binrules.ui.workbench import Lineage, Workbench

_SUBJECTS_REMEMBERED = 4
_UNNAMED = "new_feature"


class Place(Record):
    """What the page's address says is in view."""

    view: Literal["columns", "feature", "card", "history", "save"] = "columns"
    segment: str | None = None
    feature: str | None = None
    formula: str | None = None
    over: Overlay = ""
    search: str = ""
    unfolded: str = ""
    sort: str = "card"
    cutoff: float | None = None
    dialect: str = "postgres"
    code: Literal["SQL", "Python"] = "SQL"

    @property
    def filter(self) -> CategoryFilter:
        return CategoryFilter(self.search, self.unfolded)

    def link(self, **changes: object) -> str:
        """Return the address of this place with changes. Another screen starts with no search."""
        is_other_screen = {"view", "feature"} & changes.keys()
        fresh: dict[str, object] = {"search": "", "unfolded": ""} if is_other_screen else {}
        fresh |= {"formula": None} if "feature" in changes else {}
        moved = self.model_copy(update=fresh | changes)
        return "?" + urlencode(moved.model_dump(exclude_defaults=True))


class Action(Record):
    """What a button asks for, and the revision of the history that its page showed."""

    verb: Literal["edit", "go", "reason", "refit", "save", "discard", "replay", "copy"]
    revision: str
    operation: Operation | None = None
    step: int = 0
    why: str | None = None
    refits: bool = False
    despite_problems: bool = False


class StaleError(BinrulesError):
    """The page that asked for a change no longer shows the card as it is."""


class Pages:
    """Renders the screens of a workbench, and remembers the counts behind them."""

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self._lineage: Lineage | None = None
        self._surveys: dict[str | None, Survey] = {}
        self._fine: dict[tuple[Any, ...], FineClasses] = {}
        self._subject = lru_cache(_SUBJECTS_REMEMBERED)(self._find_subject)

    def refresh(self, seen: str | None = None) -> str | None:
        """Catch up with the files, and say what happened since the revision that was `seen`."""
        self.bench.refresh()
        revision = self.bench.history.revision
        if seen in (None, revision):
            return None
        if seen and seen.partition("-")[0] == revision.partition("-")[0]:
            return "Another tab changed the card. This shows it as it is now."
        return f"{self.bench.path.name} was saved elsewhere. This shows it as it is now."

    def act(self, action: Action) -> list[str]:
        """Carry out an action, and return what to tell of it."""
        bench, name = self.bench, self.bench.path.name
        if change := self.refresh(action.revision):
            raise StaleError(change)
        match action.verb:
            case "edit" if action.operation:
                held: list[HeldWarning] = []
                with holding_warnings(held):
                    bench.edit(action.operation)
                # The card's own warnings say all that still holds of its points.
                settled = [Concern.LEAK, Concern.REGRESSION] * bench.refits
                return [*dict.fromkeys(e.message for e in held if e.concern not in settled)]
            case "go":
                bench.go_to(action.step)
            case "reason":
                bench.give_reason(action.step, action.why)
            case "refit":
                bench.set_refits(action.refits)
            case "discard":
                bench.discard()
            case "replay":
                bench.replay_on_disk()
                return [f"Your changes now stand on top of the new {name}."]
            case "copy":
                return [f"Your version is saved as {bench.save_copy().name}."]
            case "save":
                fails = any(evidence_problems(bench.to_save()))
                if fails and not action.despite_problems:
                    raise BinrulesError("Mend what fails, or tick the box to save it as it is.")
                bench.save()
                if fails:
                    return [f"Saved {name}, on which binrules check fails."]
                return [f"Saved {name}. To bring generated code up to date: binrules check --fix"]
        return []

    def look_further(self, place: Place) -> None:
        self._survey(self._settled(place).segment).advance(self.bench.card)

    def whole(self) -> str:
        return fill("ui/page.html.j2", name=self.bench.path.name)

    def screen(self, place: Place, notices: list[str]) -> str:
        """Render everything on the page. What can't be shown is explained in its place."""
        bench = self.bench
        context: dict[str, Any] = {"problem": None, "measures": [], "rail": [], "warnings": []}
        context["is_recounted"] = False
        try:
            place = self._settled(place)
            context["measures"] = card_view.measures(bench.lineage.measured, bench.card.spec)
            context["warnings"] = bench.card.warnings
            context["is_recounted"] = bench.card.spec != bench.lineage.saved
            context |= getattr(self, f"_{place.view}")(place)
        except BinrulesError as error:
            context["problem"] = str(error)
        context |= {"history": bench.history, "stamp": stamp(bench.path), "path": bench.path}
        context |= {"has_changed_on_disk": bench.has_changed_on_disk, "notices": notices}
        return self._fill("ui/screen.html.j2", place, context)

    def preview(self, place: Place, operation: Operation) -> str:
        """Render the chart and the table as they would be after an edit, without making it."""
        place = self._settled(place)
        standing = self._subject_at(place)
        if operation.action not in ("move-cut", "regroup") or standing.fine is None:
            raise BinrulesError("Only a moved cut or category is shown before it is let go.")
        shown = standing.after(operation, refits=self.bench.refits)
        subject = feature_view(
            standing, shown, _usable(standing, place.over)[0], place.filter, operation
        )
        return self._fill("ui/preview.html.j2", place, {"subject": subject})

    def _fill(self, template: str, place: Place, context: Mapping[str, Any]) -> str:
        saved = self.bench.lineage.measured
        shared = {"place": place, "saved": saved, "count": ROWS.show, "share": SHARE.show}
        shared["rate_name"] = "mean loss" if saved.is_loss else "event rate"
        return fill(template, **HELPERS | shared | dict(context))

    def _settled(self, place: Place) -> Place:
        """Give a place the segment and the feature that it leaves out."""
        spec = self.bench.card.spec
        names = [each.name for each in spec.segments]
        segment = place.segment if place.segment in names else next(iter(names), None)
        feature = place.feature or card_of(spec, segment).features[0].name
        return place.model_copy(update={"segment": segment, "feature": feature})

    def _forget_other_lineage(self) -> None:
        if self._lineage is not self.bench.lineage:  # Its holdout or its options may differ.
            self._lineage, self._surveys, self._fine = self.bench.lineage, {}, {}

    def _survey(self, segment: str | None) -> Survey:
        self._forget_other_lineage()
        return self._surveys.setdefault(segment, Survey(segment))

    def _subject_at(self, place: Place) -> Subject:
        assert place.feature is not None
        return self._subject(self.bench.card, place.segment, place.feature, place.formula)

    def _find_subject(
        self, card: Counted, segment: str | None, name: str, formula: str | None
    ) -> Subject:
        bench, survey, binned = self.bench, self._survey(segment), card
        had = {each.name for each in card_of(card.spec, segment).features}
        if name in had:
            fitted = bench.lineage.as_fitted(bench.history.operations, name, segment)
        else:
            if not formula and name in survey.looks and survey.looks[name].reason == DATE:
                raise BinrulesError(f"{name!r} {HOLDS_DATES}")
            binned = survey.bin(card, [name], formula)
            fitted = card_of(binned.spec, segment).features[-1]
        spec, fine = alone(card_of(binned.spec, segment), fitted.name), None
        rules = lower(spec)
        if not rules.features[0].tree.is_nested:
            least_rows = options_of(spec, fitted).min_category_rows
            # A cleaning may move rows between segments, and rejects are counted only in the card.
            key = segment, name, name in had, least_rows, lower(binned.spec).segment
            fine = count_fine_classes(
                rules, binned.sides(segment)[0], least_rows, self._fine.get(key)
            )
            self._fine[key] = fine
        return Subject(binned, segment, spec, fine, fitted, is_in_card=name in had)

    def _rail(self, place: Place) -> dict[str, Any]:
        bench = self.bench
        edited = {e.feature for e in bench.history.operations if e.segment == place.segment}
        features = binnings(card_of(bench.card.spec, place.segment))
        return {"rail": [(e.name, e.iv, sparkline(e), e.name in edited) for e in features]}

    def _columns(self, place: Place) -> dict[str, Any]:
        survey = self._survey(place.segment)
        return {"columns": columns_view(self.bench, survey, place.search, place.sort)}

    def _feature(self, place: Place) -> dict[str, Any]:
        card, survey = self.bench.card, self._survey(place.segment)
        overlays = [(HOLDOUT, "the holdout")] * card.has_holdout
        overlays += [
            (PERIODS_OF + each, f"each period of {each}") for each in survey.period_columns(card)
        ]
        context = self._rail(place) | {"overlays": overlays, "overlay_problem": None}
        try:
            subject = self._subject_at(place)
        except BinrulesError as error:
            return context | {"problem": str(error)}
        over, context["overlay_problem"] = _usable(subject, place.over)
        return context | {"subject": feature_view(subject, subject, over, place.filter)}

    def check_formula(self, place: Place) -> None:
        """Raise whatever is wrong with the derived feature that a place names."""
        place = self._settled(place)
        self._refuse_taken(place.feature, place.segment)
        self._subject_at(place)

    def verdict_on_formula(self, place: Place) -> str:
        """Say what a formula that is being typed would give, or raise what is wrong with it."""
        name, settled = place.feature or _UNNAMED, self._settled(place)
        self._refuse_taken(name, settled.segment)
        binned = self._survey(settled.segment).bin(self.bench.card, [name], place.formula)
        binning = binnings(card_of(binned.spec, settled.segment))[-1]
        bins = counted(len(binning.feature.bins), "bin")
        return f"It gives {bins}, with IV {binning.iv:.3f}"

    def _refuse_taken(self, name: str | None, segment: str | None) -> None:
        if any(each.name == name for each in card_of(self.bench.card.spec, segment).features):
            raise BinrulesError(f"The card already has {name!r}. Choose another name.")

    def _card(self, place: Place) -> dict[str, Any]:
        bench = self.bench
        saved, edited = bench.lineage.measured, bench.card
        card, has_points = card_of(edited.spec, place.segment), lower(saved).has_points
        names = [each.name for each in card.features]
        name = place.feature if place.feature in names else names[0]
        try:
            code = card_view.code_of(card, name, place.dialect if place.code == "SQL" else None)
        except BinrulesError as error:
            code = str(error)
        context = {"card": card, "refits": bench.refits, "strategy": None, "tables": []}
        if has_points:
            context["strategy"] = card_view.strategy_view(saved, edited, place.cutoff)
            context["tables"] = card_view.points_tables(saved, edited.spec, place.segment)
        return context | {"code": code, "coded": name, "dialects": list(DIALECTS)}

    def cutoff(self, place: Place) -> str:
        """Render just the distribution and what the cut-off approves, as its slider moves."""
        saved = self.bench.lineage.measured
        strategy = card_view.strategy_view(saved, self.bench.card, place.cutoff)
        return self._fill("ui/strategy.html.j2", place, {"strategy": strategy})

    def _history(self, place: Place) -> dict[str, Any]:
        return {}

    def _save(self, place: Place) -> dict[str, Any]:
        bench = self.bench
        spec = bench.to_save()
        changes = diff(bench.lineage.saved, spec)
        return {
            "grids": grids(changes),
            "problems": list(evidence_problems(spec)),
            "old_problems": list(evidence_problems(bench.lineage.measured)),
            "commands": list(bench.commands()),
            "is_unchanged": dumps(spec) == bench.history.saved,
        }


def _usable(subject: Subject, over: Overlay) -> tuple[Overlay, str | None]:
    """Return the overlay or, if its rows can't be counted, none and the reason."""
    try:
        subject.compared(over)
    except BinrulesError as error:
        return "", str(error)
    return over, None
