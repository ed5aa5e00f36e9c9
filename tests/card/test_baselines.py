"""The baselines of reasons, and the reasons of single bins, through fits, edits and recounts."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.errors import BinrulesError
from binrules.spec.segments import segment_card

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

NO_RECORD = {"code": "R20", "text": "No bureau record"}
CUTOFF = 530


@pytest.fixture(scope="module")
def loans():
    rng, rows = np.random.default_rng(5), 12_000
    bureau, income = rng.normal(size=(2, rows))
    dependents = rng.choice([0, 1, 2, np.nan], rows, p=[0.6, 0.2, 0.14, 0.06])
    risk = -1.6 - bureau - 0.6 * income + np.nan_to_num(0.5 * dependents, nan=-1.2)
    return pd.DataFrame(
        {
            "bureau": np.where(rng.random(rows) < 0.08, np.nan, bureau.round(2)),
            "income": income.round(2),
            "dependents": dependents,
            "weight": rng.integers(1, 4, rows),
            "bad": (rng.random(rows) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def fit(data, **options):
    return binrules.fit(data, "bad", features=["bureau", "income", "dependents"], **options)


def baselines(spec):
    return pytest.approx([each.reason.average_points for each in spec.features], abs=1e-4)


def means(spec, loans, cutoff=None, weights=1):
    scored = binrules.score(spec, loans, emit="points,score").assign(weight=weights)
    if cutoff is not None:
        passing = scored[scored["score"] >= cutoff].sort_values("score")
        is_enough = passing["weight"].cumsum() >= 0.05 * scored["weight"].sum()
        scored = passing[passing["score"] <= passing["score"][is_enough].iloc[0]]
    return [np.average(scored[f"{f.name}_points"], weights=scored["weight"]) for f in spec.features]


def test_by_default_nobody_is_told_of_a_feature_on_which_they_beat_the_average(loans):
    def childless_told(spec):
        reasons = binrules.score(spec, loans[loans["dependents"] == 0], emit="reasons")
        return (reasons == "dependents").any(axis=None)

    assert means(fit(loans), loans) == baselines(fit(loans))
    assert not childless_told(fit(loans))
    assert childless_told(fit(loans, reason_baseline="best"))


def test_the_average_is_the_populations_where_events_were_oversampled(loans):
    spec, rate = fit(loans, population_rate=0.02), loans["bad"].mean()
    weights = np.where(loans["bad"], 0.02 / rate, 0.98 / (1 - rate))
    assert means(spec, loans, weights=weights) == baselines(spec)


@pytest.mark.parametrize("decimals", [0, 2])
def test_a_cutoff_baseline_is_the_mean_of_those_who_just_pass(loans, decimals):
    options = {"reason_cutoff": CUTOFF, "weight": "weight", "decimals": decimals}
    spec = fit(loans, **options)
    assert (spec.reasons.baseline, spec.reasons.cutoff) == ("cutoff", CUTOFF)
    assert means(spec, loans, CUTOFF, loans["weight"]) == baselines(spec)

    connection = duckdb.connect()
    connection.from_df(loans).create("loans")
    counted = binrules.recount(spec, binrules.DatabaseTable(connection, "loans"))
    assert binrules.fingerprint(counted) == binrules.fingerprint(spec)


def test_a_recount_and_a_refit_measure_the_cutoff_baseline_again(loans):
    spec, later = fit(loans, reason_cutoff=CUTOFF), loans[loans["income"] < 0.5]
    for fresh in (binrules.recount(spec, later), binrules.fit_points(spec, later)):
        assert means(fresh, later, CUTOFF) == baselines(fresh) != baselines(spec).expected
    assert binrules.fit_points(spec, loans, reason_baseline="average").reasons.cutoff is None


@pytest.mark.parametrize("cutoff", [None, CUTOFF])
def test_a_baseline_follows_edits(loans, cutoff):
    spec = fit(loans, reason_cutoff=cutoff)
    merged = binrules.edit(spec, "bureau").merge(0, 1, 2)
    if cutoff is None:
        assert means(merged, loans) == baselines(merged)
    moved = binrules.edit(merged, "income").move_cut(
        cut := merged.feature("income").bins[1].upto, cut + 0.1
    )
    recounted = binrules.recount(moved, loans)
    assert means(recounted, loans, cutoff) == baselines(recounted)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reason_baseline": "cutoff"}, "needs reason_cutoff"),
        ({"reason_baseline": "best", "reason_cutoff": 500}, "has no use"),
        ({"reason_cutoff": 5000}, "No row reaches"),
        ({"bin_reasons": {"bureau": [{"bin": "mising", "code": "A"}]}}, "missing"),
        ({"bin_reasons": {"bureau": [{"code": "A"}]}}, "exactly one"),
        (
            {"bin_reasons": {"bureau": [{"bin": 0, "code": "A"}, {"value": -9, "code": "B"}]}},
            "two reasons",
        ),
    ],
)
def test_unusable_options_are_named(loans, options, words):
    with pytest.raises(BinrulesError, match=words):
        fit(loans, **options)


def test_a_reason_with_no_code_is_shown_as_its_text(loans):
    spec = fit(loans, overrides={"bureau": {"reason_text": "A weak record"}})
    assert "Reason: A weak record" in binrules.to_html(spec)


def test_a_bins_reason_is_given_shown_and_kept_through_edits(loans):
    own = [{"bin": "missing", **NO_RECORD}, {"value": -3, "code": "R21"}]
    spec = fit(loans, bin_reasons={"bureau": own})
    assert "Reason for missing: R20 (No bureau record)" in binrules.to_html(spec)

    spec = binrules.edit(spec, "bureau").missing("riskiest")
    spec = binrules.edit(spec, "bureau").add_cut(-3)
    with pytest.warns(binrules.BinrulesWarning, match="'R21' now covers"):
        spec = binrules.edit(spec, "bureau").merge(0, 1, 2)
    spec = binrules.recount(spec, loans, points=True)
    rows = pd.DataFrame({"bureau": [np.nan, -3, -0.7], "income": 2.0, "dependents": 0.0})
    assert [*binrules.score(spec, rows, emit="reasons")["reason_1"]] == ["R20", "R21", "bureau"]


def test_editing_a_reason_changes_the_decisions_and_no_evidence(loans):
    spec = fit(loans)
    edited = binrules.edit(spec, "bureau").reason(**NO_RECORD, bin="missing")
    assert edited.evidence == spec.evidence
    difference = binrules.diff(spec, edited)
    assert difference.decisions_differ
    assert "missing: R20 (No bureau record)" in difference._repr_html_()
    undone = binrules.edit(edited, "bureau").reason(bin="missing")
    assert undone.model_copy(update={"edits": ()}) == spec

    shared = binrules.edit(spec, "income").reason("bureau")
    assert shared.feature("income").reason.code == "bureau"
    assert binrules.edit(shared, "income").reason().model_copy(update={"edits": ()}) == spec


def test_each_segment_has_the_baselines_of_its_own_rows(loans):
    segments = [{"name": "rich", "when": "income > 0"}, {"name": "others"}]
    spec = fit(loans, reason_cutoff=CUTOFF, segments=segments)
    later = loans[loans["bureau"] < 1]
    for fitted, rows in ((spec, loans), (binrules.recount(spec, later), later)):
        card = segment_card(fitted, "others")
        assert means(card, rows[rows["income"] <= 0], CUTOFF) == baselines(card)
