"""`import pmml` agrees with JPMML, brings back our own PMML, and refuses the rest by name."""

import importlib.util
import math
import random
import shlex
import shutil
import sys

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import binrules
from binrules import BinrulesError
from binrules.importers import from_pmml
from binrules.rules import lower
from binrules.scoring import Texts, evaluate
from binrules.spec import from_dict, loads
from binrules.targets.pmml import pmml_outputs
from binrules.verification.probes import probe_rows
from tests.examples import EVERYTHING
from tests.harnesses.jpmml import evaluator_of
from tests.importers import pmml_documents as p
from tests.strategies import spec_documents
from tests.targets.cards import CLEANED, MANY_CATEGORIES
from tests.targets.refusals import pmml_refusal

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

MOST = sys.float_info.max


def around(*cuts):
    """Each cut with its neighbours as doubles and as floats, and a missing value."""
    near = [math.nextafter(cut, end) for cut in cuts for end in (-math.inf, math.inf)]
    near += [cut * (1 + step * 1e-8) for cut in cuts for step in range(-12, 13)]
    return [None, -1e9, 1e9, *map(float, cuts), *near]


BOUNDARIES = {
    "STANDARD": {
        "trade": [None, "baker", "Baker", " baker", "smith", "bus driver", "bus", 'the "boss"'],
        "years": [None, -1, 2, 3, 9, 10],
        "debt": around(999.99, 4000),
    },
    "SKLEARN": {
        "ratio": around(0.1, 0.3),
        "rate": around(7.7),
        "months": around(-9, -8, -1, 6),
        "home": [None, "own", "rent", "free", "boat"],
        "phone": [None, True, False],
    },
    "R": {
        "age": around(18, 25, 40, 99),
        "region": [None, "N", "W", "S", "coast"],
        "children": [None, 0, 1, 2, 3, 4],
    },
    "SAS": {
        "LOAN": around(500, 6000, 9000),
        "DEROG": around(0, 1, 3, 10),
        "JOB": [None, "Self", "Mgr", "Other"],
        "YOJ": around(3),
        "NINQ": [None, 0.0, 1.0, 2.0, 5.0],
    },
}


@pytest.fixture(scope="module")
def jpmml(require):
    require(importlib.util.find_spec("jpmml_evaluator") and shutil.which("java"), "JPMML and Java")
    return evaluator_of


@pytest.mark.engines
@pytest.mark.xdist_group("jpmml")
@pytest.mark.parametrize("style", BOUNDARIES)
def test_boundary_values_score_as_in_jpmml(jpmml, style):
    text, draw = getattr(p, style), random.Random(1)
    columns = {
        name: draw.sample((probes * 300)[:300], 300) for name, probes in BOUNDARIES[style].items()
    }
    spec, engine = from_pmml(text), jpmml(text)
    rows = zip(*columns.values(), strict=True)
    theirs = [engine.evaluate(dict(zip(columns, row, strict=True))) for row in rows]
    emit = ["score", *["reasons"] * bool(spec.reasons), *["band"] * bool(spec.bands)]
    ours = binrules.score(spec, pd.DataFrame(columns), emit)
    assert set(ours) == set(theirs[0]) - {"total"}
    for name in ours:
        found = [None if pd.isna(each) else each for each in ours[name]]
        expected = [row[name] for row in theirs]
        if name.startswith("reason"):  # JPMML also lists R1 for a baker, who loses nothing by it.
            pairs = zip(expected, columns["trade"], strict=True)
            expected = [None if pair == ("R1", "baker") else pair[0] for pair in pairs]
        assert found == expected, name


