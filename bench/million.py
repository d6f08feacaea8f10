"""``score`` on a million shuffled predictions, as a whole command: points and replies, and attributes."""

from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import polars as pl

from targets import conclude, inputs_folder, made_once
from timing import screengauge

TARGETS = 1_000_000
CASES = (("points", 10, False), ("replies", 10, False), ("points", 1, False), ("points", 10, True))
"""Each one's form of predictions, its targets a frame, and whether frames and targets have attributes."""


def write_inputs(folder: Path, per_frame: int, attributes: bool) -> None:
    """Write the labels, both forms of predictions, and how many of those are right."""
    random, i, frame = np.random.default_rng(0), pl.col("index"), pl.col("frame")
    corners = random.integers(0, (1800, 1000), (TARGETS, 2))
    points, boxes = (
        corners + random.integers(0, 60, (TARGETS, 2)),
        np.hstack([corners, corners + np.array([50, 30])]),
    )
    table = pl.DataFrame({"box": boxes, "point": points}).with_row_index()
    table = table.with_columns(id=pl.format("target-{}", i.cast(pl.String).str.zfill(7)))
    kind = (i % 5).replace_strict(dict(enumerate(("text", "paraphrase", "relational", "icon", "world"))))
    of_target = [pl.struct(role=pl.format("role-{}", i % 7)).alias("attributes")] if attributes else []
    of_frame = {"attributes": pl.struct(platform=pl.format("os-{}", frame % 3))} if attributes else {}
    target = pl.struct(
        "id", *of_target, description=pl.format("the button in row {}", i), box="box", kind=kind
    )
    frames = table.select(frame=i // per_frame, targets=target).group_by("frame", maintain_order=True).all()
    session = frame * per_frame // 200
    frames.select(
        id=pl.format("frame-{}", frame),
        image=pl.format("{}.png", frame),
        size=pl.lit([1920, 1080]),
        targets="targets",
        game=pl.format("game-{}", session % 40),
        session=pl.format("session-{}", session),
        scene_class=pl.format("class-{}", frame % 6),
        **of_frame,
    ).write_ndjson(folder / "frames.jsonl")
    shuffled = table[random.permutation(TARGETS)]
    x, y = (pl.col("point").arr.get(axis) for axis in (0, 1))
    reply = pl.concat_str(pl.lit('{"point_2d": ['), x, pl.lit(", "), y, pl.lit("]}"))
    shuffled.select(target="id", point="point").write_ndjson(folder / "points")
    shuffled.select(target="id", reply=reply).write_ndjson(folder / "replies")
    (folder / "right").write_text(str((points < boxes[:, 2:]).all(axis=1).sum()))


def main() -> None:
    met = {}
    with inputs_folder(__doc__) as inputs:
        for form, per_frame, attributes in CASES:
            write = partial(write_inputs, per_frame=per_frame, attributes=attributes)
            folder = made_once(inputs / f"million-{per_frame}{'-attributes' if attributes else ''}", write)
            with TemporaryDirectory() as out:
                command = "score", folder, folder / form, "--convention", "pixels", "--json", "--out"
                runs = [screengauge(*command, Path(out, str(i))) for i in range(3)]
            hits = {msgspec.json.decode(run.output)["paths"]["direct"]["hits"] for run in runs}
            assert hits == {int((folder / "right").read_text())}
            seconds, cpu_s = median(run.wall_s for run in runs), median(run.cpu_s for run in runs)
            megabytes = max(run.peak_mb for run in runs)
            case = f"{form}, {per_frame} a frame{', attributes' if attributes else ''}"
            print(f"{case:34}{seconds:5.2f} s {cpu_s:5.2f} s of CPU {megabytes:6.0f} MB", flush=True)
            met[f"{case}: under 2 s and 1.5 GB"] = seconds < 2 and megabytes < 1500
    conclude(met)


if __name__ == "__main__":
    main()
