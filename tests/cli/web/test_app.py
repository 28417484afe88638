"""Playing and reviewing with `cardzoo serve`, in real browsers."""

import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import support
from cardzoo import benchmarks, envs
from helpers.belote_hands import HAND_THROWN_AWAY_79_TO_83, dealt_for, play_tricks
from helpers.browsers import LAPTOP, PHONE, assert_fits, faces, hidden_parts, places, tab
from helpers.screens import GAMES, NEEDED, show_each
from helpers.scripted import Table
from helpers.web import GAME_ID, KUHN, keep_game, served

SCREENS = {"laptop": LAPTOP, "phone": PHONE}
# The shortest game of each kind. `make test` plays it on any screen that is named here, and `make slow` on the rest.
SHORT_GAMES = {
    "Belote": ({"target": "0"}, "phone"),
    "Crazy Eights": ({"players": "3"}, None),
    "Dominoes": ({"target": "0"}, None),
    "PEC!": ({"players": "4"}, None),
    "3UP 3DOWN": ({"players": "2"}, None),
    "Kuhn poker": ({}, "laptop"),
}
# What to click, best first: so that a game gets on, and a button is used only where the table offers nothing.
NEXT_CLICK = """() => {
    const wanted = [".marker.legal", ...(document.querySelector(".chosen") ? [] : [".card.legal", ".group.legal"])];
    return [...wanted, ".move-buttons > *"].map(each => document.querySelector(each)).find(Boolean);
}"""
# A player who is never in doubt whether a click has landed need not wait for the shield against double clicks.
HASTE = """if (location.protocol === "http:") localStorage.pace ??= "instant";
    (document.adoptedStyleSheets[0] = new CSSStyleSheet()).replaceSync(".shield { display: none }");"""
SLOW_BOT = """import pathlib, time
class Bot:
    def act(self, turn):
        while not pathlib.Path(__file__).with_name("go").exists():
            time.sleep(0.05)
        return turn.legal_actions[0]
"""
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def keep(tmp_path_factory):
    return tmp_path_factory.mktemp("kept")


@pytest.fixture(scope="module")
def root(tmp_path_factory, folder):
    path = tmp_path_factory.mktemp("runs")
    shutil.copytree(folder, path / "<b>cup")
    shutil.copytree(support.ROOT / "tests/samples/training-1", path / "run")
    shutil.copy(support.ROOT / "tests/samples/policy-1.npz", path / "run/policy.npz")
    return path


@pytest.fixture(scope="module")
def address(keep, root):
    (root / "slow.py").write_text(SLOW_BOT)
    with served(
        keep, root, "--game", KUHN, "--seed", 1, "-a", f"slow={root}/slow.py:Bot", "--move-timeout", 600
    ) as address:
        yield address


@pytest.fixture
def page(browser, address, keep, request):
    for path in keep.iterdir():  # The deal of a new game depends on their number.
        path.unlink()
    screen = SCREENS[getattr(request, "param", "laptop")]
    if browser.browser_type.name == "firefox" and screen is PHONE:
        pytest.skip("Playwright cannot send taps to a system's own Firefox.")
    with tab(browser, address, **screen) as page:
        page.add_init_script(HASTE)
        yield page


def press(page, element):
    """Where a card shows even if others overlap it. The browser refuses a click that misses, or needs a scroll."""
    corner = {"position": {"x": 8, "y": 16}} if "card" in (element.get_attribute("class") or "").split() else {}
    (element.tap if page.viewport_size == PHONE["viewport"] else element.click)(**corner, scroll="none")


def start(page, address, title, options):
    page.goto(address)
    page.get_by_role("link", name=title).first.click()
    page.get_by_role("button", name="Start the game").wait_for()
    for name, value in options.items():
        field = page.locator(f"[name={name}]")
        field.select_option(value) if name == "players" else field.fill(value)
    assert_fits(page)
    page.get_by_role("button", name="Start the game").click()


