import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from lxml import etree

import binrules
from binrules.errors import BinrulesError, CompileError
from binrules.spec import from_dict
from binrules.targets.header import Header, read_header
from tests.examples import AWKWARD_TEXT, DECISIONS, EVERYTHING
from tests.strategies import spec_documents
from tests.targets.cards import CLEANED, MANY_CATEGORIES, with_missing
from tests.targets.refusals import pmml_refusal

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("python", {}),
        ("json", {}),
        ("javascript", {}),
        ("dts", {}),
        ("pmml", {}),
        ("java", {"class_name": "Credit", "package": "com.bank.risk"}),
    ],
)
def test_the_header_makes_the_file_again(everything, target, options):
    text = binrules.compile(everything, target, **options)
    header = read_header(text)
    assert (header.name, header.fingerprint) == ("everything", binrules.fingerprint(everything))
    assert binrules.compile(everything, header.to, **header.options) == text


def test_a_header_holds_any_text_in_harmless_characters():
    options = {"keep": AWKWARD_TEXT, "map": {text: text for text in AWKWARD_TEXT}, "on": True}
    header = Header("".join(AWKWARD_TEXT), "0123", "sql", options)
    assert re.fullmatch(r"binrules: [\w.~'=,()\[\] -]+", header.lines[1], re.ASCII)
    assert "--" not in header.lines[1]
    assert read_header("\n".join(header.lines)) == header


def test_a_header_keeps_a_lone_hyphen():
    assert "spec='a-b-~2d~c'" in Header("a-b--c", "0123", "sql", {}).lines[1]


def test_unknown_targets_and_options(credit):
    with pytest.raises(BinrulesError, match="Choose from: python, "):
        binrules.compile(credit, "pyhton")
    with pytest.raises(BinrulesError, match="python target has no option 'table'"):
        binrules.compile(credit, "python", table="loans")
    with pytest.raises(BinrulesError, match="a spec or its path"):
        binrules.compile({}, "python")


@pytest.mark.parametrize(
    "options", [{"class_name": "A {} //"}, {"class_name": "Map"}, {"package": "a.class"}]
)
def test_java_names_must_be_names(credit, options):
    with pytest.raises(CompileError):
        binrules.compile(credit, "java", **options)


def test_compiling_imports_no_numerical_library():
    program = (
        "import binrules, sys; spec = binrules.load('specs/everything.json')\n"
        "for to in 'python', 'json', 'java', 'pmml': binrules.compile(spec, to)\n"
        "binrules.compile(spec, 'sql', dialect='duckdb', table='loans')\n"
        "print([each for each in ('numpy', 'pandas', 'scipy') if each in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_pmml_is_valid(require, everything):
    path = ROOT.parent / "shared" / "pmml" / "pmml-4-4.xsd"
    require(path.exists(), "the PMML schema in ../shared/pmml")
    schema = etree.XMLSchema(file=path)
    for spec in everything, *map(from_dict, (CLEANED, DECISIONS, MANY_CATEGORIES)):
        schema.assertValid(etree.fromstring(binrules.compile(spec, "pmml").encode()))

    @given(spec_documents(cleaned=True).filter(lambda document: not pmml_refusal(document)))
    def random_ones(document):
        text = binrules.compile(from_dict(document), "pmml")
        schema.assertValid(etree.fromstring(text.encode()))

    random_ones()


def test_pmml_declares_very_many_categories_where_it_can_mark_missing_values():
    document = etree.fromstring(binrules.compile(from_dict(MANY_CATEGORIES), "pmml").encode())
    declaring = document.findall(".//{*}DerivedField[{*}Value]")
    assert [each.get("name") for each in declaring] == [
        "(trimmed as listed)",
        "(untrimmed as listed)",
    ]


def test_pmml_refuses_what_it_cannot_hold(credit_document):
    credit_document["features"][0]["name"] = "score"
    with pytest.raises(CompileError, match="field 'score' of its own"):
        binrules.compile(from_dict(credit_document), "pmml")
    credit_document["features"][0]["name"] = "bell\a"
    with pytest.raises(CompileError, match="control character"):
        binrules.compile(from_dict(credit_document), "pmml")


@pytest.mark.parametrize("word", ["30d", "1.5F", "0x1p3", "Infinity", "true"])
@pytest.mark.parametrize("name", ["age", "phone"])
def test_pmml_refuses_a_word_for_missing_that_engines_read_as_a_number(name, word):
    spec = from_dict(with_missing(name, [word]))
    with pytest.raises(CompileError, match=f"read '{word}' as a number"):
        binrules.compile(spec, "pmml")


def test_no_pmml_constant_holds_what_pypmml_splits_at():
    """It keeps the text after the last split, which depends on where its buffer ends."""
    text = binrules.compile(from_dict(with_missing("phone", ["[a] & <b>"])), "pmml")
    constants = "".join(re.findall("<Constant[^>]*>([^<]*)", text))
    assert r"\x{5b}a\x{5d}" in constants
    assert not re.search(r"[\]&\r\n]", constants)
    with pytest.raises(CompileError, match="too many words"):
        binrules.compile(from_dict(with_missing("phone", ["n" * 8_000])), "pmml")


def test_typescript_accepts_a_right_call_and_refuses_a_wrong_one(require, everything, tmp_path):
    require(shutil.which("tsc"), "tsc")
    (tmp_path / "card.mjs").write_text(binrules.compile(everything, "javascript"))
    (tmp_path / "card.d.mts").write_text(binrules.compile(everything, "dts"))
    (tmp_path / "use.mts").write_text(
        'import { band, explain, score } from "./card.mjs";\n'
        'const row = { age: 30, housing: "own", has_phone: true, region: null,'
        ' "debt ratio": 0.1, income: 5n };\n'
        "const lost: number = explain(row).reasons[0].lost + explain(row).features.age.woe;\n"
        "// @ts-expect-error\n"
        "score({ age: 30 });\n"
        "// @ts-expect-error\n"
        'band(row) === "approve";\n'
    )
    (tmp_path / "whole.mjs").write_text(binrules.compile(from_dict(DECISIONS), "javascript"))
    (tmp_path / "whole.d.mts").write_text(binrules.compile(from_dict(DECISIONS), "dts"))
    (tmp_path / "decide.mts").write_text(
        'import { decision, derived, type Row } from "./whole.mjs";\n'
        "export const decide = (row: Row): string => decision(row) + derived(row).months_on_file;\n"
        "// @ts-expect-error\n"
        "export const misspelt = (row: Row) => derived(row).months;\n"
    )
    command = ["tsc", "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"]
    command += ["decide.mts"]
    done = subprocess.run([*command, "use.mts"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    "document", [EVERYTHING, CLEANED, DECISIONS], ids=["everything", "cleaned", "decisions"]
)
def test_generated_python_passes_strict_mypy(require, document, tmp_path):
    mypy = shutil.which("mypy", path=Path(sys.executable).parent)
    require(mypy, "mypy")
    (tmp_path / "card.py").write_text(binrules.compile(from_dict(document), "python"))
    done = subprocess.run([mypy, "--strict", "card.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout.decode()


def test_probability_stays_finite_for_extreme_scores(credit_document):
    credit_document["scaling"] = {"pdo": 0.001, "base_score": 500, "base_odds": 1}
    module = {}
    exec(binrules.compile(from_dict(credit_document), "python"), module)
    assert module["probability"]({"age": 99, "housing": "own"}) == 1 / (1 + math.exp(500))
    assert module["probability"]({"age": 1, "housing": "rent"}) == 1
