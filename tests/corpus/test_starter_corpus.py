from harness import STARTER, starter_frames
from screengauge.collect.recipe import read_steps
from screengauge.corpus.datasheet import datasheet
from screengauge.corpus.editing import read_lines
from screengauge.corpus.loading import inspect_corpus

HELD_OUT = STARTER.parent / "held-out"


def test_it_is_broad_even_sound_and_agreed_on():
    sheets = [
        datasheet(*inspect_corpus(folder, 2, lambda done, total: None)) for folder in (STARTER, HELD_OUT)
    ]
    assert [sheet.findings for sheet in sheets] == [[], []]
    assert (len(sheets[0].games), list(sheets[1].games)) == (7, ["hedgewars"])
    for field, least in {"frames": 300, "targets": 900, "sessions": 40, "exhaustive_frames": 60}.items():
        assert sum(getattr(sheet, field) for sheet in sheets) >= least
    kinds, classes = sheets[0].counts["kinds"], sheets[0].counts["scene classes"]
    assert set(kinds) == {"text", "paraphrase", "relational", "icon", "world"}
    assert min(kinds.values()) >= 0.85 * max(kinds.values())
    assert classes["hud"] + classes["world"] >= sheets[0].frames / 3
    agreed, asked = map(sum, zip(*(sheet.blind for sheet in sheets), strict=True))
    assert (asked, agreed >= 97, sheets[1].final_runs is not None) == (100, True, True)


def test_every_frame_is_lossless_and_licensed():
    for folder in (STARTER, HELD_OUT):
        for _, fields, _, provenance in read_lines(folder / "frames.jsonl"):
            assert (folder / fields["image"]).read_bytes()[12:16] == b"VP8L"
            assert (folder / provenance.licence).stat().st_size > 0
    whole, harvested = (
        sum(file.stat().st_size for file in folder.rglob("*"))
        for folder in (STARTER.parent, STARTER.parent / "harvested")
    )
    assert whole - harvested < 150e6
    assert harvested < 10e6


def test_every_game_has_recipes_that_can_be_read():
    games = {read_steps(file)[0][1].name for file in (STARTER.parent / "recipes").glob("*.recipe")}
    assert len(games) == 8


def test_the_demo_is_small_and_leaves_the_validation_game_out():
    names = (STARTER / "demo.txt").read_text().split()
    demo = [frame for frame in starter_frames() if frame["id"] in names]
    assert len(demo) == 20
    assert sum((STARTER / frame["image"]).stat().st_size for frame in demo) < 7_800_000
    assert {frame["split"] for frame in demo} == {"tuning"}
