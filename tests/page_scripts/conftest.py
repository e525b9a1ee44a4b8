"""These run in a pytest process of their own, since pytest-playwright leaves a loop running."""

import os

import pytest

from browserfetch.browser.find import find_chromium


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, playwright):
    chromium = find_chromium(
        os.environ.get("BROWSERFETCH_CHROMIUM"), playwright.chromium.executable_path
    )
    offline = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1 , EXCLUDE localhost"
    return browser_type_launch_args | {"executable_path": chromium, "args": [offline]}
