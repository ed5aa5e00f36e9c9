import datetime
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

import binrules
from binrules import BinrulesError, DataFile
from binrules.data.open import open_table
from binrules.data.readers import workbooks

ROWS = [["age", "housing", "other"], [25, "own", 1], [40, "own", 2], [31, "rent", 3]]
CARD = [["feature", "bin", "points"], ["age", "< 30", 1], ["age", ">= 30", 9]]
UNDER_A_CAP = """
import resource, sys
import binrules.data.readers.worksheets, binrules.data.score_file, openpyxl
from binrules.cli import main
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**31, -1))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
try:
    main(sys.argv[1:])
finally:
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 250_000
"""
OPEN_DOCUMENT = """<office:document-content
xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
><office:body><office:spreadsheet><table:table table:name="a">{}</table:table
></office:spreadsheet></office:body></office:document-content>"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch, credit):
    monkeypatch.chdir(tmp_path)
    binrules.save(credit, "card.json")


@pytest.fixture
def under_a_cap():
    """Runs a command that may take 250 MB more than its imports."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")

    def run(*arguments):
        command = [sys.executable, "-c", UNDER_A_CAP, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


def write(rows=ROWS, merged=(), **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    for each in merged:
        book.active.merge_cells(each)
    book.save("loans.xlsx")
    return "loans.xlsx"


def open_cell(value, more=""):
    kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
    content = f"<text:p>{value}</text:p>"
    return f"<table:table-cell office:value-type={kind} {more}>{content}</table:table-cell>"


def write_open_document(*last_rows):
    rows = ["".join(map(open_cell, row)) for row in ROWS]
    rows = [*((1, row) for row in rows), *last_rows]
    content = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">{row}</table:table-row>'
        for times, row in rows
    )
    with zipfile.ZipFile("loans.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", OPEN_DOCUMENT.format(content))
    return "loans.ods"


@pytest.mark.parametrize("place", ["XFD5000", "Z1048576", "XFD1048576", "XFD1"])
def test_a_far_space_costs_no_memory(under_a_cap, cli, place):
    expected = cli("score", "card.json", write()).out
    flags = ["--percent", "number"]  # These make every cell's format matter.
    assert under_a_cap("score", "card.json", write(**{place: " "}), *flags).stdout == expected


def test_an_importer_reads_a_sheet_with_a_far_space(under_a_cap):
    run = under_a_cap("import", "table", write(CARD, XFD1048576=" "), "-o", "imported.json")
    assert run.returncode == 0, run.stderr
    assert binrules.score("imported.json", {"age": [20, 40]}).tolist() == [1, 9]


@pytest.mark.parametrize(
    "make",
    [
        lambda: write(**{f"XFD{row}": "x" for row in range(1, 5000)}),
        lambda: write([*ROWS, *ROWS[1:] * 1000], XFD1="x"),
        lambda: write_open_document(
            (1_000_000, ""),
            (1, '<table:table-cell table:number-columns-repeated="90"/>' + open_cell("x")),
        ),
    ],
    ids=["far column", "far heading", "ods"],
)
def test_the_limit_refuses_a_sheet_that_is_nearly_all_empty(under_a_cap, make):
    assert "The limit is 10,000,000" in under_a_cap("score", "card.json", make()).stderr


def test_a_sparse_sheet_reads_as_a_compact_one_does():
    day = datetime.datetime(2024, 2, 3, 4, 5)
    rows = [
        *([], [None, "Loans"], [], [None, "age", "mixed"]),
        *([None, at, value] for at, value in enumerate([1.5, 2**60, True, day, "#N/A", " a "])),
        [None, 9, day.date()],
    ]
    compact = open_table(write(rows))
    sparse = open_table(write(rows, XFD9000=" "))
    assert sparse.cells("mixed").to_pylist() == compact.cells("mixed").to_pylist()
    assert (sparse.names, sparse.rows, sparse.where(0)) == (["age", "mixed"], 7, "row 5")


@pytest.mark.parametrize("far", [{}, {"XFD9000": " "}])
@pytest.mark.parametrize("merged", ["B2:B3", "A3:B3"])
def test_merged_cells_are_refused_in_a_column_that_is_used(cli, merged, far):
    run = cli("score", "card.json", write(merged=[merged], **far))
    assert f"merged cells among its rows, at {merged}" in run.err
    assert run.status


def test_other_merged_cells_do_no_harm(cli):
    expected = cli("score", "card.json", write()).out
    rows = [["Loans"], *ROWS, []]
    path = write(rows, merged=["A1:C1", "C3:C4", "A5:A6", "B5:B6"])
    assert cli("score", "card.json", path).out == expected
    assert "at C3:C4" in cli("score", "card.json", path, "--keep", "other").err


@pytest.mark.parametrize("block", [2**22, 50])
@pytest.mark.parametrize("place", ["A3", "A5"])
def test_a_formula_without_a_value_is_refused(monkeypatch, cli, place, block):
    monkeypatch.setattr(workbooks, "_BLOCK_BYTES", block)
    path = write(**{place: "=A2+1"})
    assert f"no stored value, at {place}" in cli("score", "card.json", path).err
    with pytest.raises(BinrulesError, match="no stored value"):
        open_table(path).type_of("age")
    assert cli("score", "card.json", write(C3="=A2+1")).status == 0


def test_an_importer_refuses_a_formula_without_a_value(cli):
    assert "at C3" in cli("import", "table", write(CARD, C3="=3*3"), "-o", "x.json").err


@pytest.mark.parametrize(
    ("shown", "read"),
    [("0%", 12), ("0.00%", 12), ("0.000 %", 12), ('0.00"%"', 0.12), ("0.0", 0.12)],
)
def test_the_style_of_a_number_tells_whether_it_is_in_per_cent(shown, read):
    book = openpyxl.Workbook()
    for row in (["age", "rate"], [25, 0.12], [40, None]):
        book.active.append(row)
    book.active["B2"].number_format = shown
    book.save("a.xlsx")
    assert open_table(DataFile("a.xlsx", percent="number")).numbers("rate")[0] == read


def test_a_column_of_numbers_can_be_read_as_text():
    book = openpyxl.Workbook()
    for row in (["age", "code"], [25, 7], [" ", " "], [31, None], [40, 0.5]):
        book.active.append(row)
    book.save("a.xlsx")
    table = open_table(DataFile("a.xlsx", text=["code"]))
    assert table.read("code", "text").tolist() == ["7", "", "0.5"]
    assert table.where(1) == "row 4"


def test_stored_values_of_formulas_are_read():
    with xlsxwriter.Workbook("made.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(ROWS):
            sheet.write_row(at, 0, row)
        sheet.write_formula("A3", "=A2+15", value=40)
        sheet.write_formula("B3", '=""', value="EMPTY")
    with zipfile.ZipFile("made.xlsx") as made, zipfile.ZipFile("loans.xlsx", "w") as saved:
        for name in made.namelist():  # Excel stores an empty result like this.
            saved.writestr(name, made.read(name).replace(b"EMPTY", b""))
    table = open_table("loans.xlsx")
    assert table.numbers("age").tolist() == [25, 40, 31]
    assert table.texts("housing").tolist() == ["own", None, "rent"]


def test_an_open_document_is_held_to_the_same():
    padding = (1_000_000, '<table:table-cell table:number-columns-repeated="1024"/>')
    assert open_table(write_open_document(padding)).numbers("age").tolist() == [25, 40, 31]
    spanning = open_cell(1, 'table:number-columns-spanned="2"') + "<table:covered-table-cell/>"
    formula = '<table:table-cell table:formula="of:=1+1"/>'
    table = open_table(write_open_document((1, spanning + formula)))
    with pytest.raises(BinrulesError, match="at A5:B5"):
        table.texts("housing")
    with pytest.raises(BinrulesError, match="no stored value, at C5"):
        table.numbers("other")


def test_a_lone_column_keeps_its_gaps_and_skip_counts_rows():
    assert open_table(write([["age"], [1], [], [3]])).rows == 3
    assert open_table(DataFile(write([["a", "b", "c"], *ROWS]), skip=1)).names == ROWS[0]
    with pytest.raises(BinrulesError, match="is empty"):
        open_table(DataFile(write(), skip=9))
    Path("broken.xlsx").write_bytes(Path(write()).read_bytes()[:2000])
    with pytest.raises(BinrulesError, match="Can't read"):
        open_table("broken.xlsx")
