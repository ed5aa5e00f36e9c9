import bz2
import csv
import gzip
import lzma
import math
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binrules
from binrules import BinrulesError, BinrulesWarning, DataFile
from binrules.data.columns.numbers import NumberFormat
from binrules.data.open import open_table
from binrules.data.readers import decompression
from binrules.spec import from_dict

CLEAN = "age,income,housing\n25,1200.5,own\n40,,rent\n-999,31000,free\n"
COLUMNS = {
    "age": [25, 40, -999],
    "income": [1200.5, None, 31000],
    "housing": ["own", "rent", "free"],
}
SEMICOLONS = CLEAN.replace(",", ";")
FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": "age income housing\n  25 1200.5   own\n40 NA rent \n-999 31000 free\n",
    "spaces and empty rows": "age income housing\n25 1200.5 own\n\n\n40 NA rent\n-999 31000 free\n",
    "spaces and commas": "age income housing\n25 1,200.5 own\n40 NA rent\n-999 31,000 free\n",
    "a title of as many words": "Loans by branch\n" + CLEAN.replace(",", ", "),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Loans, all branches\n\n" + CLEAN,
    "padded title": "Loans,,\nExported,2024-01-05,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("own\n", "own\n\n,,\n   \n") + ",,\n\n",
    "rows of spaces": CLEAN.replace("own\n", "own\n , ,\t\n"),
    "spaces around quotes": CLEAN.replace(",own", ', "own" '),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the data only": CLEAN.replace("\n", ",\n").replace("g,\n", "g\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",own", ', "own"'),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "decimal comma": SEMICOLONS.replace(".", ","),
    "quoted decimal comma": CLEAN.replace("1200.5", '"1200,5"'),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("31000", '"31,000"'),
    "thousands points": SEMICOLONS.replace("1200.5", "1.200,5").replace("31000", "31.000"),
    "thousands spaces": SEMICOLONS.replace("1200.5", "1\u00a0200,5").replace("31000", "31 000"),
    "currency": CLEAN.replace("1200.5", "$1200.50").replace("31000", "31000 €"),
    "brackets": CLEAN.replace("-999", "(999)"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "header case": CLEAN.replace("age,income", " AGE ,Income"),
    "index column": ",age,income,housing\n0,25,1200.5,own\n1,40,,rent\n2,-999,31000,free\n",
    **{word: CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", "NULL", "?", "#DIV/0!")},
}


@pytest.fixture
def write(tmp_path):
    def save(content, name="loans.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return DataFile(path, **options)

    return save


def column(source, name):
    table = open_table(source)
    values = table.cleaned(name, table.type_of(name)).tolist()
    return [None if value != value else value for value in values]


def columns(source):
    return {name: column(source, name) for name in COLUMNS}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(write, form):
    source = write(FORMS[form])
    assert columns(source) == COLUMNS
    assert len(open_table(source).names) == 3


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed(write, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert columns(write(packed, f"loans.csv.{suffix}")) == COLUMNS
    with pytest.raises(BinrulesError, match="Can't read"):
        open_table(write(packed[:-12], f"cut.csv.{suffix}"))


def test_zip_and_zstandard(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "loans.zip", "w") as archive:
        archive.writestr("loans.csv", CLEAN)
    assert columns(tmp_path / "loans.zip") == COLUMNS
    packed = pa.compress(CLEAN.encode(), "zstd", asbytes=True)
    assert columns(write(packed, "loans.csv.zst")) == COLUMNS


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("gbk", "自有"), ("utf-16", "own"), ("utf-16-le", "own"), ("windows-1252", "loué")],
)
def test_another_encoding_needs_its_flag(write, encoding, word):
    content = CLEAN.replace("own", word).encode(encoding)
    assert column(write(content, encoding=encoding), "housing")[0] == word
    with pytest.raises(BinrulesError, match="--encoding"):
        open_table(write(content))


def test_no_header(write, credit):
    rows = CLEAN.split("\n", 1)[1]
    assert column(write(rows), "column_1") == COLUMNS["age"]
    assert columns(write("A title\n" + rows, columns=list(COLUMNS))) == COLUMNS
    assert columns(write(CLEAN, columns=list(COLUMNS))) == COLUMNS
    assert open_table(write("7,,\n" + rows, columns=list(COLUMNS))).rows == 4
    assert column(write("a,NA\nb,1\nc,2\n"), "column_2") == [None, 1, 2]
    with pytest.raises(BinrulesError, match="--no-header"):
        column(write("a,x\nb,y\n"), "column_2")
    with pytest.raises(BinrulesError, match="--columns"):
        binrules.score(credit, write(rows))


@pytest.mark.parametrize(
    ("content", "message", "options", "value"),
    [
        ('x,y\n"1,234",a\n', "--decimal", {"decimal": "."}, 1234),
        ("x;y\n1,234;a\n", "--decimal", {"decimal": ","}, 1.234),
        ("x;y\n1.234;a\n", "--decimal", {"decimal": ","}, 1234),
        ('x,y\n4.125,"1,2"\n', "--decimal", {"decimal": "."}, 4.125),
        ("x,y\n8.2%,a\n", "--percent", {"percent": "fraction"}, 0.082),
        ("x,y\n8.2 %,a\n", "--percent", {"percent": "number"}, 8.2),
    ],
)
def test_an_ambiguous_number_names_its_flag(write, content, message, options, value):
    with pytest.raises(BinrulesError, match=f"line 2.*{message}"):
        column(write(content), "x")
    assert column(write(content, **options), "x") == [value]


def test_nearly_all_numbers_is_refused_with_the_cells(write):
    content = "x,y\n" + "1,a\n" * 20 + "l2,a\n3,a\nunknown,a\n"
    with pytest.raises(BinrulesError, match=r"'l2' \(line 22\), 'unknown' \(line 24\).*--text"):
        column(write(content), "x")
    assert column(write(content, text="x"), "x")[-3:] == ["l2", "3", "unknown"]
    assert column(write(content, na=["l2", "unknown"]), "x")[-3:] == [None, 3, None]
    assert open_table(write(content)).type_of("x", categorical=True) == "text"


def test_text_stays_text(write):
    source = write("a,b,c,d\nyes,NA,007,TRUE\nno,DE,12,false\n")
    assert column(source, "a") == ["yes", "no"]
    assert column(source, "b") == ["NA", "DE"]
    assert column(source, "d") == [1, 0]
    with pytest.warns(BinrulesWarning, match="'007'.*--numeric"):
        assert column(source, "c") == ["007", "12"]
    assert column(DataFile(source.path, numeric="c"), "c") == [7, 12]


@pytest.mark.parametrize("cell", ["007", " 007"])
def test_na_among_codes_is_a_code(write, cell):
    table = open_table(write(f"x,y\n12,a\n{cell},b\nNA,c\n"))
    with pytest.warns(BinrulesWarning, match="leading zero"):
        assert column(table, "x") == ["12", "007", "NA"]
    assert "missing" not in str(table.reading)


def test_doubtful_rows_and_categories_are_pointed_out(write):
    with pytest.warns(BinrulesWarning, match="'Own' and 'own'"):
        column(write(CLEAN.replace("rent", "Own")), "housing")
    with pytest.warns(BinrulesWarning, match="totals at line 4"):
        open_table(write("id,x\na,1\nb,2\nTotal,1\n"))


@pytest.mark.parametrize("block", [12, 18, 1000])
def test_a_row_of_totals_is_refused(write, monkeypatch, block):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", block)
    with pytest.raises(BinrulesError, match="row of totals at line 5"):
        open_table(write("id,x\na,1\nb,2.5\n\nTOTAL:,3.5\n,\n"))
    assert open_table(write("id,x\na,1\nTotal,1\nb,2\n")).rows == 3


def test_reading_tells_of_numbers_alone_since_the_spec_holds_the_rest(write):
    table = open_table(write("x,y,z\n1,a ,b\nNA,,c\n"))
    table.numbers("x"), table.texts("y"), table.texts("z")
    assert table.reading == ["x: 'NA' read as missing"]
    assert table.read("y", "text").tolist() == ["a ", ""]


@pytest.mark.parametrize("neighbour", ["a", '5" disk', '"a\nb"'])
def test_text_after_a_closing_quote_reads_the_same_whatever_its_neighbours(write, neighbour):
    table = open_table(write(f'x,y\n1,{neighbour}\n2,"Big" Bob\n3,c'))
    assert table.texts("y").tolist()[1:] == ["Big Bob", "c"]


def test_a_listed_category_is_not_trimmed(write, credit_document):
    credit_document["features"][1]["bins"][1]["values"].append("own ")
    source = write("age,housing\n1,own\n1,own \n1,own  \n")
    bins = binrules.transform(from_dict(credit_document), source, "bin")
    assert bins["housing"].tolist() == [0, 1, 0]


def test_one_column_keeps_its_missing_rows(write):
    assert column(write('x\n1\n\n""\n2\n\n'), "x") == [1, None, None, 2]


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("1,2\n", "Line 5 .* should have 3 cells, but has 2"),
        ("1,2,Smith, J\n", "Line 5 .* but has 4"),
        ('1,2,"own\n3,4,rent\n', "Line 5 .* never closes"),
        ('1,2,"own\n3,4,"rent\n', "Line 5 .* quote"),
        ('1,2,"own', "Line 5 .* never closes"),
    ],
)
def test_a_broken_row_names_its_line(write, tail, message):
    with pytest.raises(BinrulesError, match=message):
        open_table(write(CLEAN + tail))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_and_lines_survive_any_block_boundary(write, monkeypatch, end):
    rows = [f'{at},"a{end}b"' if at % 7 == 3 else f"{at},é" for at in range(40)]
    source = write(end.join(["x,y", *rows, "oops,c"]))
    for size in range(24, 44):
        monkeypatch.setattr(decompression, "BLOCK_BYTES", size)
        table = open_table(source)
        assert table.texts("y").tolist()[:40] == [
            f"a{end}b" if at % 7 == 3 else "é" for at in range(40)
        ]
        assert table.where(40) == "line 48"


