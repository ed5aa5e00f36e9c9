"""A spec while it is being changed by a fit, a recount, an edit or a scaling.

A draft is opened from a spec, changed through its methods, and closed to a validated spec. Its
methods write counts, WOE, points and their evidence, and remove what has stopped being true.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from binrules.data.counts.counter import Counter
from binrules.data.counts.tally import Tally
from binrules.errors import Concern, warn
from binrules.evidence.privacy import listable_labels
from binrules.evidence.warnings import NOT_REFITTED, StoredWarning
from binrules.measures import stats
from binrules.measures.stats import DECIMALS, significant, tidy_counts
from binrules.rules import FeatureRules
from binrules.spec import Feature, Spec, from_dict, layout_digest, to_dict
from binrules.spec.cleaning import Cleaning
from binrules.spec.digests import (
    calibration_digest,
    cleaning_digest,
    derivations,
    routing_digest,
    spelt_inputs,
)
from binrules.spec.evidence import Dropped, FeatureEvidence, Performance, Population, Trend
from binrules.spec.formulas import Formulas, parsed
from binrules.spec.models import CalibratedScale, Grade
from binrules.spec.paths import Path, cell_of, children, path_name, tested_by
from binrules.spec.rejects import RejectOptions
from binrules.spec.segments import OWN_KEYS
from binrules.spec.staleness import has_stale_counts
from binrules.spec.trends import follows_trend, shape_of, stored_rates

Document = dict[str, Any]

# A smaller WOE may have been rounded to 0 by hand.
_ROUNDS_TO_ZERO = 0.005
# This stands in place of a digest. It matches none, so the evidence stays stale even if the edit
# is undone.
_EDITED = "edited"
_OTHER_COUNTS = ("known_counts", "holdout_counts", "stability")
_FOR_FORMULAS = ("type", "special")  # Keys of `inputs` that bins say for themselves.


class _Part:
    """A part of a spec's plain data that may have evidence. It is changed in place."""

    def __init__(self, document: Document) -> None:
        self.document = document

    @property
    def _evidence(self) -> Document:
        """The evidence to write to, which is added if there is none yet."""
        evidence: Document = self.document.setdefault("evidence", {})
        return evidence

    def _recorded(self, key: str, default: Any = None) -> Any:
        return self.document.get("evidence", {}).get(key, default)

    def _forget(self, *keys: str) -> None:
        for key in keys:
            self.document.get("evidence", {}).pop(key, None)

    def _stored_warnings(self) -> list[StoredWarning]:
        return [StoredWarning.read(sentence) for sentence in self._recorded("warnings", ())]

    @property
    def options(self) -> dict[str, Any]:
        """A copy of the options that the fit recorded."""
        return dict(self._recorded("options") or {})

    def record_options(self, options: Mapping[str, Any]) -> None:
        """Replace the recorded options. One that is None is left out."""
        given = {key: value for key, value in options.items() if value is not None}
        self._evidence["options"] = given or None

    def record_warnings(self, sentences: Iterable[str]) -> None:
        self._evidence.setdefault("warnings", []).extend(sentences)


