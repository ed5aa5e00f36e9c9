"""Rates by period and by segment are of the outcomes that were seen."""

import numpy as np
import pytest

import binrules
from binrules.evidence.binning import binnings
from binrules.spec.segments import segment_cards
from tests.rejects.applications import ALL

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

ROWS = ALL.assign(year=2020 + np.arange(len(ALL)) % 3)
SEGMENTS = [{"name": "a", "when": "grade = 'a'"}, {"name": "rest"}]


def fit(**options):
    return binrules.fit(ROWS, "bad", features=["x", "y"], reject_inference="fuzzy", **options)


@pytest.mark.parametrize("segments", [[], SEGMENTS])
def test_the_counts_by_period_add_up_to_those_of_the_accepts(segments):
    fitted = fit(stable_by="year", segments=segments)
    for spec in (fitted, binrules.recount(fitted, ROWS)):
        for card in segment_cards(spec).values() if segments else [spec]:
            for each in binnings(card):
                assert sum(each.by_period.values()) == pytest.approx(each.known_counts)


def test_a_segment_has_the_event_rate_of_its_rows():
    first = fit(segments=SEGMENTS).to_frame("segments").iloc[0]
    known = ROWS.bad[ROWS.grade == "a"].dropna()
    assert (first.rows, first.event_rate) == (len(known), pytest.approx(known.mean()))
    assert first.share == pytest.approx(len(known) / ROWS.bad.count())


def test_a_column_of_only_rare_categories_has_no_effect_to_be_unstable():
    rows = ROWS.assign(firm=[f"firm {at // 2}" for at in range(len(ROWS))])
    spec = binrules.fit(rows, "bad", reject_inference="fuzzy", stable_by="year")
    assert "firm" in [each.name for each in spec.evidence.dropped]


def test_a_recount_takes_weights_as_counts_as_the_fit_did():
    rows = ROWS.assign(n=1 + np.arange(len(ROWS)) % 4)
    spec = binrules.fit(rows, "bad", weight="n", weights_are_counts=True, reject_uplift=1.2)
    assert binrules.recount(spec, rows) == spec
