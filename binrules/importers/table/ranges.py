"""A feature of a points table whose labels are ranges of numbers."""

import re
from dataclasses import replace

from binrules.errors import DataError, listing
from binrules.importers.draft import Node, collecting
from binrules.importers.intervals import (
    CURRENCY,
    Interval,
    adjoining,
    converted,
    looks_like_range,
    only_unit,
    read_ends,
    read_interval,
    time_units_in,
)
from binrules.importers.labels import TOOL_SEPARATOR, Meaning, items_of
from binrules.importers.table.cuts import CutFinder, Range
from binrules.importers.table.label_reader import OR_TEXT, LabelReader, TableBin
from binrules.importers.table.rows import Row
from binrules.importers.table.special_rows import unlisted_codes
from binrules.spec import limits
from binrules.spec.fields import plain_number

_NO_NUMBER = (Meaning.MISSING, Meaning.MAYBE_MISSING, Meaning.UNKNOWN)
_ANY_NUMBER = (Meaning.ELSE, Meaning.MAYBE_ELSE, Meaning.OTHER, Meaning.NOT_MISSING)
_WHOLE_NUMBERS = re.compile(r"-?\d+(?:,-?(?:0|[1-9]\d*))+")


def with_plain_ranges(reader: LabelReader, rows: list[Row]) -> list[Row]:
    """Return the rows with `10|20` as `10 to 20`, if that mark is declared or proved to bound.

    An open end proves it, and so does a number that ends one label and starts another. An arrow,
    as in `. -> 22`, is always a range.
    """
    marks = dict.fromkeys(filter(None, (reader.options.range_separator, "|", "->", "→")))
    for mark in marks:
        rows = _with_ranges_at(mark, reader, rows)
    return rows


def _with_ranges_at(mark: str, reader: LabelReader, rows: list[Row]) -> list[Row]:
    end = rf"[-+]?{CURRENCY}?\d[\d.,]*%?|[-+]?inf\w*|low|high|\.?"
    form = re.compile(rf"([\[(]?)\s*({end})\s*{re.escape(mark)}\s*({end})\s*([\])]?)", re.I)
    found = {row.label: parts.groups() for row in rows if (parts := form.fullmatch(row.label))}
    lows, highs = ({parts[at] for parts in found.values()} for at in (1, 2))
    # Beside `<10` and `>=20` and no "else", the two values 10 and 20 would leave a gap.
    others = [row.label for row in rows if row.label not in found]
    has_else = any(reader.meaning(label) in _ANY_NUMBER for label in others)
    tails = {tail[1] for label in others if (tail := re.fullmatch(r"[<>≤≥]=?\s*(.+)", label))}
    is_proved = lows & highs or (tails >= lows | highs and not has_else)
    is_proved = is_proved or not all(re.search(r"\d", text) for text in lows | highs)
    is_declared = mark == reader.options.range_separator or mark != "|"
    if not (is_declared or (is_proved and reader.options.list_separator != mark)):
        return rows
    plain = {
        label: f"{opening}{low.rstrip('.') or '-inf'} to {high.rstrip('.') or 'inf'}{closing}"
        for label, (opening, low, high, closing) in found.items()
        if (low or high) and not reader.declared(label)
    }
    return [replace(row, label=plain.get(row.label, row.label)) for row in rows]


def numeric_bin(reader: LabelReader, row: Row) -> TableBin:
    """Read a row as a feature of numbers would have it."""
    found = TableBin(row)
    text = reader.take_keywords(row.label, found.keywords)
    with collecting(reader.problems):
        if row.ends:
            interval = _between_ends(reader, row, text)
            found.intervals, found.unread = ([interval], "") if interval else ([], row.written)
            # A label beside the two ends is a name, unless it plainly says missing.
            found.keywords = dict.fromkeys(found.says(Meaning.MISSING), Meaning.MISSING)
        elif text:
            found.intervals = _intervals(reader, text)
            found.unread = "" if found.intervals else text
    return found


