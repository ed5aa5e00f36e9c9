"""The editor in real Chromium, by mouse and by keyboard."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import binrules
from tests.ui.conftest import ROWS

pytestmark = [
    pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning"),
    pytest.mark.xdist_group("browser"),
]
PATIENCE = 120_000  # In milliseconds, for a busy machine.
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser(require):
    require(path := shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open tabs, in which no script may fail and nothing may be fetched from elsewhere."""
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda e: e.url.startswith("http://127.0.0.1:") or faults.append(e.url))

    def visit(server, place=""):
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(server.url + place)
        return settled(page)

    yield visit
    context.close()
    assert not faults


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def enter(page, selector, text):
    page.fill(selector, text)
    press(page, "Enter")


def cuts(page):
    return [float(each) for each in settled(page).locator(".cut").all_inner_texts()]


def saved(page):
    page.click("#review")
    expect(page.locator("#diff")).to_be_visible()
    page.click("#write")
    expect(page.locator("#notices")).to_contain_text("Saved card.json")
    assert binrules.check("card.json").ok
    return binrules.load("card.json")


def test_a_cut_is_dragged_and_bins_are_split_and_merged_by_mouse(start, visit):
    page = visit(start(), "?view=feature&feature=utilisation")
    before, rows = cuts(page), page.locator(".bins .rows").all_inner_texts()
    handle, plot = page.locator("#cut-0").bounding_box(), page.locator("#plot").bounding_box()
    middle = plot["y"] + plot["height"] / 2
    page.mouse.move(handle["x"] + 6, middle)
    page.mouse.down()
    page.mouse.move(handle["x"] - 60, middle, steps=4)
    dragged = settled(page).locator(".bins .rows").all_inner_texts()
    assert dragged != rows
    expect(page.locator("#undo")).to_be_disabled()
    page.mouse.up()
    moved = cuts(page)
    assert moved[0] == round(moved[0], 2) < before[0]
    assert page.locator(".bins .rows").all_inner_texts() == dragged

    page.mouse.click(plot["x"] + plot["width"] * 0.95, middle)
    assert cuts(page)[:-1] == moved
    page.click(".band[data-bin='0'] label")
    page.check("#bin-1")
    page.click("#merge button")
    merged = cuts(page)
    assert merged[:-1] == moved[1:]
    expect(page.locator("#bin-0")).not_to_be_checked()
    page.select_option("#over", "holdout")
    expect(page.locator(".bins thead")).to_contain_text("Holdout")
    page.select_option("#route-0", "0")
    expect(page.locator(".bins .label").first).to_contain_text("missing")

    page.reload()
    assert cuts(page) == merged
    assert [each.upto for each in saved(page).feature("utilisation").bins[:-1]] == merged


def test_a_whole_edit_by_keyboard(start, visit):
    page = visit(start())
    press(page, "/")
    page.keyboard.type("utilis")
    expect(page.locator(".list tbody tr")).to_have_count(1)
    press(page, "Enter")
    before = cuts(page)
    press(page, "c", "ArrowLeft", "Escape")
    assert cuts(page) == before
    press(page, "ArrowLeft", "ArrowLeft", "Enter")
    assert cuts(page)[0] < before[0]
    press(page, "Enter")
    page.keyboard.type("0.123")
    press(page, "Enter", "Escape", "w")
    page.keyboard.type("A round number")
    press(page, "Enter", "Escape", "s")
    page.keyboard.type("0.001")
    press(page, "Enter", "Escape")
    expect(page.locator("#breaches")).to_contain_text("is not met")
    press(page, "c", "Delete", "Control+z", "Control+z")
    assert cuts(page) == [0.123, *before[1:]]
    press(page, "Control+Shift+z")
    assert cuts(page)[0] == 0.001
    press(page, "Control+z", "]")
    expect(page.locator("h1")).to_have_text("months_on_file")
    press(page, "Control+s", "Enter")
    expect(page.locator("#notices")).to_contain_text("Saved card.json")
    assert [each.why for each in binrules.load("card.json").edits] == [None, "A round number"]


def test_odd_names_stay_text_and_categories_are_dragged_and_found(project, start, visit):
    name, odd = "用途 <b>'&\"", "<img src=x onerror=alert(1)>\r\n{{ 7 * 7 }}"
    rows = ROWS.assign(**{name: ROWS.purpose.replace({"car": odd, "home": "房屋", "debt": "债务"})})
    groups = {name: [[odd, "房屋"], ["债务", "education"], ["business"]]}
    binrules.save(binrules.fit(rows, "bad", features=[name, "age"], groups=groups), project)
    page = visit(start(rows))
    page.get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)
    page.locator(".chip", has_text="onerror").drag_to(page.locator("[data-to='2']"))
    expect(page.locator("[data-to='2']")).to_contain_text("{{ 7 * 7 }}")
    assert page.locator("main img, h1 b").count() == 0
    settled(page).fill("#search", "债")
    expect(page.locator(".chip")).to_have_count(1)
    page.click("#select-found")
    page.select_option("#group", "own")
    page.get_by_role("button", name="Move", exact=True).click()
    found = [set(each.values) for each in saved(settled(page)).feature(name).bins]
    assert found == [{"房屋"}, {"education"}, {"business", odd}, {"债务"}]


def test_a_formula_is_mended_in_place_and_its_feature_put_in(start, visit):
    page = visit(start())
    page.fill("#derived-name", "lateness")
    page.fill("#derived-formula", "late_payment / age")
    expect(page.locator("#derive .error")).to_contain_text("Did you mean 'late_payments'")
    expect(page.locator("#derived-formula")).to_have_value("late_payment / age")
    page.fill("#derived-formula", "late_payments / age")
    expect(page.locator("#verdict")).to_contain_text("with IV")
    expect(page.locator("#derive .error")).to_be_hidden()
    press(page, "Enter")
    enter(page, "[name='settings.max_bins']", "2")
    expect(page.locator("#rail")).to_contain_text("lateness")
    assert len(cuts(page)) == 1
    page.click("#tab-columns")
    settled(page).get_by_role("switch", name="housing").click()
    expect(page.get_by_role("switch", name="housing")).to_be_checked()
    assert [each.name for each in saved(page).features[-2:]] == ["lateness", "housing"]


def test_the_card_takes_a_pin_and_follows_its_cut_off(start, visit):
    page = visit(start(), "?view=card")
    enter(page, "#points-1-0", "-3")
    expect(page.locator("#pin-1-0")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#source")).to_contain_text('"age"')
    page.select_option("#coded", "income")
    expect(page.locator("#source")).to_contain_text("THEN -3")
    page.click("#code-Python")
    expect(page.locator("#source")).to_contain_text("def score(")
    page.focus("#cutoff")
    press(page, "End")
    expect(page.locator("#approval-rate")).to_have_text("0.0%")
    assert saved(page).feature("income").bins[0].pin == -3


def test_a_stale_tab_keeps_its_change_until_it_is_applied(start, visit):
    server = start()
    first, second = (visit(server, "?view=feature&feature=age") for _ in range(2))
    second.focus("#cut-0")
    press(second, "ArrowRight")  # A tab in the middle of a move isn't brought up to date.
    enter(first, "#split-at", "99")
    press(second, "Enter")
    expect(second.locator("#alert")).to_contain_text("Another tab changed the card")
    second.click("#retry")
    expect(first.locator("#tab-history .count")).to_have_text("2")
    assert [each.action for each in saved(first).edits] == ["add-cut", "move-cut"]
