import datetime
import gzip
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import binrules
from binrules import BinrulesError, DataFile
from binrules.data.open import open_table
from binrules.data.readers import formats
from binrules.data.synthetic import loans

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

LABELS = {"AGE": "Age in years", "HOUSING": "HOUSING"}
WRITERS = {
    "sas7bdat": pyreadstat.write_sas7bdat,
    "xpt": pyreadstat.write_xport,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given, **options: pyreadstat.write_sav(*given, **options, compress=True),
    "por": pyreadstat.write_por,
}
FORMATS = [*WRITERS, "arff", "feather", "arrow"]
ARFF = """% Loans
@RELATION loans
@ATTRIBUTE ID integer
@ATTRIBUTE OPENED date "yyyy-MM-dd"
@ATTRIBUTE AGE\tnumeric
@ATTRIBUTE INCOME real
@ATTRIBUTE HOUSING {own,mortgage,rent,'with family'}
@ATTRIBUTE BAD {0,1}
@DATA
"""


def make_rows():
    made = loans(600, 2024)
    return pd.DataFrame(
        {
            "ID": 20_000_000_000.0 + np.arange(600),
            "OPENED": made.opened.dt.date,
            "AGE": made.age.astype(float),
            "INCOME": made.income.astype(float) + 0.5,
            "HOUSING": made.housing.astype(object),
            "BAD": made.bad.astype(float),
        }
    )


ROWS = make_rows()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def card():
    return binrules.fit(ROWS, "BAD", features=["AGE", "INCOME", "HOUSING"])


def write(suffix, rows=ROWS, stem="loans"):
    path = f"{stem}.{suffix}"
    if suffix in WRITERS:
        WRITERS[suffix](rows, path, column_labels=LABELS)
    elif suffix == "arff":
        cells = rows.astype({"BAD": int}).replace("with family", "'with family'")
        Path(path).write_text(ARFF + cells.to_csv(header=False, index=False, na_rep="?"))
    elif suffix == "feather":
        rows.to_feather(path)
    else:
        pl.from_pandas(rows).write_ipc(path)
    return path


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_fits_and_scores_as_its_frame_does(card, cli, monkeypatch, suffix):
    monkeypatch.setattr(formats, "BATCH_CELLS", 1_000)
    path = write(suffix)
    assert open_table(path).dates("opened").tolist() == ROWS.OPENED.tolist()
    assert cli("fit", path, "--target", "BAD", "-o", "card.json").status == 0
    fitted = binrules.load("card.json")
    assert binrules.fingerprint(fitted) == binrules.fingerprint(card)
    described = {each.name: each.description for each in fitted.features if each.description}
    assert described == ({"AGE": "Age in years"} if suffix in WRITERS else {})

    assert cli("score", "card.json", path, "--keep", "ID", "-o", "scores.csv").status == 0
    scores = pd.read_csv("scores.csv", dtype={"ID": str})
    assert scores.score.tolist() == binrules.score(card, ROWS).tolist()
    assert float(scores.ID[599]) == 20_000_000_599
    assert scores.ID[0] == "20000000000" or suffix in ("feather", "arrow")


@pytest.mark.parametrize(
    "command",
    [
        ["evaluate", "card.json"],
        ["recount", "card.json"],
        ["monitor", "card.json"],
        ["diff", "card.json", "card.json", "--data"],
        ["verify", "card.json", "--target", "python", "--data"],
    ],
    ids=lambda command: command[0],
)
def test_every_command_reads_a_sas_file_as_it_reads_parquet(card, cli, command):
    binrules.save(card, "card.json")
    ROWS.to_parquet("loans.parquet")
    runs = [cli(*command, path) for path in ("loans.parquet", write("sas7bdat"))]
    assert runs[0].status == runs[1].status == 0, runs[0].err
    assert command[0] == "verify" or runs[1].out == runs[0].out.replace("parquet", "sas7bdat")


