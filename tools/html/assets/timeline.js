// A zoomable timeline of threads and queues, on the host's clock.

const COMMAND_COLOURS = ["#3b6fd8", "#2f9e77", "#8b5cd6", "#c2579b", "#1f97b5", "#6b8f23", "#a8552d"];
const OTHER_COMMANDS = "#3f4a5c";
const [GUTTER, AXIS, ROW, LANE_PADDING] = [150, 22, 20, 7];

class Timeline {
  constructor({ lanes, names }) {
    this.names = names;
    [this.width, this.height] = [0, AXIS];
    this.lanes = lanes.map(({ slices, ...lane }) => {
      const rows = packRows(unpackSlices(slices));
      const top = this.height;
      this.height += Math.max(rows.length * ROW, 28) + 2 * LANE_PADDING;
      return { ...lane, rows, top };
    });
    const slices = this.lanes.flatMap((lane) => lane.rows.flat());
    this.styles = new Set(slices.map((slice) => slice.style));
    this.causes = new Set(slices.filter(({ style }) => style.idle).map(({ name }) => names[name]));
    this.colours = this.assignColours(slices);
    this.whole = this.extent(this.lanes);
    this.commands = this.extent(this.lanes.filter((lane) => lane.isQueue), this.whole);
    [this.from, this.to] = this.commands;
    this.hovered = null;
    this.tooltip = html("div", { class: "tooltip", hidden: "" });
    this.canvas = html("canvas", {
      tabindex: 0, style: `height: ${this.height}px`, "aria-label": "Timeline of threads and queues",
      wheel: (event) => this.onWheel(event),
      keydown: (event) => this.onKey(event),
      dblclick: (event) => this.zoom(0.25, event.offsetX),
      pointerdown: (event) => this.canvas.setPointerCapture(event.pointerId),
      pointermove: (event) => (event.buttons ? this.pan(-event.movementX) : this.hover(event)),
      pointerleave: () => this.hover(null),
    });
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  // The commands that took the most time get a colour of their own.
  assignColours(slices) {
    const times = new Map();
    for (const { name, start, end, filled } of slices.filter(({ style }) => !style.colour && !style.idle)) {
      times.set(name, (times.get(name) ?? 0) + (end - start) * filled);
    }
    return new Map([...times].sort(([, a], [, b]) => b - a)
      .map(([name], rank) => [name, COMMAND_COLOURS[rank] ?? OTHER_COMMANDS]));
  }

  legend() {
    const paint = ({ colour, hollow }) => (hollow
      ? `color-mix(in srgb, var(${colour}) 16%, transparent); box-shadow: inset 0 0 0 1px var(${colour})`
      : `var(${colour})`);
    const commands = [...this.colours].slice(0, COMMAND_COLOURS.length + 1).map(([name, colour]) =>
      [colour === OTHER_COMMANDS ? "other commands" : shortened(this.names[name], 32), colour]);
    const styles = STYLES.filter((style) => style.label && this.styles.has(style));
    return legend([...commands, ...styles.map((style) => [style.label, paint(style)]),
      ...[...this.causes].map((cause) => [`idle: ${cause}`, paint({ colour: IDLE_COLOURS[cause], hollow: true })])]);
  }

  extent(lanes, otherwise = [0, 1000]) {
    const rows = lanes.flatMap((lane) => lane.rows).filter((row) => row.length > 0);
    if (rows.length === 0) return otherwise;
    const from = Math.min(...rows.map((row) => row[0].start));
    const to = Math.max(...rows.map((row) => row.at(-1).reach));
    const margin = Math.max((to - from) / 50, 50);
    return [from - margin, to + margin];
  }

  get timeOfAPixel() { return (this.to - this.from) / Math.max(this.width - GUTTER, 1); }
  x(time) { return GUTTER + (time - this.from) / this.timeOfAPixel; }
  timeAt(x) { return this.from + (x - GUTTER) * this.timeOfAPixel; }

  show(from, to) {
    const [first, last] = this.whole;
    const length = clamp(to - from, 100, last - first);
    this.from = clamp(from, first, last - length);
    this.to = this.from + length;
    this.draw();
  }

  reveal(from, to) {
    this.show(from - (to - from) / 2, to + (to - from) / 2);
    this.canvas.scrollIntoView({ block: "center" });
  }

  zoom(factor, x = (GUTTER + this.width) / 2) {
    const pivot = this.timeAt(x);
    const scale = Math.max(factor, 100 / (this.to - this.from));
    this.show(pivot - (pivot - this.from) * scale, pivot + (this.to - pivot) * scale);
  }

  pan(pixels) {
    const shift = pixels * this.timeOfAPixel;
    this.show(this.from + shift, this.to + shift);
  }

  // The wheel keeps scrolling the page until the reader has clicked the timeline.
  onWheel(event) {
    if (!event.ctrlKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
    else this.zoom(event.deltaY > 0 ? 1.3 : 1 / 1.3, event.offsetX);
  }

  onKey({ key }) {
    if (["+", "=", "w"].includes(key)) this.zoom(0.5);
    if (["-", "s"].includes(key)) this.zoom(2);
    if (["ArrowLeft", "a"].includes(key)) this.pan(-100);
    if (["ArrowRight", "d"].includes(key)) this.pan(100);
  }

  sliceAt(x, y) {
    const lane = this.lanes.findLast((other) => other.top <= y);
    const row = lane?.rows[Math.floor((y - lane.top - LANE_PADDING) / ROW)];
    let found = null;
    if (row && x > GUTTER) {
      forEachVisible(row, this.timeAt(x - 2), this.timeAt(x + 2), 0, (slice) => { found = slice; });
    }
    return found;
  }

  hover(event) {
    const slice = event && this.sliceAt(event.offsetX, event.offsetY);
    this.tooltip.hidden = !slice;
    if (slice) {
      this.tooltip.textContent = describeSlice(slice, this.names);
      const left = Math.min(event.clientX + 14, innerWidth - this.tooltip.offsetWidth - 20);
      Object.assign(this.tooltip.style, { left: `${left}px`, top: `${event.clientY + 16}px` });
    }
    if (slice === this.hovered) return;
    this.hovered = slice;
    this.draw();
  }

  draw() {
    this.width = this.canvas.clientWidth;
    const { width } = this;
    if (width <= GUTTER) return;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    const theme = getComputedStyle(this.canvas);
    const colour = (name) => theme.getPropertyValue(name);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${colour("--sans")}`;
    pen.textBaseline = "middle";
    for (const { time, label } of ticks(this.from, this.to, (width - GUTTER) / 110)) {
      pen.fillStyle = colour("--line");
      pen.fillRect(Math.round(this.x(time)), 0, 1, this.height);
      pen.fillStyle = colour("--faint");
      pen.fillText(label, this.x(time) + 5, AXIS / 2);
    }
    const paints = new Map(STYLES.map((style) => [style, style.colour && colour(style.colour)]));
    const idle = new Map([...this.causes].map((cause) => [cause, colour(IDLE_COLOURS[cause])]));
    const paintOf = ({ style, name }) =>
      (style.idle ? idle.get(this.names[name]) : paints.get(style) ?? this.colours.get(name));
    for (const lane of this.lanes) {
      pen.fillStyle = colour("--line");
      pen.fillRect(0, lane.top, width, 1);
      pen.fillStyle = colour("--ink");
      pen.fillText(shortened(lane.label, 23), 0, lane.top + 14);
      pen.fillStyle = colour("--faint");
      pen.fillText(shortened(lane.detail, 22), 0, lane.top + 29);
      pen.strokeStyle = colour("--ink");
      lane.rows.forEach((row, index) =>
        forEachVisible(row, this.from, this.to, this.timeOfAPixel, (slice) =>
          this.drawSlice(pen, slice, lane.top + LANE_PADDING + index * ROW, width, paintOf(slice))));
    }
    this.canvas.dataset.span = Math.round(this.to - this.from);
  }

  drawSlice(pen, slice, y, right, paint) {
    const x = Math.max(this.x(slice.start), GUTTER);
    const width = Math.max(Math.min(this.x(slice.end), right) - x - 0.5, 1);
    const height = ROW - 2;
    const { hollow } = slice.style;
    pen.fillStyle = paint;
    pen.globalAlpha = hollow && width > 3 ? 0.16 : 0.45 + 0.0055 * slice.filled;
    pen.fillRect(x, y, width, height);
    pen.globalAlpha = 1;
    if (hollow) for (const edge of [x, x + width - 1]) pen.fillRect(edge, y, 1, height);
    // An enqueue call and its command light up together.
    if (slice === this.hovered || (slice.command !== null && slice.command === this.hovered?.command)) {
      pen.strokeRect(x - 1, y - 1, width + 2, height + 2);
    }
    if (width < 34) return;
    const name = slice.mixed ? counted(slice.count, "command")
      : this.names[slice.name] + (slice.count > 1 ? ` ×${grouped(slice.count)}` : "");
    let room = Math.min(name.length, Math.floor(width / 4));
    while (room > 2 && pen.measureText(shortened(name, room)).width > width - 7) room -= 1;
    if (!hollow) pen.fillStyle = slice.style.colour === "--waiting" ? "#2b1d00" : "#ffffff";
    pen.fillText(shortened(name, room), x + 4, y + height / 2);
  }
}

function timelineCard(timeline, data) {
  const { process, resolution } = data.timeline;
  return html("section", { class: "card" },
    html("div", { class: "heading" }, html("h3", {}, process),
      html("span", { class: "faint" }, data.files > 1 && `One of ${grouped(data.files)} processes. `,
        "Drag to move. Click, then use the wheel, to zoom."),
      html("span", { class: "end" }, button("+", () => timeline.zoom(0.5), "Zoom in")),
      button("−", () => timeline.zoom(2), "Zoom out"),
      button("Commands", () => timeline.show(...timeline.commands)),
      button("Whole run", () => timeline.show(...timeline.whole))),
    timeline.canvas, timeline.tooltip,
    timeline.legend(),
    resolution > 0 && faint(`To keep this page small, neighbours within ${duration(resolution)} ` +
      "are merged, except at the start and near each witness and diagnosis. ",
    html("code", {}, "clwitness export --format perfetto"), " keeps every command."));
}
