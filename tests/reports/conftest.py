from pathlib import Path

import pytest

import screengauge as api


@pytest.fixture
def visit(browser):
    """Open a page, or a run's report. The test fails if a script does, or if anything is fetched."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "blob:", "data:")) or faults.append(request),
    )

    def visit(place, address="", **options):
        file = Path(place) if Path(place).is_file() else api.report(place, **options)
        page.goto("about:blank")  # Or an address that differs only after its # would not be loaded.
        page.goto(file.as_uri() + address)
        return page

    yield visit
    page.close()
    assert faults == []
