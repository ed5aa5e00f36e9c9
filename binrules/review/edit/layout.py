"""Which values share an outcome, rewritten in a feature's plain data.

A cell that is left without WOE and points gets them afterwards from the outcomes that it replaces.
"""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any

from binrules.errors import BinrulesError, hint, listing, warn
from binrules.evidence.after_edit import NEUTRAL, Cell
from binrules.spec import FORMAT, Spec
from binrules.spec.cells import find_cell, write_pin, write_wording
from binrules.spec.cleaning import AS_IT_IS, SPACE, Cleaning, input_entry
from binrules.spec.consistency import value_type
from binrules.spec.fields import plain_number
from binrules.spec.paths import tested_by

Destination = int | str

_CUT_KEYS = ("upto", "below")
_OUTCOME_KEYS = ("woe", "points", "pin", "counts", "as_bin", NEUTRAL)


def read_destination(text: str) -> Destination:
    """Read a bin's position or name as it was typed."""
    return int(text) if text.isdecimal() else text


class Layout:
    """A layout holds one column's bins and policies: a feature, or the second level of a bin."""

    def __init__(self, split: Cell, spec: Spec) -> None:
        self.split = split
        self.name: str = tested_by(split)
        self.bins: list[Cell] = split["bins"]
        self.special: list[Cell] = split.setdefault("special", [])
        self.is_derived = self.name in spec.formulas().derived
        self.cleaning = spec.cleanings().get(self.name, AS_IT_IS)
        self.is_text = spec.input_types().get(self.name) == "text"

    def move_cut(self, cut: float, to: float) -> None:
        at, limit = self._find_cut(cut), self._number(to)
        cuts = self._cuts()
        low, high = [-math.inf, *cuts, math.inf][at : at + 3 : 2]
        if limit != cuts[at] and not low < limit < high:
            raise BinrulesError(
                f"The cut {cuts[at]} of {self.name!r} must stay between its neighbours, "
                f"{low} and {high}. To go further, remove it and add another."
            )
        self.bins[at] |= dict.fromkeys(_pick(self.bins[at], _CUT_KEYS), limit)

    def add_cut(self, cut: float) -> None:
        limit, cuts = self._number(cut), self._cuts()
        if any(cell.get("upto") == limit for cell in self.bins):
            raise BinrulesError(f"{self.name!r} already has a cut at {limit}.")
        at = sum(each <= limit for each in cuts)
        lower = self.bins[at]
        self.bins.insert(at + 1, copy.deepcopy(lower))
        lower.pop("below", None)
        lower["upto"] = limit
        self._renumber(lambda position: position + (position > at))

    def remove_cut(self, cut: float) -> None:
        at = self._find_cut(cut)
        self.merge([at, at + 1])

    def merge(self, bins: Sequence[int]) -> None:
        positions = sorted(set(map(self.position, bins)))
        if len(positions) < 2:
            raise BinrulesError("Name at least two bins to merge.")
        cells = [self.bins[at] for at in positions]
        if any("split" in cell for cell in cells):
            raise BinrulesError(f"A bin of {self.name!r} that has a second level can't be merged.")
        if self.split["kind"] == "categorical":
            merged = {"values": [value for cell in cells for value in cell["values"]]}
        elif positions[-1] - positions[0] == len(positions) - 1:
            merged = _pick(cells[-1], _CUT_KEYS)
        else:
            raise BinrulesError(f"Only neighbouring bins of {self.name!r} can be merged.")
        _inherit_note(merged, cells[0])
        self._pass_on_reason(merged, cells)
        self.bins[positions[0]] = merged
        for cell in cells[1:]:
            self._remove_bin(cell, merged)

    def regroup(self, values: Any, to: Destination) -> None:
        self._require("categorical", "categories")
        moving = self._values(values)
        listed = self._listed()
        if unlisted := _absent(moving, listed):
            problem = f"{self.name!r} didn't list {listing(unlisted)}. {hint(unlisted[0], listed)}"
            if to == "other":
                raise BinrulesError(problem)
            warn(problem)
        if to == "own":
            if any(set(cell["values"]) == set(moving) for cell in self.bins):
                return
            self.bins.append({"values": []})
            to = len(self.bins) - 1
        home = None if to == "other" else self.bins[self.position(to, "own", "other")]
        self._unlist(moving, home)

    def set_policy(self, key: str, to: Destination) -> None:
        if key == "other":
            self._require("categorical", "'other'")
        self._send(self.split[key], to)

    def set_special(self, codes: Any, to: Destination | None, name: str | None) -> None:
        moving = self._values(codes)
        if to == "none":
            known = [code for group in self.special for code in group["values"]]
            if unknown := _absent(moving, known):
                problem = f"{unknown[0]!r} is not a special code of {self.name!r}."
                raise BinrulesError(f"{problem} {hint(unknown[0], known)}")
            return self._unlist(moving, None)
        group = next((each for each in self.special if set(each["values"]) == set(moving)), None)
        if group is None:
            group = {"values": []}
            self.special.append(group)
        group |= {} if name is None else {"name": name}
        if to is not None:
            self._send(group, to, "missing", "none")
        return self._unlist(moving, group)

    def set_missing_values(self, given: Any, remove: bool) -> None:
        self._require_column("nullif in its formula")
        values = [self._missing_value(each) for each in _as_list(given)]
        known = [*self.cleaning.codes, *self.cleaning.words]
        if not remove:
            self._unlist(values, None)
            self.cleaning = with_missing(self.cleaning, [*known, *values])
        elif unknown := _absent(values, known):
            problem = f"{unknown[0]!r} doesn't mean missing in {self.name!r}."
            raise BinrulesError(f"{problem} {hint(unknown[0], known)}")
        else:
            self.cleaning = with_missing(self.cleaning, _absent(known, values))

    def set_trim(self, trim: bool) -> None:
        self._require_column("the cleaning of the columns that it reads")
        if not self.is_text:
            raise BinrulesError(f"{self.name!r} holds no text, and a number's spaces never count.")
        self.cleaning = replace(self.cleaning, trim=trim)
        words = list(map(self._trimmed, self.cleaning.words))
        self.cleaning = with_missing(self.cleaning, words)
        homes: dict[Any, object] = dict.fromkeys(words, self.cleaning)
        for cell in (*self.bins, *self.special):
            for value in cell["values"]:
                if homes.setdefault(self._trimmed(value), cell) is not cell:
                    raise BinrulesError(
                        f"{self._trimmed(value)!r} has one outcome with spaces around it and "
                        f"another without. Give both the same one in {self.name!r}, or fit again."
                    )
            cell["values"] = list(dict.fromkeys(map(self._trimmed, cell["values"])))

    def set_reason(
        self, code: str | None, text: str | None, place: Destination | None, value: Any
    ) -> None:
        if place is not None or value is not None:
            write_wording(self._cell(place, value), code, text)
        else:
            reason = self.split.get("reason", {}) | {"code": code, "text": text}
            given = {key: each for key, each in reason.items() if each is not None}
            self.split["reason"] = given or None

    def set_pin(self, points: float, place: Destination | None, value: Any) -> None:
        write_pin(self.split, self._cell(place, value), self._number(points))

    def remove_pin(self, place: Destination | None, value: Any) -> None:
        if self._cell(place, value).pop("pin", None) is None:
            raise BinrulesError(f"That bin of {self.name!r} isn't pinned.")

    def _cell(self, place: Destination | None, value: Any) -> Cell:
        if (place is None) == (value is None):
            both = ", not both" if value is not None else ""
            raise BinrulesError(f"Name the bin by its place or by a value{both}.")
        return find_cell(self.split, place, None if value is None else self._values([value])[0])

    def _missing_value(self, given: Any) -> Any:
        """Convert a value to the column's own type. A column of numbers may also have words."""
        if isinstance(given, bool) or not isinstance(given, str | Number):
            raise BinrulesError(f"Only a text or a number can mean missing, not {given!r}.")
        if self.is_text:
            return self._trimmed(given if isinstance(given, str) else str(self._number(given)))
        try:
            return self._number(given)
        except BinrulesError:
            return str(given).strip()

    def _trimmed(self, value: Any) -> Any:
        return value.strip(SPACE) if self.cleaning.trim and isinstance(value, str) else value

    def position(self, given: Any, *words: str) -> int:
        if isinstance(given, Integral) and int(given) in range(len(self.bins)):
            return int(given)
        choices = f"Its {len(self.bins)} bins count from 0"
        choices += f"; or give one of {listing(words)}" if words else ""
        raise BinrulesError(f"{self.name!r} has no bin {given!r}. {choices}.")

    def _send(self, cell: Cell, to: Destination, *more_words: str) -> None:
        if to == "own" and "as_bin" not in cell:
            cell.pop(NEUTRAL, None)
            return
        if to == "neutral" and NEUTRAL in cell:
            return
        outcome: Cell = {}
        if to == "neutral":
            outcome[NEUTRAL] = True
        elif to == "riskiest":
            outcome["as_bin"] = self._riskiest()
        elif to != "own":
            outcome["as_bin"] = self.position(to, "own", "neutral", "riskiest", *more_words)
        for key in _OUTCOME_KEYS:
            cell.pop(key, None)
        cell |= outcome

    def _riskiest(self) -> int:
        for key in ("woe", "points"):
            if self.bins and all(key in cell for cell in self.bins):
                values = [cell[key] for cell in self.bins]
                return values.index(min(values))
        raise BinrulesError(f"The riskiest bin of {self.name!r} isn't known. Give its position.")

    def _unlist(self, values: list[Any], home: Cell | None) -> None:
        """Take the values from wherever they are, and give them to `home`."""
        leaving = set(values)
        if home is not None:  # A value that gets a bin no longer means missing.
            known = [*self.cleaning.codes, *self.cleaning.words]
            self.cleaning = with_missing(self.cleaning, _absent(known, values))
        cells = (*self.bins, *self.special)
        givers = [each for each in cells if not leaving.isdisjoint(each.get("values", ()))]
        if home is not None and not home["values"]:
            self._pass_on_reason(home, givers)
        else:
            emptied = (each for each in givers if each is not home and leaving >= {*each["values"]})
            self._warn_of_lost_reasons(home or {}, emptied)
        for cell in cells:
            if cell is home:
                cell["values"] = list(dict.fromkeys([*cell["values"], *values]))
            elif "values" in cell:
                cell["values"] = [each for each in cell["values"] if each not in leaving]
        for group in [each for each in self.special if not each["values"]]:
            self.special.remove(group)
            _inherit_note(home or self.split, group)
        for cell in [each for each in self.bins if each.get("values") == []]:
            self._remove_bin(cell, home)

    def _pass_on_reason(self, heir: Cell, cells: Sequence[Cell]) -> None:
        """Give a new bin the first reason of those that it is made from."""
        reasons = [cell.get("reason") for cell in cells]
        if reason := next(filter(None, reasons), None):
            heir["reason"] = dict(reason)
            if any(each != reason for each in reasons):
                warn(
                    f"In {self.name!r}, the reason {_reason_name(reason)!r} now covers values "
                    "that had another. Check that it is true of them."
                )

    def _warn_of_lost_reasons(self, heir: Cell, cells: Iterable[Cell]) -> None:
        for cell in cells:
            if cell.get("reason") not in (None, {}, heir.get("reason")):
                warn(f"In {self.name!r}, the reason {_reason_name(cell['reason'])!r} is gone.")

    def _remove_bin(self, cell: Cell, heir: Cell | None) -> None:
        """Remove a bin. What shared it follows it to `heir`, or else gets a bin of its own."""
        positions = {id(each): at for at, each in enumerate(self.bins)}
        gone = positions[id(cell)]
        for policy in self._policies():
            if policy.get("as_bin") == gone:
                del policy["as_bin"]
                policy |= {"as_bin": positions[id(heir)]} if id(heir) in positions else {}
        _inherit_note(heir or self.split, self.bins.pop(gone))
        self._renumber(lambda position: position - (position > gone))

    def _renumber(self, new_position: Callable[[int], int]) -> None:
        for policy in self._policies():
            if "as_bin" in policy:
                policy["as_bin"] = new_position(policy["as_bin"])

    def _policies(self) -> list[Cell]:
        return [*self.special, *_pick(self.split, ("missing", "other")).values()]

    def _cuts(self) -> list[float]:
        self._require("numeric", "cuts")
        return [cut for cell in self.bins for cut in _pick(cell, _CUT_KEYS).values()]

    def _find_cut(self, cut: float) -> int:
        cuts, limit = self._cuts(), self._number(cut)
        if limit not in cuts:
            known = f"Its cuts are {listing(cuts)}." if cuts else "It has none."
            raise BinrulesError(f"{self.name!r} has no cut at {limit}. {known}")
        if cuts.count(limit) > 1:
            raise BinrulesError(f"{self.name!r} has a cut on each side of {limit}. Merge bins.")
        return cuts.index(limit)

    def _require(self, kind: str, what: str) -> None:
        if self.split["kind"] != kind:
            raise BinrulesError(f"{self.name!r} is {self.split['kind']}, so it has no {what}.")

    def _require_column(self, remedy: str) -> None:
        if self.is_derived:
            raise BinrulesError(
                f"{self.name!r} is derived, and only a column is cleaned. Use {remedy}."
            )

    def _listed(self) -> list[Any]:
        return [each for cell in (*self.bins, *self.special) for each in cell.get("values", ())]

    def _values(self, given: Any) -> list[Any]:
        """Convert values to the column's own type, since a command line gives only text."""
        values = list(map(self._trimmed, _as_list(given)))
        held = value_type(next(iter(self._listed()), values[0]))
        if self.split["kind"] == "numeric" or held == "number":
            values = list(map(self._number, values))
        elif held == "boolean":
            values = [{"true": True, "false": False}.get(str(v).lower(), v) for v in values]
        if wrong := [each for each in values if not isinstance(each, str | int | float)]:
            raise BinrulesError(f"{wrong[0]!r} can't be a category of {self.name!r}.")
        return list(dict.fromkeys(values))

    def _number(self, given: Any) -> float:
        try:
            if math.isfinite(number := float(given)):
                return plain_number(number)
        except (TypeError, ValueError, OverflowError):
            pass
        raise BinrulesError(f"{self.name!r} needs a finite number, not {given!r}.")


