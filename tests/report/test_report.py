import re
import shutil
import sys
from html import unescape

import lxml.html
import numpy as np
import openpyxl
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

import binrules
from binrules import BinrulesError
from binrules.data.synthetic import loans
from binrules.spec import from_dict, to_dict
from tests.examples import AWKWARD_TEXT
from tests.report import browser
from tests.report.cards import CHINESE, NAMES, like_training


@pytest.fixture(scope="session")
def chromium(require):
    path = shutil.which("chromium")
    require(path, "Chromium")
    return path


def assert_tidy(page):
    assert page["cutOff"] == page["overlapping"] == page["tooWide"] == []
    assert page["deadLinks"] == 0
    assert not {"script", "img", "link", "image"} & set(page["tags"])


def test_the_whole_report_in_a_browser(cli, chromium, fitted, fitted_path, tmp_path):
    data, path = tmp_path / "later.csv", tmp_path / "report.html"
    loans(3000, 2024, downturn=1).to_csv(data, index=False)
    assert cli("report", fitted_path, "-o", path, "--data", data, "--by", "opened").status == 0
    page = browser.measure(chromium, path)
    assert_tidy(page)
    titles = [heading.split(" ", 1)[1] for heading in page["headings"]]
    assert titles == [
        *["Verdicts", "Summary", "Points", "Features", "Dropped features", "Performance"],
        *["Validation", "Cut-off", "Stability"],
        *["Each feature", *(feature.name for feature in fitted.features)],
        *["Settings", "Definitions"],
    ]
    roc, ks, calibration, distribution, grades, trade_off, psi, *_ = page["charts"]
    holdout = fitted.evidence.performance[1]
    assert f"holdout, AUC {holdout.auc:.3f}" in roc
    assert f"holdout, KS {holdout.ks:.3f}" in ks
    assert "Predicted event rate" in calibration
    assert "Score" in distribution
    assert "PD" in grades
    assert "Approval rate" in trade_off
    assert "2024-12" in psi
    text = path.read_text(encoding="utf-8")
    assert binrules.fingerprint(fitted) in text
    assert text.count("<h4>Audit trail</h4>") == len(fitted.features)
    assert not re.findall(r'(?:href|src)="[^#]|url\([^#]', text)


def test_awkward_names_in_a_browser(chromium, awkward, tmp_path, recwarn):
    path = tmp_path / "report.html"
    binrules.report(awkward, path)
    assert not recwarn.list
    page = browser.measure(chromium, path)
    assert_tidy(page)
    assert page["title"].startswith(awkward.name)
    assert [each.split(" ", 1)[1] for each in page["headings"][5:10]] == NAMES[:5]
    assert "'$x^2$'" in page["charts"][0]
    assert any(text.startswith(CHINESE[:5]) for text in page["charts"][0])
    text = unescape(path.read_text(encoding="utf-8"))
    assert [value for value in AWKWARD_TEXT if repr(value) not in text] == []
    assert not {"\x1b", "\u202e"} & set(text)


def test_the_monitoring_page_in_a_browser(chromium, counted, tmp_path):
    rows = like_training().assign(segment=[*NAMES[:4], "_z"] * 1000)
    binrules.monitor(counted, rows, by="segment").save(tmp_path / "drift.html")
    page = browser.measure(chromium, tmp_path / "drift.html")
    assert_tidy(page)
    assert {"=1+1", "_z", "training", "(25, 35]"} <= set(page["charts"][-2])


def test_the_same_spec_gives_the_same_bytes(counted, tmp_path):
    for suffix in ("html", "xlsx"):
        first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
        binrules.report(counted, first)
        binrules.report(counted, second)
        assert first.read_bytes() == second.read_bytes()


def test_the_workbook_holds_the_same_numbers(cli, fitted, fitted_path, tmp_path):
    assert cli("report", fitted_path, "-o", tmp_path / "card.xlsx").status == 0
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    assert {"Summary", "Points", "Performance", "Bins", "Audit trail"} <= set(book.sheetnames)
    table = binrules.binning_table(fitted)
    cells = list(book["Bins"].iter_rows(min_row=3, max_row=2 + len(table), values_only=True))
    expected = table.astype(object).where(table.notna(), None).itertuples(index=False)
    for row, wanted in zip(cells, expected, strict=True):
        assert (row[0], row[2]) == (wanted.feature, wanted.bin)
        assert row[3:] == pytest.approx(tuple(wanted[3:]))


def test_the_workbook_has_no_formulas(awkward, tmp_path):
    binrules.report(awkward, tmp_path / "card.xlsx")
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {"=1+1", "<r>&</r>", CHINESE} <= {cell.value for cell in cells}


def test_specs_without_evidence(everything, tmp_path):
    binrules.report(everything, tmp_path / "card.html")
    assert (tmp_path / "card.html").read_text(encoding="utf-8").count("Points by bin") == 5
    feature = {"name": "x", "kind": "numeric", "bins": [{}], "missing": {}}
    bare = from_dict({"format": 1, "name": "bare", "features": [feature]})
    binrules.report(bare, tmp_path / "bare.html")
    assert "(-inf, inf)" in (tmp_path / "bare.html").read_text(encoding="utf-8")
    with pytest.raises(BinrulesError, match="no counts, points or WOE"):
        binrules.plot(bare, "x")


