"""Each kernel against a reference that shares no code with it."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from screengauge.agents.views import map_between
from screengauge.geometry import box_array
from screengauge_kernels.edges import counts_over, regions
from screengauge_kernels.windows import cheapest_windows
from screengauge_reference.edges import Edges
from screengauge_reference.overlap import coverage, unsuppressed

coordinates = st.integers(-20, 20)
boxes = st.builds(
    lambda x, y, w, h: (x, y, x + w, y + h), coordinates, coordinates, st.integers(1, 25), st.integers(1, 25)
)


def pixels_of(box):
    return {(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])}


@given(st.lists(boxes, max_size=5), st.lists(boxes, max_size=5))
def test_coverage_counts_shared_pixels(inner, outer):
    expected = [len(pixels_of(a) & pixels_of(b)) / len(pixels_of(a)) for a in inner for b in outer]
    assert coverage(box_array(inner), box_array(outer)).ravel().tolist() == pytest.approx(expected)


@given(st.lists(boxes, max_size=12), st.sampled_from([0.101, 0.303, 0.707]))
def test_suppression_keeps_each_box_that_overlaps_no_better_one(found, most_iou):
    kept = []
    for i, own in enumerate(map(pixels_of, found)):
        others = (pixels_of(found[j]) for j in kept)
        if all(len(own & other) <= most_iou * len(own | other) for other in others):
            kept.append(i)
    assert unsuppressed(box_array(found), most_iou) == kept


@given(boxes, boxes, boxes)
def test_mapping_agrees_with_exact_fractions(box, source, target):
    def exact(value, axis):
        share = Fraction(value - source[axis], source[axis + 2] - source[axis])
        return float(target[axis] * (1 - share) + target[axis + 2] * share)

    mapped = map_between(box_array([box]), source, target)
    assert mapped[0].tolist() == pytest.approx([exact(value, i % 2) for i, value in enumerate(box)], abs=1e-9)


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 40), st.just(3))))
def test_colour_steps_agree_with_numpy(pixels):
    wide = pixels.astype(int)
    edges = Edges(pixels)
    assert np.array_equal(edges.upright, np.abs(np.diff(wide, axis=1, prepend=wide[:, :1])).max(axis=2))
    assert np.array_equal(edges.level, np.abs(np.diff(wide, axis=0, prepend=wide[:1])).max(axis=2))


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 99))
def test_regions_agree_with_opencv(height, width, density, seed):
    mask = (np.random.default_rng(seed).random((height, width)) < density).view(np.uint8)
    stats = cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:].tolist()
    assert sorted(regions(mask).tolist()) == sorted([x, y, x + w, y + h, area] for x, y, w, h, area in stats)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 255), st.integers(0, 99))
def test_block_counts_agree_with_numpy(height, width, contrast, seed):
    steps = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    blocks = (steps > contrast)[: height // 4 * 4, : width // 4 * 4].reshape(height // 4, 4, width // 4, 4)
    assert np.array_equal(counts_over(steps, contrast), blocks.sum(axis=(1, 3)))


@given(st.integers(1, 20), st.integers(1, 20), st.floats(0, 1), st.integers(1, 8), st.integers(0, 99))
def test_windows_hold_each_busy_cell_once_and_none_is_empty_or_too_tall(
    rows, columns, density, tallest, seed
):
    busy = np.random.default_rng(seed).random((rows, columns)) < density
    covered = np.zeros(busy.shape, int)
    for left, top, right, bottom in cheapest_windows(busy, tallest, 12):
        covered[top:bottom, left:right] += 1
        assert (busy[top:bottom, left:right].any(), bottom - top <= tallest) == (True, True)
    assert (covered[busy] == 1).all()
