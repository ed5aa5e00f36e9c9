import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pyarrow.parquet as pq
import pytest

import binrules
from binrules.data import score_file
from binrules.data.readers import decompression, formats
from tests.examples import AWKWARD_TEXT

ROWS = "id,age,housing\n007,25,own\n1.50,,boat\nNA,40,\n"
SCORED = "id,score\n007,492\n1.50,498\nNA,501\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, credit):
    monkeypatch.chdir(tmp_path)
    binrules.save(credit, "spec.json")
    (tmp_path / "in.csv").write_text(ROWS)
    return tmp_path


def test_kept_columns_are_as_written_and_gaps_are_counted(cli):
    run = cli("score", "spec.json", "in.csv", "--keep", "id")
    assert (run.status, run.out) == (0, SCORED)
    assert "age: 1 missing, 0 unseen" in run.err
    assert "housing: 1 missing, 1 unseen, such as 'boat'" in run.err


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
def test_output_formats(cli, name):
    run = cli("score", "spec.json", "in.csv", "--keep", "id", "--emit", "woe", "-o", name, "--json")
    assert json.loads(run.out)["rows"] == 3
    options = {"sep": "\t" if "tsv" in name else ",", "dtype": {"id": str}, "na_filter": False}
    written = pd.read_parquet(name) if "parquet" in name else pd.read_csv(name, **options)
    assert written.to_dict("list") == {
        "id": ["007", "1.50", "NA"],
        "age_woe": [-0.53, -0.1, 0.41],
        "housing_woe": [0.19, 0, -0.43],
    }


@pytest.mark.parametrize("name", ["many.csv", "many.parquet", "many.jsonl"])
def test_batches_keep_the_order(cli, monkeypatch, credit, name):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 500)
    monkeypatch.setattr(formats, "BATCH_CELLS", 100)
    frame = pd.DataFrame({"id": range(600), "age": [20, 30, None] * 200, "housing": "boat"})
    frame.to_csv("many.csv", index=False)
    frame.to_parquet("many.parquet")
    frame.to_json("many.jsonl", orient="records", lines=True)
    run = cli("score", "spec.json", name, "--keep", "id")
    written = pd.read_csv(io.StringIO(run.out))
    assert written.equals(frame[["id"]].assign(score=binrules.score(credit, frame)))
    assert "age: 200 missing" in run.err


def test_a_wide_files_joined_blocks_keep_their_rows_and_lines(cli, monkeypatch, credit):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 2_000)
    others = {f"x{at}": 1 for at in range(400)}
    frame = pd.DataFrame({"id": range(61), "age": range(20, 81), "housing": "own", **others})
    frame.to_csv("wide.csv", index=False)
    written = pd.read_csv(io.StringIO(cli("score", "spec.json", "wide.csv", "--keep", "id").out))
    assert written.equals(frame[["id"]].assign(score=binrules.score(credit, frame)))
    frame.astype({"age": object}).replace({"age": {70: "old"}}).to_csv("wide.csv", index=False)
    assert "'old' (line 52)" in cli("score", "spec.json", "wide.csv").err


def test_a_failed_or_interrupted_run_leaves_the_old_output(cli, folder, monkeypatch):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 100)
    (folder / "out.csv").write_text("old")
    (folder / "in.csv").write_text(ROWS + "1,2,own\n" * 500 + "1,old,own\n")
    run = cli("score", "spec.json", "in.csv", "-o", "out.csv")
    assert run.status == 2
    assert "'old' (line 505)" in run.err

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(score_file, "evaluate", interrupt)
    assert cli("score", "spec.json", "in.csv", "-o", "out.csv").status == 130
    assert (folder / "out.csv").read_text() == "old"
    assert len(list(folder.iterdir())) == 3


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "link.csv", "spec.json", "out.xlsx"])
def test_refused_outputs(cli, folder, output):
    (folder / "link.csv").symlink_to("in.csv")
    assert cli("score", "spec.json", "in.csv", "-o", output).status == 2
    assert (folder / "in.csv").read_text() == ROWS


