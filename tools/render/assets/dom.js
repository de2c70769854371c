// Building elements and formatting numbers. Text only ever becomes a text node, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...children) => html("p", { class: "faint" }, children);
const pill = (word, tone = word) => html("span", { class: `pill ${tone}` }, word);
const button = (label, click, title = label) => html("button", { click, title }, label);

// Sentences put names between backticks.
const prose = (text) =>
  text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? html("code", {}, part) : microSigns(part)));

const legend = (entries) =>
  html("div", { class: "legend faint" }, entries.map(([label, background]) =>
    html("span", {}, html("i", { style: `background: ${background}` }), label)));

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const grouped = (number) => number.toLocaleString("en-US");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// Figures arrive as plain ASCII.
const microSigns = (text) => text.replace(/(\d) us\b/g, "$1 µs");
const typeset = (figure) => microSigns(figure.replace("<=", "≤ ").replace(">=", "≥ "));

function timeUnit(nanoseconds) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  return units.find(([size]) => Math.abs(nanoseconds) >= size * 0.9995) ?? [1, "ns"];
}

function duration(nanoseconds) {
  const [size, unit] = timeUnit(nanoseconds);
  const value = Math.abs(nanoseconds / size);
  const decimals = size === 1 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${(nanoseconds / size).toFixed(decimals)} ${unit}`;
}

// About `count` round times from `low` to `high`, each with a label fine enough to differ.
function ticks(low, high, count) {
  const rough = Math.max((high - low) / Math.max(count, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const [size, unit] = timeUnit(Math.max(Math.abs(low), Math.abs(high)));
  const decimals = Math.max(Math.ceil(Math.log10(size / step) - 1e-9), 0);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.max(Math.floor(high / step) - first + 1, 0) }, (_, index) => {
    const time = (first + index) * step;
    return { time, label: time ? `${(time / size).toFixed(decimals)} ${unit}` : "0" };
  });
}
