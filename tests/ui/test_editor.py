"""The editor's server: what it shows, what it saves, and whom it answers."""

import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from lxml import html
from scipy.stats import binomtest

import binrules
from binrules import BinrulesError
from binrules.measures import stats
from binrules.rules import lower
from binrules.spec import to_dict
from tests.ui.conftest import OPTIONS, ROWS, Tab, cells

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")


def cuts(name, spec="card.json"):
    return [each.upto for each in binrules.load(spec).feature(name).bins[:-1]]


def log(spec="card.json"):
    return [(each.action, each.feature, each.why) for each in binrules.load(spec).edits]


def figures(rows):
    return sorted(row[2:-1] for row in rows if row[2])


def assert_saved_as_by_commands(tab, cli, url=None):
    spec = Path("card.json")
    before, commands = spec.read_bytes(), tab.commands()
    tab.act("save")
    saved = spec.read_bytes()
    assert saved != before
    assert cli("check", spec).status == 0
    spec.write_bytes(before)
    for command in commands:
        done = cli(*(url if each == "URL" else each for each in command))
        assert done.status == 0, (command, done.err)
    assert spec.read_bytes() == saved


def test_every_kind_of_edit_saves_what_the_command_line_does(tab, cli):
    tab.edit("move-cut", "income", cuts("income")[0], cuts("income")[0] + 0.5, why="--it's policy")
    tab.edit("add-cut", "age", "４４.5")
    tab.edit("remove-cut", "utilisation", cuts("utilisation")[0])
    tab.edit("merge", "utilisation", 0, 1)
    tab.edit("regroup", "purpose", "car", "debt", to="own")
    tab.edit("regroup", "purpose", "-odd", to="0")
    tab.edit("missing", "income", "neutral")
    tab.edit("other", "purpose", 0)
    tab.edit("special", "age", 18, name="just of age")
    tab.edit("special", "months_on_file", -999, to="0")
    tab.edit("pin", "age", -7, bin="0")
    tab.edit("pin", "age", -9, value="18")
    tab.edit("unpin", "age", bin="0")
    tab.edit("pattern", "utilisation", "falling")
    tab.edit("rebin", "months_on_file", settings={"method": "chimerge", "min_share": "0.1"})
    tab.edit("add", "housing")
    tab.edit("add", "late rate", formula="late_payments / age")
    tab.edit("drop", "late rate")
    tab.edit("add", "late rate", settings={"max_bins": "2"})
    tab.act("reason", step=1, why="A product boundary")
    assert_saved_as_by_commands(tab, cli)
    assert len(log()) == 19
    assert log()[:2] == [
        ("move-cut", "income", "--it's policy"),
        ("add-cut", "age", "A product boundary"),
    ]
    assert sorted(each.name for each in Path().iterdir()) == ["card.json", "loans.csv"]


def segmented():
    segments = [{"name": "young", "when": "age < 35"}, {"name": "others"}]
    return binrules.fit("loans.csv", "bad", **OPTIONS, segments=segments), {}


def weighted():
    ROWS.assign(weight=1 + ROWS.age % 3 / 2).to_csv("loans.csv", index=False, sep=";", decimal=",")
    data = binrules.DataFile("loans.csv", separator=";", decimal=",")
    return binrules.fit(data, "bad", **OPTIONS, weight="weight", points="joint"), {"data": data}


def of_losses():
    ROWS.assign(bad=(ROWS.bad + ROWS.utilisation.clip(0, 1)) / 2).to_csv("loans.csv", index=False)
    return binrules.fit("loans.csv", "bad", **OPTIONS, target_kind="fraction"), {}


def with_rejects():
    is_rejected = ROWS.late_payments > 1
    ROWS[~is_rejected].to_csv("loans.csv", index=False)
    ROWS[is_rejected].drop(columns="bad").to_csv("rejects.csv", index=False)
    more = {"rejects": "rejects.csv"}
    return binrules.fit("loans.csv", "bad", **OPTIONS, **more), more


def calibrated():
    return binrules.calibrate("card.json", "loans.csv", rate=0.05).spec, {}


def with_test_data():
    ROWS[:4_000].to_csv("loans.csv", index=False)
    ROWS[4_000:].to_csv("test.csv", index=False)
    options = OPTIONS | {"test_share": None, "stable_by": "opened"}
    return binrules.fit("loans.csv", "bad", **options, test="test.csv"), {"test": "test.csv"}


