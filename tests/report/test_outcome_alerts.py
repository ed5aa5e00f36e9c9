"""With labels, `monitor` alerts on worse ranking or calibration, and seldom on chance."""

import numpy as np
import pytest

import binrules
from benchmarks.false_alarms import CHANGED, UNCHANGED, Scenario
from tests.card.conftest import make_loans


def measures(spec, rows, **options):
    return set(binrules.monitor(spec, rows, **options).table("alerts")["measure"])


@pytest.fixture(scope="module", params=[None, 0.3])
def spec(request):
    return binrules.fit(make_loans(6_000), "bad", test_share=request.param)


@pytest.fixture
def fresh():
    return make_loans(seed=1)


def test_shuffled_labels_raise_an_alert(spec, fresh, cli, tmp_path):
    assert not measures(spec, fresh)
    fresh["bad"] = np.random.default_rng(0).permutation(fresh["bad"])
    assert measures(spec, fresh) == {"ranking_loss"}
    assert not measures(spec, fresh, max_ranking_loss=None)
    assert not measures(spec, fresh, max_gini_drop=0.9)
    binrules.save(spec, tmp_path / "spec.json")
    fresh.to_csv(tmp_path / "new.csv", index=False)
    assert cli("monitor", tmp_path / "spec.json", tmp_path / "new.csv").status == 1


@pytest.mark.parametrize("thinned", [0, 1])
def test_an_event_rate_far_from_the_predicted_raises_an_alert(spec, fresh, thinned):
    rows = fresh[(fresh["bad"] != thinned) | (fresh.index % 3 == 0)]
    assert measures(spec, rows) == {"calibration_gap"}


def test_a_slight_change_raises_none_however_sure_it_is():
    spec, rows = binrules.fit(make_loans(100_000), "bad"), make_loans(100_000, seed=1)
    rows = rows[(rows["bad"] == 1) | (rows.index % 10 > 0)]
    assert binrules.evaluate(spec, rows).to_frame("tests").set_index("test").p_value.jeffreys < 1e-6
    assert not measures(spec, rows)


def test_a_card_that_is_scaled_to_another_rate_has_not_worsened(fresh):
    spec = binrules.fit(make_loans(), "bad", population_rate=0.03)
    assert not measures(spec, fresh)


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_a_long_run_rate_is_no_gap_but_a_change_since_is(spec, fresh, rate):
    calibrated = binrules.calibrate(spec, make_loans(seed=2), rate=rate).spec
    assert not measures(calibrated, fresh)
    away_from_the_rate = fresh[
        (fresh["bad"] == (rate < fresh["bad"].mean())) | (fresh.index % 3 == 0)
    ]
    assert measures(calibrated, away_from_the_rate) == {"calibration_gap"}


def test_a_feature_that_is_held_fixed_is_no_loss_of_ranking(fresh):
    spec = binrules.fit(make_loans(), "bad", features=["housing"])
    assert not measures(spec, fresh, by="housing") - {"psi"}


def test_false_alarms_are_rare():
    small = [each for each in UNCHANGED.values() if each.training_rows <= 2_000]
    runs = [each.alerts(seed) for each in small if each.noise_columns < 10 for seed in range(17)]
    assert sum(map(bool, runs)) / len(runs) < 1 / 50


@pytest.mark.parametrize(
    ("later", "measure"), [*zip(CHANGED.values(), ["ranking_loss", "calibration_gap"], strict=True)]
)
def test_real_changes_are_found(later, measure):
    assert measure in Scenario(20_000, 1_000).alerts(0, later)
