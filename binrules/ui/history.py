"""The unsaved edits of a spec, which lie in a hidden file beside it.

Undo, redo, a reload, a restart and a second tab are all served by reading this one file.
"""

import hashlib
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from binrules.errors import BinrulesError
from binrules.files import read_text, replacing
from binrules.rules.labels import values_label
from binrules.spec import Spec, limits
from binrules.ui.operations import Operation, Record


class Step(Record):
    """An operation, and what it changed."""

    operation: Operation
    change: str

    @classmethod
    def of(cls, operation: Operation, edited: Spec) -> Self:
        """Take the words of the spec's log, unless they would list whole groups of categories."""
        change, to = edited.edits[-1].change, operation.to or "own"
        if operation.action == "regroup":
            home = {"own": "a new bin", "other": "other"}.get(to, f"bin {to}")
            change = f"{values_label(operation.values)} → {home}"
        return cls(operation=operation, change=change)


class History(Record):
    """The text of the spec as it was `saved`, and the steps since then. The first are `done`.

    `refits` is whether points are refitted, or None if that is left to the kind of card.
    """

    saved: str
    steps: tuple[Step, ...] = ()
    done: int = 0
    refits: bool | None = None

    @property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(each.operation for each in self.steps[: self.done])

    @property
    def revision(self) -> str:
        """A digest of the saved spec, a dash, and a digest of the rest."""
        parts = self.saved, self.model_dump_json(exclude={"saved"})
        return "-".join(hashlib.sha256(each.encode()).hexdigest()[:16] for each in parts)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def after(self, step: Step) -> Self:
        """Return the history with one more step, in place of any that were undone."""
        return self.but(steps=(*self.steps[: self.done], step), done=self.done + 1)

    def with_reason(self, at: int, why: str | None) -> Self:
        if at not in range(len(self.steps)):
            raise BinrulesError(f"There is no change {at + 1}.")
        steps = list(self.steps)
        operation = steps[at].operation.model_copy(update={"why": why})
        steps[at] = Step(operation=operation, change=steps[at].change)
        return self.but(steps=tuple(steps))


def history_path(spec: Path) -> Path:
    return spec.with_name(f".{spec.name}.unsaved")


def read_spec_text(spec: Path) -> str:
    return read_text(spec, limits.FILE_BYTES)


def read_history(spec: Path) -> History:
    """Return the spec's unsaved work or, with none, an empty history of the spec as it is."""
    path = history_path(spec)
    if not path.exists():
        return History(saved=read_spec_text(spec))
    try:
        return History.model_validate_json(read_text(path, 4 * limits.FILE_BYTES))
    except ValidationError:
        raise BinrulesError(f"{path} holds no unsaved edits. Move it away.") from None


def write_history(spec: Path, history: History) -> None:
    """Keep the history beside the spec and as private as it is. An empty one needs no file."""
    if not history.steps and history.refits is None:
        history_path(spec).unlink(missing_ok=True)
        return
    with replacing(history_path(spec), like=spec if spec.exists() else None) as file:
        file.write(history.model_dump_json(exclude_defaults=True).encode())


def stamp(spec: Path) -> str:
    """Return a text that changes whenever the spec or its history does, without reading them."""
    found = (each.stat() if each.exists() else None for each in (spec, history_path(spec)))
    return "/".join(f"{each.st_mtime_ns}.{each.st_size}" if each else "" for each in found)
