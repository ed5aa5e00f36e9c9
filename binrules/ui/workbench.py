"""A spec's file, its data and its unsaved edits, and the card that follows from them.

The card is what the command line gives: each edit in turn, and then one recount.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path

from binrules import progress
from binrules.data.open import open_data
from binrules.errors import BinrulesError, HeldWarning, holding_warnings
from binrules.files import rewriting
from binrules.fitting.recount import recount
from binrules.review.calibration import calibrate
from binrules.rules import lower
from binrules.spec import Feature, Spec, save
from binrules.spec.io import loads
from binrules.spec.segments import card_of
from binrules.spec.staleness import due_for_recount, has_stale_calibration
from binrules.ui.counted import Counted
from binrules.ui.history import History, Step, read_history, read_spec_text, write_history
from binrules.ui.operations import Operation, Rows

_CARDS_REMEMBERED = 8

Operations = tuple[Operation, ...]


class Lineage:
    """One saved spec, and each card that edits make of it."""

    def __init__(self, path: Path, text: str, given: Rows, earlier: Rows | None) -> None:
        self.text, self.saved = text, loads(text, str(path))
        training = self.saved.training
        self.roles = dict(given.roles)
        if training and self.roles == {"target": training.target}:
            self.roles = {}
        reading = earlier or given
        with holding_warnings([]):
            data = open_data(self.saved, reading.data, for_evidence=True, **self.roles)
            test = reading.test
            test = test if test is None else open_data(self.saved, test, all_rows=True)
            self.rows = replace(given, data=data, test=test)
            self.measured = recount(self.saved, **self.rows.keywords(), **self.roles)
        if (counted := self.measured.training) and len(counted.counts) != 2:
            raise BinrulesError(
                f"The editor needs goods and bads, or a loss, and {path} has "
                f"{len(counted.counts)} classes. Change it with `binrules edit`."
            )
        # Edits take the target from the spec, so other roles must be recorded first.
        self._edited: dict[Operations, Spec] = {(): self.measured if self.roles else self.saved}
        self.counted = lru_cache(_CARDS_REMEMBERED)(self._count)

    def edited(self, operations: Operations) -> Spec:
        """Return the spec after these edits, before any recount."""
        known = max(at for at in range(len(operations) + 1) if operations[:at] in self._edited)
        for at in range(known, len(operations)):
            before = self._edited[operations[:at]]
            self._edited[operations[: at + 1]] = operations[at].apply(before, self.rows)
        return self._edited[operations]

    def _count(self, operations: Operations, refits: bool) -> Counted:
        with holding_warnings([]):  # Those of an edit are given when it is made.
            edited = self.edited(operations)
        held: list[HeldWarning] = []
        with holding_warnings(held):
            spec = recount(edited, **self.rows.keywords(), points=refits)
        return Counted(spec, self.rows, [each.message for each in held])

    def as_fitted(self, operations: Operations, name: str, segment: str | None) -> Feature:
        """Return a feature as a fit last left it, with the options and the trend of that fit."""
        fits = (
            at
            for at, each in enumerate(operations, 1)
            if each.action in ("add", "rebin") and (each.feature, each.segment) == (name, segment)
        )
        cards = (self.edited(operations[: max(fits, default=0)]), self.edited(operations))
        return next(e for own in cards for e in card_of(own, segment).features if e.name == name)

    @cached_property
    def refits_by_default(self) -> bool:
        """Points that a regression gave are refitted. Those that were imported or kept are not."""
        saved = self.saved
        cards = filter(None, (saved.evidence, *(each.evidence for each in saved.segments)))
        is_fitted = "method" in saved.fit_options
        awaits_refit = is_fitted and bool(due_for_recount(saved))
        return awaits_refit or any(each.intercept is not None for each in cards)


class Workbench:
    """The work on one spec. Every change goes to disk before it is shown."""

    def __init__(self, path: Path, given: Rows) -> None:
        self.path, self.given = path, given
        self.history = read_history(path)
        self.lineage = Lineage(path, self.history.saved, given, None)

    def refresh(self) -> None:
        """Take up whatever another program wrote. Unsaved edits keep the spec they began on."""
        self._take(read_history(self.path))

    def _take(self, history: History, lineage: Lineage | None = None) -> None:
        self.lineage = lineage or self._lineage_of(history.saved)
        self.history = history

    def _lineage_of(self, text: str) -> Lineage:
        if text == self.lineage.text:
            return self.lineage
        return Lineage(self.path, text, self.given, self.lineage.rows)

    def _keep(self, history: History, lineage: Lineage | None = None) -> None:
        write_history(self.path, history)
        self._take(history, lineage)

    @property
    def has_changed_on_disk(self) -> bool:
        with suppress(BinrulesError):
            return read_spec_text(self.path) != self.history.saved
        return True

    @property
    def refits(self) -> bool:
        return self._refits(self.history, self.lineage)

    @staticmethod
    def _refits(history: History, lineage: Lineage) -> bool:
        wanted = lineage.refits_by_default if history.refits is None else history.refits
        return wanted and lower(lineage.saved).has_points

    @property
    def card(self) -> Counted:
        return self.lineage.counted(self.history.operations, self.refits)

    def _try(self, history: History, lineage: Lineage | None = None) -> None:
        """Keep a history only if its card can be counted, so that a refusal loses nothing."""
        lineage = lineage or self.lineage
        lineage.counted(history.operations, self._refits(history, lineage))
        self._keep(history, lineage)

    def edit(self, operation: Operation) -> None:
        done = self.history.operations
        before, after = self.lineage.edited(done), self.lineage.edited((*done, operation))
        if after != before:
            self._try(self.history.after(Step.of(operation, after)))

    def go_to(self, done: int) -> None:
        """Undo or redo until so many steps are done."""
        self._keep(self.history.but(done=min(max(done, 0), len(self.history.steps))))

    def give_reason(self, at: int, why: str | None) -> None:
        self._try(self.history.with_reason(at, why))

    def set_refits(self, refits: bool) -> None:
        is_default = refits == self.lineage.refits_by_default
        self._try(self.history.but(refits=None if is_default else refits))

    def discard(self) -> None:
        self._keep(History(saved=read_spec_text(self.path)))

    def replay_on_disk(self) -> None:
        """Make the unsaved edits to the spec that is now on disk, all of them or none."""
        lineage = self._lineage_of(read_spec_text(self.path))
        history = History(saved=lineage.text, refits=self.history.refits)
        for at, operation in enumerate(progress.track(self.history.operations, "Editing"), 1):
            try:
                before = lineage.edited(history.operations)
                after = lineage.edited((*history.operations, operation))
            except BinrulesError as error:
                raise BinrulesError(f"Change {at} doesn't fit the new file. {error}") from None
            if after != before:
                history = history.after(Step.of(operation, after))
        self._try(history, lineage)

    def to_save(self) -> Spec:
        """Return the card as it would be saved, which renews a calibration that went stale."""
        spec = self.card.spec
        return calibrate(spec, self.lineage.rows.data).spec if has_stale_calibration(spec) else spec

    def save(self) -> None:
        spec = self.to_save()
        with rewriting(self.path) as refuse_if_changed:
            if self.has_changed_on_disk:
                raise BinrulesError(f"{self.path} has changed on disk, so nothing was written.")
            refuse_if_changed()
            save(spec, self.path)
        self.discard()

    def save_copy(self) -> Path:
        """Save the card under a new name beside the spec, and turn to the spec on disk."""
        names = (f"{self.path.stem}.mine{at or ''}{self.path.suffix}" for at in count())
        copy = next(each for each in map(self.path.with_name, names) if not each.exists())
        save(self.to_save(), copy)
        with suppress(BinrulesError):  # With no spec on disk to turn to, the work stays open.
            text = read_spec_text(self.path)
            self._keep(History(saved=text), self._lineage_of(text))
        return copy

    def commands(self) -> Iterator[str]:
        """Yield the commands that write the same file as saving does."""
        path, given = str(self.path), self.given
        if self.lineage.roles:
            yield shlex.join(given.command("recount", path, **self.lineage.roles))
        for operation in self.history.operations:
            yield shlex.join(operation.command(path, given))
        yield shlex.join(given.command("recount", path, points=self.refits or None))
        if has_stale_calibration(self.card.spec):
            yield shlex.join(given.command("calibrate", path))
