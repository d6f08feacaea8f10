"""The harness's own cost beside Inspect AI's: 500 image requests to a server that answers at once."""

import json
import os
import re
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from screengauge.corpus.loading import load_corpus
from screengauge.images import StoredFrame
from targets import STARTER_CORPUS, conclude, inputs_folder, made_once
from timing import Timed, screengauge, timed

REQUESTS = 500
_NUMBERED = re.compile(rb" \((number )?\d+\)")
_USAGE = {"prompt_tokens": 1000, "completion_tokens": 9, "total_tokens": 1009}
_COMPLETION = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "usage": _USAGE}


class Instant(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    received: list[int] = []  # noqa: RUF012

    def reply(self, request: bytes) -> str:
        return "(640, 360)"

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if _NUMBERED.search(request[-1000:]):  # The rest are the probes that come before a run.
            self.received.append(len(request))
        message = {"role": "assistant", "content": self.reply(request)}
        body = json.dumps(
            _COMPLETION | {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
        )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments: object) -> None:
        pass


def write_corpus(folder: Path, per_frame: int, suffix: str) -> None:
    """Real frames, each shifted sideways when it is used again, so that no two files are alike."""
    lines, source = [], load_corpus(STARTER_CORPUS)
    for number, entry in enumerate(islice(cycle(source.frames), REQUESTS // per_frame)):
        pixels = np.roll(StoredFrame(entry.image).pixels, number // len(source.frames), axis=1)
        Image.fromarray(pixels).save(folder / f"{number}.{suffix}", lossless=True, method=1, compress_level=3)
        labelled = enumerate(islice(cycle(entry.labels.targets), per_frame))
        targets = [
            {"id": f"{number}-{i}", "description": f"{t.description} ({i})", "box": t.box}
            for i, t in labelled
        ]
        groups = {name: getattr(entry.labels, name) for name in ("size", "game", "session", "scene_class")}
        lines.append(
            json.dumps({"id": str(number), "image": f"{number}.{suffix}", "targets": targets} | groups)
        )
    (folder / "frames.jsonl").write_text("\n".join(lines))


def install_inspect(folder: Path) -> Path:
    subprocess.run(["uv", "venv", "--quiet", folder], check=True)
    install = ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", str(folder)]
    subprocess.run([*install, "inspect-ai", "openai"], check=True)
    print("Inspect AI", timed([folder / "bin" / "inspect", "--version"]).output.decode().strip())
    return folder / "bin" / "inspect"


def run_inspect(inspect: Path, corpus: Path, url: str, out: Path) -> Timed:
    task = os.path.relpath(Path(__file__).with_name("inspect_task.py"))
    options = ["--model", "openai-api/local/m", "--display", "none", "--log-dir", out]
    environment = os.environ | {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": url}
    return timed([inspect, "eval", task, "-T", f"corpus={corpus}", *options], environment)


def endpoint_agent(folder: Path, url: str) -> Path:
    (folder / "agent.toml").write_text(f'kind="openai"\nbase_url="{url}"\nmodel="m"\nconvention="pixels"')
    return folder / "agent.toml"


def compare(corpus: Path, scratch: Path, url: str, inspect: Path) -> tuple[float, float, float]:
    """Give our share of the peer's time with an empty cache and with a used one, and of its bytes.

    The cache holds only the frames' thumbnails. Every run makes every request.
    """
    agent = endpoint_agent(scratch, url)
    seconds: dict[str, list[float]] = {"ours, first": [], "ours, again": [], "peer": []}
    stored = {}
    for turn, name in enumerate(("ours, first", "ours, again", "peer", "ours, again", "ours, again")):
        out = scratch / f"out{turn}"
        Instant.received.clear()
        if name == "peer":
            done = run_inspect(inspect, corpus, url, out)
        else:
            options = ["--agent", agent, "--paths", "direct", "--out", out]
            done = screengauge("run", "grounding", corpus, *options, cache=scratch / "cache")
        assert len(Instant.received) == REQUESTS, done.output
        seconds[name].append(done.wall_s)
        stored[name] = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
        print(
            f"  {name:12}{done.wall_s:6.2f} s, {done.cpu_s:5.2f} s of CPU, "
            f"sent {sum(Instant.received) / 1e6:5.0f} MB, stored {stored[name]:13,} bytes",
            flush=True,
        )
    first, again, peer = map(median, seconds.values())
    return first / peer, again / peer, stored["ours, first"] / stored["peer"]


def main() -> None:
    met: dict[str, bool] = {}
    with inputs_folder(__doc__) as inputs, ThreadingHTTPServer(("127.0.0.1", 0), Instant) as server:
        inspect = made_once(inputs / "inspect", install_inspect) / "bin" / "inspect"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        for per_frame, suffix in ((5, "png"), (1, "png"), (5, "webp")):
            print(case := f"{REQUESTS // per_frame} {suffix} frames")
            write = partial(write_corpus, per_frame=per_frame, suffix=suffix)
            corpus = made_once(inputs / f"{REQUESTS // per_frame}-{suffix}", write)
            with TemporaryDirectory() as scratch:
                first, again, size = compare(corpus, Path(scratch), url, inspect)
            print(
                f"  1/{1 / first:.1f} of the time at first, 1/{1 / again:.1f} again, {size:.3%} of the bytes"
            )
            met |= {
                f"{case}: a twelfth of the time, at first": first <= 1 / 12,
                f"{case}: a twelfth of the time, again": again <= 1 / 12,
                f"{case}: under 1% of the bytes": size < 0.01,
            }
    conclude(met)


if __name__ == "__main__":
    main()
