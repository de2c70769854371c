// Findings, each drawn as the driver's claim against the host's windows.

const LABELS = 140;

const hasWindow = (stamp) => stamp.earliest !== null && stamp.latest !== null;
const stampOwner = ({ command, what }) => (command === null ? what : `#${command} ${what}`);

// The device's epoch is unknown, so its readings slide together to where they fit best: the first
// stays inside its window, and the second comes as near to its own as that allows.
function claimedTimes(stamps) {
  const [first, second] = stamps;
  let origin = first.earliest ?? first.latest ?? 0;
  if (hasWindow(first) && second && hasWindow(second) && second.sinceFirst !== null) {
    origin = clamp(second.earliest - second.sinceFirst, first.earliest, first.latest);
  }
  const comparable = stamps.filter((stamp) => stamp.sinceFirst !== null).length > 1;
  return stamps.map(({ sinceFirst }) =>
    (comparable && sinceFirst !== null ? origin + sinceFirst : null));
}

// A claim very far from the windows would shrink them to nothing, so the scale is broken instead.
function witnessScale(stamps, claims, left, right) {
  const edges = stamps.filter(hasWindow).flatMap(({ earliest, latest }) => [earliest, latest]);
  const times = [...edges, ...claims.filter((time) => time !== null)];
  let [low, high] = [Math.min(...times), Math.max(...times)];
  const [first, last] = [Math.min(...edges), Math.max(...edges)];
  const broken = last > first && high - low > 50 * (last - first);
  if (broken) {
    low = Math.max(low, first - 5 * (last - first));
    high = Math.min(high, last + 5 * (last - first));
  }
  const x = (time) => left + clamp((time - low) / (high - low || 1), 0, 1) * (right - left);
  return { x, broken };
}

// The bound on the span that the driver's claim breaks, and the host times that set it.
function hostBound({ device_ns: claim, host_min_ns: atLeast, host_max_ns: atMost, stamps }) {
  const [first, second] = stamps;
  if (atLeast !== null && (atMost === null || claim < atLeast)) {
    return { text: `at least ${duration(atLeast)}`, ends: [first.latest, second?.earliest] };
  }
  return { text: atMost === null ? "" : `at most ${duration(atMost)}`,
    ends: [first.earliest, second?.latest] };
}

function boundRow({ text, ends }, x, y) {
  if (!text || !ends.every(Number.isFinite)) return null;
  const [from, to] = ends.map(x);
  const inside = to - from > 110;
  return [svg("path", { class: "measure", d: `M${from} ${y - 4}v8m0-4H${to}m0-4v8` }),
    svg("text", { class: "host", x: inside ? (from + to) / 2 : to + 6, y: y + (inside ? 13 : 4),
      "text-anchor": inside ? "middle" : "start" }, text)];
}

function windowRow(stamp, claim, x, y, claimY) {
  const label = `${shortened(stampOwner(stamp), 26)} · ${stamp.counter}`;
  const row = [svg("text", { x: LABELS, y: y + 4 }, label)];
  if (hasWindow(stamp)) {
    const width = Math.max(x(stamp.latest) - x(stamp.earliest), 3);
    row.push(svg("rect", { class: "window", x: x(stamp.earliest), y: y - 7, width, height: 14, rx: 2 }));
  }
  if (claim === null) return row;
  const fits = hasWindow(stamp) && claim >= stamp.earliest && claim <= stamp.latest;
  return [row, svg("g", { class: fits ? "good" : "" },
    svg("line", { class: "plumb", x1: x(claim), x2: x(claim), y1: y, y2: claimY }),
    svg("circle", { class: "claim", cx: x(claim), cy: y, r: 4.5 }))];
}

