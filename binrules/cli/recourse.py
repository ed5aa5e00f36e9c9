"""The `recourse` command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import print_json, print_line
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.parameters import AsJson, ShowAll, SpecPath, with_option_groups
from binrules.errors import BinrulesError
from binrules.render.terminal import print_grids, print_screen

_ROWS_SHOWN = (40, 24, 12, 4)


def _features(way: str) -> typer.models.OptionInfo:
    described = f"A feature or a column that can {way}; repeatable."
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
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="The rows, such as those declined.")
    ] = None,
    *,
    changes: ChangeOptions,
    band: Annotated[
        str | None, typer.Option(metavar="NAME", help="The band to reach. By default, the highest.")
    ] = None,
    cutoff: Annotated[float | None, typer.Option(help="A score to reach, not a band.")] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="COL", help="The column that names each row.")
    ] = None,
    show_all: ShowAll = False,
    as_json: AsJson = False,
    files: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Find, for each row below a band, the fewest changes that would reach it."""
    rows, directions = database.rows(data, files), changes.directions()
    found = binrules.recourse(spec, rows, directions, band=band, cutoff=cutoff, id_column=id_column)
    if as_json:
        print_json(found.to_dict())
        return
    print_line(f"{found.headline()}.")
    if show_all:
        print_grids(found.all_grids())
    else:
        versions = [[found.routes_grid(most)] for most in _ROWS_SHOWN]
        print_screen(versions, "Add --all for every row, and each change of bin.")
