"""Every game at its largest table, in its most crowded positions. Tests and tools/screens.py look at them."""

import random

import support
from cardzoo import envs
from cardzoo.envs.registry import all_games
from helpers.browsers import LAPTOP, PHONE, SMALL_PHONE
from helpers.web import keep_game

SCREENS = (SMALL_PHONE, PHONE, LAPTOP)
GAMES = [game.id for game in all_games() if envs.GAMES[game.name] is game and game.built_in]
# What a move needs: your cards, the middle, whatever can be clicked, the prompt, and the words for the last move.
NEEDED = ".near .card, .centre .card, .board, .notes span, .legal:not(.marker), .message, .move-buttons > *, .caption"


def crowded_positions(game):
    """By name, the position and the seat of: a first turn, the largest hand, the most moves, a late turn and an end."""
    env, rng, turns = envs.make(game, players=envs.GAMES[game].players[-1]), random.Random(1), []
    env.reset(seed=1)
    while not support.is_over(env):
        turn, legal = env.turn(), support.legal_names(env)
        turns.append({"number": len(turns), "seat": turn.seat, "hand": len(turn.view["hand"]), "moves": len(legal)})
        env.step(rng.choice(legal))
    picked = {"first": turns[0], "late": turns[-min(3, len(turns))]}
    picked |= {f"most {part}": max(turns, key=lambda turn: turn[part]) for part in ("hand", "moves")}
    positions = {name: (envs.replay(env.record(), turn["number"]), turn["seat"]) for name, turn in picked.items()}
    return positions | {"end": (env, 0)}


def show_each(page, address, keep, game):
    """Open each position in the app on each screen. Yields their names."""
    for number, (name, (env, seat)) in enumerate(crowded_positions(game).items()):
        ending = {"ending": "finished", "result": "The game is over."} if name == "end" else {}
        path = keep_game(keep, env, seat, "heuristic", f"{GAMES.index(game):06x}{number:06x}", **ending)
        page.evaluate("document.querySelector('.message')?.remove()")  # That of the position before.
        page.goto(f"{address}/#{path.replace('games', 'play')}")
        page.wait_for_selector(".message[data-kind=turn]")
        for screen in SCREENS:
            page.set_viewport_size(screen["viewport"])
            page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
            yield name, "{width}x{height}".format(**screen["viewport"])
