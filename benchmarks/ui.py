"""The bin editor's answers at 1,000,000 x 20, over HTTP: python -m benchmarks.ui [ROWS]"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
from lxml import html

import binrules
from benchmarks.common import numeric_table
from binrules.ui import serve


def main(rows: int = 1_000_000) -> None:
    frame = numeric_table(rows)
    times: dict[str, list[float]] = {}

    def timed(name, request, *arguments, **more):
        start = time.perf_counter()
        answer = request(*arguments, **more)
        times.setdefault(name, []).append(time.perf_counter() - start)
        return answer

    with tempfile.TemporaryDirectory() as folder:
        path, features = Path(folder) / "card.json", list(frame)[:-1]
        binrules.save(binrules.fit(frame, "bad", force=features, test_share=0.25), path)
        editor = timed("Start", serve, path, frame)
        with editor, httpx.Client(base_url=editor.url, trust_env=False, timeout=120) as http:

            def page(name, method, route, place, body=None):
                answer = timed(name, http.request, method, route, params=place, json=body)
                return html.fromstring(answer.raise_for_status().text)

            page("The list of columns", "GET", "screen", {})
            for name in features[:6]:
                place = {"view": "feature", "feature": name, "over": "holdout"}
                shown = page("Open a feature", "GET", "screen", place)
                low, cut, high = map(float, shown.xpath("//*[@data-cut]/@data-cut")[1:4])
                stops = json.loads(shown.get_element_by_id("plot").get("data-stops"))
                for to in (each for each, *_ in stops if low < each < high and each != cut):
                    move = {"action": "move-cut", "feature": name, "values": [str(cut), str(to)]}
                    page("Drag a cut: its table (goal 100 ms)", "POST", "preview", place, move)
                edit = {"verb": "edit", "revision": shown.get("data-revision"), "operation": move}
                after = page("Let go: all points and Gini (goal 1 s)", "POST", "act", place, edit)
                assert after.get("data-revision") != edit["revision"]
                page("The card's scores and swap set", "GET", "screen", {"view": "card"})
                page("Move the cut-off", "GET", "cutoff", {"cutoff": 560})

    print(f"| At {rows:,} x 20 | Median | Slowest |\n|---|---|---|")
    for name, own in times.items():
        print(f"| {name} | {statistics.median(own) * 1000:,.0f} ms | {max(own) * 1000:,.0f} ms |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
