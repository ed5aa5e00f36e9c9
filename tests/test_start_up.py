"""A command loads only the slow libraries that its job needs."""

import subprocess
import sys

import pandas as pd
import pytest

import binrules
from binrules.data.synthetic import loans

SLOW = {"duckdb", "jinja2", "numpy", "openpyxl", "pandas", "pyarrow", "scipy", "sqlglot"}
ARRAYS = {"numpy", "pyarrow"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("start_up"), loans(500, 1)[["age", "income", "bad"]]
    rows.to_csv(folder / "rows.csv", index=False)
    spec = binrules.fit(rows, "bad")
    binrules.save(spec, folder / "card.json")
    (folder / "card.sql").write_text(binrules.compile(spec, "sql", dialect="duckdb"))
    return folder


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("--help", set()),
        ("show card.json", {"numpy"}),
        ("compile card.json --to python", {"jinja2"}),
        ("compile card.json --to sql --dialect postgres", {"jinja2", "sqlglot"}),
        ("check card.json card.sql", {"jinja2", "numpy"}),
        ("fit rows.csv --target bad -o new.json", ARRAYS),
        ("score card.json rows.csv", ARRAYS),
        ("verify card.json --target python,json,sql", {*ARRAYS, "duckdb", "jinja2"}),
    ],
)
def test_the_slow_libraries_that_a_command_loads(folder, command, needed):
    arguments = [sys.executable, "-X", "importtime", "-m", "binrules", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-500:]
    modules = (line.rpartition("|")[2].strip() for line in done.stderr.splitlines())
    # An import that was refused is listed too, but without any module inside it.
    imported = {each.partition(".")[0] for each in modules if "." in each}
    assert imported & SLOW == needed


@pytest.mark.parametrize("kind", ["parquet", "dta"])
def test_a_command_still_reads_what_needs_pandas(tmp_path, kind):
    path, rows = tmp_path / f"rows.{kind}", loans(500, 1)[["age", "housing", "bad"]]
    if kind == "dta":
        pytest.importorskip("pyreadstat")
        rows.to_stata(path, write_index=False)
    else:
        rows.assign(wait=pd.to_timedelta(rows.age, "ns")).to_parquet(path)
    command = [sys.executable, "-m", "binrules", "profile", path, "--target", "bad"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "housing" in done.stdout
