"""The labelling page, in a real browser."""

import httpx2
import pytest
from PIL import Image
from playwright.sync_api import expect

from harness import write_labels
from labelling import drag, keys, labelling_of, saved
from screengauge.images import StoredFrame
from scripted import frame

HOSTILE = '<img src=x onerror="window.hacked=1"> é'


@pytest.fixture
def labelling(browser, tmp_path):
    first = frame(
        tmp_path,
        "a",
        {"description": HOSTILE, "Note": "kept", "boxes": [[55, 55, 60, 60]]},
        grey=200,
        Mine={"Deep": 1},
    )
    Image.open(tmp_path / "a.png").save(tmp_path / "a.jpg")
    write_labels(tmp_path, [first | {"image": "a.jpg"}, frame(tmp_path, "b", scene_class="Dialog")])
    with labelling_of(browser, tmp_path) as made:
        yield made


@pytest.fixture
def page(labelling):
    yield (page := labelling.tab())
    assert not page.evaluate("window.hacked")


def test_everything_can_be_done_by_keyboard_and_is_saved(page, tmp_path):
    expect(page.locator("li")).to_have_text([HOSTILE])
    keys(page, "Space Shift+ArrowRight ArrowDown ArrowDown Space", ["the door"], "k", ["icon"], ["yes"])
    keys(page, "ArrowLeft s s")
    keys(
        page,
        "x + + + Space Shift+ArrowUp Shift+ArrowLeft Space",
        ["Été"],
        "e Space ArrowUp ArrowUp ArrowRight Space Enter",
    )
    keys(page, "c", ["dialog"], "f r", ["yes"])
    first, second = saved(page, tmp_path)
    assert first["targets"][1] == {
        "id": "a-1",
        "description": "the door",
        "kind": "icon",
        "box": [49, 50, 81, 54],
    }
    assert (first["texts"], first["elements"]) == (
        [{"text": "Été", "box": [78, 48, 82, 52]}],
        [{"box": [78, 46, 79, 48]}],
    )
    assert (first["scene_class"], first["exhaustive"], first["privacy_reviewed"]) == ("Dialog", True, True)
    assert (first["Mine"], first["targets"][0]["Note"], first["labelled_by"]) == ({"Deep": 1}, "kept", "Ann")
    assert "labelled_by" not in second

    keys(page, "Escape l Delete")
    assert len(saved(page, tmp_path)[0]["targets"]) == 1
    keys(page, "u")
    assert saved(page, tmp_path)[0] == first
    keys(page, "g")
    expect(page.locator("#facts")).to_contain_text("unreviewed")


def test_the_mouse_draws_and_adjusts_in_frame_pixels_at_any_zoom(page, tmp_path):
    keys(page, "+")
    drag(page, (60, 70), (40, 45))
    keys(page, ["a thing"])
    drag(page, (60, 45), (70, 50))
    keys(page, ["its neighbour"], "j")
    drag(page, (60, 55), (66, 58))
    drag(page, (50, 55), (48, 56))
    assert [each["box"] for each in saved(page, tmp_path)[0]["targets"][1:]] == [
        [38, 46, 64, 71],
        [60, 45, 70, 50],
    ]


def test_stray_typing_approves_and_discards_nothing(page, tmp_path):
    keys(page, "f", ["r"], ["quit"], "n q", ["yes"])
    expect(page.locator("#name")).to_have_text("1 of 1: a")
    (only,) = saved(page, tmp_path)
    assert (only["privacy_reviewed"], (tmp_path / "b.png").exists()) == (False, False)


def test_a_blackout_destroys_the_pixels_the_text_and_the_approval(page, tmp_path):
    keys(page, "r", ["yes"], "x Space Shift+ArrowRight Shift+ArrowDown Space", ["ann@example.com"])
    keys(page, "b Space Shift+ArrowLeft Shift+ArrowUp Space", ["no"])
    assert (tmp_path / "a.jpg").exists()
    keys(page, "Space Shift+ArrowRight Shift+ArrowDown Space", ["yes"])
    first = saved(page, tmp_path)[0]
    pixels = StoredFrame(tmp_path / first["image"]).pixels
    assert (pixels[50:82, 50:82] == 0).all()
    assert (pixels[:88] == 0).all(axis=2).sum() == 32 * 32
    assert (first["texts"], first["privacy_reviewed"], len(first["targets"])) == ([], False, 1)
    assert (first["targets"][0]["box"], first["targets"][0]["boxes"]) == ([10, 10, 30, 30], [])
    assert not (tmp_path / "a.jpg").exists()


def test_another_writers_change_is_never_overwritten(page, tmp_path):
    file = tmp_path / "frames.jsonl"
    file.write_text(file.read_text().replace('"menu"', '"hud"'))
    keys(page, "f")
    expect(page.locator("#status")).to_contain_text("Not saved: another page or command")
    expect(page.locator("#facts")).to_contain_text("hud")
    assert "exhaustive" not in file.read_text()


def test_only_its_own_page_can_read_or_write(labelling, tmp_path):
    address = labelling.serve()
    origin, before = address.rsplit("/", 2)[0], (tmp_path / "frames.jsonl").read_bytes()
    with httpx2.Client(trust_env=False) as client:
        revision = client.get(f"{address}frames").json()[0]["revision"]
        change = {"id": "a", "revision": revision, "fields": {"exhaustive": True, "image": "elsewhere.png"}}
        for url, headers in (
            (f"{origin}/wrong/frames", {"Origin": origin}),
            (f"{address}frames", {}),
            (f"{address}frames", {"Origin": "http://other.invalid"}),
            (f"{address}frames", {"Origin": "http://other.invalid", "Host": "other.invalid"}),
        ):
            assert client.post(url, json=change, headers=headers).status_code == 403
        review = {"revisions": {"a": revision}, "approved": True}
        assert client.post(f"{address}reviews", json=review).status_code == 403
        for name in ("picture?id=a", "thumbnail?id=a", "revisions"):
            assert client.get(f"{origin}/wrong/{name}").status_code == 403
        assert client.get(f"{address}..%2Feditor.py").status_code == 400
        for fields in ({"targets": 3}, {"texts": [{"text": "x", "box": [5, 5, 5, 9]}]}, {"scene_class": ""}):
            refused = client.post(
                f"{address}frames", json=change | {"fields": fields}, headers={"Origin": origin}
            )
            assert refused.status_code == 400
        assert (tmp_path / "frames.jsonl").read_bytes() == before
        assert (
            client.post(f"{address}frames", json=change, headers={"Origin": origin}).json()["image"]
            == "a.jpg"
        )
