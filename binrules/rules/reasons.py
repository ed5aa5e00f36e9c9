"""Points lost against a baseline, as whole numbers, so that no target rounds a tie or a sum."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from itertools import chain

from binrules.rules.forms import Loss
from binrules.spec import Bin, Feature, Policy, Spec

# Up to here a double holds every whole number, and JavaScript has no other type.
_LARGEST_EXACT = 2**53
_UNROUNDED = Context(prec=MAX_PREC)


class Losses:
    """The loss of each outcome of a spec, given each feature's position in the card.

    It `is_by_feature` if each feature has one code of its own, one text and one baseline.
    """

    def __init__(self, spec: Spec, positions: dict[str, int]) -> None:
        self._spec, self._positions = spec, positions
        features = spec.all_features() if spec.reasons else []
        features.sort(key=lambda feature: positions[feature.name])
        self._baselines = {id(feature): self._baseline_of(feature) for feature in features}
        self._lost = {
            (id(feature), points): _points_lost(self._baselines[id(feature)], points)
            for feature in features
            for points in feature.all_points()
        }
        # In the order that breaks ties.
        codes = {id(feature): _codes(feature) for feature in features}
        self.codes = tuple(dict.fromkeys(chain.from_iterable(codes.values())))
        self._texts: dict[str, str] = {}
        for code, text in (pair for each in features for pair in _wordings(each)):
            if text is not None:
                self._texts.setdefault(code, text)

        cards = [each.features for each in spec.segments or [spec]] if features else []
        by_card = ([code for each in card for code in codes[id(each)]] for card in cards)
        is_shared = any(len(set(each)) < len(each) for each in by_card)
        forms = {(f.name, *_own_wording(f), self._baselines[id(f)]) for f in features}
        has_own = any(cell.reason for feature in features for cell in feature.cells())
        is_one_each = len(forms) == len(self.codes) == len({each.name for each in features})
        self.is_by_feature = is_one_each and not has_own and not is_shared
        losing = sorted({each for each in self._lost.values() if each > 0})
        self._ranks = {lost: at for at, lost in enumerate(losing, 1)}
        self._units_in_a_point = self._finest_scale() if is_shared else None

    def baseline(self, feature: Feature) -> float | None:
        """Return the points that the feature's losses are measured from."""
        return self._baselines.get(id(feature))

    def key(self, feature: Feature, points: float | None) -> int | None:
        """Return the `reason_key` of the feature's outcomes that have these points."""
        lost = None if points is None else self._lost.get((id(feature), points))
        if lost is None or lost <= 0:
            return None
        count = len(self._positions) + bool(self._spec.segments)
        return (len(self._ranks) - self._ranks[lost]) * count + self._positions[feature.name]

    def loss(self, feature: Feature, points: float | None, cell: Bin | Policy) -> Loss | None:
        """Return what these points lose, under the reason of the cell that leads to them."""
        if points is None or self._spec.reasons is None:
            return None
        lost, scale = self._lost[id(feature), points], self._units_in_a_point
        units = self._ranks.get(lost, 0) if scale is None else round(Fraction(lost) * scale)
        code, text = _wording(feature, cell)
        return Loss(code, self._texts.get(code) if text is None else text, float(lost), units)

    def _baseline_of(self, feature: Feature) -> float:
        assert self._spec.reasons is not None
        if self._spec.reasons.baseline == "best":
            return max(feature.all_points())
        average = feature.reason.average_points if feature.reason else None
        assert average is not None
        return average

    def _finest_scale(self) -> Fraction:
        """Return the least power of ten that makes every loss whole, or the greatest that fits."""
        greatest: dict[int, Fraction] = defaultdict(Fraction)
        for (feature, _), lost in self._lost.items():
            greatest[feature] = max(greatest[feature], abs(Fraction(lost)))
        # A target may multiply a total by the number of codes, to add a code's position to it.
        room = _LARGEST_EXACT // len(self.codes) - len(greatest) - 1
        total, scale = sum(greatest.values()), Fraction(1)
        while total * scale > room:
            scale /= 10
        denominators = {Fraction(lost).denominator for lost in self._lost.values()}
        while total * scale * 10 <= room and any(scale % each for each in denominators):
            scale *= 10
        return scale


def _points_lost(baseline: float, points: float) -> Decimal | int:
    """Subtract points as they are written, since 0.3 - 0.1 and 0.2 - 0 are one loss to a reader."""
    if isinstance(baseline, int) and isinstance(points, int):
        return baseline - points
    return _UNROUNDED.subtract(Decimal(repr(baseline)), Decimal(repr(points)))


def _own_wording(feature: Feature) -> tuple[str, str | None]:
    reason = feature.reason
    return (reason and reason.code) or feature.name, reason.text if reason else None


def _wording(feature: Feature, cell: Bin | Policy) -> tuple[str, str | None]:
    """Return a cell's code and text. Under another code, the feature's text would be untrue."""
    code, text = _own_wording(feature)
    if cell.reason is None:
        return code, text
    if cell.reason.code not in (None, code):
        return cell.reason.code or code, cell.reason.text
    return code, text if cell.reason.text is None else cell.reason.text


def _wordings(feature: Feature) -> Iterator[tuple[str, str | None]]:
    """Yield the texts that stand for a whole code, which one bin's rewording doesn't."""
    own = _own_wording(feature)
    yield own
    reworded = (_wording(feature, cell) for cell in feature.cells() if cell.reason)
    yield from (pair for pair in reworded if pair[0] != own[0])


def _codes(feature: Feature) -> list[str]:
    """List the codes that the feature's outcomes have, in an order that no edit of bins moves."""
    cells = (cell for cell in feature.cells() if cell.points is not None or cell.reason)
    own, _ = _own_wording(feature)
    codes = {_wording(feature, cell)[0] if cell.reason else own for cell in cells}
    return sorted(codes, key=lambda code: (code != own, code))
