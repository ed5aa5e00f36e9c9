"""Which of a target's labels mean bad, which mean good, and which are indeterminate."""

import math
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from binrules.errors import DataError, hint, listing, plural, quoting_rows, warn, with_more
from binrules.spec import Spec
from binrules.spec.cleaning import TRUTH
from binrules.spec.evidence import TargetKind, Training
from binrules.spec.fields import one_or_more, plain

Label = bool | float | str
LabelRows = Mapping[Label, int]

MOST_CLASSES = 100

_MOST_LABELS_SHOWN = 12
_MEANINGS = {"event": "bad", "non_event": "good"}


def label_key(label: Label) -> float | str:
    """Return what a label is matched by, without surrounding spaces or a number's spelling."""
    if not isinstance(label, str):
        return float(label)
    text = label.strip()
    try:
        number = float(TRUTH.get(text.lower(), text))
    except ValueError:
        return text
    # Python would also read 1_2 and "nan" as numbers.
    return number if math.isfinite(number) and "_" not in text else text


def among(labels: Iterable[Label], others: Iterable[Label]) -> tuple[Label, ...]:
    """Return those of the labels that match one of the others."""
    keys = set(map(label_key, others))
    return tuple(label for label in labels if label_key(label) in keys)


def not_among(labels: Iterable[Label], others: Iterable[Label]) -> tuple[Label, ...]:
    keys = set(map(label_key, others))
    return tuple(label for label in labels if label_key(label) not in keys)


def is_zero_and_one(labels: Iterable[Label]) -> bool:
    """Tell whether these are 0 and 1, or false and true, which need no word on which is bad."""
    return set(map(label_key, labels)) == {0, 1}


@dataclass(frozen=True)
class Labelling:
    """The labels that mean bad (`event`) and good (`non_event`). Either list may be left empty.

    `fitted` holds the lists of an earlier fit, which stand in for those left empty. If the data's
    target `is_renamed`, it may be another outcome, so they stand in only where they suit it.

    A target that `is_loss` has numbers from 0 to 1 in place of labels.
    """

    event: tuple[Label, ...] = ()
    non_event: tuple[Label, ...] = ()
    fitted: "Labelling | None" = None
    is_renamed: bool = False
    is_loss: bool = False
    # The labels of rejects that will be inferred: none if they are blank, and None for no rejects.
    rejected: tuple[Label, ...] | None = None
    rejects_left_out: tuple[Label, ...] = ()  # The labels of rejects that won't be inferred.

    @classmethod
    def of(
        cls, event: Any = None, non_event: Any = None, target_kind: TargetKind = "labels"
    ) -> Self:
        """Return the lists as a user gives them: each is nothing, one label or several."""
        return cls(
            _listed(event, "event"),
            _listed(non_event, "non_event"),
            is_loss=target_kind == "fraction",
        )

    @classmethod
    def recorded(cls, training: Training | None) -> Self:
        """Return the lists in a spec's evidence. A spec of more than two classes has none."""
        if training is None or len(training.counts) != 2:
            return cls()
        if training.is_loss:
            return cls(is_loss=True)
        return cls.of(
            training.classes[1:] if training.event is None else training.event,
            training.classes[:1] if training.non_event is None else training.non_event,
        )

    @property
    def listed(self) -> tuple[Label, ...]:
        return (*self.non_event, *self.event)

    def with_rejects(self, labels: Any, *, are_inferred: bool = True) -> Self:
        """Return this labelling for data in which these labels, or else blanks, mean rejected."""
        own = _listed(labels, "reject_label")
        return replace(self, rejected=own) if are_inferred else replace(self, rejects_left_out=own)

    def after(self, training: Training | None, target: Any) -> Self:
        """Return this labelling for later data, with a spec's lists as its defaults."""
        fitted = Labelling.recorded(training)
        if fitted.is_loss:
            return replace(self, is_loss=True)
        if training is None or not fitted.listed:
            return self
        is_renamed = isinstance(target, str) and target.casefold() != training.target.casefold()
        return replace(self, fitted=fitted, is_renamed=is_renamed)

    def settled(self, found: LabelRows, subject: str) -> "Labelling":
        """Fill in both lists, for a target that has these labels."""
        if both := among(self.event, self.non_event):
            raise DataError(f"{listing(both)} can't be both in event and in non_event.")
        lists = self._with_defaults(found)
        known = self.fitted.listed if self.fitted else ()
        for option in _MEANINGS:
            _check_occurrence(getattr(self, option), option, found, known, subject)
        event, non_event = (_as_spelt(each, found) for each in (lists.event, lists.non_event))
        if event and non_event:
            return Labelling(event, non_event)
        if not found:
            raise DataError(f"{subject} has no labelled rows.")
        if len(found) == 1:
            raise DataError(
                f"{subject} has only one class, {listing([*found])}. It needs goods and bads."
            )
        if not lists.listed and is_zero_and_one(found):
            return Labelling(among(found, [1]), among(found, [0]))
        rest = not_among(found, lists.listed)
        if lists.listed and len(rest) == 1:
            return Labelling(event or rest, non_event or rest)
        raise DataError(
            f"{subject} has the labels {with_rows(found)}. {_how_to_settle(lists, found)}"
        )

    def _with_defaults(self, found: LabelRows) -> "Labelling":
        if self.fitted is None:
            return self
        merged = Labelling(
            self.event or not_among(self.fitted.event, self.non_event),
            self.non_event or not_among(self.fitted.non_event, self.event),
        )
        if self.is_renamed:
            has_both = among(found, merged.event) and among(found, merged.non_event)
            return merged if has_both or not not_among(found, merged.listed) else self
        is_recoded = not among(found, self.fitted.listed)
        stands_alone = among(found, self.listed) or is_zero_and_one(found)
        return self if is_recoded and stands_alone else merged


