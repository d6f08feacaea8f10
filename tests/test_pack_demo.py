"""The wheel builds after any edit of the shipped corpus, and holds no unreviewed frame."""

import json
import shutil
import zipfile

from hatchling.builders.wheel import WheelBuilder

from harness import ROOT, starter_frames, write_labels
from screengauge.collect.labelling.editor import LabelEditor
from screengauge.geometry import FrameBox


def test_a_discarded_or_unapproved_frame_is_left_out_of_the_demo(tmp_path, capsys):
    names, corpus = ["flare-002", "flare-006", "flare-007"], tmp_path / "corpus" / "grounding"
    frames = [frame for frame in starter_frames() if frame["id"] in names]
    images = [f"corpus/grounding/{frame[field]}" for frame in frames for field in ("image", "licence")]
    for name in ("pyproject.toml", "README.md", "LICENSE", "ci/pack_demo.py", *images):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, tmp_path / name)
    (write_labels(corpus, frames) / "demo.txt").write_text("\n".join(names))
    edits = LabelEditor(corpus / "frames.jsonl", "Ann")
    discarded, blacked, kept = edits.frames()
    edits.discard(discarded["id"], discarded["revision"])
    edits.black_out(blacked["id"], blacked["revision"], FrameBox(0, 0, 9, 9))
    kept["targets"][0]["description"] = "pasted with a line\u2028separator"
    edits.save(kept["id"], kept["revision"], kept)

    (built,) = WheelBuilder(str(tmp_path)).build(directory=str(tmp_path / "dist"), versions=["standard"])
    with zipfile.ZipFile(built) as wheel:
        assert json.loads(wheel.read("screengauge_demo/frames.jsonl"))["id"] == "flare-007"
        assert [name for name in wheel.namelist() if name.endswith(".webp")] == [
            "screengauge_demo/flare/007.webp"
        ]
    said = capsys.readouterr().err
    assert ("leaves out flare-002" in said, "leaves out flare-006" in said) == (True, True)
