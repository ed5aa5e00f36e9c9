"""Writing files: streams, permissions, commands that run at once, and signals."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import binrules
from binrules.cleanup import scratch_folder
from binrules.cli.outputs import changing_spec
from binrules.files import replacing, write_text

BINRULES = [sys.executable, "-m", "binrules"]


@pytest.fixture
def card(here, credit):
    binrules.save(credit, "c.json")
    Path("rows.csv").write_text("age,housing\n30,own\n")
    return Path("c.json")


def mode(path):
    return Path(path).stat().st_mode & 0o7777


@pytest.mark.parametrize(
    ("name", "descriptor"),
    [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/5", 5), ("/proc/self/fd/5", 5), ("link", 1)],
)
def test_a_descriptor_is_appended_to(card, name, descriptor):
    Path("link").symlink_to("/dev/stdout")
    Path("log").write_text("earlier\n")
    line = f'"$@" score c.json rows.csv -o {name} {descriptor}>>log'
    subprocess.run(["sh", "-c", line, "sh", *BINRULES], check=True)
    assert Path("log").read_text().startswith("earlier\nscore")


@pytest.mark.parametrize("command", ["score c.json rows.csv", "compile c.json --to dts"])
def test_a_full_disk_is_named(card, command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*BINRULES, *command.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"Error: Can't write the output: No space left on device.\n"


@pytest.mark.parametrize("was", [0o600, 0o400, 0o640, 0o755, None])
def test_a_scratch_file_is_private_and_the_mode_is_kept(here, was):
    Path("plain").touch()
    if was:
        Path("out").touch()
        Path("out").chmod(was)
    with replacing("out"):
        (scratch,) = Path().glob(".*")
        assert mode(scratch) & 0o177 == 0
    assert (mode("out"), list(Path().glob(".*"))) == (was or mode("plain"), [])


def test_the_owner_and_group_are_kept(here, require):
    require(os.geteuid() == 0, "root")
    Path("out").touch()
    os.chown("out", 1234, 4321)
    write_text("out", "new")
    assert (Path("out").stat().st_uid, Path("out").stat().st_gid) == (1234, 4321)


@pytest.mark.parametrize(("groups", "kept"), [([4321], (4321, 0o660)), ([], (1234, 0o600))])
def test_a_group_that_cannot_be_kept_hands_on_no_rights(require, groups, kept):
    require(os.geteuid() == 0, "root")
    with scratch_folder() as folder:
        folder.chmod(0o777)
        (out := folder / "out").touch()
        out.chmod(0o660)
        os.chown(out, 0, 4321)
        program = f"""
import os
from binrules.files import write_text
os.chdir({str(folder)!r}); os.setgroups({groups}); os.setgid(1234); os.setuid(1234)
write_text("out", "new")
"""
        subprocess.run([sys.executable, "-c", program], check=True)
        assert (out.stat().st_gid, mode(out)) == kept


def test_the_longest_name_can_be_written(here):
    write_text("x" * 255, "new")
    assert Path("x" * 255).read_text() == "new"


def test_edits_at_once_all_land(card):
    cuts = [40, 45, 50, 55]
    commands = [[*BINRULES, "edit", "add-cut", card, "age", str(cut)] for cut in cuts]
    with ThreadPoolExecutor(len(cuts)) as pool:
        assert list(pool.map(subprocess.call, commands)) == [0] * len(cuts)
    assert {each.upto for each in binrules.load(card).features[0].bins} >= set(cuts)


def test_a_change_by_hand_during_a_command_is_not_lost(card):
    with changing_spec(card, None) as (spec, write):
        card.write_text("by hand")
        with pytest.raises(binrules.BinrulesError, match="changed by something else"):
            write(spec)
    assert card.read_text() == "by hand"


def stopped(program, number):
    """Run a program until it prints a line, signal it, and give its status and its errors."""
    start = (  # A background job inherits an ignored SIGINT, and one under nohup SIGHUP too.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
    )
    with subprocess.Popen(
        [sys.executable, "-u", "-c", start + program],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(Path.cwd())},
    ) as process:
        try:
            assert process.stdout.readline()
            time.sleep(
                0.3
            )  # For the signal to arrive inside the next call, though any time will do.
            process.send_signal(number)
            return process.wait(60), process.stderr.read()
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_leaves_no_scratch_and_the_old_file(here, number):
    Path("out").write_text("old")
    program = """
import time
from binrules.cleanup import scratch_folder
from binrules.files import replacing
with scratch_folder() as folder, replacing("out") as file:
    (folder / "spilled").touch()
    print("writing")
    time.sleep(100)
"""
    assert stopped(program, number)[0] == -number
    assert (list(Path().iterdir()), Path("out").read_text()) == ([Path("out")], "old")


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_the_hosts_handlers_are_as_they_were(card, credit, handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        binrules.save(credit, card)
        binrules.verify(credit, targets="python")
        with ThreadPoolExecutor() as pool:
            pool.submit(binrules.save, credit, card).result()
        assert signal.getsignal(signal.SIGTERM) == handler
    finally:
        signal.signal(signal.SIGTERM, before)


ENDLESS = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT MIN(i) FROM r"
WORK = {
    "duckdb": f"with open_database('duckdb://') as db: print(); db.query({ENDLESS!r})",
    "sqlite": f"with open_database('sqlite://') as db: print(); db.query({ENDLESS!r})",
    "threads": "list(map_columns(lambda _: (print(), time.sleep(1)), range(1000), 10**6))",
}


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, {130}), (signal.SIGTERM, {-15, 143})]
)
@pytest.mark.parametrize("work", WORK)
def test_a_command_stops_quietly_whatever_is_running(here, work, number, status):
    program = f"""
import sys, time
from binrules import cli
from binrules.cli import compiling
from binrules.data.database.connection import open_database
from binrules.parallel import map_columns
def run():
    {WORK[work]}
compiling.schema_command, sys.argv = run, ["binrules", "schema"]
cli.start()
"""
    found, errors = stopped(program, number)
    assert (found in status, errors) == (True, "")
