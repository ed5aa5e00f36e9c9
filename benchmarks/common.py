"""The table, the clock and the report that all benchmarks share. Peers import this too."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
PEERS = Path(os.environ.get("BINRULES_PEERS", ROOT / ".venv-peers"))
RELEASED = os.environ.get("BINRULES_RELEASED")  # A folder with the source of 0.2.0.


def numeric_table(rows: int, features: int = 20, seed: int = 0) -> pd.DataFrame:
    """Log-normal, whole, 10% missing and two-decimal columns x0, x1..., and the target `bad`."""
    random = np.random.default_rng(seed)
    risk = np.full(rows, -2.0)
    columns = {}
    for position in range(features):
        cause = random.normal(size=rows)
        risk += cause * (0.45 if position % 2 else -0.25) * min(1, (20 / features) ** 0.5)
        if position % 4 == 0:
            values = np.exp(8 + cause)
        elif position % 4 == 1:
            values = np.rint(45 + 12 * cause)
        elif position % 4 == 2:
            values = np.where(random.random(rows) < 0.1, np.nan, cause)
        else:
            values = np.round(50 + 15 * cause, 2)
        columns[f"x{position}"] = values
    bad = random.random(rows) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame(columns | {"bad": bad.astype(np.int64)})


def with_interactions(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a tenth more rows bad wherever both columns of one of four couples are high."""
    high = frame[[f"x{at}" for at in range(8)]].pipe(lambda each: each > each.median()).to_numpy()
    chance = 1 - 0.9 ** (high[:, ::2] & high[:, 1::2]).sum(axis=1)
    return frame.assign(bad=frame["bad"] | (np.random.default_rng(1).random(len(frame)) < chance))


def best_time(job: Callable[[], Any], repeats: int = 5, budget: float = 5.0) -> float:
    """The shortest of `repeats` runs in seconds, or of as many as start within `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def process_time(*arguments: object, repeats: int = 9) -> float:
    """Of `python ARGUMENTS`, start-up included. Exit status 1 is a finding, not a failure."""

    def run() -> None:
        done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True)
        assert done.returncode == 0 or not done.stderr, done.stderr.decode()

    return best_time(run, repeats)


def time_in(source: str | Path, setup: str, job: str, repeats: int = 5) -> float:
    """The `best_time` of an expression, in a new process, with the binrules in this folder."""
    program = (
        "import binrules; from benchmarks.common import best_time, numeric_table; "
        f"{setup}; print(best_time(lambda: {job}, {repeats}))"
    )
    paths = {"PYTHONPATH": os.pathsep.join([str(source), str(ROOT)])}
    command = [sys.executable, "-Wignore", "-Pc", program]
    return float(subprocess.check_output(command, env=os.environ | paths))


def in_peer(peer: str, job: str, *arguments: Any) -> Any:
    """Call `job` ("module.function" under benchmarks/peers) in the peer's environment.

    Arguments and the result travel as JSON. The job asserts that the peer's result is real.
    """
    python = PEERS / peer / "bin" / "python"
    if not python.exists():
        sys.exit(f"{python} is missing. python -m benchmarks.run installs the peers.")
    module, function = job.split(".")
    program = (
        f"import json, sys; from benchmarks.peers.{module} import {function} as job; "
        "print('\\n' + json.dumps(job(*json.loads(sys.argv[1]))))"
    )
    with tempfile.TemporaryDirectory() as home:  # hscredit writes a font into the home folder.
        done = subprocess.run(
            [python, "-c", program, json.dumps(arguments)],
            cwd=ROOT,
            env=os.environ | {"HOME": home},
            capture_output=True,
            text=True,
        )
    if done.returncode:
        sys.exit(f"{peer} failed at {job}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def report(job: str, ours: float, other: str, theirs: float, goal: float | None = None) -> None:
    """One Markdown row. The ratio is their time over ours, and `goal` is the least wanted."""
    verdict = "" if goal is None else f"{goal:.3g}×, {'met' if theirs / ours >= goal else 'MISSED'}"
    cells = [job, _duration(ours), other, _duration(theirs), f"{theirs / ours:.2f}×", verdict]
    print("| " + " | ".join(cells) + " |", flush=True)


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"