@dataclass(frozen=True)
class LabelSummary:
    """How a target was read: its settled lists, and the rows that are in no class."""

    labelling: Labelling = Labelling()
    unlabelled_rows: int = 0
    indeterminate: LabelRows = field(default_factory=dict)
    rejected: tuple[Label, ...] | None = None

    @property
    def but_rejects(self) -> "LabelSummary":
        """The summary without the rejects, which aren't left out."""
        if not self.rejected:
            return self if self.rejected is None else replace(self, unlabelled_rows=0)
        others = not_among(self.indeterminate, self.rejected)
        return replace(self, indeterminate={each: self.indeterminate[each] for each in others})

    @property
    def indeterminate_rows(self) -> int:
        return sum(self.indeterminate.values())

    def warn_of_rows_left_out(
        self, subject: str, rows: int, rejects: Sequence[Label] = (), *, are_scored: bool
    ) -> None:
        """Warn of the rows in no class. If they `are_scored` anyway, blank labels are no news."""
        if self.unlabelled_rows and not are_scored:
            blank = self.unlabelled_rows
            warn(f"{subject} is blank in {blank:,} of {rows:,} rows, which are left out.")
        scope = " of the figures that need an outcome" if are_scored else ""
        for finding, pick in (
            ("marks a reject", among),
            ("is indeterminate (in neither event nor non_event)", not_among),
        ):
            if own := {
                each: self.indeterminate[each] for each in pick(self.indeterminate, rejects)
            }:
                warn(
                    f"{subject} {finding} in {sum(own.values()):,} of {rows:,} rows, which are "
                    f"left out{scope}: {with_rows(own)}."
                )


def reject_labels(spec: Spec) -> tuple[Label, ...] | None:
    """Return the labels of the rejects among a fit's rows: none for blanks, None for no rejects."""
    if spec.reject_inference is None or spec.reject_inference.has_own_table:
        return None
    return _listed(spec.fit_options.get("reject_label"), "reject_label")


