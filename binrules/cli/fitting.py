"""The commands that fit or count a spec: `fit`, `tune` and `recount`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from binrules.cli.console import print_json, say
from binrules.cli.data_options import DatabaseOptions, FileOptions, files_of
from binrules.cli.fit_options import FitOptions, option_value
from binrules.cli.outputs import (
    changing_spec,
    refuse_replacing_a_spec,
    refuse_replacing_with_a_spec,
    refuse_replacing_with_a_trail,
    warn_of_losing_a_calibration,
)
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Event,
    NonEvent,
    Rejects,
    RewritePath,
    ShowAll,
    SpecPath,
    Target,
    Test,
    Weight,
    with_option_groups,
)
from binrules.cli.reviewing import print_diff, print_fitted
from binrules.errors import BinrulesError
from binrules.files import is_stream, refuse_overwrite
from binrules.render.terminal import print_grids


@with_option_groups
def fit_command(
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The training data.")] = None,
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="SPEC", help="Where to write the spec.")
    ],
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of options. Flags win over it.")
    ] = None,
    bins_only: Annotated[
        bool, typer.Option("--bins-only", help="Bin every column, with no selection or points.")
    ] = False,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="Holdout data.")] = None,
    keep_bins: Annotated[
        Path | None,
        typer.Option(metavar="SPEC", help="Keep this spec's bins and edits, and fit the rest."),
    ] = None,
    trail: Annotated[bool, typer.Option(help="Write the audit trail beside the spec.")] = True,
    show_all: ShowAll = False,
    fit_options: FitOptions,
    file_options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Fit bins and points, and write the spec with its audit trail beside it."""
    from binrules.fitting.fit import fit_with_trail
    from binrules.spec import save
    from binrules.spec.trail import save_trail, trail_path

    if bins_only and test:
        raise BinrulesError("--test measures a score, which --bins-only doesn't fit.")
    if output.is_dir():
        raise BinrulesError(f"{output} is a folder. Name the spec's file, such as credit.json.")
    for written in (output, trail_path(output)):
        refuse_overwrite(written, recipe, *database.files_read(data), *files_of(test))
    refuse_replacing_with_a_spec(output)
    if trail := trail and not is_stream(output):
        refuse_replacing_with_a_trail(trail_path(output), "Move it, or pass --no-trail.")
    options = fit_options.options()
    if database.db is not None:  # A file brings these along, but a table can't.
        options |= file_options.cleaning()
        file_options = file_options.without_cleaning()
    fitted = fit_with_trail(
        database.rows(data, file_options, test=test),
        recipe,
        options,
        test=test and file_options.source(test),
        bins_only=bins_only,
        keep_bins=keep_bins,
    )
    if not fitted.spec.calibration:
        warn_of_losing_a_calibration(output)
    save(fitted.spec, output)
    say(f"Wrote {output}")
    if trail:
        save_trail(fitted.trail(), trail_path(output))
        say(f"Wrote {trail_path(output)}")
    print_fitted(fitted.spec, output, show_all=show_all)


@with_option_groups
def tune_command(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The training data's file.")],
    *,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="OPTION=A,B", help="Values of an option, or FEATURE.OPTION, to try."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="RECIPE", help="Write the winner as a recipe."),
    ] = None,
    metric: Annotated[Literal["gini", "ks", "iv"], typer.Option(help="What wins.")] = "gini",
    folds: Annotated[int, typer.Option(help="Folds of cross-validation.")] = 5,
    trials: Annotated[int, typer.Option(help="The most combinations to try.")] = 50,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Options that hold in every trial.")
    ] = None,
    as_json: AsJson = False,
    fit_options: FitOptions,
    file_options: FileOptions,
) -> None:
    """Compare the binning methods by cross-validation or, with --search, any fit options."""
    from binrules.fitting.tune import tune

    refuse_overwrite(output, recipe, *files_of(data))
    refuse_replacing_a_spec(output)
    grid: dict[str, list[Any]] = {}
    for key, values in map(_values_to_try, search or ()):
        grid.setdefault(key, []).extend(values)
    result = tune(
        file_options.source(data),
        search=grid,
        metric=metric,
        folds=folds,
        trials=trials,
        recipe=recipe,
        **fit_options.options(),
    )
    if as_json:
        tried = [{"options": each.options, **vars(each.figures)} for each in result.trials]
        print_json({"trials": tried, "recipe": result.recipe.given()})
    else:
        print_grids(result.grids())
    if output is not None:
        result.save(output)
        say(f"Wrote {output}")


def _values_to_try(setting: str) -> tuple[str, list[Any]]:
    key, found, text = setting.partition("=")
    if not (found and text.strip()):
        raise BinrulesError(f"--search takes OPTION=A,B, as in max_bins=4,6,8: {setting!r}")
    feature, dot, option = key.strip().rpartition(".")
    option = option.replace("-", "_")
    try:
        values = tomllib.loads(f"values = [{text}]")["values"]  # Values that are lists themselves.
    except (ValueError, RecursionError):
        values = [option_value(option, part.strip()) for part in text.split(",")]
    return feature + dot + option, values


@with_option_groups
def recount_command(
    spec: SpecPath,
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="Rows with their outcomes.")
    ] = None,
    *,
    points: Annotated[bool, typer.Option("--points", help="Refit the points too.")] = False,
    target: Target = None,
    event: Event = None,
    non_event: NonEvent = None,
    weight: Weight = None,
    all_rows: AllRows = False,
    test: Test = None,
    rejects: Rejects = None,
    no_rejects: Annotated[
        bool, typer.Option("--no-rejects", help="Count the accepts alone, whatever the fit did.")
    ] = False,
    output: RewritePath = None,
    show_all: ShowAll = False,
    options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Refresh counts, WOE and performance, keeping every bin, policy and note."""
    from binrules.fitting.recount import recount
    from binrules.review.diff import diff
    from binrules.review.tables.population import waterfall

    refuse_overwrite(output, *database.files_read(data), *files_of(test))
    rows = database.rows(data, options, test=test)
    with changing_spec(spec, output) as (old, write):
        new = recount(
            old,
            rows,
            target=target,
            event=event,
            non_event=non_event,
            weight=weight,
            all_rows=all_rows,
            points=points,
            rejects=False if no_rejects else rejects,
            test=test and options.source(test),
        )
        write(new)
    print_diff(diff(old, new), waterfall(new), show_all=show_all)
    say(f"Wrote {output or spec}")
