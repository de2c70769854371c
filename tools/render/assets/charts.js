// The small charts in and above tables. A piece of a bar is {label, amount, colour}.

const lengthOf = (pieces) => pieces.reduce((sum, { amount }) => sum + amount, 0);

const bar = (pieces, whole, kind = "") =>
  html("div", { class: `bar ${kind}` }, pieces.map(({ label, amount, colour }) =>
    html("i", { title: `${label}: ${duration(amount)}`,
      style: `width: ${(100 * amount) / whole}%; background: ${colour}` })));

const legendOf = (pieces) => legend([...new Map(pieces.map(({ label, colour }) => [label, colour]))]);

// From the shortest run to the longest, on a logarithmic scale. A single run still shows.
function histogram(bins) {
  const most = Math.max(...bins);
  return html("div", { class: "histogram" }, bins.map((count) =>
    html("i", { style: `height: ${count && Math.max((100 * count) / most, 12)}%` })));
}

// Returns what draws a ratio and its interval, on a logarithmic axis around 1 that holds the ratio
// of each of `cells`. An interval that reaches beyond the axis has no end mark there.
function ratioAxis(cells, tolerance) {
  const away = (ratio) => Math.abs(Math.log(ratio));
  const finite = (numbers) => numbers.filter(Number.isFinite);
  const values = Math.max(2 * tolerance, 0.02, ...finite(cells.map(({ value }) => away(value))));
  const ends = Math.max(values, ...finite(cells.flatMap(({ interval }) => interval ?? []).map(away)));
  const reach = 1.1 * Math.min(ends, 4 * values);
  const x = (ratio) => 90 + 90 * clamp(Math.log(ratio ?? Infinity) / reach, -1.1, 1.1);
  const band = x(1 + tolerance) - 90;
  return ({ text, value, interval, tone = "plain" }) => text &&
    svg("svg", { class: `interval ${tone}`, viewBox: "0 0 180 16" },
      svg("rect", { x: 90 - band, width: 2 * band, height: 16 }),
      svg("path", { class: "one", d: "M90 0v16" }),
      interval && svg("path", { d: `M${x(interval[0])} 4v8m0-4H${x(interval[1])}m0-4v8` }),
      svg("circle", { cx: x(value), cy: 8, r: 2.5 }));
}