def only_bins():
    return binrules.fit_bins("loans.csv", "bad", features=OPTIONS["features"]), {}


def written_by_hand():
    income = {"name": "income", "kind": "numeric", "missing": {"points": 0}}
    income["bins"] = [{"below": 30_000, "points": -10}, {"points": 10}]
    document = {"format": 2, "name": "old", "base_points": 500, "features": [income]}
    return binrules.spec.from_dict(document), {"target": "bad"}


def in_a_database():
    with sqlite3.connect("loans.db") as db:
        ROWS.to_sql("loans", db, index=False)
    db.close()
    table = binrules.DatabaseTable("sqlite:///loans.db", "loans")
    return binrules.fit(table, "bad", **OPTIONS), {"data": table}


@pytest.mark.parametrize(
    "kind",
    [
        *(segmented, weighted, of_losses, with_rejects, calibrated),
        *(with_test_data, only_bins, written_by_hand, in_a_database),
    ],
)
def test_each_kind_of_card_is_shown_dragged_and_saved(kind, project, start, cli):
    spec, more = kind()
    binrules.save(spec, project)
    tab = Tab(start(**more).url)
    own = {"segment": "others"} if spec.segments else {}
    assert float(tab.columns(**own)["housing"][4]) > 0
    assert tab.table("housing", over="by:opened", **own)

    place = {"view": "feature", "feature": "income", "over": "holdout", **own}
    page = tab.show(**place)
    cut = float(page.get_element_by_id("cut-0").get("data-cut"))
    stops = json.loads(page.get_element_by_id("plot").get("data-stops"))
    to = min(each for each, *_ in stops if each > cut)
    move = {"action": "move-cut", "feature": "income", "values": [str(cut), str(to)], **own}
    dragged = cells(html.fromstring(tab.http.post("preview", params=place, json=move).text))
    assert dragged != cells(page)
    tab.act("edit", operation=move)
    for shown, counted in zip(dragged, cells(tab.show(**place)), strict=True):
        assert shown[:-1] == counted[:-1]
        assert float(shown[-1]) == pytest.approx(float(counted[-1]), abs=4)

    tab.edit("add", "housing", **own)
    place = {"view": "feature", "feature": "housing", **own}
    standing = [row[1] for row in cells(tab.show(**place))]
    move = {"action": "regroup", "feature": "housing", "values": ["own"], "to": "own", **own}
    dragged = cells(html.fromstring(tab.http.post("preview", params=place, json=move).text))
    tab.act("edit", operation=move)
    assert [row[1] for row in dragged] == standing  # No row moves under the pointer.
    assert figures(dragged) == figures(cells(tab.show(**place)))
    tab.edit("rebin", "housing", settings={"max_bins": 2}, **own)
    code = tab.show(view="card", feature="housing", **own).get_element_by_id("source").text
    assert '"housing"' in code
    assert '"income"' not in code
    assert_saved_as_by_commands(tab, cli, "sqlite:///loans.db")


def test_a_pair_is_shown_taken_out_and_put_back(project, start, cli):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"a": random.random(8_000), "b": random.random(8_000)}).round(2)
    risk = 0.1 + 0.1 * rows.a + 0.1 * rows.b + 0.5 * ((rows.a > 0.5) & (rows.b > 0.5))
    rows["bad"] = (random.random(8_000) < risk) * 1
    binrules.save(spec := binrules.fit(rows, "bad", pairs=1), project)
    (pair,) = (each.name for each in spec.features if each.is_pair)
    rows.to_csv("loans.csv", index=False)
    tab = Tab(start().url)
    assert len(tab.columns()) >= 2
    assert "is a pair" in tab.show(view="feature", feature=pair).text_content()
    assert "CASE" in tab.show(view="card", feature=pair).get_element_by_id("source").text
    tab.edit("drop", pair)
    tab.act("save")
    assert [each.name for each in binrules.load(project).features] == ["a", "b"]
    assert tab.columns()[pair][1].startswith(f"{pair} pair")
    assert tab.show(view="feature", feature=pair).get_element_by_id("put-back") is not None
    tab.edit("add", pair)
    assert_saved_as_by_commands(tab, cli)
    assert lower(binrules.load(project)).fingerprint == lower(spec).fingerprint
    assert not binrules.load(project).evidence.dropped


