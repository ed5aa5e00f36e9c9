import copy
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from binrules.cli import main
from binrules.spec import from_dict
from tests.examples import CREDIT, EVERYTHING

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis would also draw the literals of whichever of our modules earlier tests have imported.
providers._get_local_constants = providers.Constants


@pytest.fixture
def credit_document():
    return copy.deepcopy(CREDIT)


@pytest.fixture
def credit():
    return from_dict(CREDIT)


@pytest.fixture
def everything():
    return from_dict(EVERYTHING)


@pytest.fixture(scope="session")
def require():
    """Skip a test whose engine, package or data is absent, except in the full CI run."""

    def check(present, what):
        if not present:
            stop = pytest.fail if os.environ.get("BINRULES_REQUIRE_ALL") else pytest.skip
            stop(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def shared_data(require):
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "the public data sets in ../shared/data")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(each) for each in arguments])
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run
