"""Every program target, on its real runtime, against the oracle."""

import math

import pytest
from hypothesis import given, settings

import binrules
from binrules.errors import BinrulesError, CompileError
from binrules.rules import MISSING_WORDS, lower
from binrules.spec import from_dict
from binrules.verification.probes import Rows, probe_rows
from binrules.verification.runners import RUNNERS
from tests.agreement import assert_matches_oracle, run_target
from tests.examples import AWKWARD_TEXT, DECISIONS, EVERYTHING, wide_card
from tests.strategies import decision_documents, spec_documents
from tests.targets.cards import CLEAN_ROW, CLEANED, MANY_CATEGORIES
from tests.targets.refusals import pmml_refusal

# Starting a JVM or Node.js for each spec is slow.
EXAMPLES = {"python": 150, "json": 150, "javascript": 30, "java": 12, "pmml": 150}


@pytest.fixture(params=EXAMPLES)
def target(request, require):
    lacking = RUNNERS[request.param].lacking()
    require(not lacking, lacking)
    return request.param


def check(document, target):
    spec = from_dict(document)
    rows = probe_rows(lower(spec))
    answers = run_target(target, spec, rows)
    assert_matches_oracle(document, rows, answers, per_feature=target != "pmml")


def test_every_construct(target):
    check(EVERYTHING, target)


def test_raw_columns_to_a_decision(target):
    assert binrules.verify(from_dict(DECISIONS), targets=target).ok


def test_a_day_that_means_missing(target):
    never = {"name": "first_credit", "missing": ["1900-01-01", "9999-12-31 00:00:00", "never"]}
    assert binrules.verify(
        from_dict(DECISIONS | {"inputs": [*DECISIONS["inputs"], never]}), targets=target
    ).ok


def test_random_formulas_rules_and_segments(target):
    @settings(max_examples=min(EXAMPLES[target], 30))
    @given(decision_documents())
    def run(document):
        check(document, target)

    run()


def test_every_kind_of_cleaning(target):
    check(CLEANED, target)


def test_raw_cells(target):
    no_number = ["", " \r\n", *MISSING_WORDS, *(f" {word}\t" for word in MISSING_WORDS)]
    points = {
        "term": {
            0: ["36 months", "  36 months "],
            100: ["", "  ", " ? "],
            200: ["NA", "\t", "36  months", "36 months\n", "\xa036 months"],
        },
        "age": {
            0: [" 39", "3.9e1\r\n"],
            1: ["-998"],
            10: [*no_number, -999.0, "-999.00", " unknown"],
        },
        "phone": {
            0: [" true", "tRuE\n", " 1.0"],
            2: ["False ", "0"],
            20: [*no_number, "n/k ", "9", 9.0, "nan"],
        },
        "grade": {0: [" A"], 1000: ["-"], 2000: ["A", "", " -"]},
    }
    cases = [
        (CLEAN_ROW | {name: cell}, score)
        for name, by_score in points.items()
        for score, cells in by_score.items()
        for cell in cells
    ]
    rows = Rows({name: [row[name] for row, _ in cases] for name in CLEAN_ROW})
    answers = run_target(target, from_dict(CLEANED), rows)
    assert list(zip(rows, answers["score"], strict=True)) == cases


def test_awkward_words_for_missing(target):
    words = [text.strip(" ") for text in AWKWARD_TEXT]
    if target == "pmml":
        words = [
            word for word in words if "\x1b" not in word and word not in ("true", "1.0", "007", "7")
        ]
    among_numbers = [word for word in words if word == word.strip()]
    inputs = [
        {"name": name, "missing": sorted(set(listed))}
        for name, listed in (("term", words), ("phone", among_numbers), ("note", among_numbers))
    ]
    check(CLEANED | {"inputs": [*inputs, {"name": "grade", "trim": False}]}, target)


def test_random_specs(target):
    @settings(max_examples=EXAMPLES[target])
    @given(spec_documents(cleaned=True))
    def agree(document):
        if target == "pmml" and (refusal := pmml_refusal(document)):
            with pytest.raises(CompileError, match=refusal):
                check(document, target)
        else:
            check(document, target)

    agree()


def test_awkward_text_stays_text(target):
    texts = [*AWKWARD_TEXT, "</script>", "__proto__", "constructor", "\0"]
    if target == "pmml":
        texts = [text for text in texts if "\x1b" not in text and "\0" not in text]
    categories = {
        "name": "category",
        "kind": "categorical",
        "bins": [{"values": [text], "points": at} for at, text in enumerate(texts)],
        "missing": {"points": -1},
        "other": {"points": -2},
    }
    features = [
        {
            "name": name,
            "kind": "numeric",
            "bins": [{"upto": 0, "points": 0}, {"points": 1}],
            "missing": {"points": 2},
            "reason": {"text": name},
        }
        for name in filter(None, texts)
    ]
    nested = {"name": "n", "kind": "numeric", "bins": [{"split": categories}]}
    document = {
        "format": 1,
        "name": "".join(texts),
        "reasons": {"count": 5},
        "bands": [{"name": "".join(texts), "upto": 100}, {"name": " \\"}],
        "features": [categories, nested | {"missing": {"as_bin": 0}}, *features],
    }
    check(document, target)