class FeatureDraft(_Part):
    """One feature of a draft."""

    @property
    def name(self) -> str:
        return str(self.document["name"])

    @property
    def other_share(self) -> float | None:
        """The share of rows in a category that no bin lists, as last counted."""
        share: float | None = self._recorded("other_share")
        return share

    def hold_neutral(self, names: Sequence[str]) -> None:
        """Hold exactly these outcomes at WOE 0 whenever counts are written."""
        if names or "evidence" in self.document:
            self._evidence["neutral"] = list(names)

    def write_counts(
        self,
        counts: Mapping[Path, Sequence[float]],
        row_weights: ArrayLike,
        missing: float,
        other: float,
    ) -> None:
        """Set each outcome's counts and WOE, and the feature's IV, KS, shares and layout digest.

        `counts` has each `Outcome.path` in the order of the outcomes. `missing` and `other` are
        the weight of such rows, whichever bin takes them. More than two classes have no WOE.
        """
        evidence = self._evidence
        self._forget(*_OTHER_COUNTS)
        rows = [tidy_counts(each) for each in counts.values()]
        cells = [cell_of(self.document, path) for path in counts]
        for cell, row in zip(cells, rows, strict=True):
            cell["counts"] = row
        if len(rows[0]) == 2:
            table = np.array(rows, np.float64)
            neutral = evidence.get("neutral", ())
            woes = stats.woe(table / np.asarray(row_weights))
            for path, cell, woe in zip(counts, cells, woes.tolist(), strict=True):
                cell["woe"] = 0 if neutral and path_name(path) in neutral else woe
            evidence["iv"], evidence["ks"] = stats.iv_and_ks(table, woes)
        if len(self.document["bins"]) > 1:
            self._forget("one_bin")
        total = sum(map(sum, rows))
        evidence["missing_share"] = round(float(missing / total), DECIMALS)
        if self.document["kind"] == "categorical":
            evidence["other_share"] = round(float(other / total), DECIMALS)
        evidence["layout"] = layout_digest(self.document)

    def write_tally(self, tally: Tally, row_weights: ArrayLike) -> None:
        """Write the counts of rows that were tallied by this feature's bins."""
        paths = (each.path for each in tally.feature.outcomes)
        counts = dict(zip(paths, tally.by_outcome[0].tolist(), strict=True))
        self.write_counts(counts, row_weights, tally.missing.sum(), tally.unlisted.sum())

    def carry_counts(self, counts: Mapping[Path, Sequence[float]], row_weights: ArrayLike) -> None:
        """Write counts that were added up from earlier bins, and keep the earlier shares."""
        shares = {key: self._recorded(key) for key in ("missing_share", "other_share")}
        self.write_counts(counts, row_weights, missing=0, other=0)
        self._evidence.update(shares)

    def write_points(self, rules: FeatureRules, points: Sequence[float]) -> None:
        """Set each outcome's points, and remove the regression behind any earlier points."""
        for outcome, each in zip(rules.outcomes, points, strict=True):
            cell_of(self.document, outcome.path)["points"] = each
        self.forget_regression()

    def write_average_points(self, average: float | None) -> None:
        """Set or remove the baseline against which this feature's reason code is ranked."""
        reason = self.document.pop("reason", None) or {}
        reason.pop("average_points", None)
        if average is not None:
            reason["average_points"] = average
        self.document["reason"] = reason or None

    def record_periods(
        self, by: str, counts: Mapping[str, Sequence[Sequence[float]]], *, in_order: bool
    ) -> None:
        """Record each outcome's counts in each period or segment of the column `by`."""
        periods = [{"name": name, "counts": own} for name, own in counts.items()]
        self._evidence["stability"] = {"by": by, "in_order": in_order, "periods": periods}

    def record_holdout(self, counts: Sequence[Sequence[float]]) -> None:
        self._evidence["holdout_counts"] = counts

    def record_trend(self, trend: Trend) -> None:
        self._evidence["trend"] = trend

    def record_pair_trends(self, trends: Mapping[str, Trend]) -> None:
        """Record the trends that a pair's points are held to, by column."""
        self._evidence["pair_trends"] = dict(trends) or None

    def record_one_bin(self, cause: str) -> None:
        self._evidence["one_bin"] = cause

    def record_cleaning(
        self, cleanings: Mapping[str, Cleaning], derived: Mapping[str, str]
    ) -> None:
        """Record how the feature's values were cleaned or derived when it was counted."""
        self._evidence["cleaning"] = cleaning_digest(self.document, cleanings, derived)

    def record_coefficient(self, coefficient: float) -> None:
        """Record the feature's coefficient in the regression of the event's log-odds on WOE."""
        self._evidence["coefficient"] = round(float(coefficient), DECIMALS)

    def record_significance(self, std_error: float, p_value: float, vif: float) -> None:
        # A small p-value magnifies its standard error's rounding hundreds of times.
        figures = {"std_error": (std_error, 6), "p_value": (p_value, 4), "vif": (vif, 6)}
        self._evidence.update({key: significant(*each) for key, each in figures.items()})

    def record_closest(self, name: str, correlation: float) -> None:
        """Record the feature whose WOE is most correlated with this one's."""
        self._evidence.update(closest=name, correlation=round(correlation, 3) + 0.0)

    def record_step(self, step: int) -> None:
        """Record the feature's turn, from 1, in the order in which the card's growth is shown."""
        self._evidence["step"] = step

    def record_known(self, counts: Iterable[Sequence[float]], row_weights: ArrayLike) -> None:
        """Record each outcome's counts of the accepts alone, which then give the IV and KS."""
        evidence = self._evidence
        evidence["known_counts"] = list(map(tidy_counts, counts))
        table = np.array(evidence["known_counts"], np.float64)
        woes = stats.woe(table / np.asarray(row_weights))
        evidence["iv"], evidence["ks"] = stats.iv_and_ks(table, woes)

    def take_test(self, other: FeatureEvidence | None) -> None:
        """Test the coefficient as another regression did, whose relative error it takes."""
        self._forget("std_error", "p_value")
        own = self._recorded("coefficient")
        if own and other and other.coefficient and other.std_error:
            self._evidence["std_error"] = significant(
                abs(own / other.coefficient) * other.std_error, 6
            )
            self._evidence["p_value"] = other.p_value

    def forget_counts(self, rules: FeatureRules) -> None:
        """Remove the counts and what follows from them, and mark the feature for a recount."""
        for outcome in rules.outcomes:
            cell_of(self.document, outcome.path).pop("counts", None)
        self._forget("iv", "ks", "other_share", "one_bin", *_OTHER_COUNTS)
        self._evidence["layout"] = _EDITED

    def forget_missing_share(self) -> None:
        self._forget("missing_share")

    def forget_other_share(self) -> None:
        self._forget("other_share")

    def forget_regression(self) -> None:
        self._forget("coefficient", "std_error", "p_value", "vif", "closest", "correlation")

    def forget_broken_trend(self) -> None:
        """Remove the recorded trend, with a warning, if the counts no longer follow it."""
        trend = self._recorded("trend", "none")
        if not follows_trend(Feature.model_validate(self.document), trend):
            self._forget("trend")
            warn(
                f"The event rate of {self.name!r} is no longer {trend!r}.", Concern.BINS, self.name
            )

    def follow_new_trend(self) -> None:
        """Record the shape that the counts now have, where the bins were held to one."""
        shape = shape_of(stored_rates(Feature.model_validate(self.document)))
        if shape != "none" and self._recorded("trend", "none") != "none":
            self.record_trend(shape)
        self.forget_broken_trend()

    def record_origin(self, origin: Literal["edited", "kept"]) -> None:
        """Record that the spec's options didn't make these bins. Edited ones lose their own."""
        if origin == "edited":
            self._forget("options")
        if "evidence" in self.document and self._recorded("origin") != "edited":
            self._evidence["origin"] = origin

    def backdate_warnings(self) -> None:
        """Mark the warnings as being of earlier bins. Those about the data may still matter."""
        if warnings := self._stored_warnings():
            self._evidence["warnings"] = [each.backdated().sentence for each in warnings]


