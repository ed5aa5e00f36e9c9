"""A command loads only the slow libraries that its job needs."""

import subprocess
import sys

import pytest

import binrules
from binrules.data.synthetic import loans

SLOW = {"duckdb", "jinja2", "numpy", "openpyxl", "pandas", "pyarrow", "scipy", "sqlglot"}
# Arrow imports pandas at its first conversion to or from Python.
ARRAYS = {"numpy", "pandas", "pyarrow"}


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
    imported = {each.partition(".")[0] for each in modules}
    assert imported & SLOW == needed
