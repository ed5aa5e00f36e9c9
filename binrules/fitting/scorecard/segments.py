"""Points for each segment of a spec, on one scale."""

from collections.abc import Mapping

from binrules.data.counts.samples import Sample
from binrules.errors import DataError
from binrules.fitting.scorecard.fit import NoPointsError, fit_card
from binrules.fitting.scorecard.options import CardOptions
from binrules.fitting.scorecard.scaling import require_woe
from binrules.fitting.segments import SegmentRows, with_each_segment
from binrules.spec import Spec


def fit_segment_cards(
    spec: Spec, training: Sample, options: Mapping[str, CardOptions], *, select: bool = True
) -> Spec:
    """Do as `fit_card` does for each segment, with the options under its name."""

    def fit(card: Spec, rows: SegmentRows) -> Spec:
        own = options[rows.name]
        if own.population_rate is not None:
            require_woe(card)
            rate = _population_rate_in(card, spec, own.population_rate)
            own = own.model_copy(update={"population_rate": rate})
        try:
            return fit_card(card, rows.training, own, select=select)
        except NoPointsError as error:
            raise DataError(
                f"{error}\nThe segment has {rows.training.size:,} training rows. Widen it, merge "
                "it with another, or loosen its options."
            ) from None

    return with_each_segment(spec, training, None, fit).close()


def _population_rate_in(segment: Spec, whole: Spec, rate: float) -> float:
    """Return a segment's true event rate, if events were oversampled alike in all segments."""
    assert segment.training is not None
    assert whole.training is not None
    (goods, bads), (all_goods, all_bads) = segment.training.counts, whole.training.counts
    events, others = rate * bads / all_bads, (1 - rate) * goods / all_goods
    return events / (events + others)