def test_points_that_were_saved_without_a_refit_stay_so(tab, cli):
    before = binrules.load("card.json").feature("income").all_points()
    tab.act("refit", refits=False)
    tab.edit("drop", "age")
    assert_saved_as_by_commands(tab, cli)
    assert binrules.load("card.json").feature("income").all_points() == before
    assert "card.json is up to date" in tab.show(view="save").text_content()


def test_a_warning_names_no_flag(tab):
    tab.act("refit", refits=False)
    tab.edit("add-cut", "age", 44.5)
    shown = tab.show(view="card").get_element_by_id("card-warnings").text_content()
    assert "The points of 'age' were kept, not refitted." in shown
    assert "--" not in shown


def test_numbers_are_binned_again_as_categories(tab, cli):
    tab.edit("add", "late_payments")
    tab.edit("rebin", "late_payments", settings={"kind": "categorical"})
    tab.edit("regroup", "late_payments", 0, 2)
    assert_saved_as_by_commands(tab, cli)
    assert (0, 2) in [each.values for each in binrules.load("card.json").features[-1].bins]


def test_more_than_two_classes_are_refused_by_name(project, start):
    binrules.save(
        binrules.fit_bins("loans.csv", "housing", features=["age"], method="tree"), project
    )
    with pytest.raises(BinrulesError, match="has 4 classes"):
        start()


def test_the_fine_classes_hold_every_training_row_and_the_stops_are_round(tab):
    rows = binrules.load("card.json").training.rows
    for name in ("income", "months_on_file", "purpose", "late_payments"):
        titles = tab.show(view="feature", feature=name).xpath("//*[@class='tips']/span/@title")
        sizes = [int(re.search(r": ([\d,]+) rows", e)[1].replace(",", "")) for e in titles]
        assert sum(sizes) == rows
        assert min(sizes) >= 5
    plot = tab.show(view="feature", feature="income").get_element_by_id("plot")
    assert {each % 100 for each, *_ in json.loads(plot.get("data-stops"))} == {0}


def test_the_intervals_are_wilsons():
    counts = np.array([[90.0, 10], [7, 0], [0, 3]])
    expected = [binomtest(int(b), int(g + b)).proportion_ci(method="wilson") for g, b in counts]
    np.testing.assert_allclose(np.transpose(stats.rate_intervals(counts)), expected, atol=1e-12)
    np.testing.assert_allclose(stats.rate_intervals(7 * counts, 7), stats.rate_intervals(counts))


def test_the_cut_off_agrees_with_the_cutoff_command(tab):
    saved = binrules.load("card.json")
    tab.edit("drop", "income")
    page = tab.show("cutoff", cutoff=550)
    tab.act("save")
    before, after = (
        next(e for e in binrules.cutoff(spec, "loans.csv").cutoffs if e.cutoff == 550)
        for spec in (saved, "card.json")
    )
    assert page.get_element_by_id("approval-rate").text == f"{after.approval_rate:.1%}"
    assert page.get_element_by_id("event-rate").text == f"{after.event_rate:.2%}"
    swap_in, swap_out = map(int, page.xpath("//*[@id='swaps']/tbody/tr/td[1]/text()"))
    assert min(swap_in, swap_out) > 0
    assert swap_in - swap_out == after.approved - before.approved


def test_the_columns_are_searched_and_sorted(tab):
    every = tab.columns(sort="iv")
    assert every.keys() == {*ROWS} - {"bad"}
    ivs = [float(row[4]) for row in every.values() if row[4]]
    assert ivs == sorted(ivs, reverse=True)
    assert "identifier" in every["id"][1]
    assert list(tab.columns(search="ON", sort="-name")) == ["utilisation", "months_on_file"]


def test_many_categories_are_folded_until_they_are_asked_for(project, start):
    rows = ROWS.assign(shop=[f"shop {at % 60}" for at in range(len(ROWS))])
    groups = [[f"shop {at}" for at in range(first, 60, 2)] for first in (0, 1)]
    binrules.save(
        binrules.fit_bins(rows, "bad", features=["shop"], groups={"shop": groups}), project
    )
    tab = Tab(start(rows).url)

    def shown(**place):
        return [row[1].count("shop") for row in tab.table("shop", **place)[:2]]

    assert shown() == [2, 2]
    assert shown(unfolded="1") == [2, 30]
    assert shown(search="shop 4") == [6, 5]


