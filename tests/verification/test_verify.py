import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.errors import BinrulesError
from binrules.rules import lower
from binrules.spec import from_dict
from binrules.verification import probe_queries, verifying
from binrules.verification.runners import RUNNERS, json_config, pmml, programs
from tests.targets.cards import CLEANED

CREDIT = Path(__file__).parents[2] / "specs" / "credit.json"

MOVED, OPEN, NO_NAN = 25.000000000000004, 25.0, "nan"
FAULTS = [
    ("python", "x <= 25.0", "x <= 25.001", MOVED),
    ("python", "x <= 25.0", "x < 25.0", OPEN),
    ("python", "if x != x", "if False", NO_NAN),
    ("json", '"value": 25,', '"value": 25.001,', MOVED),
    ("json", '"<=", "value": 25,', '"<", "value": 25,', OPEN),
    ("sqlite", "<= 25", "<= 25.001", MOVED),
    ("sqlite", "<= 25", "< 25", OPEN),
    ("duckdb", "<= 25", "<= 25.001", MOVED),
    ("duckdb", "<= 25", "< 25", OPEN),
    ("duckdb", "isnan(", "false AND isnan(", NO_NAN),
    ("javascript", "x <= 25.0", "x < 25.0", OPEN),
    ("java", "if (Double.isNaN(x))", "if (false)", NO_NAN),
    ("pmml", '"lessOrEqual" value="25"', '"lessThan" value="25"', OPEN),
]


@pytest.fixture
def sabotage(monkeypatch):
    """Change the generated text on its way to the real runtime."""

    def apply(old, new):
        def spoilt(write):
            return lambda *arguments: write(*arguments).replace(old, new)

        for module in (json_config, programs, pmml):
            monkeypatch.setattr(module, "source", spoilt(module.source))
        monkeypatch.setattr(probe_queries, "select", spoilt(probe_queries.select))

    return apply


@pytest.mark.parametrize(("target", "old", "new", "value"), FAULTS)
def test_a_fault_is_caught(credit, sabotage, require, target, old, new, value):
    require(not RUNNERS[target].lacking(), RUNNERS[target].lacking())
    sabotage(old, new)
    result = binrules.verify(credit, targets=target)
    assert not result
    assert str(value) in [str(each.values["age"]) for each in result.comparisons[0].examples]


@pytest.mark.parametrize("target", ["sqlite", "duckdb"])
@pytest.mark.parametrize(("factor", "is_right"), [("1e0", True), ("(1 + 3e-16)", False)])
def test_whole_points_are_compared_to_the_last_bit(credit, sabotage, target, factor, is_right):
    sabotage('END AS "age_points"', f'END * {factor} AS "age_points"')
    assert binrules.verify(credit, targets=target).ok == is_right


CLEANING_FAULTS = {
    "doesn't trim": [
        ("python", '.strip(" ")', ""),
        ("json", '"trim": true', '"trim": false'),
        ("javascript", "trimmed(text(", "(text("),
        ("java", "trimmed(textOf(", "(textOf("),
        ("pmml", r"\x20*", ""),
    ],
    "trims tabs too": [
        ("python", '.strip(" ")', r'.strip(" \t")'),
        ("javascript", 'padding = " "', r'padding = " \t"'),
        ("java", 'trimmed(text, " ")', "text.trim()"),
        ("pmml", r"\A\x20*", r"\A\s*"),
    ],
    "trims one end": [
        ("python", '.strip(" ")', '.lstrip(" ")'),
        ("python", '.strip(" ")', '.rstrip(" ")'),
    ],
    "ignores a code": [
        ("python", " or x == -999.0", ""),
        ("python", "{0.0, 99.0}", "{0.0}"),
        ("json", "[-999, ", "["),
        ("javascript", " || x === -999.0", ""),
        ("java", " || x == 9.0", ""),
        ("pmml", ">-999<", ">-9999<"),
        ("pmml", 'equal" value="9"', 'equal" value="99"'),
    ],
    "ignores the empty text": [
        ("python", '{"", "?"}', '{"?"}'),
        ("json", '["", "?"]', '["?"]'),
        ("javascript", '["", "?"]', '["?"]'),
        ("java", 'setOf("", "?")', 'setOf("?")'),
        ("pmml", 'operator="equal" value=""', 'operator="equal" value="?"'),
    ],
    "reads a word as 0": [
        ("python", "in missing:\n                return math.nan", "in missing: return 0.0"),
        (
            "javascript",
            "|| missing.includes(word)) return NaN",
            "|| missing.includes(word)) return 0",
        ),
    ],
}


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        pytest.param(*fault, id=f"{fault[0]} {kind}")
        for kind, faults in CLEANING_FAULTS.items()
        for fault in faults
    ],
)
def test_a_fault_in_cleaning_is_caught(sabotage, require, target, old, new):
    require(not RUNNERS[target].lacking(), RUNNERS[target].lacking())
    sabotage(old, new)
    assert not binrules.verify(from_dict(CLEANED), targets=target)


