"""One edit as data, which is both a call of an Editor and a line of `binrules edit`."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from binrules.data.database.table import DatabaseTable
from binrules.data.readers.data_file import DataFile
from binrules.files import is_path
from binrules.fitting.binning.options import Method, TrendOption
from binrules.flags import as_flags
from binrules.review.edit import edit
from binrules.review.edit.layout import read_destination
from binrules.spec import Spec
from binrules.spec.models import Kind

FEWEST_ROWS_SHOWN = 5
"""No fine class has fewer rows, since its counts would all but be a row."""

# The number of arguments that each action takes. None is one or more.
_ARGUMENTS = {"move-cut": 2, "unpin": 0, "drop": 0, "add": 0, "rebin": 0}
_ARGUMENTS |= dict.fromkeys(("add-cut", "remove-cut", "missing", "other", "pin", "pattern"), 1)
_OF_NUMBERS = ("move-cut", "add-cut", "remove-cut", "pin")
_LISTING = ("merge", "regroup", "special")


class Record(BaseModel):
    """A model of what a form sends, in which numbers may be text."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Settings(Record):
    """The options for bins that the page offers."""

    method: Method | None = None
    trend: TrendOption | None = None
    kind: Kind | None = None
    max_bins: int | None = None
    min_share: float | None = None
    min_rows: float | None = None
    p_value: float | None = None
    min_category_rows: float | None = Field(None, ge=FEWEST_ROWS_SHOWN)


class Operation(Record):
    """An action of `binrules edit`, with its `values` and its flags as they would be typed."""

    action: str
    feature: str
    segment: str | None = None
    values: tuple[str, ...] = ()
    to: str | None = None
    name: str | None = None
    bin: str | None = None
    value: str | None = None
    formula: str | None = None
    settings: Settings = Settings.model_validate({})
    why: str | None = None

    @field_validator("values")
    @classmethod
    def _spell_numbers_plainly(cls, values: tuple[str, ...], info: ValidationInfo) -> Any:
        """Respell the full-width digits of a Chinese keyboard, which no command takes."""
        with suppress(ValueError):  # The edit says what is wrong.
            if info.data.get("action") in _OF_NUMBERS:
                return tuple(each if each.isascii() else repr(float(each)) for each in values)
        return values

    @model_validator(mode="after")
    def _has_its_arguments(self) -> "Operation":
        if self.action in _LISTING:
            if not self.values:
                raise ValueError("Select or type at least one value.")
        elif self.action not in _ARGUMENTS:
            raise ValueError(f"There is no edit {self.action!r}.")
        elif len(self.values) != _ARGUMENTS[self.action]:
            raise ValueError("Type a number.")
        return self

    def apply(self, spec: Spec, rows: "Rows | None" = None) -> Spec:
        """Return the edited spec. Only `add` and `rebin` need the `rows`."""
        editor = edit(spec, self.feature, segment=self.segment, why=self.why)
        method = getattr(editor, self.action.replace("-", "_"))
        to = None if self.to is None else read_destination(self.to)
        place = None if self.bin is None else read_destination(self.bin)
        values: list[Any] = list(self.values)
        match self.action:
            case "add" | "rebin":
                assert rows is not None
                more = {"formula": self.formula} if self.action == "add" else {}
                options = self.settings.model_dump(exclude_none=True)
                edited = method(**rows.keywords(), options=options, **more)
            case "merge" | "missing" | "other":
                edited = method(*map(read_destination, values))
            case "regroup":
                edited = method(values, "own" if to is None else to)
            case "special":
                edited = method(values, to, self.name)
            case "pin" | "unpin":
                edited = method(*values, bin=place, value=self.value)
            case "pattern":
                edited = method(None if values == ["none"] else values[0])
            case _:
                edited = method(*values)
        assert isinstance(edited, Spec)
        return edited

    def command(self, path: str, rows: "Rows") -> list[str]:
        """Return the words of the command that makes the same edit to the spec at `path`."""
        named = self.model_dump(exclude={"action", "feature", "values", "settings"})
        settings = self.settings.model_dump(exclude_none=True)
        flags = _flags(named | {"set": [f"{key}={each}" for key, each in settings.items()]})
        arguments = [path, self.feature, *self.values]
        if self.action in ("add", "rebin"):
            arguments, flags = arguments + rows.arguments(), flags + rows.flags()
        return _command(["edit", self.action], arguments, flags)


@dataclass(frozen=True)
class Rows:
    """The data, any separate holdout and rejects, and the `roles` that differ from the fit's."""

    data: Any
    test: Any = None
    rejects: Any = None
    roles: dict[str, Any] = field(default_factory=dict)

    def keywords(self) -> dict[str, Any]:
        return {"data": self.data, "test": self.test, "rejects": self.rejects}

    def arguments(self) -> list[str]:
        """Return the data's place among a command's arguments, where a database has none."""
        return [] if isinstance(self.data, DatabaseTable) else [_path(self.data, "DATA")]

    def flags(self, *, for_outcomes: bool = True) -> list[str]:
        """Return the flags that say how to read the data and, `for_outcomes`, what goes with it."""
        given: dict[str, Any] = {}
        if isinstance(table := self.data, DatabaseTable):
            columns = [f"{feature}={column}" for feature, column in table.columns.items()]
            # The URL may hold a password.
            given = {"db": "URL", "table": table.table, "query": table.query, "column": columns}
            given["keep_case"] = table.keep_case or None
        files = [self.data, self.test] if for_outcomes else [self.data]
        if file := next((each for each in files if isinstance(each, DataFile)), None):
            given |= file.options()
        if for_outcomes:
            beside = {"test": self.test, "rejects": self.rejects}
            given |= {key: _path(e, key.upper()) for key, e in beside.items() if e is not None}
        return _flags(given)

    def command(
        self, verb: Literal["recount", "calibrate"], path: str, **more: object
    ) -> list[str]:
        """Return the words of a command that applies these rows to the spec at `path`."""
        flags = _flags(more) + self.flags(for_outcomes=verb == "recount")
        return _command([verb], [path, *self.arguments()], flags)


def _command(verbs: list[str], arguments: list[str], flags: list[str]) -> list[str]:
    if any(each.startswith(("-", "–", "—", "−")) and not each[1:2].isdigit() for each in arguments):
        return ["binrules", *verbs, *flags, "--", *arguments]
    return ["binrules", *verbs, *arguments, *flags]


def _flags(options: dict[str, Any]) -> list[str]:
    return [word for flag in as_flags(options) for word in flag]


def _path(data: Any, placeholder: str) -> str:
    return os.fspath(data) if is_path(data) else placeholder
