"""What the first rows of a text file or a worksheet show: separator, header and decimal marks."""

import importlib.util
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Any

from binrules.data.columns.names import Names, folded
from binrules.data.columns.numbers import NumberFormat, decimal_mark, is_number
from binrules.data.readers.data_file import DataFile
from binrules.data.readers.decompression import LONGEST_LINE
from binrules.data.readers.footnotes import start_of_notes
from binrules.errors import DataError
from binrules.rules import MISSING_WORDS

Record = list[str]

SAMPLED_ROWS = 200
_MOST_ROWS_ABOVE_DATA = 50
_SAMPLED_CELLS = 4_000
# On a tie the first wins, since commas also turn up inside numbers and names.
_SEPARATORS = "\t;|,"
# In a column of numbers, a few cells may be words for a missing value that we don't know.
_NUMERIC_SHARE = 0.9
_MOST_VERSIONS = 20
# Each of these also spells something other than a number.
_LIST = re.compile(r"(0|[1-9]\d*)(,(0|[1-9]\d*))+")
_PADDED_LIST = re.compile(r"\d+(,\d+)+")
_VERSION = re.compile(r"[1-9]\d?\.\d\d?")
_DOTTED_CODE = re.compile(r"\d+(\.\d+){2,}")


def _private_csv_module() -> Any:
    """Load the csv parser afresh, since its limit on a cell's length is a setting of the module."""
    found: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    module.field_size_limit(LONGEST_LINE)
    return module


_csv = _private_csv_module()
CsvError: type[Exception] = _csv.Error


@dataclass(frozen=True)
class Heading:
    """The names of a table's columns, and how many `rows` stand above its data.

    A column with no name of its own is `column_N`.
    """

    rows: int
    names: tuple[str, ...]
    unnamed: tuple[str, ...]
    has_header: bool

    def header(self, source: DataFile) -> Names:
        note = ""
        if not self.has_header and not source.columns:
            note = (
                "The file seems to have no header. Name its columns with --columns A,B,C, "
                "or pass --header if the first row does name them."
            )
        elif len(self.names) == 1:
            note = "The file was read as one column. If it has more, pass --separator."
        elif not source.columns:
            note = "If the layout was misjudged, pass --separator, --skip or --no-header."
        return Names(self.names, str(source), self.unnamed, note)


@dataclass(frozen=True)
class Layout:
    """How a delimited file is laid out.

    The data starts after `skipped_lines`. Rows have `width` cells, of which any past the last
    name are empty. If `padded`, the spaces that follow a separator belong to it.
    `sample` holds the first rows.
    """

    separator: str
    padded: bool
    skipped_lines: int
    width: int
    heading: Heading
    number_format: NumberFormat
    sample: Sequence[Record]


def sniff(
    lines: list[str], source: DataFile, expected: Collection[str], keeps_spaces: bool
) -> Layout:
    """Find the layout from the first lines, and names that its header is `expected` to hold."""
    skipped, separator = source.skip or 0, source.separator
    lines = lines[skipped:]
    if lines and lines[0].lower().startswith("sep=") and len(lines[0].rstrip("\r\n")) == 5:
        skipped, separator, lines = skipped + 1, separator or lines[0][4], lines[1:]
    separator = separator or _choose_separator(lines, expected)
    reader = records_of(lines, separator, padded=True, strict=False)
    sample = [(record, reader.line_num) for record in _head(reader)]
    records = [record for record, _ in sample]
    heading = find_heading(records, source, expected)
    above = sample[heading.rows - 1][1] if heading.rows else 0
    top = max(above - heading.has_header, 0)
    body = records[heading.rows :]
    if source.notes:
        body = body[: start_of_notes(body, body, len(heading.names))]
    return Layout(
        separator=separator,
        padded=separator == " "
        or (source.trim and _is_padded(lines[top:], separator, keeps_spaces)),
        skipped_lines=skipped + above,
        width=max(_commonest(len(each) for each in body if any(each)), len(heading.names)),
        heading=heading,
        number_format=find_number_format(body, source, points_may_group=separator in ";\t"),
        sample=body,
    )


