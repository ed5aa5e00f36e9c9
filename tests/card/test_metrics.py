import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from binrules.data.counts.labels import Labels
from binrules.data.counts.tally import count_scores
from binrules.measures import metrics
from binrules.scoring import Texts

approx = pytest.approx

ROWS = st.lists(
    st.tuples(st.integers(-3, 9), st.integers(0, 1), st.sampled_from([0.25, 1.0, 1.3, 7.0]))
).map(lambda rows: [(2, 0, 1.0), (2, 1, 0.5), *rows])


def counted(rows, step=1):
    scores, bad, weights = map(np.array, zip(*rows, strict=True))
    labels = Labels(bad.astype(np.int8), (0, 1), weights)
    return count_scores(scores * step, labels)[0], scores * step, bad, weights


@given(ROWS, st.sampled_from([1, 0.1]))
def test_ranking_agrees_with_scikit_learn_on_ties_and_weights(rows, step):
    table, scores, bad, weights = counted(rows, step)
    area = reference.roc_auc_score(bad, -scores, sample_weight=weights)
    goods, bads, _ = reference.roc_curve(
        bad, -scores, sample_weight=weights, drop_intermediate=False
    )
    assert metrics.auc(table.counts) == approx(area)
    assert metrics.gini(table.counts) == approx(2 * area - 1)
    assert metrics.ks(table.counts) == approx(np.abs(goods - bads).max())
    assert metrics.roc(table.counts) == approx(np.column_stack([goods, bads]))
    declined = scores < metrics.ks_cutoff(table)
    shares = [np.average(declined[bad == each], weights=weights[bad == each]) for each in (0, 1)]
    assert abs(shares[0] - shares[1]) == approx(metrics.ks(table.counts))


@given(ROWS, st.integers(-4, 10))
def test_confusion_and_brier_agree_with_scikit_learn(rows, cutoff):
    table, scores, bad, weights = counted(rows)
    expected = reference.confusion_matrix(bad, scores < cutoff, sample_weight=weights)
    assert metrics.confusion(table, cutoff) == metrics.Confusion(
        cutoff, *map(approx, expected.ravel())
    )
    assert metrics.brier(table, 1 / (1 + np.exp(table.scores))) == approx(
        reference.brier_score_loss(bad, 1 / (1 + np.exp(scores)), sample_weight=weights)
    )


@given(ROWS, st.integers(1, 12))
def test_gains_and_calibration_describe_the_rows_in_each_range(rows, ranges):
    table, scores, bad, weights = counted(rows)
    gains = metrics.gains(table, ranges)
    calibration = metrics.calibration(table, 1 / (1 + np.exp(table.scores)), ranges)
    assert len(gains) <= ranges
    assert sum(each.share for each in gains) == approx(1)
    for gain, cell in zip(gains, calibration, strict=True):
        inside = (scores >= gain.lowest) & (scores <= gain.highest)
        rate = np.average(bad[inside], weights=weights[inside])
        assert (gain.event_rate, cell.observed) == approx((rate, rate))
        assert gain.lift == approx(rate / np.average(bad, weights=weights))
        assert gain.cumulative_bads == approx(
            np.average(scores <= gain.highest, weights=weights * bad)
        )
        chances = 1 / (1 + np.exp(scores[inside]))
        assert cell.predicted == approx(np.average(chances, weights=weights[inside]))


def test_calibration_agrees_with_scikit_learn_on_deciles():
    from sklearn.calibration import calibration_curve

    random = np.random.default_rng(0)
    scores = random.normal(size=1_000)
    bad = random.random(1_000) < 1 / (1 + np.exp(scores))
    (table,) = count_scores(scores, Labels(bad.astype(np.int8), (0, 1), None))
    cells = metrics.calibration(table, 1 / (1 + np.exp(table.scores)))[::-1]
    seen, said = calibration_curve(bad, 1 / (1 + np.exp(scores)), n_bins=10, strategy="quantile")
    assert [cell.observed for cell in cells] == approx(seen)
    assert [cell.predicted for cell in cells] == approx(said)


@pytest.mark.parametrize("kind", [int, float])
def test_scores_are_counted_by_group_without_unlabelled_rows(kind):
    labels = Labels(np.array([0, 1, -1, 1, 0], np.int8), (0, 1), None)
    groups = Texts(np.array([0, 0, 0, 1, -1]), ["a", "b"])
    first, second = count_scores(np.array([5, 7, 6, 5, 5], kind), labels, groups)
    assert (first.scores.tolist(), first.counts.tolist()) == ([5, 7], [[1, 0], [0, 1]])
    assert (second.scores.tolist(), second.counts.tolist()) == ([5], [[0, 1]])
