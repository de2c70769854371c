// The answers to the report's questions, with their sortable tables.

const PROSE_COLUMNS = ["waited_for", "around", "longest", "detail", "after", "before"];
const JUDGING_COLUMNS = ["state", "basis", "trusted", "verdict", "excess"];
const FINE_WORDS = ["confirmed", "measured", "yes", "clean", "none", "concurrency"];

function tableCell({ key, numeric }, [text, note], row) {
  const title = note ? { title: microSigns(note) } : {};
  if (key === "histogram") return html("td", title, note && histogram(row.values.histogram));
  if (numeric) return html("td", { class: "numeric" }, typeset(text));
  if (PROSE_COLUMNS.includes(key)) return html("td", {}, prose(text));
  const doubt = JUDGING_COLUMNS.includes(key) && !FINE_WORDS.includes(text);
  return html("td", { class: key === "name" ? "" : `word ${doubt ? "doubt" : ""}`, ...title }, text);
}

function tableRow(table, row, longest, kind = "") {
  const pieces = rowPieces(table, row);
  return html("tr", { class: kind },
    row.cells.map((cell, index) => tableCell(table.columns[index], cell, row)),
    pieces.length > 0 && html("td", {}, bar(pieces, longest)));
}

function sortableTable(table) {
  const longest = Math.max(...table.rows.map((row) => lengthOf(rowPieces(table, row))));
  const withElement = (row, kind) => ({ ...row, element: tableRow(table, row, longest, kind) });
  const rows = table.rows.map((row) =>
    ({ ...withElement(row), parts: row.parts.map((part) => withElement(part, "part")) }));
  const elements = () => rows.flatMap((row) => [row, ...row.parts].map(({ element }) => element));
  const body = html("tbody", {}, elements());
  const headings = table.columns.map(({ heading, numeric }, index) =>
    html("th", { class: numeric ? "numeric" : "" }, button(heading, () => sortBy(index), "Sort")));

  function sortBy(index) {
    const { key, numeric } = table.columns[index];
    const before = headings[index].getAttribute("aria-sort");
    const descending = before ? before === "ascending" : numeric;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const order = (a, b) => (descending ? -1 : 1) * (numeric
      ? (a.values[key] ?? -Number.MAX_VALUE) - (b.values[key] ?? -Number.MAX_VALUE)
      : a.cells[index][0].localeCompare(b.cells[index][0], "en", { numeric: true }));
    for (const list of [rows, ...rows.map((row) => row.parts)]) list.sort(order);
    body.append(...elements());
  }

  return html("div", { class: "scroll" },
    html("table", { class: "data", id: table.key }, html("thead", {}, html("tr", {}, headings)), body));
}

function tableBlock(table) {
  const chart = { parts: runChart, devices: wallChart }[table.key];
  const pieces = table.rows.flatMap((row) => rowPieces(table, row));
  const colours = new Set(drawn(pieces).map(({ colour }) => colour));
  return html("details", table.folded ? {} : { open: "" }, html("summary", {}, table.title),
    chart?.(table),
    sortableTable(table),
    !chart && colours.size > 1 && legendOf(pieces),
    table.leftOut > 0 && faint(`${counted(table.leftOut, "more row")} in the JSON report.`),
    table.note && faint(table.note));
}

function sectionCard({ answers, tables }) {
  return html("section", { class: "card" },
    html("ul", { class: "answers" }, answers.map(({ text, prominence }) =>
      html("li", { class: prominence }, prose(text)))),
    tables.map(tableBlock));
}