def holds_ranges(reader: LabelReader, bins: list[TableBin]) -> bool:
    """Tell whether any label is a range or looks like one, so that none is a category."""
    if any(not interval.is_point for each in bins for interval in each.intervals):
        return True
    unread = [each.row.label or each.unread for each in bins if each.unread]
    items = [item for text in unread for item in items_of(text, reader.options.list_separator)]
    texts = [text for text, is_quoted in items if not is_quoted and not reader.declared(text)]
    whole = [text for text in unread if text[0] in "[(]" and not re.search("['\"]", text)]
    numbers = [each.row.label for each in bins if each.intervals]
    lead_on = set(adjoining(texts + numbers)).intersection(texts)
    return bool(lead_on) or any(map(looks_like_range, texts + whole))


def numeric_feature(reader: LabelReader, bins: list[TableBin]) -> Node:
    """Return the numeric feature that these bins make."""
    if sum(len(each.intervals) for each in bins) > limits.BINS:
        raise DataError(f"has more than the limit of {limits.BINS:,} ranges")
    _refuse_unread(reader, [each for each in bins if each.unread])
    _convert_units(reader, [each for each in bins if each.intervals])
    question_numbers(reader, bins)
    missing = [each for each in bins if each.says(*_NO_NUMBER)]
    rest = [each for each in bins if each.says(*_ANY_NUMBER)]
    reader.refuse_repeats(missing, "missing")
    reader.refuse_repeats(rest, "every other value")
    ranges = [
        Range(each.row.written, one.low, one.high, each.row.outcome, each in missing)
        for each in bins
        for one in each.intervals
    ]
    otherwise = rest[0].row.outcome if rest else None
    finder = CutFinder(
        reader.name, otherwise, reader.options.closed, reader.options.gaps, reader.draft
    )
    feature = finder.feature(ranges)
    reader.problems += finder.problems
    reader.record_cleaning(bins, "number")
    return {"missing": reader.missing_outcome(missing, rest)} | feature


def question_numbers(reader: LabelReader, bins: list[TableBin]) -> None:
    """Question labels that can be read, but may well mean something else beside these others."""
    intervals = [one for each in bins for one in each.intervals]
    starts = [one.low.value for one in intervals if not (one.is_point and one.low.value < 0)]
    lowest = min(starts, default=0)
    holds_zero = lowest < 0 or any(
        one.low.value == 0 and one.low.closed is not False for one in intervals
    )
    are_numbered = _are_numbered(bins)
    for each in bins:
        label = each.row.label
        if reader.declared(label):
            continue
        values = [one.low.value for one in each.intervals if one.is_point]
        if not holds_zero and {"none", "nil"} & set(map(str.casefold, each.keywords)):
            reader.problems.append(
                f"{label!r} may mean zero or missing. Write 0 for the word, or name it in "
                f"{reader.option('missing', each.says(*_NO_NUMBER)[0])}"
            )
        limit = -values[0] if values and re.fullmatch(r"-\s?[\d.]+", label) else 0
        if limit > 1 and 0 <= lowest - limit <= 1:  # As in -25, 26-35, 36-.
            reader.problems.append(
                f"{label!r} may be a range or a code. Write '<={plain_number(limit)}' for the "
                f"range, or name the code in {reader.option('value', label)}"
            )
        mark = re.search("[|;]", label)
        are_apart = len(values) == 2 and 0 <= values[0] < values[1] - 1
        if mark and are_apart and reader.options.list_separator != mark[0]:
            low, high = map(plain_number, values)
            reader.problems.append(
                f"{label!r} may be a range or two values. Write '{low} to {high}' for the "
                f"range, or give range_separator (--range-separator {mark[0]!r}); for two values, "
                f"give list_separator (--list-separator {mark[0]!r})"
            )
        if not each.row.ends and values and are_numbered:
            reader.problems.append(
                f"the bin {label!r} has no ends. Write 'missing' or 'else' as its label, or "
                "its one value as both ends"
            )


