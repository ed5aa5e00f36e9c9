import difflib
import gc
import json
import weakref
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given

import binrules
from binrules.files import replacing
from binrules.rules import lower
from binrules.spec import dumps, fingerprint, from_dict, layout_digest, loads, schema, to_dict
from tests.strategies import spec_documents

SPECS = Path(__file__).parents[2] / "specs"


@given(spec_documents())
def test_a_spec_survives_its_file(document):
    spec = from_dict(document)
    assert loads(dumps(spec)) == spec
    assert dumps(loads(dumps(spec))) == dumps(spec)


def test_the_example_is_canonical(credit, credit_document):
    assert to_dict(credit) == credit_document
    assert dumps(credit.model_copy(update={"format": 2})) == (SPECS / "credit.json").read_text()


def test_numbers_have_one_spelling(credit, credit_document):
    credit_document["features"][0]["bins"][0]["upto"] = 25.0
    credit_document["features"][1]["other"]["woe"] = -0.0
    assert dumps(from_dict(credit_document)) == dumps(credit)


def test_moving_a_cut_is_a_one_line_diff(credit, credit_document):
    credit_document["features"][0]["bins"][0]["upto"] = 27
    lines = difflib.ndiff(dumps(credit).split("\n"), dumps(from_dict(credit_document)).split("\n"))
    assert [line for line in lines if line.startswith("+")] == [
        '+         {"upto": 27, "woe": -0.53, "points": -12},'
    ]


def test_invisible_characters_are_escaped_and_others_are_not(credit_document):
    credit_document["features"][1]["bins"][0]["values"] = ["住房\u202e\xa0"]
    assert '["住房\\u202e\\u00a0"]' in dumps(from_dict(credit_document))


def test_a_file_saved_on_windows_opens(credit, tmp_path):
    (tmp_path / "s.json").write_text(dumps(credit), encoding="utf-8-sig", newline="\r\n")
    assert binrules.load(tmp_path / "s.json") == credit


def test_digests_never_change(everything):
    assert fingerprint(everything) == "23b3bf65cf6f66c1"
    assert layout_digest(everything.features[0]) == "bae533cc"


def test_the_fingerprint_covers_decisions_only(credit, credit_document):
    credit_document |= {"name": "renamed", "note": "reviewed"}
    credit_document["features"][0] |= {"description": "Years", "evidence": {"iv": 0.1}}
    credit_document["features"][0]["bins"][0]["counts"] = [9, 1]
    assert fingerprint(from_dict(credit_document)) == fingerprint(credit)
    credit_document["features"][0]["bins"][0]["points"] += 1
    assert fingerprint(from_dict(credit_document)) != fingerprint(credit)


def test_the_schema_accepts_specs_and_refuses_unknown_keys(everything, cli):
    assert cli("schema").out == schema()
    for published in (schema(), (SPECS / "spec.schema.json").read_text()):
        validator = jsonschema.Draft202012Validator(json.loads(published))
        validator.validate(to_dict(everything))
        assert not validator.is_valid(to_dict(everything) | {"colour": "red"})


def test_the_published_schema_has_every_field():
    def fields(text):
        document = json.loads(text)
        models = document["$defs"] | {"Spec": document}
        return {name: list(model.get("properties", ())) for name, model in models.items()}

    assert fields((SPECS / "spec.schema.json").read_text()) == fields(schema())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "out.txt") as scratch:
            scratch.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "out.txt").write_text("whole")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["whole"]


def test_a_feature_may_list_no_category():
    feature = {"name": "email", "kind": "categorical", "bins": [], "missing": {}, "other": {}}
    spec = from_dict({"format": 1, "name": "n", "features": [feature]})
    assert loads(dumps(spec)) == spec
    assert len(layout_digest(spec.features[0])) == 8


@given(spec_documents())
def test_a_layout_has_one_digest_as_a_model_and_as_a_document(document):
    digests = list(map(layout_digest, from_dict(document).features))
    assert list(map(layout_digest, document["features"])) == digests


@pytest.mark.filterwarnings("error")
def test_pydantic_dumps_whole_numbers_without_a_warning():
    feature = {"name": "x", "kind": "categorical", "bins": [{"values": [1]}, {"values": [2.5]}]}
    spec = from_dict(
        {"format": 2, "name": "codes", "features": [feature | {"other": {}, "missing": {}}]}
    )
    assert spec.model_dump()["features"][0]["bins"][0]["values"] == (1,)
    assert '"values":[1]' in spec.model_dump_json()


def test_a_spec_that_was_lowered_is_freed_and_its_card_keeps_the_fingerprint():
    feature = {"name": "age", "kind": "numeric", "bins": [{}], "missing": {}}
    spec = from_dict({"format": 2, "name": "small", "features": [feature]})
    card, expected, alive = lower(spec), binrules.fingerprint(spec), weakref.ref(spec)
    del spec
    assert alive() is None
    assert card.fingerprint == expected


@pytest.mark.parametrize("threshold", [0, 700, 10**6])
def test_a_refused_spec_leaves_garbage_collection_as_it_was(threshold):
    usual = gc.get_threshold()
    gc.set_threshold(threshold)
    try:
        with pytest.raises(binrules.BinrulesError):
            from_dict({"format": 2})
        assert gc.get_threshold() == (threshold, *usual[1:])
    finally:
        gc.set_threshold(*usual)
