"""Make and open the report of 10,000 lost targets on 1,000 real screenshots. It needs Chromium."""

import json
import random
import shutil
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from screengauge import report, score
from screengauge.corpus.editing import read_lines
from targets import STARTER_CORPUS, conclude

FRAMES, TARGETS = 1000, 10


def write_runs(folder: Path) -> None:
    """Score a run that hits every target, and one that misses them all. Each frame has a file of its own."""
    draw, frames = random.Random(0), []
    points: dict[str, list[str]] = {"before": [], "after": []}
    for i, line in enumerate(islice(cycle(read_lines(STARTER_CORPUS / "frames.jsonl")), FRAMES)):
        image = Path(
            shutil.copy(STARTER_CORPUS / line.labels.image, folder / f"{i}{Path(line.labels.image).suffix}")
        )
        (width, height), targets = line.labels.size, []
        for j in range(TARGETS):
            x, y = draw.randrange(width - 60), draw.randrange(height - 30)
            targets.append({"id": f"{i}-{j}", "description": "a button", "box": [x, y, x + 60, y + 30]})
            missed = [(x + draw.randrange(61, width - 1)) % width, draw.randrange(height)]
            for name, point in (("before", [x + 5, y + 5]), ("after", missed)):
                points[name].append(json.dumps({"target": f"{i}-{j}", "point": point}))
        groups = {"game": line.labels.game, "session": f"s{i // 5}", "scene_class": line.labels.scene_class}
        frame = {"id": f"f{i}", "image": image.name, "size": [width, height], "targets": targets}
        frames.append(json.dumps(frame | groups))
    (folder / "frames.jsonl").write_text("\n".join(frames))
    for name, lines in points.items():
        (file := folder / f"{name}.jsonl").write_text("\n".join(lines))
        score(folder, file, folder / name)


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        write_runs(folder := Path(scratch))
        wall, cpu = time.perf_counter(), time.process_time()
        file = report(folder / "after", folder / "before")
        wall, cpu, megabytes = (
            time.perf_counter() - wall,
            time.process_time() - cpu,
            file.stat().st_size / 1e6,
        )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        timing = page.context.new_cdp_session(page)
        timing.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(file.as_uri(), timeout=0)
        metrics = {each["name"]: each["value"] for each in timing.send("Performance.getMetrics")["metrics"]}
        lost, pictured = (
            page.evaluate(f"cards.filter({test}).length") for test in ("c => c.change", "hasPicture")
        )
    print(f"made in {wall:.1f} s, with {cpu:.1f} s of CPU; {megabytes:.1f} MB")
    print(f"opened with {metrics['TaskDuration']:.2f} s of CPU; {lost:,} lost, {pictured:,} with a picture")
    conclude({"under 25 MB": megabytes < 25, "every loss has a picture": pictured >= lost > 0})


if __name__ == "__main__":
    main()
