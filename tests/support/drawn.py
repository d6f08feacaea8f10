"""Frames with coloured squares, which a small agent or server can really find."""

import numpy as np
from PIL import Image, ImageDraw

from harness import write_labels

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def squares_corpus(folder, frames=2, size=(1280, 720), colours=tuple(COLOURS)):
    folder.mkdir(parents=True, exist_ok=True)
    labels = []
    for number in range(frames):
        image, targets = Image.new("RGB", size, (30, 30, 30)), []
        for i, colour in enumerate(colours):
            x, y = size[0] * (2 + 3 * i) // 10 + 7 * number, size[1] * (8 - 2 * i) // 10 - 11 * number
            ImageDraw.Draw(image).rectangle((x, y, x + 39, y + 39), COLOURS[colour])
            box = [x, y, x + 40, y + 40]
            targets.append({"id": f"{number}-{colour}", "description": f"the {colour} square", "box": box})
        image.save(folder / f"{number}.png")
        groups = {"game": "g", "session": f"s{number}", "scene_class": "menu"}
        labels.append(
            {"id": f"f{number}", "image": f"{number}.png", "size": size, "targets": targets} | groups
        )
    return write_labels(folder, labels)


def centre_of(pixels, text):
    """Of the colour that the text names, or None."""
    colour = next((rgb for name, rgb in COLOURS.items() if f"the {name} square" in text), (9, 9, 9))
    rows, columns = np.nonzero((np.abs(pixels.astype(np.int16) - colour) < 9).all(axis=2))
    return (columns.mean() + 0.5, rows.mean() + 0.5) if len(rows) else None
