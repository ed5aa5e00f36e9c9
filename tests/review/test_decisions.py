"""Showing, editing and checking specs that have derived names, policy rules and segments."""

import copy
import functools
import html
import json
import operator

import duckdb
import pytest

import binrules
from binrules import BinrulesError
from binrules.importers import check_scores
from binrules.spec import from_dict, to_dict
from tests.examples import DECISIONS
from tests.review.small_specs import RULES_ONLY

SEGMENTED, UNSEGMENTED = from_dict(DECISIONS), from_dict(RULES_ONLY)


def test_the_tables_hold_formulas_rules_and_each_segment_s_bins():
    assert SEGMENTED.to_frame("derived").formula[0] == "amount / income"
    assert SEGMENTED.to_frame("policy").code.tolist() == ["P01", "P02"]
    assert SEGMENTED.to_frame("segments").base_points.tolist() == [490, 510]
    bins = binrules.binning_table(SEGMENTED).groupby(["segment", "feature"]).points.max()
    assert bins["thin file", "loan_to_income"] == 12
    assert bins["others", "loan_to_income"] == 8
    assert "462 to 533" in SEGMENTED.to_frame("summary").value.tolist()


def test_show_names_each_table_s_segment(here, cli):
    binrules.save(SEGMENTED, "card.json")
    shown = json.loads(cli("show", "card.json", "loan_to_income", "--json").out)["bins"]
    assert list(shown) == ["thin file: loan_to_income", "others: loan_to_income"]


@pytest.mark.parametrize("function", [binrules.edit, binrules.plot, binrules.binning_table])
def test_a_feature_of_several_segments_needs_one_named(function):
    with pytest.raises(BinrulesError, match=r"'thin file'.*--segment"):
        function(SEGMENTED, "loan_to_income")
    with pytest.raises(BinrulesError, match="no segment 'thin'"):
        function(SEGMENTED, "loan_to_income", segment="thin")
    with pytest.raises(BinrulesError, match="no segments"):
        function(UNSEGMENTED, "loan_to_income", segment="others")
    assert function(SEGMENTED, "loan_to_income", segment="others") is not None


def test_an_edit_in_a_segment_leaves_all_else():
    edited = binrules.edit(SEGMENTED, "loan_to_income", segment="others").move_cut(0.5, 0.7)
    assert edited.segments[1].features[0].bins[0].upto == 0.7
    undone = binrules.edit(edited, "loan_to_income", segment="others").move_cut(0.7, 0.5)
    assert undone.model_copy(update={"edits": ()}) == SEGMENTED


@pytest.mark.parametrize("spec", [SEGMENTED, UNSEGMENTED])
def test_a_change_of_cleaning_keeps_the_codes_of_formulas(spec):
    edited = binrules.edit(spec, "bureau").na([0])
    assert edited.cleanings()["bureau"].codes == (0,)
    assert edited.special_codes() == spec.special_codes() | {"income": (-1,)}


def test_a_derived_feature_has_bins_to_edit_but_no_cleaning():
    editor = binrules.edit(UNSEGMENTED, "loan_to_income")
    assert [each.points for each in editor.add_cut(2).features[0].bins] == [8, -11, -11]
    for change in (lambda: editor.na([0]), editor.trim):
        with pytest.raises(BinrulesError, match="is derived"):
            change()


def test_check_holds_each_segment_to_the_gates():
    found = binrules.check(from_dict(DECISIONS | {"gates": {"min_iv": 0.1}}))
    assert "in the segment 'others', 'bureau': it has no counts" in str(found.problems)


@pytest.mark.parametrize("spec", [SEGMENTED, UNSEGMENTED])
def test_the_report_documents_the_whole_decision(spec, here):
    binrules.report(spec, "card.xlsx")
    binrules.report(spec, "card.html")
    page = (here / "card.html").read_text()
    assert "amount / income" in page
    assert "No bureau record" in page
    assert ("thin file: housing" in page) == bool(spec.segments)


def test_old_scores_are_blamed_on_a_bin_of_one_segment(applicants):
    scored = binrules.score(SEGMENTED, applicants, ["segment", "score"])
    assert check_scores(SEGMENTED, applicants.assign(score=scored.score))
    is_off = (scored.segment == "others") & (applicants.bureau == -9)
    (cause,) = check_scores(SEGMENTED, applicants.assign(score=scored.score + 3 * is_off)).causes
    assert (cause.feature, cause.difference) == ("bureau", 3)
    assert cause.values.endswith("of 'others'")


def changed(document, path, value):
    """The spec with one value replaced."""
    document = copy.deepcopy(document)
    functools.reduce(operator.getitem, path[:-1], document)[path[-1]] = value
    return from_dict(document)


CHANGES = {
    "formula of 'loan_to_income'": (("derived", 0, "formula"), "2 * amount / income"),
    "policy rule 'P01'": (("policy", 0, "when"), "loan_to_income > 1"),
    "order of policy rules": (("policy",), DECISIONS["policy"][::-1]),
    "segment 'thin file'": (("segments", 0, "when"), "months_on_file < 36"),
    "special codes in formulas": (("inputs", 0, "special"), [-1, 2000]),
    "base points": (("segments", 1, "base_points"), 490),
    "cuts": (("segments", 0, "features", 0, "bins", 0, "upto"), 0.7),
}