def test_a_cleaned_card_passes_on_every_runtime_that_is_present():
    assert binrules.verify(from_dict(CLEANED)).ok


def test_a_mismatch_is_printed_and_exits_1(cli, sabotage):
    sabotage("x <= 25.0", "x < 25.0")
    run = cli("verify", CREDIT, "--target", "python")
    assert run.status == 1
    assert (
        "Mismatch in age at age = 25.0:\n  age_bin is 0 in the library and 1 in python" in run.out
    )


def test_mismatches_as_json(cli, sabotage):
    sabotage("if x != x", "if False")
    run = cli("verify", CREDIT, "--target", "python", "--json")
    report = json.loads(run.out)
    assert (run.status, report["ok"]) == (1, False)
    assert {"age": "nan"} in [each["values"] for each in report["comparisons"][0]["examples"]]


def test_every_construct_on_every_runtime_that_is_present(everything):
    result = binrules.verify(everything)
    assert result.ok
    assert len(result.comparisons) + len(result.skipped) == len(RUNNERS)
    assert {"python", "json", "sql"} <= {each.target for each in result.comparisons}


@pytest.mark.parametrize(("age", "converted"), [("40", ()), ("NA", ()), ('"$1,040"', ("age",))])
def test_numbers_that_only_the_reader_understands_are_named(credit, tmp_path, age, converted):
    (tmp_path / "rows.csv").write_text(f"age,housing\n30.5,own\n{age},rent\n")
    result = binrules.verify(credit, tmp_path / "rows.csv", targets="python")
    assert result.ok
    assert result.converted == converted
    assert ("given 'age' as plain numbers" in " ".join(result.summary())) == bool(converted)


def test_rows_of_data_are_all_run_in_batches(credit, sabotage, monkeypatch):
    monkeypatch.setattr(verifying, "_MOST_CELLS_PER_BATCH", 40)
    data = pd.DataFrame({"age": [None, *range(100, 134)], "housing": ["own"] * 34 + [None]})
    result = binrules.verify(credit, data)
    assert result.ok
    assert {each.rows for each in result.comparisons} == {result.probes + 35}

    sabotage("x == -999.0", "x in (-999.0, 133.0)")
    assert binrules.verify(credit, targets="python").ok
    (comparison,) = binrules.verify(credit, data, targets="python").comparisons
    assert (comparison.mismatched_rows, comparison.examples[0].values) == (1, {"age": 133})


def test_another_process_takes_only_the_first_rows_unless_named(
    credit, sabotage, monkeypatch, require
):
    require(not RUNNERS["javascript"].lacking(), "node")
    monkeypatch.setattr(verifying, "_ROWS_FOR_OTHER_PROCESSES", 3)
    sabotage("x === -999.0", "x === -999.0 || x > 100 && x < 200")
    data = pd.DataFrame({"age": [1, 2, 103, 104, 105], "housing": "own"})

    def extra_rows_and_mismatches(result):
        found = {each.target: each for each in result.comparisons}
        return found["javascript"].rows - result.probes, found["javascript"].mismatched_rows

    assert extra_rows_and_mismatches(binrules.verify(credit, data)) == (3, 1)
    assert extra_rows_and_mismatches(binrules.verify(credit, data, targets="javascript")) == (5, 3)


