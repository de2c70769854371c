// Each device's trust table.

const COUNTERS = ["QUEUED", "SUBMIT", "START", "END", "COMPLETE"];
const typeName = (type) => type.replace("CL_COMMAND_", "");

function trustCell({ state, checked, wrong, rule }) {
  const share = wrong >= checked ? "all" : `${grouped(wrong)} of ${grouped(checked)}`;
  const [text, title] = {
    good: ["fits", `${counted(checked, "reading")} checked`],
    bad: [`✗ ${share}`, `${rule}: ${grouped(wrong)} of ${grouped(checked)}`],
    suspect: [`? ${share}`, `${rule}: ${grouped(wrong)} of ${grouped(checked)}`],
    unknown: ["–", "no evidence"],
  }[state];
  return html("td", { class: state, title }, text);
}

function trustTable(rows) {
  if (rows.length === 0) return faint("No counter was read.");
  return [
    html("div", { class: "scroll" }, html("table", { class: "trust" },
      html("thead", {}, html("tr", {}, ["", ...COUNTERS].map((name) => html("th", {}, name)))),
      html("tbody", {}, rows.map(([type, cells]) =>
        html("tr", {}, html("th", {}, typeName(type)), Object.values(cells).map(trustCell)))))),
    faint("Fits: inside the host's window, which does not rule out a duration that is too short. " +
      "✗ proven wrong. ? suspect."),
  ];
}

function deviceCard(device) {
  const about = [device.platform, device.version, device.driver && `driver ${device.driver}`];
  return html("section", { class: "card" },
    html("div", { class: "heading" }, html("h3", {}, device.name || "Unnamed device"),
      pill(device.verdict),
      html("span", { class: "faint" }, about.filter(Boolean).join(" · "))),
    html("div", { class: "halves" },
      html("div", {}, trustTable(Object.entries(device.trust)), device.notes.map((note) => faint(note))),
      html("div", {}, clockFigure(device))));
}
