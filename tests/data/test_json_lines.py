import json
import random
from pathlib import Path

import pytest

import binrules
from binrules import BinrulesError
from binrules.data.open import open_table
from binrules.data.readers import decompression, json_lines


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, credit):
    monkeypatch.chdir(tmp_path)
    binrules.save(credit, "card.json")


@pytest.fixture(params=[2**22, 100, 2])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", request.param)


def write(rows, end="\n"):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in rows)
    Path("loans.jsonl").write_bytes(end.join(lines).encode())
    return "loans.jsonl"


def test_plain_rows_are_read_by_arrow_and_rounded_once(monkeypatch):
    draw = random.Random(0)
    numbers = [f"{draw.getrandbits(90)}.{draw.getrandbits(60)}e-20" for _ in range(500)]
    numbers += ["9007199254740993", "9007199254740993.0000000001", "5e-324"]
    monkeypatch.delattr(json_lines, "_record")
    row = '{{"x": {}, "n": 9007199254740995, "day": "2024-02-03", "ok": true}}'
    table = open_table(write(map(row.format, numbers)))
    assert [table.type_of(name) for name in table.names] == ["number", "number", "date", "boolean"]
    assert table.numbers("x").tolist() == list(map(float, numbers))
    assert set(table.numbers("n").tolist()) == {float(9007199254740995)}


def test_lists_objects_and_braces_in_text_are_read_by_arrow(monkeypatch):
    rows = [{"age": 25.5, "note": "{x}", "tags": ["a"], "meta": {"at": [1.50, 2]}}, {"age": 30}]
    for end in ("\n", "\r\n"):
        with monkeypatch.context() as patch:
            patch.delattr(json_lines, "_record")
            table = open_table(write(rows, end))
            assert table.numbers("age").tolist() == [25.5, 30]
            assert table.texts("note").tolist() == ["{x}", None]
        assert table.texts("tags").tolist() == ['["a"]', None]
        assert table.texts("meta").tolist() == ['{"at": ["1.5", "2"]}', None]


def test_one_odd_block_leaves_the_other_blocks_to_arrow(monkeypatch):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 10_000)
    rows = [{"age": 25.5, "debt": 1}] * 600
    table = open_table(write([*rows, "", {"age": 1e3, "debt": "NA"}, *rows]))
    monkeypatch.delattr(json_lines, "_record")
    assert table.type_of("age") == table.type_of("debt") == "number"
    assert table.numbers("age").tolist() == [25.5] * 600 + [1000] + [25.5] * 600


def test_kept_numbers_are_as_they_were_written(any_blocks, cli):
    kept = ["1.50", "2", "1e3", "123456789012345678901234567890", "7.0"]
    path = write(f'{{"id": {each}, "age": 25.0, "housing": "own"}}' for each in kept)
    lines = cli("score", "card.json", path, "--keep", "id").out.splitlines()
    assert [line.split(",")[0] for line in lines] == ["id", *kept]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "broken",
    [
        '{"age": "old", "housing": "own"}',
        '{"age": 1, "age": 2}',
        '{"age": 1} {"age": 2}',
        '{"age": 1, "housing": "\\udc00"}',
        '{"age": 1',
        '{"age": 1, "housing":\n"own"} {"age": 2}',
    ],
)
def test_an_error_far_down_names_its_line(monkeypatch, cli, end, broken):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 10_000)
    rows = [{"age": 25.5, "housing": "own"}] * 600
    run = cli("score", "card.json", write([*rows, broken, *rows], end))
    assert "line 601" in run.err.lower()


@pytest.mark.parametrize("other", ["Age", " age", "AGE"])
@pytest.mark.parametrize("at", [0, 5, 9])
def test_a_key_written_in_two_ways_is_refused(any_blocks, cli, other, at):
    rows = [{other if row == at else "age": 30, "housing": "own"} for row in range(10)]
    told = f"Line {at + 1} of loans.jsonl has the key {other!r} where others have 'age'"
    assert told in cli("score", "card.json", write(rows)).err
    with pytest.raises(BinrulesError, match=told):
        open_table("loans.jsonl").numbers("age")
    assert open_table("loans.jsonl").texts("housing").tolist() == ["own"] * 10


def test_two_keys_that_rows_have_side_by_side_are_two_columns(any_blocks):
    table = open_table(write([{"age": 1, "Age": 2}, {"age": None, "Age": 4}]))
    assert (table.numbers("age")[0], table.numbers("Age").tolist()) == (1, [2, 4])


def test_a_new_key_on_each_row_is_scored_but_not_loaded(cli):
    rows = [{"age": 30, "housing": "own"}] * 20_000
    expected = cli("score", "card.json", write(rows)).out
    path = write(row | {f"key{at}": 1} for at, row in enumerate(rows))
    assert cli("score", "card.json", path).out == expected
    with pytest.raises(BinrulesError, match=r"20,002 different keys.* limit is 10,000,000"):
        open_table(path)