@pytest.mark.parametrize(
    ("target", "old", "new", "message"),
    [
        ("java", "x <= 25.0", "x <=", "javac failed.*\nScorecard.java"),
        ("java", 'row, "age"', 'row, "aeg"', "java failed.*\n.*no column"),
        ("javascript", "x <= 25.0", "x <=", "(?s)node failed.*SyntaxError"),
    ],
)
def test_a_program_that_fails_says_why(credit, sabotage, require, target, old, new, message):
    require(not RUNNERS[target].lacking(), RUNNERS[target].lacking())
    sabotage(old, new)
    data = pd.DataFrame({"age": range(10_000), "housing": "own"})  # More than a pipe holds.
    with pytest.raises(BinrulesError, match=message):
        binrules.verify(credit, data, targets=target)


def test_more_columns_than_sqlite_holds_are_refused():
    bins = {"kind": "numeric", "bins": [{"upto": 0}, {}], "missing": {"as_bin": 0}}
    features = [{"name": f"x{at}"} | bins for at in range(2_000)]
    with pytest.raises(BinrulesError, match="2,001 columns, and SQLite allows 2,000"):
        binrules.verify(
            from_dict({"format": 1, "name": "n", "features": features}), targets="sqlite"
        )


def test_a_target_that_refuses_the_spec_is_skipped_unless_named(credit_document):
    credit_document["features"][1]["name"] = "AGE"
    spec = from_dict(credit_document)
    assert "duckdb" in binrules.verify(spec).skipped
    with pytest.raises(BinrulesError, match="AGE"):
        binrules.verify(spec, targets="duckdb")


def test_bad_requests(credit, cli):
    with pytest.raises(BinrulesError, match="Did you mean 'python'"):
        binrules.verify(credit, targets="pyton")
    run = cli("verify", CREDIT, "--table", "loans")
    assert (run.status, "--db" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return _evaluate(row)[1]", "return 0"),
        ("return _band(score(row))", "return ''"),
        ("return _probability(score(row))", "return 2"),
        ("return _reasons(_evaluate(row)[0])", "return []"),
        ("name: outcome[0]", "name: 0"),
        ("name: outcome[2]", "name: 0"),
    ],
)
def test_each_public_python_function_is_run(everything, sabotage, old, new):
    sabotage(old, new)
    assert not binrules.verify(everything, targets="python")


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        ("python", '"score": total', '"score": 0'),
        ("python", '"probability": _probability(total)', '"probability": 2'),
        ("python", '"reasons": _reasons(outcomes)', '"reasons": []'),
        ("python", '"bin": each[0]', '"bin": 0'),
        ("python", '"woe": each[2]', '"woe": 0'),
        ("javascript", "=> outcome),", "=> ({ ...outcome, bin: 0 })),"),
        ("javascript", "=> outcome),", "=> ({ ...outcome, woe: 0 })),"),
        ("javascript", "=> outcome.bin", "=> 0"),
        ("javascript", "=> outcome.woe", "=> 0"),
    ],
)
def test_one_function_cannot_cover_for_another(everything, sabotage, require, target, old, new):
    require(not RUNNERS[target].lacking(), RUNNERS[target].lacking())
    sabotage(old, new)
    assert not binrules.verify(everything, targets=target)


@pytest.mark.skipif(os.name == "nt", reason="The stand-ins are shell scripts.")
def test_a_java_that_only_asks_to_be_installed_is_skipped(tmp_path):
    for name in ("java", "javac"):
        (tmp_path / name).write_text("#!/bin/sh\necho Unable to locate a Java Runtime.; exit 1\n")
        (tmp_path / name).chmod(0o755)
    command = [sys.executable, "-c", "from binrules.cli import main; main()", "verify", CREDIT]
    done = subprocess.run(command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True)
    assert done.returncode == 0
    assert b"Skipped java: needs java" in done.stdout
    assert b"Skipped pmml: needs java" in done.stdout


def test_two_reasons_of_one_rank_are_caught(everything, monkeypatch):
    """A reader may put either first."""
    config = binrules.compile(everything, "json")
    tied = config.replace('"reason_rank": 27}', '"reason_rank": 26}')
    monkeypatch.setattr(json_config, "source", lambda *_: tied)
    assert not binrules.verify(everything, targets="json")