def _between_ends(reader: LabelReader, row: Row, label: str) -> Interval | None:
    """Return the range of a row's two ends, or of its label where that says more."""
    assert row.ends
    ends = read_ends(*row.ends, reader.sheet.number)
    stated = read_interval(label, reader.name, reader.sheet.number) if ends else None
    if not ends or not stated or stated.is_point:
        return ends
    pairs = ((stated.low, ends.low), (stated.high, ends.high))
    if any(one.is_finite and abs(one.value - other.value) > 1 for one, other in pairs):
        raise DataError(
            f"{label!r} disagrees with its ends, {row.written!r}. To read the labels alone, "
            "name their column in headings (--heading bin=HEADING); to read the ends, remove it"
        )
    return Interval(
        *(
            replace(end, closed=said.closed)
            if end.closed is None and said.value == end.value
            else end
            for said, end in pairs
        )
    )


def _intervals(reader: LabelReader, text: str) -> list[Interval]:
    """Return a label's one range, or its list of ranges and numbers, or else nothing."""
    text = re.sub(r"(?i)^special(?: codes?| values?)?:? ?(?=.)", "", text)
    if reader.options.list_separator == "," and _WHOLE_NUMBERS.fullmatch(text):
        text = text.replace(",", ", ")
    elif re.fullmatch(r"\d{1,2},\d{1,2}", text) and not reader.sheet.declares_decimal:
        raise DataError(
            f"{text!r} is unclear. If the comma is a decimal mark, pass --decimal ','. If it "
            "parts two values, give it as list_separator (--list-separator ',')"
        )
    if listed := re.fullmatch(r"(?i)(?:in ?|c)\((.*)\)|\{(.*)\}", text):
        text = re.sub(r",\s*", ", ", listed[1] or listed[2] or "")
    parts = text.split(TOOL_SEPARATOR)
    if len(parts) == 1:
        if whole := read_interval(text, reader.name, reader.sheet.number):
            return [whole]
        parts = re.split(r",\s|[;|]|\bor\b", text)
    intervals = [read_interval(part, reader.name, reader.sheet.number) for part in parts]
    return [each for each in intervals if each] if all(intervals) else []


def _refuse_unread(reader: LabelReader, bins: list[TableBin]) -> None:
    if any(each.unread.casefold() == "special" for each in bins):
        reader.problems.append(unlisted_codes(reader.name))
        bins = [each for each in bins if each.unread.casefold() != "special"]
    if bins:
        raise DataError(
            f"{listing([each.row.written for each in bins])} can't be read as a range. Write "
            "it with plain numbers in the column's unit, as in '25 to 34', or list its "
            "categories. If it stands for missing values or for all others, name it in "
            f"as_missing (--as-missing) or as_else (--as-else); {OR_TEXT}"
        )


def _convert_units(reader: LabelReader, bins: list[TableBin]) -> None:
    """Bring the bins' ranges to the column's unit, and refuse units that don't agree."""
    labels = [each.row.written if each.row.ends else each.row.label for each in bins]
    in_per_cent = [label for label in labels if "%" in label.replace(TOOL_SEPARATOR, "")]
    fractions = [label for label in labels if "%" not in label and re.search(r"\b0[.,]\d", label)]
    if in_per_cent and fractions and reader.sheet.percent == "number":
        raise DataError(
            f"{fractions[0]!r} may be a fraction, but {in_per_cent[0]!r} is in per cent. "
            "Write every range with a per cent sign"
        )
    declared = reader.options.units.get(reader.name)
    unit = only_unit(reader.name, labels, declared)
    if unit and not declared:
        reader.draft.report(f"the ranges are in {unit}s, so the column must be too.", reader.name)
    for each, label in zip(bins, labels, strict=True):
        if len(each.intervals) > 1 and len(set(time_units_in(label, reader.name))) > 1:
            raise DataError(f"{label!r} lists several units. Give each part a row")
        if unit:
            each.intervals = [converted(one, label, reader.name, unit) for one in each.intervals]


def _are_numbered(bins: list[TableBin]) -> bool:
    """Tell whether the labels beside the ends of ranges are just the numbers of the bins."""
    labels = [each.row.label for each in bins if each.row.ends]
    return bool(labels) and all(map(str.isdigit, labels))
