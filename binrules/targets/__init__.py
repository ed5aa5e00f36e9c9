"""Rules to text. Each target is a module with `render(card, header, **options)`."""

import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any

from binrules.errors import BinrulesError, hint
from binrules.rules import lower
from binrules.spec import Spec
from binrules.targets.header import Header

_MODULES = {
    "python": "python",
    "sql": "sql",
    "dbt": "sql.dbt",
    "dbt-docs": "sql.dbt:render_docs",
    "json": "json_config",
    "java": "java",
    "javascript": "javascript",
    "dts": "javascript:render_types",
    "pmml": "pmml",
}
TARGETS = (*_MODULES, "sql-test", "dbt-test", "sql-monitor")


def compile(spec: Spec, to: str, **options: Any) -> str:
    """The spec as source text for the target `to`. The same arguments give the same text."""
    if to not in TARGETS:
        raise BinrulesError(f"There is no target {to!r}. Choose from: {', '.join(TARGETS)}.")
    render = _renderer(to)
    subject, _, *accepted = inspect.signature(render).parameters
    given = {name: value for name, value in options.items() if value not in (None, (), [], {})}
    for name in given:
        if name not in accepted:
            advice = hint(name, accepted) or "It takes none."
            raise BinrulesError(f"The {to} target has no option {name!r}. {advice}")
    if emit := given.get("emit"):  # One spelling in the header, however it was typed.
        given["emit"] = (emit if isinstance(emit, str) else ",".join(emit)).split(",")
    card = lower(spec)
    header = Header(card.name, card.fingerprint, to, given)
    return render(spec if subject == "spec" else card, header, **given)


def _renderer(to: str) -> Callable[..., str]:
    """Three targets hold computed figures, and so come from the parts above, with numpy.

    The import rules in pyproject.toml name these two imports as their only exceptions.
    """
    if to in ("sql-test", "dbt-test"):
        from binrules.verification.sql import self_test

        return self_test.render if to == "sql-test" else self_test.render_for_dbt
    if to == "sql-monitor":
        from binrules.review.monitoring import query

        return query.render  # It takes the spec, for its counts.
    module, _, function = _MODULES[to].partition(":")
    render: Callable[..., str] = getattr(
        import_module(f".{module}", __name__), function or "render"
    )
    return render
