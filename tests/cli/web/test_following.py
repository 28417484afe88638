"""Following tournaments, training runs and sweeps in a real browser, while they change."""

import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

import support
from cardzoo import benchmarks
from cardzoo.agents.training.ppo import checkpoint
from cardzoo.benchmarks.sweeps.curves import read_curves
from cardzoo.benchmarks.tournaments.folder import LAYOUT
from cardzoo.envs.util.run_folder import open_run
from helpers.browsers import PHONE, assert_fits, tab
from helpers.web import served

SAMPLES = support.ROOT / "tests/samples"
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    with served(tmp_path_factory.mktemp("kept"), root) as address:
        yield root, address


@pytest.fixture
def root(server):
    for path in server[0].iterdir():
        shutil.rmtree(path)
    return server[0]


@pytest.fixture
def page(browser, server, root):
    with tab(browser, server[1], viewport=PHONE["viewport"]) as page:
        page.goto(f"{server[1]}/#/browse")
        page.get_by_text("holds no run").wait_for()
        yield page


def play(out, seed=1):
    entrants = {"a": "random", "b": "random", "c": "heuristic"}
    benchmarks.tournament("crazy_eights", entrants, deals=12, seed=seed, options={"players": 2}, out=out)


def test_a_running_tournament_is_followed_without_moving_the_reader(page, root, tmp_path):
    play(tmp_path / "cup")
    outcomes = (tmp_path / "cup/outcomes.jsonl").read_text()
    (tmp_path / "cup/outcomes.jsonl").write_text(outcomes.splitlines(keepends=True)[0])
    cup = shutil.move(tmp_path / "cup", root / "cup")
    with open_run(cup, LAYOUT, True):
        row = page.locator(".list-row", has_text="running")  # The list finds it by itself.
        expect(row).to_contain_text("crazy_eights-v0 · ")
        row.click()
        expect(page.locator(".progress")).to_have_text("Running24 of 72 games")
        expect(page.locator("#standings")).to_contain_text("no deal of this game has been played by every matchup")
        (link := page.locator(".seating").nth(15)).focus()
        address, top = link.get_attribute("href"), link.bounding_box()["y"]
        (cup / "outcomes.jsonl").write_text(outcomes)
        expect(page.locator("#standings")).to_contain_text("count only the 12 deals that every matchup has finished")
        expect(page.locator("#games")).to_contain_text("72 games found")
    expect(page.locator(".progress")).to_have_text("Done72 of 72 games")
    assert page.evaluate("document.activeElement.getAttribute('href')") == address
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    assert_fits(page)

    page.route("**/{losses,decision}*", lambda route: route.fulfill(status=400, json={"error": "Not needed here."}))
    page.keyboard.press("Enter")
    page.wait_for_selector(".felt")
    copied = page.url
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)

    shutil.rmtree(cup)
    play(cup, seed=2)
    page.goto(copied)
    expect(page.locator(".notice.error")).to_contain_text("This game is gone")


def test_a_training_run_shows_its_state_and_settings_under_other_runs(page, root):
    run, _ = (shutil.copytree(SAMPLES / "training-2", root / name) for name in ("first", "second"))
    config, log = checkpoint.read_run(run)
    with open_run(run, checkpoint.LAYOUT, True):
        page.reload()
        page.get_by_role("link", name="first").click()
        expect(page.locator(".progress")).to_have_text(f"Running{log[-1]['steps']:,} of {config.steps:,} steps")
    expect(page.locator(".progress")).to_contain_text("Done")
    settings = dict(row.split("\t") for row in page.locator(".run-settings tbody tr").all_inner_texts())
    assert settings["budget"] == f"{config.steps:,} steps" and settings["seed"] == str(config.seed)
    assert float(settings["learning_rate"]) == config.hyperparameters.learning_rate
    page.get_by_text("Lay other runs over").click()
    page.get_by_role("button", name="second").click()
    chart = page.locator(".chart", has_text="against heuristic")
    for _ in range(2):
        expect(chart.locator(".legend > span")).to_contain_text(["first: ", "second: "])
        assert chart.locator(".series polygon").count() == 2
        assert_fits(page)
        page.reload()


def test_a_sweep_appears_as_its_mean_curves(page, root):
    for setting in ("width-8", "width-16"):
        for seed in (1, 2):
            run = checkpoint.Checkpoint.load(SAMPLES / "training-2" / checkpoint.CHECKPOINT)
            run.config, run.log[-1]["score_vs_random"] = replace(run.config, seed=seed), seed / len(setting)
            run.save(root / "rates" / setting / f"seed-{seed}" / checkpoint.CHECKPOINT)
    page.reload()
    page.locator("section", has_text="Sweeps").get_by_role("link").click()
    last = {each.setting: each.mean for each in read_curves(root / "rates") if each.measure == "score_vs_random"}
    chart = page.locator(".chart", has_text="against random")
    expect(chart.locator(".legend > span")).to_have_text([f"{name}: {mean:.3f}" for name, mean in last.items()])
    assert chart.locator(".series polygon").count() == 2
