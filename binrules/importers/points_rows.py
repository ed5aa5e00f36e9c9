"""One feature's rows of a points table: ranges or categories, missing, and everything else."""

import re
from dataclasses import dataclass

from binrules.errors import DataError, listing
from binrules.importers.draft import Draft, Node
from binrules.importers.intervals import (
    Interval,
    ReadNumber,
    looks_like_range,
    read_ends,
    read_interval,
    units_in,
)
from binrules.importers.tiling import Closed, Range, Tiling
from binrules.spec import limits

_MISSING = r"\(?(?:missing(?: values?)?|(?:is )?null|blank|empty|nan)\)?"
# Beside numbers these can only mean missing; among categories they may be real values.
_NO_NUMBER = rf"{_MISSING}|n/?a|none|unknown|no (?:data|info|information)|not available"
_JOINER = r"\s*(?:[,;/&|]|\bor\b|\band\b)\s*"
_ELSE = re.compile(r"\(?(?:else|otherwise|default|(?:all|any) others?|everything else)\)?", re.I)
_NOT_MISSING = re.compile(r"(?:is )?no[nt][ -]?(?:missing|null|blank)", re.IGNORECASE)
_OTHER = re.compile(r"\(?others?\)?", re.IGNORECASE)
_OR_TEXT = "Retype that or, if the column holds text, name it in categorical (--categorical)"
_QUOTED = r"'([^']*)'|\"([^\"]*)\""
_QUOTED_LIST = re.compile(rf"[\[({{]?\s*(?:(?:{_QUOTED})[\s,;|]*)+[\])}}]?")


@dataclass(frozen=True)
class Row:
    """The signs are what the headings of the low and high columns say, such as ">="."""

    label: str
    low: str
    high: str
    low_sign: str
    high_sign: str
    points: float

    @property
    def text(self) -> str:
        if self.low and self.high and self.low != self.high:
            return f"{self.low} to {self.high}"
        return self.low or self.high or self.label

    @property
    def outcome(self) -> Node:
        return {"points": self.points}


