import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from cardzoo import benchmarks, envs
from cardzoo.benchmarks.report import write_report

CHROMIUM = shutil.which("chromium")
OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
pytestmark = [
    pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="There is no chromium on the path."),
    pytest.mark.xdist_group("browser"),
]


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must install chromium."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFF_THE_NETWORK)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab, which must fetch only its own file, complain of nothing, and make no element out of a bot's text."""
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    yield page
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert complaints == []
    assert page.locator("b, i").count() == 0
    page.close()


def faces(page):
    names = page.locator("#frame use").evaluate_all("all => all.map(use => use.dataset.card)")
    return sorted(name for name in names if name in envs.GAMES["crazy_eights"].cards)


def test_the_replay_page(cardzoo, folder, page):
    record = next(benchmarks.load_records(folder))
    cardzoo("replay", folder, "--out", "game.html")
    page.goto(Path("game.html").resolve().as_uri())
    length = len(record["moves"])

    def assert_shows(moves, seats):
        env = envs.replay(record, moves)
        assert page.inner_text("#position") == f"{moves} / {length}"
        held = [card for seat in seats for card in env.view(seat)["hand"]]
        assert faces(page) == sorted([env.view(0)["top"], *held])

    assert page.inner_text("h1") == page.title() == "Crazy Eights: random v <b>x</b>, deal 0"
    assert "<b>x</b>" in page.locator("#frame text").all_text_contents()
    assert page.locator("#moves li").count() == length + 1
    assert_shows(0, [0, 1])
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert_shows(2, [0, 1])
    page.select_option("#viewer", label="<b>x</b>")
    assert_shows(2, [1])
    page.locator("#slider").fill("6")
    page.locator("#slider").press("ArrowRight")
    assert_shows(7, [1])
    page.locator("#moves li").nth(4).click()
    page.click("#forward")
    assert_shows(5, [1])
    assert page.inner_text("#moves [aria-current]") in page.locator("#frame text").all_text_contents()
    page.locator("#slider").fill(str(length - 1))
    page.click("#play")
    page.locator("#moves [aria-current]", has_text="won.").wait_for()


def test_the_report(folder, page, tmp_path):
    write_report(folder, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    (game,) = benchmarks.load_results(folder).games
    assert page.locator(".standings td.name").all_inner_texts() == [each.agent for each in game.standings]
    assert "<b>x</b>" in page.inner_text(".pairs")
    assert f"forfeited {game.forfeits[0].count} games (crash)" in page.inner_text(".forfeit")
    assert "RuntimeError: </script><i>oops</i>\\x1b[2J" in page.inner_text(".forfeit + pre")
    assert page.locator("figure img").evaluate_all("all => all.map(img => img.naturalWidth > 200)") == [True, True]
    for kind, start in (("PDF", b"%PDF"), ("SVG", b"<?xml")):
        with page.expect_download() as saving:
            page.get_by_role("link", name=kind).first.click()
        assert saving.value.suggested_filename == f"crazy_eights-ratings.{kind.lower()}"
        assert saving.value.path().read_bytes().startswith(start)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#position").startswith("1 / ")
    assert "<b>x</b>" in page.locator("#frame text").all_text_contents()
    page.select_option("#game", index=2)
    page.locator("#slider").press("End")
    assert "$\\crash$</script> forfeited." in page.inner_text("#moves [aria-current]")
