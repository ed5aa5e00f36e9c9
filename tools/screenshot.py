"""Take the README's picture of the bin editor: python -m tools.screenshot"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from binrules.data.synthetic import loans
from binrules.ui import serve

ROOT = Path(__file__).parent.parent
_SETTLED = "body[aria-busy=false]"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        spec = shutil.copy(ROOT / "specs" / "loans" / "loans.json", folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768}, device_scale_factor=1.5)
        with serve(spec, loans(20_000, 2025)) as editor:
            page.goto(f"{editor.url}?view=feature&feature=utilisation&over=holdout")
            page.wait_for_selector(_SETTLED)
            page.press("#cut-3", "Delete")
            page.wait_for_selector(_SETTLED)
            page.fill("#why", "The holdout doesn't bear out this narrow bin")
            page.press("#why", "Enter")
            page.wait_for_selector(_SETTLED)
            page.hover("#cut-1 span")
            page.mouse.down()
            handle = page.locator("#cut-1").bounding_box()
            assert handle is not None
            page.mouse.move(handle["x"] + 30, handle["y"] + 40, steps=3)
            page.wait_for_selector(_SETTLED)
            page.screenshot(path=ROOT / "docs" / "editor.png")


if __name__ == "__main__":
    main()
