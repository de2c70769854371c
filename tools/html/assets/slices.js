// The timeline's data: slices unpacked, and laid out in rows.

// In the order of Slice::Style. A style without a colour takes that of the command's name.
const STYLES = [
  { label: "host call", colour: "--driver" },
  { label: "host blocked", about: "blocked, waiting for commands", colour: "--waiting" },
  { label: "call that never returned", about: "never returned", colour: "--bad", hollow: true },
  {},
  { about: "corrected for the driver's wrong unit" },
  { about: "it ran alone, timed by the host" },
  { label: "host window: no counters", about: "no counters: it ran somewhere in this host window",
    colour: "--faint", hollow: true },
  { label: "host window: wrong counters", colour: "--bad", hollow: true,
    about: "wrong counters: it ran somewhere in this host window" },
  { label: "never seen to finish", about: "never seen to finish", colour: "--warn", hollow: true },
  { label: "region", colour: "--region" },
  { about: "the device had nothing to run", idle: true, hollow: true },
];
const IDLE_COLOURS = { "not-enqueued": "--host", "round-trip": "--waiting", build: "--build",
  dependency: "--region", "not-submitted": "--cold", "not-started": "--driver", unknown: "--unknown" };
const ROWS_IN_A_LANE = 4;

// Five numbers a slice: its start less the one before; its length; name * 16 + style; a count; and
// a last number. A count of 0 is a call, 1 a command (the last number steps its id), and more is
// that many merged slices (the last number is the percentage that they fill).
function unpackSlices(numbers) {
  const slices = [];
  let [start, command] = [0, 0];
  for (let index = 0; index < numbers.length; index += 5) {
    const [length, kind, count, last] = numbers.slice(index + 1, index + 5);
    start += numbers[index];
    if (count === 1) command += last;
    slices.push({ start, end: start + length, name: Math.floor(kind / 16), style: STYLES[kind % 16],
      count: Math.max(count, 1), command: count === 1 ? command : null,
      filled: count > 1 ? last : 100, reach: 0 });
  }
  return slices;
}

// Host windows lie over each other. Those that one wait ended become one box, and so do those for
// which there is no row left.
function joinWindows(last, slice, crowded) {
  if (!last?.style.hollow || !slice.style.hollow || !(crowded || last.end === slice.end)) return false;
  last.mixed ||= last.name !== slice.name;
  last.count += slice.count;
  last.command = null;
  last.end = last.reach = Math.max(last.reach, slice.end);
  return true;
}

// Overlapping slices go to further rows; the last row takes whatever is left. `reach` is the latest
// end so far in the row, so a row can be searched by it.
function packRows(slices) {
  const rows = [[]];
  for (const slice of slices) {
    if (rows.some((row) => joinWindows(row.at(-1), slice, false))) continue;
    const slack = (slice.end - slice.start) / 20;
    let row = rows.find((other) => (other.at(-1)?.reach ?? -Infinity) <= slice.start + slack);
    if (!row && rows.length < ROWS_IN_A_LANE) rows.push([]);
    else if (!row && joinWindows(rows.at(-1).at(-1), slice, true)) continue;
    row ??= rows.at(-1);
    slice.reach = Math.max(slice.end, row.at(-1)?.reach ?? -Infinity);
    row.push(slice);
  }
  return rows;
}

function firstReaching(row, time) {
  let [low, high] = [0, row.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row[middle].reach < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Visits the slices between two times, skipping those that would add nothing to a pixel.
function forEachVisible(row, from, to, timeOfAPixel, visit) {
  let index = firstReaching(row, from);
  while (index < row.length && row[index].start <= to) {
    const slice = row[index];
    if (slice.end >= from) visit(slice);
    const tiny = slice.end - slice.start < timeOfAPixel;
    index = Math.max(index + 1, tiny ? firstReaching(row, slice.start + timeOfAPixel) : 0);
  }
}

function describeSlice(slice, names) {
  const length = duration(slice.end - slice.start);
  const name = names[slice.name];
  const lines = slice.count > 1
    ? [`${grouped(slice.count)} merged, such as ${name}`,
      slice.style.hollow ? length : `they fill ${slice.filled}% of ${length}`]
    : [slice.command === null ? name : `#${slice.command} ${name}`, length];
  return [...lines, `at ${duration(slice.start)}`, slice.style.about].filter(Boolean).join("\n");
}
