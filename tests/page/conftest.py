import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import lacking
from tests.sites import Site

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 180_000
"""The first training compiles its kernels."""


@pytest.fixture(scope="session")
def site(tmp_path_factory, weights_dir):
    """The page is the same in both set-ups, so the embedded one stands for them."""
    with Site(tmp_path_factory.mktemp("page"), weights_dir=weights_dir, workers=1) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, its event loop keeps any other from starting."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, site):
    """Fails the test on a script error, a breach of the page's policy, or a request elsewhere."""
    context = browser.new_context(base_url=site.url, viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []

    def on_message(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def on_request(request):
        if not request.url.startswith((site.url, "blob:", "data:")):
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", on_message)
    page.on("request", on_request)
    page.on("dialog", lambda dialog: dialog.accept())
    # Listening from the start, as a key press can be quicker than Playwright is to subscribe.
    page.on("filechooser", lambda _: None)
    yield page
    context.close()
    assert not faults
