"""Loads a trace into a real build of the Perfetto UI, in headless Chromium, and queries it."""

import json
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import optional_path, run

PATIENCE_SECONDS = 280

# The image never arrives before the answers are in, and so keeps the browser from leaving.
PAGE = """<!doctype html><body style="margin:0;overflow:hidden">
<iframe src="/#!/viewer" style="border:0;width:100vw;height:100vh"></iframe>
<img src="/test/hold" hidden>
<script type="module">
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const ui = frames[0];
let ready = false;
onmessage = (event) => { ready ||= event.data === "PONG"; };
while (!ready) { ui.postMessage("PING", "*"); await pause(200); }
const buffer = await (await fetch("/test/trace")).arrayBuffer();
ui.postMessage({perfetto: {buffer, title: "clwitness"}}, "*");
while (!ui.app?.trace || ui.app.isLoadingTrace) await pause(200);
const answers = [];
for (const sql of await (await fetch("/test/queries")).json()) {
  const result = await ui.app.trace.engine.query(sql);
  const rows = [];
  for (const row = result.iter({}); row.valid(); row.next()) {
    rows.push(result.columns().map((column) => String(row.get(column))));
  }
  answers.push(rows);
}
ui.app.commands.runCommand("dev.perfetto.ExpandAllGroups");
await pause(3000);
await fetch("/test/answers", {method: "POST", body: JSON.stringify(answers)});
</script>"""


def query(trace, screenshot, *queries):
    """Each query's rows, with the values as text. Leaves a picture of the UI in `screenshot`."""
    build = optional_path("CLWITNESS_TEST_PERFETTO_UI")
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    pages = {
        "/test/page": PAGE.encode(),
        "/test/trace": trace.read_bytes(),
        "/test/queries": json.dumps(queries).encode(),
        "/test/hold": b"",
    }
    answers, answered = [], threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=build)

        def end_headers(self):
            self.send_header("Content-Security-Policy", "connect-src 'self' blob: data:")
            super().end_headers()

        def reply(self, body):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            if self.path == "/test/hold":
                answered.wait(PATIENCE_SECONDS)
            return self.reply(pages[self.path]) if self.path in pages else super().do_GET()

        def do_POST(self):
            if self.path != "/test/answers":
                return self.send_error(404)
            answers.extend(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            answered.set()
            return self.reply(b"")

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            run(
                browser,
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--no-proxy-server",
                # The UI looks for helpers on other ports. Every request must end at this server.
                f"--host-resolver-rules=MAP * 127.0.0.1:{server.server_port}",
                "--window-size=1500,900",
                f"--user-data-dir={screenshot.parent / 'browser'}",
                f"--screenshot={screenshot}",
                f"http://127.0.0.1:{server.server_port}/test/page",
            )
        finally:
            server.shutdown()
    assert answered.is_set(), f"the UI did not load the trace; see {screenshot}"
    return answers
