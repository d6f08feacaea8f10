"""Find Chromium, and start it so that it talks to nobody of its own accord."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from screengauge.errors import AppError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Playwright

INSTALL_PLAYWRIGHT = "pip install 'PATH/TO/CLONE[web]'"
INSTALL_BROWSER = (
    "apt-get install chromium, or playwright install chromium, or name one in SCREENGAUGE_BROWSER"
)
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_DISABLED_FEATURES = (
    # Each window would otherwise render its own toolbar as a web page, at five times the cost of ours.
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # The option replaces Playwright's own list, so what matters here of that list is repeated.
    *("AimEnabled", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PaintHolding", "PreconnectToSearch", "ThirdPartyStoragePartitioning"),
    *("Translate", "AutofillServerCommunication", "Prerender2"),
    # Each slows every load.
    *("RenderDocument", "BackForwardCache", "SpareRendererForSitePerProcess"),
)
OPTIONS = (
    *("--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-domain-reliability", "--no-pings", "--disable-smooth-scrolling", "--disable-lcd-text"),
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
)
# This one draws each picture once more, which only a window that may be hidden needs. The last list counts.
_HEADLESS = (f"--disable-features={','.join(_DISABLED_FEATURES)},CDPScreenshotNewSurface",)
_LOOPBACK_ONLY = (
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *localhost, EXCLUDE 127.*, EXCLUDE ::1",
)


def start_playwright() -> "Playwright":
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise AppError(f"a web app needs Playwright, which is not installed; {INSTALL_PLAYWRIGHT}") from error
    return sync_playwright().start()


def find_browser(playwright: "Playwright") -> str:
    """Give the browser in SCREENGAUGE_BROWSER, or one on the PATH, or Playwright's own."""
    if named := os.environ.get("SCREENGAUGE_BROWSER"):
        if not (found := shutil.which(named)):
            raise AppError(f"SCREENGAUGE_BROWSER is {named}, which is not a program; name a Chromium there")
        return found
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    if not Path(playwright.chromium.executable_path).is_file():
        raise AppError(f"a web app needs Chromium, and none was found; {INSTALL_BROWSER}")
    return playwright.chromium.executable_path


def installed_browser() -> str:
    """Give the browser that a web app would be shown in, without starting it."""

    def look() -> str:
        playwright = start_playwright()
        try:
            return find_browser(playwright)
        finally:
            playwright.stop()

    with ThreadPoolExecutor(1) as thread:  # Playwright refuses a thread that has an event loop.
        return thread.submit(look).result()


def launch(playwright: "Playwright", scale: float, *, network: bool, visible: bool) -> "Browser":
    """Start the browser, in its sandbox where the system allows one. Root and most containers do not.

    The scale is the display's own. One that was only emulated would blur frames of other origins.
    """
    from playwright.sync_api import Error

    options = [*OPTIONS, *(() if visible else _HEADLESS), *(() if network else _LOOPBACK_ONLY)]

    def attempt(sandbox: bool) -> "Browser":
        return playwright.chromium.launch(
            executable_path=find_browser(playwright),
            args=[*options, f"--force-device-scale-factor={scale}"],
            headless=not visible,
            chromium_sandbox=sandbox,
            handle_sigint=False,
        )

    try:
        return attempt(sys.platform == "win32" or os.geteuid() != 0)
    except Error as error:
        if "sandbox" not in error.message.lower():
            raise
        return attempt(False)


@cache
def script(*names: str) -> str:
    """Join scripts of ours into one that leaves no name in the page."""
    folder = resources.files(__package__) / "scripts"
    sources = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in names)
    return f'(() => {{\n"use strict";\n{sources}\n}})();'
