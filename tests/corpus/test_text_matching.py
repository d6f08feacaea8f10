"""Each character of a found line serves one label, and only a label that was really read excuses any."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from screengauge import TextLine
from screengauge.corpus.schema import TextLabel
from screengauge.corpus.text_matching import readings, real_lines
from screengauge.geometry import FrameBox

ROW = [(100 * i, 0, 100 * i + 80, 20) for i in range(4)]
COLUMN = [(0, 25 * i, 80, 25 * i + 20) for i in range(4)]
ALL = (0, 0, 380, 95)


def scored(texts, found, boxes=ROW):
    labels = [TextLabel(text, box) for text, box in zip(texts, boxes, strict=False)]
    lines = [TextLine(text, FrameBox(*box)) for text, box in found]
    read = list(readings(labels, lines))
    return [each.edits for each in read], real_lines(labels, lines, read)


@pytest.mark.parametrize("boxes", [ROW, COLUMN], ids=["row", "column"])
@pytest.mark.parametrize(
    ("texts", "line", "edits", "real"),
    [
        (["50", "50"], "5O 50", [1, 0], False),
        (["50", "0"], "50", [0, 1], True),
        (["Level 1", "10"], "Level 10", [1, 1], False),
        (["Level 1", "50", "0 kills"], "1500", [5, 2, 5], False),
        (["Level 1", "50"], "150", [5, 1], False),
        (["21", "50", "100"], "150", [1, 1, 3], False),
        (["Gold", "50", "0 kills"], "Gold 500", [0, 1, 5], False),
        (["HP", "50"], "HF 50", [1, 0], False),
        (["10", "20"], "20 10", [2, 2], False),
    ],
)
def test_one_line_over_several_labels(boxes, texts, line, edits, real):
    assert scored(texts, [(line, ALL)], boxes) == (edits, [real])


@pytest.mark.parametrize("boxes", [ROW, COLUMN], ids=["row", "column"])
@pytest.mark.parametrize("times", range(4))
def test_a_repeated_label_is_right_as_often_as_it_was_found(boxes, times):
    for found in ([("50 " * times, ALL)], [("50", ALL)] * times):
        assert sorted(scored(["50"] * 3, found, boxes)[0]) == [0] * times + [2] * (3 - times)


def test_a_neighbour_that_was_read_elsewhere_excuses_nothing():
    edits, real = scored(
        ["Level 1", "50", "0 kills"], [("1500", ALL), ("Level 1", ROW[0]), ("0 kills", ROW[2])]
    )
    assert (edits[1], real[0]) == (2, False)


@given(st.lists(st.text("015", min_size=1, max_size=4), min_size=1, max_size=4), st.sampled_from([" ", ""]))
@example(["51", "515", "50"], "")
def test_a_true_reading_is_right_as_one_line_or_in_generous_boxes(texts, between):
    assert scored(texts, [(between.join(texts), ALL)]) == ([0] * len(texts), [True])
    generous = [(text, (0, box[1] - 16, 80, box[3] + 16)) for text, box in zip(texts, COLUMN, strict=False)]
    assert scored(texts, generous, COLUMN) == ([0] * len(texts), [True] * len(texts))


@given(st.lists(st.text("015", min_size=1, max_size=3), min_size=1, max_size=4), st.text("015", max_size=8))
def test_no_more_characters_are_right_than_were_found(texts, line):
    edits, _ = scored(texts, [(line, ALL)])
    assert sum(len(text) for text, wrong in zip(texts, edits, strict=True) if not wrong) <= len(line)
