"""Play a recipe, and keep its frames in a corpus."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec
from PIL import Image

from screengauge.collect import recipe
from screengauge.collect.game_process import POLL_S, GameProcess
from screengauge.collect.session_writer import SessionWriter
from screengauge.displays import Rectangle
from screengauge.errors import InputError
from screengauge.options import Notify


def play(file: Path, corpus: Path, follow: Path | None, say: Notify) -> None:
    """Play the recipe ``file``. With ``follow``, wait for added steps, and write the screen there."""
    steps = recipe.read_steps(file)
    game = steps[0][1]
    assert isinstance(game, recipe.Game)
    with ExitStack() as stack:
        writer, process = SessionWriter(corpus, game.name, file.stem, "script"), GameProcess(game, stack)
        for number, step in _follow_steps(file, process, follow, say) if follow else steps:
            if isinstance(step, recipe.End):
                return
            try:
                if isinstance(step, recipe.Keep):
                    _keep(process, writer, step.scene_class, say)
                else:
                    process.take(step)
            except ValueError as error:
                if not follow:
                    raise InputError(f"{file}:{number}: {error}") from error
                say(f"{file}:{number}: {error}")


def _follow_steps(
    file: Path, process: GameProcess, picture: Path, say: Notify
) -> Iterator[tuple[int, recipe.RecipeStep]]:
    taken, read_at = 0, None
    while True:
        while (changed_at := file.stat().st_mtime_ns) == read_at:
            time.sleep(POLL_S)
        read_at = changed_at
        try:
            steps = recipe.read_steps(file)
        except InputError as error:
            say(f"{error}\nWaiting.")
            continue
        process.pause(False)
        yield from steps[taken:]
        taken = len(steps)
        process.pause(True)  # So that the game is where it was left, however long the author thinks.
        Image.fromarray(process.pixels()).save(picture, "png", compress_level=1)
        say(f"Waiting. This screen is: expect {process.signature():016x}")


def _keep(process: GameProcess, writer: SessionWriter, scene_class: str, say: Notify) -> None:
    process.filled_window()
    if repeated := writer.repeated(pixels := process.pixels()):
        say(f"Not kept: it nearly repeats {repeated}.")
        return
    whole = Rectangle((0, 0), (pixels.shape[1], pixels.shape[0]))
    process.pause(True)
    kept = writer.keep(pixels, msgspec.to_builtins(whole), scene_class, effort=5)
    process.pause(False)
    say(f"Kept {kept['id']}.")
