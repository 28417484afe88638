"""Saved replays and reports, opened from disk in real browsers."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import support
from cardzoo import benchmarks, envs
from cardzoo.benchmarks.report import charts, write_report
from cardzoo.envs.replays import Replay
from helpers.belote_hands import HAND_SWEPT_WITH_BELOTE, played
from helpers.browsers import PHONE, SMALL_PHONE, assert_fits, faces, hidden_parts, places, tab

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser, tmp_path):
    """It may fetch nothing but the test's own files."""
    with tab(browser, tmp_path.as_uri()) as page:
        yield page


@pytest.fixture
def without_charts(monkeypatch):
    monkeypatch.setattr(charts, "charts_of", lambda game: {})


def saved(record, folder, seat=None):
    replay = Replay(record)
    replay.save(folder / "game.html", seat, 0, replay.length, 1)
    return (folder / "game.html").as_uri()


def reported(folder, into):
    write_report(folder, into / "report.html")
    return (into / "report.html").as_uri()


def slide_to(page, place):
    page.locator("#slider").evaluate("(slider, to) => { slider.value = to; slider.oninput(); }", place)


def test_the_replay_page(cardzoo, folder, page):
    record = next(benchmarks.load_records(folder))
    cardzoo("replay", folder, "--out", "game.html")
    page.goto(Path("game.html").resolve().as_uri())
    length = len(record["moves"])

    def assert_shows(moves, seats):
        env = envs.replay(record, moves)
        expect(page.locator("#position")).to_have_text(f"{moves} / {length}")
        held = [card for seat in seats for card in env.view(seat)["hand"]]
        assert sorted(set(faces(page)) & set(envs.GAMES["crazy_eights"].cards)) == sorted([env.view(0)["top"], *held])

    assert_shows(0, [0, 1])
    assert page.inner_text("h1") == page.title() == "Crazy Eights: random v <b>x</b>, deal 0"
    assert "<b>x</b>" in page.locator(".felt .name").all_text_contents()
    assert page.locator(".moves li").count() == length + 1
    for key in ("ArrowLeft", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert_shows(2, [0, 1])
    page.select_option("#viewer", label="<b>x</b>")
    assert_shows(2, [1])
    slide_to(page, 6)
    page.locator("#slider").press("ArrowRight")
    assert_shows(7, [1])
    page.locator(".moves li").nth(4).click()
    page.click("#forward")
    assert_shows(5, [1])
    assert page.inner_text(".caption") in page.inner_text(".moves [aria-current]")
    slide_to(page, length - 1)
    page.click("#play")
    page.locator(".moves [aria-current]", has_text="won.").wait_for()


def test_the_report(browser, folder, page, tmp_path):
    page.goto(reported(folder, tmp_path))
    (game,) = benchmarks.load_results(folder).games
    assert page.locator(".standings td.name").all_inner_texts() == [each.agent for each in game.standings]
    assert "<b>x</b>" in page.inner_text(".pairs") and page.inner_text(".strongest").startswith("<b>x</b> ")
    assert f"forfeited {game.forfeits[0].count} games (crash)" in page.inner_text(".forfeit")
    assert "RuntimeError: </script><i>oops</i>\\x1b[2J" in page.inner_text(".forfeit + pre")
    assert page.locator("figure img").evaluate_all("all => all.map(img => img.naturalWidth > 200)") == [True, True]
    for kind, start in (("PDF", b"%PDF"), ("SVG", b"<?xml")) if browser.browser_type.name == "chromium" else ():
        with page.expect_download() as saving:
            page.get_by_role("link", name=kind).first.click()
        assert saving.value.suggested_filename == f"crazy_eights-ratings.{kind.lower()}"
        assert saving.value.path().read_bytes().startswith(start)
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#position").startswith("1 / ")
    assert "<b>x</b>" in page.locator(".felt .name").all_text_contents()
    page.select_option("#game", index=2)
    page.locator("#slider").press("End")
    expect(page.locator(".moves [aria-current]")).to_contain_text("$\\crash$</script> forfeited.")


def test_the_end_of_a_hand_has_a_frame_that_explains_the_score(page, tmp_path):
    record = played(HAND_SWEPT_WITH_BELOTE, target=2000).env.record()
    page.goto(f"{saved(record, tmp_path)}#?move={len(record['moves']) - 1}")
    page.click("#forward")
    assert faces(page, ".trick") == sorted(HAND_SWEPT_WITH_BELOTE[-1].split()) and faces(page, ".seat") == []
    summary = " ".join(page.inner_text(".summary").split())
    assert all(
        part in summary for part in ("player_0 and player_2", "for one player winning every trick", "+20 for Belote")
    )
    page.reload()
    expect(page.locator(".summary")).to_contain_text("End of the hand")
    page.click("#forward")
    assert len(faces(page, ".seat")) == 20 and page.inner_text(".caption") == "A new hand is dealt."


def test_a_seats_eyes_show_no_card_before_it_is_seen(page, tmp_path):
    record = played(HAND_SWEPT_WITH_BELOTE, target=0).env.record()
    page.goto(saved(record, tmp_path, seat=1))
    for number in (0, 12):
        slide_to(page, number)
        env = envs.replay(record, number)
        known = {*env.view(1)["hand"], env.view(1)["turned"], *record["moves"][:number]}
        words = page.inner_text("body").translate(str.maketrans("♣♦♥♠", "CDHS"))
        named = set(re.findall(r"\b(?:10|[7-9JQKA])[CDHS]\b", words))
        assert {*named, *faces(page)} - {"hearts"} <= known and (named or not number)


@pytest.mark.parametrize("theme", ["light", pytest.param("dark", marks=pytest.mark.slow)])
def test_a_phone_gets_a_layout_of_its_own_and_either_theme(browser, tmp_path, theme):
    record = played(HAND_SWEPT_WITH_BELOTE).env.record()
    if (browser.browser_type.name, theme) == ("firefox", "dark"):
        pytest.skip("Playwright cannot choose the theme of a system's own Firefox.")
    with tab(browser, tmp_path.as_uri(), viewport=PHONE["viewport"], color_scheme=theme) as page:
        page.goto(f"{saved(record, tmp_path)}#?move=8")
        back, forward, table = (page.locator(each).bounding_box() for each in ("#back", "#forward", ".table"))
        assert back["y"] == forward["y"] and back["height"] >= 44 and back["y"] + back["height"] <= 720
        assert table["height"] > 560 and page.locator(".felt .name").first.bounding_box()["height"] >= 16
        assert_fits(page)
        red = page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")
        assert red < 40 if theme == "dark" else red > 215


class Erratic:
    def act(self, turn):
        luck = turn.rng.integers(30)
        if luck == 0:
            raise KeyError(" or ".join(turn.view["hand"]) * (1 + len(turn.history)))  # One bug, in ever other words.
        if luck == 1:
            return 1 / 0
        return "pass" if luck == 2 and turn.view["stock"] else turn.legal_actions[0]


def test_each_error_is_counted_and_leads_to_its_position(page, tmp_path, without_charts):
    benchmarks.tournament("crazy_eights", {"bad": Erratic(), "fair": "random"}, deals=15, seed=1, out=tmp_path / "run")
    lost = [record for record in benchmarks.load_records(tmp_path / "run") if "forfeit" in record]
    page.goto(reported(tmp_path / "run", tmp_path))
    assert page.locator(".forfeit").count() == 3
    for error in ("KeyError", "ZeroDivisionError", "illegal"):
        records = [each for each in lost if error in each["notes"]["error"] + each["notes"]["cause"]]
        seat, moves = int(records[0]["forfeit"][-1]), len(records[0]["moves"])
        entry = page.locator(".forfeit", has_text=f"deal {records[0]['deal_number']} against fair, in seat {seat} at")
        assert f"forfeited {len(records)} game" in entry.inner_text()
        entry.get_by_role("link").click()
        expect(page.locator(".summary .reason")).to_contain_text("Tried: pass." if error == "illegal" else error)
        assert f"at move {moves}" in entry.inner_text() and page.inner_text("#position") == f"{moves} / {moves}"
        assert faces(page, f"[data-seat='{seat}']") == sorted(envs.replay(records[0]).view(seat)["hand"])
        # The bot at fault holds two of the four seats, and wins in neither.
        assert page.get_attribute("[data-status=forfeited]", "data-seat") == str(seat)
        winners = page.locator("[data-status=winner] .name").all_inner_texts()
        assert [name.split()[0] for name in winners] == ["fair", "fair"]


def test_the_game_the_eyes_and_the_move_live_in_the_address(folder, page, tmp_path, without_charts):
    (tmp_path / "other.html").write_text("<link rel='icon' href='data:,'>Elsewhere")
    page.goto(reported(folder, tmp_path))
    page.select_option("#game", index=1)
    page.select_option("#viewer", "1")
    for _ in range(3):
        page.click("#forward")
    page.get_by_role("link", name="Reproduce").click()
    shown = faces(page)
    assert page.url.endswith("#?game=1&eyes=1&move=3") and faces(page, "[data-seat='0']") == []
    page.goto((tmp_path / "other.html").as_uri())
    for come_back in (lambda: page.evaluate("history.back()"), page.reload):
        come_back()
        expect(page.locator("#position")).to_contain_text("3 / ")
        assert (page.input_value("#game"), page.input_value("#viewer"), faces(page)) == ("1", "1", shown)


@pytest.mark.slow
def test_a_long_game_is_whole_in_a_report(page, tmp_path, without_charts):
    options = {"players": 2, "reshuffle": True, "max_steps": 600}

    class Hoarder:
        def act(self, turn):
            return turn.legal_actions[-1]

    entrants = {"a": Hoarder(), "b": Hoarder()}
    benchmarks.tournament("crazy_eights", entrants, deals=1, seed=1, options=options, out=tmp_path / "run")
    record = next(benchmarks.load_records(tmp_path / "run"))
    page.goto(reported(tmp_path / "run", tmp_path))
    expect(page.locator("#position")).to_have_text("0 / 600")
    assert faces(page, "[data-seat='0']") == sorted(envs.replay(record, 0).view(0)["hand"])
    page.locator("#slider").press("End")
    expect(page.locator(".summary")).to_contain_text("its limit of 600 moves")
    assert support.is_over(envs.replay(record))


def test_the_arrow_keys_step_after_a_menu_is_used(page, tmp_path):
    page.goto(saved(played(HAND_SWEPT_WITH_BELOTE, target=0).env.record(), tmp_path))
    page.select_option("#viewer", "1")
    for key, move in (("ArrowRight", 1), ("ArrowDown", 2), ("ArrowUp", 1), ("ArrowLeft", 0)):
        page.focus("#viewer")
        page.keyboard.press(key)
        expect(page.locator("#position")).to_contain_text(f"{move} / ")
        assert page.input_value("#viewer") == "1" and faces(page, "[data-seat='2']") == []


def test_on_a_phone_next_stays_under_the_thumb_and_the_move_is_told_above_it(browser, tmp_path):
    env = envs.make("three_up_three_down", players=6)
    env.reset(seed=1)
    for _ in support.play_randomly(env, 1, 80):
        pass
    with tab(browser, tmp_path.as_uri(), viewport=SMALL_PHONE["viewport"]) as page:
        page.goto(saved(env.record(), tmp_path, seat=0))
        page.wait_for_selector("#forward")
        first = places(page, "#forward, .table, .near, .centre")
        for place in range(0, 80, 10):
            slide_to(page, place)
            assert places(page, "#forward, .table, .near, .centre") == first
            assert hidden_parts(page, ".caption, #forward, .near .card, .centre .card") == []
        caption, bar = places(page, ".caption, .bar")
        assert caption["bottom"] <= bar["top"]
