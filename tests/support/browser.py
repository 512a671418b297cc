"""Headless Chromium, and the board in it as a person has it."""

import contextlib
import shutil

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from support.machine import PATIENCE
from support.selection import needs

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
FRUGAL = ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU is slower than none
MARKUP = "<img src=x onerror=alert(1)><b>{}"  # with no slash, so that it can name a file
VIOLATIONS = """axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) =>
    violations.map(({id, nodes: [first]}) => [id, first.html, first.failureSummary]))"""
OVERFLOWING = """[...document.querySelectorAll("html, main, .scroll, .toolbar, dialog")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className)"""


@contextlib.contextmanager
def chromium():
    """While this is open, the thread has a running event loop and cannot start another."""
    program = shutil.which("chromium-browser") or needs("chromium")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE + FRUGAL)


class Board:
    def __init__(self, browser, **options):
        options = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"} | options
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.faults, self.requests = [], []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._notice)
        self.page.on("request", lambda request: self.requests.append(request))

    def _notice(self, message):
        # The browser also logs each refusal and lost connection, which the page deals with.
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    def open(self, link):
        self.page.goto(link)
        self.expect_connection("live")
        return self

    def expect_connection(self, state):
        expect(self.page.locator(".shell")).to_have_attribute("data-connection", state)

    def __call__(self, selector, text=None):
        return self.page.locator(selector, has_text=text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def sees(self, selector, text):
        expect(self(selector, text).first).to_be_visible()

    def answer(self, key, label):
        """Presses the key once its button is ready."""
        expect(self(".actions button", label)).to_be_enabled()
        self.press(key)

    def shows_as_text(self, *fields):
        """Each was written as `MARKUP.format(field)`."""
        for field in fields:
            self.sees("main", MARKUP.format(field))
        assert self(":is(main, dialog, .toast) :is(img, b)").count() == 0

    def flaws(self):
        """What axe finds on the page as it stands, and whatever is too wide for its place."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Axe().axe_script)
        return self.page.evaluate(VIOLATIONS) + self.page.evaluate(OVERFLOWING)

    def posted(self):
        return [each.url.partition("/api/")[2] for each in self.requests if each.method == "POST"]
