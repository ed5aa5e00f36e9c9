"""The one error root, and the warning that goes with it."""

import difflib
import importlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum, auto
from types import ModuleType

_MOST_NAMES_LISTED = 12
_MOST_PROBLEMS_SHOWN = 200


class BinrulesError(Exception):
    """The root of all errors about bad input. The message names the cause and says what to do."""


class DocumentError(BinrulesError):
    """A spec, a recipe or a set of options is invalid. `problems` lists each by its place."""

    def __init__(self, subject: str, problems: Sequence[str]) -> None:
        super().__init__(subject, problems)
        self.subject = subject
        self.problems = tuple(problems)

    def __str__(self) -> str:
        problems = first_lines(self.problems, _MOST_PROBLEMS_SHOWN)
        return "\n  ".join([f"{self.subject} is not valid:", *problems])


class FormulaError(BinrulesError):
    """A formula is outside the language or misuses a name. The message says where."""


class DataError(BinrulesError):
    """The data can't be used as asked."""


class DatabaseError(DataError):
    """The database, or the way to it, failed. The message holds no password."""


class UnreadableColumnsError(DataError):
    """Some columns can't be read. `problems` has a sentence or two for each."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        heading = [f"{len(self.problems):,} columns can't be read:"] * (len(self.problems) > 1)
        return "\n  ".join([*heading, *self.problems])


class CompileError(BinrulesError):
    """A target can't express the spec exactly."""


class BinrulesWarning(UserWarning):
    """The work went on, but the user should know this."""


class Concern(IntEnum):
    """What a warning is about, from the worst for a card to the mildest."""

    LEAK = auto()
    REGRESSION = auto()
    GENERAL = auto()
    PARTLY_NUMBERS = auto()
    BINS = auto()
    SPELLING = auto()
    LEADING_ZERO = auto()
    NUMBERS_AS_TEXT = auto()


@dataclass(frozen=True)
class HeldWarning:
    """A warning that has not been given yet. `column` is set if it concerns that column alone.

    `remedy` follows the message, and names flags or keywords, which the editor's page has none of.
    """

    message: str
    concern: Concern
    column: str | None
    remedy: str = ""

    def give(self, before: str = "") -> None:
        warn(before + self.message, self.concern, self.column, remedy=self.remedy)


_held: ContextVar[list[HeldWarning] | None] = ContextVar("held_warnings", default=None)


def warn(
    message: str, concern: Concern = Concern.GENERAL, column: str | None = None, *, remedy: str = ""
) -> None:
    if (held := _held.get()) is None:
        warnings.warn(f"{message} {remedy}" if remedy else message, BinrulesWarning, stacklevel=2)
    else:
        held.append(HeldWarning(message, concern, column, remedy))


@contextmanager
def holding_warnings(held: list[HeldWarning]) -> Iterator[None]:
    """Add warnings to this list, in place of giving them."""
    token = _held.set(held)
    try:
        yield
    finally:
        _held.reset(token)


may_quote_rows = ContextVar("may_quote_rows", default=True)
"""Whether a message may show a row's value, which one that goes to a browser may not."""


def quoting_rows(words: str, instead: str = "a value") -> str:
    """Return the words of a message that show a row's value, or others where none may be shown."""
    return words if may_quote_rows.get() else instead


def hint(name: object, known: Iterable[object]) -> str:
    """Return a sentence that offers the closest known name, or else lists them."""
    names = [str(each) for each in known]
    by_folded = {each.strip().casefold(): each for each in names}
    if close := difflib.get_close_matches(str(name).strip().casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from: {listing(names)}." if names else ""


def listing(items: Sequence[object]) -> str:
    """List items for a message, cut short when there are many."""
    return with_more(list(map(repr, items[:_MOST_NAMES_LISTED])), len(items))


def with_more(shown: Sequence[str], total: int) -> str:
    """List the items that are shown, and say how many more there are in the total."""
    rest = total - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def first_lines(items: Sequence[object], most: int) -> list[str]:
    """Give a line to each of the first items, and one to the number of any others."""
    rest = len(items) - most
    return [*map(str, items[:most]), *[f"and {rest:,} more"] * (rest > 0)]


def counted(count: int, noun: str, zero: str = "0") -> str:
    """Spell a count with its noun, as in "1 row" and "2,500 rows"."""
    return f"{f'{count:,}' if count else zero} {plural(noun, count)}"


def plural(noun: str, count: float) -> str:
    return noun if count == 1 else f"{noun}s"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BinrulesError(
            f"This needs the package {error.name!r}. "
            f'In the binrules checkout, run: pip install ".[{extra}]"'
        ) from None
