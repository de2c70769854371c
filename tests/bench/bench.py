#!/usr/bin/env python3
"""Measures what recording and checking cost. docs/performance.md explains the figures."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = ("no-work", "pocl", "gpu", "estimates", "memory", "growth", "ring", "check")
# Threads, and launches between two clFinish calls.
PATTERNS = {"batches of 100": (1, 100), "enqueue, then wait": (1, 1), "two threads": (2, 100)}

# A budget is saved up while a process waits its turn, so these get long slices.
BUDGETS = ["bare", "layer, default", "layer, budget 0"]
# The loop of a kernel that takes about 4 us on a GPU.
TURNS = "1000"


class Launches:
    """A running `launches` program, which does a timed slice of work when asked."""

    def __init__(self, options, scratch, driver, way, extra=None):
        self.directory = Path(tempfile.mkdtemp(dir=scratch))
        self.traces = self.directory / "traces"
        self.commands = 0
        self.process = subprocess.Popen(
            [options.build / "tests/bin/launches", way, *options.kernel],
            env=self.environment(options, driver, way) | (extra or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def environment(self, options, driver, way):
        attaching = ("CLWITNESS_", "OCL_ICD_", "OPENCL_", "CLI_")
        env = {key: value for key, value in os.environ.items() if not key.startswith(attaching)}
        layer = options.build / "lib/libclwitness.so"
        (self.directory / "driver.icd").write_text(f"{driver}\n")
        env |= {
            "OCL_ICD_VENDORS": f"{self.directory}/",
            "CLWITNESS_OUTPUT": self.traces,
            "CLWITNESS_MAX_SIZE": "1T",
            "CLWITNESS_BUDGET": "" if "default" in way else "unlimited",
        }
        if "shim" in way:
            alone = self.directory / "shim"
            alone.mkdir()
            (alone / "clwitness.icd").write_text(f"{layer}\n")
            env |= {"OCL_ICD_VENDORS": f"{alone}/", "CLWITNESS_VENDORS": env["OCL_ICD_VENDORS"]}
        if way.startswith("layer"):
            env["OPENCL_LAYERS"] = layer
        if way == "earlier layer":
            env["OPENCL_LAYERS"] = options.earlier / "lib/libclwitness.so"
        if "sample" in way:
            env["CLWITNESS_SAMPLE"] = way.split()[-1]
        if "budget" in way:
            env["CLWITNESS_BUDGET"] = way.split()[-1]
        if way.endswith("call sites"):
            env["CLWITNESS_CALL_SITES"] = "1"
        if way.endswith("ring"):
            env["CLWITNESS_KEEP_LAST"] = "8M"
        if way.endswith("serialize"):
            env["CLWITNESS_SERIALIZE"] = "1"
        if way.endswith("write mode"):
            env["CLWITNESS_WRITE_MODE"] = "write"
        if way.startswith("peer"):
            # What `cliloader -ccl -cdt` and `cliloader -d` set.
            modes = ["ChromeCallLogging", "ChromePerformanceTiming"]
            modes = modes if way == "peer" else ["DevicePerformanceTiming"]
            env |= {f"CLI_{mode}": "1" for mode in modes}
            env |= {
                "LD_PRELOAD": options.peer,
                "CLI_OpenCLFileName": system_loader(options),
                "CLI_SuppressLogging": "1",
                "CLI_ReportToFile": "1",
                "CLI_DumpDir": self.traces,
            }
        return env

    def run(self, threads, batch, commands, turn=0):
        """Nanoseconds a launch, and the peak resident bytes so far."""
        # Processors differ from moment to moment, so the slices of one turn share theirs. The
        # first slice is free, since the driver's own threads may start during it.
        if self.commands:
            allowed = sorted(os.sched_getaffinity(0))
            step = max(1, len(allowed) // threads)
            chosen = {allowed[(turn + i * step) % len(allowed)] for i in range(threads)}
            os.sched_setaffinity(self.process.pid, chosen)
        print(threads, batch, commands, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline().split()
        if not reply:
            sys.exit(f"{self.process.args} ended with status {self.process.wait()}")
        self.commands += threads * commands
        return float(reply[0]), int(reply[1]) * 1024

    def close(self):
        """The bytes of trace a launch."""
        self.process.communicate()
        return sum(path.stat().st_size for path in self.traces.rglob("*")) / self.commands


def system_loader(options):
    libraries = subprocess.check_output(["ldd", options.build / "tests/bin/launches"], text=True)
    return next(line.split()[2] for line in libraries.splitlines() if "libOpenCL" in line)


def print_table(title, heads, rows):
    rows = [[title, *heads], *rows]
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    rows.insert(1, ["-" * width for width in widths])
    for first, *rest in rows:
        cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def median_ratio(times, others):
    return statistics.median(a / b for a, b in zip(times, others, strict=True))


def interleave(options, driver, ways, pattern, commands):
    """Each way's times slice by slice, the same for one thread alone, and its bytes a launch."""
    times = {way: [] for way in ways}
    alone = {way: [] for way in ways}
    sizes = {}
    threads, batch = pattern
    # A process can be lucky in where its memory lies, so several take turns.
    for process in range(options.processes):
        with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
            running = {way: Launches(options, scratch, driver, way) for way in ways}
            for program in running.values():
                program.run(threads, batch, commands // 5)
            for turn in range(process * options.slices, (process + 1) * options.slices):
                for way in ways[turn % len(ways) :] + ways[: turn % len(ways)]:
                    times[way].append(running[way].run(threads, batch, commands, turn)[0])
                    if threads > 1:
                        alone[way].append(running[way].run(1, batch, commands, turn)[0])
            sizes = {way: program.close() for way, program in running.items()}
    for way in ways:
        if (sizes[way] == 0) != way.startswith(("bare", "floor")):
            sys.exit(f"'{way}' left {sizes[way]} bytes of trace a launch")
    return times, alone, sizes


def every_way(options, *more):
    ways = ["bare", "floor", "floor, clocked", "layer", "shim", "layer, sample 32", *more]
    peers = ["peer", "peer, totals"] * bool(options.peer)
    return ways + ["earlier layer"] * bool(options.earlier) + peers


def compare(options, name, driver, commands, ways, patterns=tuple(PATTERNS)[:2]):
    bases = [way for way in ("bare", "floor", "peer") if way in ways]
    for pattern in patterns:
        times, alone, sizes = interleave(options, driver, ways, PATTERNS[pattern], commands)
        columns = {f"x {base}": dict.fromkeys(ways, times[base]) for base in bases}
        if PATTERNS[pattern][0] > 1:
            columns["x one thread"] = alone
        rows = [
            [
                way,
                f"{statistics.median(times[way]):,.0f}",
                *(f"{median_ratio(times[way], base[way]):.3f}" for base in columns.values()),
                f"{sizes[way]:.1f}" if sizes[way] else "",
            ]
            for way in ways
        ]
        print_table(f"{name}, {pattern}", ["ns", *columns, "bytes"], rows)


def kernel_row(options, traces):
    check = [options.build / "bin/clwitness", "check", "--format=json", traces]
    verdict = subprocess.run(check, stdout=subprocess.PIPE, check=False).stdout
    rows = json.loads(verdict)["durations"]
    return next(row for row in rows if row["name"] == "turn")


def compare_with_slope(options, driver):
    """What the default recording says that a launch takes, and what one more launch costs."""
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        gated = Launches(options, scratch, driver, "gated")
        waits = [[count * gated.run(1, count, count)[0] for count in (20, 120)] for _ in range(15)]
        slope = statistics.median(long - short for short, long in waits) / 100
        gated.close()
        program = Launches(options, scratch, driver, "layer, default")
        program.run(1, 100, 250_000)
        program.close()
        calibrate = [options.build / "bin/clwitness", "calibrate", program.traces]
        env = program.environment(options, driver, "bare")
        subprocess.run(calibrate, env=env, stdout=subprocess.DEVNULL, check=True)
        row = kernel_row(options, program.traces)
    each = row["total_ns"] / row["count"]
    figures = [f"{slope:,.0f}", f"{each:,.0f}", f"{each / slope:.2f}"]
    print_table("ns a launch", ["gated slope", "reported", "ratio"], [["default", *figures]])


def measure_estimates(options):
    """Totals of tests/programs/speeds.cpp against the script of the simulated driver."""
    env = {
        "OCL_ICD_VENDORS": options.build / "tests/lib/libclwitness_sim.so",
        "OPENCL_LAYERS": options.build / "lib/libclwitness.so",
        "CLWITNESS_SIM": "kernel-base=1us event-cost=8us",
    }
    rows = []
    for pattern in ("steady", "periodic", "bursty", "slowdown", "speedup"):
        rows.append([pattern])
        for sample in ("1", "32"):
            misses, inside = [], 0
            for _ in range(options.processes * options.slices):
                with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
                    settings = env | {"CLWITNESS_SAMPLE": sample, "CLWITNESS_OUTPUT": scratch}
                    command = [options.build / "tests/bin/speeds", pattern]
                    count, turns, _ = map(
                        int, subprocess.check_output(command, env=settings).split()
                    )
                    row = kernel_row(options, scratch)
                miss = abs(row["total_ns"] - 1000 * count - turns)
                misses.append(miss / (1000 * count + turns))
                inside += miss <= (row["estimate_error_ns"] or 0) + 1
            figures = (f"{average(misses):.1%}" for average in (statistics.median, max))
            rows[-1] += [*figures, f"{inside} of {len(misses)}"]
    heads = ["off by", "at worst", "inside its error"]
    print_table("estimates", [*heads, "sample 32: " + heads[0], *heads[1:]], rows)


def measure_memory(options, driver):
    cases = {
        "batches of 100": (100, {}),
        "never waits": (0, {}),
        "nothing ever completes": (0, {"CLWITNESS_NO_WORK_STALL": "1"}),
    }
    rows = []
    for case, (batch, extra) in cases.items():
        peaks = {}
        for way in ("bare", "layer"):
            with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
                program = Launches(options, scratch, driver, way, extra)
                peaks[way] = program.run(1, batch, options.commands)[1]
                program.close()
        rows.append([case, f"{(peaks['layer'] - peaks['bare']) / 1e6:.1f}"])
    print_table(f"memory after {options.commands:,} launches", ["MB over bare"], rows)


def measure_growth(options, driver):
    """The scenes of tests/programs/resources.cpp, at a usual size and at ten times that."""
    simulator = options.build / "tests/lib/libclwitness_sim.so"
    scenes = [
        ("queues", driver, options.commands),
        ("kernels", driver, options.commands),
        ("cancellations", simulator, 8000),
    ]
    rows = []
    for scene, library, most in scenes:
        for count in (most // 10, most):
            costs = []
            for layers in ("", options.build / "lib/libclwitness.so"):
                with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
                    env = {"OCL_ICD_VENDORS": library, "OPENCL_LAYERS": layers}
                    env |= {"CLWITNESS_OUTPUT": scratch, "CLWITNESS_KEEP_LAST": "8M"}
                    env["CLWITNESS_NO_WORK_FRESH_ADDRESSES"] = "1"
                    command = [options.build / "tests/bin/resources", scene, str(count)]
                    costs.append(list(map(int, subprocess.check_output(command, env=env).split())))
            memory, _, processor = (traced - bare for bare, traced in zip(*costs, strict=True))
            each = [f"{cost / count:,.0f}" for cost in (costs[0][2], processor)]
            rows.append([f"{count:,} {scene}", *each, f"{memory / 1e6:.1f}"])
    print_table("growth", ["bare ns each", "added ns each", "added MB"], rows)


def measure_ring(options, driver):
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        program = Launches(options, scratch, driver, "layer, ring")
        program.run(1, 100, 10 * options.commands)
        size = program.close() * program.commands
        check = [options.build / "bin/clwitness", "check", "--format=json", program.traces]
        report = json.loads(subprocess.check_output(check))
    counts = [f"{report['commands'][key]:,}" for key in ("enqueued", "timed", "lost")]
    row = ["8M", f"{size:,.0f}", *counts, str(report["damaged"])]
    print_table("ring", ["bytes", "enqueued", "timed", "lost", "damaged"], [row])


def cost_of(*command):
    """Wall seconds, processor seconds and peak resident bytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command} ended with status {process.returncode}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def measure_check(options, driver):
    """Each build judges its own library's trace, in turns."""
    builds = {"layer": options.build} | (
        {"earlier layer": options.earlier} if options.earlier else {}
    )
    rows = []
    for commands in (options.commands // 10, options.commands):
        with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
            jobs = {}
            for way, build in builds.items():
                program = Launches(options, scratch, driver, way)
                program.run(1, 100, commands)
                program.close()
                (trace,) = program.traces.iterdir()
                jobs.setdefault("parse", (options.build / "tests/bin/parse_only", trace))
                jobs[way.replace("layer", "check")] = (build / "bin/clwitness", "check", trace)
                jobs[way.replace("layer", "report")] = (build / "bin/clwitness", "report", trace)
            turns = [
                {name: cost_of(*job) for name, job in jobs.items()}
                for _ in range(options.processes)
            ]
        for name in jobs:
            wall, processor, peak = zip(*(turn[name] for turn in turns), strict=True)
            parsing = [turn["parse"][0] for turn in turns]
            figures = [*map(statistics.median, (wall, processor)), median_ratio(wall, parsing)]
            cells = [*(f"{figure:.2f}" for figure in figures), f"{max(peak) / 1e6:.0f}"]
            rows.append([f"{name}, {commands:,}", *cells])
    print_table("commands", ["s", "CPU s", "x parse", "MB"], rows)


def installed_driver(pattern):
    with contextlib.suppress(StopIteration):
        return next(Path("/etc/OpenCL/vendors").glob(pattern)).read_text().strip()
    return None


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    add("--build", type=Path, default=ROOT / "build", help="an optimised build directory")
    add("--peer", type=Path, help="libOpenCL.so of Intel's OpenCL Intercept Layer")
    add("--earlier", type=Path, help="the build directory of another version, to compare with")
    add("--gpu", default=installed_driver("nvidia*.icd"), help="a GPU driver's library")
    add("--processes", type=int, default=5, help="fresh processes for each figure")
    add("--slices", type=int, default=4, help="timed slices in each process")
    add("--commands", type=int, default=10_000_000, help="for the parts memory and check")
    add("--scratch", type=Path, help="where the traces go meanwhile")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    options.build = options.build.resolve()
    options.kernel = []
    return options


def main():
    options = parse_options()
    no_work = options.build / "tests/lib/libclwitness_no_work.so"
    drivers = {"pocl": installed_driver("pocl*.icd"), "gpu": options.gpu}
    for part in options.parts or PARTS:
        if part == "no-work":
            more = ("layer, ring", "layer, call sites", "layer, write mode")
            compare(options, part, no_work, 40_000, every_way(options, *more), PATTERNS)
            compare(options, part, no_work, 4_000_000, BUDGETS)
        elif part == "estimates":
            measure_estimates(options)
        elif part == "memory":
            measure_memory(options, no_work)
        elif part == "growth":
            measure_growth(options, no_work)
        elif part == "ring":
            measure_ring(options, no_work)
        elif part == "check":
            measure_check(options, no_work)
        elif drivers[part]:
            compare(options, part, drivers[part], 5000, every_way(options, "layer, serialize"))
            options.kernel = [TURNS]
            for pattern, commands in zip(PATTERNS, (130_000, 45_000), strict=False):
                compare(options, part, drivers[part], commands, BUDGETS, [pattern])
            compare_with_slope(options, drivers[part])
            options.kernel = []
        else:
            print(f"{part}: skipped, since no driver was found\n")


if __name__ == "__main__":
    main()