def test_long_lists_of_categories(target):
    awkward = [each for each in AWKWARD_TEXT if "\x1b" not in each]
    texts = [*awkward, *(f"a  <{at}> & é" for at in range(120))]
    numbers = [0, 1e300, 0.1, *range(-120, 0)]
    features = [
        column(name, [{"values": values[at::2], "points": at} for at in (0, 1)])
        for name, values in (("texts", texts), ("numbers", numbers))
    ]
    check(card_of(*features), target)


def test_a_thousand_categories(target):
    check(MANY_CATEGORIES, target)


@pytest.mark.parametrize("target", ["pmml"], indirect=True)
def test_fresh_pmml_models_answer_every_row_in_order(target, monkeypatch):
    monkeypatch.setattr("binrules.verification.runners.pmml._FEWEST_ROWS_A_MODEL", 100)
    check(EVERYTHING, target)


def test_three_hundred_features(target):
    check(wide_card(features=300, bins=10), target)


def test_the_most_bins_that_a_spec_allows(target):
    document = wide_card(features=1, bins=1000)
    check(document, target)


def column(name, bins, **more):
    kind = "categorical" if "values" in bins[0] else "numeric"
    policies = {"missing": {"points": -1}} | (
        {"other": {"points": -2}} if kind != "numeric" else {}
    )
    return {"name": name, "kind": kind, "bins": bins, **policies, **more}


def card_of(*features):
    return {"format": 1, "name": "n", "features": list(features)}


def scores(target, feature, values):
    answers = run_target(target, from_dict(card_of(feature)), Rows({feature["name"]: values}))
    return list(answers["score"])


SIGN = column("x", [{"upto": 0, "points": 1}, {"upto": 1e308, "points": 2}, {"points": 3}])
PROGRAMS = pytest.mark.parametrize("target", ["python", "javascript", "java"], indirect=True)


@PROGRAMS
def test_numbers_as_text_are_read_as_the_library_reads_them(target):
    texts = ["-1", " +.5e1\n", "5.", "1E999", "inf", "-Infinity", "+INF ", "nan", "-NaN"]
    expected = [1, 2, 2, 3, 3, 1, 3, -1, -1]
    assert scores(target, SIGN, texts) == expected
    assert binrules.score(from_dict(card_of(SIGN)), {"x": texts}).tolist() == expected


@PROGRAMS
@pytest.mark.parametrize("text", ["old", "1_000", "\u0661", "\xa01", "0x10", "1d"])
def test_other_text_is_no_number(target, text):
    with pytest.raises((BinrulesError, ValueError), match="must be a number"):
        scores(target, SIGN, [text])


def test_nan_in_a_text_column_is_missing_unless_it_is_listed(target):
    own = column("x", [{"values": ["own"], "points": 1}])
    assert scores(target, own, [math.nan, "own", "nan"]) == [-1, 1, -2]
    listed = column("x", [{"values": ["NaN"], "points": 1}])
    assert scores(target, listed, [None, "NaN"]) == [-1, 1]


@pytest.mark.parametrize("target", ["python", "javascript", "java", "pmml"], indirect=True)
def test_booleans_as_text(target):
    flag = column("x", [{"values": [True], "points": 1}, {"values": [False], "points": 0}])
    assert scores(target, flag, ["true", "True", "TRUE", "FALSE"]) == [1, 1, 1, 0]


@pytest.mark.parametrize("target", ["java"], indirect=True)
def test_java_holds_as_many_numeric_categories_as_it_says(target):
    values = list(range(4_000))
    assert scores(target, column("x", [{"values": values, "points": 1}]), [3999.0]) == [1]
    with pytest.raises(CompileError, match="4,000 categories"):
        scores(target, column("x", [{"values": [*values, -1], "points": 1}]), [])


def test_python_refuses_more_tests_in_a_row_than_it_can_compile():
    bins = [{"upto": at, "points": 1} for at in range(999)]
    special = [{"values": [-at - 1], "points": 2} for at in range(1000)]

    def two_levels(inner_cuts):
        inner = column("y", [*bins[:inner_cuts], {"points": 3}])
        return from_dict(card_of(column("x", [*bins, {"split": inner}], special=special)))

    answers = run_target("python", two_levels(497), Rows({"x": [1e9], "y": [1e9]}))
    assert answers["score"] == [3]
    with pytest.raises(CompileError, match="2,500 tests"):
        binrules.compile(two_levels(498), "python")
