import json
from random import Random

import pytest
from hypothesis import given
from markdown_it import MarkdownIt
from sklearn.metrics import roc_auc_score

import binrules
from binrules import BinrulesError, diff, edit
from binrules.render.markdown import as_text
from binrules.spec import from_dict, to_dict
from tests.examples import AWKWARD_TEXT
from tests.oracle import expected
from tests.review.small_specs import ROWS, small_spec
from tests.strategies import spec_documents


def in_interval(interval, value):
    low, high = interval["low"], interval["high"]
    above = low is None or (low <= value if interval["includes_low"] else low < value)
    return above and (
        high is None or (value <= high if interval["includes_high"] else value < high)
    )


def holds(values, value):
    if value is None:
        return values["missing"]
    if values["all_but"] is not None and value not in values["all_but"]:
        return True
    return value in values["categories"] or any(in_interval(i, value) for i in values["intervals"])


def in_region(region, row):
    return all(holds(values, row[values["column"]]) for values in region)


@pytest.mark.parametrize("seed", range(40))
def test_ranges_and_bounds_are_those_of_the_oracle(seed):
    random, nested = Random(seed), seed % 2
    old, new = small_spec(random, nested), small_spec(random, nested)
    found = diff(from_dict(old), from_dict(new)).to_dict()
    shifts = {feature["name"]: feature["shifts"] for feature in found["features"]}
    names = {each["name"] for each in old["features"] + new["features"]}
    changes, reached = set(), set()
    for row in ROWS:
        was, now = expected(old, row), expected(new, row)
        changes.add(now["score"] - was["score"])
        for name in names:
            before, after = (
                {
                    key: side[f"{name}_{key}"]
                    for key in ("bin", "woe", "points")
                    if f"{name}_bin" in side
                }
                for side in (was, now)
            )
            holders = [
                shift
                for shift in shifts.get(name, [])
                for region in shift["regions"]
                if in_region(region, row)
            ]
            assert len(holders) == 1 or (not holders and before == after)
            for shift in holders:
                reached.add(id(shift))
                for side, shown in ((before, shift["old"]), (after, shift["new"])):
                    assert side.items() <= shown.items() if side else shown is None
                assert before != after or shift["moved"]
    assert reached == {id(shift) for each in shifts.values() for shift in each}
    low, high = found["score_bounds"]
    assert low <= min(changes) <= max(changes) <= high
    assert nested or [low, high] == [min(changes), max(changes)]


@given(spec_documents(), spec_documents())
def test_any_two_specs_compare_in_every_form(one, other):
    old, new = from_dict(one), from_dict(other)
    same = diff(old, from_dict(one))
    assert not same.decisions_differ
    assert same.changes == same.to_dict()["features"] == []
    found = diff(old, new)
    assert found.decisions_differ == any(each.is_decision for each in found.changes)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False)) == found.to_dict()
    assert found.to_markdown().startswith("## ")


def changes(old, new):
    return [(each.feature, each.what, each.old, each.new) for each in diff(old, new).changes]


def test_each_kind_of_change_is_named(everything):
    document = to_dict(everything)
    age, housing = document["features"][:2]
    age["bins"][0]["upto"] = 27
    age["missing"] = {"as_bin": 0}
    housing["bins"][0]["values"].append(housing["bins"][1]["values"].pop())
    housing["bins"][0]["points"] = 5
    del document["features"][2]
    document["scaling"]["pdo"] = 40
    document["gates"] = {"min_share": 0.01}
    found = changes(everything, from_dict(document))
    assert {
        ("age", "cuts", "25", "27"),
        ("age", "missing", "own bin", "as bin 0: (-inf, 27], missing"),
        ("housing", "groups", "own; rent, free", "own, free; rent"),
        ("housing", "points", "own: 4; rent, free, missing: -9", "own, free: 5; rent, missing: -9"),
        ("has_phone", "feature removed", "categorical, 2 bins", None),
        (None, "gates", None, "min_share 0.01"),
    } <= set(found)
    assert found[0][1] == "scaling"


def test_a_new_cut_moves_only_the_rows_of_the_new_bin(credit):
    old = edit(credit, "age").missing(2)
    new = edit(old, "age").add_cut(21)
    shifts = diff(old, new).features[0].shifts
    assert [(each.old.id, each.new.id) for each in shifts if each.moved] == [(0, 1)]
    assert "missing" not in [what for _, what, *_ in changes(old, new)]


def test_notes_are_no_decisions(cli, here, credit, credit_document):
    credit_document["features"][0]["note"] = "Agreed with risk."
    binrules.save(credit, "old.json")
    binrules.save(from_dict(credit_document), "new.json")
    run = cli("diff", "old.json", "new.json")
    assert run.status == 0
    assert "Agreed with risk." in run.out


def test_a_retyped_feature_is_bounded_by_its_points(credit, credit_document):
    housing = credit_document["features"][1]
    housing["bins"][0]["values"], housing["bins"][1]["values"] = [1], [2]
    found = diff(credit, from_dict(credit_document))
    assert found.score_bounds == (-13, 13)
    assert [each.what for each in found.changes] == ["groups"]