def test_a_config_with_too_few_reasons_is_a_mismatch(everything, sabotage):
    sabotage('"reason_count": 3', '"reason_count": 2')
    (comparison,) = binrules.verify(everything, targets="json").comparisons
    assert {(each.output, each.target) for each in comparison.examples} == {("reason_3", None)}


INTERRUPTED = """
import os, signal, sys, threading, binrules
from binrules.verification.runners import programs, pmml
from binrules.verification import probe_queries

signal.signal(signal.SIGINT, signal.default_int_handler)
{setup}
try:
    binrules.verify(binrules.load(sys.argv[1]), targets=sys.argv[2])
except KeyboardInterrupt:
    print("stopped")
"""
ENDLESS = """
from binrules.verification import verifying

run, source = verifying._Proof.run, programs.source
programs.source = lambda *a: source(*a).replace("bins(row) {", "bins(row) { for (;;);")
probe_queries.select = lambda _: (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
)

def interrupted(*arguments):
    threading.Timer(0.5, signal.pthread_kill, [threading.main_thread().ident, 2]).start()
    run(*arguments)

verifying._Proof.run = interrupted
"""
# A terminal sends Ctrl-C to Java as well.
WITH_JAVA = """
import time

answers = pmml.Pmml.answers

def interrupted(self):
    os.killpg(0, signal.SIGINT)
    time.sleep(1)
    return answers(self)

pmml.Pmml.answers = interrupted
"""


@pytest.mark.skipif(os.name == "nt", reason="It sends POSIX signals.")
@pytest.mark.parametrize("target", ["sqlite", "duckdb", "javascript", "pmml"])
def test_ctrl_c_stops_a_busy_runtime_quietly(require, tmp_path, target):
    require(not RUNNERS[target].lacking(), RUNNERS[target].lacking())
    program = INTERRUPTED.format(setup=WITH_JAVA if target == "pmml" else ENDLESS)
    run = subprocess.run(
        [sys.executable, "-c", program, CREDIT, target],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=60,
        start_new_session=True,
    )
    assert (run.stdout, run.stderr, list(tmp_path.iterdir())) == ("stopped\n", "", [])


@pytest.fixture(scope="module")
def applications():
    random = np.random.default_rng(3)
    rows = 3_000
    opened = pd.Timestamp("2024-03-31") - pd.to_timedelta(random.integers(0, 1_500, rows), "D")
    frame = pd.DataFrame({"opened": opened.where(random.random(rows) > 0.05)})
    frame["owner"] = random.choice(["yes", "no"], rows)
    frame["housing"] = random.choice(["own", "rent"], rows)
    return frame.assign(bad=random.random(rows) < np.where(frame["housing"] == "own", 0.1, 0.4))


@pytest.fixture(scope="module")
def segmented(applications):
    return binrules.fit(
        applications,
        "bad",
        derived={"months": "months_between(opened, date '2024-03-31')"},
        exclude=["owner"],
        policy=[{"when": "owner = 'no' and months < 3", "decision": "refer", "code": "P1"}],
        segments=[{"name": "new", "when": "months < 24"}, {"name": "old"}],
    )


@pytest.mark.parametrize("form", [None, "%Y-%m-%d", "%d/%m/%Y"])
def test_dates_in_data_reach_every_target(applications, segmented, form, tmp_path):
    data = applications
    if form:
        applications.to_csv(tmp_path / "rows.csv", index=False, date_format=form)
        data = binrules.DataFile(tmp_path / "rows.csv", date_format=form)
    result = binrules.verify(segmented, data, targets="python,json")
    assert (result.ok, result.data_rows) == (True, len(applications))


def test_a_feed_that_one_segment_spells_otherwise_fails(applications, segmented):
    is_new = binrules.score(segmented, applications, emit="segment") == "new"
    housing = applications["housing"].mask(is_new, applications["housing"].str.upper())
    result = binrules.verify(segmented, applications.assign(housing=housing), targets="python")
    (sentence,) = result.unrecognised
    assert "'housing': 100% of the values in the segment 'new' of the data" in sentence


def test_a_text_that_only_a_rule_names_may_be_loaded_as_a_boolean(segmented):
    (owner,) = (each for each in lower(segmented).inputs if each.name == "owner")
    assert owner.truths == ((), ("no",))
