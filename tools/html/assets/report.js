// What a report adds to the page: the timeline after the kernels, and the driver's faults and clocks
// last.

extension.arrange = (parts, data) => {
  const timeline = new Timeline(data.timeline);
  if (timeline.lanes.length > 0) {
    const after = parts.findLastIndex(({ id }) => ["run_time", "device_time", "by_place"].includes(id));
    parts.splice(after + 1, 0, { id: "timeline", name: "Timeline", body: timelineCard(timeline, data) });
  }
  extension.reveal = (from, to) => timeline.reveal(from, to);
  extension.shown = () => timeline.draw();
  return [...parts,
    data.findings.length > 0 && { id: "findings", name: "Findings",
      body: [faint("A box is the window in which the host knows that a moment lies. " +
        "A dot is where the driver's counter puts it."),
      data.findings.map((finding) => findingCard(finding, data.devices, timeline))] },
    data.devices.length > 0 && { id: "driver", name: "Driver",
      heading: "The driver's counters and clock", body: data.devices.map(deviceCard) },
  ].filter(Boolean);
};
