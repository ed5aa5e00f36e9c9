"""Binning a feature again, and putting back what was dropped."""

import pytest

import binrules
from binrules import BinrulesError, edit
from binrules.data.synthetic import loans
from binrules.evidence.gates import evidence_problems
from binrules.spec import dumps

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

ROWS = loans(6_000, 2025)
FEATURES = ["age", "income", "months_on_file", "purpose"]
CODES = {"months_on_file": {"special": {"no file": [-999]}, "reason_text": "A short history"}}


@pytest.fixture(scope="module")
def card():
    return binrules.fit(ROWS, "bad", features=FEATURES, force=FEATURES, overrides=CODES)


def cuts(spec, name):
    return [each.upto for each in spec.feature(name).bins]


def test_rebin_gives_the_bins_of_a_fit_with_those_options_and_moves_no_others(card):
    options = {"method": "quantile", "max_bins": 4}
    again = edit(card, "income", why="quartiles").rebin(ROWS, options=options)
    fitted = binrules.fit_bins(ROWS, "bad", features=["income"], **options)
    assert cuts(again, "income") == cuts(fitted, "income") != cuts(card, "income")
    assert [each.name for each in again.features] == [each.name for each in card.features]
    assert cuts(again, "age") == cuts(card, "age")
    assert (again.edits[-1].action, again.edits[-1].why) == ("rebin", "quartiles")
    assert not list(evidence_problems(again))


def test_rebin_keeps_the_cleaning_the_codes_and_the_reasons(card):
    spec = edit(card, "months_on_file").na([12])
    spec = edit(spec, "months_on_file").special([13])
    spec = edit(spec, "months_on_file").reason("R9", "No file", bin="no file")
    again = edit(spec, "months_on_file").rebin(ROWS, options={"max_bins": 2})
    feature = again.feature("months_on_file")
    assert len(feature.bins) == 2
    assert [(e.name, e.values) for e in feature.special] == [("no file", (-999,)), (None, (13,))]
    assert (feature.reason.text, feature.special[0].reason.code) == ("A short history", "R9")
    assert again.cleanings()["months_on_file"].codes == (12,)


def test_rebin_refuses_to_lose_a_pin(card):
    with pytest.raises(BinrulesError, match="Unpin it first"):
        edit(edit(card, "age").pin(-5, bin=0), "age").rebin(ROWS)


def test_rebin_in_one_segment():
    segments = [{"name": "young", "when": "age < 35"}, {"name": "others"}]
    spec = binrules.fit(ROWS, "bad", features=["income"], segments=segments)
    again = edit(spec, "income", segment="young").rebin(ROWS, options={"cuts": [30_000]})
    young, others = ([e.upto for e in each.features[0].bins] for each in again.segments)
    assert young == [30_000, None]
    assert others == [each.upto for each in spec.segments[1].features[0].bins]


def test_the_command_writes_what_the_method_gives(cli, card, tmp_path):
    path, data = tmp_path / "card.json", tmp_path / "rows.parquet"
    binrules.save(card, path)
    ROWS.to_parquet(data)
    assert cli("edit", "rebin", path, "purpose", data, "--set", "max_bins=2").status == 0
    assert path.read_text() == dumps(edit(card, "purpose").rebin(data, options={"max_bins": 2}))


def test_a_derived_feature_that_was_dropped_comes_back_with_its_formulas():
    derived = {"monthly": "income / 12", "load": "utilisation / monthly"}
    derived["noise"] = "floor(age / 2) * 2 - age"
    names = ["age", "load", "noise"]
    spec = binrules.fit(ROWS, "bad", features=names, force=names[:2], derived=derived)
    assert [each.name for each in spec.derived] == ["monthly", "load"]

    without = edit(spec, "load").drop()
    assert not without.derived
    assert cuts(edit(without, "load").add(ROWS), "load") == cuts(spec, "load")
    refitted = binrules.fit(ROWS, keep_bins=without, features=["age"])
    assert edit(refitted, "load").add(ROWS).derived == spec.derived
    assert edit(spec, "noise").add(ROWS).derived[-1].formula == derived["noise"]
    with pytest.raises(BinrulesError, match="already derives 'monthly'"):
        edit(spec, "monthly").add(ROWS, formula="income / 13")


@pytest.mark.parametrize("in_own_table", [True, False])
def test_add_and_rebin_count_the_inferred_rejects(in_own_table):
    is_rejected = ROWS.utilisation > 0.6
    rows, rejects = ROWS[~is_rejected], ROWS[is_rejected].drop(columns="bad")
    options = {"rejects": rejects}
    if not in_own_table:
        rows = ROWS.assign(bad=ROWS.bad.astype(str).mask(is_rejected, "declined"))
        rejects, options = None, {"reject_label": "declined", "event": "1", "non_event": "0"}
    spec = binrules.fit(rows, "bad", features=["age", "income"], **options)
    spec = edit(spec, "purpose").add(rows, rejects=rejects)
    spec = edit(spec, "income").rebin(rows, rejects=rejects, options={"max_bins": 2})
    assert len(spec.feature("income").bins) == 2
    assert spec.reject_inference.rows == is_rejected.sum()
    counted = sum(sum(each.counts or ()) for each in spec.feature("purpose").cells())
    assert counted == pytest.approx(len(ROWS))
    assert not list(evidence_problems(spec))


@pytest.mark.parametrize("method", [None, "fuzzy"])
def test_an_added_feature_survives_a_refit_of_a_given_size(method):
    rows = ROWS.assign(bad=ROWS.bad.mask(ROWS.utilisation > 0.6))
    spec = binrules.fit(rows, "bad", max_features=2, reject_inference=method)
    spec = edit(spec, "purpose").add(rows)
    again = binrules.fit(rows, keep_bins=spec)
    assert [each.name for each in again.features] == [each.name for each in spec.features]


@pytest.mark.parametrize(("asked", "counts"), [(4, [2, 3, 2, 3]), (2, [2, 2, 2, 2])])
def test_the_reasons_grow_with_the_features_up_to_the_number_asked(asked, counts):
    spec = binrules.fit(ROWS, "bad", features=["utilisation"], reasons=asked)
    found = []
    for name in ("income", "age", None, "age"):
        if name:
            spec = edit(spec, name).add(ROWS)
        else:
            spec = binrules.recount(edit(spec, "age").drop(), ROWS, points=True)
        found.append(spec.reasons.count)
    assert found == counts
