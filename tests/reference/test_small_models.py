"""The marking network and the small reader, on screens that Chromium draws and they were not trained on."""

import io

import numpy as np
import pytest
from PIL import Image

from harness import ROOT
from screengauge.corpus.loading import load_corpus
from screengauge.geometry import FrameBox, Size
from screengauge.images import StoredFrame
from screengauge.protocol import Frame, TextLine
from screengauge_reference.fusion import fuse, visible
from screengauge_reference.marking import Control
from screengauge_reference.perception import Perceiver
from screengauge_reference.settings import ReferenceSettings
from screengauge_reference.text_lines import ReadLine

FONT = "font: 15px 'Liberation Sans', 'DejaVu Sans'"
MENUS = ["File", "Edit", "View", "Insert", "Help"]


@pytest.fixture(scope="module")
def draw(browser, spec):
    """Draw a page. Give its frame, and the box of each element of the class "control"."""
    page = browser.new_page(viewport={"width": 960, "height": 540})

    def drawn(html):
        page.set_content(f'<body style="margin: 8px; {FONT}">{html}')
        boxes = [each.bounding_box() for each in page.locator(".control").all()]
        return Frame(np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))), [
            FrameBox(box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]) for box in boxes
        ]

    return drawn


def perceiver(**settings):
    builder = ReferenceSettings(**settings).prepare(print, grounds=False)
    return Perceiver(builder.chosen, builder.perception)


def marks_in(perception, box):
    return [m for m in perception.marks if box.x1 <= m.click.x < box.x2 and box.y1 <= m.click.y < box.y2]


def test_each_item_of_a_menu_bar_has_its_own_mark(draw):
    bar = "".join(f'<span class="control" style="padding: 4px 8px">{name}</span>' for name in MENUS)
    frame, boxes = draw(f'<div style="background: #eee; padding: 4px">{bar}</div>')
    perception = perceiver().perceive(frame)
    assert [[mark.text for mark in marks_in(perception, box)] for box in boxes] == [[name] for name in MENUS]


def test_a_control_within_a_line_has_its_own_mark_with_its_own_words():
    text = "Please read the privacy notice first"
    line = ReadLine(TextLine(text, FrameBox(0, 10, 360, 24)), [10 * i + 5 for i in range(len(text))])
    link = Control(FrameBox(158, 8, 302, 26), "item", 0.9)
    marks = fuse([line], [link], np.empty((0, 5)), Size(400, 40), 120)
    assert [(mark.text, mark.box) for mark in marks] == [(text, line.line.box), ("privacy notice", link.box)]


def test_prose_has_marks_only_for_its_links_unless_it_is_in_a_game():
    text = "Please read the privacy notice before you go on"
    line = ReadLine(TextLine(text, FrameBox(0, 10, 470, 24)), [10 * i + 5 for i in range(len(text))])
    given = [line], [Control(FrameBox(158, 8, 302, 26), "item", 0.9)], np.empty((0, 5)), Size(500, 40), 120
    assert [mark.text for mark in fuse(*given, marks_prose=False)] == ["privacy notice"]
    assert {mark.text for mark in fuse(*given, marks_prose=True)} == {text, "privacy notice"}


def test_where_nothing_is_drawn_only_a_sure_field_is_a_control():
    pixels = np.full((40, 200, 3), 240, np.uint8)
    pixels[18:22, 150:154, 2] = 0
    blank, inked = FrameBox(10, 10, 90, 30), FrameBox(110, 10, 190, 30)
    kept = [Control(blank, "box", 0.9), Control(inked, "item", 0.5)]
    assert visible([Control(blank, "item", 0.9), Control(blank, "box", 0.5), *kept], Frame(pixels)) == kept


def test_only_the_doubtful_word_of_a_line_is_read_again(draw):
    ours, text = perceiver(), "Please open the menu of the café and then choose what to order"
    frame, _ = draw(f'<p style="font-size: 20px">{text}')
    ours.recogniser.inputs = []
    (line,) = ours.perceive(frame).texts
    (again,) = ours.recogniser.inputs
    assert line.text == text
    assert again.shape[3] / again.shape[2] < line.box.width / line.box.height / 4


def test_large_numbers_and_lone_signs_are_read(draw):
    frame, _ = draw(
        '<p style="font: bold 44px Liberation Sans">2,315<p><button>%</button><p><button>7</button>'
    )
    assert [line.text for line in perceiver().perceive(frame).texts] == ["2,315", "%", "7"]


@pytest.mark.parametrize("size", [70, 90, 120, 150])
def test_a_title_is_read_whole_and_so_is_the_line_under_it(draw, size):
    frame, _ = draw(f'<div style="font: {size}px Liberation Sans">GAME OVER</div><p>Press any key')
    assert [line.text for line in perceiver().perceive(frame).texts] == ["GAME OVER", "Press any key"]


def test_a_screen_that_is_full_of_text_keeps_its_controls(draw):
    cells = "".join(
        f'<td style="padding: 4px 20px">{n * 37}</td>{"<tr>" * (n % 9 == 0)}' for n in range(1, 127)
    )
    controls = '<input class="control" style="margin: 6px"> <input class="control" type="checkbox"> ' * 3
    frame, boxes = draw(f"{controls}<table>{cells}</table>")
    perception = perceiver(max_marks=10).perceive(frame)
    assert len(perception.texts) > 120
    assert [bool(marks_in(perception, box)) for box in boxes] == [True] * 6
    assert not any(mark.role == "object" for mark in perceiver().perceive(frame).marks)


def test_nearly_all_faint_checkboxes_of_a_dark_table_have_marks():
    frames = load_corpus(ROOT / "corpus/harvested/web").frames
    (dark,) = (each for each in frames if "superuser" in each.labels.id and each.labels.id.endswith("dark"))
    boxes = [FrameBox(*each.box) for each in dark.labels.targets if "checkbox" in each.description]
    perception = perceiver().perceive(StoredFrame(dark.image))
    assert sum(bool(marks_in(perception, box)) for box in boxes) > 0.85 * len(boxes) > 0


def test_pp_ocr_reads_only_what_the_small_reader_does_not_know(draw):
    ours = perceiver()

    def read(*lines):
        frame, _ = draw("".join(f'<p style="font-size: 20px">{line}' for line in lines))
        ours.recogniser.inputs = []
        return [line.text for line in ours.perceive(frame).texts], len(ours.recogniser.inputs)

    plain, others = ["Save changes", "10", "25.3k"], ["Préférences", "Größe ändern", "Español", "Žádost"]
    assert read(*plain) == (plain, 0)
    assert read(*others) == (others, 4)


def test_an_unknown_letter_goes_to_pp_ocr_even_when_no_certainty_is_asked_for(draw):
    ours = perceiver(reader_certainty=0)
    frame, _ = draw('<p style="font-size: 20px">Open folder<p style="font-size: 20px">Größe ändern')
    assert [line.text for line in ours.perceive(frame).texts] == ["Open folder", "Größe ändern"]


def test_the_models_are_small_and_need_no_download(spec):
    files = ReferenceSettings().prepare(pytest.fail, grounds=False).perception
    assert files.recogniser.source.startswith("rapidocr/")
    assert files.marker.path.stat().st_size + files.reader.path.stat().st_size < 10e6