class Draft(_Part):
    """A whole spec as plain data. Decisions that no evidence follows from are set in `document`."""

    @classmethod
    def open(cls, spec: Spec) -> "Draft":
        """Start from a copy of a spec, which is itself never changed."""
        return cls(to_dict(spec))

    def close(self, source: str = "The spec") -> Spec:
        """Return the validated spec. `source` is what an error calls it."""
        return from_dict(self.document, source)

    @property
    def features(self) -> list[FeatureDraft]:
        return [FeatureDraft(feature) for feature in self.document.get("features", ())]

    def keep_features(self, spec: Spec, names: Collection[str]) -> None:
        """Remove every other feature of the `spec` that was opened, and what only those read."""
        self.replace_features(spec, [each.document for each in self.features if each.name in names])

    def replace_features(self, spec: Spec, features: Sequence[Document]) -> None:
        """Put these features in place of those of the `spec` that was opened."""
        spared = self._prepare_to_lose_features(spec)
        self.document["features"] = list(features)
        self.drop_unread(spared)

    def write_segments(self, spec: Spec, cards: Sequence[Spec]) -> None:
        """Give each segment of the `spec` that was opened its new card. They share one scale."""
        spared = self._prepare_to_lose_features(spec)
        documents = list(map(to_dict, cards))
        for segment, card in zip(self.document["segments"], documents, strict=True):
            segment |= {key: card.get(key) for key in OWN_KEYS}
        fullest = max(documents, key=lambda card: card.get("reasons", {}).get("count", 0))
        self.document |= {key: fullest[key] for key in ("scaling", "bands") if key in fullest}
        self.document["reasons"] = fullest.get("reasons")
        self._forget("single_card")
        self.drop_unread(spared)

    def _prepare_to_lose_features(self, spec: Spec) -> set[str]:
        """Write under `inputs` what formulas know only from bins, which may go.

        Return the derived names that nothing reads, since those are there to be emitted.
        """
        if read := spec.formulas().columns:
            entries = {each["name"]: each for each in self.document.get("inputs", ())}
            entries |= {each["name"]: each for each in spelt_inputs(spec) if each["name"] in read}
            self.document["inputs"] = list(entries.values())
        return spec.formulas().derived.keys() - self._names_read(())

    def drop_unread(self, spared: Collection[str] = ()) -> None:
        """Remove the derived names and columns that no feature, rule or `spared` name reads."""
        document, read = self.document, self._names_read(spared)
        for key in ("derived", "inputs", "sql_columns"):
            document[key] = [each for each in document.get(key, ()) if each["name"] in read]
        formulas = self._formulas()
        in_formulas = formulas.columns
        for at, entry in enumerate(document["inputs"]):
            if entry["name"] not in in_formulas:
                document["inputs"][at] = {k: entry[k] for k in entry if k not in _FOR_FORMULAS}
        document["inputs"] = [each for each in document["inputs"] if each.keys() - {"name"}]

    def _formulas(self) -> Formulas:
        """Return the formulas as they stand, parsed but not typed."""
        derived = {e["name"]: parsed(e["formula"]) for e in self.document.get("derived", ())}
        rules = (
            each for key in ("policy", "segments") for each in children((), self.document, key)
        )
        return Formulas(derived, {at: parsed(e["when"]) for at, e in rules if e.get("when")})

    def _names_read(self, more: Collection[str]) -> set[str]:
        cards, formulas = [self.document, *self.document.get("segments", ())], self._formulas()
        features = [feature for card in cards for feature in card.get("features", ())]
        inner = [cell["split"] for each in features for cell in each["bins"] if cell.get("split")]
        binned = [tested_by(split) for split in (*features, *inner)]
        return set(formulas.names_behind([*binned, *more], formulas.conditions.values()))

    def record_training(
        self, counter: Counter, target: str, weight: str | None, cleanings: Mapping[str, Cleaning]
    ) -> None:
        """Record the data that every feature's counts came from, and how it was cleaned."""
        self._evidence["training"] = counter.training(target, weight) | _label_evidence(counter)
        spec = self.close() if any(map(self.document.get, ("derived", "segments"))) else None
        for feature in self.features:
            feature.record_cleaning(cleanings, derivations(spec) if spec else {})
        if spec and spec.segments:
            self._evidence["routing"] = routing_digest(spec)

    def record_applicants(self, counter: Counter) -> None:
        """Put the counts of all applicants in place of those of the training accepts."""
        every = counter.training("target", None)
        self._evidence["training"] |= {
            key: every[key] for key in ("rows", "counts", "effective_rows")
        }

    def record_known(self, counter: Counter) -> None:
        """Record the part of the training data whose outcomes were seen."""
        known = counter.training("target", None)
        self._evidence["training"] |= {
            "known_counts": known["counts"],
            "known_effective_rows": known["effective_rows"],
        }

    def record_rejects(self, inference: Mapping[str, Any]) -> None:
        """Record how rejects were inferred."""
        self._evidence["rejects"] = inference

    def forget_rejects(self) -> None:
        """Remove the inference and its options, when the accepts are counted alone."""
        self._forget("rejects")
        for part in (self, *map(Draft, self.document.get("segments", ()))):
            part.record_options(part.options | dict.fromkeys(RejectOptions.model_fields))

    def write_calibration(
        self, scale: CalibratedScale, grades: Sequence[Grade], record: Mapping[str, Any]
    ) -> None:
        """Set the calibrated scale and the grades, and record how they came about."""
        self.document |= {"calibration": scale, "grades": list(grades)}
        self._evidence["calibration"] = {"calibrated": calibration_digest(self.close()), **record}

    def carry_calibration(self, earlier: Spec) -> None:
        """Keep an earlier spec's record of its calibration, which goes stale if points differ."""
        self._evidence["calibration"] = earlier.evidence.calibration if earlier.evidence else None

    def record_population(self, population: Population | None) -> None:
        """Record which of the data's rows were counted, or with None that all were."""
        self._evidence["population"] = population

    def record_single_card(self, performance: Iterable[Performance]) -> None:
        """Record how one card for all rows did, to compare the segments with."""
        self._evidence["single_card"] = [e.model_dump(exclude={"scores"}) for e in performance]

    def record_dropped(self, dropped: Iterable[Dropped], before: Spec | None = None) -> None:
        """Add to the columns and features that were left out.

        Each keeps those of its formulas that the spec had `before` and has now lost.
        """
        recorded = self._evidence.setdefault("dropped", [])
        left = {each["name"] for each in self.document.get("derived", ())}
        lost = [each for each in before.derived if each.name not in left] if before else []
        for each in dropped:
            behind = before.formulas().names_behind([each.name]) if before and lost else ()
            own = tuple(formula for formula in lost if formula.name in behind)
            recorded.append(each.model_copy(update={"derived": own}) if own else each)

    def forget_dropped(self, name: str) -> None:
        """Take a feature that has come back off the list of those that were left out."""
        if dropped := self._recorded("dropped"):
            self._evidence["dropped"] = [each for each in dropped if each["name"] != name]

    def record_intercept(self, intercept: float) -> None:
        """Record the intercept of the regression of the event's log-odds on WOE."""
        self._evidence["intercept"] = round(float(intercept), DECIMALS)

    def record_points_fit(self, sample: int | None, warnings: Iterable[StoredWarning]) -> None:
        """Record the size of any sample that the points were fitted on, and that fit's warnings.

        These replace the warnings about earlier points.
        """
        self._evidence["points_sample"] = sample
        kept = [each for each in self._stored_warnings() if not each.is_about_points]
        self._evidence["warnings"] = [each.sentence for each in (*kept, *warnings)]

    def forget_regression(self) -> None:
        """Remove the whole regression, since each coefficient depends on every feature."""
        for segment in self.document.get("segments", ()):
            Draft(segment).forget_regression()
        for feature in self.features:
            feature.forget_regression()
        if self._recorded("intercept") is not None:
            self.record_warnings([NOT_REFITTED.sentence])
        self._forget("intercept", "points_sample")

    def forget_performance(self) -> None:
        """Remove the performance of earlier points, when new ones take their place."""
        self._forget("scored", "performance", "single_card")

    def outdate_performance(self) -> None:
        """Remove any measured performance, and mark the card as due to be measured again."""
        if self._recorded("performance") or self._recorded("scored") is not None:
            self._forget("performance", "single_card")
            self._evidence["scored"] = _EDITED