def test_text_is_not_run_as_a_formula(cli):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    harmless = ["-5", "-1,5", "-", "a=b", *(each for each in AWKWARD_TEXT if each[:1] not in "=-")]
    frame = pd.DataFrame({"=id": formulas + harmless, "age": 1, "housing": "own"})
    frame.to_parquet("in.parquet")

    def kept(*flags):
        run = cli("score", "spec.json", "in.parquet", "--keep", "=id", *flags)
        return [row[0] for row in csv.reader(io.StringIO(run.out, newline=""))]

    assert kept() == [f"'{each}" for each in ["=id", *formulas]] + harmless
    assert kept("--verbatim") == ["=id", *formulas, *harmless]
    kept("-o", "out.parquet")
    assert pq.read_table("out.parquet")["=id"].to_pylist() == formulas + harmless


def test_short_batches_share_a_row_group(folder, monkeypatch, credit):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 2**14)
    (folder / "in.csv").write_text("age,housing\n" + "".join(f"{n},own\n" for n in range(25_000)))
    binrules.score_file(credit, "in.csv", "out.parquet", keep="age")
    assert pq.read_metadata("out.parquet").num_row_groups == 3
    assert pq.read_table("out.parquet")["age"].to_pylist() == list(map(str, range(25_000)))


def test_each_marked_cell_is_counted(folder, credit):
    (folder / "in.csv").write_text("=id,age,housing\n" + "=1,1,own\n,1,own\nb,1,own\n" * 3)
    assert binrules.score_file(credit, "in.csv", "out.csv", keep="=id").marked_cells == 4


def test_no_rows_gives_just_the_header(cli, folder):
    (folder / "in.csv").write_text("id,age,housing\n")
    pd.read_csv("in.csv").to_parquet("in.parquet")
    for name in ("in.csv", "in.parquet"):
        assert cli("score", "spec.json", name, "--keep", "id").out == "id,score\n"


def test_a_pipe_is_scored():
    command = [sys.executable, "-m", "binrules", "score", "spec.json", "/dev/stdin", "--keep", "id"]
    run = subprocess.run(command, input=ROWS, text=True, capture_output=True)
    assert run.stdout == SCORED


@pytest.mark.parametrize("name", ["train.csv", "train.parquet"])
def test_what_was_missing_when_fitting_stays_missing(folder, name):
    jobs = pd.DataFrame(
        {"job": ["a", "b", "?"] * 100, "bad": [0, 1, 1] * 60 + [1, 0, 1] * 30 + [0] * 30}
    )
    jobs.to_parquet(name) if "parquet" in name else jobs.to_csv(name, index=False)
    spec = binrules.fit_bins(binrules.DataFile(name, na="?"), "bad")
    assert spec.inputs[0].missing == ("", "?")
    assert binrules.transform(spec, name, "bin")["job"][2] == -1
    assert binrules.recount(spec, name) == spec
    scored = binrules.score_file(spec, name, "out.csv", emit="bin")
    assert scored.features[0].missing == 100


def test_the_notes_of_all_batches_are_merged(folder, monkeypatch, credit):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 40)
    (folder / "in.csv").write_text("age,housing\nNA,own\n" + "1,own\n" * 30 + "?,own\n")
    scored = binrules.score_file(credit, "in.csv", "out.csv")
    assert scored.reading == ["age: '?', 'NA' read as missing"]


def test_a_kept_column_needs_one_type_for_parquet(credit, tmp_path):
    for name, key in {"a": 1, "b": "x"}.items():
        row = {"id": [key], "age": [30], "housing": ["own"]}
        pd.DataFrame(row).to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(binrules.BinrulesError, match="'id' holds int64 in one file"):
        binrules.score_file(credit, tmp_path / "?.parquet", tmp_path / "out.parquet", keep="id")
    assert not (tmp_path / "out.parquet").exists()
    assert (
        binrules.score_file(credit, tmp_path / "?.parquet", tmp_path / "o.csv", keep="id").rows == 2
    )
