"""A card of a given size, and how its Gini grows."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import binrules


@pytest.fixture(scope="module")
def frame():
    """`blend` is the strongest alone, but adds little to `a` and `b`, which it is made of."""
    random = np.random.default_rng(1)
    a, b, c, noise = random.normal(size=(4, 8_000))
    bad = random.random(len(a)) < 1 / (1 + np.exp(1 - a - b - 0.4 * c))
    columns = {"a": a, "b": b, "c": c, "blend": a + b + 0.9 * noise}
    return pd.DataFrame(columns).round(1).assign(bad=bad.astype(int))


def names(spec):
    return {each.name for each in spec.features}


@pytest.mark.parametrize(("size", "best"), [(1, {"blend"}), (2, {"a", "b"}), (3, {"a", "b", "c"})])
@pytest.mark.parametrize("points", ["woe", "joint"])
def test_a_swap_replaces_the_strongest_feature(frame, size, best, points):
    spec = binrules.fit(frame, "bad", max_features=size, points=points)
    assert names(spec) == best
    assert all("max_features" in each.reason for each in spec.evidence.dropped)


@pytest.mark.parametrize("points", ["woe", "joint"])
def test_forced_features_count(frame, points):
    for force, card in ((["c"], {"c", "blend"}), (["a", "c"], {"a", "c"})):
        assert names(binrules.fit(frame, "bad", max_features=2, force=force, points=points)) == card
    with pytest.raises(binrules.BinrulesError, match="2 features are forced"):
        binrules.fit(frame, "bad", max_features=1, force=["a", "b"])


def test_a_database_chooses_the_same(frame):
    connection = duckdb.connect()
    connection.execute("CREATE TABLE loans AS SELECT * FROM frame")
    spec = binrules.fit(binrules.DatabaseTable(connection, "loans"), "bad", max_features=2)
    expected = binrules.fit(frame, "bad", max_features=2).to_frame("growth")
    pd.testing.assert_frame_equal(spec.to_frame("growth"), expected)


def test_growth_is_the_gini_of_the_points_so_far(frame, tmp_path):
    training, holdout = frame[:6_000], frame[6_000:]
    spec = binrules.fit(training, "bad", test=holdout, max_features=3, points="joint")
    growth, points = spec.to_frame("growth"), binrules.score(spec, holdout, emit="points")
    assert growth.feature.iloc[-1] == "c"
    sums = points[[f"{name}_points" for name in growth.feature]].cumsum(axis=1)
    expected = [2 * roc_auc_score(holdout.bad, -sums[each]) - 1 for each in sums]
    assert growth.holdout_gini.tolist() == pytest.approx(expected, abs=1e-6)
    assert growth.holdout_adds.sum() == pytest.approx(expected[-1], abs=1e-6)
    binrules.report(spec, tmp_path / "card.html")
    assert "Gini by size" in (tmp_path / "card.html").read_text()


def test_a_small_joint_card_has_finer_bins_unless_their_cost_is_given(frame):
    def bins(**options):
        spec = binrules.fit(frame[:500], "bad", max_features=2, points="joint", **options)
        return sum(len(each.bins) for each in spec.features)

    assert bins() > bins(bin_cost=0.5)


def test_each_segment_has_its_growth(frame):
    segments = [{"name": "low", "when": "c < 0"}, {"name": "high"}]
    spec = binrules.fit(frame, "bad", max_features=2, segments=segments, test_share=0.3)
    growth = spec.to_frame("growth")
    assert growth.segment.tolist() == ["low", "low", "high", "high"]
    assert (growth.holdout_adds > 0).all()


@pytest.mark.parametrize("in_database", [False, True])
def test_a_loss_card_grows_by_r2(frame, in_database):
    data = frame.assign(bad=(frame.bad + np.random.default_rng(0).random(len(frame))) / 2)
    if in_database:
        connection = duckdb.connect()
        connection.execute("CREATE TABLE loans AS SELECT * FROM data")
        data = binrules.DatabaseTable(connection, "loans")
    spec = binrules.fit(data, "bad", target_kind="fraction", max_features=2)
    growth = spec.to_frame("growth")
    assert (growth.training_adds > 0).all()
    whole = spec.evidence.performance[0].loss.r2
    assert growth.training_r2.iloc[-1] == pytest.approx(whole, abs=1e-6)
