"""The HTML report, in headless Chromium."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest
from harness import clwitness, heavy, run
from report_support import HOSTILE_NAMES, hostile_trace, import_table, simulate

PROBE = Path(__file__).with_name("page_probe.js").read_text(encoding="utf-8")


def make_page(tmp_path, *traces):
    page = tmp_path / "report.html"
    clwitness("report", "-o", page, *traces)
    return page


def browse(page):
    """Loads the page with no network, and returns what page_probe.js saw in it."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    probed = page.with_name("probed.html")
    probed.write_bytes(page.read_bytes() + f"<script>{PROBE}</script>".encode())
    result = run(
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *(f"--user-data-dir={page.parent / 'browser'}", "--window-size=1300,900"),
        *("--enable-logging=stderr", "--dump-dom", probed.as_uri()),
    )
    assert ":CONSOLE" not in result.stderr, result.stderr
    seen = json.loads(html.unescape(re.search('<pre id="probe">(.*)</pre>', result.stdout)[1]))
    assert not seen["invalidNumbers"] and not re.search("NaN|undefined|null", seen["text"])
    assert seen["ticksWithoutRoom"] <= 2
    return seen


def test_a_finding_is_drawn_and_hostile_names_stay_text(tmp_path):
    trace, rows = hostile_trace(tmp_path)
    seen = browse(make_page(tmp_path, trace))
    assert seen["order"] == ["header", "table", "canvas", "article", "table"]
    assert seen["title"].startswith("faulty: ") and seen["badCells"]

    assert seen["scripts"] == 3 and "img" not in seen["tags"]
    assert all(name in seen["text"] for name in HOSTILE_NAMES[:3])
    assert not set("\x1b\x07\u202e") & set(seen["text"])
    assert any(HOSTILE_NAMES[2] in tooltip for tooltip in seen["tooltips"])

    assert f"{rows[-1]['end']:,}" in seen["readings"]
    assert seen["claims"][0]["right"] > max(box["right"] for box in seen["hostWindows"]) + 100
    assert seen["clockPoints"][0] >= 3

    descending, ascending = seen["sorted"]
    assert ascending[:3] == HOSTILE_NAMES[:3] and descending[-3:] == HOSTILE_NAMES[2::-1]
    whole, zoomed, back, witness = seen["spans"]
    assert (2 * zoomed, back) == pytest.approx((whole, whole), abs=2) and witness < whole / 2


def test_a_table_without_host_times(tmp_path):
    seen = browse(make_page(tmp_path, import_table(tmp_path, "start-before-submit")))
    assert "9,230,171,918,702,511" in seen["readings"]
    assert seen["claims"] and not seen["hostWindows"]


def test_the_page_refers_to_nothing_outside_itself(tmp_path):
    page = make_page(tmp_path, import_table(tmp_path, "honest-loop")).read_text(encoding="utf-8")
    assert re.findall(r"\w+://[^\"' ]*", page) == ["http://www.w3.org/2000/svg"]
    assert "default-src 'none'" in page


@pytest.mark.parametrize("commands", [120_000, pytest.param(1_000_000, marks=heavy)])
def test_a_long_trace_makes_a_small_page(tmp_path, commands):
    options = (f"--rounds={commands // 1000}", "--burst=1000", "--spin=0", "kernels")
    page = make_page(tmp_path, simulate(tmp_path, "latency=0", *options))
    assert page.stat().st_size < 10_000_000
    seen = browse(page)
    assert f"{commands:,} commands" in seen["title"] and "are merged" in seen["text"]
    assert any("spin" in tooltip for tooltip in seen["tooltips"])
    assert "idle: not-enqueued" in seen["text"]
