"""Telling whether a comparison with a number means a column's special codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binrules.data.counts.distributions import Distribution
from binrules.errors import listing, warn
from binrules.formulas import canonical
from binrules.formulas.compared_codes import naming_codes, thresholds
from binrules.formulas.forms import IsNull, Name, walk
from binrules.spec.fields import plain_number
from binrules.spec.formulas import parsed

# So near a code, a threshold may take it for a step of the scale, as `status < 1` takes -1.
_FEW_STEPS = 5


@dataclass(frozen=True)
class CodedColumn:
    """A numeric column's special codes, and the `lowest` and `highest` of its other values."""

    name: str
    codes: Sequence[float]
    lowest: float
    highest: float

    @classmethod
    def of(cls, name: str, codes: Sequence[float], values: Distribution) -> "CodedColumn":
        rest = values.without([-np.inf, *codes, np.inf])
        if not len(rest.values):
            return cls(name, codes, np.inf, np.inf)
        lowest = rest.neighbours(np.array([-np.inf]))[1].item()
        return cls(name, codes, lowest, rest.values.item(-1))

    def with_codes_named(self, place: str, text: str, *, is_value: bool) -> str:
        """Return a formula with the codes that it means named in it. Warn where that is unclear."""
        written = parsed(text)
        numbers = list(thresholds(written, self.name))
        meant = {code for each in numbers for code in self._meant_by(each)}
        form = naming_codes(written, self.name, meant, is_value=is_value)
        near = [c for c in self.codes if any(abs(c - each) <= _FEW_STEPS for each in numbers)]
        other = naming_codes(form, self.name, near, is_value=is_value)
        tested_for_null = (each.operand for each in walk(form) if isinstance(each, IsNull))
        if other != form and Name(self.name) not in tested_for_null:
            warn(
                f"{place}: {self.name!r} has the special codes "
                f"{listing(list(map(plain_number, near)))}, which {text!r} takes for missing. "
                f"To compare them as numbers, write: {canonical(other)}"
            )
        return text if form == written else canonical(form)

    def _meant_by(self, threshold: float) -> list[float]:
        """List the codes at the end of the column where the threshold lies, if it is among them.

        A limit that no row happens to reach, as `score < 500` on accepted loans, lies nearer to
        the other values than to the codes.
        """
        below = [each for each in self.codes if each < self.lowest]
        above = [each for each in self.codes if each > self.highest]
        tests_sign = threshold <= 0 <= self.lowest
        if below and (tests_sign or threshold <= (max(below) + self.lowest) / 2):
            return below
        if above and threshold >= (min(above) + self.highest) / 2:
            return above
        return [threshold] if threshold in self.codes else []
