import itertools
import json

import numpy as np
import pytest
from PIL import Image
from scipy.sparse.csgraph import connected_components

import screengauge as api
from harness import STARTER, screengauge, write_labels
from screengauge.corpus.datasheet import datasheet
from screengauge.corpus.loading import load_corpus
from screengauge.corpus.near_duplicates import near_duplicate_groups, near_duplicates, thumbnail
from screengauge.images import StoredFrame
from scripted import frame, scripted


def lines(corpus):
    return [json.loads(line) for line in (corpus / "frames.jsonl").read_text("utf-8").splitlines()]


def test_a_blink_or_a_smaller_copy_is_a_near_duplicate_and_another_page_is_not():
    pictures = {name: StoredFrame(STARTER / "neverball" / f"00{name}.webp").pixels for name in "123"}
    pictures["blink"] = pictures["1"].copy()
    pictures["blink"][300:320, 600:620] ^= 255
    pictures["smaller"] = np.asarray(Image.fromarray(pictures["2"]).reduce(2))
    assert near_duplicates((name, thumbnail(each)) for name, each in pictures.items()) == {
        "blink": "1",
        "smaller": "2",
    }


def test_near_duplicates_are_one_cluster_however_many_sessions_they_claim(tmp_path):
    frames = [frame(tmp_path, f"f{i}", "point 20 20") for i in range(8)]
    apart = api.run_grounding(write_labels(tmp_path, frames), scripted(tmp_path / "log"), paths="direct")
    for each in frames[1:5]:
        each["image"] = frames[0]["image"]
    joined = api.run_grounding(write_labels(tmp_path, frames), scripted(tmp_path / "log"), paths="direct")
    assert (apart.summary.sessions, joined.summary.sessions, joined.rows["session"].n_unique()) == (8, 4, 8)
    assert joined.summary.paths["direct"].low < apart.summary.paths["direct"].low

    write_labels(tmp_path, [each | {"duplicate_of": "f0"} if each is frames[1] else each for each in frames])
    (tmp_path / "p").write_text('{"target": "f0-0", "point": [1, 1]}')
    assert api.score(tmp_path, tmp_path / "p").summary.sessions == 7


def test_check_gives_a_datasheet_and_finds_each_sort_of_fault(tmp_path):
    fields = {"privacy_reviewed": True, "labelled_by": "[red]model", "split": "a"}
    frames = [frame(tmp_path, f"f{i}", {"description": "x", "kind": "icon"}, **fields) for i in range(5)]
    (tmp_path / "blind.jsonl").write_text(
        '{"target": "f0-0", "point": [11, 11]}\n{"target": "f3-0", "point": [1, 1]}'
    )
    done = screengauge("corpus", "check", write_labels(tmp_path, frames))
    assert done.returncode == 0
    for expected in (
        "5 frames, 5 sessions",
        "Labelled by: [red]model 5",
        "12 px to 24 5",
        "for 1 of 2 targets",
        "No bad",
    ):
        assert expected in done.stdout

    frames[1] |= {"privacy_reviewed": False, "session": "f0", "split": "b"}
    frames[2] |= {"image": frames[0]["image"], "split": "b"}
    frames[3]["targets"][0]["box"] = [-2, 5, 30, 6]
    done = screengauge("corpus", "check", write_labels(tmp_path, frames), "--json")
    found = sorted((each["line"], each["sort"]) for each in json.loads(done.stdout)["findings"])
    assert found == [
        (2, "leak"),
        (2, "unreviewed"),
        (3, "leak"),
        (3, "near-duplicate"),
        *[(4, "doubtful box")] * 2,
    ]
    assert done.returncode == 1
    frames[4]["targets"][0]["box"] = [9, 9, 5, 5]
    done = screengauge("corpus", "check", write_labels(tmp_path, frames))
    assert (done.returncode, "line 5: target 'f4-0': box [9, 9, 5, 5] is empty" in done.stdout) == (2, True)


def test_a_split_follows_session_and_time_and_a_run_selects_one(tmp_path):
    frames = [
        frame(
            tmp_path,
            f"{game}{day}{n}",
            "point 20 20",
            game=game,
            session=f"{game}{day}",
            captured_at=f"2026-01-0{day}T10:00:00Z",
            Mine=[day],
        )
        for game in "ab"
        for day in (4, 1, 3, 2)
        for n in range(2)
    ]
    frames[0]["image"] = frames[2]["image"]
    done = screengauge("corpus", "split", write_labels(tmp_path, frames), "--shares", "train=3,test=1")
    assert "train 12, test 3" in done.stderr
    after = lines(tmp_path)
    assert [each.pop("split") for each in after] == [
        "duplicate",
        "test",
        *["train"] * 6,
        "test",
        "test",
        *["train"] * 6,
    ]
    assert after == frames
    assert "leak" not in screengauge("corpus", "check", tmp_path, "--json").stdout
    assert "--replace" in screengauge("corpus", "split", tmp_path).stderr

    results = [
        api.run_grounding(tmp_path, scripted(tmp_path / "log"), paths="direct", split=name)
        for name in ("Test", "train")
    ]
    assert set(results[0].rows["frame"]) == {"a41", "b40", "b41"}
    assert results[0].header.labels_digest != results[1].header.labels_digest
    (tmp_path / "p").write_text(
        "\n".join(json.dumps({"target": f"{f['id']}-0", "point": [20, 20]}) for f in frames)
    )
    assert api.score(tmp_path, tmp_path / "p", split="test").summary.paths["direct"].hits == 3
    with pytest.raises(api.ScreengaugeError, match="no split 'dev'; it has duplicate, test, train"):
        api.run_perception(tmp_path, split="dev")

    before = write_labels(tmp_path, frames[2:4]).joinpath("frames.jsonl").read_bytes()
    assert "too few distinct sessions" in screengauge("corpus", "split", tmp_path).stderr
    assert (tmp_path / "frames.jsonl").read_bytes() == before


