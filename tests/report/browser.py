"""Pages as headless Chromium lays them out."""

import html
import json
import os
import re
import subprocess

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

# The report may run no script, so another page measures it from outside.
_MEASURE = """<!DOCTYPE html><meta charset="utf-8"><pre id="found"></pre>
<iframe src="%s" width="900" height="900" onload="measure(this.contentDocument)"></iframe>
<script>
function measure(page) {
  const all = (selector, within = page) => [...within.querySelectorAll(selector)];
  const box = (node) => node.getBoundingClientRect();
  const outside = (a, b) => a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
  const overlap = (a, b) => a.left < b.right && b.left < a.right
    && Math.abs(a.top - b.top) < a.height / 2;
  const texts = all("figure").map((figure) => all("text, li", figure));
  document.getElementById("found").textContent = JSON.stringify({
    title: page.title,
    tags: [...new Set(all("*").map((node) => node.localName))],
    headings: all("h2, h3").map((node) => node.textContent),
    charts: texts.map((chart) => chart.map((node) => node.textContent.trim())),
    cutOff: texts.flat()
      .filter((node) => outside(box(node), box(node.ownerSVGElement ?? node.closest("figure"))))
      .map((node) => node.textContent),
    overlapping: texts.flatMap((chart) => chart.filter((a, at) =>
      chart.slice(0, at).some((b) => overlap(box(a), box(b))))).map((node) => node.textContent),
    tooWide: all("html, .grid").filter((node) => node.scrollWidth > node.clientWidth + 1)
      .map((node) => node.textContent.slice(0, 40)),
    deadLinks: all("a").filter((link) => !page.querySelector(link.hash)).length,
  });
}
</script>"""


def run(chromium, folder, *arguments):
    command = [chromium, *_FLAGS, f"--user-data-dir={folder / 'profile'}", *arguments]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def measure(chromium, path):
    outer = path.with_name("measure.html")
    outer.write_text(_MEASURE % path.name)
    dom = run(chromium, path.parent, "--allow-file-access-from-files", "--dump-dom", outer.as_uri())
    return json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom, re.S)[1]))