def neutral_names(feature: Feature, rules: FeatureRules) -> list[str]:
    """Name the missing, other and special outcomes that are held at WOE 0.

    The recipe, an edit or a change by hand may hold them there. `evidence.neutral` names them by
    position, which a change by hand can shift.
    """
    listed = feature.evidence.neutral if feature.evidence else ()
    has_digest = bool(feature.evidence and feature.evidence.layout)
    counted = {each.path: each.counts for each in rules.outcomes if each.counts}
    is_binary = any(len(each) == 2 for each in counted.values())
    woes = dict(zip(counted, stats.woe([*counted.values()]), strict=True)) if is_binary else {}
    names = []
    for outcome in rules.outcomes:
        name = path_name(outcome.path)
        if outcome.woe or outcome.is_bin:
            continue
        if counted and not outcome.counts:
            # Its counts were deleted or, if the bins changed too, it is new and awaits its WOE.
            is_zero = has_digest and outcome.woe == 0
            is_held = (name in listed or is_zero) and not has_stale_counts(feature)
        else:
            zeroed = outcome.woe == 0 and abs(woes.get(outcome.path, 0)) > _ROUNDS_TO_ZERO
            is_held = name in listed or zeroed
        if is_held:
            names.append(name)
    return names


def _label_evidence(counter: Counter) -> dict[str, Any]:
    """Describe a target that has more labels than one good and one bad."""
    summary = counter.label_summary.but_rejects
    if len(summary.labelling.listed) <= 2 and not summary.indeterminate:
        return {}
    return {
        "event": summary.labelling.event,
        "non_event": summary.labelling.non_event,
        "indeterminate_rows": summary.indeterminate_rows or None,
        "indeterminate": [
            {"label": label, "rows": rows}
            for label, rows in listable_labels(summary.indeterminate, counter).items()
        ],
    }
