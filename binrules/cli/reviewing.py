"""The commands that read specs: `show` and `diff`, which git can also run as its own diff."""

import difflib
import shlex
from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import FOUND_SOMETHING, deliver, print_json, print_line
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Event,
    NonEvent,
    Segment,
    ShowAll,
    SpecPath,
    Target,
    Weight,
    with_option_groups,
)
from binrules.errors import BinrulesError
from binrules.evidence.binning import binnings
from binrules.render.grid import Grid
from binrules.render.terminal import print_grids, print_screen
from binrules.review.tables import feature_grids, summary_grids
from binrules.review.tables.binning import bins_grid, trail_grid
from binrules.review.tables.screen import briefs, without_warnings
from binrules.spec import Spec, fingerprint, load
from binrules.spec.segments import segment_card
from binrules.spec.staleness import stale_evidence
from binrules.spec.trail import load_trail, trail_path


def show_command(
    path: SpecPath,
    features: Annotated[
        list[str] | None, typer.Argument(metavar="FEATURE", help="Show only these.")
    ] = None,
    segment: Segment = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print all but the bins.")] = False,
    trail: Annotated[
        bool, typer.Option("--trail", help="Add every merge and split that led to the bins.")
    ] = False,
    show_all: ShowAll = False,
    as_json: AsJson = False,
) -> None:
    """Sum a spec up, or print the binning tables of the named features or, with --all, of all.

    Rate is the share of a bin's rows that are bad. KS is cumulative down the table, and p is the
    chi-square test of a bin against the next one.
    """
    if summary and (features or trail):
        raise BinrulesError("--summary leaves out the bins, so it takes no FEATURE and no --trail.")
    spec = load(path)
    chosen = [] if summary else binnings(spec, features, segment)
    card = spec if segment is None else segment_card(spec, segment)
    grids = {} if features else summary_grids(card)
    steps = load_trail(_existing_trail(path)) if trail else None
    trails = {each.title: trail_grid(each, steps) for each in chosen} if steps else {}
    if as_json:
        print_json(
            {"name": spec.name, "fingerprint": fingerprint(spec), "stale": stale_evidence(spec)}
            | {key: grid.records() for key, grid in grids.items()}
            | {"bins": {each.title: bins_grid(each).records() for each in chosen}}
            | ({"trail": {name: grid.records() for name, grid in trails.items()}} if trail else {})
        )
        return
    whole: list[Grid] = []
    for each in chosen:
        whole += [*feature_grids(each), *([trails[each.title]] if trail else [])]
    whole += grids.values()
    if features or summary or trail or show_all:
        print_grids(whole)
    else:
        rest = "Name a FEATURE for its bins. --summary prints the other tables, and --all both."
        print_screen([whole, *briefs(card, grids)], rest)


def _existing_trail(spec_path: Path) -> Path:
    path = trail_path(spec_path)
    if not path.exists():
        raise BinrulesError(f"There is no audit trail at {path}. `binrules fit` writes it there.")
    return path


def print_fitted(spec: Spec, path: Path, *, show_all: bool = False) -> None:
    """Sum up a spec that was just fitted and saved."""
    grids = summary_grids(spec)
    # The fit has just given the warnings of these two.
    grids |= {name: without_warnings(grids[name]) for name in ("summary", "performance")}
    rest = f"For the bins and the other tables: binrules show {shlex.quote(str(path))} --all"
    print_screen([[*grids.values()], *briefs(spec, grids)], rest, whole=show_all)


@with_option_groups
def diff_command(
    specs: Annotated[
        list[str],
        typer.Argument(metavar="OLD NEW", help="Files, or revisions such as HEAD~1:credit.json."),
    ],
    *,
    data: Annotated[Path | None, typer.Option(help="Measure the effect on these rows.")] = None,
    target: Target = None,
    event: Event = None,
    non_event: NonEvent = None,
    weight: Weight = None,
    all_rows: AllRows = False,
    cutoff: Annotated[
        float | None, typer.Option(help="Count the swaps when this score or more is approved.")
    ] = None,
    new_cutoff: Annotated[
        float | None, typer.Option(help="The new spec's cut-off, if it differs.")
    ] = None,
    show_all: ShowAll = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a change request.")] = False,
    as_json: AsJson = False,
    git: Annotated[
        bool, typer.Option("--git", help="Take the arguments that git gives a diff driver.")
    ] = False,
    options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Say what changed in meaning between two specs. Exit 1 when their decisions differ."""
    if git:
        return _show_git_change(specs)
    if len(specs) != 2:
        raise BinrulesError(f"Give two specs, OLD and NEW, not {len(specs)}.")
    if markdown and as_json:
        raise BinrulesError("Give --markdown or --json, not both.")
    found = binrules.diff(
        specs[0],
        specs[1],
        database.rows(data, options, is_needed=False),
        target=target,
        event=event,
        non_event=non_event,
        weight=weight,
        all_rows=all_rows,
        cutoff=cutoff,
        new_cutoff=new_cutoff,
    )
    if as_json:
        print_json(found.to_dict())
    elif markdown:
        deliver(found.to_markdown(), None)
    else:
        print_diff(found, show_all=show_all)
    raise typer.Exit(FOUND_SOMETHING if found.decisions_differ else 0)


def print_diff(found: "binrules.Diff", *opening: Grid, show_all: bool) -> None:
    """Print as much of a diff as fits a screen, or all of it, after any `opening` tables."""
    from binrules.review.diff import screen

    versions = [[*opening, *each] for each in screen.versions(found)]
    print_screen(versions, screen.REST, whole=show_all)


def _show_git_change(arguments: list[str]) -> None:
    """Act as git's diff driver. Git gives up on any status but 0, so this always succeeds."""
    if len(arguments) == 1:
        return print_line(f"* Unmerged path {arguments[0]}")
    if len(arguments) not in (7, 9):
        raise BinrulesError("--git is for git to call. To compare two specs, leave it out.")
    # The path; the file, hash and mode of each side; and for a rename, the new path.
    old_path, old_file, _, _, new_file, _, _, *renamed = arguments
    print_line(f"binrules diff a/{old_path} b/{renamed[0] if renamed else old_path}")
    try:
        print_grids(binrules.diff(load(old_file), load(new_file)).grids())
    except BinrulesError:
        # A new, deleted or broken spec has no meaning to compare, but must not be hidden.
        old, new = (
            Path(file).read_text(encoding="utf-8", errors="replace").splitlines()
            for file in (old_file, new_file)
        )
        for line in difflib.unified_diff(old, new, "before", "after", lineterm=""):
            print_line(line)
