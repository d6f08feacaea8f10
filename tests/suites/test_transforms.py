import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

import screengauge as api
from formulas import ABSOLUTE, Formula, formula
from harness import SUPPORT, missing, screengauge
from screengauge.displays import Monitor, Rectangle
from screengauge.errors import DisplayError
from screengauge.suites.transforms.configurations import SHIPPED, Configuration, read_configurations
from screengauge.suites.transforms.exact import check
from screengauge.suites.transforms.live import LAYOUTS, check_live, require_tools
from screengauge_kernels.clicks import pixel_rows

CONFIGURATIONS = {each.name: each for each in read_configurations([SHIPPED])}
MINE = """[[configuration]]
name = "écran <b>"
platform = "x11"
monitors = [{ origin = [0, 0], size = [1920, 1080] }]
"""


def transform_of(mistake):
    agent = Formula(mistake)
    return lambda geometry, points: agent.transform(geometry, points.astype(int))


def test_the_chain_is_right_at_every_pixel_and_the_gate_needs_no_baseline(tmp_path):
    result = json.loads(screengauge("run", "transforms", "--out", tmp_path, "--json").stdout)
    assert result["verdict"] == "pass"
    assert len(result["checks"]) >= 40
    assert result["checks"][0]["reason"] == "2,073,600 pixels are right"
    assert screengauge("gate", tmp_path).returncode == screengauge("report", tmp_path).returncode == 0


@given(st.sampled_from(["windows", "macos", "x11"]), st.data())
def test_the_kernel_agrees_with_integer_arithmetic_and_passes_anywhere(platform, data):
    def pair(low, high):
        return data.draw(st.tuples(*[st.integers(low, high)] * 2))

    monitor = Monitor(pair(-9000, 9000), pair(60, 8000), data.draw(st.sampled_from([1, 1.25, 1.75, 2, 3])))
    window = Rectangle(tuple(np.add(monitor.origin, pair(-9, 9)).tolist()), pair(10, 300))
    content = Rectangle(pair(0, 9), pair(1, 50))
    configuration = Configuration("any", platform, (monitor,), (window,), (60, 60), content)
    (geometry,), points = configuration.geometries(), pixel_rows(60, 0, 60)
    np.testing.assert_allclose(api.to_injection(geometry, points), transform_of("right")(geometry, points))
    assert not any(each.wrong for each in check(configuration, api.to_injection, quick=False))


def test_the_windows_formulas_miss_as_many_columns_as_is_known():
    x = np.arange(1920)
    assert [int((each(x, 1920) * 1920 >> 16 != x).sum()) for each in ABSOLUTE.values()] == [0, 1919, 1792, 27]


@pytest.mark.parametrize(
    ("mistake", "caught_by", "passes"),
    [
        ("x*65535//W", "windows-1080p-100", "x11-100"),
        ("x*65536//W", "windows-1080p-100", "x11-100"),
        ("x*65535//(W-1)", "windows-1080p-100", "x11-100"),
        ("int(logical * scale)", "x11-125", "x11-300"),
        ("origin ignored", "windows-secondary-left", "windows-secondary-right"),
        ("primary monitor only", "windows-secondary-right", "windows-1080p-100"),
        ("pixels as points", "macos-retina", "macos-100"),
        ("one scale", "macos-across-two-displays", "macos-retina"),
        ("bars ignored", "windows-letterboxed", "windows-capture-halved"),
        ("stale window", "windows-window-moves", "windows-1440p-175-windowed"),
    ],
)
def test_each_known_mistake_is_caught_where_it_matters(mistake, caught_by, passes):
    def wrong(name, mistake):
        return list(check(CONFIGURATIONS[name], transform_of(mistake), quick=True))[-1].wrong

    assert wrong(caught_by, mistake)
    assert not wrong(caught_by, "right")
    assert not wrong(passes, mistake)


