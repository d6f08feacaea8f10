import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from harness import STARTER, missing
from screengauge.desktop import xvfb
from screengauge.geometry import Size
from screengauge.images import StoredFrame
from screengauge_kernels.change import changed_tiles, thumbnail
from screengauge_reference.fast_loop import FastLoop
from screengauge_reference.options import Bar, Template
from screengauge_reference.sensors import Sensors


@given(st.integers(4, 40), st.integers(4, 40), st.integers(1, 4), st.integers(0, 99))
def test_the_kernels_agree_with_numpy(height, width, shrink, seed):
    rng = np.random.default_rng(seed)
    screen = rng.integers(0, 256, (height, width, 4), np.uint8)
    grey = (screen @ [0.25, 0.5, 0.25, 0])[: height // shrink * shrink, : width // shrink * shrink]
    small = thumbnail(screen, shrink)
    assert np.abs(small - grey.reshape(len(small), shrink, -1, shrink).mean(axis=(1, 3))).max() <= 1
    other = np.where(rng.random(small.shape) < 0.05, 255 - small, small)
    expected = {(y // 3, x // 3) for y, x in np.argwhere(np.abs(other.astype(int) - small) > 6)}
    assert set(map(tuple, np.argwhere(changed_tiles(small, other, 3, 6)))) == expected


@pytest.fixture
def screen(monkeypatch):
    if not xvfb.available():
        missing("Xvfb is not installed")
    with xvfb.private_display(Size(1280, 720)) as display:
        monkeypatch.setenv("DISPLAY", display.name)
        yield display.pixels[..., 2::-1]


def real(name):
    return StoredFrame(STARTER / name / "001.webp").pixels


def test_changes_on_a_real_screen_are_told_apart(screen):
    loop, button = FastLoop(Sensors({}, {})), real("supertux").copy()
    button[300:340, 500:700] ^= 255
    pictures = real("supertux"), real("supertux"), button, np.roll(button, 12, axis=1), real("openttd")
    seen = []
    for screen[:] in pictures:
        seen.append(loop.tick().change)
    loop.close()
    assert seen == ["scene change", "unchanged", "local", "motion", "scene change"]


def test_sensors_read_a_bar_and_a_template(screen, tmp_path):
    screen[:] = real("openttd")
    Image.fromarray(screen[360:396, 640:704]).save(tmp_path / "icon.png")
    bars = {"health": Bar((0, 0, 0.25, 0.05), (200, 0, 0)), "mana": Bar((0.95, 0.5, 1, 1))}
    loop = FastLoop(Sensors(bars, {"icon": Template((0.5, 0.5, 0.55, 0.55), str(tmp_path / "icon.png"))}))
    screen[:36, :320], screen[360:, 1216:] = 0, 0
    screen[:36, :80], screen[450:, 1216:] = (210, 10, 0), (0, 0, 255)
    assert loop.tick().readings == {"health": 0.25, "mana": 0.75, "icon": 1}
    screen[360:396, 640:704] ^= 128
    screen[:36, :320] = 0
    assert loop.tick().readings == {"health": 0, "mana": 0.75, "icon": 0}
    loop.close()