def play_to_the_end(page):
    """Returns what was clicked."""
    clicked, first = [], None
    while (element := page.wait_for_function(NEXT_CLICK).as_element()).text_content() != "Review this game":
        if len(clicked) % 3 == 0:
            first = first or places(page, ".table, .near, .centre, .bar, .help")
            assert places(page, ".table, .near, .centre, .bar, .help") == first
            assert page.locator(".summary").count() or hidden_parts(page, NEEDED) == []
        clicked.append(element.get_attribute("class").split()[0].replace("primary", element.text_content()))
        press(page, element)
    return clicked


def finished(keep):
    return [record for path in keep.glob("*.jsonl") for record in envs.read_records(path)]


@pytest.mark.parametrize(
    ("title", "page"),
    [
        pytest.param(title, screen, marks=[pytest.mark.slow] * (screen != quick))
        for title, (_, quick) in SHORT_GAMES.items()
        for screen in SCREENS
    ],
    indirect=["page"],
)
def test_a_game_is_played_to_its_end_by_clicks(page, address, keep, title):
    start(page, address, title, SHORT_GAMES[title][0])
    clicked = play_to_the_end(page)
    assert title == "Kuhn poker" or {"card", "group"} & set(clicked)
    (path,) = keep.iterdir()
    assert path.suffix == ".jsonl" and '"ending": "finished"' in path.read_text()
    assert page.inner_text(".summary .heading") == page.inner_text(".message") != ""
    assert_fits(page)


@pytest.mark.slow
@pytest.mark.parametrize("title", ["Belote", "Dominoes"])
def test_a_match_waits_at_the_end_of_each_hand(page, address, keep, title):
    start(page, address, title, {})
    assert "Next hand" in play_to_the_end(page)
    assert finished(keep)[0]["notes"]["ending"] == "finished"


def test_keys_hints_rules_and_an_illegal_try(page, address, keep):
    table = Table("crazy_eights", players=2, dealer=1, hands=["2C 3C 4C 5H 9D", ""], stock="5D")
    page.goto(f"{address}/#{keep_game(keep, table.env, 0).replace('games', 'play')}")
    expect(page.locator(".card.legal")).to_have_count(2)
    press(page, page.locator("[data-card='2C']"))
    expect(page.locator(".message")).to_have_text("Play diamonds, another 5, or an eight.")
    page.keyboard.press("r")
    expect(page.locator("dialog th")).to_have_text(["Card", "Penalty"])
    expect(page.locator("dialog")).to_contain_text("2 players, hand size: 5, voluntary draw: yes")
    page.keyboard.press("Escape")
    page.click("#hint")
    expect(page.locator(".message")).to_contain_text("Hint: ")
    page.focus("#pace")
    for _ in range(2):  # Past the stock, to the first card that fits.
        page.keyboard.press("ArrowRight")
    card = page.evaluate("document.activeElement.dataset.card")
    assert page.input_value("#pace") == "instant"
    page.keyboard.press("Enter")
    expect(page.locator(".near [data-card]")).to_have_count(4)
    expect(page.locator(".message")).to_contain_text("Your turn")
    shown = faces(page)
    page.reload()
    expect(page.locator(".message")).to_contain_text("Your turn")
    assert faces(page) == shown and card in ("5H", "9D") and card not in faces(page, ".near")


