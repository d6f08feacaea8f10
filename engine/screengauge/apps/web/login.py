"""Run an app file's login script once, and keep what it leaves in the browser for every later start."""

import json
import runpy
import traceback
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, StorageState

from screengauge.apps.web.settling import Traffic
from screengauge.errors import InputError, describe

_TIMEOUT_MS, _REACTION_MS = 20_000, 300


class Login(NamedTuple):
    """What a login left, which is kept in memory only.

    Attributes:
        script: Puts back the session's storage, which Playwright's state leaves out.
        url: Where it ended.
    """

    state: StorageState | None = None
    script: str = ""
    url: str = ""


def log_in(file: Path, browser: Browser, url: str) -> Login:
    """Open ``url``, and call the file's ``login(page)``."""
    if not file.is_file():
        raise InputError(f"login script {file} does not exist")
    with closing(browser.new_context(base_url=url)) as context:
        context.set_default_timeout(_TIMEOUT_MS)
        page = context.new_page()
        traffic = Traffic(page, context.new_cdp_session(page))
        page.goto(url)
        try:
            if not callable(login := runpy.run_path(str(file)).get("login")):
                raise InputError("expected a function login(page)")
            login(page)
        except Exception as error:
            lines = [
                each.lineno
                for each in traceback.extract_tb(error.__traceback__)
                if each.filename == str(file)
            ]
            # The rest of Playwright's message is its log, which quotes what was typed.
            cause = describe(error).partition("\n")[0]
            raise InputError(f"{file}{f':{lines[-1]}' if lines else ''}: {cause}") from None
        page.wait_for_timeout(_REACTION_MS)
        traffic.settle(0)  # Its last click may have sent a request whose answer is the login.
        origin, items = page.evaluate("[location.origin, { ...sessionStorage }]")
        restore = f"Object.assign(sessionStorage, {json.dumps(items)})"
        script = f"if (location.origin === {json.dumps(origin)} && !sessionStorage.length) {restore}"
        return Login(context.storage_state(indexed_db=True), script, page.url)