def test_the_cases_that_users_reported():
    def injected(platform, monitors, window, point, **fields):
        (geometry,) = Configuration("case", platform, monitors, (window,), **fields).geometries()
        x, y = api.to_injection(geometry, [point])[0]
        if platform != "windows":
            return x, y
        desktop = geometry.desktop
        return tuple(
            o + (int(n) * side >> 16) for n, o, side in zip((x, y), desktop.origin, desktop.size, strict=True)
        )

    left, primary = Monitor((-1920, 0), (1920, 1080)), Monitor((0, 0), (1920, 1080))
    assert injected("windows", (primary, left), Rectangle((-1920, 0), (3840, 1080)), (663, 5)) == (-1257, 5)
    left, primary = Monitor((-2560, 0), (2560, 1440), 1.75), Monitor((0, 0), (3840, 2160), 2)
    assert injected("windows", (primary, left), left, (1280, 720)) == (-1280, 720)
    retina = Monitor((0, 0), (2880, 1800), 2)
    assert injected("macos", (retina,), retina, (80, 510)) == (40, 255)
    assert next(CONFIGURATIONS["windows-1080p-125"].geometries()).capture == (1536, 864)


def test_one_wrong_pixel_is_found_and_named(tmp_path):
    (file := tmp_path / "my screens.toml").write_bytes(MINE.replace("\n", "\r\n").encode("utf-8-sig"))
    checks = api.run_transforms(file, formula("one pixel"), tmp_path / "run", only=True)
    (failure,) = checks.judgement.checks
    assert (failure.name, failure.verdict) == ("exact écran <b>", "fail")
    assert failure.reason == (
        "first wrong pixel (1234, 567): expected screen pixel (1234, 567), "
        "got (1235, 568), which lands on (1235, 568)"
    )
    assert screengauge("gate", tmp_path / "run").returncode == 1
    verdicts = [
        api.run_transforms(file, formula(mistake), tmp_path / "run", only=True, quick=True).judgement.verdict
        for mistake in ("right", "never clicks", "too few")
    ]
    assert verdicts == ["pass", "fail", "no verdict"]


def test_a_command_is_sent_points_in_batches():
    agent = {"kind": "command", "command": [sys.executable, str(SUPPORT / "formulas.py")]}
    assert api.run_transforms(agent=agent, quick=True).judgement.verdict == "pass"
    with pytest.raises(api.ScreengaugeError, match="has no transform"):
        api.run_transforms(agent={"kind": "python", "factory": "paced:Paced"})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "x11-100"}, "already a configuration"),
        ({"platform": "amiga"}, "platform"),
        ({"monitors": [{"origin": [0, 0], "size": [9, 9]}] * 2}, "overlap"),
        ({"windows": [{"origin": [99, 0], "size": [9, 9]}]}, "on no monitor"),
        ({"content": {"origin": [5, 5], "size": [9, 9]}}, "outside the capture"),
        (
            {
                "platform": "macos",
                "monitors": [{"origin": [x, 0], "size": [9, 9], "origin_points": [0, 0]} for x in (0, 9)],
            },
            "in points",
        ),
        ({"capture": [99_999, 9]}, "16384"),
    ],
)
def test_a_bad_configuration_is_refused_with_its_file(tmp_path, fields, cause):
    usual = {"name": "a", "platform": "x11", "monitors": [{"origin": [0, 0], "size": [9, 9]}]}
    (tmp_path / "mine.toml").write_text(tomli_w.dumps({"configuration": [usual | fields]}))
    with pytest.raises(api.ScreengaugeError, match=f"mine.toml: .*{cause}"):
        api.run_transforms(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("layout", "mistake", "right"),
    [(1, "int(logical * scale)", False), (0, "y one off", False), (-1, "right", True)],
)
def test_qt_finds_real_clicks_and_catches_a_mistake_in_either_axis(tmp_path, layout, mistake, right):
    try:
        require_tools()
    except DisplayError as error:
        missing(str(error))
    checked = list(check_live(LAYOUTS[layout], transform_of(mistake), tmp_path / "log"))
    assert checked[-1].wrong is None if right else "Qt reported" in checked[-1].why
    assert len(checked) == (2 if right else 1)


class Flaky:
    def __init__(self, mark, dies):
        self.mark, self.dies = Path(mark), dies

    def transform(self, geometry, points):
        if not self.mark.exists():
            self.mark.touch()
            os._exit(1) if self.dies else 1 / 0
        return points / 1


@pytest.mark.parametrize("dies", [False, True])
def test_a_transform_that_fails_once_is_not_tried_again(tmp_path, dies):
    (file := tmp_path / "screens.toml").write_text(MINE, "utf-8")
    agent = {"kind": "python", "factory": Flaky, "options": {"mark": str(tmp_path / "failed"), "dies": dies}}
    verdicts = [api.run_transforms(file, agent, only=True, quick=True).judgement.verdict for _ in range(2)]
    assert verdicts == ["no verdict", "pass"]
