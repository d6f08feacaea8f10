"""Firefox, driven through Selenium. Chromium is the ``browser`` fixture, which Playwright drives."""

import shutil
from contextlib import contextmanager

from selenium import webdriver

from harness import ROOT, missing


@contextmanager
def firefox(width=1280, height=900):
    """Give the WebDriver of a headless Firefox that looks up no host, so that it reaches only loopback."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=ROOT / ".tools/geckodriver/bin")
    if not (program and driver):
        missing("Firefox or geckodriver is not installed; ci/install_tools.sh installs both")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for argument in ("--headless", f"--width={width}", f"--height={height}"):
        options.add_argument(argument)
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)
    # With the driver's path given, Selenium does not start its manager, which downloads and reports usage.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as session:
        yield session
