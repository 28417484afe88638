"""Checkpoints of formats 1 and 2, from 0.1.0 and 0.2.0. Such a run goes on with the method that it began with."""

import re
from contextlib import suppress
from typing import Any

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.envs.registry import stored_game

# What format 1 did where it had no hyperparameter yet.
_IN_FORMAT_1 = {"all_seats": 0.0, "magnet_coef": 0.0, "ent_decay": 0.0, "muon": False, "features": False}
_IN_FORMAT_1 |= {"move_width": 128, "critic_width": 0}
_GAMES_THAT_SHARED_WEIGHTS = ("belote-v0", "crazy_eights-v0")
_RENAMED = {"lowest_inputs": "buffer.lowest", "highest_inputs": "buffer.highest"}


def upgraded(plan: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """The plan and the arrays as format 3 has them."""
    settings = _IN_FORMAT_1 | plan["hyperparameters"]
    settings["critic_width"] = settings["critic_width"] or settings["width"] // 2
    could_share = plan["game"] in _GAMES_THAT_SHARED_WEIGHTS and not settings["features"] and not plan.get("network")
    plan = plan | {"share_weights": settings.pop("share_weights") and could_share, "hyperparameters": settings}
    plan["recipe"] = "self-play" if settings["features"] else "equilibrium" if settings["all_seats"] else "past-selves"
    with suppress(ValueError):  # A reader of the log need not know the game.
        if not heuristic_of(stored_game(plan["game"])):  # Random play stood in for it.
            plan["opponents"] = [re.sub(r"(?i)^heuristic(-v0)?$", "random", name) for name in plan["opponents"]]
    # The layers of the network on the observation were `actor.0`, `actor.2` and so on.
    names = (_RENAMED.get(name) or re.sub(r"^(\w+\.actor)(?=\.\d)", r"\1.stack", name) for name in arrays)
    return plan, dict(zip(names, arrays.values(), strict=True))
