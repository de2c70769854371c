// Puts the page together: the user's numbers first, the driver's faults and clocks last.

const SECTION_NAMES = { run_time: "Whole run", errors: "Failures", device_time: "Kernels",
  by_place: "Phases", host_time: "Host calls", wall_time: "Wall time", latency: "Latency",
  by_process: "Processes" };
const BEFORE_TIMELINE = ["run_time", "errors", "device_time", "by_place"];

function page(data) {
  const timeline = new Timeline(data.timeline);
  const sections = (early) => data.sections
    .filter(({ key }) => BEFORE_TIMELINE.includes(key) === early)
    .map((section) => ({ id: section.key, name: SECTION_NAMES[section.key],
      heading: section.question, body: sectionCard(section) }));
  const parts = [
    ...sections(true),
    timeline.lanes.length > 0 &&
      { id: "timeline", name: "Timeline", body: timelineCard(timeline, data) },
    ...sections(false),
    data.findings.length > 0 && { id: "findings", name: "Findings",
      body: [faint("A box is the window in which the host knows that a moment lies. " +
        "A dot is where the driver's counter puts it."),
      data.findings.map((finding) => findingCard(finding, data.devices, timeline))] },
    data.devices.length > 0 && { id: "driver", name: "Driver",
      heading: "The driver's counters and clock", body: data.devices.map(deviceCard) },
  ].filter(Boolean);
  document.title = `${data.verdict}: ${data.title} · clwitness`;
  fill(document.body, {}, [
    html("nav", {}, html("div", {}, html("b", {}, "clwitness"),
      parts.map(({ id, name }) => html("a", { href: `#${id}` }, name)))),
    html("main", {}, summary(data),
      parts.map(({ id, name, heading, body }) => [html("h2", { id }, heading ?? name), body])),
    html("footer", { class: "faint" }, `Made by clwitness ${data.version}. Host times are ` +
      "counted from the start of the trace."),
  ]);
  timeline.draw();
}

page(JSON.parse(document.getElementById("data").textContent));
