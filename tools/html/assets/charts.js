// The small charts in and above tables.

const RUN_PART_COLOURS = { builds: "--build", kernels: "--host", transfers: "--own",
  "first-launches": "--cold", "other-waits": "--waiting", driver: "--driver",
  unrecorded: "--wash", outside: "--unknown" };
const CALL_PARTS = { waiting: "--waiting", own: "--own", driver: "--driver", unknown: "--unknown" };

// A row has `cells` to show, and `values`, by key, to compute with.
const numberOf = (row, key) => row.values[key] ?? 0;

// A piece of a bar is {label, amount, colour}.
const piece = (label, amount, variable) => ({ label, amount, colour: `var(${variable})` });
const lengthOf = (pieces) => pieces.reduce((sum, { amount }) => sum + amount, 0);
const drawn = (pieces) => pieces.filter(({ amount }) => amount > 0);

const bar = (pieces, whole, kind = "") =>
  html("div", { class: `bar ${kind}` }, drawn(pieces).map(({ label, amount, colour }) =>
    html("i", { title: `${label}: ${duration(amount)}`,
      style: `width: ${(100 * amount) / whole}%; background: ${colour}` })));

// Lists just the colours that were drawn.
const legendOf = (pieces) =>
  legend([...new Map(drawn(pieces).map(({ label, colour }) => [label, colour]))]);

// The pieces of the bar at the end of a row; none for a table without bars.
function rowPieces(table, row) {
  const value = (key) => numberOf(row, key);
  if ("waiting_ns" in row.values) {
    return Object.entries(CALL_PARTS).map(([part, colour]) => piece(part, value(`${part}_ns`), colour));
  }
  if ("kernels_ns" in row.values) {
    return ["kernels", "transfers"].map((part) => piece(part, value(`${part}_ns`), RUN_PART_COLOURS[part]));
  }
  if (table.key === "parts") {
    return [piece(row.values.label, value("time_ns"), RUN_PART_COLOURS[row.values.part])];
  }
  if (table.key === "kernels" || table.key === "transfers") {
    return row.values.basis.startsWith("host bound")
      ? [piece("upper bound", value("total_ns"), "--unknown")]
      : [piece("total", value("total_ns"), RUN_PART_COLOURS[table.key])];
  }
  const [label, key] = { processes: ["device busy", "busy_ns"], stages: ["median", "median_ns"],
    definitions: ["median", "median_ns"] }[table.key] ?? [];
  return key ? [piece(label, value(key), "--host")] : [];
}

// From the shortest run to the longest, on a logarithmic scale. A single run still shows.
function histogram(bins) {
  const most = Math.max(...bins);
  return html("div", { class: "histogram" }, bins.map((count) =>
    html("i", { style: `height: ${count && Math.max((100 * count) / most, 12)}%` })));
}

function runChart(table) {
  const pieces = table.rows.flatMap((row) => rowPieces(table, row));
  return [bar(pieces, lengthOf(pieces), "wide"), legendOf(pieces)];
}

function wallChart(table) {
  const lines = table.rows.flatMap((row) => {
    const [wall, busy, idle, overlap, blocked] = ["wall", "busy", "idle", "overlap", "host_blocked"]
      .map((name) => numberOf(row, `${name}_ns`));
    const working = piece("device busy", busy, "--host");
    return [
      [shortened(row.values.device_name ?? "device", 30), [working,
        piece("busy or idle: no usable counters", wall - busy - idle, "--unknown"),
        piece("idle, or not waiting", idle, "--wash")]],
      overlap > busy / 100 && ["durations added", [working, piece("counted twice", overlap, "--own")]],
      blocked > 0 && row === table.rows.at(-1) && ["host", [piece("host blocked", blocked, "--waiting"),
        piece("idle, or not waiting", wall - blocked, "--wash")]],
    ].filter(Boolean);
  });
  const longest = Math.max(...lines.map(([, pieces]) => lengthOf(pieces)));
  return [
    html("div", { class: "wall" }, lines.map(([label, pieces]) =>
      [html("span", { class: "faint" }, label), bar(pieces, longest, "wide")])),
    legendOf(lines.flatMap(([, pieces]) => pieces)),
  ];
}
