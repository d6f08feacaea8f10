import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screengauge.agents.views import cropped, reduced, window_round
from screengauge.geometry import FrameBox, FramePoint, Size, ViewPoint
from screengauge.protocol import Frame


def frame_with_spot(x, y):
    pixels = np.zeros((1080, 1920, 3), np.uint8)
    pixels[y - 12 : y + 12, x - 12 : x + 12] = 255
    return Frame(pixels)


@pytest.mark.parametrize("spot", [(12, 12), (700, 333), (1908, 1068)])
@pytest.mark.parametrize("budget", [90_000, 960 * 540, 1_000_000, 10**7])
def test_a_spot_found_in_a_view_maps_back_to_where_it_was_drawn(spot, budget):
    frame = frame_with_spot(*spot)
    small = reduced(frame, budget)
    assert small.shown.size.width * small.shown.size.height <= min(budget, 1920 * 1080)
    for view in (small, cropped(frame, window_round(FramePoint(*spot), Size(300, 200), frame.size, 32))):
        light = view.shown.pixels[..., 0]
        y, x = (np.average(axis, weights=light) + 0.5 for axis in np.indices(light.shape))
        assert view.to_frame(ViewPoint(x, y)) == pytest.approx(spot, abs=0.5)


@given(st.floats(0, 999.9), st.floats(0, 499.9), st.integers(1, 1200), st.sampled_from([1, 32]))
def test_a_window_stays_in_the_frame_and_holds_its_point(x, y, side, grid):
    window = window_round(FramePoint(x, y), Size(side, side), Size(1000, 500), grid)
    assert window.clipped(Size(1000, 500)) == window
    assert window.x1 <= x <= window.x2
    assert window.y1 <= y <= window.y2


def test_a_crop_is_at_full_resolution():
    frame = frame_with_spot(100, 100)
    view = cropped(frame, FrameBox(90.5, -5, 130, 120.2))
    assert view.region == (90, 0, 130, 121)
    assert np.array_equal(view.shown.pixels, frame.pixels[:121, 90:130])
