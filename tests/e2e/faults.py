"""The simulated driver's faults, by the rule that each must give.

Load only widens the host's windows, so a fault that hits one command is made far larger than any
delay in scheduling, and a faint one hits so many that some window is tight.
"""

import pytest
from verdicts import ALL_COUNTERS

KERNEL = "CL_COMMAND_NDRANGE_KERNEL"
WRITE = "CL_COMMAND_WRITE_BUFFER"
MARKER = "CL_COMMAND_MARKER"
BARRIER = "CL_COMMAND_BARRIER"
MIGRATION = "CL_COMMAND_MIGRATE_MEM_OBJECTS"

# Twelve rounds of the mixed workload hold this many commands of these types.
KERNELS, WRITES, MARKERS, BARRIERS = 192, 132, 24, 24

LONG_KERNELS = "--spin=5000000 --rounds=20 kernel"
SPACED_KERNELS = "--rounds=100 --pause-us=3000 kernel"
LONG_WRITES = "--bytes=4096 --burst=16 writes kernel"
PAUSES = "--pause-us=20000 --spin=3000000 --rounds=10 kernel kernel kernel kernel"


def fault(script, workload="mixed", **expected):
    """`expected` holds values that the finding must have in the JSON."""
    return pytest.param(script, workload, expected, id=script)


FAULTS = {
    "counter-unavailable": [
        fault("query-error"),
        fault("query-error types=marker", command_types=[MARKER], count=MARKERS),
        fault("query-error=-30 counters=submit", counters=["SUBMIT"]),
        fault("query-error types=kernel only=50", command_types=[KERNEL], count=1),
        fault("unwritten types=marker", command_types=[MARKER], count=MARKERS),
        fault("unwritten counters=end types=write every=40", counters=["END"], count=3),
        fault("refuse-profiling"),
    ],
    "counter-placeholder": [
        fault("constants resolution=0 no-timer", counters=ALL_COUNTERS),
        fault("zero no-timer"),
        fault("zero types=barrier,migrate", command_types=[BARRIER, MIGRATION], count=36),
        fault("zero types=marker,barrier counters=queued", counters=["QUEUED"], count=48),
        fault("zero counters=submit", counters=["SUBMIT"]),
        fault("zero counters=end,complete types=kernel every=60", command_types=[KERNEL], count=3),
        fault("zero only=1", count=1),
        fault("zero types=write only=100", command_types=[WRITE], count=1),
        fault("all-ones types=marker", command_types=[MARKER], count=MARKERS),
        fault("all-ones counters=end,complete only=200", count=1),
        fault("frozen no-timer"),
        fault("frozen types=barrier", command_types=[BARRIER]),
        fault("frozen counters=queued", counters=["QUEUED"]),
    ],
    "counter-order": [
        fault("swap types=kernel", command_types=[KERNEL], count=KERNELS),
        fault("swap types=kernel only=77", command_types=[KERNEL], count=1),
        fault("early=337us counters=start types=kernel", "kernel", count=12),
        fault("early=10s counters=start types=write every=40", command_types=[WRITE], count=3),
        fault("early=500ns counters=complete types=write", command_types=[WRITE], count=WRITES),
        fault("early=2us counters=submit only=1", count=1),
        fault("tick=52 early=1ms counters=end,complete types=write only=9", count=1),
    ],
    "counter-stale": [
        fault("recycled types=kernel every=4", "--rounds=40 kernel", count=10),
        fault("recycled=5 types=kernel only=30", "--rounds=40 kernel", count=1),
        fault("recycled=20 types=read from=2", command_types=["CL_COMMAND_READ_BUFFER"]),
        fault("changing", "--profile=1 read-times", count=12),
        fault(
            "changing=1 counters=end only=7", "--profile=1 read-times", counters=["END"], count=1
        ),
    ],
    "outside-host-window": [
        fault("late=80ms counters=end,complete types=write", command_types=[WRITE]),
        fault("late=3ms counters=end,complete types=write", command_types=[WRITE]),
        fault("late=9s counters=end,complete types=write only=50", command_types=[WRITE], count=1),
        fault("late=9s counters=end,complete only=1", count=1),
        fault("late=9s counters=end,complete types=kernel every=60", count=3),
        fault("late=9s counters=complete types=kernel only=9", counters=["COMPLETE"], count=1),
        fault("late=9s only=1", count=1),
        fault("late=9s types=write only=50", command_types=[WRITE], count=1),
        fault("early=9s counters=queued types=kernel only=50", counters=["QUEUED"], count=1),
        fault("stretch=1.5 types=kernel", LONG_KERNELS, command_types=[KERNEL]),
        fault("stretch=400 types=kernel", command_types=[KERNEL]),
        fault("stretch=50000 types=kernel only=100", command_types=[KERNEL], count=1),
        fault("queued-at-start types=kernel", "--spin=2000000 kernels", command_types=[KERNEL]),
    ],
    "dependency-order": [
        fault("ignore-waits types=marker", "--spin=3000000 markers", command_types=[MARKER]),
        fault("ignore-waits types=barrier", "--spin=3000000 unordered", command_types=[BARRIER]),
        fault("ignore-waits types=kernel", "--spin=3000000 wait-list", command_types=[KERNEL]),
        fault("ignore-waits types=kernel", "--spin=3000000 unordered", command_types=[KERNEL]),
        fault("ignore-waits types=kernel", "--pause-us=5000 kernel gate", command_types=[KERNEL]),
        fault("ignore-waits only=4 slow=2000 only=3", "wait-list", count=1),
    ],
    "clock-rate": [
        fault("rate=3/125 no-timer"),
        fault("rate=3/125 version=1.2", "kernel"),
        fault("rate=1/1000"),
        fault("rate=1/52 resolution=52"),
        fault("rate=1000"),
        fault("rate=2 epoch=0"),
        fault("rate=1/2"),
        fault("rate=1.05"),
        fault("rate=0.95"),
    ],
    "clock-step": [
        fault("jump=1s only=200"),
        fault("jump=-1s only=200"),
        fault("jump=3600s only=30"),
        fault("jump=20ms only=200"),
        fault("jump=1s every=150"),
        fault("wrap=32 epoch=-150ms", SPACED_KERNELS),
        fault("wrap=36 tick=250/3 epoch=-150ms", SPACED_KERNELS),
        fault("host-clock counters=queued,submit no-timer"),
        fault("host-clock counters=queued,submit no-timer epoch=1s"),
    ],
    "clock-stops-when-idle": [
        fault("idle-stop=5ms no-timer", PAUSES),
        fault("idle-stop=1ms", PAUSES),
        fault("idle-stop=15ms", PAUSES),
        fault("idle-stop=1ms", "--pause-us=10000 kernel gate"),
    ],
    "timer-timebase": [
        fault("timer-offset=100s"),
        fault("timer-offset=-5ms", "mixed timer"),
        fault("timer-rate=3/250", "mixed timer"),
    ],
    "wait-billed-as-work": [
        fault("bandwidth=0.01 start-at-submit types=write", LONG_WRITES, command_types=[WRITE]),
        fault("start-at-submit", "--spin=1000000 kernels", command_types=[KERNEL]),
        fault("start-at-submit", "--spin=3000000 --burst=4 kernels", command_types=[KERNEL]),
    ],
    "markers-too-close": [
        fault("rocm-marker", "--spin=3000000 markers", command_types=[MARKER]),
    ],
    "duration-collapsed": [
        fault("stretch=0 types=kernel", LONG_KERNELS, command_types=[KERNEL]),
    ],
}
SUSPECT_ONLY = ("wait-billed-as-work", "markers-too-close", "duration-collapsed")
