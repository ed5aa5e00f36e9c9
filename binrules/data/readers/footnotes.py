"""The notes that may stand below a table, and how they are told from rows that were cut short."""

import re
from collections.abc import Sequence

from binrules.data.columns.dates import are_dates
from binrules.data.columns.numbers import is_number
from binrules.data.readers.data_file import DataFile
from binrules.errors import quoting_rows
from binrules.rules import MISSING_WORDS

# The notes are among this many lines at the end, counting empty ones.
MOST_LINES_BELOW = 100

_LONGEST_QUOTE = 60
_WORDS_IN_A_SENTENCE = 3
# As in "Source: the bureau" and "* estimated".
_MARK = re.compile(r":(\s|$)|：|^\*|^#+\s")


def is_thin(record: Sequence[str], width: int) -> bool:
    """Tell whether a line has too few cells for the table, or leaves half of them empty."""
    return len(record) < width or 2 * sum(bool(cell.strip()) for cell in record) <= width


def start_of_notes(last: Sequence[Sequence[str]], body: Sequence[Sequence[str]], width: int) -> int:
    """Return where the notes start among a file's `last` lines, or their count if there are none.

    A note is a thin line that opens with something that the first column, to judge by the first
    rows of the `body`, can't hold even in part. After a note, other words are notes too.
    """
    values = {row[0].strip() for row in body if not is_thin(row, width)} - {"", *MISSING_WORDS}
    start = len(last)
    if width == 1 or not values:
        return start
    lines = range(len(last))[-MOST_LINES_BELOW:]
    for at in reversed(lines):
        opening = last[at][0].strip() if last[at] else ""
        if not is_thin(last[at], width) or opening in values or is_number(opening):
            break
        follows_gap = at > 0 and not any(cell.strip() for cell in last[at - 1])
        if _opens_a_note(opening, values, follows_gap):
            start = at
    return start


def _opens_a_note(text: str, values: set[str], follows_gap: bool) -> bool:
    starts_a_word_for_missing = any(word.startswith(text) for word in MISSING_WORDS)
    if starts_a_word_for_missing or not any(map(str.isalpha, text)):
        return False
    if _MARK.search(text) and not any(map(_MARK.search, values)):
        return True
    words = len(text.split())
    if all(map(is_number, values)):
        return follows_gap or words >= _WORDS_IN_A_SENTENCE
    if words > max(len(value.split()) for value in values):
        return follows_gap or (words >= _WORDS_IN_A_SENTENCE and are_dates(list(values)))
    return False


def describe_notes(notes: Sequence[Sequence[str]], place: str, source: DataFile) -> str:
    """Return the sentence that tells a user of the notes, which start at this place."""
    count = sum(any(cell.strip() for cell in note) for note in notes)
    text = notes[0][0].strip()
    quote = repr(text[:_LONGEST_QUOTE] + "…" * (len(text) > _LONGEST_QUOTE))
    what = "a note" if count == 1 else f"{count} lines of notes"
    quote = quoting_rows(f": {quote}", "")
    return f"Skipped {what} below the table, from {place} of {source}{quote}."
