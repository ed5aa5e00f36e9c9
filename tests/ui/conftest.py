import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from lxml import html

import binrules
from binrules.data.synthetic import loans
from binrules.ui import serve

ROWS = loans(6_000, 2025)
FEATURES = ["age", "income", "utilisation", "months_on_file", "purpose"]
OPTIONS = {"features": FEATURES, "force": FEATURES, "test_share": 0.25, "max_bins": 5}


class Tab:
    """The editor as one page sees it, over HTTP."""

    def __init__(self, url):
        closing = {"connection": "close"}
        self.http = httpx.Client(base_url=url, headers=closing, trust_env=False, timeout=120)
        self.revision = None

    def read(self, response):
        assert response.status_code == 200, response.text
        page = html.fromstring(response.text)
        self.revision = page.get("data-revision", self.revision)
        return page

    def show(self, route="screen", **place):
        page = self.read(self.http.get(route, params=place))
        assert not page.xpath("//*[@id='problem']"), page.text_content()
        return page

    def columns(self, **place):
        page = self.show(**place)
        while page.xpath("//main[@data-pending != '0']"):
            page = self.show("survey", **place)
        return {row[1].split()[0]: row for row in cells(page)}

    def ask(self, verb, **fields):
        if self.revision is None:
            self.show(view="history")
        body = {"verb": verb, "revision": self.revision, **fields}
        return self.http.post("act", params={"view": "history"}, json=body)

    def act(self, verb, **fields):
        return self.read(self.ask(verb, **fields))

    def edit(self, action, feature, *values, **flags):
        operation = {"action": action, "feature": feature, "values": [*map(str, values)], **flags}
        return self.act("edit", operation=operation)

    def table(self, feature, **place):
        return cells(self.show(view="feature", feature=feature, **place))

    def commands(self):
        text = self.show(view="save").get_element_by_id("commands").text
        return [shlex.split(line)[1:] for line in text.splitlines()]


def cells(page):
    rows = page.xpath("//table[contains(@class, 'bins') or @class='list']/tbody/tr")
    return [[" ".join(cell.text_content().split()) for cell in row] for row in rows]


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    ROWS.to_csv(folder / "loans.csv", index=False)
    policy = [{"when": "utilisation > 0.9", "decision": "decline", "code": "P1"}]
    codes = {"months_on_file": {"special": {"no file": [-999]}}}
    spec = binrules.fit(folder / "loans.csv", "bad", **OPTIONS, policy=policy, overrides=codes)
    binrules.save(spec, folder / "card.json")
    return folder


@pytest.fixture
def project(fitted, tmp_path, monkeypatch):
    """The spec card.json and its loans.csv, in the current folder."""
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "project"))
    return Path("card.json")


@pytest.fixture
def start(project):
    """Start editors, which are stopped after the test."""
    with ExitStack() as servers:
        yield lambda data="loans.csv", **more: servers.enter_context(serve(project, data, **more))


@pytest.fixture
def tab(start):
    return Tab(start().url)
