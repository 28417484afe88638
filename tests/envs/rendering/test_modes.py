import os
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import render_test

import support
from cardzoo import envs
from cardzoo.envs.rendering.positions import current_position, positions

DEAL = {"dealer": 1, "hands": [["7H", "8S"], ["KD", "2C"]], "stock": ["9H", "AS"]}


def two_card_game(mode):
    env = envs.make("crazy_eights", players=2, hand_size=2, render_mode=mode)
    env.reset(seed=0, options={"deal": DEAL})
    return env


def run_python(code, **environment):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "XDG_RUNTIME_DIR")
    environment |= {name: value for name, value in os.environ.items() if name not in unset}
    return subprocess.run([sys.executable, "-P", "-c", code], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("game", support.GAMES)
def test_pettingzoos_render_test(game):
    render_test(lambda render_mode: envs.make(game, render_mode=render_mode))


def test_text_of_a_known_position():
    env = two_card_game("ansi")
    env.step("draw")
    assert env.render().splitlines() == [
        "Crazy Eights: move 1, seen by player_0",
        "> player_0: score 0, to move",
        "      hand (3): 7H AS 8S",
        "  player_1: score 0",
        "      hand (2): ## ##",
        "  stock (46): ##   pile (1): 9H   suit: hearts",
        "player_0 drew AS.",
    ]


def test_choosing_whose_eyes():
    env = two_card_game("ansi")
    env.step("draw")
    env.step("7H")
    assert env.render() == env.render(1) == env.render("player_1")
    assert "KD" in env.render() and "8S" not in env.render()
    assert "8S" in env.render(0) and "KD" not in env.render(0)
    env.viewer = "all"
    assert "8S" in env.render() and "KD" in env.render()
    assert "KD" not in env.render(0)
    with pytest.raises(ValueError, match=r"Unknown viewer 'al'\. Did you mean 'all'"):
        env.render("al")


@pytest.mark.parametrize("game", support.GAMES)
def test_a_seats_picture_ignores_the_cards_that_it_cannot_see(game):
    env = envs.make(game, render_mode="rgb_array")
    env.reset(seed=3)
    copies = [env.clone() for _ in support.play_randomly(env, 3, 60)]
    open_pictures_differ = False
    for number, real in enumerate(copies[::12]):
        seat = number % real.max_num_agents
        other = real.clone()  # The same moves so far, and other cards.
        other._started.states[:] = real.sample_world(seat, seed=number)._started.states
        assert np.array_equal(real.render(seat), other.render(seat))
        real.render_mode = other.render_mode = "ansi"
        assert real.render(seat) == other.render(seat)
        open_pictures_differ |= real.render("all") != other.render("all")
    assert open_pictures_differ == (game != "pec")  # Nobody may see a hidden card of PEC!.


def test_the_last_move_does_not_give_a_drawn_card_away():
    pictures = []
    for drawn in ("AS", "3D"):
        env = two_card_game("rgb_array")
        env.reset(seed=0, options={"deal": DEAL | {"stock": ["9H", drawn]}})
        env.step("draw")
        pictures.append([env.render(0), env.render(1)])
    assert not np.array_equal(pictures[0][0], pictures[1][0])
    assert np.array_equal(pictures[0][1], pictures[1][1])


def test_the_present_of_a_long_game_is_the_last_of_its_moments():
    env = envs.make("pec", players=6, target=50)
    env.reset(seed=1)
    for _ in support.play_randomly(env, 1, 1500):
        pass
    *earlier, last = positions(env._started)
    now = current_position(env._started)
    assert now.number == len(earlier) == 1500
    assert now.moves == last.moves == tuple(env.history(seat)[-1] for seat in range(6))
    assert np.array_equal(now.before, earlier[-1].state)


def test_frames_are_fresh_and_rendering_changes_nothing():
    env = two_card_game("rgb_array")
    before = env._started.states.copy()
    first = env.render()
    first[:] = 0
    assert env.render().any()
    assert np.array_equal(env._started.states, before)


def test_a_sampled_world_renders():
    world = two_card_game(None).sample_world(0, seed=1)
    world.render_mode = "ansi"
    world.step("7H")
    assert world.render().endswith("player_0 played 7H.")


def test_endings_are_told():
    env = envs.make("belote", on_illegal="forfeit", render_mode="ansi")
    env.reset(seed=0, options={"deal": {"dealer": 0}})
    env.step("7C")
    assert env.render().endswith("player_1 forfeited. player_0 and player_2 won.\nNo legal move was made.")
    env = envs.make("belote", max_steps=1, render_mode="ansi")
    env.reset(seed=0)
    env.step("pass")
    assert env.render().endswith("No winner.\nThe game was stopped at its limit of 1 move.")


def test_rendering_too_early_or_without_a_mode():
    with pytest.raises(RuntimeError, match="call reset"):
        envs.make("pec", render_mode="ansi").render()
    with pytest.warns(UserWarning, match="without a render_mode"):
        assert two_card_game(None).render() is None


def test_the_window_shows_the_frame_until_the_user_closes_it():
    import pygame

    env, other = two_card_game("human"), two_card_game("human")
    env.step("7H")
    window = env._renderer.window._window
    twin = env.clone()
    twin.render_mode = "rgb_array"
    assert np.array_equal(pygame.surfarray.array3d(window.get_surface()).swapaxes(0, 1), twin.render())
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window))
    other.step("7H")
    env.step("draw")
    assert env._renderer.window._window is None and other._renderer.window._window is not None
    env.close()
    other.close()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
def test_a_missing_extra_or_display_says_what_to_do():
    done = run_python("""
import sys
sys.modules["PIL"] = sys.modules["pygame"] = None
from cardzoo import envs
env = envs.make("crazy_eights", render_mode="ansi")
env.reset(seed=0)
print(env.render().splitlines()[0])
for env.render_mode in ("rgb_array", "human"):
    try:
        env.render()
    except (ImportError, RuntimeError) as error:
        print(error)
    sys.modules.pop("PIL", None), sys.modules.pop("pygame", None)
""")
    text, no_extra, no_display = done.stdout.splitlines()
    assert text.startswith("Crazy Eights: move 0")
    assert 'pip install ".[render]"' in no_extra
    assert 'needs a display, and there is none. Use render_mode="rgb_array"' in no_display
