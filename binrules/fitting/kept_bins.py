"""An earlier spec whose bins a fit keeps, with its formulas, pins, notes and log of edits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from binrules.data.cleanings import cleanings_for
from binrules.data.columns.cleanings import Cleanings
from binrules.data.counts.counter import Counter
from binrules.data.counts.labelling import Label
from binrules.data.counts.samples import Sample, Source
from binrules.errors import BinrulesError, listing, warn
from binrules.evidence.draft import Draft
from binrules.evidence.periods import PERIOD_FORMULAS
from binrules.files import PathLike
from binrules.fitting.loss_target import LOSS_DEFAULTS
from binrules.fitting.recipe import COLUMN_LISTS, SHARED_BY_SEGMENTS, Recipe, build_recipe
from binrules.fitting.recount import recount_feature, warning_of_calibration
from binrules.fitting.scorecard.options import NO_HOLDOUT, stored_options
from binrules.formulas.compared_codes import naming_codes_like
from binrules.rules import lower
from binrules.spec import Feature, Spec, from_dict, to_dict
from binrules.spec.cells import every_cell
from binrules.spec.digests import spelt_inputs
from binrules.spec.evidence import Dropped, dropped_by_hand
from binrules.spec.formulas import parsed
from binrules.spec.io import as_spec
from binrules.spec.segments import segment_cards
from binrules.spec.trail import FeatureTrail, load_trail, trail_path

_ON_THE_SCALE = ("bands", "calibration", "grades")


@dataclass(frozen=True)
class KeptCard:
    """The features that one card keeps, and those that edits put in it or took out."""

    card: Spec | None = None
    edited: frozenset[str] = frozenset()
    dropped: tuple[Dropped, ...] = ()
    among: frozenset[str] | None = None  # The features that were selected, once that is known.

    def names(self, recipe: Recipe) -> list[str]:
        """Name the features that are kept: all that read nothing that the recipe excludes."""
        features = self.card.features if self.card else ()
        names = [each.name for each in features if _is_kept(each, recipe)]
        return [name for name in names if self.among is None or name in self.among]

    def left_out(self, recipe: Recipe) -> list[Dropped]:
        """List the features that were dropped by hand, unless the recipe forces them back."""
        return [each for each in self.dropped if each.name not in recipe.force]

    def forcing_edited(self, recipe: Recipe) -> Recipe:
        """Return the recipe in which selection can't drop a feature that was worked on."""
        edited = [name for name in self.names(recipe) if name in self.edited]
        forced = tuple(dict.fromkeys((*recipe.force, *edited)))
        return recipe.model_copy(update={"force": forced}) if edited else recipe

    def counted(self, rows: Sample, counter: Counter, recipe: Recipe) -> list[dict[str, Any]]:
        """Return the kept features as plain data, counted on these rows and without points."""
        names = self.names(recipe)
        if self.card is None or not names:
            return []
        draft = Draft.open(self.card)
        draft.keep_features(self.card, names)
        card = draft.close()
        tallies = rows.bins(lower(card))
        for was, feature, tally in zip(card.features, draft.features, tallies, strict=True):
            recount_feature(was, feature, tally, counter.row_weights)
            feature.record_origin("kept")
            feature.forget_regression()
            feature.write_average_points(None)
            for cell in every_cell(feature.document):
                cell.pop("points", None)
        return [feature.document for feature in draft.features]