def test_a_repeated_name_is_refused_only_when_used(write):
    table = open_table(write("x,y,y\n1,2,3\n"))
    assert table.numbers("x").tolist() == [1]
    with pytest.raises(BinrulesError, match="more than one column 'y'"):
        table.numbers("y")


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(["{!r}", "{:.25e}"]))
def test_numbers_are_correctly_rounded(tmp_path_factory, numbers, form):
    path = tmp_path_factory.mktemp("rounding") / "x.csv"
    for odd in ("1", " 1"):  # A space sends the column down the slower path.
        path.write_text("\n".join(["x,y", *(f"{form.format(v)},a" for v in numbers), f"{odd},a"]))
        assert open_table(path).numbers("x").tolist() == [*numbers, 1]


@pytest.mark.parametrize("decimal", ".,")
@given(cell=st.text("0123456789.,-+eE $€'n", min_size=1, max_size=7))
def test_a_cell_reads_the_same_whatever_its_neighbours(tmp_path_factory, decimal, cell):
    def attempt(read):
        try:
            return repr(float(read()))
        except (ValueError, BinrulesError):
            return "refused"

    roles = ("decimal", "thousands") if decimal == "." else ("thousands", "decimal")
    alone = attempt(lambda: NumberFormat(*roles).number(cell))
    source = DataFile(tmp_path_factory.mktemp("cell") / "x.tsv", decimal=decimal, separator="tab")
    for neighbour in ("1", "NA", "$1"):
        source.path.write_text(f"x\ty\n{neighbour}\ta\n{cell}\ta\n")
        assert attempt(lambda: open_table(source).read("x", "number")[1]) == alone


