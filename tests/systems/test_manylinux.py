"""The wheel that installs without a compiler on any Linux with glibc 2.28."""

import re
import sys

from harness import ROOT, driver, run


def test_wheel_records_and_judges(tmp_path):
    (wheel,) = (ROOT / "dist").glob("clwitness-*-manylinux_2_28_*.whl")
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--no-compile", "--only-binary=:all:", wheel, "pyopencl")

    for file in (venv / "bin/clwitness", *(venv / "lib/clwitness").rglob("*.so")):
        versions = re.findall(r"GLIBC_2\.(\d+)", run("objdump", "-T", file).stdout)
        assert max(map(int, versions)) <= 28
        assert "libstdc++" not in run("objdump", "-p", file).stdout

    script = (venv / "bin/python", ROOT / "tests/programs/profile_loop.py")
    result = run(
        venv / "bin/clwitness", "run", "--", *script, env=driver("pocl", tmp_path), cwd=tmp_path
    )
    assert "Verdict: clean" in result.stderr
    reading = "import clwitness; print(clwitness.check('clwitness-traces').commands.timed)"
    assert run(venv / "bin/python", "-c", reading, cwd=tmp_path).stdout == result.stdout
