from collections import Counter

from conftest import STARTER, starter_frames
from screengauge.corpus.loading import load_corpus


def test_it_loads_and_is_broad_and_even():
    frames = load_corpus(STARTER, threads=2).frames
    labels = [frame.labels for frame in frames]
    assert len({frame.image_sha256 for frame in frames}) == len(frames) >= 60
    sessions = Counter(game for game, _ in {(frame.game, frame.session) for frame in labels})
    assert len(sessions) >= 5
    assert min(sessions.values()) >= 3
    kinds = Counter(target.kind for frame in labels for target in frame.targets)
    assert set(kinds) == {"text", "paraphrase", "relational", "icon", "world"}
    assert min(kinds.values()) >= max(48, 0.9 * max(kinds.values()))
    assert sum(bool(frame.texts) for frame in labels) >= 24


def test_every_frame_is_lossless_reviewed_and_licensed():
    for frame in starter_frames():
        assert (STARTER / frame["image"]).read_bytes()[12:16] == b"VP8L"
        assert frame["privacy_reviewed"]
        assert (STARTER / frame["licence"]).stat().st_size > 0


def test_the_demo_is_small_and_leaves_the_validation_game_out():
    names = (STARTER / "demo.txt").read_text().split()
    demo = [frame for frame in starter_frames() if frame["id"] in names]
    assert len(demo) == 20
    assert sum((STARTER / frame["image"]).stat().st_size for frame in demo) < 7_800_000
    assert {frame["split"] for frame in demo} == {"tuning"}