def with_rows(found: LabelRows) -> str:
    """List labels for a message, the commonest first, each with its number of rows."""
    shown = [
        f"{label!r} ({found[label]:,} {plural('row', found[label])})"
        for label in _by_rows(found, found)[:_MOST_LABELS_SHOWN]
    ]
    return quoting_rows(with_more(shown, len(found)), "those that `binrules recount` shows")


def _by_rows(labels: Iterable[Label], found: LabelRows) -> list[Label]:
    return sorted(labels, key=lambda label: (-found[label], label))


def _listed(given: Any, option: str) -> tuple[Label, ...]:
    try:
        labels = () if given is None else one_or_more(plain(given))
    except ValueError as error:
        raise DataError(f"Each label of {option} {error}.") from None
    return labels if isinstance(labels, tuple) else (labels,)


def _as_spelt(labels: Sequence[Label], found: LabelRows) -> tuple[Label, ...]:
    """Return each label once, as the data spells it. From a command line it is always text."""
    spellings = {label_key(label): label for label in (*labels, *found)}
    return tuple(spellings[key] for key in dict.fromkeys(map(label_key, labels)))


def _check_occurrence(
    given: Sequence[Label], option: str, found: LabelRows, known: Sequence[Label], subject: str
) -> None:
    """Point out a label that neither the data nor an earlier fit has: it may be mistyped."""
    absent = not_among(given, [*found, *known]) if found else ()
    for label in absent:
        finding = f"{subject} has no label {label!r}, which {option} lists."
        advice = hint(label, found)
        if len(absent) == len(given):
            raise DataError(f"{finding} Its labels are {with_rows(found)}. {advice}")
        warn(f"{finding} {advice}")


def hint_of_loss(found: LabelRows) -> str | None:
    """Point to loss targets, where many of the labels are numbers between 0 and 1."""
    keys = [key for key in map(label_key, found) if isinstance(key, float) and 0 < key < 1]
    if len(keys) <= max(2, len(found) / 4):
        return None
    return "If it is a loss from 0 to 1, pass --target-kind fraction (in Python, target_kind=)."


def _how_to_settle(lists: Labelling, found: LabelRows) -> str:
    if not lists.listed and (advice := hint_of_loss(found)):
        return advice
    rest = _by_rows(not_among(found, lists.listed), found)
    if not rest:
        return "It needs goods and bads, but all of these are listed as one class."
    if not lists.listed:
        good, bad = among(rest, [0]) + among(rest, [1]) if is_zero_and_one(rest[:2]) else rest[:2]
        example = _advice(event=[bad], non_event=[good] if len(rest) > 2 else [])
        if len(rest) == 2:
            return f"Say which one is bad. If it is {bad!r}, pass {example}."
        return (
            f"Say which are bad and which are good. If {bad!r} is bad and {good!r} is good, pass "
            f"{example}. Each flag can be repeated, and rows with any other label are left out."
        )
    option = "non_event" if lists.event else "event"
    meaning = _MEANINGS[option]
    advice = (
        f"Say which are {meaning}. If only {rest[0]!r} is, add {_advice(**{option: rest[:1]})}, "
        "and rows with any other label are left out."
    )
    if len(rest) <= _MOST_LABELS_SHOWN:
        advice += f" If all the rest are, add {_advice(**{option: rest})}."
    return advice


def _advice(**lists: Sequence[Label]) -> str:
    """Return flags that can be pasted into a shell, and the same as Python keywords."""
    flags = " ".join(
        f"--{option.replace('_', '-')} {shlex.quote(str(label))}"
        for option, labels in lists.items()
        for label in labels
    )
    keywords = ", ".join(
        f"{option}={labels[0] if len(labels) == 1 else list(labels)!r}"
        for option, labels in lists.items()
        if labels
    )
    return f"{flags} (in Python, {keywords})"