def assert_comes_back(document):
    spec = from_dict(document)
    card, back = lower(spec), lower(from_pmml(binrules.compile(spec, "pmml")))
    assert back.name == card.name
    assert pmml_outputs(back) == pmml_outputs(card)
    assert back.probability == card.probability
    rows = probe_rows(card)
    ours, theirs = (evaluate(c, rows.read_by(c), pmml_outputs(card)) for c in (card, back))
    for name, column in ours.items():
        assert isinstance(column, Texts) == isinstance(theirs[name], Texts)
        assert theirs[name].tolist() == column.tolist(), name
    return back


@pytest.mark.parametrize("document", [EVERYTHING, CLEANED, MANY_CATEGORIES])
def test_our_own_pmml_comes_back_with_its_cleaning(document):
    back = assert_comes_back(document)
    assert {each.name: each.cleaning for each in back.inputs} == from_dict(document).cleanings()


@settings(max_examples=150)
@given(spec_documents(cleaned=True))
def test_random_specs_come_back_with_the_same_decisions(document):
    assume(not pmml_refusal(document))
    assert_comes_back(document)


@settings(max_examples=60)
@given(spec_documents(cleaned=True, numbers=st.sampled_from([-MOST, -1.0, 0.0, 5e-324, 1.0, MOST])))
def test_specs_whose_cuts_and_codes_coincide_come_back(document):
    assume(not pmml_refusal(document))
    assert_comes_back(document)


X, XYZ = [p.column("x")], [p.column(name) for name in "xyz"]
STEP = ((1, p.compare("x", "<", 5)), (2, p.TRUE))
PLAIN = p.characteristic(*STEP, reasonCode="A", baselineScore=2)
ON_D = p.characteristic((1, p.compare("d", "<", 5)), (2, p.TRUE))
GAP = p.characteristic((1, p.compare("x", "<", 5)), (2, p.compare("x", ">", 7)))
SCALED = p.apply("*", p.ref("score"), p.constant(2))
BY_ATTRIBUTE = p.characteristic((1, STEP[0][1], "A"), (2, p.TRUE, "B"), baselineScore=9)
ON_Y = p.characteristic((0, p.missing("y")), (1, p.TRUE), reasonCode="A", baselineScore=2)


def deriving(expression):
    return p.document(XYZ, ON_D, fields=p.derived("d", expression, "double"))


REFUSED = [
    (deriving(p.apply("/", p.ref("x"), p.ref("y"))), "the function '/', in 'd'"),
    (deriving(p.apply("sum", p.ref("x"), p.constant(1))), "the function 'sum'"),
    (deriving(p.apply("lessThan", p.ref("x"), p.ref("y"))), "'lessThan' of anything but"),
    (deriving(p.tag("NormContinuous", field="x")), "NormContinuous"),
    (deriving(p.ref("d")), "derived from itself"),
    (deriving(p.ref("w")), "'w' is neither"),
    (p.document([p.column("x", "date")], PLAIN), "dataType 'date'"),
    (p.document([p.column("x", "string")], PLAIN), "orders text"),
    (p.document(X, PLAIN, PLAIN), "one feature for a column"),
    (p.document(X, p.characteristic(("many", p.TRUE))), "'many' is not"),
    (p.document(X, p.characteristic((1, p.compare("x", "<", "NaN")))), "'NaN' is not"),
    (
        p.document(
            XYZ, p.characteristic((1, p.joined("and", *(p.compare(n, "<", 1) for n in "xyz"))))
        ),
        "two columns",
    ),
    (
        p.document(X, p.characteristic((1, p.TRUE + p.tag("ComplexPartialScore", p.ref("x"))))),
        "ComplexPartialScore",
    ),
    (
        p.document(X, PLAIN, extra=p.tag("Targets", p.tag("Target", rescaleFactor=2))),
        "rescaleFactor",
    ),
    (p.document(X, PLAIN, isScorable="false"), "isScorable"),
    (p.document(X, PLAIN).replace("Scorecard", "RegressionModel"), "'RegressionModel'"),
    (p.document(X, PLAIN)[:-9], "can't be read as XML"),
    ("<html/>", "is not PMML"),
    ('<!DOCTYPE PMML [<!ENTITY five "5">]>' + p.document(X, PLAIN), "DOCTYPE"),
    (
        p.document(
            X,
            p.characteristic(
                (
                    1,
                    '<CompoundPredicate booleanOperator="or">' * 5000
                    + p.TRUE
                    + "</CompoundPredicate>" * 5000,
                )
            ),
        ),
        "too deeply",
    ),
    (
        p.document(X, p.characteristic(*((at, p.compare("x", "<", at)) for at in range(3000)))),
        "over the limit",
    ),
    ("<PMML>" + "<a/>" * 2_000_000 + "</PMML>", "tags"),
]


