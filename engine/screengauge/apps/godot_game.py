"""A Godot 4 game, or the editor on it, as an app. Its tree is the running scene tree."""

import json
import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import cv2
import msgspec
import numpy as np

from screengauge.apps.app_file import AppFile
from screengauge.apps.display_app import DisplayApp
from screengauge.apps.godot_labels import Mask, Report, label
from screengauge.apps.occlusion import region
from screengauge.apps.snapshot import Pixels, Snapshot
from screengauge.errors import AppError, GodotError
from screengauge.godot.client import decode_json
from screengauge.godot.editor import SETTINGS, START_S, find_engine, project_folder
from screengauge.godot.launch import BRIDGE
from screengauge.godot.project_copy import ProjectCopy

_OPTIONS = (
    *(
        "--display-driver",
        "x11",
        "--audio-driver",
        "Dummy",
        "--windowed",
        "--single-window",
        "--position",
        "0,0",
    ),
    *("--rendering-method", "gl_compatibility", "--rendering-driver", "opengl3"),  # Software can draw that.
    *("--max-fps", "30"),
)
_EDITOR_SETTINGS = """interface/editor/display_scale = 7
interface/editor/custom_display_scale = {scale:.4f}
interface/editor/single_window_mode = true
interface/editor/unfocused_low_processor_mode_sleep_usec = 30000
text_editor/appearance/caret/caret_blink = false
"""
_LIGHT_EDITOR = 'interface/theme/preset = "Light"\ninterface/theme/color_preset = "Light"\n'
_LEAST_CHANGE = 6
"""By how much, out of 255, a thing must change a pixel to be seen there."""
_GAME_SETTLE_S = 1.0


class GodotGame(DisplayApp):
    """The project of an app file's ``godot``, run from a scratch copy on a private display."""

    def __init__(self, file: AppFile) -> None:
        super().__init__(file)
        self._project = project_folder(file.folder / Path(str(file.settings.godot)).expanduser())
        self._engine, self._is_editor = find_engine(None), file.settings.editor
        self._scratch: Path | None = None
        self._copy: ProjectCopy | None = None

    def _begin(self) -> None:
        if self._copy is None:
            self._remove_scratch()
            self._scratch = Path(mkdtemp(prefix="screengauge-"))
            self._copy = ProjectCopy(self._engine, self._project, self._scratch, self.network_prefix())
        self._folder = self.home / ".run"
        size = self.view.frame_size
        command = [
            self._engine.binary,
            "--path",
            str(self._copy.fresh()),
            *_OPTIONS,
            "--resolution",
            str(size),
        ]
        if self._is_editor:
            settings = SETTINGS + _EDITOR_SETTINGS.format(scale=self.view.scale)
            settings += _LIGHT_EDITOR if self.view.theme == "light" else ""
            self.add_to_file(f".config/godot/{self._engine.settings_file}", settings)
            command.append("--editor")
        view = {"folder": str(self._folder), "scale": self.view.scale, **size._asdict()}
        variables = {"SCREENGAUGE_VIEW": json.dumps(view), "GODOT_SILENCE_ROOT_WARNING": "1"}
        # Compiling shaders for software takes seconds, so they are kept from one start to the next.
        variables["MESA_SHADER_CACHE_DIR"] = os.fspath(self._scratch or self.home)
        self.launch([*command, "--script", str(BRIDGE / "screen" / "boot.gd")], variables)
        if not self.until((self._folder / "ready").exists, START_S):
            raise AppError(f"{self._project} did not start in {START_S} s; it said: {self.last_words()}")

    def snapshot(self) -> Snapshot:
        if self._is_editor:
            self.settled()
        else:
            self.settled(_GAME_SETTLE_S)  # A game may never be still, and it is stopped for the picture.
        request, reply = self._folder / "request", self._folder / "reply"
        request.touch()
        try:
            if not self.until(reply.exists):
                raise AppError(f"{self._project} gave no scene tree; it said: {self.last_words()}")
            pixels, answer = self.picture(), reply.read_bytes()
        finally:
            request.unlink()
            reply.unlink(missing_ok=True)
        report = msgspec.convert(decode_json(answer), Report, strict=False)
        drawn = self._image("all", report)
        changes = cache(lambda number: _changes(drawn, self._image(str(number), report), report, pixels))
        return label(report, pixels, changes, self.finder)

    def evaluate(self, expression: str) -> object:
        """Give the value of a GDScript expression, on the current scene and with the autoloads by name."""
        draft, reply = self._folder / "expression.draft", self._folder / "value"
        draft.write_text(expression, "utf-8")
        draft.rename(self._folder / "expression")
        if not self.until(reply.exists):
            raise AppError(f"{self._project} did not answer; it said: {self.last_words()}")
        answer = decode_json(reply.read_bytes())
        reply.unlink()
        if "error" in answer:
            raise GodotError(f"{expression}: {answer['error']}")
        return answer["value"]

    def stop(self) -> None:
        """End the game, and keep its imported copy for the next start."""
        self._stop()

    def _image(self, title: str, report: Report) -> Pixels:
        width, height = report.image_size
        return np.fromfile(self._folder / f"{title}.raw", np.uint8).reshape(height, width, -1)

    def close(self) -> None:
        super().close()
        self._remove_scratch()

    def _remove_scratch(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch = self._copy = None


def _changes(drawn: Pixels, without: Pixels, report: Report, frame: Pixels) -> Mask:
    """Mark the frame's pixels at which two of the viewport's pictures differ."""
    red, green, blue = cv2.split(cv2.absdiff(drawn, without))[:3]
    changed = (cv2.max(cv2.max(red, green), blue) >= _LEAST_CHANGE).view(np.uint8)
    mask = np.zeros(frame.shape[:2], np.uint8)
    part = mask[region(report.viewport)]
    part[:] = cv2.resize(changed, part.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return mask