@pytest.mark.parametrize("weight", [None, "w"])
def test_figures_on_data_equal_those_of_scoring_twice(fitted, loans, weight):
    document = to_dict(edit(edit(fitted, "age").move_cut(25, 30), "housing").regroup("free", 0))
    cutoff = float(binrules.score(fitted, loans).median())
    document["bands"] = [{"name": "decline", "below": cutoff}, {"name": "accept"}]
    new = from_dict(document)
    rows = loans.assign(bad=loans.bad.mask(loans.index % 10 == 0))
    weights = rows.w if weight else rows.w * 0 + 1
    impact = diff(fitted, new, rows, weight=weight, cutoff=cutoff).impact
    before, after = binrules.score(fitted, rows), binrules.score(new, rows)
    moved = binrules.transform(fitted, rows, "bin") != binrules.transform(new, rows, "bin")
    assert impact.moved == pytest.approx(weights[moved.any(axis=1)].sum())
    assert impact.by_bins["age"][1, 0] == pytest.approx(weights[moved.age].sum())
    for each in impact.scores.changes:
        inside = (after - before).between(each.lowest, each.highest)
        assert each.rows == pytest.approx(weights[inside].sum())
    assert sum(each.rows for each in impact.scores.changes) == pytest.approx(weights.sum())

    known = rows.bad.notna()
    at_cutoff, decline, accept = impact.scores.swaps
    swap_in = (before < cutoff) & (after >= cutoff)
    assert 0 < at_cutoff.swap_in == accept.swap_in == decline.swap_out
    assert at_cutoff.swap_in == pytest.approx(weights[swap_in].sum())
    assert at_cutoff.swap_out == pytest.approx(weights[(before >= cutoff) & (after < cutoff)].sum())
    rate = (weights * rows.bad)[swap_in].sum() / weights[swap_in & known].sum()
    assert at_cutoff.event_rate_in == pytest.approx(rate)
    for gini, scores in ((impact.scores.gini_before, before), (impact.scores.gini_after, after)):
        auc = roc_auc_score(rows.bad[known], -scores[known], sample_weight=weights[known])
        assert gini == pytest.approx(2 * auc - 1)


def test_the_command_gives_three_forms_and_needs_no_labels(cli, here, credit, loans):
    binrules.save(credit, "old.json")
    binrules.save(edit(credit, "age").move_cut(25, 27), "new.json")
    loans.drop(columns="bad").to_csv("loans.csv", index=False)
    moved = loans.age.isin([26, 27]).sum()
    command = ["diff", "old.json", "new.json", "--data", "loans.csv", "--cutoff", 500]
    text, markdown, as_json = (cli(*command, *form) for form in ([], ["--markdown"], ["--json"]))
    assert text.status == markdown.status == as_json.status == 1
    assert "-13 to 0" in text.out
    assert f"| (25, 27] | 1 → 0 | 0.02 → -0.53 | 1 → -12 | -13 | {moved} |" in markdown.out
    data = json.loads(as_json.out)["data"]
    assert (data["moved"], data["scores"]["gini_after"]) == (moved, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 500}, "needs data"),
        ({"new_cutoff": 500}, "old cut-off"),
        ({"cutoff": float("nan")}, "finite"),
    ],
)
def test_options_that_would_be_ignored_are_refused(credit, options, message):
    with pytest.raises(BinrulesError, match=message):
        diff(credit, credit, **options)


MARKUP = ["a|b", "a\\|b", "*x*", "_x_", "~~x~~", "[x](y)", "![x](y)", "(1, 2](x)", "x #", "``"]


@pytest.mark.parametrize("text", [each for each in AWKWARD_TEXT + MARKUP if each.isprintable()])
def test_names_stay_text_in_markdown(credit_document, text):
    name = f"{text}." if text != text.strip() or not text else text
    credit_document["name"] = credit_document["features"][0]["name"] = name
    old = from_dict(credit_document)
    markdown = diff(old, edit(old, name).move_cut(25, 27)).to_markdown()
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    runs = [token.children for token in tokens if token.type == "inline"]
    kinds = {child.type for run in runs for child in run}
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    shown = ["".join(child.content for child in run).strip() for run in runs]
    assert name.strip() in shown
    assert f"{name}: values whose outcome changes".strip() in shown


@pytest.mark.parametrize("text", ["@team", "#12", ":smile:", "$x$", "http://x.y", "www.x.y"])
def test_what_a_host_would_link_is_a_code_span(text):
    assert as_text(text) == f"`{text}`"


def test_an_added_or_removed_feature_has_its_ranges_and_rows(credit, credit_document, loans):
    del credit_document["features"][0]
    without, young = from_dict(credit_document), loans.age.between(0, 25).sum()
    added = diff(without, credit, loans).to_markdown()
    assert (
        f"| (-inf, 25] except -999 | none → 0 | none → -0.53 | none → -12 | -12 | {young} |"
        in added
    )
    removed = diff(credit, without, loans).to_markdown()
    assert f"| 0 → none | -0.53 → none | -12 → none | +12 | {young} |" in removed
