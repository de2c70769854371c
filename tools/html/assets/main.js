// Puts the page together.

function page(data) {
  const timeline = new Timeline(data.timeline);
  const shortNames = { device_time: "Device time", host_time: "Host calls", wall_time: "Wall time",
    latency: "Latency", by_process: "Processes" };
  const parts = [
    data.findings.length > 0 && { id: "findings", name: "Findings",
      body: [faint("A box is the window in which the host knows that a moment lies. " +
        "A dot is where the driver's counter puts it."),
      data.findings.map((finding) => findingCard(finding, data.devices, timeline))] },
    timeline.lanes.length > 0 &&
      { id: "timeline", name: "Timeline", body: timelineCard(timeline, data) },
    ...data.sections.map((section) => ({ id: section.key, name: shortNames[section.key],
      heading: section.question, body: sectionCard(section) })),
  ].filter(Boolean);
  document.title = `${data.verdict}: ${data.title} · clwitness`;
  fill(document.body, {}, [
    html("nav", {}, html("div", {}, html("b", {}, "clwitness"),
      [{ id: "verdict", name: "Verdict" }, ...parts].map(({ id, name }) =>
        html("a", { href: `#${id}` }, name)))),
    html("main", {}, summary(data),
      parts.map(({ id, name, heading, body }) => [html("h2", { id }, heading ?? name), body])),
    html("footer", { class: "faint" }, `Made by clwitness ${data.version}. Host times are ` +
      "counted from the start of the trace."),
  ]);
  timeline.draw();
}

page(JSON.parse(document.getElementById("data").textContent));
