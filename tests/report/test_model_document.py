"""The report of a card that has everything, as a validator reads it."""

import re
import warnings

import lxml.html
import numpy as np
import openpyxl
import pytest

import binrules
from binrules.data.synthetic import loans
from binrules.render.svg import Picture
from tests.scale.defaults import defaults

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

ROWS = loans(6000, 3).assign(customer=np.arange(6000) % 4000)
FEATURES = ["age", "income", "utilisation", "months_on_file"]
OPTIONS = {"test_share": 0.3, "bands": ["decline", 550, "approve"], "min_iv": 0, "force": ["age"]}


@pytest.fixture(scope="module")
def card():
    segments = [{"name": "young", "when": "age < 40"}, {"name": "older"}]
    texts = {"purpose": "To rank. " * 20, "sign_off": ["Owner"]}
    spec = binrules.fit(
        ROWS, "bad", features=FEATURES, segments=segments, documentation=texts, **OPTIONS
    )
    return binrules.calibrate(spec, ROWS, rate=0.1, max_grades=4).spec


@pytest.fixture(scope="module")
def champion():
    return binrules.fit(ROWS, "bad", features=["age"], **OPTIONS)


@pytest.fixture(scope="module")
def sections(card, champion, tmp_path_factory):
    path = tmp_path_factory.mktemp("document") / "card.html"
    dated = {"id_column": "customer", "date_column": "opened"}
    asked = {"champion": champion, "can_change": {"utilisation": "down"}, "group": "housing"}
    binrules.report(card, path, data=ROWS, approval_rate=0.7, **dated, **asked)
    return read_sections(path)


def read_sections(path):
    found = lxml.html.parse(path).findall(".//section")
    return {each.find("h2").text_content().split(" ", 1)[1]: each for each in found}


def table(section, title=None):
    grid = section.xpath(f"div[h4='{title}']" if title else "div")[0]
    return [[cell.text_content() for cell in row] for row in grid.findall(".//tbody/tr")]


def test_it_opens_with_verdicts_beside_a_chart(card, champion, sections):
    assert [*sections][:3] == ["Verdicts", "Purpose", "Sign-off"]
    assert sections["Verdicts"].find("figure") is not None
    said, found = dict(table(sections["Verdicts"])), binrules.evaluate(card, ROWS)
    interval = f"({found.gini_low:.3f} to {found.gini_high:.3f})"
    assert said["Ranking, holdout"] == f"Gini {found.gini:.3f} {interval}"
    gain = binrules.diff(champion, card, ROWS).impact.ranking.change
    assert said["Against the champion"].endswith(f"better, beyond chance (Gini {gain:+.3f})")
    assert said["Cut-off"] == binrules.cutoff(card, ROWS, approval_rate=0.7).headline()


def test_migration_and_recourse_are_counted(card, sections):
    assert len(table(sections["Validation"], "Migration")) == len(card.grades)
    cutoff = binrules.cutoff(card, ROWS, approval_rate=0.7).chosen.cutoff
    routes = binrules.recourse(card, ROWS, {"utilisation": "down"}, cutoff=cutoff).routes
    ways = {way: rows for way, rows, _ in table(sections["Recourse"])}
    assert ways["utilisation"] == f"{sum(bool(each.changes) for each in routes):,}"


def test_the_points_name_each_feature_once_and_hold_every_bin(card, sections):
    _, *rows = table(sections["Points"])
    names = [row[0] for row in rows if row[0]]
    assert sorted(names) == sorted({each.name for each in card.all_features()})
    for column, segment in ((1, "young"), (3, "older")):
        wanted = binrules.binning_table(card, segment=segment)
        shown = [(row[column], int(row[column + 1])) for row in rows if row[column]]
        assert sorted(shown) == sorted(zip(wanted.bin, wanted.points, strict=True))


