// The device's clock minus the host's, over time. An honest clock draws a nearly level line.

// A few readings with wide windows must not flatten the plot of the rest.
function clockRange(points) {
  const errors = points.map(([, , error]) => error).sort((a, b) => a - b);
  const usual = errors[Math.floor((errors.length - 1) * 0.75)];
  const low = Math.min(...points.map(([, gain, error]) => gain + error)) - 2 * usual;
  const high = Math.max(...points.map(([, gain, error]) => gain - error)) + 2 * usual;
  const margin = Math.max(Math.abs(high - low) / 8, 10);
  return [Math.min(low, high) - margin, Math.max(low, high) + margin];
}

function clockPlot(points, height) {
  const [width, left, right, top, bottom] = [560, 62, 540, 6, height - 20];
  const [first, last] = [points[0][0], Math.max(points.at(-1)[0], points[0][0] + 1)];
  const [low, high] = clockRange(points);
  const x = (time) => left + 6 + ((time - first) / (last - first)) * (right - left - 12);
  const y = (gain) => clamp(bottom - ((gain - low) / (high - low)) * (bottom - top), top, bottom);
  const path = (draw, chosen) => chosen.map(draw).join("");
  return svg("svg", { class: "clock", viewBox: `0 0 ${width} ${height}`, role: "img",
    "aria-label": "Device clock minus host clock over time" },
    ticks(low, high, 5).map(({ time, label }) => [
      svg("line", { class: "rule", x1: left, x2: right, y1: y(time), y2: y(time) }),
      svg("text", { x: left - 6, y: y(time) + 4, "text-anchor": "end" }, label)]),
    ticks(first, last, 6).map(({ time, label }) =>
      svg("text", { x: x(time), y: height - 4, "text-anchor": "middle" }, label)),
    svg("path", { class: "spread", d: path(([time, gain, error]) =>
      `M${x(time)} ${y(gain - error)}V${y(gain + error)}`, points) }),
    svg("path", { class: "points", d: path(([time, gain]) => `M${x(time)} ${y(gain)}h0`,
      points.filter(([, gain]) => gain >= low && gain <= high)) }));
}

function clockFigure(device) {
  const { points, firstReading, facts } = device.clock;
  return [
    html("p", { class: "faint", title: `The first reading is ${firstReading}` },
      html("b", {}, "Device clock minus host clock"),
      points.length ? ", from the first reading. Bars are host windows." : ""),
    points.length ? clockPlot(points, clamp(Object.keys(device.trust).length * 31 - 10, 150, 300))
      : faint("There is nothing to plot: no reading could be placed on the host's clock."),
    faint(typeset(facts)),
  ];
}
