"""Rows labelled "Special", which list no codes, and optbinning's table, which always has one."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from binrules.errors import BinrulesError, DataError
from binrules.importers.draft import as_names
from binrules.importers.intervals import looks_like_range
from binrules.importers.labels import PLAIN_NUMBER, Meaning, without_array_type
from binrules.importers.table.label_reader import LabelReader
from binrules.importers.table.rows import Row

_NUMBER_LIST = re.compile(rf"\[\s*(?:{PLAIN_NUMBER}[\s,]+)*{PLAIN_NUMBER}\s*\]")


def special_codes(given: Collection[str]) -> dict[str, list[str]]:
    """Return each feature's codes from `[FEATURE=]CODES`. Those of every feature are under ""."""
    codes: dict[str, list[str]] = {}
    for feature, _, listed in (each.rpartition("=") for each in as_names(given)):
        if not listed.strip(", "):
            raise BinrulesError("special (--special) takes codes, as in age=-9,-8, or 'none'.")
        found = [] if listed == "none" else filter(None, map(str.strip, listed.split(",")))
        codes.setdefault(feature, []).extend(found)
    return codes


def is_from_optbinning(features: Mapping[str, Sequence[Row]]) -> bool:
    """Tell whether every feature has bins in brackets, then its special rows, then Missing."""
    return bool(features) and all(
        len(rows) > 2
        and re.match(r"\(-inf, |\[(?!-?inf)|<\w+Array>", rows[0].label, re.IGNORECASE)
        and [row.label for row in rows[-2:]] == ["Special", "Missing"]
        for rows in features.values()
    )


def with_special_codes(reader: LabelReader, rows: list[Row], is_optbinning: bool) -> list[Row]:
    """Return the rows with the codes written into the label of "Special", or without that row."""
    found = [row for row in rows if row.label.casefold() == "special"]
    given = reader.options.special
    _question_group_names(reader, rows)
    codes = given.get(reader.name, given.get(""))
    if not found or reader.declared(found[0].label):
        if reader.name in given:
            raise DataError("it has no row 'Special' for the codes that are given")
        return rows
    special = found[0]
    if codes is None and not is_optbinning:
        return rows
    if codes is None and special.count is None and special.points == rows[-1].points:
        reader.draft.report(
            "the row 'Special' lists no codes, and optbinning prints it even where there are none. "
            "If there are any, give them in special (--special FEATURE=CODE,CODE).",
            reader.name,
        )
    elif codes is None and special.count != 0:
        raise DataError(unlisted_codes(reader.name))
    has_ranges = (
        rows[0].label.startswith("(-inf")
        if is_optbinning
        else any(looks_like_range(row.label) for row in rows)
    )
    if has_ranges and reader.name not in given:
        codes = [code for code in codes or () if re.fullmatch(PLAIN_NUMBER, code)]
    label = ", ".join(codes or ()) if has_ranges else _quoted(codes or ())
    return [
        replace(row, label=label) if row is special else row
        for row in rows
        if codes or row is not special
    ]


def _question_group_names(reader: LabelReader, rows: list[Row]) -> None:
    """Ask about a bare word between lists and Missing, which is how optbinning names its codes."""
    if rows[-1].label != "Missing" or not rows[0].label.startswith("['"):
        return
    for label in (row.label for row in rows if not row.label.startswith(("[", "'", "Special"))):
        if not reader.declared(label) and reader.meaning(label) is Meaning.VALUE:
            reader.problems.append(
                f"{label!r} may be optbinning's name for some special codes. Give its bins too "
                f"(binrules import optbinning); if it is a category, name it in "
                f"{reader.option('value', label)}"
            )


def unlisted_codes(feature: str) -> str:
    """Return the problem of a row "Special" whose codes are unknown."""
    return (
        "'Special' doesn't list its codes. Give them in special "
        f"(--special {shlex.quote(f'{feature}=CODE,CODE')}), or --special none if there are none"
    )


def as_optbinning_scores(reader: LabelReader, rows: list[Row]) -> list[Row]:
    """Return a feature of optbinning's table as plain rows that give the same points."""
    if rows[0].label.startswith("(-inf"):
        reader.draft.report(
            "optbinning rounds the cuts in its table, so a value close to one may be in another "
            "bin. Compare with its scores (--check FILE), or give its bins too.",
            reader.name,
        )
        return rows
    for row in rows:
        if re.search(r"[\s,]\.\.\.[\s,]", re.sub(r"'[^']*'|Categories \(.*", "", row.label)):
            raise DataError(f"{row.label!r} is cut short. Write all its categories there")
    # optbinning gives an unseen category the points of Missing.
    plain = [replace(row, label=_unbracketed(row.label)) for row in rows]
    return [*plain, replace(rows[-1], written="else", label="else")]


def _unbracketed(label: str) -> str:
    """Return a list of numbers or booleans in quotes, since `[1, 2]` would be read as a range."""
    listed = without_array_type(label)
    if _NUMBER_LIST.fullmatch(listed) or re.fullmatch(r"\[(?:[\s,]*(?:True|False))+\]", listed):
        return _quoted(re.findall(rf"{PLAIN_NUMBER}|True|False", listed))
    return label


def _quoted(categories: Collection[str]) -> str:
    return " ".join(f'"{each}"' if "'" in each else f"'{each}'" for each in categories)