def records_of(lines: Iterable[str], separator: str, padded: bool, strict: bool = True) -> Any:
    """Return a `csv.reader` of these lines, which raises `CsvError`."""
    return _csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def find_heading(records: list[Record], source: DataFile, expected: Collection[str]) -> Heading:
    records = [[cell.strip() for cell in record] for record in records]
    filled = [at for at, record in enumerate(records) if any(record)]
    if not filled:
        raise DataError(f"{source} is empty.")
    used = _commonest(_used(records[at]) for at in filled)
    top = filled[: _MOST_ROWS_ABOVE_DATA if source.skip is None else 1]
    start, has_header = _find_start(records, top, used, expected)
    if source.header is not None:
        has_header = source.header
    elif source.columns:
        has_header = _names_all(records[start], source.columns)

    first = records[start]
    if has_header:
        given = first[: max(_used(first), used)]
    else:
        # With no header to mark the start, only a line of another width can be a title.
        width = _commonest(len(records[at]) for at in filled)
        start = next((at for at in top if len(records[at]) == width), start)
        given = [""] * max(_used(records[at][:width]) for at in filled)
    if source.columns:
        if not len(given) <= len(source.columns) <= max(len(first), len(given)):
            raise DataError(
                f"{source} has {len(given)} columns, but --columns names {len(source.columns)}."
            )
        given = list(source.columns)
    names = tuple(name or f"column_{at}" for at, name in enumerate(given, 1))
    blank = tuple(name for name, own in zip(names, given, strict=True) if has_header and not own)
    return Heading(start + has_header, names, blank, has_header)


def _find_start(
    records: list[Record], top: list[int], used: int, expected: Collection[str]
) -> tuple[int, bool]:
    """Return which record of those at the `top` starts the table, and whether it is a header."""
    for at in top if expected else ():
        if _names_all(records[at], expected):
            return at, True
    wide = [at for at in top if 2 * _used(records[at]) > used] or top
    numeric = _numeric_columns(records[top[0] :])

    def is_data(record: Record) -> bool:
        cells = [record[at] for at in numeric if at < len(record) and record[at]]
        return bool(cells) and all(is_number(cell) or cell in MISSING_WORDS for cell in cells)

    def words(at: int) -> int:
        return sum(_has_value(cell) and not is_number(cell) for cell in records[at])

    first_data = next((at for at in wide if is_data(records[at])), None)
    if first_data is None:
        return max(wide, key=lambda at: sum(map(bool, records[at]))), True
    above = [at for at in wide if at < first_data]
    if not above:
        # pandas heads the columns of an array 0, 1, 2...
        counted = [cell for cell in records[first_data] if cell]
        return first_data, len(counted) > 2 and counted == list(map(str, range(len(counted))))
    # Of rows that are equally wordy, a header is the first after the last gap.
    gaps = {at: at - top.index(at) for at in above}
    return max(above, key=lambda at: (words(at), gaps[at])), True


def _choose_separator(lines: list[str], expected: Collection[str]) -> str:
    bare = [line.rstrip(" \r\n") + "\n" for line in lines]
    rows, width = {}, {}  # How many rows each separator cuts into one same number of cells.
    for each in _SEPARATORS + " ":
        records = _head(records_of(bare, each, padded=True, strict=False))
        widths = [len(record) for record in records if any(record)]
        width[each] = _commonest(widths)
        rows[each] = widths.count(width[each]) if width[each] > 1 else 0

    best = max(_SEPARATORS, key=rows.__getitem__)
    if len(expected) == 1 and lines and _names_all([lines[0].strip('"\r\n')], expected):
        return next((each for each in _SEPARATORS if not rows[each]), best)
    # Spaces turn up in any text, so they have to fit nearly every row, and better in every way.
    filled = sum(line != "\n" for line in bare[:SAMPLED_ROWS])
    if rows[" "] >= 0.9 * filled and rows[" "] > rows[best] and width[" "] > width[best]:
        return " "
    return best if rows[best] else ","


def _head(reader: Any) -> Iterator[Record]:
    """Yield the first records. A fault among them is reported when the rows are read."""
    try:
        yield from islice(reader, SAMPLED_ROWS)
    except CsvError:
        return


