"""`--help` is grouped by subject, and its flags follow from the library's declarations."""

import dataclasses
import re

import pytest

import binrules
from binrules.cli import _COMMANDS
from binrules.public import described_arguments
from binrules.review.monitor.limits import Limits


@pytest.mark.parametrize("command", [*_COMMANDS, "edit merge", "edit special", "import table"])
def test_help_shows_no_raw_types(cli, command):
    run = cli(*command.split(), "--help")
    assert run.status == 0
    assert not re.findall(r"<(?:list|str|int|float|path|\w+\|)", run.out)


def test_fit_starts_with_the_common_options(cli):
    _, *parts = re.split(r"(?m)^(\w[\w ,]*):\n", cli("fit", "--help").out)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(sections)[:2] == ["Arguments", "Common options"]
    for subject, flag in [
        ("Common options", "--output"),
        ("Common options", "--target"),
        ("Common options", "--max-bins"),
        ("Choosing cuts", "--method"),
        ("Points and scale", "--pdo"),
        ("Reading a file", "--encoding"),
        ("Database", "--query"),
    ]:
        assert flag in sections[subject]


@pytest.mark.parametrize("declaration", [binrules.DataFile, Limits])
def test_each_declared_option_is_a_described_flag(cli, declaration):
    text = "".join(cli("monitor", "--help").out.split())
    for field in dataclasses.fields(declaration):
        if field.name != "path":
            assert f"--{field.name.replace('_', '-')}" in text
            assert "".join(described_arguments(declaration)[field.name].split()) in text


@pytest.mark.parametrize("command", ["", "edit", "import"])
def test_no_summary_of_a_command_is_cut_short(cli, command):
    _, summaries = cli(*command.split(), "--help").out.split("Commands:")
    assert "..." not in summaries
