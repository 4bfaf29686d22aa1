"""Headless Chromium against a live server."""

import os
import shutil

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]

expect.set_options(timeout=30_000)


@pytest.fixture
def visit(live_server, openrouter, settings, monkeypatch):
    """Opens a page in a new window. Script errors and CSP violations fail the test."""
    if not (BROWSER or os.environ.get("REQUIRE_BROWSER")):
        pytest.skip("needs Chromium on the PATH")
    settings.POLL_SECONDS = 1
    # Playwright keeps an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)

        def visit(address, **options):
            page = browser.new_context(base_url=live_server.url, **options).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "console", lambda said: "Content Security" in said.text and errors.append(said.text)
            )
            page.goto(address)
            return page

        yield visit
        browser.close()
        connections.close_all()  # under the loop Django opens another, which no test would close
    assert errors == []
