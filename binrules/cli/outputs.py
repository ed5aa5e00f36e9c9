"""What a command may write over: an earlier result of its kind, but not a file of another kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from binrules.checking.files import header_of, looks_like_a_spec, replace_generated
from binrules.checking.sources import naming_source
from binrules.cli.console import deliver, say
from binrules.errors import BinrulesError, HeldWarning, holding_warnings, warn
from binrules.files import is_stream, rewriting
from binrules.spec import Spec, load, save
from binrules.spec.trail import load_trail

_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xls", ".xlsx", ".gz", ".zip"),
    *(".sas7bdat", ".xpt", ".dta", ".sav", ".zsav", ".por", ".arff", ".feather", ".arrow"),
    *(".db", ".duckdb", ".sqlite", ".toml"),
}


def refuse_replacing_a_spec(output: Path | None) -> None:
    """Guard the output of a command that writes code, a schema or a recipe."""
    if output and _holds_something(output) and looks_like_a_spec(output) and not header_of(output):
        raise BinrulesError(f"{output} is a spec, which this would replace. Write to another file.")


def refuse_replacing_with_a_spec(output: Path | None) -> None:
    """Guard the output of a command that writes a spec."""
    if output is None or not _holds_something(output) or looks_like_a_spec(output):
        return
    if header_of(output) or output.suffix.lower() in _DATA_SUFFIXES:
        raise BinrulesError(f"{output} exists and is not a spec. Write to another file.")


def warn_of_losing_a_calibration(output: Path) -> None:
    """Warn if a new fit is about to take the place of a calibrated spec."""
    with suppress(BinrulesError):  # Whatever else is there has none to lose.
        if _holds_something(output) and load(output).calibration:
            warn(
                f"{output} was calibrated, and the new fit is not. Run `binrules calibrate` again."
            )


def refuse_replacing_with_a_trail(path: Path, remedy: str) -> None:
    """Guard a trail's place, which the user never named."""
    if _holds_something(path):
        try:
            load_trail(path)
        except BinrulesError:
            raise BinrulesError(
                f"The audit trail would replace {path}, which is not one. {remedy}"
            ) from None


def deliver_generated(text: str, spec: Path, output: Path | None) -> None:
    """Write compiled text to its file, with the spec's place in the header, or else print it."""
    if output is None:
        return deliver(text, None)
    if backup := replace_generated(output, naming_source(text, spec, output)):
        say(f"{output} may have held text that was written by hand, so it is kept as {backup}")
    return say(f"Wrote {output}")


@contextmanager
def changing_spec(path: Path, output: Path | None) -> Iterator[tuple[Spec, Callable[[Spec], None]]]:
    """Yield a spec, and the function that saves a changed one to `output` or in its own place.

    Print nothing inside: a blocked pipe would keep the file locked. Warnings wait until the end.
    """
    refuse_replacing_with_a_spec(output)
    is_in_place = output is None or output.resolve() == path.resolve()
    held: list[HeldWarning] = []

    def write(changed: Spec) -> None:
        if refuse_if_changed:
            refuse_if_changed()
        save(changed, output or path)

    lock = rewriting(path) if is_in_place else nullcontext(None)
    try:
        with lock as refuse_if_changed, holding_warnings(held):
            yield load(path), write
    finally:
        for each in held:
            each.give()


def _holds_something(path: Path) -> bool:
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0
