"""The jinja2 environment."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

_PACKAGE = Path(__file__).parent


@cache
def _environment() -> Environment:
    # A wheel holds the templates inside the package, and a checkout beside it.
    inside = _PACKAGE / "templates"
    return Environment(
        loader=FileSystemLoader(inside if inside.is_dir() else _PACKAGE.parent / "templates"),
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        optimized=False,  # Folding constants costs a command more than it saves.
    )


def fill(template: str, /, **context: Any) -> str:
    return _environment().get_template(template).render(context)
