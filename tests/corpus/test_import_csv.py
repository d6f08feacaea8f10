import csv
import io
import itertools
import json

import pytest

import screengauge as api
from nightly import quick_and_nightly
from screengauge.corpus.formats.importing import FORMATS
from test_formats import imported, source_of

HEADER = "image,description,x1,y1,x2,y2,session,game,scene_class,kind,id"
ROWS = [
    "a.png,open,10,20,30,40,monday,chess,menu,icon,t1",
    "a.png,close,11,21,31,41,monday,chess,menu,text,t2",
    "b.png,quit,12,22,32,42,tuesday,go,board,icon,t3",
    "c.png,undo,13,23,33,43,tuesday,go,board,icon,t4",
]
RIGHT = [row.split(",") for row in ROWS]


def read(tmp_path, *lines):
    """The targets of the imported table, in the columns of HEADER, and the notes."""
    source = source_of(tmp_path / "set", {"a.csv": "\n".join(lines)}, ("a.png", "b.png", "c.png"))
    frames, notes = imported("csv", source, tmp_path / "out")
    rows = [
        [
            *(f["source_image"], t["description"], *map(str, t["box"])),
            *(f["session"], f["game"], f["scene_class"], t.get("kind"), t["id"]),
        ]
        for f in frames
        for t in f["targets"]
    ]
    return rows, notes[:-1]


@pytest.mark.parametrize(
    "header",
    [
        "Image File,Description,X1,Y1,X2,Y2,Session ID,Game Name,Scene Class,Kind,Target ID",
        "imagePath,instruction,xMin,yMin,xMax,yMax,sessionId,gameId,sceneClass,uiType,targetId",
        "file_name,Prompt,Left (px),Top (px),Right (px),Bottom (px),Session #,App,scene-class,KIND,ID",
        'Screenshot,Description*,box_x1,box_y1,box_x2,box_y2,"Session\nName",Game\xa0,Scene,Kind:,Id',
    ],
)
def test_headings_as_people_write_them(tmp_path, header):
    assert read(tmp_path, header, *ROWS) == (RIGHT, [])


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *(f"{row}," for row in ROWS)],
        [f"{HEADER},,", *ROWS],
        [HEADER, *ROWS[:2], "", HEADER, *ROWS[2:]],
        [", ".join(f'"{cell}" ' for cell in row.split(",")) for row in (HEADER, *ROWS)],
        ["sep=|", *(row.replace(",", "|") for row in (HEADER, *ROWS))],
        [HEADER, ROWS[0].replace("monday,chess,menu", ",,"), *ROWS[1:]],
        ['Labels; "v2, by game', "Exported,2024-01-02,,,,,,,,,", "", HEADER, *ROWS],
        ["# image, description and box", f"# {HEADER}", HEADER, *ROWS[:2], "# Go, next", *ROWS[2:]],
        ["Image list, by game", *(row.replace(",", ";") for row in (HEADER, *ROWS))],
        [f"# {HEADER}", *ROWS],
        [HEADER, ROWS[0], ROWS[1].replace("monday,chess,menu", "MONDAY,Chess,Menu"), *ROWS[2:]],
    ],
)
def test_a_table_as_people_save_it(tmp_path, lines):
    assert read(tmp_path, *lines) == (RIGHT, [])


@pytest.mark.parametrize("text", ['the "OK" button', "red,\nround, or square", '"', "rows 1, 2, 3, 4, 5, 6"])
def test_quotes_commas_and_line_breaks_that_are_written_properly_survive(tmp_path, text):
    csv.writer(stream := io.StringIO(), lineterminator="").writerow(row := ["a.png", text, *RIGHT[0][2:]])
    assert read(tmp_path, HEADER, stream.getvalue(), *ROWS[1:])[0] == [row, *RIGHT[1:]]


def test_a_quote_within_a_cell_is_text(tmp_path):
    assert read(tmp_path, HEADER, ROWS[0].replace("open", 'the 5" disk'))[0][0][1] == 'the 5" disk'


