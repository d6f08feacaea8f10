"""A transform in plain numpy, with one known mistake at a time. As a script, a right one as a command."""

import json
import sys

import msgspec
import numpy as np

from screengauge import Geometry, to_injection

ABSOLUTE = {
    "right": lambda x, w: (2 * x + 1) * 32768 // w,
    "x*65535//W": lambda x, w: x * 65535 // w,
    "x*65536//W": lambda x, w: x * 65536 // w,
    "x*65535//(W-1)": lambda x, w: x * 65535 // (w - 1),
}


class Formula:
    def __init__(self, mistake="right"):
        self.mistake, self.first_window = mistake, {}

    def transform(self, geometry, points):
        window, content, desktop = geometry.window, geometry.content, geometry.desktop
        if self.mistake == "stale window":
            window = self.first_window.setdefault(geometry.monitors, window)
        if self.mistake == "bars ignored":
            content = msgspec.structs.replace(content, origin=(0, 0), size=geometry.capture)
        if self.mistake == "primary monitor only":
            desktop = geometry.monitors[0]
        inside, length, captured = points - content.origin, np.array(window.size), np.array(content.size)
        first, last = -(-inside * length // captured), -(-(inside + 1) * length // captured) - 1
        client = (
            inside * length // captured if self.mistake == "int(logical * scale)" else (first + last) // 2
        )
        screen = client + window.origin
        if self.mistake == "y one off":
            screen[:, 1] += 1
        events = np.full(points.shape, np.nan)
        for monitor in geometry.monitors:
            on = ((screen >= monitor.origin) & (screen < np.add(monitor.origin, monitor.size))).all(axis=1)
            scale = {"pixels as points": 1, "one scale": geometry.monitors[0].scale}.get(
                self.mistake, monitor.scale
            )
            events[on] = screen[on]
            if geometry.platform == "macos":
                events[on] = (screen[on] - monitor.origin) / scale + (monitor.origin_points or monitor.origin)
            if geometry.platform == "windows":
                origin = 0 if self.mistake == "origin ignored" else desktop.origin
                events[on] = ABSOLUTE.get(self.mistake, ABSOLUTE["right"])(
                    screen[on] - origin, np.array(desktop.size)
                )
        events[((inside < 0) | (inside >= captured)).any(axis=1)] = np.nan
        if self.mistake == "one pixel":
            events[(points == (1234, 567)).all(axis=1)] += 1
        return {"too few": events[1:], "never clicks": events * np.nan}.get(self.mistake, events)


def formula(mistake="right"):
    return {"kind": "python", "factory": "formulas:Formula", "threads": 1, "options": {"mistake": mistake}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        answer = {"protocol": 1, "methods": ["transform"]}
        if request["id"]:
            events = to_injection(msgspec.convert(request["geometry"], Geometry), request["points"]).tolist()
            answer = {"points": [None if np.isnan(x) else [x, y] for x, y in events]}
        print(json.dumps({"id": request["id"]} | answer), flush=True)  # noqa: T201
