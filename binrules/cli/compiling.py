"""The commands that write files from a spec or check them: `compile`, `dbt`, `schema`, `check`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import binrules
from binrules.checking.files import foreign_text, read_generated
from binrules.checking.sources import Source, recorded_source
from binrules.cli.console import FOUND_SOMETHING, deliver, print_json, print_line
from binrules.cli.data_options import SqlOptions, database_file
from binrules.cli.outputs import deliver_generated, refuse_replacing_a_spec
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Emit,
    Keep,
    ModelName,
    OutputPath,
    SpecPath,
    with_option_groups,
)
from binrules.compiling import TARGETS, parameters_of
from binrules.errors import BinrulesError, warn
from binrules.files import refuse_overwrite
from binrules.rules import lower
from binrules.spec import schema
from binrules.spec.staleness import stale_evidence
from binrules.targets.header import read_header


@with_option_groups
def compile_command(
    path: SpecPath,
    *,
    to: Annotated[str, typer.Option(metavar="TARGET", help=", ".join(TARGETS) + ".")],
    output: OutputPath = None,
    sql: SqlOptions,
    keep: Keep = None,
    emit: Emit = None,
    shape: Annotated[
        str | None, typer.Option(help="For SQL: select (the default), view or expressions.")
    ] = None,
    view: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a CREATE VIEW with this name.")
    ] = None,
    model: ModelName = None,
    by: Annotated[
        str | None, typer.Option(metavar="COL", help="For sql-monitor: group by this.")
    ] = None,
    period: Annotated[
        str | None, typer.Option(help="For sql-monitor: day, week, month, quarter or year.")
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COL", help="For sql-monitor: row weights.")
    ] = None,
    all_rows: AllRows = False,
    class_name: Annotated[str | None, typer.Option(help="For Java: the class's name.")] = None,
    package: Annotated[str | None, typer.Option(help="For Java: the class's package.")] = None,
) -> None:
    refuse_overwrite(output, path, database_file(sql.db) if sql.db else None)
    refuse_replacing_a_spec(output)
    spec = binrules.load(path)
    for finding in stale_evidence(spec):
        warn(finding)
    if to == "java" and output and output.suffix == ".java":
        class_name = class_name or output.stem
        if class_name != output.stem:
            warn(f"javac needs the class {class_name} in a file called {class_name}.java.")
    if sql.db is not None and "table" not in parameters_of(to):
        raise BinrulesError(f"The {to} target reads no table. Leave out --db and --table.")
    options = sql.for_compile(spec, population=to == "sql-monitor" and not all_rows)
    options |= {"shape": shape, "view": view, "keep": keep, "emit": emit, "model": model}
    if to == "sql-monitor" and sql.db is not None and (by or weight):
        from binrules.data.database.table_relation import monitored_columns

        table = binrules.DatabaseTable(
            sql.db, **{key: each for key, each in sql.given().items() if key != "types"}
        )
        by, weight = monitored_columns(table, spec, by, weight)
    options |= {"by": by, "period": period, "weight": weight, "all_rows": all_rows or None}
    text = binrules.compile(spec, to, class_name=class_name, package=package, **options)
    deliver_generated(text, path, output)


@with_option_groups
def dbt_command(
    spec_path: SpecPath,
    project: Annotated[Path, typer.Argument(metavar="PROJECT", help="The dbt project's folder.")],
    sql: SqlOptions,
    model: ModelName = None,
    keep: Keep = None,
    emit: Emit = None,
) -> None:
    """Write a dbt model, its column docs, and the self-test as a data test.

    --table is the model to read, or source.table.
    """
    if not (project / "dbt_project.yml").is_file():
        raise BinrulesError(f"{project} has no dbt_project.yml. Name the dbt project's folder.")
    from binrules.targets.sql.dbt import model_name  # The other commands may need no SQL.

    spec = binrules.load(spec_path)
    for sentence in stale_evidence(spec):
        warn(sentence)
    name = model_name(lower(spec), model)
    options: dict[str, Any] = sql.for_compile(spec) | {"keep": keep, "emit": emit}
    shared: dict[str, Any] = {key: options.get(key) for key in ("dialect", "keep_case")}
    shared["model"] = model
    texts = {
        f"models/{name}.sql": binrules.compile(spec, "dbt", **options),
        f"models/{name}.yml": binrules.compile(spec, "dbt-docs", keep=keep, emit=emit, **shared),
        f"tests/{name}_agrees.sql": binrules.compile(
            spec, "dbt-test", columns=options.get("columns"), **shared
        ),
    }
    files = {project / place: text for place, text in texts.items()}
    _refuse_others_files(files, Source(spec_path, spec))
    for path, text in files.items():
        deliver_generated(text, spec_path, path)


def _refuse_others_files(files: Iterable[Path], given: Source) -> None:
    """Refuse to replace a file that this spec didn't generate. The user named only the project."""
    for path in filter(Path.is_file, files):
        found = read_generated(path)
        header = read_header(found)
        is_current = header is not None and given.matches(header)
        source = header and recorded_source(path, header)
        is_anothers = source not in (None, given.path.resolve()) and not is_current
        if header is None or header.name != given.spec.name or is_anothers:
            raise BinrulesError(
                f"{path} was not generated from this spec. Move it, or choose another --model."
            )
        # With other options, the text differs in ways that say nothing of an edit.
        expected = binrules.compile(given.spec, header.to, **header.options)
        if doubt := foreign_text(found, header, expected, is_current):
            raise BinrulesError(
                f"{path} would be replaced, but {doubt}. Move it, or choose another --model."
            )


def schema_command(output: OutputPath = None) -> None:
    refuse_replacing_a_spec(output)
    deliver(schema(), output)


def check_command(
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
    checked = binrules.check(*paths or (), fix=fix)
    if as_json:
        print_json(checked.to_dict())
    else:
        for line in checked.summary():
            print_line(line)
    raise typer.Exit(0 if checked.ok else FOUND_SOMETHING)