def test_correlations_are_of_each_segment(card, sections):
    scored = binrules.score(card, ROWS, emit="points,segment")
    rows = table(sections["Features"], "Correlations")
    assert {row[0] for row in rows} == {"young", "older"}
    for segment, first, second, shown in rows:
        own = scored[scored["segment"] == segment]
        wanted = own[f"{first}_points"].corr(own[f"{second}_points"])
        assert float(shown) == pytest.approx(wanted, abs=6e-4)


def test_correlations_need_no_data(tmp_path):
    spec = binrules.fit(ROWS, "bad", features=FEATURES, force=FEATURES)
    binrules.report(spec, tmp_path / "card.html")
    rows = table(read_sections(tmp_path / "card.html")["Features"], "Correlations")
    wanted = binrules.transform(spec, ROWS, "woe").set_axis([f.name for f in spec.features], axis=1)
    wanted = wanted.corr() - np.eye(len(FEATURES))
    closest = {frozenset(pair) for pair in wanted.abs().idxmax().items()}
    assert {frozenset(row[:2]) for row in rows} == closest
    for first, second, shown in rows:
        assert float(shown) == pytest.approx(wanted[first][second], abs=6e-4)
    binrules.report(binrules.edit(spec, "age").drop(), tmp_path / "card.html")
    assert "Correlations" not in (tmp_path / "card.html").read_text(encoding="utf-8")


def test_stored_predictions_say_that_they_are_uncalibrated(sections):
    assert "Predicted, uncalibrated" in sections["Performance"].text_content()


def test_a_line_on_the_right_axis_fills_the_chart(card):
    chart = binrules.cutoff(card, ROWS, gain=100, loss=700).section().blocks[0]
    picture, (profit,) = Picture(chart), [each for each in chart.marks if each.on_right]
    heights = [float(each) for each in re.findall(r",(\S+)", picture.runs(profit)[0])]
    assert 0 < min(heights) < 20 < 100 < max(heights) < picture.height


def test_each_warning_is_given_once(tmp_path):
    rows = ROWS.assign(w=2.0, status=ROWS.bad.map({0: "paid", 1: "lost"}))
    rows.loc[:50, "status"] = "running"
    labels = {"event": "lost", "non_event": "paid", "where": ["channel <> 'x'"]}
    spec = binrules.fit(rows, "status", features=["age"], weight="w", **labels)
    with warnings.catch_warnings(record=True, action="always") as caught:
        later = rows.drop(columns=["w", "channel"])
        binrules.report(spec, tmp_path / "card.html", data=later, champion=spec)
    said = [str(each.message) for each in caught]
    for word in ("of weights", "'channel'", "indeterminate"):
        assert sum(word in each for each in said) == 1


def test_a_loss_card_is_validated_too(tmp_path):
    rows = defaults(2000, 0).dropna(subset="lgd")
    spec = binrules.fit(rows, "lgd", target_kind="fraction", features=["ltv", "collateral"])
    binrules.report(spec, tmp_path / "card.html", data=defaults(1000, 1))
    assert "RMSE" in read_sections(tmp_path / "card.html")["Validation"].text_content()


def test_the_command_writes_it_all_to_a_workbook(card, champion, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    binrules.save(card, "card.json")
    binrules.save(champion, "old.json")
    ROWS.to_csv("rows.csv", index=False)
    asked = "report card.json -o card.xlsx --champion old.json --down utilisation"
    assert "applies to data" in cli(*asked.split()).err
    assert cli(*asked.split(), "--data", "rows.csv").status == 0
    book = openpyxl.load_workbook("card.xlsx")
    assert {"Sign-off", "Champion against challenger", "Recourse"} <= set(book.sheetnames)
    assert book["Purpose"].row_dimensions[2].height >= 45
    (pd,) = (c for row in book["Calibration"] for c in row if c.value == card.grades[0].pd)
    assert pd.number_format == "0.000%"
    assert binrules.fingerprint(card) in book["Points"].oddFooter.left.text
