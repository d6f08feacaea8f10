"""``score`` on a million predictions, as a whole command: points and replies, in and out of order."""

from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from targets import conclude
from timing import screengauge

TARGETS = 1_000_000


def write_inputs(folder: Path, per_frame: int) -> int:
    """Returns how many predictions are right."""
    random = np.random.default_rng(0)
    corners = random.integers(0, (1800, 1000), (TARGETS, 2))
    points = corners + random.integers(0, 60, (TARGETS, 2))
    boxes = np.hstack([corners, corners + np.array([50, 30])])
    kinds = ("text", "paraphrase", "relational", "icon", "world")
    with (folder / "frames.jsonl").open("wb") as stream:
        for frame in range(TARGETS // per_frame):
            session, own = frame * per_frame // 200, range(frame * per_frame, (frame + 1) * per_frame)
            targets = [
                {
                    "id": f"target-{i:07}",
                    "description": f"the button in row {i}",
                    "box": boxes[i].tolist(),
                    "kind": kinds[i % 5],
                }
                for i in own
            ]
            groups = {
                "game": f"game-{session % 40}",
                "session": f"session-{session}",
                "scene_class": f"class-{frame % 6}",
            }
            fields = {
                "id": f"frame-{frame}",
                "image": f"{frame}.png",
                "size": [1920, 1080],
                "targets": targets,
            }
            stream.write(msgspec.json.encode(fields | groups) + b"\n")
    encode, order = msgspec.json.Encoder().encode_lines, random.permutation(TARGETS)
    shuffled = list(zip(order.tolist(), points[order].tolist(), strict=True))
    (folder / "points").write_bytes(encode({"target": f"target-{i:07}", "point": p} for i, p in shuffled))
    replies = ({"target": f"target-{i:07}", "reply": f'{{"point_2d": {p}}}'} for i, p in shuffled)
    (folder / "replies").write_bytes(encode(replies))
    return int((points < boxes[:, 2:]).all(axis=1).sum())


def main() -> None:
    met = {}
    for per_frame in (10, 1):
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            right = write_inputs(folder, per_frame)
            for form in ("points", "replies"):
                runs = [
                    screengauge(
                        "score",
                        folder,
                        folder / form,
                        "--out",
                        folder / f"{form}{i}",
                        "--convention",
                        "pixels",
                        "--json",
                    )
                    for i in range(3)
                ]
                assert all(
                    msgspec.json.decode(run.output)["paths"]["direct"]["hits"] == right for run in runs
                )
                seconds, megabytes = sorted(run.wall_s for run in runs)[1], max(run.peak_mb for run in runs)
                case = f"{form}, {per_frame} a frame"
                print(f"{case:22}{seconds:5.2f} s {megabytes:6.0f} MB")
                met[f"{case}: under 5 s and 1.5 GB"] = seconds < 5 and megabytes < 1500
    conclude(met)


if __name__ == "__main__":
    main()
