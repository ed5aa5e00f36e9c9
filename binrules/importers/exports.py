"""The JSON documents that other tools write. A pickle is never opened."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from binrules.errors import BinrulesError, DocumentError
from binrules.files import PathLike, read_text
from binrules.spec import limits
from binrules.spec.paths import describe

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".dill"}
_PICKLE_START = b"\x80"
_MOST_PROBLEMS = 3


def read_json(path: PathLike, how_to_export: str) -> Any:
    """Return the JSON object in a file."""
    refuse_pickle(path, how_to_export)
    try:
        document = json.loads(read_text(path, limits.FILE_BYTES))
    except (ValueError, RecursionError) as error:
        raise BinrulesError(f"{path} is not JSON ({error}). {how_to_export}") from None
    if not isinstance(document, dict):
        raise BinrulesError(f"{path} is not a JSON object. {how_to_export}")
    return document


def validated(shape: Any, document: Any, subject: str, how_to_export: str) -> Any:
    """Return the document as `shape`, which is a pydantic model or a type."""
    try:
        if hasattr(shape, "model_validate"):
            return shape.model_validate(document)
        return TypeAdapter(shape).validate_python(document)
    except ValidationError as error:
        problems = describe(error, document)[:_MOST_PROBLEMS]
        raise DocumentError(subject, [*problems, how_to_export]) from None


def refuse_pickle(path: PathLike, how_to_export: str) -> None:
    """Refuse a file that is a pickle by its name or by its first byte."""
    file = Path(path)
    is_pickle = not _PICKLE_SUFFIXES.isdisjoint(map(str.lower, file.suffixes))
    if file.is_file() and os.access(file, os.R_OK):
        with file.open("rb") as stream:
            is_pickle = is_pickle or stream.read(1) == _PICKLE_START
    if is_pickle:
        raise BinrulesError(
            f"{path} is a pickle, which could run any code, so it is not opened. Load it where "
            f"you made it, and export it there. {how_to_export}"
        )