class FeatureReader:
    def __init__(
        self,
        name: str,
        number: ReadNumber,
        closed: Closed | None,
        separator: str | None,
        draft: Draft,
    ) -> None:
        self.name = name
        self.number = number
        self.closed = closed
        self.separator = separator
        self.draft = draft
        self.problems: list[str] = []

    def read(self, rows: list[Row], as_text: bool) -> Node:
        # "Other" is a plain category where another row takes the rest.
        rest = [
            row for row in rows if _ELSE.fullmatch(row.text) or _NOT_MISSING.fullmatch(row.text)
        ]
        rest = rest or [row for row in rows if _OTHER.fullmatch(row.text)]
        self._refuse_repeats(rest, "every other value")
        rows = [row for row in rows if row not in rest[:1]]
        otherwise = rest[0].outcome if rest else None
        present = any(_NOT_MISSING.fullmatch(row.text) for row in rest)
        try:
            ranges = [] if as_text else [self._ranges(row) for row in rows]
            if _is_numeric(rows, ranges):
                feature = self._numeric(rows, ranges, otherwise)
            else:
                feature = self._categorical(rows, ranges, as_text)
        except DataError as error:
            self.problems.append(str(error))
            return {}
        for policy, values in (("missing", "missing values"), ("other", "unlisted categories")):
            if policy not in feature and (policy == "missing" or feature["kind"] != "numeric"):
                outcome = None if present and policy == "missing" else otherwise
                feature[policy] = outcome or {"points": 0}
                if outcome is None:
                    self.draft.report(f"no row covers {values}; they get 0 points.", self.name)
        return feature

    def _ranges(self, row: Row) -> list[Range]:
        """The row's one range, or its list of single numbers; nothing if it is neither."""
        text = re.sub(
            rf"(?i){_JOINER}(?:{_NO_NUMBER})$|^(?:{_NO_NUMBER}){_JOINER}", "", row.text, count=1
        )
        takes_missing, shown = text != row.text, row.text
        intervals: list[Interval | None]
        if row.low != row.high and not takes_missing:
            low, high = _signed(row.low_sign, row.low), _signed(row.high_sign, row.high)
            intervals = [read_ends(low, high, self.number)]
            shown = f"{row.low or '-inf'} to {row.high or 'inf'}"
        else:
            text = re.sub(r"(?i)^special:? ?", "", text)
            if self.separator == "," and re.fullmatch(r"[-\d.,]+", text):
                text = text.replace(",", ", ")
            intervals = [read_interval(text, self.name, self.number)]
            if intervals == [None] and len(parts := re.split(r",\s|[;|]|\bor\b", text)) > 1:
                intervals = [read_interval(part, self.name, self.number) for part in parts]
        found = [each for each in intervals if each]
        return [
            Range(shown, each.low, each.high, row.outcome, takes_missing)
            for each in (found if len(found) == len(intervals) else ())
        ]

    def _numeric(self, rows: list[Row], ranges: list[list[Range]], otherwise: Node | None) -> Node:
        if sum(map(len, ranges)) > limits.BINS:
            raise DataError(f"has more than the limit of {limits.BINS:,} ranges")
        missing, joined, unread = [], [], []
        for row, found in zip(rows, ranges, strict=True):
            if _says(_NO_NUMBER, row.text):
                missing.append(row)
            elif not found:
                unread.append(row.text)
            elif found[0].takes_missing:
                joined.append(row)
        if len(units := {unit for row in rows for unit in units_in(row.text, self.name)}) > 1:
            raise DataError(f"the ranges mix the units {listing(sorted(units))}. {_OR_TEXT}")
        if unread:
            raise DataError(f"{listing(unread)} can't be read as a range. {_OR_TEXT}")
        self._refuse_repeats(missing + joined, "missing")
        tiling = Tiling(self.name, otherwise, self.closed, self.draft)
        feature = tiling.feature([each for found in ranges for each in found])
        self.problems += tiling.problems
        return feature | ({"missing": missing[0].outcome} if missing else {})

    def _categorical(self, rows: list[Row], ranges: list[list[Range]], as_text: bool) -> Node:
        words = [row.text for row, found in zip(rows, ranges, strict=False) if not found]
        are_numbers = any(ranges) and all(_says(_NO_NUMBER, word) for word in words)
        no_value = _NO_NUMBER if are_numbers else _MISSING
        feature: Node = {"kind": "categorical", "bins": []}
        missing: list[Row] = []
        for row in rows:
            parts = self._parts(row.text)
            values = [text for text, bare in parts if not (bare and _says(no_value, text))]
            if len(values) < len(parts):
                missing.append(row)
                feature["missing"] = {"as_bin": len(feature["bins"])} if values else row.outcome
            if values:
                feature["bins"].append({"values": values, **row.outcome, "row": row})
        self._refuse_repeats(missing, "missing")

        texts = [text for each in feature["bins"] for text in each["values"]]
        typed = dict(zip(texts, texts if as_text else self._typed(texts), strict=True))
        holders: dict[object, list[Row]] = {}
        for each in feature["bins"]:
            row = each.pop("row")
            each["values"] = list(dict.fromkeys(typed[text] for text in each["values"]))
            for value in each["values"]:
                holders.setdefault(value, []).append(row)
        for value, sharing in holders.items():
            self._refuse_repeats(sharing, repr(value))
        if len(feature["bins"]) > limits.BINS:  # A row for each postcode, say.
            by_points: dict[float, list[object]] = {}
            for value, (row, *_) in holders.items():
                by_points.setdefault(row.points, []).append(value)
            feature["bins"] = [{"values": each, "points": p} for p, each in by_points.items()]
            if missing:
                feature["missing"] = missing[0].outcome
        return feature

    def _parts(self, text: str) -> list[tuple[str, bool]]:
        """Each category of a cell, and whether it was written without quotes."""
        if _QUOTED_LIST.fullmatch(text):
            return [(single or double, False) for single, double in re.findall(_QUOTED, text)]
        if self.separator is None and (mark := re.search(r"[,;|\n]", text)):
            self.problems.append(
                f"{text!r} may be one category or several. Give list_separator "
                f"(--list-separator): {mark[0]!r} to split such cells, or 'none' to keep them whole"
            )
        is_whole = self.separator in (None, "", "none")
        parts = [text] if is_whole else text.split(self.separator)
        return [(part.strip(), True) for part in parts if part.strip()]

    def _typed(self, texts: list[str]) -> list[object]:
        """Numbers or booleans if all are, but a leading zero or 16 digits mark a code as text."""
        if all(text.casefold() in ("true", "false") for text in texts):
            return [text.casefold() == "true" for text in texts]
        numbers = [None if re.match(r"0\d|\d{16}", text) else self.number(text) for text in texts]
        return list(texts) if None in numbers else list(numbers)

    def _refuse_repeats(self, rows: list[Row], what: str) -> None:
        if len(rows) > 1:
            self.problems.append(f"{listing([row.text for row in rows])} overlap at {what}")


def _is_numeric(rows: list[Row], ranges: list[list[Range]]) -> bool:
    """Ranges that can't be read must not pass for categories, which no number would match."""
    if any(not each.is_point for found in ranges for each in found):
        return True
    unread = [row.text for row, found in zip(rows, ranges, strict=False) if not found]
    suspect = [looks_like_range(text) for text in unread if not _says(_NO_NUMBER, text)]
    return any(suspect) and (all(suspect) or sum(suspect) > max(1, len(rows) // 2))


def _says(words: str, text: str) -> bool:
    return bool(re.fullmatch(words, text, re.IGNORECASE))


def _signed(sign: str, text: str) -> str:
    return f"{sign}{text}" if re.match(r"[-+]?[\d.]", text) else text
