"""`edit(spec, feature)` and the changes that it offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from binrules.errors import BinrulesError
from binrules.evidence.after_edit import close_after_edit, close_after_segment_edit, open_for_edit
from binrules.evidence.draft import Draft
from binrules.evidence.pins import count_pins
from binrules.files import PathLike
from binrules.public import public
from binrules.review.edit.features import with_feature, with_new_bins, without_feature
from binrules.review.edit.layout import Destination, Layout, write_cleaning
from binrules.review.edit.log import logged
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.models import Pattern
from binrules.spec.segments import card_of, choose_segment, segment_card


@public
def edit(
    spec: Spec | PathLike,
    feature: str,
    within: int | None = None,
    *,
    segment: str | None = None,
    why: str | None = None,
) -> "Editor":
    """Start a change to one feature. Each method of the Editor returns a new spec.

    Counts are kept where they can be worked out exactly, and the rest of the evidence waits for
    `recount`. The spec logs each change.

    Args:
        spec: A spec, or its path.
        feature: The feature's name or, for `add`, the column's.
        within: The position of a bin, to edit its second level.
        segment: The segment whose card is meant. A feature that several have needs it.
        why: The reason for the change, for the log that the report prints.

    Example:
        >>> edited = binrules.edit("loans.json", "age").add_cut(30.5)
        >>> binrules.save(binrules.recount(edited, "loans.csv", points=True), "edited.json")
    """
    spec = as_spec(spec)
    if any(each.name == feature for each in spec.all_features()):  # Otherwise it may be added.
        segment = choose_segment(spec, feature, segment)
    if segment is not None:
        segment_card(spec, segment)  # This refuses a segment that the spec lacks.
    return Editor(spec, feature, within, segment, why)


@dataclass(frozen=True, repr=False)
class Editor:
    """An editor changes one feature. It names bins by their position in the spec, from 0."""

    spec: Spec
    feature: str
    within: int | None
    segment: str | None = None
    why: str | None = None

    @public
    def move_cut(self, cut: float, to: float) -> Spec:
        """Move a cut between two bins.

        Args:
            cut: Where the cut is.
            to: Where it goes.

        Example:
            >>> spec = binrules.edit("loans.json", "age").add_cut(30.5)
            >>> spec = binrules.edit(spec, "age").move_cut(30.5, 31.5)
        """
        return self._apply("move-cut", lambda layout: layout.move_cut(cut, to))

    @public
    def add_cut(self, cut: float) -> Spec:
        """Split a bin in two.

        Args:
            cut: The highest value of the lower part.

        Example:
            >>> spec = binrules.edit("loans.json", "age").add_cut(30.5)
        """
        return self._apply("add-cut", lambda layout: layout.add_cut(cut))

    @public
    def remove_cut(self, cut: float) -> Spec:
        """Join the bins on either side of a cut.

        Args:
            cut: Where the cut is.

        Example:
            >>> spec = binrules.edit("loans.json", "age").add_cut(30.5)
            >>> spec = binrules.edit(spec, "age").remove_cut(30.5)
        """
        return self._apply("remove-cut", lambda layout: layout.remove_cut(cut))

    @public
    def merge(self, *bins: int) -> Spec:
        """Merge bins into one.

        Args:
            bins: Their positions, from 0.

        Example:
            >>> spec = binrules.edit("loans.json", "age").merge(0, 1)
        """
        return self._apply("merge", lambda layout: layout.merge(bins))

    @public
    def regroup(self, values: Any, to: Destination = "own") -> Spec:
        """Move categories to another bin.

        Args:
            values: The categories.
            to: A bin's position, a new bin of their "own", or "other".

        Example:
            >>> spec = binrules.edit("loans.json", "housing").regroup(["boat"], to=0)
        """
        return self._apply("regroup", lambda layout: layout.regroup(values, to))

    @public
    def missing(self, to: Destination) -> Spec:
        """Say where missing values go.

        Args:
            to: A bin's position, the "riskiest" bin, their "own" bin or a "neutral" one.

        Example:
            >>> spec = binrules.edit("loans.json", "income").missing("riskiest")
        """
        return self._apply("missing", lambda layout: layout.set_policy("missing", to))

    @public
    def other(self, to: Destination) -> Spec:
        """Say where the categories that no bin lists go.

        Args:
            to: A bin's position, the "riskiest" bin, their "own" bin or a "neutral" one.

        Example:
            >>> spec = binrules.edit("loans.json", "housing").other(0)
        """
        return self._apply("other", lambda layout: layout.set_policy("other", to))

    @public
    def special(self, codes: Any, to: Destination | None = None, name: str | None = None) -> Spec:
        """Add, name, redirect or remove a group of special codes.

        Args:
            codes: The codes.
            to: As for `missing`; or "missing" to treat them as `na` does, or "none" to make them
                ordinary values. By default a new group gets its own bin, and another stays put.
            name: What the group is called.

        Example:
            >>> spec = binrules.edit("loans.json", "age").special([999], name="not asked")
        """
        if to == "missing":
            return self.na(codes)
        return self._apply("special", lambda layout: layout.set_special(codes, to, name))

    @public
    def na(self, values: Any, remove: bool = False) -> Spec:
        """Say which values of the column mean missing.

        Args:
            values: Texts or numbers.
            remove: Make them ordinary values again.

        Example:
            >>> spec = binrules.edit("loans.json", "housing").na(["n/a"])
        """
        return self._apply("na", lambda layout: layout.set_missing_values(values, remove))

    @public
    def trim(self, trim: bool = True) -> Spec:
        """Ignore the spaces around the column's text, or let them count.

        Args:
            trim: Whether to ignore them.

        Example:
            >>> spec = binrules.edit("loans.json", "housing").trim(False)
        """
        return self._apply("trim", lambda layout: layout.set_trim(trim))

    @public
    def reason(
        self,
        code: str | None = None,
        text: str | None = None,
        *,
        bin: Destination | None = None,
        value: Any = None,
    ) -> Spec:
        """Replace the reason of the feature, or of one bin. With no code and no text, remove it.

        Args:
            code: The reason's code. Losses under one code add up.
            text: Its wording.
            bin: A bin's position, "missing", "other" or the name of a special group.
            value: A value or a special code that the bin holds, in place of `bin`.

        Example:
            >>> income = binrules.edit("loans.json", "income")
            >>> spec = income.reason("R20", "No income was stated", bin="missing")
        """
        if self.within is not None and bin is None and value is None:
            return replace(self, within=None).reason(code, text, bin=self.within)
        return self._apply("reason", lambda layout: layout.set_reason(code, text, bin, value))

    @public
    def pin(self, points: float, *, bin: Destination | None = None, value: Any = None) -> Spec:
        """Fix a bin's points. Every refit keeps them, and fits the other features around them.

        Args:
            points: The bin's points.
            bin: A bin's position, "missing", "other" or the name of a special group.
            value: A value or a special code that the bin holds, in place of `bin`.

        Example:
            >>> spec = binrules.edit("loans.json", "age", why="credit policy").pin(-10, bin=0)
        """
        return self._apply("pin", lambda layout: layout.set_pin(points, bin, value))

    @public
    def unpin(self, *, bin: Destination | None = None, value: Any = None) -> Spec:
        """Let the next refit choose a pinned bin's points.

        Args:
            bin: A bin's position, "missing", "other" or the name of a special group.
            value: A value or a special code that the bin holds, in place of `bin`.

        Example:
            >>> spec = binrules.edit("loans.json", "age").pin(-10, bin=0)
            >>> spec = binrules.edit(spec, "age").unpin(bin=0)
        """
        return self._apply("unpin", lambda layout: layout.remove_pin(bin, value))

    @public
    def pattern(self, pattern: Pattern | None) -> Spec:
        """Hold the points of the regular bins to a pattern, now and in every refit.

        Args:
            pattern: "rising", "falling" or "linear" (in equal steps), from the first bin to the
                last. None lifts it.

        Example:
            >>> spec = binrules.edit("loans.json", "age").pattern("linear")
        """
        if self.within is not None:
            raise BinrulesError("A pattern is for a feature of one level.")
        return self._apply("pattern", lambda layout: layout.split.update(pattern=pattern))

    @public
    def drop(self) -> Spec:
        """Take the feature out. The base points take its mean points, until a refit.

        Example:
            >>> spec = binrules.edit("loans.json", "age", why="not allowed").drop()
        """
        self._refuse_within("drop")
        segment = choose_segment(self.spec, self.feature, self.segment)
        edited = without_feature(self.spec, self.feature, segment, self.why)
        return logged(self.spec, edited, self.feature, segment, "drop", self.why)

    @public
    def add(
        self,
        data: Any,
        target: Any = None,
        *,
        test: Any = None,
        rejects: Any = None,
        formula: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Spec:
        """Bin a column with the fit's options, add it, and refit the points. No other bin moves.

        Args:
            data: A frame, a file's path, a DataFile or a DatabaseTable.
            target: The labels, as a column's name or an array. By default, the fit's column.
            test: Holdout data, in any form that `data` takes.
            rejects: The table of rejects, if the fit had one.
            formula: The formula of a new derived feature. A dropped one's is remembered.
            options: The feature's own options, as under a recipe's `overrides`.

        Example:
            >>> spec = binrules.edit("loans.json", "age").drop()
            >>> spec = binrules.edit(spec, "age").add("loans.csv", options={"max_bins": 3})
        """
        self._refuse_within("add")
        rows = {"data": data, "target": target, "test": test, "rejects": rejects}
        edited = with_feature(self.spec, self.feature, self.segment, rows, formula, options or {})
        added = card_of(edited, self.segment).features[-1].name
        return logged(self.spec, edited, added, self.segment, "add", self.why)

    @public
    def rebin(
        self,
        data: Any,
        target: Any = None,
        *,
        test: Any = None,
        rejects: Any = None,
        options: Mapping[str, Any] | None = None,
    ) -> Spec:
        """Bin the feature again, and refit the points. Its cleaning, codes and reason stay.

        Args:
            data: A frame, a file's path, a DataFile or a DatabaseTable.
            target: The labels, as a column's name or an array. By default, the fit's column.
            test: Holdout data, in any form that `data` takes.
            rejects: The table of rejects, if the fit had one.
            options: Options in place of the fit's, as under a recipe's `overrides`.

        Example:
            >>> age = binrules.edit("loans.json", "age")
            >>> spec = age.rebin("loans.csv", options={"method": "chimerge", "max_bins": 3})
        """
        self._refuse_within("rebin")
        segment = choose_segment(self.spec, self.feature, self.segment)
        rows = {"data": data, "target": target, "test": test, "rejects": rejects}
        edited = with_new_bins(self.spec, self.feature, segment, rows, options or {})
        return logged(self.spec, edited, self.feature, segment, "rebin", self.why)

    def _refuse_within(self, action: str) -> None:
        if self.within is not None:
            raise BinrulesError(f"{action} takes a whole feature, not the second level of a bin.")

    def _apply(self, action: str, change: Callable[[Layout], None]) -> Spec:
        segment = choose_segment(self.spec, self.feature, self.segment)
        card = card_of(self.spec, segment)
        position = card.features.index(card.feature(self.feature))
        if action == "pattern" and card.features[position].is_pair:
            raise BinrulesError(f"{self.feature!r} is a pair, which takes pins but no pattern.")
        draft = open_for_edit(card, position)
        feature = draft.features[position].document
        layout, pins = Layout(feature, card), count_pins(feature)
        if self.within is not None:
            inner = layout.bins[layout.position(self.within)].get("split")
            if inner is None:
                raise BinrulesError(f"Bin {self.within} of {layout.name!r} has no second level.")
            layout = Layout(inner, card)
        change(layout)
        if count_pins(feature) < pins and action != "unpin":
            raise BinrulesError(
                f"That would remove a pinned bin of {self.feature!r}. Unpin it first."
            )
        write_cleaning(card, draft.document, layout.name, layout.cleaning)
        edited = close_after_edit(card, position, draft)
        if segment is not None:
            whole = Draft.open(self.spec)
            write_cleaning(self.spec, whole.document, layout.name, layout.cleaning)
            edited = close_after_segment_edit(self.spec, segment, edited, whole)
        return logged(self.spec, edited, self.feature, segment, action, self.why)
