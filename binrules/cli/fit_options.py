"""A flag for each option of a recipe, derived from the one declaration of them."""

import dataclasses
import tomllib
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from binrules.errors import BinrulesError
from binrules.fitting.binning.options import FeatureOptions
from binrules.fitting.recipe import COLUMN_LISTS, COLUMNS, Recipe
from binrules.fitting.subjects import COMMON, describe_option, options_by_subject

_LABELS = ("event", "non_event", "reject_label")
# The first two are tables, and the others have their flags among those for reading a file.
_WITHOUT_FLAG = ("gates", "documentation", "na", "trim")
_TEXTS = {
    *COLUMNS,
    "split_by",
    "rejects",
    *_LABELS,
    "where",
    "name",
    "description",
    "bands",
    "reason_code",
    "reason_text",
}
_LISTS = {*COLUMN_LISTS, "na", "special", "cuts", "groups", "forced_cuts", "order"}
_TABLES = {
    "derived": "'ratio=debt / income'",
    "policy": """'when="age < 18", decision="decline", code="P01"'""",
    "segments": """'name="young", when="age < 25", max_bins=4'""",
}


class _Flags:
    """What the flags of a fit give."""

    def options(self) -> dict[str, Any]:
        """Return the flags that were given, as keywords for `fit`."""
        given = {key: value for key, value in vars(self).items() if value not in (None, [], ())}
        settings = given.pop("set", ())
        options = {key: option_value(key, text) for key, text in given.items()}
        return options | ({"overrides": overrides_of(settings)} if settings else {})


def overrides_of(settings: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Read each `--set FEATURE.OPTION=VALUE` into a recipe's `overrides`."""
    overrides: dict[str, dict[str, Any]] = {}
    for setting in settings:
        feature, key, text = _parts(setting)
        own = overrides.setdefault(feature, {})
        value = option_value(key, text)
        own[key] = [*own.get(key, ()), *value] if key == "na" else value
    return overrides


def option_value(key: str, given: str | list[str] | bool) -> Any:
    """Read a flag's value as a recipe would, though text needs no quotes and lists no brackets."""
    if isinstance(given, bool) or key in _TEXTS:
        return given
    texts = [given] if isinstance(given, str) else given
    if key == "derived":
        return dict(map(_formula, texts))
    if key in ("policy", "segments"):
        return [_table(key, text) for text in texts]
    if key not in _LISTS or (key == "special" and texts == ["auto"]):
        return _literal(texts[0])
    items: list[Any] = []
    for text in texts:
        whole = _literal(text)
        if isinstance(whole, dict) and len(texts) == 1:
            return whole
        parts = [part.strip() for part in text.split(",")]
        parts = parts if key in COLUMN_LISTS else list(map(_literal, parts))
        items += whole if isinstance(whole, list) else parts
    return items


def _formula(text: str) -> tuple[str, str]:
    name, found, formula = text.partition("=")
    if not found:
        raise BinrulesError(f"--derived takes NAME=FORMULA, as in 'ratio=debt / income': {text!r}")
    return name.strip(), formula.strip()


def _table(key: str, text: str) -> dict[str, Any]:
    """Read a recipe's inline table, which needs no braces."""
    table = _literal(text if text.lstrip().startswith("{") else f"{{{text}}}")
    if not isinstance(table, dict):
        raise BinrulesError(f"--{key} takes keys as in a recipe, like {_TABLES[key]}: {text!r}")
    return table


def _literal(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        pass
    try:
        # TOML has no `.05` or `NaN`, and `007` is a code.
        return text if text.isdigit() else float(text)
    except ValueError:
        return text


def _parts(setting: str) -> tuple[str, str, str]:
    """Split FEATURE.OPTION=VALUE, where the feature's name may hold dots and equals signs."""
    for key in FeatureOptions.model_fields:
        feature, found, text = setting.partition(f".{key}=")
        if found:
            return feature, key, text
    name, found, text = setting.partition("=")
    feature, _, key = name.rpartition(".")
    if not (found and feature):
        raise BinrulesError(f"--set takes FEATURE.OPTION=VALUE, as in age.max_bins=4: {setting!r}")
    return feature, key.replace("-", "_"), text


def _fields() -> Iterator[tuple[str, Any, None]]:
    for subject, keys in options_by_subject().items():
        for key in keys:
            if key == "overrides":
                description = "An option for one feature, as in age.max_bins=4; repeatable."
                flag = typer.Option(
                    metavar="FEATURE.OPTION=VALUE", help=description, rich_help_panel="One feature"
                )
                yield "set", Annotated[list[str] | None, flag], None
            elif key not in _WITHOUT_FLAG:
                yield key, _flag(key, None if subject == COMMON else subject), None


def _flag(key: str, subject: str | None) -> Any:
    """Return the annotation that makes a flag of a fit option. The recipe checks its value."""
    description = describe_option(key)
    kind: Any = str
    placeholder: str | None = "COL" if key in COLUMNS else "VALUE"
    if Recipe.model_fields[key].annotation is bool:
        kind, placeholder = bool, None
    elif key in _LABELS:
        kind, placeholder, description = list[str], "LABEL", f"{description} Repeatable."
    elif key == "where":
        kind, placeholder, description = list[str], "CONDITION", f"{description} Repeatable."
    elif key in _TABLES:
        kind, placeholder = list[str], "NAME=FORMULA" if key == "derived" else "KEY=VALUE,..."
        description = f"{description} Repeatable, as in {_TABLES[key]}."
    elif key in _LISTS:
        kind, placeholder = list[str], "A,B"
    flag = typer.Option(help=description, metavar=placeholder, rich_help_panel=subject)
    return Annotated[kind | None, flag]


FitOptions: Any = dataclasses.make_dataclass("FitOptions", _fields(), bases=(_Flags,))