@pytest.mark.slow
def test_a_thrown_endgame_is_marked_and_played_again(page, address, keep):
    tricks = HAND_THROWN_AWAY_79_TO_83
    env = play_tricks(dealt_for(tricks, target=0), tricks[:6]).env
    number = len(env.record()["moves"])
    keep_game(keep, env, 0, "heuristic")
    page.goto(f"{address}/#/play/{GAME_ID}")
    press(page, page.locator(".legal[data-card='7H']"))
    play_to_the_end(page)
    assert "You" not in page.inner_text(".message")

    page.get_by_role("link", name="Review this game").click()
    page.locator(".costliest button", has_text=f"at move {number}").click()
    expect(page.locator("#position")).to_contain_text(f"{number} / ")
    expect(page.locator(".verdict")).to_contain_text("7♥")
    expect(page.locator(".values .costly")).to_contain_text("Play 7♥ (chosen)")
    expect(page.locator(".values tbody td:last-child").first).to_contain_text("%")
    assert page.locator(".moves li", has_text="You played 7♥").locator(".badge").count() == 1
    assert page.locator(".beliefs").count() == 3

    page.get_by_role("link", name="Play on from here").click()
    page.get_by_role("button", name="Play on").click()
    press(page, page.locator(".legal[data-card='7C']"))
    play_to_the_end(page)
    assert page.inner_text(".message").startswith("You and ")
    assert sorted(record["moves"][number] for record in finished(keep)) == ["7C", "7H"]


@pytest.mark.parametrize("page", ["laptop", pytest.param("phone", marks=pytest.mark.slow)], indirect=True)
def test_from_a_tournament_to_its_games(page, address, folder):
    (game,) = benchmarks.load_results(folder).games
    page.goto(f"{address}/#/browse")
    page.get_by_role("link", name="<b>cup").click()
    expect(page.locator(".panel").first.locator("td.name")).to_have_text([each.agent for each in game.standings])
    page.select_option("[name=entrant]", "<b>x</b>")
    page.select_option("[name=ending]", "forfeit")
    lost = sum(pair.forfeits_b for pair in game.pairs if pair.a == "<b>x</b>")
    page.reload()
    expect(page.locator(".seating:not(.other)")).to_have_count(lost)
    assert_fits(page)
    page.get_by_role("button", name="See the first").click()
    expect(page.locator(".summary .reason")).to_contain_text("</script><i>oops</i>")
    page.select_option("#viewer", "1")
    page.wait_for_url("**eyes=1*")
    page.keyboard.press("ArrowLeft")
    shown = faces(page)
    page.reload()
    expect(page.locator("#viewer")).to_have_value("1")
    assert faces(page) == shown
    assert_fits(page)


def test_the_policy_of_a_training_run_plays(page, address):
    page.goto(f"{address}/#/browse")
    page.get_by_role("link", name="run").click()
    page.get_by_role("link", name="Play against it").click()
    page.get_by_role("button", name="Start the game").click()
    expect(page.locator(".message")).to_contain_text("Your turn")
    assert "run/policy.npz" in page.inner_text(".felt")


@pytest.mark.slow
def test_an_open_page_goes_on_after_the_server_restarts(browser, tmp_path):
    with tab(browser, "http://127.0.0.1:") as page:
        page.add_init_script(HASTE)
        with served(tmp_path, "--seed", 1) as address:
            start(page, address, "Crazy Eights", {})
            element = page.wait_for_function(NEXT_CLICK).as_element()
        press(page, element)
        expect(page.locator("#server")).to_contain_text("The server does not answer")
        with served(tmp_path, port=urlsplit(address).port):
            play_to_the_end(page)
            expect(page.locator("#server")).to_be_hidden()
            page.goto(f"{address}/#/new/belote")
            page.get_by_role("button", name="Start the game").wait_for()
        expect(page.locator("#server")).to_be_visible()  # Also on a page that asks for nothing.
        page.get_by_role("link", name="Play", exact=True).press("Enter")
        with served(tmp_path, port=urlsplit(address).port):
            expect(page.locator(".list-row")).to_contain_text("Review")
    assert finished(tmp_path)[0]["notes"]["ending"] == "finished"


