"""The README's examples run as written, and the docs' links lead somewhere."""

import re
import shlex
from pathlib import Path
from textwrap import indent

import pytest

import binrules

ROOT = Path(__file__).parents[1]


def block(language):
    """All of the README's examples in this language, in their order."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", readme, re.DOTALL))


def test_the_spec_becomes_the_sql(credit):
    assert indent(block("json"), " " * 6) in (ROOT / "specs" / "credit.json").read_text()
    assert indent(block("sql"), " " * 4) in binrules.compile(credit, "sql", dialect="duckdb")


def test_the_demo_and_the_examples(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("demo").status == 0
    monkeypatch.chdir("binrules-demo")
    example = ROOT / "specs" / "loans"
    assert Path("recipe.toml").read_text() == (example / "recipe.toml").read_text()
    assert cli("diff", "loans.json", example / "loans.json").status == 0

    for line in block("sh").splitlines():
        _, command, *arguments = shlex.split(line, comments=True)
        assert cli(command, *arguments).status == line.endswith("exits with 1"), line
        if command == "fit":
            from_command = binrules.load("card.json")
    exec(block("python"), {})
    assert binrules.fingerprint(binrules.load("card.json")) == binrules.fingerprint(from_command)


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