def _as_list(given: Any) -> list[Any]:
    many = isinstance(given, Iterable) and not isinstance(given, str)
    if values := list(given) if many else [given]:
        return values
    raise BinrulesError("Name at least one value.")


def _pick(cell: Cell, keys: Sequence[str]) -> Cell:
    return {key: cell[key] for key in keys if key in cell}


def _absent(values: list[Any], known: list[Any]) -> list[Any]:
    present = set(known)
    return [each for each in values if each not in present]


def _reason_name(reason: Cell) -> Any:
    return reason.get("code") or reason.get("text")


def _inherit_note(heir: Cell, cell: Cell) -> None:
    if notes := dict.fromkeys(each["note"] for each in (heir, cell) if "note" in each):
        heir["note"] = "\n".join(notes)


def with_missing(cleaning: Cleaning, values: list[Any]) -> Cleaning:
    """Give the cleaning exactly these words and codes that mean missing."""
    words = sorted({each for each in values if isinstance(each, str)})
    codes = sorted({float(each) for each in values if not isinstance(each, str)})
    return replace(cleaning, words=tuple(words), codes=tuple(codes))


def write_cleaning(spec: Spec, document: dict[str, Any], name: str, cleaning: Cleaning) -> None:
    """Give the column `name` this cleaning in the spec's `document`, and the others theirs."""
    cleanings, types = spec.cleanings(), spec.input_types()
    if cleaning == cleanings.get(name, AS_IT_IS):
        return
    if spec.format < FORMAT:
        document |= {"format": FORMAT, "strip_cells": True}
    cleanings[name] = cleaning
    earlier = {each["name"]: each for each in document.get("inputs", ())}
    entries = (
        {"name": each}
        | _pick(earlier.get(each, {}), ("type", "special"))
        | (input_entry(each, types[each], cleanings[each]) or {})
        for each in types
    )
    document["inputs"] = [each for each in entries if each.keys() - {"name"}]