def click_twice(page, element):
    """At one place, whatever has come to lie there."""
    box = element.bounding_box()
    click = page.touchscreen.tap if page.viewport_size == PHONE["viewport"] else page.mouse.click
    page.evaluate("document.adoptedStyleSheets = []")
    page.evaluate("() => { window.timers = []; window.setTimeout = (...timer) => timers.push(timer); }")
    click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    yield  # On a busy machine the second click could come late, so the page's clock stands still until then.
    page.evaluate("timers.filter(([, delay]) => delay <= 150).forEach(([action]) => action())")
    click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.mark.parametrize("page", ["laptop", pytest.param("phone", marks=pytest.mark.slow)], indirect=True)
def test_a_double_click_is_one_move_and_one_new_game(page, address, keep):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url.rpartition("/")[2]))
    table = Table("pec", players=2, dealer=1, hands=["4", "5"])
    page.goto(f"{address}/#{keep_game(keep, table.env, 0).replace('games', 'play')}")
    for _ in click_twice(page, page.get_by_role("button", name="Flip a card")):
        page.get_by_role("button", name="Keep the 4").wait_for()
    page.reload()
    page.get_by_role("button", name="Keep the 4").wait_for()
    assert posts == ["move"]

    page.get_by_role("button", name="Leave this game").click()
    page.get_by_role("button", name="Leave it").click()
    expect(page.locator(".shield")).to_have_count(0)
    page.get_by_role("button", name="Play again").scroll_into_view_if_needed()
    for _ in click_twice(page, page.get_by_role("button", name="Play again")):
        page.wait_for_url(lambda url: GAME_ID not in url)
    assert posts.count("games") == 1 and posts.count("move") == 1


@pytest.mark.slow
def test_a_slow_partner_is_named_and_a_reload_comes_back_by_itself(page, address, keep, root):
    (root / "go").unlink(missing_ok=True)
    env = Table("belote", dealer=0).play("take S").env
    env.step(env.legal_actions()[0])
    assert env.agent_selection == "player_1"
    agents = [None, "random", "slow", "random"]
    seats = {"seats": [each or "human" for each in agents], "app": {"format": 1, "agents": agents}}
    envs.write_records(keep / f"{GAME_ID}.playing", [env.record() | {"notes": seats}])
    with page.expect_request(lambda request: request.url.endswith("/bots")):
        page.goto(f"{address}/#/play/{GAME_ID}")
    for _ in range(2):
        expect(page.locator(".message")).to_have_text("slow to move…")
        page.reload()
    (root / "go").touch()
    expect(page.locator(".message")).to_contain_text("Your turn")


def test_a_review_shows_what_a_bot_noted_beside_its_move(page, address, keep):
    noted = {"0": {"Prompt": "You hold\n" + "<b>7D</b> " * 100, "Reply": "draw"}}
    keep_game(keep, Table("crazy_eights", players=2, dealer=0).play("draw").env, 0, ending="abandoned", moves=noted)
    page.route("**/{losses,decision}*", lambda route: route.fulfill(status=400, json={"error": "Not needed here."}))
    page.goto(f"{address}/#/review/mine/{GAME_ID}")
    expect(page.locator(".move-notes summary")).to_have_text(["Prompt", "Reply"])
    expect(page.locator(".move-notes pre:visible")).to_have_text("draw")
    page.select_option("#viewer", "0")
    expect(page.locator(".move-notes pre")).to_have_count(0)


@pytest.mark.parametrize(
    "game", [pytest.param(game, marks=[pytest.mark.slow] * (not game.startswith("three_up"))) for game in GAMES]
)
def test_all_that_a_move_needs_is_in_view_at_the_largest_table(page, address, keep, game):
    first = {}
    for position, screen in show_each(page, address, keep, game):
        assert position == "end" or hidden_parts(page, NEEDED) == [], (position, screen)
        frame = places(page, ".table, .near, .centre, .bar")
        assert first.setdefault(screen, frame) == frame, (position, screen)
        assert not re.search(r"give \d|\dx\d|None|max_steps", page.inner_text("main"))
        assert_fits(page)