@pytest.mark.parametrize("suffix", ["sas7bdat", "arff", "feather"])
def test_a_pattern_of_files(card, suffix):
    write(suffix, ROWS[:250], "part1"), write(suffix, ROWS[250:].reset_index(drop=True), "part2")
    fitted = binrules.fit(f"part*.{suffix}", "BAD")
    assert binrules.fingerprint(fitted) == binrules.fingerprint(card)
    assert (fitted.feature("AGE").description == "Age in years") == (suffix == "sas7bdat")


@pytest.mark.parametrize("path", ["loans.dta", "loan?.dta"])
def test_labels_hold_beside_derived_columns(path):
    write("dta")
    fitted = binrules.fit_bins(path, "BAD", derived={"per_year": "INCOME / AGE"})
    assert fitted.feature("AGE").description == "Age in years"
    assert fitted.feature("per_year").description is None


def test_a_description_that_is_given_beats_the_label():
    fitted = binrules.fit(write("dta"), "BAD", overrides={"AGE": {"description": "Ours"}})
    assert fitted.feature("AGE").description == "Ours"


@pytest.mark.parametrize("suffix", ["sas7bdat", "arff", "feather"])
def test_a_compressed_file(suffix):
    Path(f"packed.{suffix}.gz").write_bytes(gzip.compress(Path(write(suffix)).read_bytes()))
    assert open_table(f"packed.{suffix}.gz").numbers("age").tolist() == ROWS.AGE.tolist()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_of_another_format_is_refused_by_name(suffix):
    Path(f"x.{suffix}").write_text("a,b\n1,2\n" * 200)
    with pytest.raises(BinrulesError, match=rf"Can't read x\.{suffix} as (SAS|S\w+|ARFF|Feather)"):
        open_table(f"x.{suffix}")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_that_was_cut_short_is_refused(suffix):
    path = Path(write(suffix))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 + 1])
    with pytest.raises(BinrulesError, match="Can't read"):
        open_table(path)


def test_stored_values_are_read_and_declared_missing_ones_are_missing():
    rows = pd.DataFrame({"job": [1.0, 2.0, 99.0], "at": [pd.Timestamp("2024-02-03 23:30")] * 3})
    labels = {"job": {1: "clerk", 2: "driver"}}
    pyreadstat.write_sav(rows, "a.sav", variable_value_labels=labels, missing_ranges={"job": [99]})
    table = open_table("a.sav")
    assert json.dumps(table.numbers("job").tolist()) == "[1.0, 2.0, NaN]"
    assert table.dates("at").tolist() == [datetime.date(2024, 2, 3)] * 3
    assert open_table(DataFile("a.sav", text="job")).texts("job").tolist() == ["1", "2", None]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("date", "2024-02-03T23:30:00"),
        ("DATE 'dd/MM/yyyy HH:mm'", "'03/02/2024 23:30'"),
        ("""date "yyyy-MM-dd'T'HH:mm:ssXXX\"""", "2024-02-03T23:30:00-05:00"),
    ],
)
def test_arff_dates_strings_and_sparse_rows(declared, value):
    head = f"@relation r\n@attribute 'a day' {declared}\n@attribute s string\n@attribute n integer"
    Path("a.arff").write_text(f"{head}\n@data\n{value},'né, x',2.5\n{{0 ?, 1 b}}\n", "utf-8")
    table = open_table("a.arff")
    assert table.dates("a day").tolist() == [datetime.date(2024, 2, 3), None]
    assert table.texts("s").tolist() == ["né, x", "b"]
    assert table.numbers("n").tolist() == [2.5, 0]
    Path("a.arff").write_text(f"{head}\n@data\nsoon,a,1\n")
    with pytest.raises(BinrulesError, match=r"'soon' \(row 1\)"):
        open_table("a.arff")


def test_the_extra_is_named_where_it_is_absent(monkeypatch):
    path = write("dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(BinrulesError, match=r"\[datasets\]"):
        open_table(path)


def test_categories_that_polars_wrote():
    jobs = pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"]))
    pl.DataFrame({"job": jobs}).write_ipc("a.feather")
    assert open_table("a.feather").texts("job").tolist() == ["b", None, "a"]
    assert open_table(DataFile("a.feather", text="job")).texts("job").tolist() == ["b", None, "a"]