@dataclass(frozen=True)
class KeptBins:
    """The spec that was given as `keep_bins`, with the trail that lay beside its file.

    The features in `afresh`, each with its segment, keep their cleaning but not their bins.
    """

    spec: Spec
    trail: tuple[FeatureTrail, ...] = ()
    accepts_only: Spec | None = None  # A card whose bins stand in for the spec's.
    afresh: frozenset[tuple[str | None, str]] = frozenset()
    rejected: tuple[Label, ...] | None = None  # The labels of rejects that a recount will infer.

    @classmethod
    def open(cls, given: "KeptBins | Spec | PathLike") -> "KeptBins":
        if isinstance(given, KeptBins):
            return given
        if isinstance(given, Spec) or not trail_path(given).is_file():
            return cls(as_spec(given))
        return cls(as_spec(given), load_trail(trail_path(given)).features)

    def recipe(
        self, base: Recipe | PathLike | None, options: Mapping[str, Any], *, has_test: bool
    ) -> Recipe:
        """Lay the options over the recipe or, without one, over those that the spec records.

        The spec's target, formulas, policy and segments hold wherever neither gives others.
        """
        given = build_recipe(base, options).given()
        inherited = self._decisions() | (self._options() if base is None else {})
        if has_test or not given.keys().isdisjoint(NO_HOLDOUT):
            inherited = {key: each for key, each in inherited.items() if key not in NO_HOLDOUT}
        if "event" in given or given.get("target") not in (None, inherited["target"]):
            inherited |= {"event": None, "non_event": None}
        if not given.keys().isdisjoint(("reason_baseline", "reason_cutoff")):
            inherited |= {"reason_baseline": None, "reason_cutoff": None}
        for key, opposite in (("exclude", "force"), ("force", "exclude")):
            names = [e for e in inherited.get(key, ()) if e not in given.get(opposite, ())]
            inherited[key] = names or None
        recipe = build_recipe(build_recipe(None, inherited), given)
        self._refuse_other_formulas(recipe)
        kept = {each.name for each in self.spec.all_features()} - {*recipe.exclude}
        kept -= {name for _, name in self.afresh}
        if unused := [name for name in recipe.overrides if name in kept]:
            warn(f"The bins of {listing(unused)} are kept, so their own options have no effect.")
        return recipe

    def _decisions(self) -> dict[str, Any]:
        spec, document = self.spec, to_dict(self.spec)
        decisions = {key: document.get(key) for key in ("name", "description", "gates", "policy")}
        training = document.get("evidence", {}).get("training", {})
        roles = ("target", "target_kind", "event", "non_event", "weight")
        decisions |= {key: training.get(key) for key in roles}
        shared, segments = _recorded(spec), []
        for segment, card in zip(spec.segments, segment_cards(spec).values(), strict=True):
            own = {
                key: value
                for key, value in _recorded(card).items()
                if value != shared.get(key) and key not in SHARED_BY_SEGMENTS
            }
            identity = segment.model_dump(include={"name", "when", "description"})
            segments.append(own | identity)
        derived = Draft.open(spec).options.get(PERIOD_FORMULAS, {})
        derived |= {each.name: each.formula for each in spec.derived}
        return decisions | {"derived": derived or None, "segments": segments or None}

    def _options(self) -> dict[str, Any]:
        """Return the recorded options, with the scale and the reasons as they stand."""
        options = _recorded(self.spec) | {"bands": None, "pairs": None}  # The spec's own stay.
        if most := options.get("max_features"):  # A feature that was added displaces no other.
            cards = self.spec.segments or [self.spec]
            sizes = (sum(not each.is_pair for each in card.features) for card in cards)
            options["max_features"] = max(most, *sizes)
        if population := self.spec.evidence and self.spec.evidence.population:
            formulas = (*population.derived, *self.spec.derived)
            options["where"] = list(population.where)
            options["derived"] = {each.name: each.formula for each in formulas} or None
        if self.spec.scaling:
            standing = {*self.spec.scaling.model_dump(), "reason_baseline", "reason_cutoff"}
            standing |= {"reasons", "decimals"}
            options |= stored_options(self.spec).model_dump(include=standing)
        return options

    def _refuse_other_formulas(self, recipe: Recipe) -> None:
        kept = (each for each in self.spec.all_features() if _is_kept(each, recipe))
        binned = [split.tested for each in kept for split in each.splits()]
        behind = self.spec.formulas().names_behind(binned)
        for each in (each for each in self.spec.derived if each.name in behind):
            given, stored = parsed(recipe.derived[each.name]), parsed(each.formula)
            if naming_codes_like(given, stored) != stored:
                raise BinrulesError(
                    f"The kept bins rest on {each.name} = {each.formula}, so that formula can't "
                    "change. Give the new one another name."
                )

    def without_absent(self, recipe: Recipe, source: Source) -> Recipe:
        """Forget the names in the spec's recorded options that are no column or formula here."""
        recorded, update = _recorded(self.spec), {}
        for key in (key for key in COLUMN_LISTS if getattr(recipe, key)):
            update[key] = tuple(
                name
                for name in getattr(recipe, key)
                if name not in recorded.get(key, ())
                or name in recipe.derived
                or source.find_if_present(name)
            )
        return recipe.model_copy(update=update)

    def cleanings(self, asked: Cleanings, data: object) -> Cleanings:
        """Return the cleanings with which the spec's columns are read as it decided."""
        own = cleanings_for(data, lower(self.spec))
        keeps_spaces = asked.keeps_spaces or own.keeps_spaces
        return replace(asked, decided=own.decided, keeps_spaces=keeps_spaces)

    @property
    def inputs(self) -> list[dict[str, Any]]:
        return spelt_inputs(self.spec)

    def card(self, segment: str | None) -> KeptCard:
        """Return what a segment keeps, or the one card. A spec of one card lends it to them all."""
        card = _card_of(self.spec, segment)
        last = {e.feature: e for e in self.spec.edits if e.segment in (segment, None)}
        present = {each.name for each in card.features} if card else set()
        gone = (e for e in last.values() if e.action == "drop" and e.feature not in present)
        earlier = card.evidence.dropped if card and card.evidence else ()
        remembered = {each.name: {"derived": each.derived, "pair": each.pair} for each in earlier}
        dropped = (
            dropped_by_hand(e.feature, e.why).model_copy(update=remembered.get(e.feature))
            for e in gone
        )
        among = frozenset(name for name in present if (segment, name) not in self.afresh)
        if self.accepts_only is not None:
            card = _card_of(self.accepts_only, segment)
        return KeptCard(card, frozenset(last), tuple(dropped), among)

    def of_accepts(self) -> "KeptBins":
        """Return the bins for a fit of the accepts alone, from which rejects are inferred.

        They are those of the earlier such fit, if there was one, its formulas still stand and no
        feature was added since.
        """
        if (inference := self.spec.reject_inference) is None:
            return self
        card = from_dict(inference.accepts_card, "The accepts-only card")
        formulas = {each.name: each.formula for each in self.spec.derived}
        if any(formulas.get(each.name, each.formula) != each.formula for each in card.derived):
            return self
        return replace(self, accepts_only=card) if _features(self.spec) <= _features(card) else self

    def with_remarks(self, spec: Spec) -> Spec:
        """Return the fitted spec with the kept notes, edits, SQL columns, bands and grades."""
        draft, earlier = Draft.open(spec), to_dict(self.spec)
        document = draft.document
        remarks = ("note", "documentation", "edits")
        document |= {key: earlier[key] for key in remarks if key in earlier and key not in document}
        on_scale = [key for key in _ON_THE_SCALE if key in earlier and key not in document]
        if lower(spec).has_points and spec.scaling == self.spec.scaling:
            document |= {key: earlier[key] for key in on_scale}
            draft.carry_calibration(self.spec)
        elif lower(spec).has_points and on_scale:
            warn(f"The scale has changed, so the kept spec's {listing(on_scale)} can't be kept.")
        read = spec.input_types()
        document["sql_columns"] = [e for e in earlier.get("sql_columns", ()) if e["name"] in read]
        for key in ("derived", "segments"):
            by_name = {each["name"]: each for each in earlier.get(key, ())}
            for entry in document.get(key, ()):
                own = by_name.get(entry["name"], {})
                entry |= {k: own[k] for k in ("description", "note") if k in own and k not in entry}
        return warning_of_calibration(draft.close())


def _card_of(spec: Spec, segment: str | None) -> Spec | None:
    cards = segment_cards(spec)
    return cards.get(segment or "") if cards else spec


def _features(spec: Spec) -> set[tuple[str, str]]:
    cards = segment_cards(spec) or {"": spec}
    return {(segment, each.name) for segment, card in cards.items() for each in card.features}


def _is_kept(feature: Feature, recipe: Recipe) -> bool:
    read = (split.tested for split in feature.splits() if feature.is_pair)
    return {feature.name, *read}.isdisjoint(recipe.exclude)


def _recorded(spec: Spec) -> dict[str, Any]:
    """Return the options of a spec's fit, but for those that were recorded at their defaults."""
    defaults = {key: field.default for key, field in Recipe.model_fields.items()}
    defaults |= LOSS_DEFAULTS if spec.is_loss else {}
    options = Draft.open(spec).options
    return {key: each for key, each in options.items() if each != defaults.get(key, each)}