def test_no_row_and_no_rare_category_reaches_the_page(project, start):
    rows = ROWS.assign(email=[f"person{at % 150}@example.org" for at in range(len(ROWS))])
    rows.loc[:2, "purpose"] = "a secret"
    rows["mixed"] = ROWS.age.astype(object).mask(ROWS.index < 3, "a secret")
    tab = Tab(start(rows).url)
    assert "holds numbers, but also" in tab.columns()["mixed"][1]
    pages = [tab.show(view="feature", feature=name) for name in ("id", "email", "purpose")]
    pages += [tab.show(view="feature", feature="purpose", search="secre")]
    pages += [tab.read(tab.http.get("screen", params={"view": "feature", "feature": "mixed"}))]
    pages += [tab.show(), tab.show(view="card"), tab.show(view="save")]
    for page in pages:
        assert not re.search(r"2025-\d{5}|example\.org|a secret", html.tostring(page).decode())


def test_no_message_quotes_a_cell(project, start, cli):
    count = np.arange(len(ROWS))
    odd = {
        "unclear": [f"{each % 9 + 1}.777" for each in count],
        "lists": np.where(count % 2, "1,2", "3"),
        "zeros": [f"0777{each % 7}" for each in count],
        "twins": np.select([count == 0, count == 1], ["Dr 777", "dr 777"], ROWS.housing),
        "days": np.where(count == 0, "777", ROWS.opened.astype(str)),
    }
    rows = ROWS[["late_payments", "opened", "bad"]].assign(**odd)
    rows.to_csv("loans.csv", index=False, sep="\t")
    binrules.save(binrules.fit("loans.csv", "bad", features=["late_payments"]), project)
    tab = Tab(start().url)
    said = [row[1] for row in tab.columns().values()]
    for name in odd:
        answer = tab.ask("edit", operation={"action": "add", "feature": name})
        said += (
            tab.read(answer).xpath("//*[@id='notices']/p/text()")
            if answer.is_success
            else [answer.text]
        )
    said.append(tab.http.get("formula", params={"formula": "days_between(opened, days)"}).text)
    for cause in ("decimal mark", "leading zero", "two spellings", "must be dates"):
        assert cause in " ".join(said)
    assert "777" not in " ".join(said)
    assert_saved_as_by_commands(tab, cli)


def test_a_databases_own_words_stay_out_of_the_page(project, start):
    duckdb.execute(
        "ATTACH 'loans.duckdb' AS own; CREATE TABLE own.loans AS FROM 'loans.csv'; DETACH own"
    )
    binrules.save(binrules.fit(ROWS, "bad", features=["income"]), project)
    query = "SELECT *, CAST(id AS INTEGER) AS broken FROM loans"
    table = binrules.DatabaseTable("duckdb:///loans.duckdb", query=query)
    refusal = Tab(start(table).url).ask("edit", operation={"action": "add", "feature": "broken"})
    assert "ConversionException" in refusal.text
    assert "2025-" not in refusal.text


def test_a_failing_gate_stops_a_save_until_it_is_accepted(project, start):
    document = to_dict(binrules.load(project)) | {"gates": {"min_share": 0.01}}
    binrules.save(binrules.spec.from_dict(document), project)
    tab = Tab(start().url)
    tab.edit("add-cut", "age", 5)
    assert "gate min_share" in tab.show(view="feature", feature="age").text_content()
    assert tab.ask("save").status_code == 422
    assert not log()
    tab.act("save", despite_problems=True)
    assert 5 in cuts("age")


def test_a_refused_edit_says_why_and_leaves_the_work(tab):
    tab.edit("add-cut", "age", 44.5)
    for operation, words in [
        ({"action": "add-cut", "values": ["soon"]}, "needs a finite number"),
        ({"action": "move-cut", "values": ["44.5"]}, "Type a number"),
        ({"action": "merge", "values": ["0", "2"]}, "Only neighbouring bins"),
        ({"action": "rebin", "settings": {"max_bins": "many"}}, "max_bins"),
        ({"action": "add", "feature": "x", "formula": "agee / 2"}, "Did you mean 'age'"),
        ({"action": "add", "feature": "x", "formula": "bad * 2"}, "reads the target"),
    ]:
        refusal = tab.ask("edit", operation={"feature": "age"} | operation)
        assert (refusal.status_code, words in refusal.text) == (422, True), refusal.text
    tab.act("save")
    assert log() == [("add-cut", "age", None)]


