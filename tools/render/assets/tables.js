// Sortable tables.

function tableCell(kind, cell, axis) {
  const { text, note, tone = "", bins } = cell;
  const numeric = kind === "numeric" || kind === "ratio";
  return html("td", { class: `${numeric ? "numeric" : kind} ${tone}`, title: microSigns(note ?? "") },
    bins ? histogram(bins) : numeric ? typeset(text) : kind === "prose" ? prose(text) : text,
    axis && axis(cell));
}

function sortableTable(table) {
  const everyRow = table.rows.flatMap((row) => [row, ...row.parts]);
  const longest = Math.max(...everyRow.map((row) => lengthOf(row.pieces)));
  const axes = table.columns.map(({ kind }, index) =>
    kind === "ratio" && ratioAxis(everyRow.map((row) => row.cells[index]), table.tolerance));
  for (const row of everyRow) {
    row.element = html("tr", { class: table.rows.includes(row) ? "" : "part" },
      row.cells.map((cell, index) => tableCell(table.columns[index].kind, cell, axes[index])),
      longest > 0 && html("td", {}, bar(row.pieces, longest)));
  }
  const elements = () => table.rows.flatMap((row) => [row, ...row.parts].map(({ element }) => element));
  const body = html("tbody", {}, elements());
  const isNumeric = (index) => ["numeric", "ratio"].includes(table.columns[index].kind);
  const headings = table.columns.map(({ heading }, index) =>
    html("th", { class: isNumeric(index) ? "numeric" : "" }, button(heading, () => sortBy(index), "Sort")));

  function sortBy(index) {
    const before = headings[index].getAttribute("aria-sort");
    const descending = before ? before === "ascending" : isNumeric(index);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    const value = (row) => row.cells[index].value ?? -Number.MAX_VALUE;
    const order = (a, b) => (descending ? -1 : 1) * (value(a) - value(b) ||
      a.cells[index].text.localeCompare(b.cells[index].text, "en", { numeric: true }));
    for (const list of [table.rows, ...table.rows.map((row) => row.parts)]) list.sort(order);
    body.append(...elements());
  }

  return html("div", { class: "scroll" },
    html("table", { class: "data", id: table.key }, html("thead", {}, html("tr", {}, headings)), body));
}

function tableBlock(table) {
  const pieces = table.rows.flatMap((row) => row.pieces);
  const content = [
    table.stacked && pieces.length > 0 && bar(pieces, lengthOf(pieces), "wide"),
    sortableTable(table),
    !table.stacked && new Set(pieces.map(({ colour }) => colour)).size > 1 && legendOf(pieces),
    table.leftOut > 0 && faint(`${counted(table.leftOut, "more row")} with --format json.`),
    table.note && faint(prose(table.note))];
  if (!table.title) return content;
  return html("details", table.folded ? {} : { open: "" }, html("summary", {}, table.title), content);
}
