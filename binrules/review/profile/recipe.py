"""A commented recipe to start from, written from a profile."""

import shlex
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import Any

import tomli_w

from binrules import formulas
from binrules.data.counts.labelling import with_rows
from binrules.escaping import visible
from binrules.fitting.scorecard.options import NO_HOLDOUT
from binrules.flags import as_flags
from binrules.formulas.forms import Name
from binrules.review.profile.columns import UNREADABLE
from binrules.review.profile.findings import Findings
from binrules.review.profile.tables import shift_of
from binrules.rules.labels import values_label

_WIDTH = 98
_TEST_SHARE = 0.3


def starting_recipe(found: Findings) -> str:
    """Write the profile's own options, exclusions and a holdout, with other advice as comments."""
    given = found.recipe.given()
    others = {
        key: given[key]
        for key in given
        if key not in ("target", "event", "non_event", "where", "exclude")
    }
    paragraphs = [
        _comment(f"A recipe to start from, for {found.name}. Read each line before you fit."),
        _listed("A recipe doesn't say how a file is read. Give each command:", _reading(found)),
        _labels(found),
        _population(found),
        _exclusions(found),
        _listed("A fit leaves these out by itself:", _left_out(found)),
        _listed("A fit takes these for special codes, and not for amounts:", _codes(found)),
        _listed("Consider excluding these:", _unstable(found)),
        [] if others.keys() & NO_HOLDOUT.keys() else _holdout(found),
        _toml(**others),  # Last, since it may hold tables.
    ]
    return "\n\n".join("\n".join(lines) for each in paragraphs if (lines := list(each))) + "\n"


def _toml(**options: Any) -> list[str]:
    """Write options as lines, with each list that is no table on one."""
    flat = {key: value for key, value in options.items() if key in ("event", "non_event", "where")}
    lines = [f"{key} = [{', '.join(map(_value, value))}]" for key, value in flat.items()]
    rest = tomli_w.dumps({key: options[key] for key in options if key not in flat})
    return lines + ([rest.rstrip("\n")] if rest else [])


def _value(value: Any) -> str:
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in wrap(visible(text), _WIDTH)]


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"#   {visible(each)}" for each in items]
    return _comment(heading) + lines if lines else []


def _reading(found: Findings) -> Iterator[str]:
    """Give the flags with which the file was read, but for those that a recipe holds."""
    options = found.file.options() if found.file else {}
    return map(shlex.join, as_flags(options | {"na": None, "trim": None}))


def _labels(found: Findings) -> Iterator[str]:
    if found.recipe.target:
        yield from _toml(target=found.recipe.target)
    else:
        yield '# target = "the column of outcomes"'
    if (outcomes := found.outcomes) and not found.is_loss:
        yield from _toml(event=outcomes.labelling.event, non_event=outcomes.labelling.non_event)
        if outcomes.left_out:
            yield from _comment(f"In neither list, and left out: {with_rows(outcomes.left_out)}.")


def _population(found: Findings) -> Iterator[str]:
    if found.recipe.where:
        yield from _toml(where=found.recipe.where)
    if found.immature_from and found.date_column:
        mature = f"{formulas.canonical(Name(found.date_column))} < date '{found.immature_from}'"
        yield from _comment(f"Rows from {found.immature_from} on look immature. To leave them out:")
        yield f"# {visible(_toml(where=[*found.recipe.where, mature])[0])}"


def _exclusions(found: Findings) -> Iterator[str]:
    reasons: dict[str, str | None] = dict.fromkeys(found.recipe.exclude)
    for each in found.columns:
        if each.name in found.recipe.force:
            continue
        if each.leak:
            reasons[each.name] = f"possible leak: it {each.leak}"
        elif each.left_out == UNREADABLE:
            reasons[each.name] = f"it {UNREADABLE}"
    if reasons:
        yield "# Exclude whatever isn't known at the time of the decision."
        yield "exclude = ["
        for name, reason in reasons.items():
            yield f"    {_value(name)}," + (f"  # {reason}" if reason else "")
        yield "]"


def _left_out(found: Findings) -> Iterator[str]:
    settled = {found.recipe.target, found.recipe.weight, *found.recipe.exclude}
    for each in found.columns:
        if each.left_out not in (None, UNREADABLE) and not each.leak and each.name not in settled:
            yield f"{each.name}: {each.left_out}"


def _codes(found: Findings) -> Iterator[str]:
    return (
        f"{each.name}: {values_label(each.facts.codes)}"
        for each in found.columns
        if each.facts.codes
    )


def _unstable(found: Findings) -> Iterator[str]:
    candidates = (each for each in found.columns if not each.left_out and not each.leak)
    return (f"{each.name} {shift_of(each)}" for each in candidates if each.is_unstable)


def _holdout(found: Findings) -> Iterator[str]:
    yield f"test_share = {_TEST_SHARE}"
    if found.date_column:
        yield "# To hold out the latest rows, and not random ones:"
        yield f"# date_column = {visible(_value(found.date_column))}"
