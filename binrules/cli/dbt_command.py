from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import deliver
from binrules.cli.parameters import Emit, Keep, SpecPath, with_option_groups
from binrules.cli.sql_options import ModelName, SqlOptions
from binrules.errors import BinrulesError, warn
from binrules.files import read_text
from binrules.rules import lower
from binrules.spec import limits
from binrules.spec.staleness import stale_evidence
from binrules.targets.header import read_header
from binrules.targets.sql.dbt import model_name


@with_option_groups
def run(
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
    spec = binrules.load(spec_path)
    for sentence in stale_evidence(spec):
        warn(sentence)
    name = model_name(lower(spec), model)
    options = sql.for_compile(spec) | {"keep": keep, "emit": emit}
    shared = {key: options.get(key) for key in ("dialect", "keep_case")} | {"model": model}
    texts = {
        f"models/{name}.sql": binrules.compile(spec, "dbt", **options),
        f"models/{name}.yml": binrules.compile(spec, "dbt-docs", keep=keep, emit=emit, **shared),
        f"tests/{name}_agrees.sql": binrules.compile(
            spec, "dbt-test", columns=options.get("columns"), **shared
        ),
    }
    for path in map(project.joinpath, texts):
        if path.is_file():
            header = read_header(read_text(path, limits.FILE_BYTES))
            if header is None or header.name != spec.name:
                raise BinrulesError(
                    f"{path} was not generated from this spec. Move it, or choose another --model."
                )
    for place, text in texts.items():
        deliver(text, project / place)
