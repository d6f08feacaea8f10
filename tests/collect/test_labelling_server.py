"""``corpus label`` on a folder of bare screenshots, and its server's manners."""

import socket
import stat
import struct
import sys
from urllib.parse import urlsplit

import httpx2
import pytest

from harness import write_labels
from labelling import labelling_of, on_disk, served
from screengauge.collect.labelling import screenshots
from screengauge.collect.labelling.editor import LabelEditor
from screengauge.collect.labelling.server import open_server
from screengauge.corpus.loading import load_corpus
from screengauge.errors import InputError, UsageError
from screengauge.geometry import FrameBox
from scripted import frame


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def edit(corpus, verb, name, *arguments):
    editor = LabelEditor(corpus / "frames.jsonl", "Ann")
    return getattr(editor, verb)(name, editor.frames([name])[0]["revision"], *arguments)


@pytest.fixture
def shots(tmp_path):
    for name in "abc":
        frame(tmp_path / "shots", name, grey=200)
    return tmp_path / "shots"


def test_the_command_serves_a_folder_of_screenshots(shots):
    with labelling_of(None, shots) as labelling:
        frames = httpx2.get(f"{labelling.start_command()}frames", trust_env=False).json()
        assert "copied" in labelling.server.stderr.readline()
        assert "shots-corpus" in labelling.server.stderr.readline()
    assert [each["id"] for each in frames] == ["a", "b", "c"]


def test_originals_are_left_alone_and_a_second_start_adds_only_what_is_new(shots):
    (shots / "broken.png").write_text("not an image")
    before, notes = contents(shots), []
    corpus = screenshots.corpus_for(shots, 1, notes.append)
    assert "broken.png is corrupt" in notes[0]
    edit(corpus, "save", "a", {"targets": [{"description": "it", "box": [1, 1, 9, 9]}]})
    edit(corpus, "discard", "b")
    edit(corpus, "black_out", "c", FrameBox(0, 0, 50, 50))
    labelled = on_disk(corpus)
    notes.clear()
    assert (screenshots.corpus_for(shots, 1, notes.append), on_disk(corpus)) == (corpus, labelled)
    assert (contents(shots), "broken.png" in "".join(notes)) == (before, False)
    for name in ("a", "b", "broken"):
        frame(shots, name, grey=90)
    screenshots.corpus_for(shots, 1, notes.append)
    assert on_disk(corpus)[:2] == labelled
    assert [each.labels.id for each in load_corpus(corpus).frames] == ["a", "c", "a.2", "b.2", "broken"]


def test_a_folder_that_has_the_corpuss_name_is_left_alone(shots, tmp_path, monkeypatch):
    theirs = contents(
        other := write_labels(tmp_path / "shots-corpus", [frame(tmp_path / "shots-corpus", "x")])
    )
    monkeypatch.chdir(shots)
    assert screenshots.corpus_for(shots.relative_to(shots), 1, print).name == "shots-corpus-2"
    assert contents(other) == theirs


def test_a_folder_that_is_not_of_screenshots_is_refused(shots, tmp_path, monkeypatch):
    (empty := tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=r"neither frames\.jsonl nor screenshots"):
        screenshots.corpus_for(empty, 1, print)
    monkeypatch.setattr(screenshots, "MOST_SCREENSHOTS", 2)
    with pytest.raises(InputError, match=r"over 2 images.*corpus import images"):
        screenshots.corpus_for(shots, 1, print)
    write_labels(empty / "inner", [frame(empty / "inner", "x")])
    with pytest.raises(InputError, match="inner is; give that folder"):
        screenshots.corpus_for(empty, 1, print)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["empty", "shots"]


@pytest.mark.parametrize("damage", ["missing", "cut short", "another size"])
def test_a_frame_with_no_usable_image_cannot_be_approved(tmp_path, damage):
    size = [50, 50] if damage == "another size" else [100, 100]
    write_labels(tmp_path, [frame(tmp_path, "a", size=size), frame(tmp_path, "b")])
    if damage == "missing":
        (tmp_path / "a.png").unlink()
    elif damage == "cut short":
        (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    with pytest.raises(InputError, match=r"frames\.jsonl:1: .*image"):
        edit(tmp_path, "save", "a", {"privacy_reviewed": True})
    editor = LabelEditor(tmp_path / "frames.jsonl", "Ann")
    outcome = editor.review({name: revision for name, revision, _ in editor.revisions()}, True)
    assert (list(outcome["refused"]), list(outcome["revisions"])) == (["a"], ["b"])
    assert [each.get("privacy_reviewed") for each in on_disk(tmp_path)] == [None, True]


def test_a_bulk_approval_that_cannot_be_written_approves_nothing_and_can_be_sent_again(tmp_path):
    before = on_disk(write_labels(tmp_path, [frame(tmp_path, name) for name in "ab"]))
    editor = LabelEditor(tmp_path / "frames.jsonl", "Ann")
    revisions = {name: revision for name, revision, _ in editor.revisions()}
    (obstacle := tmp_path / ".frames.jsonl.writing").mkdir()
    with pytest.raises(OSError, match=r"frames\.jsonl"):
        editor.review(revisions, True)
    assert (on_disk(tmp_path), [each["privacy_reviewed"] for each in editor.frames()]) == (
        before,
        [False] * 2,
    )
    obstacle.rmdir()
    assert editor.review(revisions, True)["refused"] == {}


def test_a_polygon_cannot_be_moved_out_of_its_box(tmp_path):
    write_labels(tmp_path, [first := frame(tmp_path, "a", "it")])
    outside = first["targets"][0] | {"polygon": [[50, 50], [60, 50], [50, 60]]}
    with pytest.raises(InputError, match="polygon"):
        edit(tmp_path, "save", "a", {"targets": [outside]})


def test_a_port_in_use_is_explained_if_it_was_asked_for_and_else_passed_over(tmp_path, cache):
    write_labels(tmp_path, [frame(tmp_path, "a")])
    with served(tmp_path, print) as address:
        port = urlsplit(address).port
        with pytest.raises(UsageError, match=f"port {port} is in use.*leave --port out"):
            open_server(LabelEditor(tmp_path / "frames.jsonl", "Ann"), port, False, print)
        with served(tmp_path, print) as second:
            assert urlsplit(second).port != port
    (record,) = (cache / "labelling").iterdir()
    assert sys.platform == "win32" or stat.S_IMODE(record.stat().st_mode) == 0o600


def test_a_browser_that_drops_its_requests_prints_nothing(tmp_path, capfd):
    write_labels(tmp_path, [frame(tmp_path, "a")])
    with served(tmp_path, print) as address:
        parts = urlsplit(address)
        request = f"GET {parts.path}picture?id=a HTTP/1.1\r\nHost: {parts.netloc}\r\n\r\n".encode()
        for sent in (request, request[:20], b"") * 5:
            with socket.create_connection((parts.hostname, parts.port)) as connection:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                connection.sendall(sent)
        assert httpx2.get(f"{address}picture?id=a", trust_env=False).status_code == 200
    assert capfd.readouterr() == ("", "")