def read_off(figure, side, places):
    """The values that these heights in a chart stand for, by the ticks on one side."""
    ticks = figure.xpath(f".//g[@text-anchor='{side}']/text")[::-1]
    values = [float(each.text.replace("−", "-").rstrip("%")) for each in ticks]
    line = np.polyfit([float(each.get("y")) for each in ticks], values, 1)
    return pytest.approx(np.polyval(line, np.array(places, float)).tolist(), rel=1e-3, abs=0.01)


def first_chart(spec, path):
    binrules.report(spec, path)
    figure = lxml.html.parse(path).find(".//figure")
    return figure, re.findall(r"V([\d.]+)", figure.find("svg/path[@fill]").get("d"))


def test_a_chart_can_be_read_against_its_axes(counted, tmp_path):
    figure, tops = first_chart(counted, tmp_path / "card.html")
    assert read_off(figure, "end", tops) == [20, 40, 40]
    rates, overall = (each.get("points") for each in figure.findall("svg/g/polyline"))
    assert read_off(figure, "start", re.findall(r",(\S+)", rates)) == [40, 20, 10]
    assert read_off(figure, "start", re.findall(r",(\S+)", overall)) == [20, 20]


@pytest.mark.parametrize("points", [(-12, 30), (0, 0), (7, 7), (-0.1, -0.3), (10**9, -(10**9))])
def test_a_chart_holds_points_of_any_size(chromium, points, tmp_path):
    bins = [{"upto": 1, "points": points[0]}, {"points": points[1]}]
    feature = {"name": "x", "kind": "numeric", "bins": bins, "missing": {"as_bin": 0}}
    spec = from_dict({"format": 1, "name": "card", "features": [feature]})
    figure, tops = first_chart(spec, tmp_path / "card.html")
    assert read_off(figure, "end", tops) == [each for each in points if each]
    assert_tidy(browser.measure(chromium, tmp_path / "card.html"))


def test_plot_draws_shares_and_rates(counted):
    axes = binrules.plot(counted, "age", Figure().add_subplot())
    assert [bar.get_height() for bar in axes.patches] == [0.2, 0.4, 0.4, 0, 0]
    assert axes.figure.axes[1].lines[0].get_ydata()[:3].tolist() == [0.4, 0.2, 0.1]
    assert axes.get_xticklabels()[1].get_text() == "(25, 35]"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [CHINESE, NAMES[2]])
def test_plot_has_every_glyph_and_no_formula(awkward, name, tmp_path, require):
    require(any("CJK" in font for font in get_font_names()), "a Noto CJK font")
    axes = binrules.plot(awkward, name, Figure().add_subplot())
    axes.set_xticks(axes.get_xticks()[:4])  # The last bin has emoji.
    axes.figure.savefig(tmp_path / "plot.png")
    assert axes.get_title("left").startswith(name)


def test_only_plot_needs_matplotlib(awkward, counted, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    shown = awkward._repr_html_()
    assert "&lt;script&gt;x" in shown
    assert "<script" not in shown
    assert "(25, 35]" in binrules.monitor(counted, like_training())._repr_html_()
    binrules.report(counted, tmp_path / "card.html")
    with pytest.raises(BinrulesError, match=r"\.\[report\]"):
        binrules.plot(counted, "age")


def test_bad_requests(cli, counted, saved, tmp_path):
    assert ".html or .xlsx" in cli("report", saved(counted), "-o", tmp_path / "card.pdf").err
    assert "'by'" in cli("report", saved(counted), "-o", tmp_path / "a.html", "--by", "x").err
    data = tmp_path / "rows.xlsx"
    data.write_bytes(b"precious")
    for command in (["report", saved(counted), "--data"], ["monitor", saved(counted)]):
        assert "also an input" in cli(*command, data, "-o", data).err
    assert data.read_bytes() == b"precious"


@pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"features": ["housing"], "max_bins": 2, "decimals": 3},
        {"features": ["age"], "overrides": {"age": {"split_by": "housing"}}, "weight": "w"},
        {"features": ["housing", "id"], "target": "purpose", "method": "chimerge"},
    ],
    ids=["two scores", "two levels and weights", "many classes and no bins"],
)
def test_every_kind_of_card(chromium, training, options, tmp_path):
    rows = training.assign(w=0.001 * (1 + training.index % 3))
    fit = binrules.fit_bins if "target" in options else binrules.fit
    spec = fit(rows, trail=tmp_path / "trail.json", **{"target": "bad"} | options)
    path = tmp_path / "card.html"
    binrules.report(spec, path, trail=tmp_path / "trail.json", data=rows, by="housing")
    assert "on 6,000 rows" in path.read_text(encoding="utf-8")
    assert_tidy(browser.measure(chromium, path))
    assert binrules.monitor(spec, rows).table("bins")["psi"].abs().max() < 1e-12


def test_the_summary_says_what_fails_the_check(counted, tmp_path):
    binrules.report(from_dict(to_dict(counted) | {"gates": {"min_iv": 9}}), tmp_path / "r.html")
    assert "is below the gate min_iv = 9" in (tmp_path / "r.html").read_text(encoding="utf-8")
