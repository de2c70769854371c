"""What the tests of other systems share. `scripts/cross --test TARGET` runs them."""

import json
import os
from pathlib import Path

from harness import ROOT, accusations, run

CACHE = Path(os.environ.get("CLWITNESS_TEST_CROSS", ""))


def compiled(compiler, source, output, *arguments):
    """One of the project's OpenCL programs, built for another system."""
    version = ("-DCL_TARGET_OPENCL_VERSION=300", "-DCL_USE_DEPRECATED_OPENCL_1_2_APIS")
    standard = ["-std=c++20"] if source.endswith(".cpp") else []
    run(compiler, *standard, *version, "-I", ROOT, ROOT / source, "-o", output, *arguments)
    return output


def verdict_of(result):
    """The JSON of `check` or `probe`, and the rules that accuse the driver."""
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    return report, {finding["rule"] for finding in accusations(report)}


def require_main_job(tool, traces):
    """`tool` runs the foreign program. It must read its own traces and this system's."""
    assert "kernel runs took" in tool("report", traces).stdout
    assert "<html" in tool("report", "--format", "html", traces).stdout
    assert tool("export", "--format", "jsonl", traces).stdout.count("NDRANGE_KERNEL") > 0
    tool("diff", traces, traces)

    for known, rules in (
        ("blame/pocl-cuda-7.1-h100.clwt", {"counter-order"}),
        ("tables/honest-loop.csv", set()),
    ):
        result = tool("check", "--format", "json", ROOT / "tests/data" / known, status=len(rules))
        assert verdict_of(result)[1] == rules
