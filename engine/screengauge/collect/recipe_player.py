"""Play a recipe, and keep its frames in a corpus."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import msgspec
from PIL import Image

from screengauge.agents.base import Notify
from screengauge.collect import recipe
from screengauge.collect.game_process import POLL_S, Stage
from screengauge.collect.session_writer import Keeper
from screengauge.displays import Rectangle
from screengauge.errors import InputError


def play(file: Path, corpus: Path, follow: Path | None, say: Notify) -> None:
    """With ``follow``, it waits for steps to be added, and writes the screen to that file each time."""
    steps = recipe.read_steps(file)
    game = steps[0][1]
    assert isinstance(game, recipe.Game)
    with ExitStack() as stack:
        keeper, stage = Keeper(corpus, game.name, file.stem, "script"), Stage(game, stack)
        for number, step in _followed(file, stage, follow, say) if follow else steps:
            if isinstance(step, recipe.End):
                return
            try:
                if isinstance(step, recipe.Keep):
                    _keep(stage, keeper, step.scene_class, say)
                else:
                    stage.take(step)
            except ValueError as error:
                if not follow:
                    raise InputError(f"{file}:{number}: {error}") from error
                say(f"{file}:{number}: {error}")


def _followed(
    file: Path, stage: Stage, picture: Path, say: Notify
) -> Iterator[tuple[int, recipe.RecipeStep]]:
    taken, read_at = 0, None
    while True:
        while read_at == (read_at := file.stat().st_mtime_ns):
            time.sleep(POLL_S)
        try:
            steps = recipe.read_steps(file)
        except InputError as error:
            say(f"{error}\nWaiting.")
            continue
        stage.pause(False)
        yield from steps[taken:]
        taken = len(steps)
        stage.pause(True)  # So that the game is where it was left, however long the author thinks.
        Image.fromarray(stage.pixels()).save(picture, "png", compress_level=1)
        say(f"Waiting. This screen is: expect {stage.signature():016x}")


def _keep(stage: Stage, keeper: Keeper, scene_class: str, say: Notify) -> None:
    stage.filled_window()
    if repeated := keeper.repeated(pixels := stage.pixels()):
        say(f"Not kept: it nearly repeats {repeated}.")
        return
    whole = Rectangle((0, 0), (pixels.shape[1], pixels.shape[0]))
    stage.pause(True)
    kept = keeper.keep(pixels, msgspec.to_builtins(whole), scene_class, effort=5)
    stage.pause(False)
    say(f"Kept {kept['id']}.")
