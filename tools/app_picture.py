"""Remakes the README's picture of the browser app: `make pictures`. It needs Chromium."""

import tempfile
from pathlib import Path

from cardzoo import benchmarks
from helpers.browsers import launched, tab
from helpers.web import served

PICTURE = Path(__file__).parent.parent / "docs/pictures/app.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        benchmarks.tournament(
            "belote", ["heuristic", "ppo"], deals=1, seed=3, options={"target": 0}, out=folder / "cup"
        )
        with served(folder / "kept", folder / "cup") as address, launched() as browser, tab(browser, address) as page:
            page.goto(f"{address}/#/browse")
            page.locator(".seating").first.click()
            page.locator(".costliest button").first.wait_for()
            page.get_by_text("Search has been through").wait_for(state="detached")
            page.locator(".costliest button").first.click()
            page.locator(".verdict").wait_for()
            page.locator(".values tbody td:last-child", has_text="%").first.wait_for()
            page.screenshot(path=PICTURE)
