"""The demo page in Chromium. An error in the browser's console fails the test."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.browser.screen import Screen
from tests.demo.running import demo

WAIT_MILLISECONDS = 60_000

expect.set_options(timeout=WAIT_MILLISECONDS)


@pytest.fixture
async def page():
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH: run `make test-browser`"
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        page = await browser.new_page(viewport={"width": 1440, "height": 860})
        page.set_default_timeout(WAIT_MILLISECONDS)
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        yield page
        await browser.close()
    # Chromium also logs each call that was declined or cut off.
    assert [
        error for error in errors if not any(word in error for word in ("net::ERR_", "status of 400"))
    ] == []


@pytest.fixture
async def terminal(tmp_path):
    async with demo(tmp_path) as terminal:
        yield terminal


@pytest.fixture
async def screen(page, terminal):
    return await Screen(page).open(await terminal.address())