@quick_and_nightly("step", 7, 1)
def test_no_one_or_two_stray_quotes_lose_a_row(tmp_path, step):
    """Each goes at the start or the end of a cell. The table is then refused, or has all of its rows."""
    text = "\n".join([f"{HEADER},notes", *(f"{row},n" for row in ROWS[1:])])
    edges = [i + side for i, c in enumerate(text) if c in ",\n" for side in (0, 1)]
    tables = [f'{text[:i]}"{text[i:]}' for i in edges]
    tables += [f'{text[:i]}"{text[i:j]}"{text[j:]}' for i, j in itertools.combinations(edges, 2)][::step]
    source_of(tmp_path, {"a.csv": ""}, images=())
    counts = []
    for each in tables:
        (tmp_path / "a.csv").write_text(each)
        try:
            records = list(FORMATS["csv"].read(tmp_path / "a.csv", None))
            counts.append("refused" if any(record.fault for record in records) else len(records))
        except api.ScreengaugeError as error:
            counts.append("a.csv:" in str(error) and "refused")
    assert set(counts) == {3, "refused"}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER, ROWS[0].replace("t1", '"t1'), *ROWS[1:]], "a.csv:2: a quote opens a cell"),
        ([HEADER, ROWS[0].replace("t1", '"t1'), *ROWS[1:] * 2000], "a.csv:2: .*quote not closed"),
        ([HEADER, ROWS[0], ROWS[1].replace("close", '"OK" button')], "a.csv:3: a quote opens a cell"),
        ([HEADER, ROWS[0].replace("open", '"open'), ROWS[1].replace("close", 'close"')], ":2: .*to line 3"),
        ([HEADER, ROWS[0], "b.png,quit,1,2,30,40"], "a.csv:3: 6 cells under 11 headings"),
        ([HEADER, ROWS[0], ROWS[2].replace("go", "go, again")[:-2]], "a.csv:3: 12 cells under 11"),
        ([f"{HEADER},X1", *(f"{row},5" for row in ROWS)], "a.csv:1: columns 3 and 12, 'x1' and 'X1'"),
        ([HEADER.replace("session,game", "Session ID,Session No"), *ROWS], "could each be session"),
        (
            [HEADER.replace("session", "Sesion ID"), *ROWS],
            "a.csv:1: the heading 'Sesion ID' looks like session",
        ),
        ([HEADER, ROWS[0], ROWS[1].replace("monday", "friday")], ":3: its session is 'friday', but line 2"),
        (["A title", HEADER.replace("x1", "z1"), *ROWS], "a.csv:2: expected the columns"),
        ([ROWS[0], HEADER, *ROWS[1:]], "a.csv:1: a row is above the headings"),
        ([HEADER, ROWS[0].replace("a.png", "")], "a.csv:2: it names no image"),
        ([HEADER, ROWS[0].replace("10", '"1,010"')], "a.csv:2: 1,010 could be 1010 or a decimal"),
        ([row.replace(",", ";").replace("10", "1.010") for row in (HEADER, ROWS[0])], "1.010 could be 1010"),
    ],
)
def test_a_malformed_table_is_refused_at_its_line(tmp_path, lines, cause):
    with pytest.raises(api.ScreengaugeError, match=cause):
        read(tmp_path, *lines)


def test_other_numbers_show_which_mark_is_the_decimal(tmp_path):
    rows, _ = read(tmp_path, "image;description;x1;y1;x2;y2", "a.png;it;1,125;2,5;30;40")
    assert rows[0][2:4] == ["1.125", "2.5"]


def test_columns_that_are_not_read_and_missing_sessions_are_told(tmp_path):
    lines = [f"{number},{row},x,y" for number, row in enumerate([*ROWS[:3], ROWS[3].replace("tuesday", "")])]
    rows, notes = read(tmp_path, f",{HEADER},Sitting,Session ID", *lines)
    assert [row[6] for row in rows] == ["monday", "monday", "tuesday", "c"]
    assert notes == [
        "Columns of a.csv that were not read: column 1, which has no heading, 'Sitting', 'Session ID'",
        "Images with no session in a.csv, each counted as one of its own: 1",
    ]


def test_a_column_of_a_few_values_is_an_attribute(tmp_path):
    levels = ["easy", "Easy", "b|a", ""]
    _, notes = read(
        tmp_path, f"{HEADER},Level,Notes", *(f"{r},{n},{n}" for r, n in zip(ROWS, levels, strict=True))
    )
    frames = map(json.loads, (tmp_path / "out" / "frames.jsonl").read_text().splitlines())
    attributes = [target.get("attributes") for frame in frames for target in frame["targets"]]
    assert attributes == [{"Level": "easy"}, {"Level": "easy"}, {"Level": "a|b"}, None]
    assert notes[0] == "Columns of a.csv that were not read: 'Notes'"
