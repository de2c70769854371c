// Puts the page together. A view's own script may replace the members of `extension`.

const extension = {
  // Returns the parts of the page, each {id, name, heading, body}, given those of the sections.
  arrange: (parts) => parts,
  reveal: null, // shows a place on the timeline
  shown: () => {},
};

function opening({ title, about, leads, notes }) {
  return [
    html("header", {}, html("h1", {}, title), about && faint(about),
      html("div", { class: "verdicts" }, leads.map(({ label, state, tone, text }) =>
        [html("b", {}, label), state ? pill(state, tone) : html("span"), html("p", {}, prose(text))]))),
    notes.map((note) => html("p", { class: "note" }, prose(note))),
  ];
}

function sectionCard({ facts, answers, tables }) {
  return html("section", { class: "card" },
    facts.length > 0 && html("div", { class: "facts" }, facts.map(([heading, text]) =>
      [html("b", {}, heading), html("span", {}, typeset(text))])),
    html("ul", { class: "answers" }, answers.map(({ text, prominence, place }) =>
      html("li", { class: prominence }, prose(text),
        place && button("Show on the timeline", () => extension.reveal?.(...place))))),
    tables.map(tableBlock));
}

function page(data) {
  const parts = extension.arrange(data.sections
    .filter(({ facts, answers, tables }) => facts.length + answers.length + tables.length > 0)
    .map((section, index) => ({ id: section.key || `section-${index}`, name: section.name,
      heading: section.question, body: sectionCard(section) })), data.extra);
  const state = data.leads.at(-1)?.state;
  document.title = `${state ? `${state}: ` : ""}${data.title} · clwitness`;
  fill(document.body, {}, [
    html("nav", {}, html("div", {}, html("b", {}, "clwitness"),
      parts.map(({ id, name }) => name && html("a", { href: `#${id}` }, name)))),
    html("main", {}, opening(data),
      parts.map(({ id, name, heading, body }) => [html("h2", { id }, heading || name), body])),
    html("footer", { class: "faint" }, `Made by clwitness ${data.version}.`),
  ]);
  extension.shown();
}
