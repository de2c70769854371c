// The answers to the report's questions, with their sortable tables and small charts.

const CALL_PARTS = [["waiting", "var(--waiting)"], ["own", "var(--own)"],
  ["driver", "var(--driver)"], ["unknown", "var(--unknown)"]];

// A cell is [its text, its number or null].
const cellOf = (table, row, key) => row[table.columns.findIndex((column) => column.key === key)];
const numberOf = (table, row, key) => cellOf(table, row, key)?.[1] ?? 0;
const hasColumn = (table, key) => table.columns.some((column) => column.key === key);

const bar = (parts, whole, kind = "") =>
  html("div", { class: `bar ${kind}` }, parts.map(([amount, background]) =>
    html("i", { style: `width: ${(100 * Math.max(amount, 0)) / (whole || 1)}%; background: ${background}` })));

const splitsCalls = (table) => CALL_PARTS.some(([part]) => hasColumn(table, `${part}_ns`));

// The coloured parts of a row's bar; none for a table without bars.
function barParts(table, row) {
  if (splitsCalls(table)) {
    return CALL_PARTS.map(([part, colour]) => [numberOf(table, row, `${part}_ns`), colour]);
  }
  const key = { kernels: "total_ns", transfers: "total_ns", processes: "busy_ns",
    stages: "median_ns", definitions: "median_ns" }[table.key];
  const bound = cellOf(table, row, key)?.[0].startsWith("<=");
  return hasColumn(table, key)
    ? [[numberOf(table, row, key), bound ? "var(--unknown)" : "var(--host)"]] : [];
}

function tableRow(table, row, longest) {
  const parts = barParts(table, row);
  return html("tr", {}, row.map(([text], index) => {
    const { key, numeric } = table.columns[index];
    if (numeric) return html("td", { class: "numeric" }, typeset(text));
    if (["waited_for", "around", "longest"].includes(key)) return html("td", {}, prose(text));
    if (!["basis", "trusted", "verdict", "rule", "excess"].includes(key)) return html("td", {}, text);
    const fine = key === "rule" || ["measured", "yes", "clean", "none", "concurrency"].includes(text);
    return html("td", { class: fine ? "word" : "word doubt" }, text);
  }), parts.length > 0 && html("td", {}, bar(parts, longest)));
}

function sortableTable(table) {
  const lengthOf = (row) => barParts(table, row).reduce((sum, [amount]) => sum + amount, 0);
  const longest = Math.max(...table.rows.map(lengthOf));
  const rows = table.rows.map((cells) => ({ cells, element: tableRow(table, cells, longest) }));
  const body = html("tbody", {}, rows.map((row) => row.element));
  const headings = table.columns.map(({ heading, numeric }, index) =>
    html("th", { class: numeric ? "numeric" : "" }, button(heading, () => sortBy(index), "Sort")));

  function sortBy(index) {
    const { numeric } = table.columns[index];
    const before = headings[index].getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const order = ([textA, a], [textB, b]) => (numeric
      ? (a ?? -Number.MAX_VALUE) - (b ?? -Number.MAX_VALUE)
      : textA.localeCompare(textB, "en", { numeric: true }));
    rows.sort((a, b) => order(a.cells[index], b.cells[index]) * (descending ? -1 : 1));
    body.append(...rows.map((row) => row.element));
  }

  return html("div", { class: "scroll" },
    html("table", { class: "data", id: table.key }, html("thead", {}, html("tr", {}, headings)), body));
}

function wallChart(table) {
  const rows = table.rows.map((row) => {
    const [wall, busy, idle, overlap, blocked] = ["wall", "busy", "idle", "overlap", "host_blocked"]
      .map((name) => numberOf(table, row, `${name}_ns`));
    const line = (label, parts) =>
      [html("span", { class: "faint" }, label), bar(parts, Math.max(wall, busy + overlap), "wide")];
    return [
      line(shortened(cellOf(table, row, "device_name")?.[0] ?? "device", 30),
        [[busy, "var(--host)"], [wall - busy - idle, "var(--unknown)"], [idle, "var(--wash)"]]),
      overlap > busy / 100 && line("durations added", [[busy, "var(--host)"], [overlap, "var(--own)"]]),
      hasColumn(table, "host_blocked_ns") && row === table.rows.at(-1) &&
        line("host", [[blocked, "var(--waiting)"], [wall - blocked, "var(--wash)"]]),
    ];
  });
  return [html("div", { class: "wall" }, rows),
    legend([["device busy", "var(--host)"], ["counted twice", "var(--own)"],
      ["busy or idle: no usable counters", "var(--unknown)"], ["host blocked", "var(--waiting)"]])];
}

function tableBlock(table) {
  return html("details", table.folded ? {} : { open: "" }, html("summary", {}, table.title),
    table.key === "devices" && wallChart(table),
    sortableTable(table),
    splitsCalls(table) && legend(CALL_PARTS),
    table.leftOut > 0 && faint(`${counted(table.leftOut, "more row")} in the JSON report.`),
    table.note && faint(table.note));
}

function sectionCard({ answers, tables }) {
  return html("section", { class: "card" },
    html("ul", { class: "answers" }, answers.map(({ text }) =>
      html("li", {}, prose(text)))),
    tables.map(tableBlock));
}
