import json
from pathlib import Path

import openpyxl
import pytest

import binrules
from binrules import BinrulesError, BinrulesWarning, DataFile
from binrules.data.open import open_table
from binrules.data.readers import decompression

BY_AGE = "age,housing,id\n25,own,A1\n40,with family,A2\n31,rent,A3\n"
BY_ID = "id,age,housing\nA1,25,own\nA2,40,with family\nA3,31,rent\n"
BY_NAME = "name,age,housing\nAnn Lee,25,own\nBo Chen,40,with family\nCy Diaz,31,rent\n"
FUNDED = "Total amount funded in policy code 1: 1234500"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="loans.csv"):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for line in text.splitlines():
            book.active.append([int(v) if v.isdigit() else v or None for v in line.split(",")])
        book.save(name)
    else:
        Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("name", ["loans.csv", "loans.xlsx"])
@pytest.mark.parametrize(
    ("table", "notes", "line"),
    [
        (BY_AGE, f"\n\n{FUNDED}\n{FUNDED}\n", 7),
        (BY_ID, f"\n\n{FUNDED}", 7),
        (BY_AGE, "End of report\n", 5),
        (BY_AGE, "\nConfidential\n\n", 6),
        (BY_AGE, ",,\n资料来源：征信,,\n,,\n", 6),
        (BY_ID, "Source: the bureau,,\nConfidential\n", 5),
        (BY_ID, "\n(3 rows affected)\n", 6),
        (BY_NAME, "* estimated\n", 5),
        (BY_NAME, "\nExported by the risk team\n", 6),
    ],
)
def test_notes_are_skipped_and_told_of(name, table, notes, line):
    with pytest.warns(BinrulesWarning, match=f"below the table, from (line|row) {line} of {name}"):
        read = open_table(write(table + notes, name))
    assert read.numbers("age").tolist() == [25, 40, 31]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block", [70, 80, 95, 120])
def test_notes_survive_any_block_boundary(monkeypatch, end, block):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", block)
    text = f'{BY_ID}A4,1,"a\n\nNote: b"\n\n{FUNDED}\n"Source: us, and them"\n'.replace("\n", end)
    with pytest.warns(BinrulesWarning, match="2 lines of notes below the table, from line 9"):
        assert open_table(write(text)).numbers("age").tolist() == [25, 40, 31, 1]


@pytest.mark.parametrize(
    ("table", "rest"),
    [
        *((BY_AGE, rest) for rest in ("52", "52,with fam", "\n52,own", "\nN", "\n-", "unkno")),
        *((BY_ID, rest) for rest in ("A4", "\nA4", "\nA4,52", "\nTotal")),
        *((BY_NAME, rest) for rest in ("\nDee Fo", "Dee van der Me", "Dee Fox,5")),
        (BY_AGE, f"52,own\n\n{FUNDED}\n"),
        (BY_AGE, f"\n{FUNDED}\n52,own,A4\n"),
        (BY_AGE, f"\n{FUNDED}\n52,own"),
    ],
)
def test_a_row_that_may_have_been_cut_short_is_an_error(table, rest):
    with pytest.raises(BinrulesError, match="should have 3 cells"):
        open_table(write(table + rest))


@pytest.mark.parametrize("name", ["loans.csv", "loans.xlsx"])
def test_a_last_row_of_missing_values_is_a_row(name):
    assert open_table(write(f"{BY_NAME}Dee van der Meer,,\n", name)).rows == 4
    assert open_table(write(f"{BY_ID}\nA4,,\n", name)).rows == 4
    assert open_table(DataFile(write(f"{BY_ID}Note: a,,\n", name), notes=False)).rows == 4


def test_the_summary_says_what_was_skipped(credit, cli):
    binrules.save(credit, "card.json")
    expected = cli("score", "card.json", write(BY_ID), "--keep", "id").out
    run = cli("score", "card.json", write(f"{BY_ID}\n\n{FUNDED}\n"), "--keep", "id")
    told = f"Skipped a note below the table, from line 7 of loans.csv: {FUNDED!r}."
    assert (run.out, run.err.count(told)) == (expected, 1)
    run = cli("score", "card.json", "loans.csv", "-o", "out.parquet", "--json")
    assert json.loads(run.out)["footnotes"] == [told]
    assert "should have 3 cells" in cli("score", "card.json", "loans.csv", "--no-notes").err


def test_a_fit_on_a_pattern_tells_of_each_file_once(recwarn):
    rows = "".join(f"{at},{int(at % 10 < at // 25)}\n" for at in range(200))
    for name in ("a1.csv", "a2.csv"):
        write(f"x,bad\n{rows}\n{FUNDED}\n", name)
    assert binrules.fit_bins("a?.csv", "bad", features=["x"]).training.rows == 400
    assert sum("Skipped a note" in str(each.message) for each in recwarn) == 2
