"""The API reference, written from the signatures and docstrings of the public names."""

import inspect
from collections.abc import Iterator
from typing import Any

import binrules
import binrules.importers
import binrules.sklearn
import binrules.ui

_INTRODUCTION = """\
<!-- Written by `python -m tools.update_api` from the docstrings. Don't edit it. -->
# Python API

`help(binrules.fit)` gives any entry with its arguments, its options and an example. The examples
run in the folder that `binrules demo` writes. Options are typed, so an editor completes them and
mypy checks them; [recipes.md](recipes.md) describes those of a fit.

| Argument | Is everywhere |
|---|---|
| `spec` | a `Spec`, or the path of one. It comes first. |
| `data` | a frame, a file's path, a `DataFile` or a `DatabaseTable`. It comes next. |
| `target` | the labels: a column's name, or an array. It follows `data`. |
| `event`, `non_event` | the label or labels that mean bad, and good |
| `weight` | the rows' weights: a column's name, or an array |
| `keep`, `emit` | the columns to copy to the output, and the results to add |

Bad input, a misspelt keyword included, raises a `BinrulesError` that says what to do.
"""


def public_names() -> Iterator[tuple[str, Any]]:
    """Yield everything that is public under its full name, the Editor's methods included."""
    for module in (binrules, binrules.sklearn, binrules.importers, binrules.ui):
        for name in sorted(module.__all__):
            yield f"{module.__name__}.{name}", getattr(module, name)
    for name, method in vars(binrules.Editor).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            yield f"binrules.Editor.{name}", method


def reference_page() -> str:
    """Write docs/api.md."""
    sections: dict[str, list[str]] = {}
    for full_name, subject in public_names():
        home, _, name = full_name.rpartition(".")
        summary = " ".join((inspect.getdoc(subject) or "").split("\n\n")[0].split())
        row = f"| `{name}{_arguments(subject)}` | {summary} |"
        sections.setdefault(_heading(home, subject), []).append(row)
    order = sorted(sections, key=lambda heading: heading != "Functions")
    tables = [
        "\n".join([f"## {each}\n\n| Name | Job |\n|---|---|", *sections[each]]) for each in order
    ]
    return _INTRODUCTION + "\n" + "\n\n".join(tables) + "\n"


def _heading(home: str, subject: Any) -> str:
    if home != "binrules":
        return f"`{home}`"
    if not inspect.isclass(subject):
        return "Functions"
    return "Errors and warnings" if issubclass(subject, Exception) else "Classes"


def _arguments(subject: Any) -> str:
    """Spell a function's signature without its types."""
    if inspect.isclass(subject):
        return ""
    declared = inspect.signature(inspect.unwrap(subject)).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in declared if each.name != "self"]
    return str(inspect.Signature(bare))


if __name__ == "__main__":
    print(reference_page(), end="")