@pytest.mark.parametrize(("text", "name"), REFUSED, ids=[name for _, name in REFUSED])
def test_what_a_spec_cannot_express_is_refused_by_name(text, name):
    with pytest.raises(BinrulesError) as raised:
        from_pmml(text)
    assert name in str(raised.value)


ADVISED = [
    (
        p.document(X, PLAIN, useReasonCodes="true", outputs=p.ranks(21)),
        "not 21",
        "--leave-out reasons",
        [1, 2, 2, 2],
    ),
    (p.document(X, GAP), "from 5 to 7", "--gap x=lower", [1, 1, 1, 2]),
    (p.document(X, GAP), "from 5 to 7", "--gap x=upper", [1, 2, 2, 2]),
    (
        p.document(X, PLAIN, outputs=p.output("twice", "transformedValue", SCALED, "double")),
        "'*'",
        "--leave-out twice",
        [1, 2, 2, 2],
    ),
    (
        p.document(X, PLAIN, useReasonCodes="true", reasonCodeAlgorithm="pointsAbove"),
        "pointsAbove",
        "--leave-out reasons",
        [1, 2, 2, 2],
    ),
    (
        p.document(X, p.characteristic(*STEP), useReasonCodes="true"),
        "lacks a baselineScore",
        "--leave-out reasons",
        [1, 2, 2, 2],
    ),
]


@pytest.mark.parametrize(("text", "cause", "flags", "expected"), ADVISED, ids=range(len(ADVISED)))
def test_an_advised_flag_gives_the_right_card(cli, tmp_path, text, cause, flags, expected):
    (path := tmp_path / "card.pmml").write_text(text)
    refused = cli("import", "pmml", path)
    assert refused.status == 2
    assert cause in refused.err
    assert flags in refused.err
    spec = loads(cli("import", "pmml", path, *shlex.split(flags)).out)
    assert binrules.score(spec, {"x": [4, 5, 7, 8], "y": [None] * 4}).tolist() == expected


def test_every_problem_is_listed_in_one_run():
    fields = p.derived("d", p.apply("ln", p.ref("y")), "double")
    outputs = p.output("twice", "transformedValue", SCALED, "double")
    with pytest.raises(BinrulesError) as raised:
        from_pmml(p.document(XYZ, GAP, ON_D, fields=fields, outputs=outputs))
    assert len(raised.value.problems) == 3


def test_values_that_the_pmml_gives_no_score_are_named():
    only = p.characteristic((1, p.between("x", 0, 5)), (2, p.between("x", 5, 9)))
    spec = from_pmml(p.document(X, only))
    assert binrules.score(spec, {"x": [-1, 10, None]}).tolist() == [1, 2, 0]
    assert all(each in " ".join(spec.evidence.warnings) for each in ("lowest", "missing values"))


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-8"])
def test_the_declared_encoding_is_followed(tmp_path, encoding):
    towns = p.characteristic((1, p.compare("x", "==", "Köln")), (2, p.TRUE))
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + p.document(
        [p.column("x", "string")], towns
    )
    (path := tmp_path / "card.xml").write_text(text, encoding)
    assert binrules.score(from_pmml(path), {"x": ["Köln", "Koln"]}).tolist() == [1, 2]
