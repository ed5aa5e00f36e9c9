"""The manual's commands run as written, and print what it shows."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    "binning",
    "scorecard",
    "editing",
    "validation",
    "reports",
    "calibration",
    "strategy",
    "monitoring",
]


def wording(text):
    """Without the figures and their alignment, which a better default fit may change."""
    return " ".join(re.sub(r"[-+<]?\d[\d,.]*|-{3,}", "0", text).split())


def steps(page):
    """Each command of the page, with the lines of output that stand under it."""
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8").replace("\\\n", "")
    for block in re.findall(r"```(?:console|sh)\n(.*?)```", text, re.DOTALL):
        prompted = re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
        for step in prompted or block.splitlines():
            command, *shown = step.splitlines()
            yield command, [line for line in shown if line != "…"]


@pytest.fixture
def follow(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def follow_page(page):
        found = list(steps(page))
        assert found
        for command, shown in found:
            program, *arguments = shlex.split(command, comments=True)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "git":
                identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
                subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
            else:
                run = cli(*arguments)
                assert (program, run.status) == ("binrules", command.endswith("exits with 1")), run
                for line in shown:
                    assert wording(line) in wording(run.out), command
        return found

    return follow_page


def test_the_tutorial(follow, require, tmp_path, monkeypatch):
    require(shutil.which("git"), "git")
    monkeypatch.chdir(tmp_path)
    assert len(follow("tutorial")) > 10


@pytest.mark.parametrize("page", PAGES)
def test_a_page_in_the_demos_folder(page, follow, in_demo):
    follow(page)
