"""The accepts and the rejects as one sample, for a fit or for a recount."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from binrules.data.counts.inference import Inference
from binrules.data.counts.samples import Sample
from binrules.data.open import Holdout, OpenData
from binrules.data.rejects import Rejects, rejects_of
from binrules.errors import BinrulesError, DataError, listing
from binrules.fitting.rejects.columns import lacking_columns
from binrules.fitting.rejects.methods import infer, weight_for_rate
from binrules.rules import lower
from binrules.spec import Spec, from_dict
from binrules.spec.rejects import RejectOptions

ACCEPTS_ALONE = "To count the accepts alone, pass --no-rejects (in Python, rejects=False)."


@dataclass(frozen=True)
class Applicants:
    """The training accepts and the rejects, and the `rows` that stand for both.

    `card` was fitted on the accepts alone, and the rejects' outcomes are inferred from it.
    """

    card: Spec
    options: RejectOptions
    accepts: Sample
    rejects: Rejects
    inference: Inference
    rows: Sample

    @classmethod
    def infer(
        cls, card: Spec, accepts: Sample, rejects: Rejects, options: RejectOptions
    ) -> "Applicants":
        rules = lower(card)
        known, unknown = accepts.scores(rules), rejects.rows.scores(rules)
        weight = rejects.share
        if options.reject_rate is not None:
            weight = weight_for_rate(options.reject_rate, known.counts.sum(), unknown.counts.sum())
        inference = infer(rules, known, unknown, float(weight), options)
        rows = rejects.with_accepts(accepts, inference)
        rows.accepts = accepts
        return cls(card, options, accepts, rejects, inference, rows)

    @classmethod
    def recorded(
        cls, spec: Spec, data: OpenData, given: Any, holdout: Holdout, training: Sample
    ) -> "Applicants | None":
        """Infer the rejects in this data as the spec's fit did, if it did and they are wanted."""
        recorded = spec.reject_inference
        if given is False or (recorded is None and given is None):
            return None
        if recorded is None:
            raise BinrulesError("The spec wasn't fitted with rejects. Give them to `fit`.")
        if given is None and recorded.has_own_table:
            raise BinrulesError(
                "The spec was fitted with a table of rejects. Give it with --rejects (in Python, "
                f"rejects=). {ACCEPTS_ALONE}"
            )
        stored = spec.fit_options
        options = RejectOptions.model_validate(
            {name: stored[name] for name in RejectOptions.model_fields if name in stored}
        )
        # The options say how its performance is measured, such as whether weights are counts.
        document = recorded.accepts_card | {"evidence": {"options": stored}}
        card = from_dict(document, "The accepts-only card")
        try:
            rejects = rejects_of(data, given)
            rejects = for_training(rejects, holdout, data.labelled(), training)
            if lacking := lacking_columns(spec, training, rejects):
                raise DataError(f"The rejects have no values of {listing(sorted(lacking))}.")
        except DataError as error:
            raise DataError(f"{error} {ACCEPTS_ALONE}") from None
        return cls.infer(card, training, rejects, options)


def for_training(rejects: Rejects, holdout: Holdout, accepts: Sample, training: Sample) -> Rejects:
    """Return the rejects that go with the training part of the accepts.

    Those are the rejects of the same period if all have a date, or else all at a lower weight.
    """
    if not holdout.is_asked:
        return rejects
    column = holdout.date_column
    if not column or column in rejects.absent or np.isnat(rejects.rows.days(column)[0]).any():
        return replace(rejects, share=training.size / accepts.size)
    last = training.days(column)[0][-1]
    earlier, _ = rejects.rows.split_at_day(column, last + np.timedelta64(1, "D"))
    if not earlier.size:
        raise DataError(f"No reject is of the training period, which ends on {last} in {column!r}.")
    return replace(rejects, rows=earlier)
