"""The hit test, and the matching of boxes and text, each against a reference that shares no code with it."""

import numpy as np
import polars as pl
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from screengauge.corpus.edit_distance import edit_distances
from screengauge.corpus.regions import Regions
from screengauge.corpus.schema import ElementLabel, LabelledFrame, Target, TextLabel
from screengauge.corpus.text_matching import linked_lines
from screengauge.geometry import FrameBox, FramePoint, box_array, point_array
from screengauge.protocol import Mark, TextLine
from screengauge.suites.perception.elements import Element, elements_of, finders

coordinates = st.integers(-20, 20)
points = st.lists(st.tuples(coordinates, coordinates), max_size=20)
boxes = st.builds(
    lambda x, y, w, h: (x, y, x + w, y + h), coordinates, coordinates, st.integers(1, 25), st.integers(1, 25)
)
SHIFT = 100


def inside_target(found, box, corners=(), others=(), inclusive=False):
    """For the second of three targets, with everything moved into a large frame."""
    table = pl.DataFrame(
        box_array([(0, 0, 1, 1), box, (0, 0, 1, 1)]) + SHIFT, ["x1", "y1", "x2", "y2"], orient="row"
    )
    decoy = Target("decoy", "all", polygon=((0, 0), (999, 0), (0, 999)), boxes=((0, 0, 999, 999),))
    polygon, more = (point_array(corners) + SHIFT).tolist(), (box_array(others) + SHIFT).tolist()
    shaped = {0: decoy, 1: Target("it", "it", tuple(table.row(1)), None, polygon, more), 2: decoy}
    regions = Regions(table.with_columns(width=1000.0, height=1000.0), shaped)
    x, y = (found + SHIFT).T
    asked = pl.DataFrame({"x": x, "y": y, "index": np.ones(len(found), np.int64)})
    return regions.hold(asked, "inclusive" if inclusive else "half-open")


def points_in_box(found, box):
    return inside_target(found, box)


def points_in_polygon(found, corners, inclusive=False):
    return inside_target(found, (-99, -99, 99, 99), corners, inclusive=inclusive)


def pixels_of(box):
    return {(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])}


def iou(one, other):
    return len(pixels_of(one) & pixels_of(other)) / len(pixels_of(one) | pixels_of(other))


@given(points, boxes)
def test_a_box_holds_exactly_its_pixels(found, box):
    inside = points_in_box(point_array(found), box_array([box])[0])
    assert inside.tolist() == [point in pixels_of(box) for point in found]


@given(points, st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7))
def test_polygons_agree_with_shapely(found, corners):
    polygon = shapely.Polygon(corners)
    assume(polygon.is_valid)
    off_the_edges = point_array(found) + np.array([0.013, 0.00071])
    expected = shapely.contains_xy(polygon, *off_the_edges.T)
    assert points_in_polygon(off_the_edges, point_array(corners)).tolist() == expected.tolist()


@given(points, boxes)
def test_a_rectangular_polygon_has_the_edges_of_a_box(found, box):
    x1, y1, x2, y2 = box
    inside = points_in_polygon(point_array(found), point_array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)]))
    assert inside.tolist() == [point in pixels_of(box) for point in found]


@given(points, st.lists(boxes, min_size=1, max_size=4), st.booleans())
def test_any_of_several_boxes_is_a_hit_and_inclusive_edges_add_a_pixel(found, right, inclusive):
    pixels = set().union(*(pixels_of((x1, y1, x2 + inclusive, y2 + inclusive)) for x1, y1, x2, y2 in right))
    inside = inside_target(point_array(found), right[0], others=right[1:], inclusive=inclusive)
    assert inside.tolist() == [point in pixels for point in found]


@given(points, st.lists(st.tuples(coordinates, coordinates), min_size=3, max_size=7))
def test_an_inclusive_polygon_holds_its_outline(found, corners):
    polygon, found = shapely.Polygon(corners), point_array(found + corners)
    assume(polygon.is_valid)
    assert (
        points_in_polygon(found, corners, True).tolist() == shapely.intersects_xy(polygon, *found.T).tolist()
    )


def test_nan_is_inside_nothing():
    found = point_array([(np.nan, 1), (1, np.nan)])
    assert not points_in_box(found, np.array([0.0, 0, 5, 5])).any()
    assert not points_in_polygon(found, point_array([(0, 0), (9, 0), (0, 9)])).any()


@given(
    st.text("ab\u00e9", max_size=7) | st.text("ab", min_size=65, max_size=70),
    st.text("ab\u00e9", max_size=9),
    st.booleans(),
)
def test_edit_distances_agree_with_rapidfuzz_on_each_start(label, read, free_start):
    def least(stop):
        starts = range(stop + 1 if free_start else 1)
        return min(Levenshtein.distance(label, read[start:stop]) for start in starts)

    assert edit_distances(label, read, free_start=free_start) == list(map(least, range(len(read) + 1)))


@given(st.lists(boxes, max_size=6), st.lists(boxes, max_size=6))
def test_elements_are_matched_one_to_one_and_best_first(labels, marks):
    def fit(label, mark):
        return iou(label, mark) if iou(label, mark) >= (0.1 if mark[:2] in pixels_of(label) else 0.5) else 0

    expected = [-1] * len(labels)
    for negative, i, j in sorted(
        (-fit(a, b), i, j) for i, a in enumerate(labels) for j, b in enumerate(marks)
    ):
        if negative and expected[i] < 0 and j not in expected:
            expected[i] = j
    elements = [Element("id", "it", None, FrameBox(*box)) for box in labels]
    assert finders(elements, [Mark(1, FrameBox(*box), FramePoint(*box[:2])) for box in marks]) == expected


@given(st.lists(st.integers(0, 6), max_size=8))
def test_a_box_is_dropped_only_for_an_earlier_one_that_is_kept(lefts):
    labelled, kept = [(left, 0, left + 20, 5) for left in lefts], []
    for box in labelled:
        if all(iou(box, other) < 0.8 for other in kept):
            kept.append(box)
    frame = LabelledFrame("f", "f.png", (50, 50), "g", "s", "c", (), (), tuple(map(ElementLabel, labelled)))
    assert [element.box for element in elements_of(frame)] == kept


@given(boxes, boxes)
def test_lines_are_linked_by_the_rows_and_columns_that_they_share(label, found):
    columns, rows = ([set(range(box[axis], box[axis + 2])) for box in (label, found)] for axis in (0, 1))
    wide = len(columns[0] & columns[1]) >= min(len(columns[0]) / 2, len(columns[1]) / 2, len(rows[0]))
    level = 2 * len(rows[0] & rows[1]) >= min(map(len, rows)) and len(rows[1]) <= 5 * len(rows[0])
    linked = linked_lines([TextLabel("a", label)], [TextLine("a", FrameBox(*found))])
    assert linked.item() == (wide and level)
