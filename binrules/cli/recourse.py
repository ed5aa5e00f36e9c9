"""The `recourse` command."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import print_json, print_line
from binrules.cli.data_options import FileOptions
from binrules.cli.parameters import AsJson, SpecPath, with_option_groups
from binrules.errors import BinrulesError
from binrules.render.terminal import print_grids

_ROWS_SHOWN = 10


def _features(way: str) -> typer.models.OptionInfo:
    described = f"A feature that can {way}; repeatable."
    return typer.Option(metavar="FEATURE", help=described)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class ChangeOptions:
    """The flags that name the features which can change, and which way."""

    up: Annotated[list[str] | None, _features("only rise")] = None
    down: Annotated[list[str] | None, _features("only fall")] = None
    can_change: Annotated[list[str] | None, _features("move to any bin")] = None

    def directions(self) -> dict[str, str]:
        directions: dict[str, str] = {}
        for way, names in (("up", self.up), ("down", self.down), ("any", self.can_change)):
            for name in names or ():
                if directions.setdefault(name, way) != way:
                    raise BinrulesError(
                        f"Name {name!r} in only one of --up, --down and --can-change."
                    )
        return directions


@with_option_groups
def recourse_command(
    spec: SpecPath,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The rows, such as those declined.")],
    *,
    changes: ChangeOptions,
    band: Annotated[
        str | None, typer.Option(metavar="NAME", help="The band to reach. By default, the highest.")
    ] = None,
    cutoff: Annotated[float | None, typer.Option(help="A score to reach, not a band.")] = None,
    every_row: Annotated[
        bool, typer.Option("--all", help=f"Show every row, not the first {_ROWS_SHOWN}.")
    ] = False,
    as_json: AsJson = False,
    files: FileOptions,
) -> None:
    """Find, for each row below a band, the fewest changes of bin that would reach it."""
    directions = changes.directions()
    found = binrules.recourse(spec, files.source(data), directions, band=band, cutoff=cutoff)
    if as_json:
        print_json(asdict(found))
        return
    shown = found if every_row else replace(found, routes=found.routes[:_ROWS_SHOWN])
    print_grids(shown.grids())
    more = " --all shows every one." if len(shown.routes) < len(found.routes) else ""
    print_line(f"{found.headline()}.{more}")
