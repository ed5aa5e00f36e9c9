from pathlib import Path
from typing import Annotated

import typer

from binrules.checking import check
from binrules.cli.console import FOUND_SOMETHING, print_json, print_line
from binrules.cli.parameters import AsJson
from binrules.errors import plural


def run(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH",
            help="Specs, generated files, or folders to search. By default, this one.",
        ),
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Format the specs and regenerate their files.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check that specs are valid, canonical and true to their evidence and gates, and that each
    generated file is what its spec compiles to now. Exit 1 if a problem remains."""
    checked = check(*paths or (), fix=fix)
    if as_json:
        print_json(checked.to_dict())
    else:
        for each in checked.fixed:
            print_line(f"{each.file}: rewritten")
        for each in checked.cautions:
            print_line(f"{each.file}: caution: {each.message}")
        for each in checked.problems:
            print_line(f"{each.file}: {each.message}")
        specs = _counted(len(checked.specs), "spec")
        generated = _counted(len(checked.generated), "generated file")
        print_line(f"{specs} and {generated}: {_counted(len(checked.problems), 'problem')}.")
    raise typer.Exit(0 if checked.ok else FOUND_SOMETHING)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {plural(noun, count)}"