def test_infinity(write):
    assert column(write("x,y\n1,a\ninf,a\n-Infinity,a\n∞,a\n"), "x")[1:] == [
        *(math.inf, -math.inf, math.inf)
    ]


def test_json_lines(write):
    lines = [
        '{"age": 25, "income": 1200.5, "housing": "own"}',
        '{"housing": "rent", "age": "40"}',
        "",
        '{"age": -999, "income": 31e3, "housing": "free", "more": {"a": [1]}}',
    ]
    assert columns(write("\n".join(lines), "loans.jsonl")) == COLUMNS
    raw = open_table(write('{"x": ""}\n{"x": " a"}\n{"x": null}', "x.jsonl")).read("x", "text")
    assert raw.tolist() == ["", " a", None]
    for broken in ("[1]", '{"a": 1, "a": 2}', '{"a": "\\ud800"}', "[" * 10**5):
        with pytest.raises(BinrulesError, match="Line 2 "):
            open_table(write(f"{lines[0]}\n{broken}", "broken.jsonl"))


def test_json_keys_that_first_appear_in_a_later_block(write, monkeypatch):
    monkeypatch.setattr(decompression, "BLOCK_BYTES", 2)
    source = write('\n\n\n{}\n{"x": 1.50}\n{"y": true, "z": [null]}\n', "x.jsonl", text="x")
    assert [column(source, name) for name in "xyz"] == [
        [None, "1.50", None],
        [None, None, 1],
        [None, None, "[null]"],
    ]


