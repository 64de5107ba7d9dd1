#!/usr/bin/env python3
"""Times the live posterior on the occupancy example: from an edit of a prior to its new hints, and
from a keystroke to its diagnostics with and without a live run under way."""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MODEL = Path(__file__).resolve().parent.parent / "examples/occupancy.stan"
DOCUMENT = {"uri": MODEL.as_uri()}
# The server's own, after which it starts a live run.
PAUSE_SECONDS = 0.25
# So many that a live run is still going at the next keystroke.
MANY_DRAWS = 50_000


class Editor:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout
        self.text, self.version = MODEL.read_text(), 1
        self.report_time = 0.0

    def send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def wait_for(self, fits: Callable[[Any], object]) -> Any:
        while True:
            length = int(self.output.readline().split(b":")[1])
            message = json.loads(self.output.read(length + 2))
            if "id" in message and "method" in message:
                self.send(id=message["id"], result=None)
            if (message.get("params") or {}).get("update"):
                self.report_time = time.perf_counter()
            if fits(message):
                return message

    def request(self, method: str, params: object) -> Any:
        self.send(id="mine", method=method, params=params)
        return self.wait_for(lambda message: message.get("id") == "mine")["result"]

    def edit_prior(self) -> None:
        """Returns once the diagnostics have come."""
        self.version += 1
        text = self.text.replace("beta(2, 2)", f"beta({100 + self.version}, 2)")
        document = {**DOCUMENT, "version": self.version}
        params = {"textDocument": document, "contentChanges": [{"text": text}]}
        self.send(method="textDocument/didChange", params=params)
        self.wait_for(lambda message: (message.get("params") or {}).get("version") == self.version)

    def hints(self) -> str:
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}
        hints = self.request("textDocument/inlayHint", {"textDocument": DOCUMENT, "range": whole})
        return " ".join(hint["label"] for hint in hints)


@contextmanager
def after_a_run(binary: Path, live_seconds: float, draws: int) -> Iterator[Editor]:
    pipe = subprocess.PIPE
    with subprocess.Popen([binary, "--stdio"], stdin=pipe, stdout=pipe) as server:
        editor = Editor(server)
        capabilities = {"workspace": {"inlayHint": {"refreshSupport": True}}}
        options = {"showsResults": True, "liveSeconds": live_seconds, "assessSeconds": 0}
        editor.request(
            "initialize", {"capabilities": capabilities, "initializationOptions": options}
        )
        editor.send(method="initialized", params={})
        document = {**DOCUMENT, "languageId": "stan", "version": 1, "text": editor.text}
        editor.send(method="textDocument/didOpen", params={"textDocument": document})
        argument = {**DOCUMENT, "html": True, "seed": 1, "draws": draws}
        editor.request(
            "workspace/executeCommand", {"command": "stan.runModel", "arguments": [argument]}
        )
        yield editor


def time_live_run(editor: Editor) -> tuple[float, float]:
    """To the new hints and to the new report, without the pause."""
    start = time.perf_counter() + PAUSE_SECONDS
    editor.edit_prior()
    while "out of date" in (hints := editor.hints()):
        editor.wait_for(lambda message: message.get("method") == "workspace/inlayHint/refresh")
    to_hints = time.perf_counter() - start
    assert "was" in hints, hints
    if editor.report_time < start:
        editor.wait_for(lambda _: editor.report_time > start)
    return to_hints, editor.report_time - start


def time_keystroke(editor: Editor) -> float:
    time.sleep(PAUSE_SECONDS + 0.03)
    start = time.perf_counter()
    editor.edit_prior()
    return time.perf_counter() - start


def show(label: str, seconds: list[float]) -> None:
    median, most = 1000 * statistics.median(seconds), 1000 * max(seconds)
    print(f"{label:36}{median:8.2f} ms, at most {most:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/stan-ls"))
    parser.add_argument("--edits", type=int, default=20)
    arguments = parser.parse_args()
    edits = range(arguments.edits)

    with after_a_run(arguments.binary, 1000, 1000) as editor:
        times = [time_live_run(editor) for _ in edits]
    show("edit to hints, pause aside", [to_hints for to_hints, _ in times])
    show("edit to report, pause aside", [to_report for _, to_report in times])
    for label, live_seconds in [("keystroke, live runs off", 0), ("keystroke in a live run", 1000)]:
        with after_a_run(arguments.binary, live_seconds, MANY_DRAWS) as editor:
            show(label, [time_keystroke(editor) for _ in edits])


if __name__ == "__main__":
    main()