def test_undo_and_redo_survive_a_restart(project, start):
    project.chmod(0o600)
    server = start()
    tab = Tab(server.url)
    tab.edit("add-cut", "age", 44.5, why="first")
    tab.edit("drop", "purpose")
    tab.act("go", step=1)
    server.stop()
    assert Path(".card.json.unsaved").stat().st_mode & 0o777 == 0o600
    tab = Tab(start().url)
    assert "purpose" in tab.show(view="feature").get_element_by_id("rail").text_content()
    tab.act("go", step=2)
    tab.act("save")
    assert log() == [("add-cut", "age", "first"), ("drop", "purpose", None)]


def test_a_second_tab_or_server_is_told_and_loses_nothing(start):
    first, second = Tab(start().url), Tab(start().url)
    second.show()
    first.edit("add-cut", "age", 44.5)
    refusal = second.ask("edit", operation={"action": "drop", "feature": "purpose"})
    assert (refusal.status_code, "Another tab" in refusal.text) == (409, True)
    second.show()
    second.edit("drop", "purpose")
    assert first.ask("save").status_code == 409
    second.act("save")
    assert [each[0] for each in log()] == ["add-cut", "drop"]


def test_a_file_that_changed_on_disk_takes_the_edits_on_top(tab, cli):
    tab.edit("add-cut", "age", 44.5)
    cli("edit", "drop", "card.json", "purpose")
    assert tab.show().get_element_by_id("conflict") is not None
    assert "changed on disk" in tab.ask("save").text
    tab.act("replay")
    assert_saved_as_by_commands(tab, cli)
    assert [each[0] for each in log()] == ["drop", "add-cut"]


def test_edits_that_no_longer_fit_the_file_are_saved_as_a_copy(tab, cli):
    tab.edit("add-cut", "age", 44.5)
    cli("edit", "drop", "card.json", "age")
    assert "Change 1 doesn't fit" in tab.ask("replay").text
    assert not tab.act("copy").xpath("//*[@id='conflict']")
    assert log() == [("drop", "age", None)]
    assert 44.5 in cuts("age", "card.mine.json")


def test_only_its_own_page_at_its_secret_address_is_answered(tab):
    url, before = tab.http.base_url, tab.show().get("data-revision")
    assert url.host == "127.0.0.1"
    for path in ("/", "/screen", "/static/editor.js", f"{url.path[:-2]}/screen", "/é/screen"):
        assert tab.http.get(url.copy_with(path=path)).status_code == 403
    assert tab.http.get("screen", headers={"host": "other.example"}).status_code == 400
    drop = {"verb": "edit", "revision": before, "operation": {"action": "drop", "feature": "age"}}
    for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
        assert tab.http.post("act", json=drop, headers={"origin": origin}).status_code == 403
    assert tab.show().get("data-revision") == before
    assert "default-src 'self'" in tab.http.get("").headers["content-security-policy"]


def test_the_command_fits_an_absent_spec_and_prints_its_address(project, cli):
    assert "give --target or --recipe" in cli("ui", "new.json", "loans.csv").err
    options = ["--target", "bad", "--exclude", "age", "--set", "income.max_bins=3"]
    arguments = ["ui", "new.json", "loans.csv", *options, "--no-browser"]
    command = [sys.executable, "-m", "binrules", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert Tab(server.stdout.readline().strip()).table("income")
        finally:
            server.terminate()
    cli("fit", "loans.csv", *options, "-o", "same.json")
    assert Path("new.json").read_bytes() == Path("same.json").read_bytes()


def test_tiny_numbers_have_finite_places_in_the_chart(start):
    rows = ROWS.assign(tiny=ROWS.utilisation.rank(pct=True) * 1e-320)
    binrules.save(binrules.fit_bins(rows, "bad", features=["tiny"]), "card.json")
    page = Tab(start(rows).url).show(view="feature", feature="tiny")
    places = [place for _, place, _ in json.loads(page.xpath("//@data-stops")[0])]
    assert places == sorted(set(places))
    assert 0 < places[0] < places[-1] < 100
