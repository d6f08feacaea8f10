"""How far harvested boxes are from the truth in real web apps, at four scales. Run ci/harvest.sh first.

The truth owes nothing to the tree. A real click at a box's centre finds the control that takes it. That
control is then outlined in a colour of its own, and the colour's pixels in a new picture are its true box.
"""

import os
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from screengauge.apps.app_file import read_app
from screengauge.apps.views import View
from screengauge.apps.web.page import WebPage
from screengauge.geometry import FrameBox
from screengauge.turns import Action
from targets import conclude

ROOT = Path(__file__).parents[1]
PAGES = {
    "datasette": "/shop/orders",
    "django-admin": "/admin/auth/user/",
    "node-red": "/",
    "jupyterlab": "/lab",
}
SCALES = (1, 1.25, 1.5, 2)

_CATCH_CLICKS = """() => {
  window.clicked = [];
  const pointed = (element) => element && getComputedStyle(element).cursor === "pointer";
  const control = "a[href], button, input, select, textarea, [role=button], [role=tab], [role=menuitem]";
  for (const type of "pointerdown mousedown pointerup mouseup click mouseover mousemove".split(" ")) {
    addEventListener(type, (event) => {
      event.preventDefault();
      event.stopImmediatePropagation();
      if (type !== "pointerdown") return;
      const path = event.composedPath().filter((each) => each instanceof Element);
      clicked.push(path.find((each) => each.matches(control)) ?? path.findLast(pointed) ?? path[0]);
    }, true);
  }
}"""
_OUTLINE = """() => clicked.forEach((element, n) => {
  const outline = `3px solid rgb(255, ${n}, 249)`;
  const style = { outline, "outline-offset": "-3px", opacity: 1, transition: "none" };
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value, "important");
})"""


def use_installed_apps() -> None:
    folders = (ROOT / ".tools" / "apps" / each for each in ("python/bin", "npm/node_modules/.bin"))
    os.environ["PATH"] = os.pathsep.join([os.environ["PATH"], *map(str, folders)])


def errors_px(app: WebPage, page: str, scale: float) -> list[float]:
    """Give each control's worst edge, in frame pixels."""
    app.start(View(1280, 720, scale))
    app.visit(page)
    controls = app.snapshot().controls[:256]
    app.evaluate(_CATCH_CLICKS)
    for control in controls:
        app.act(Action("click", FrameBox(*control.box).centre))
    app.evaluate(_OUTLINE)
    pixels, errors = app.picture(), []
    numbers = np.where((pixels[..., 0] == 255) & (pixels[..., 2] == 249), pixels[..., 1].astype(int), -1)
    for number, control in enumerate(controls):
        # A round corner blends into specks of the next colours. Eroding takes them, and a pixel of two sides.
        solid = cv2.erode((numbers == number).astype(np.uint8), np.ones((2, 2), np.uint8))
        x, y, width, height = np.add(cv2.boundingRect(solid), (-1, -1, 1, 1)).tolist()
        box = FrameBox(*control.box)
        for part in control.boxes if control.role == "link" else ():
            box = box.joined(FrameBox(*part))
        errors.append(float(np.abs(np.subtract(box, (x, y, x + width, y + height))).max()))
        if errors[-1] > 2:
            print(f"  {control.key}: {control.box}, and not {x, y, x + width, y + height}")
    return errors


if __name__ == "__main__":
    use_installed_apps()
    by_scale: dict[float, list[float]] = {scale: [] for scale in SCALES}
    for name in sys.argv[1:] or PAGES:
        with closing(WebPage(read_app(ROOT / "corpus" / "apps" / f"{name}.toml"))) as app:
            app.confine(allow_changes=False)
            for scale in SCALES:
                by_scale[scale] += errors_px(app, PAGES[name], scale)
    for scale, errors in by_scale.items():
        print(f"Scale {scale:g}: {sum(error <= 2 for error in errors)} of {len(errors)} within 2 pixels")
    shares = {scale: np.mean(np.array(errors) <= 2) for scale, errors in by_scale.items()}
    conclude(
        {f"99% within 2 pixels at scale {scale:g}": bool(share >= 0.99) for scale, share in shares.items()}
    )
