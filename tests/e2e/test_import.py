"""`import`: every spelling of a table gives the same trace, and a damaged one gives none."""

import re
from decimal import Decimal

import pytest
from harness import accusations, check, clwitness
from tables import (
    COUNTERS,
    HOST_TIMES,
    TIMES,
    accused,
    as_text,
    exported_rows,
    honest_rows,
    imported,
    known_rows,
    known_table,
    mapped,
    save,
)

KERNEL, WRITE = "CL_COMMAND_NDRANGE_KERNEL", "CL_COMMAND_WRITE_BUFFER"
KNOWN_ANSWERS = {
    "nvidia-h100": [
        ("counter-placeholder", "proven", ["CL_COMMAND_BARRIER", "CL_COMMAND_MIGRATE_MEM_OBJECTS"])
    ],
    "start-before-submit": [("counter-order", "proven", [KERNEL])],
    "ticks-as-nanoseconds": [("clock-rate", "proven", [KERNEL])],
    "markers-at-zero": [("counter-placeholder", "proven", ["CL_COMMAND_MARKER"])],
    "submit-always-zero": [("counter-placeholder", "proven", [KERNEL])],
    "clock-stops-when-idle": [("clock-stops-when-idle", "proven", [KERNEL])],
    "zero-copy-write-finished": [("outside-host-window", "proven", [WRITE])],
    "zero-copy-write-pending": [("wait-billed-as-work", "suspect", [WRITE])],
    "honest-loop": [],
}

H100 = known_rows("nvidia-h100")
TEXT = as_text(H100)
HEADER, BODY = TEXT.split("\r\n", 1)
HONEST = honest_rows([1_000_000 + 70_001 * index for index in range(12)])


@pytest.mark.parametrize("name", KNOWN_ANSWERS)
def test_known_answer(tmp_path, name):
    assert accused(imported(tmp_path, known_table(name).read_bytes())) == KNOWN_ANSWERS[name]


def grouped(mark):
    return mapped(H100, [*TIMES, "resolution"], lambda value: f"{value:,}".replace(",", mark))


def retitled(change):
    return ",".join(map(change, HEADER.split(","))) + "\n" + BODY