def _is_padded(lines: list[str], separator: str, keeps_spaces: bool) -> bool:
    """Tell whether the spaces after a separator belong to it.

    Those before a quote must go. Others go if every cell has them and none matters.
    """
    records = list(_head(records_of(lines, separator, padded=False, strict=False)))
    cells = [cell for record in records for cell in record[1:] if cell]
    spaced = sum(cell[0] == " " for cell in cells)
    return any(cell.lstrip(" ")[:1] == '"' != cell[0] for cell in cells) or (
        not keeps_spaces and 0 < len(cells) == spaced
    )


def _numeric_columns(records: list[Record]) -> set[int]:
    """Return the columns where at least half of the values are numbers."""
    width = max(map(len, records), default=1) or 1
    votes: Counter[int] = Counter()
    for record in records[:: max(1, len(records) * width // _SAMPLED_CELLS)] + records[-1:]:
        for at, cell in enumerate(record):
            if _has_value(cell):
                votes[at] += 1 if is_number(cell) else -1
    return {at for at, vote in votes.items() if vote >= 0}


def _names_all(record: Sequence[str], names: Collection[str]) -> bool:
    return set(map(folded, record)).issuperset(map(folded, names))


def _has_value(cell: str) -> bool:
    return bool(cell.strip()) and cell.strip() not in MISSING_WORDS


def _used(record: Record) -> int:
    """Count the cells up to the last that is not empty."""
    return next((at for at in range(len(record), 0, -1) if record[at - 1]), 0)


def _commonest(widths: Iterable[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_number_format(
    body: Sequence[Sequence[str]], source: DataFile, points_may_group: bool
) -> NumberFormat:
    """Find each column's decimal mark, unless the user gave one for all.

    A column's own cells come first. Where they leave it open, as 1.234 does, only a column that
    can hold nothing but numbers settles it. Whether a column is used has no bearing, so that a
    cell reads the same in a fit and in scoring.

    Unless `points_may_group` digits, a point is a decimal mark until a comma casts doubt on it.
    """
    number_format = NumberFormat()
    if source.decimal:
        return number_format.with_decimal(source.decimal)
    own: dict[int, str] = {}
    suggested: set[str] = set()
    proved: set[str] = set()
    for position, column in enumerate(zip_longest(*body, fillvalue="")):
        cells = [cell.strip() for cell in column]
        marked = {cell for cell in cells if "." in cell or "," in cell}
        proofs = {cell: mark for cell in marked if (mark := decimal_mark(cell))}
        if not (marks := set(proofs.values())):
            continue
        is_certain = not _may_be_codes(proofs.keys())
        # Where points are decimal by default, a stray "1,2" must not make 4.125 into 4125.
        overturns_points = marks == {","} and any("." in cell for cell in marked)
        if len(marks) == 1 and (is_certain or points_may_group or not overturns_points):
            (own[position],) = marks
        is_news = not marks <= (proved if is_certain else suggested)
        if is_news and _holds_numbers(cells):
            suggested |= marks
            proved |= marks if is_certain else set()

    number_format = replace(number_format, own_marks=own)
    if len(proved) == 1:
        return number_format.with_decimal(*proved)
    if points_may_group or "," in suggested:
        return replace(number_format, point="unknown")
    return replace(number_format, comma="thousands" if suggested else "unexpected")


def _may_be_codes(cells: Set[str]) -> bool:
    """Tell whether cells that seem to show a decimal mark may be lists, versions or addresses."""
    forms = [_LIST, _DOTTED_CODE]
    if any(re.match(r"0\d", cell) for cell in cells):  # No amount is written 01,02.
        forms.append(_PADDED_LIST)
    if len(cells) <= _MOST_VERSIONS:
        forms.append(_VERSION)
    return all(any(form.fullmatch(cell) for form in forms) for cell in cells)


def _holds_numbers(cells: Iterable[str]) -> bool:
    values = [cell for cell in cells if cell and cell not in MISSING_WORDS]
    return sum(map(is_number, values)) >= _NUMERIC_SHARE * len(values)
