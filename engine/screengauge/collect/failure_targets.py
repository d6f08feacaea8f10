"""Turn the grounding failures of episodes into a corpus's targets."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from screengauge.atomic_write import replace_file
from screengauge.collect.harvest.descriptions import Description, folded
from screengauge.collect.harvest.labels import LABELLED_BY, short_hash, target_of
from screengauge.collect.harvest.merging import pixels_hash
from screengauge.collect.harvest.writer import add_note
from screengauge.corpus.editing import Fields, encoded, locked, read_lines, safe_file_name
from screengauge.corpus.labels import read_manifest
from screengauge.corpus.retired_ids import RetiredIds
from screengauge.episodes import Outcome, read_outcome
from screengauge.errors import UsageError
from screengauge.images import StoredFrame, encode_pixels
from screengauge.sessions.reading import Recording
from screengauge.stats.blame_rules import Failure

_KIND = "failure"
_NOTE = (
    "Targets of the kind failure are generated from episodes that failed. Their descriptions are the "
    "agent's own words, matched by rule to a box of the app's own tree, and unchecked."
)
_LONGEST_WORDS = 10_000


def add_targets(corpus: Path, failures: Iterable[Failure], recordings: Mapping[str, Recording]) -> list[str]:
    """Add a target for each failure that the corpus has never had, and give their ids."""
    if corpus.is_file():
        raise UsageError(f"--out: expected a corpus or a new folder, and {corpus} is a file")
    read_manifest(file := corpus / "frames.jsonl")
    corpus.mkdir(parents=True, exist_ok=True)
    added = []
    with locked(file):
        lines, retired = read_lines(file) if file.exists() else [], RetiredIds(corpus)
        frames = [line.fields for line in lines]
        by_id = {line.labels.id: line.fields for line in lines}
        known = {target.id for line in lines for target in line.labels.targets} | retired.targets
        for failure in failures:
            recording = recordings[failure.session]
            outcome = read_outcome(recording.folder)
            assert outcome is not None  # Only an episode has a tree.
            target = _target(failure, outcome)
            if target["id"] in known:
                continue
            picture = StoredFrame(recording.frame_files(recording.ticks[failure.tick])[0])
            name = f"{safe_file_name(outcome.app)}-failure-{pixels_hash(picture.pixels)[:12]}"
            if name in retired.frames:
                continue
            if name not in by_id:
                frames.append(by_id.setdefault(name, _new_frame(corpus, name, picture, recording, outcome)))
            by_id[name]["targets"].append(target)
            by_id[name]["privacy_reviewed"] = False  # Nobody has read the agent's words.
            known.add(target["id"])
            added.append(target["id"])
        if added:
            add_note(corpus, _NOTE)
            replace_file(file, b"".join(map(encoded, frames)))
    return added


def _target(failure: Failure, outcome: Outcome) -> Fields:
    """Make a target. Its id is of its words and its box, so that a miss has one id in every trial."""
    [control] = failure.meant
    words = " ".join(failure.target.split())[:_LONGEST_WORDS]
    name = f"{safe_file_name(outcome.app)}-failure-{short_hash(outcome.view, folded(words), control.box)}"
    return target_of(Description(words, _KIND, control), name) | {"generated": True}


def _new_frame(
    corpus: Path, name: str, picture: StoredFrame, recording: Recording, outcome: Outcome
) -> Fields:
    image = f"{safe_file_name(outcome.app)}/{name}.png"
    (corpus / image).parent.mkdir(exist_ok=True)
    replace_file(corpus / image, encode_pixels(picture.pixels, "png"))
    return {
        "id": name,
        "image": image,
        "size": list(picture.size),
        "game": outcome.app,
        "session": f"{outcome.app}-{outcome.task}",
        "scene_class": "task",
        "captured_at": recording.start.started_at,
        "captured_by": "add-failures",
        "labelled_by": LABELLED_BY,
        "targets": [],
    }