SPELLINGS = {
    "semicolons": as_text(H100, delimiter=";"),
    "tabs": as_text(H100, delimiter="\t"),
    "bars": as_text(H100, delimiter="|"),
    "all quoted": as_text(H100, quoting=1),
    "spaces after commas": TEXT.replace(",", ", "),
    "LF": TEXT.replace("\r\n", "\n"),
    "CR": TEXT.replace("\r\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "trailing separators": TEXT.replace("\r\n", ",\r\n"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16, big-endian, unmarked": TEXT.encode("utf-16-be"),
    "blank rows": "\n" + TEXT.replace("\r\n", "\n\n,,,\n  \n"),
    "title": 'Start and end of each 5" kernel\nsep=,\n' + TEXT,
    "comments": f"# {HEADER}\n# warm\n{BODY}# done\n",
    "row of units": f"{HEADER}\n,,,,ns,ns,ns,ns,ns,ns,ns,ns,ns\n{BODY}",
    "upper case": retitled(str.upper),
    "words": retitled(lambda title: title.replace("_", " ").capitalize()),
    "units in titles": retitled(lambda title: f"{title} (ns)" if title in TIMES else title),
    "API names": retitled(lambda t: f"CL_PROFILING_COMMAND_{t.upper()}" if t in COUNTERS else t),
    "column order": [dict(reversed(row.items())) for row in H100],
    "index column": [{"": index} | row for index, row in enumerate(H100)],
    "command prefix": [row | {"command": f"cl_command_{row['command'].lower()}"} for row in H100],
    "thousands commas": grouped(","),
    "thousands points": as_text(grouped("."), delimiter=";"),
    "thousands spaces": grouped("\u202f"),
    "thousands apostrophes": grouped("'"),
    "resolution given once": [row | {"resolution": ""} for row in H100[:-1]] + H100[-1:],
    "hexadecimal": mapped(H100, COUNTERS, hex),
    "kept as text": mapped(H100, COUNTERS, lambda value: f'="{value}"'),
    "exact floats": mapped(H100, HOST_TIMES, float),
    "exact exponents": mapped(H100, HOST_TIMES, lambda value: f"{value:.18e}"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_does_not_matter(tmp_path, spelling):
    expected = imported(tmp_path, TEXT).read_bytes()
    assert imported(tmp_path, SPELLINGS[spelling]).read_bytes() == expected


def test_values_arrive_whole(tmp_path):
    rows = exported_rows(imported(tmp_path, TEXT))
    assert [{column: str(row[column] or "") for column in H100[0]} for row in rows] == [
        {column: "" if cell == "0" else cell for column, cell in row.items()} for row in H100
    ]
    assert rows[4]["start"] == 0


def test_only_start_and_end_are_required(tmp_path):
    trace = imported(tmp_path, "start  end\n100  350\nNA  NaN\n400  18446744073709551615\n")
    times = [(row["start"], row["end"]) for row in exported_rows(trace)]
    assert times == [(100, 350), (None, None), (400, 2**64 - 1)]


def test_a_long_utf16_table_from_standard_input(tmp_path):
    name = "\U0001f680" * 9
    table = save(tmp_path / "t.csv", as_text(honest_rows([5_001] * 2000, name)).encode("utf-16"))
    with table.open("rb") as stream:
        clwitness("import", "-", "-o", tmp_path / "t.clwt", stdin=stream)
    assert [row["name"] for row in exported_rows(tmp_path / "t.clwt")] == [name] * 2000


def test_an_out_of_order_queue_may_overlap(tmp_path):
    rows = [row | {"in_order": "FALSE"} for row in known_rows("zero-copy-write-pending")]
    assert accused(imported(tmp_path, rows)) == []


def test_a_queue_may_turn_out_of_order_between_like_rows(tmp_path):
    orders = [True, True, False, False, True]
    rows = [row | {"in_order": order} for row, order in zip(HONEST, orders)]
    assert [row["in_order"] for row in exported_rows(imported(tmp_path, rows))] == orders


def test_a_resolution_may_come_in_the_last_of_many_rows(tmp_path):
    rows = [row | {"resolution": ""} for row in honest_rows([5_001] * 300)]
    rows[-1]["resolution"] = 52
    assert {row["resolution"] for row in exported_rows(imported(tmp_path, rows))} == {52}


def test_a_misspelt_column_is_named(tmp_path):
    table = save(tmp_path / "t.csv", TEXT.replace("host_done", "host_dnoe"))
    assert "host_dnoe" in clwitness("import", table, "-o", tmp_path / "t.clwt").stderr


def test_labels_that_look_alike_are_named(tmp_path):
    table = save(tmp_path / "t.csv", TEXT.replace("q0,BARRIER", "Q0,BARRIER"))
    assert '"Q0" and "q0"' in clwitness("import", table, "-o", tmp_path / "t.clwt").stderr


def with_cell(column, cell):
    """The honest table with one cell of the file's fourth line changed."""
    return [row | {column: cell} if row is HONEST[2] else row for row in HONEST]


def significant(digits):
    return lambda value: int(Decimal(f"{Decimal(value):.{digits - 1}e}"))


def rounded_past_submit():
    queued = significant(15)(HONEST[2]["queued"] + 10_000)
    return [
        row | {"queued": queued, "submit": queued - 2_345} if row is HONEST[2] else row
        for row in HONEST
    ]


SMALL = honest_rows([1_001, 2_002, 3_003], epoch=7)
TOTAL = dict.fromkeys(SMALL[0], "") | {c: sum(row[c] for row in SMALL) for c in COUNTERS}
WITHOUT_HOST = [{column: row[column] for column in COUNTERS} for row in HONEST]

# The table, and what the message must say.
REFUSALS = {
    "empty": ("", "empty"),
    "header only": (HEADER, "no rows"),
    "no end": (TEXT.replace(",end,", ",stop,"), "row 1: .*no column `end`"),
    "no header": (BODY, "no header"),
    "workbook": (b"PK\x03\x04\x14\x00", "workbook"),
    "column twice": (TEXT.replace("complete", "End"), "row 1: .*both `end`"),
    "unit in title": (TEXT.replace("host_done", "host_done (µs)"), "row 1: .*nanoseconds"),
    "scientific": (with_cell("end", "4.19932e+07"), r"row 4: `end` .4\.19932e\+07. .*lost digits"),
    "spreadsheet": (with_cell("end", "1,79819E+18"), "row 4: .*lost digits"),
    "float past 2^53": (with_cell("end", "1798189235384197920.0"), "row 4: .*lost digits"),
    "fraction": (with_cell("host_done", "5.0071"), "row 4: .*whole number"),
    "negative": (with_cell("complete", -1), "row 4: .*negative"),
    "too large": (with_cell("end", 2**64), "row 4: .*64 bits"),
    "other unit": (with_cell("end", "12 ms"), "row 4: .*not a plain"),
    "bad groups": (with_cell("end", "1,2345,678"), "row 4: .*not a plain"),
    "error cell": (with_cell("end", "#VALUE!"), "row 4: .*not a plain"),
    "point or thousands": ("start;end\n61.597;71.357\n", "row 2: .*ambiguous"),
    "unquoted thousands": ("start,end\n61,597,71,357\n", "row 2: it has 4 cells"),
    "command": (with_cell("command", "launch"), "row 4: .*not a command type"),
    "blank device": (with_cell("device", ""), "row 4: `device` is empty"),
    "blank queue": (with_cell("queue", ""), "row 4: `queue` is empty"),
    "two resolutions": (with_cell("resolution", 52), "row 4: `resolution`"),
    "open quote": (TEXT.replace("BARRIER", '"BARRIER'), "row 6: .*never closed"),
    "cut row": (TEXT[:-50], "row 23: .*cut short"),
    "cut number": (TEXT[:-5], "row 23: `complete` .*cut short"),
    "two runs": (TEXT + TEXT, "row 24: the header comes again"),
    "total": ([*SMALL, TOTAL | {"device": "Total"}], "row 5: it sums"),
    "unlabelled total": ([{c: row[c] for c in COUNTERS} for row in [*SMALL, TOTAL]], "row 5: it s"),
    "15 digits": (mapped(H100, COUNTERS, significant(15)), "row 2: .*lost digits.*15 digits"),
    "16 digits": (mapped(HONEST, COUNTERS, significant(16)), "row 2: .*lost digits.*16 digits"),
    "shortest float": (
        mapped(HONEST, COUNTERS, lambda value: int(Decimal(repr(float(value))))),
        "row 2: .*lost digits.*17 digits",
    ),
    "6 digits": (mapped(H100, COUNTERS, significant(6)), "row 2: .*lost digits.*6 digits"),
    "doubles": (mapped(H100, COUNTERS, lambda v: int(float(v))), "row 2: .*lost digits.*53 bits"),
    "one column of doubles": (
        mapped(H100, ["complete"], lambda value: int(float(value))),
        "row 2: `complete` .*lost digits",
    ),
    "one rounded cell": (rounded_past_submit(), "row 4: `queued` .*lost digits"),
    "host in us": (mapped(HONEST, HOST_TIMES, lambda t: t // 1000), "row .*not be in nanoseconds"),
    "host in ticks": (mapped(HONEST, HOST_TIMES, lambda t: t * 3 // 125), "not be in nanoseconds"),
    "one host reading": ([r | {"host_return": r["host_enter"]} for r in HONEST], "row 2: .*equals"),
    "done before enter": (with_cell("host_done", 0), "row 4: `host_done` 0 is before"),
    "return before enter": (with_cell("host_return", 9), "row 4: `host_return` 9 is before"),
    "two host clocks": (with_cell("host_done", 1798189235383733920), "row 4: .*one clock"),
    "sorted": (sorted(H100, key=lambda row: row["command"]), "row [0-9]+: .*sorted"),
    "reversed without host times": (WITHOUT_HOST[::-1], "row 3: .*sorted"),
    "duplicate": (HONEST[:3] + HONEST[2:], "row 5: it repeats row 4"),
    "pasted twice": (HONEST + HONEST, "row 14: .*repeated"),
}


@pytest.mark.parametrize("damage", REFUSALS)
def test_a_damaged_table_is_refused_with_its_cause(tmp_path, damage):
    table, message = REFUSALS[damage]
    trace = save(tmp_path / "t.clwt", "earlier trace")
    result = clwitness("import", save(tmp_path / "t.csv", table), "-o", trace, status=2)
    assert re.search(message, result.stderr)
    assert result.stderr.count("\n") == 1 and result.stderr.endswith("`clwitness run`\n")
    assert trace.read_text() == "earlier trace"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["t.clwt", "t.csv"]


def ticking(step, resolution):
    rows = mapped(HONEST, COUNTERS, lambda value: value - value % step)
    return [row | {"resolution": resolution} for row in rows]


NEAR_MISSES = {
    "untouched": HONEST,
    "32 ns ticks": ticking(32, 1000),
    "1024 ns ticks": ticking(1024, 1000),
    "1 us ticks": ticking(1000, 1000),
    "1 us ticks through a double": mapped(ticking(1000, 1000), COUNTERS, lambda v: int(float(v))),
    "10 us ticks": ticking(10_000, 10_000),
    "1 ms ticks": ticking(10**6, 10**6),
    "wall clock in us": mapped(HONEST, HOST_TIMES, lambda t: (1798189235383733 + t // 1000) * 1000),
    "host clock in 1 ms steps": mapped(HONEST, HOST_TIMES, lambda t: t - t % 10**6),
    "two rows on the Windows clock": [
        row | {"host_return": ""}
        for row in mapped(
            honest_rows([139_504_000, 115_389_000, 123_000_000]),
            HOST_TIMES,
            lambda t: t - t % 15_625_000,
        )[::2]
    ],
    "first tick of a clock of unknown step": [
        {"host_enter": 253_001 + 3_007 * n, "host_return": 255_002 + 3_007 * n}
        | dict.fromkeys(["queued", "start", "end"], 0)
        for n in range(5)
    ],
    "no host_return": [row | {"host_return": ""} for row in HONEST],
    "no host_done": [row | {"host_done": ""} for row in HONEST],
    "no host_enter": [row | {"host_enter": ""} for row in HONEST],
    "no host times": WITHOUT_HOST,
    "reversed start and end": [{"start": r["start"], "end": r["end"]} for r in HONEST[::-1]],
    "rows filtered out": HONEST[::3],
    "grouped by device": HONEST + honest_rows([2_000_003] * 9, device="CPU", epoch=77),
}


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_an_honest_table_is_neither_refused_nor_accused(tmp_path, case):
    assert accused(imported(tmp_path, NEAR_MISSES[case])) == []


CONSTANTS = [dict(zip(COUNTERS, [0, 1, 2, 3, 3]))] * 5


@pytest.mark.parametrize(
    ("rows", "remark"),
    [
        (NEAR_MISSES["no host_done"], "no host time bounds it"),
        (NEAR_MISSES["no host_enter"], "No command has host times both before and after"),
        (CONSTANTS, "END is 3 on all 5"),
    ],
)
def test_the_verdict_says_what_missing_host_times_left_unchecked(tmp_path, rows, remark):
    text = clwitness("check", imported(tmp_path, rows), status=None).stdout
    assert remark in " ".join(text.split())


@pytest.mark.parametrize("change", [lambda t: t // 1000, lambda t: t * 1000])
def test_a_wrong_device_unit_is_the_drivers_fault(tmp_path, change):
    rows = mapped(honest_rows([7_000_001 + 13 * n for n in range(12)], epoch=7), COUNTERS, change)
    findings = accusations(check(imported(tmp_path, rows)))
    assert [finding["rule"] for finding in findings] == ["clock-rate"]


def test_as_is_accepts_a_coarse_clock_that_looks_rounded(tmp_path):
    rows = ticking(10_000, 1)
    clwitness("import", save(tmp_path / "t.csv", rows), "-o", tmp_path / "t.clwt", status=2)
    trace = imported(tmp_path, rows, "--as-is")
    assert [row["end"] for row in exported_rows(trace)] == [row["end"] for row in rows]


def test_the_table_is_never_overwritten(tmp_path):
    table = save(tmp_path / "t.csv", TEXT)
    assert "overwrite" in clwitness("import", table, "-o", table, status=2).stderr
    assert table.read_bytes() == TEXT.encode()
