"""What the tests of probe, replay and reproducers share."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BUILD, accusations, clwitness, driver, run

STATUS = {"clean": 0, "suspect": 0, "faulty": 1, "inconclusive": 3}


def live(subcommand, directory, env, *arguments):
    """The JSON of probe or replay, run in `directory`; its exit status must fit its verdict."""
    result = clwitness(
        subcommand, "--format", "json", *arguments, env=env, status=None, cwd=directory, timeout=900
    )
    assert result.returncode in (0, 1, 3), result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == STATUS[report["verdict"]]
    return report


def scaled_pocl(directory, scale):
    """The environment of PoCL under a layer that scales the durations of kernels."""
    layer = BUILD / "tests" / "lib" / "libscaled_durations.so"
    return driver("pocl", directory) | {"OPENCL_LAYERS": layer, "DURATION_SCALE": scale}


def accused_rules(report):
    return sorted({finding["rule"] for finding in accusations(report)})


def built(source):
    """Compiles a reproducer, which must be short and give no warning."""
    assert len(source.read_text().splitlines()) <= 150
    program = source.with_suffix("")
    run("cc", "-Wall", "-Wextra", "-Werror", source, "-lOpenCL", "-o", program)
    return program


def side_by_side(work):
    """A fixture that maps each case to the future of work(directory, case).

    Live runs mostly sleep, so many can share a core. The cases are the values of the parameter
    `case` in the selected tests that use the fixture.
    """

    @pytest.fixture(scope="module")
    def futures(request, tmp_path_factory):
        cases = {
            item.callspec.params["case"]: None
            for item in request.session.items
            if item.module is request.module and request.fixturename in item.fixturenames
        }
        with ThreadPoolExecutor(14) as pool:
            yield {case: pool.submit(work, tmp_path_factory.mktemp("case"), case) for case in cases}

    return futures
