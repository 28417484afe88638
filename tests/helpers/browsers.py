"""Real browsers, kept off the network, and what tests ask of the pages in them."""

from contextlib import contextmanager

import pytest

from helpers.systems import needed_program

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True}
SMALL_PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}
BROWSERS = ["chromium", pytest.param("firefox", marks=pytest.mark.slow)]

_CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FIREFOX_SETTINGS = {
    "browser.sessionhistory.max_total_viewers": 0,  # Playwright waits for ever for a page that Back takes from memory.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@contextmanager
def launched(name="chromium"):
    """The system's own browser, since Playwright's downloads are not to be had everywhere."""
    from playwright.sync_api import sync_playwright

    path = needed_program(name, f"{name}-esr")
    with sync_playwright() as playwright:
        if name == "chromium":
            browser = playwright.chromium.launch(executable_path=path, args=_CHROMIUM_FLAGS)
        else:
            settings = {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_SETTINGS}
            browser = playwright.firefox.launch(executable_path=path, **settings)
        yield browser
        browser.close()


@contextmanager
def tab(browser, origin, **screen):
    """A page that must fetch only from `origin`, raise nothing, and make no element out of a bot's text."""
    page, requests, complaints = browser.new_page(**(screen or LAPTOP), reduced_motion="reduce"), [], []
    page.set_default_timeout(120_000)  # A game may have to compile first.
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    try:
        yield page
        assert [url for url in requests if not url.startswith((origin, "data:"))] == [], requests
        assert [text for text in complaints if not text.startswith("Failed to load resource")] == [], complaints
        assert page.locator("b, i").count() == 0
    finally:
        page.close()


def faces(page, within=".felt"):
    """The names of the cards that lie face up."""
    return sorted(page.locator(f"{within} [data-card]").evaluate_all("all => all.map(each => each.dataset.card)"))


def assert_fits(page):
    """Nothing sticks out at the side, and every word can be read."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    sizes = page.locator("main :not(svg *)").evaluate_all(
        """all => all.filter(each => [...each.childNodes].some(node => node.nodeType === Node.TEXT_NODE))
                     .map(each => parseFloat(getComputedStyle(each).fontSize))"""
    )
    assert min(sizes) >= 11


def hidden_parts(page, selector):
    """The elements that are off the screen, outside their part of the table, or in a part that has to be scrolled."""
    return page.locator(selector).evaluate_all(
        """all => all.filter(each => {
            const part = each.closest(".seat, .centre, .caption, .bar");
            const [box, room] = [each, part].map(element => element.getBoundingClientRect());
            const raised = each.matches(".legal, .chosen, .legal *") ? 16 : 1;
            const isCut = each.matches(".message, button") && each.scrollHeight > box.height + 2;
            return part.matches(".crowded") || !box.width || isCut
                || box.left < Math.max(room.left, 0) - 1 || box.right > Math.min(room.right, innerWidth) + 1
                || box.top < Math.max(room.top, 0) - raised || box.bottom > Math.min(room.bottom, innerHeight) + 1;
        }).map(each => `${each.className} in ${each.closest("[data-seat]")?.dataset.seat ?? "the bar"}`)"""
    )


def places(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.getBoundingClientRect().toJSON())")
