"""Parameters that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The spec's JSON file.")]
OutputPath = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")
]
RewritePath = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write here, not over SPEC.")
]
Target = Annotated[
    str | None, typer.Option(metavar="COL", help="The labels, if not named as in the fit.")
]
Event = Annotated[
    list[str] | None, typer.Option(metavar="LABEL", help="A label that means bad; repeatable.")
]
NonEvent = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL", help="A label that means good; repeatable. Any other is left out."
    ),
]
Segment = Annotated[
    str | None, typer.Option(metavar="NAME", help="The segment whose card is meant.")
]
AllRows = Annotated[
    bool, typer.Option("--all-rows", help="Take every row, whatever the fit's `where` says.")
]
Weight = Annotated[
    str | None, typer.Option(metavar="COL", help="The weights, if not named as in the fit.")
]
Test = Annotated[Path | None, typer.Option(help="Holdout rows in another file.")]
Rejects = Annotated[
    str | None, typer.Option(help="The rejects' file or table, if the fit had one.")
]
Gain = Annotated[
    str | None, typer.Option(metavar="NUMBER|COL", help="What an approved good earns.")
]
Loss = Annotated[str | None, typer.Option(metavar="NUMBER|COL", help="What an approved bad costs.")]
ModelName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The dbt model's name, if not <spec>_scored.")
]
ShowAll = Annotated[bool, typer.Option("--all", help="Print everything, and not just a screen.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help="Copy this column to the output; repeatable."),
]
Emit = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND",
        help="bin, label, woe, points, score, probability, band, grade, reasons, derived, "
        "segment or decision; commas or repeats.",
    ),
]


def amount(given: str | None) -> float | str | None:
    """Read a flag that is a number, or else a column's name."""
    try:
        return float(given or "")
    except ValueError:
        return given


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter into one flag per field; typer has no groups of its own."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in signature.parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            group: Any = parameter.annotation
            groups[parameter.name] = group
            parameters += inspect.signature(group).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def spread(**arguments: Any) -> None:
        for name, group in groups.items():
            fields = {field.name: arguments.pop(field.name) for field in dataclasses.fields(group)}
            arguments[name] = group(**fields)
        command(**arguments)

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    spread.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return spread