@pytest.fixture(params=["frame", "database"])
def rows(request, applicants, tmp_path):
    if request.param == "frame":
        return applicants
    with duckdb.connect(str(tmp_path / "rows.duckdb")) as connection:
        connection.register("given", applicants)
        connection.execute("CREATE TABLE applicants AS SELECT * FROM given")
    return binrules.DatabaseTable(f"duckdb:///{tmp_path / 'rows.duckdb'}", "applicants")


@pytest.mark.parametrize("what", CHANGES)
def test_diff_names_a_change_and_counts_its_rows(what, rows, applicants):
    edited = changed(DECISIONS, *CHANGES[what])
    found = binrules.diff(SEGMENTED, edited, rows, "bad")
    assert [each.what for each in found.changes] == [what]
    was, now = (
        binrules.score(spec, applicants, ["segment", "score", "decision"]).astype(object).fillna("")
        for spec in (SEGMENTED, edited)
    )
    differs = was != now
    table = found.to_frame("decision_changes")
    assert table.rows.sum() == (differs.decision | differs.decision_code).sum() > 0
    assert table.rows[table.old_decision != table.new_decision].sum() == differs.decision.sum()
    assert found.to_frame("segment_changes").rows.sum() == differs.segment.sum()
    assert found.impact.scores.changed == differs.score.sum()
    if what != "base points":
        assert found.impact.moved >= differs.score.sum()
    least, most = found.score_bounds
    assert (now.score - was.score).between(least, most).all()
    assert json.dumps(found.to_dict())
    assert what in html.unescape(found.to_markdown()).replace("\\", "")


def test_a_formula_that_is_only_respelt_is_no_change():
    respelt = changed(DECISIONS, ("derived", 0, "formula"), "(amount)/income")
    assert not any(each.is_decision for each in binrules.diff(SEGMENTED, respelt).changes)


def test_a_single_card_is_compared_with_each_segment(applicants):
    found = binrules.diff(UNSEGMENTED, SEGMENTED, applicants)
    assert {each.segment for each in found.changes} == {None, "thin file"}
    was, now = (binrules.score(spec, applicants) for spec in (UNSEGMENTED, SEGMENTED))
    assert found.impact.scores.changed == (was != now).sum()


@pytest.mark.parametrize("spec", [SEGMENTED, UNSEGMENTED])
def test_evaluate_counts_each_rule_alone_and_in_order(spec, rows, applicants):
    large = (applicants.income > 0) & (applicants.amount > 5 * applicants.income)
    unknown = applicants.bureau.isna() | (applicants.bureau == -9)
    table = binrules.evaluate(spec, rows, "bad").to_frame("policy")
    assert table.rows_alone[:2].tolist() == [large.sum(), unknown.sum()]
    assert table.event_rate_alone[1] == pytest.approx(applicants.bad[unknown].mean())
    decided = [large, unknown & ~large, ~unknown & ~large]
    assert table.rows.tolist() == [each.sum() for each in decided]
    assert table.event_rate.tolist() == pytest.approx([applicants.bad[e].mean() for e in decided])


@pytest.fixture(scope="module")
def counted(applicants):
    return binrules.recount(SEGMENTED, applicants, target="bad")


def test_monitor_finds_no_drift_in_the_training_rows(counted, rows, here):
    assert binrules.check(counted).problems == []
    drift = binrules.monitor(counted, rows, by="opened")
    assert drift.ok
    table = drift.to_frame("features").query("group == '(all)'")
    assert table.segment.tolist() == ["(all)", "thin file", "thin file", "others", "others"]
    assert table.psi.max() == pytest.approx(0, abs=1e-9)
    drift.save("drift.xlsx")
    binrules.report(counted, "card.html", data=rows)
    assert "Mix of segments" in (here / "card.html").read_text()


def test_monitor_alerts_on_the_mix_and_within_a_segment(counted, applicants):
    def alerts(rows):
        drift = binrules.monitor(counted, rows.drop(columns="bad"))
        assert not drift.ok
        return set(drift.to_frame("alerts")[["segment", "feature"]].itertuples(index=False))

    assert ("(all)", "(segments)") in alerts(applicants.assign(first_credit=applicants.opened))
    moved = alerts(applicants.assign(housing="own"))
    assert ("thin file", "housing") in moved
    assert ("(all)", "(segments)") not in moved


def test_the_overview_of_all_rows_covers_each_segment(counted, applicants):
    drift = binrules.monitor(counted, applicants.assign(housing="own").drop(columns="bad"))
    whole = drift.to_frame("overview").query("segment == '(all)' and group == '(all)'").iloc[0]
    assert whole.highest_psi == drift.to_frame("features").psi.max() > 0.25
    assert whole.status == "alert"


def test_counts_go_stale_with_a_segment_s_condition(counted, applicants):
    edited = changed(to_dict(counted), *CHANGES["segment 'thin file'"])
    assert "conditions changed" in str(binrules.check(edited).problems)
    with pytest.raises(BinrulesError, match="recount"):
        binrules.monitor(edited, applicants)


def test_an_edited_segment_still_knows_its_training_rows(counted, applicants):
    edited = binrules.edit(counted, "loan_to_income", segment="others").add_cut(2)
    assert binrules.evaluate(edited, applicants).sample == "training"
