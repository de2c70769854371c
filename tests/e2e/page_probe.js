// Appended to a report by test_report_html.py. Uses the page as a reader would, and leaves what it
// saw as JSON in #probe.

{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const press = (selector, label) =>
    all(`${selector} button`).find((element) => element.textContent === label)?.click();
  const box = (element) => element.getBoundingClientRect().toJSON();
  const canvas = document.querySelector("canvas");
  const span = () => Number(canvas.dataset.span);

  const seen = {
    title: document.title,
    order: all("header, .trust, .finding, canvas, #kernels").map((e) => e.localName),
    text: document.querySelector("main").textContent,
    tags: [...new Set(all("body *").map((element) => element.localName))],
    scripts: all("script").length,
    badCells: texts(".trust td.bad"),
    readings: texts(".stamps td:nth-child(3)"),
    hostWindows: all(".witness .window").map(box),
    claims: all(".witness rect.claim").map(box),
    clockPoints: all(".clock .points").map((path) => path.getAttribute("d").split("M").length - 1),
    invalidNumbers: all("svg").some((figure) => /NaN|Infinity/.test(figure.innerHTML)),
  };

  seen.sorted = [1, 2].map(() => {
    press("#kernels", "median");
    return texts("#kernels tbody td:first-child");
  });

  if (canvas) {
    const { left, top, width, height } = box(canvas);
    const tooltips = new Set();
    for (let x = 0; x < width; x += 25) {
      for (let y = 0; y < height; y += 15) {
        const [clientX, clientY] = [left + x, top + y];
        canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
        tooltips.add(document.querySelector(".tooltip").textContent);
      }
    }
    seen.tooltips = [...tooltips];
    seen.spans = [span()];
    for (const [within, label] of [["main", "+"], ["main", "−"], ["article", "Show on the timeline"]]) {
      press(within, label);
      seen.spans.push(span());
    }
  }

  // A window too narrow for the timeline must not ask for a tick at every nanosecond.
  seen.ticksWithoutRoom = ticks(0, 1e6, -1).length;

  const result = document.createElement("pre");
  result.id = "probe";
  result.textContent = JSON.stringify(seen);
  document.body.replaceChildren(result);
}
