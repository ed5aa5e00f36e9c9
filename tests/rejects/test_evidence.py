"""No test, p-value or gate rests on an inferred outcome, however many rejects there are."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import binrules
from binrules.evidence.gates import evidence_problems
from binrules.spec import from_dict, to_dict
from binrules.spec.trail import load_trail
from tests.rejects.applications import ACCEPTS, METHODS, REJECTS

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

FEATURES = ["x", "y", "grade"]


def rows_of(cells):
    """Repeat each row as its `goods`, `bads` and `rejects` say."""
    outcomes = (("goods", 0), ("bads", 1), ("rejects", np.nan))
    return pd.DataFrame(
        {"level": cell["level"], "flag": cell["flag"], "bad": bad}
        for cell in cells
        for key, bad in outcomes
        for _ in range(cell.get(key, 0))
    )


def with_rejects_at_one_level(rejects):
    """Levels 1 and 2 have the same known outcomes, but flagged rejects pile up in level 2."""
    bads = {(0, 0): 10, (0, 1): 40, (1, 0): 40, (1, 1): 120, (2, 0): 40, (2, 1): 120}
    cells = [{"level": k, "flag": f, "goods": 300 - n, "bads": n} for (k, f), n in bads.items()]
    return rows_of([*cells, {"level": 2, "flag": 1, "rejects": rejects}])


@pytest.mark.parametrize("rejects", [300, 3_000])
@pytest.mark.parametrize("method", ["optimal", "chimerge", "mdlp", "tree", "ks"])
@pytest.mark.parametrize("categorical", [[], ["level"]])
def test_rejects_make_no_cut_that_the_accepts_do_not_support(rejects, method, categorical):
    options = {"method": method, "categorical": categorical, "reject_uplift": 2}
    options["p_value"] = None if method in ("optimal", "mdlp") else 0.05
    spec = binrules.fit(with_rejects_at_one_level(rejects), "bad", **options)
    known = spec.feature("level").evidence.known_counts
    assert known[:2] == ((550, 50), (880, 320))
    assert sum(spec.feature("level").bins[1].counts) == pytest.approx(1_200 + rejects)


@pytest.mark.parametrize("inference", METHODS)
@pytest.mark.parametrize("method", ["optimal", "chimerge"])
def test_the_trail_has_the_counts_and_p_values_of_the_accepts(inference, method, tmp_path):
    options = {"reject_inference": inference, "reject_rate": 0.9, "method": method, "p_value": 0.01}
    path = tmp_path / "trail.json"
    spec = binrules.fit(ACCEPTS, "bad", features=FEATURES, rejects=REJECTS, trail=path, **options)
    (trail,) = load_trail(path).of("x")
    assert trail.replay() == [each.upto for each in spec.feature("x").bins[:-1]]
    assert trail.steps
    for step in (each for each in trail.steps if each.cut is not None):
        below, above = (ACCEPTS[side].sort_values("x").bad for side in sides_of(step.cut))
        left, right = below[-round(sum(step.left_counts)) :], above[: round(sum(step.right_counts))]
        known = [[len(each) - each.sum(), each.sum()] for each in (left, right)]
        assert [list(step.left_counts), list(step.right_counts)] == known
        expected = chi2_contingency(known, correction=False).pvalue
        assert step.p_value == pytest.approx(expected, rel=1e-5)


def sides_of(cut):
    return ACCEPTS.x <= cut, ACCEPTS.x > cut


def test_iv_and_gates_are_of_the_accepts():
    spec = binrules.fit(ACCEPTS, "bad", features=FEATURES, rejects=REJECTS, reject_rate=0.9)
    alone = binrules.recount(spec, ACCEPTS, rejects=False)
    for ours, theirs in zip(spec.features, alone.features, strict=True):
        assert (ours.evidence.iv, ours.evidence.ks) == (theirs.evidence.iv, theirs.evidence.ks)
    parts = [binrules.binning_table(each, "x").iv.tolist() for each in (spec, alone)]
    assert parts[0] == pytest.approx(parts[1])
    gates = {"min_iv": 0.1, "max_iv": 0.2, "min_share": 0.1, "min_rows": 150, "min_expected": 30}
    found = [
        list(evidence_problems(from_dict(to_dict(each) | {"gates": gates})))
        for each in (spec, alone)
    ]
    assert found[0] == found[1] != []


def test_rejects_of_one_period_make_no_feature_unstable():
    bads = {(0, 0): 10, (0, 1): 120, (1, 0): 30, (1, 1): 180, (2, 0): 150, (2, 1): 280}
    rows = rows_of(
        {"level": k, "flag": f, "goods": 300 - n, "bads": n} for (k, f), n in bads.items()
    )
    accepts = pd.concat([rows.assign(year=year) for year in (2023, 2024)])
    # With these inferred, level 0 would be the riskier one in 2024.
    rejects = pd.DataFrame({"level": [0, 1, 1] * 900, "flag": [1, 0, 1] * 900})
    options = {"rejects": rejects.assign(year=[2024, 2024, 2023] * 900)}
    free = binrules.fit(accepts, "bad", features=["level", "flag"], **options)
    stable = binrules.fit(accepts, "bad", features=["level", "flag"], stable_by="year", **options)
    assert binrules.fingerprint(stable) == binrules.fingerprint(free)
    assert not stable.feature("level").evidence.warnings


def test_features_are_not_selected_on_inferred_outcomes():
    spec = binrules.fit(ACCEPTS, "bad", features=FEATURES, rejects=REJECTS)
    with pytest.raises(binrules.BinrulesError, match="keep_bins"):
        binrules.fit_points(spec, ACCEPTS, rejects=REJECTS, select=True)