def drifting(steps, seed=0):
    """Pictures of which each nearly repeats the one before, and no other."""
    pixels = np.random.default_rng(seed).integers(0, 2, (54, 96), np.uint8) * 255
    for step in range(steps):
        yield pixels.copy()
        pixels[:10, 15 * step : 15 * step + 15] ^= 255


def chained(folder, order, **fields):
    """A frame for each place in ``order``: that step of a drift, or with None a picture of its own."""
    steps, frames = list(drifting(4)), []
    for number, step in enumerate(order):
        own = {name: values[number] for name, values in fields.items()}
        frames.append(frame(folder, f"f{number}", "x", size=[96, 54], privacy_reviewed=True, **own))
        pixels = next(drifting(1, number + 1)) if step is None else steps[step]
        Image.fromarray(pixels).save(folder / f"f{number}.png")
    return write_labels(folder, frames)


def leaks(corpus):
    findings = datasheet(load_corpus(corpus), []).findings
    return [each.line for each in findings if each.sort == "leak"]


@pytest.mark.parametrize(
    ("order", "declared"),
    [
        ((0, 1, None, 2, 3, None), [None] * 6),
        ((0, 3, None, 2, 1, None), [None] * 6),
        ((None, None, 3, 1, 2, None), [None] * 6),
        ((None,) * 6, [None, None, None, "f0", "f3", None]),
        ((0, None, None, 1, None, None), [None, None, None, None, "f3", None]),
    ],
)
def test_a_chain_of_near_duplicates_stays_in_one_split(tmp_path, order, declared):
    chained(tmp_path, order, duplicate_of=declared, split=["a"] * 3 + ["b"] * 3)
    assert leaks(tmp_path) == [4, 5]
    assert screengauge("corpus", "split", tmp_path, "--shares", "a=1,b=1", "--replace").returncode == 0
    assert [each["split"] for each in lines(tmp_path)] == ["a", "a", "a", "duplicate", "duplicate", "b"]
    assert leaks(tmp_path) == []


def test_a_leak_through_a_frame_that_was_set_aside_is_seen(tmp_path):
    assert leaks(chained(tmp_path, (0, 1, 2), split=["a", "duplicate", "b"])) == [3]


def test_groups_are_what_every_pair_would_give_and_clusters_are_still_no_chains():
    pictures = [each for seed in range(4) for each in drifting(6, seed)]
    pictures = [pictures[i] for i in np.random.default_rng(0).permutation(24)[:18]]
    alike = [[bool(near_duplicates([("a", a), ("b", b)])) for b in pictures] for a in pictures]
    count, expected = connected_components(np.array(alike))
    groups = near_duplicate_groups({str(i): each for i, each in enumerate(pictures)}, {})
    assert 4 < count < 18
    for a, b in itertools.combinations(range(18), 2):
        assert (groups[str(a)] == groups[str(b)]) == (expected[a] == expected[b])
    assert near_duplicates(zip("abcd", drifting(4), strict=True)) == {"b": "a", "d": "c"}


def test_a_games_genre_is_found_whatever_its_case(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "a", "x", game="My Game")])
    (tmp_path / "manifest.json").write_text('{"genres": {"My Game": "Puzzle"}}')
    assert "Puzzle" in screengauge("corpus", "check", tmp_path).stdout


def test_a_held_out_corpus_needs_final_and_logs_every_use(tmp_path):
    write_labels(tmp_path, [frame(tmp_path, "f", "point 20 20")])
    (tmp_path / "manifest.json").write_text('{"held_out": true}')
    (tmp_path / "p").write_text('{"target": "f-0", "point": [1, 1]}')
    agent, log = scripted(tmp_path / "calls"), tmp_path / "final-runs.jsonl"
    for suite in (api.run_grounding, api.run_perception, api.profile, api.run_latency):
        with pytest.raises(api.ScreengaugeError, match="held out"):
            suite(tmp_path, agent)
    assert screengauge("score", tmp_path, tmp_path / "p", "--out", tmp_path / "run").returncode == 2
    assert not log.exists()
    assert not (tmp_path / "calls").exists()

    with pytest.raises(api.ScreengaugeError, match="no split"):
        api.run_grounding(tmp_path, agent, final=True, split="typo")
    api.run_grounding(tmp_path, agent, paths="direct", final=True)
    first = log.read_text()
    assert (
        screengauge("score", tmp_path, tmp_path / "p", "--out", tmp_path / "run", "--final").returncode == 0
    )
    assert log.read_text().startswith(first)
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert [each["rates"]["direct"]["hits"] for each in entries if each["event"] == "result"] == [1, 0]
    assert "has been used 2 times" in screengauge("corpus", "check", tmp_path).stdout