function claimRow(stamps, claims, { x, broken }, y, left) {
  const [from, to] = claims;
  if (from === null || (to ?? null) === null) {
    const readings = stamps.map(({ counter, reading }) => `${counter}: ${reading}`);
    return svg("text", { class: "claim", x: left, y: y + 4 }, readings.join(" · "));
  }
  const [start, end] = [x(Math.min(from, to)), x(Math.max(from, to))];
  const middle = (start + end) / 2;
  return [
    svg("rect", { class: "claim", x: start, y: y - 7, width: Math.max(end - start, 2), height: 14, rx: 2 }),
    broken && svg("path", { class: "break", d: `M${middle} ${y - 8}h7l-6 16h-7z` }),
    broken && svg("text", { x: middle, y: y + 22, "text-anchor": "middle" }, "not to scale"),
  ];
}

function witnessFigure(witness) {
  const { stamps } = witness;
  const claims = claimedTimes(stamps);
  if (!stamps.some(hasWindow) && claims[0] === null) return null;
  const [width, left, right, pitch] = [1140, 410, 1120, 24];
  const scale = witnessScale(stamps, claims, left, right);
  const claimY = 16 + stamps.length * pitch + 38;
  const bound = hostBound(witness);
  const claim = witness.device_ns ?? stamps[1]?.sinceFirst ?? null;
  const heading = (y, text, tone, figure) => [
    svg("text", { class: "label", x: 0, y }, text),
    svg("text", { class: tone, x: 0, y: y + 17, "font-size": 13 }, figure)];
  return html("div", { class: "scroll" },
    svg("svg", { class: "witness", viewBox: `0 0 ${width} ${claimY + 26}`, role: "img",
      "aria-label": witness.argument },
      heading(18, stamps.some(hasWindow) ? "The host saw" : "No host times", "host", bound.text),
      boundRow(bound, scale.x, claimY - 43),
      svg("line", { class: "rule", x1: 0, x2: width, y1: claimY - 22, y2: claimY - 22 }),
      heading(claimY - 3, "The driver claims", "claim", claim === null ? "" : duration(claim)),
      stamps.length > 1 && svg("text", { x: LABELS, y: claimY + 4 },
        `${stamps[0].counter} to ${stamps[1].counter}`),
      claimRow(stamps, claims, scale, claimY, left),
      stamps.map((stamp, index) => windowRow(stamp, claims[index], scale.x, 16 + index * pitch, claimY))));
}

function stampTable(stamps) {
  const numeric = (tag) => (text) => html(tag, { class: "numeric" }, text);
  const time = (value) => (value === null ? "" : grouped(value));
  return html("div", { class: "scroll" }, html("table", { class: "data stamps" },
    html("thead", {}, html("tr", {}, html("th", {}, "command"), html("th", {}, "counter"),
      ["the driver's reading", "host: not before (ns)", "host: not after (ns)"].map(numeric("th")))),
    html("tbody", {}, stamps.map((stamp) =>
      html("tr", {}, html("td", {}, stampOwner(stamp)), html("td", {}, stamp.counter),
        [stamp.reading, time(stamp.earliest), time(stamp.latest)].map(numeric("td")))))));
}

function findingCard(finding, devices, timeline) {
  const { witness } = finding;
  const windows = witness.stamps.filter(hasWindow);
  const about = [counted(finding.count, "command"), finding.command_types.map(typeName).join(", "),
    finding.counters.join(", "), devices.length > 1 && devices[finding.device]?.name];
  const show = () => timeline.reveal(Math.min(...windows.map((stamp) => stamp.earliest)),
    Math.max(...windows.map((stamp) => stamp.latest)));
  return html("article", { class: `card finding ${finding.level}` },
    html("div", { class: "heading" }, html("h3", {}, finding.rule), pill(finding.level),
      html("span", { class: "faint" }, about.filter(Boolean).join(" · ")),
      witness.onTimeline && windows.length > 0 &&
        html("span", { class: "end" }, button("Show on the timeline", show))),
    html("p", {}, prose(finding.message)),
    witness.stamps.length > 0 && finding.level !== "advice" &&
      [witnessFigure(witness), stampTable(witness.stamps)],
    witness.argument && html("p", {}, html("b", {}, "Witness: "), prose(witness.argument)),
    finding.remedy && html("p", {}, html("b", {}, "What to do: "), prose(finding.remedy)));
}