def test_a_line_past_the_limit(write):
    with pytest.raises(BinrulesError, match="line longer than the limit"):
        open_table(write(CLEAN + "a" * 21 * 2**20))


def test_excel(tmp_path, credit):
    import xlsxwriter

    path = tmp_path / "loans.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for name in ("other", "loans"):
            book.add_worksheet(name).write_row(0, 0, ["", "Title"])
        book.get_worksheet_by_name("other").write_row(1, 0, [1, 2])
        sheet = book.get_worksheet_by_name("loans")
        for at, (name, values) in enumerate(COLUMNS.items(), 1):
            sheet.write_column(2, at, [name, *values])
        sheet.write_formula(4, 2, "=1/0", None, "#DIV/0!")
        sheet.write_string(5, 2, "31 000,0")
    assert columns(DataFile(path, sheet="loans")) == COLUMNS
    assert binrules.score(credit, path).tolist() == [492, 501, 466]
    with pytest.raises(BinrulesError, match="--sheet"):
        open_table(path)


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "zip", "parquet", "xlsx", "jsonl"])
def test_an_absent_empty_or_garbled_file(write, tmp_path, suffix):
    noise = np.random.default_rng(0).bytes(300)
    for source in (
        tmp_path / f"no.{suffix}",
        write("", f"a.{suffix}"),
        write(noise, f"b.{suffix}"),
    ):
        with pytest.raises(BinrulesError, match=suffix):
            open_table(source)


@pytest.mark.parametrize(
    ("name", "rows", "first", "numeric"),
    [
        ("german.data", 1_000, "A11", 8),
        ("UCI_Credit_Card.csv", 30_000, 1, 25),
        ("bank-full.csv", 45_211, 58, 7),
        ("adult.data", 32_561, 39, 6),
        ("adult.test", 16_281, 25, 6),
    ],
)
def test_public_data(shared_data, name, rows, first, numeric):
    table = open_table(shared_data / name)
    assert table.rows == rows
    assert column(table, table.names[0])[0] == first
    assert [table.type_of(each) for each in table.names].count("number") == numeric


def test_identifiers_and_timestamps_in_a_long_file(write):
    rows = [f"L{at},2024-01-{at % 28 + 1:02} 10:30:00.{at},{at}" for at in range(25_000)]
    table = open_table(write("\n".join(["id,at,x", *rows, "L,NA,oops"])))
    assert [table.type_of("id"), table.type_of("at")] == ["text", "date"]
    assert table.dates("at")[[1, -1]].astype(str).tolist() == ["2024-01-02", "NaT"]
    with pytest.raises(BinrulesError, match="'oops'"):
        table.type_of("x")


def test_a_long_cell_is_read_without_changing_the_limit_of_the_csv_module(write):
    note = "a\n" * csv.field_size_limit()
    assert column(write(f'{CLEAN}1,2,"{note}"\n'), "housing")[-1] == note
    with pytest.raises(csv.Error, match="limit"):
        next(csv.reader([f'"{note}"']))


def test_a_cell_past_the_limit(write):
    lines = ("a" * 2**20 + "\n") * 17
    with pytest.raises(BinrulesError, match=r"Line 5 .* limit"):
        open_table(write(f'{CLEAN}1,2,"{lines}"\n'))
