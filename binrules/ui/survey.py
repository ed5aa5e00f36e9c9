"""The columns that a card leaves out, binned as `edit add` would bin them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from binrules.data.counts.counter import Need
from binrules.errors import BinrulesError, holding_warnings
from binrules.evidence.periods import PERIOD_FORMULAS
from binrules.fitting.binning.screening import DATE, protected_reason, reason_to_leave_out
from binrules.review.edit.features import binned_afresh, dropped_pairs, known_formulas, with_feature
from binrules.spec.segments import card_of
from binrules.ui.counted import Counted

# Columns are binned in batches of about this many cells, so that no edit waits long behind one.
_CELLS_AT_A_TIME = 4_000_000
_COLUMNS_AT_A_TIME = (4, 100)


@dataclass(frozen=True)
class Look:
    """A spec in which a column is binned, or else the `reason` that it is no feature."""

    binned: Counted | None = None
    reason: str | None = None


class Survey:
    """What is known so far of the columns outside the card of one segment."""

    def __init__(self, segment: str | None) -> None:
        self.segment = segment
        self.looks: dict[str, Look] = {}

    def outsiders(self, card: Counted) -> list[str]:
        """Name the columns and the derived names that are neither features nor the outcome."""
        spec, training = card.spec, card.spec.training
        assert training is not None
        taken = {each.name for each in card_of(spec, self.segment).features}
        taken = {card.opened.source.find_if_present(name) or name for name in taken}
        names = dict.fromkeys(
            [*filter(None, card.opened.source.names), *known_formulas(spec), *self._pairs(card)]
        )
        return [name for name in names if name not in {*taken, training.target, training.weight}]

    def _pairs(self, card: Counted) -> Collection[str]:
        return dropped_pairs(card_of(card.spec, self.segment))

    def pending(self, card: Counted) -> list[str]:
        return [name for name in self.outsiders(card) if name not in self.looks]

    def advance(self, card: Counted) -> None:
        """Look at the next few columns."""
        fewest, most = _COLUMNS_AT_A_TIME
        size = min(max(_CELLS_AT_A_TIME // card.sides()[0].size, fewest), most)
        pending = self.pending(card)
        pairs = [name for name in pending if name in self._pairs(card)]
        if names := pairs[:1] or pending[:size]:
            self._look_at(card, names)

    def _look_at(self, card: Counted, names: Sequence[str]) -> None:
        try:
            with holding_warnings([]):
                unfit = self._unfit(card, names)
                usable = [name for name in names if name not in unfit]
                binned = self.bin(card, usable) if usable else None
        except BinrulesError as error:
            if len(names) == 1:
                self.looks[names[0]] = Look(reason=str(error))
            else:  # One column that can't be read mustn't hide the others.
                self._look_at(card, names[: len(names) // 2])
                self._look_at(card, names[len(names) // 2 :])
            return
        self.looks |= {e: Look(reason=unfit[e]) if e in unfit else Look(binned) for e in names}

    def _unfit(self, card: Counted, names: Sequence[str]) -> dict[str, str]:
        """Find the dates, identifiers and constants. A protected column can still be looked at."""
        derived = {*known_formulas(card.spec), *self._pairs(card)}
        columns = [name for name in names if name not in derived and not protected_reason(name)]
        counter = card.sides(self.segment)[0].known.counter({name: Need() for name in columns})
        reasons = counter.each(lambda name: reason_to_leave_out(counter, name), columns)
        return {name: reason for name, reason in zip(columns, reasons, strict=True) if reason}

    def bin(self, card: Counted, names: Sequence[str], formula: str | None = None) -> Counted:
        """Bin columns beside the card's features. A `formula` derives the first of them."""
        if names[0] in self._pairs(card):
            rows = card.rows.keywords()
            spec = with_feature(card.spec, names[0], self.segment, rows, formula, {})
            return Counted(spec, card.rows)
        formulas = {names[0]: formula} if formula else {}
        options: dict[str, dict[str, object]] = {name: {} for name in names}
        spec = binned_afresh(card.spec, self.segment, options, card.rows.data, None, formulas)
        return Counted(spec, card.rows)

    def period_columns(self, card: Counted) -> list[str]:
        """Name the columns by whose periods the bins can be compared."""
        evidence = card.spec.evidence
        assert evidence is not None
        options = evidence.options or {}
        names = [str(options[key]) for key in ("stable_by", "date_column") if options.get(key)]
        dropped = card_of(card.spec, self.segment).evidence or evidence
        names += [each.name for each in dropped.dropped if each.reason == DATE]
        names += [name for name, look in self.looks.items() if look.reason == DATE]
        derived, source = options.get(PERIOD_FORMULAS) or {}, card.opened.source
        assert isinstance(derived, dict)
        return [e for e in dict.fromkeys(names) if e in derived or source.find_if_present(e)]
