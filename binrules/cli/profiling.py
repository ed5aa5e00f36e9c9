"""`binrules profile`: a first look at data."""

from pathlib import Path
from typing import Annotated

import typer

from binrules.cli.console import print_json, say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.fit_options import overrides_of
from binrules.cli.parameters import AsJson, ShowAll, with_option_groups
from binrules.files import refuse_overwrite
from binrules.fitting.recipe import build_recipe
from binrules.render.saving import check_name
from binrules.render.terminal import print_screen
from binrules.review.profile import profile, refuse_replacing_a_recipe, screen
from binrules.spec.evidence import TargetKind

_Labels = list[str] | None


@with_option_groups
def profile_command(
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="The rows to look at.")
    ] = None,
    *,
    target: Annotated[str | None, typer.Option(metavar="COL", help="The column of labels.")] = None,
    target_kind: Annotated[
        TargetKind | None, typer.Option(help="fraction is a loss from 0 to 1.")
    ] = None,
    event: Annotated[
        _Labels, typer.Option(metavar="LABEL", help="A label that means bad; repeatable.")
    ] = None,
    non_event: Annotated[
        _Labels, typer.Option(metavar="LABEL", help="A label that means good; repeatable.")
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of row weights.")
    ] = None,
    date_column: Annotated[
        str | None,
        typer.Option("--date-column", "--by", metavar="COL", help="Also look at each period."),
    ] = None,
    period: Annotated[
        str | None, typer.Option(help="day, week, month (the default), quarter or year.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="CONDITION", help="A condition that a row must meet; repeatable."),
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read the data as this recipe does.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="FEATURE.OPTION=VALUE",
            help="A fit option for one column, as in age.na=unknown; repeatable.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a .html or .xlsx report.")
    ] = None,
    write_recipe: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a commented recipe to start from."),
    ] = None,
    show_all: ShowAll = False,
    as_json: AsJson = False,
    file_options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Describe every column as a fit would read it, and say why a fit would leave any out.

    A target adds IV, the shape of the event rate and signs of a leak. A date adds the outcomes by
    period, and each column's stability.
    """
    if output:
        check_name(output)
        refuse_overwrite(output, recipe, *database.files_read(data))
    if write_recipe:
        refuse_replacing_a_recipe(write_recipe)
    options = {"overrides": overrides_of(settings)} if settings else {}
    if database.db is not None:  # A file brings these along, but a table can't.
        options |= file_options.cleaning()
        file_options = file_options.without_cleaning()
    found = profile(
        database.rows(data, file_options),
        target,
        target_kind=target_kind,
        event=event or None,
        non_event=non_event or None,
        weight=weight,
        date_column=date_column,
        period=period,
        where=where or None,
        recipe=build_recipe(recipe, options),
    )
    if as_json:
        print_json(found.to_dict())
    else:
        print_screen(screen.versions(found), screen.REST, whole=show_all)
    for path, write in ((output, found.save), (write_recipe, found.save_recipe)):
        if path:
            write(path)
            say(f"Wrote {path}")
