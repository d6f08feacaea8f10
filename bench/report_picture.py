"""Take docs/report.png: the verdict and the first losses of the reference agent, once it is made worse.

It needs Chromium. The page's other checks and sections are left out of the picture.
"""

import argparse
import shutil
import sys
import tomllib
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from screengauge import gate, report, run_grounding
from targets import REFERENCE, STARTER_CORPUS

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
STYLE = """
header, nav, main > :not(#verdict, #gallery), .checks li + li, details, .about { display: none }
#gallery > .note:not(.legend), .card:nth-child(n + 4), .pages { display: none }
#gallery { margin: 0 }
"""


def failed_report(corpus: Path, worse: str, folder: Path) -> Path:
    agent = tomllib.loads(REFERENCE.read_text("utf-8"))
    for name, settings in {"before": agent, "after": agent | tomllib.loads(worse)}.items():
        run_grounding(corpus, settings, folder / name, paths="marks")
    if (verdict := gate(folder / "after", folder / "before").verdict) != "fail":
        sys.exit(f"With {worse}, the gate gives {verdict!r} and not 'fail'. Choose another --worse.")
    return report(folder / "after", folder / "before")


def photograph(file: Path) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1240, "height": 400})
        page.goto(f"{file.as_uri()}#gallery?change=lost&marks=off", timeout=0)
        page.add_style_tag(content=STYLE)
        return Image.open(BytesIO(page.screenshot(full_page=True, timeout=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=STARTER_CORPUS)
    parser.add_argument("--worse", default="detector_scale = 0.3", help="The harmful setting, as TOML.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        picture = photograph(failed_report(arguments.corpus, arguments.worse, Path(scratch)))
    picture.save(PICTURE, optimize=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
