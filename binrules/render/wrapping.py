"""Users' text in the terminal, documents and charts."""

import re

from rich.cells import cell_len, chop_cells, set_cell_size

# What XML can't hold, and what would reverse the text around it.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

# A word, or an interval, which reads badly when split.
_PHRASE = re.compile(r"[(\[][-+.\w]+, \S+|\S+")


def legible(text: str) -> str:
    """Spell out the characters that a document can't hold, or that would reorder its text."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def wrap(text: str, width: int) -> list[str]:
    """Wrap text to a width in terminal cells, of which a Chinese character fills two."""
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for phrase in _PHRASE.findall(text):
        for word in [phrase] if cell_len(phrase) <= width else phrase.split():
            if lines[-1] and cell_len(f"{lines[-1]} {word}") <= width:
                lines[-1] += f" {word}"
            else:
                lines += chop_cells(word, width)
    return lines[1:] or lines


def shortened(text: str, width: int, most_lines: int = 1) -> str:
    """Wrap and cut text to fit a chart. The tables have the whole text."""
    lines = wrap(legible(text), width)
    if len(lines) > most_lines:
        rest = " ".join(lines[most_lines - 1 :])
        lines[most_lines - 1 :] = [set_cell_size(rest, width - 1).rstrip() + "…"]
    return "\n".join(lines)
