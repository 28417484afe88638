"""Two independent searches for a leak: one redraws the hidden cards, and the other trusts no sampler."""

import pickle
import random
from collections.abc import Sequence
from typing import Any

from cardzoo.agents.players.base import Bot
from cardzoo.benchmarks.conformance.features import features_by_segment
from cardzoo.benchmarks.conformance.playing import (
    heuristic_move,
    is_over,
    legal_names,
    noting_position,
    play_randomly,
    random_deal,
    require,
    started,
    swap_two_cards,
)
from cardzoo.envs import CardEnv, GameError
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.variant import Variant

# What to mend when a part of what a seat has depends on a hidden card.
_CULPRITS = {
    "observation": "`observe` reads something hidden",
    "mask": "`legal` reads something hidden",
    "view": "`view` reads something hidden",
    "sampled world": "`resample` leaves something hidden in place, or reads it",
    "information state": "`shown_at_deal` lists something hidden",
    "feature vector": "`write_features` reads something hidden",
    "heuristic's move": "`heuristic` reads something hidden",
}


def seen_by(env: CardEnv, seat: int) -> dict[str, Any]:
    player = env.possible_agents[seat]
    observation = env.observe(player)
    seen = {
        "observation": observation["observation"].tolist(),
        "mask": observation["action_mask"].tolist(),
        "view": env.view(player),
        "info": env.infos[player],
        "ending": (env.terminations[player], env.truncations[player]),
        # Every byte, since bots are handed such a state.
        "sampled world": engine_of(env.sample_world(player, seed=5)).states.tobytes(),
        "information state": env.information_state(player),
    }
    if player == env.agent_selection and not is_over(env):
        if engine_of(env).game.features.declared:
            seen["feature vector"] = features_by_segment(env)
        seen["heuristic's move"] = heuristic_move(env, 1)  # Playouts run it with nothing redrawn.
    return seen


def handed_to_mover(env: CardEnv, bots: Sequence[Bot] = ()) -> dict[str, Any]:
    turn = env.turn()
    return {"turn": pickle.dumps(turn), "text": turn.text(), "bots' moves": [bot.act(turn) for bot in bots]}


def search_by_redrawing(variant: Variant, seed: int, bots: Sequence[Bot] = (), positions: int = 25) -> int:
    """Redraw what a seat cannot know: all that the seat and its bots make of the game stays the same."""
    env, rng = started(variant, seed), random.Random(seed)
    with noting_position(env):
        copies = [env.clone() for _ in play_randomly(env, seed, 600)]
    chosen = [copies[0], *rng.sample(copies, min(positions, len(copies))), copies[-1]]
    for real in chosen:
        for seat in range(variant.players):
            world_seed = rng.randrange(10**6)
            with noting_position(real, f", and compare it with its .sample_world({seat}, seed={world_seed})"):
                _compare_with_world(real, real.sample_world(seat, seed=world_seed), seat, bots)
    return len(chosen) * variant.players


def _compare_with_world(real: CardEnv, world: CardEnv, seat: int, bots: Sequence[Bot]) -> None:
    words = f"`resample` redraws what player_{seat} cannot know", "`resample` changes something that the seat knows"
    _require_same(real, seen_by(real, seat), seen_by(world, seat), *words)
    if real.agent_selection == real.possible_agents[seat] and not is_over(real):
        twin = real.clone()
        engine_of(twin).states[:] = engine_of(world).states  # The same history and chance, with other cards.
        _require_same(real, handed_to_mover(real, bots), handed_to_mover(twin, bots), *words)


def search_by_twin_deals(variant: Variant, seed: int, moves: int = 150) -> int:
    """Play the same moves on two deals that differ in two cards that a seat has not seen."""
    rng = random.Random(seed)
    seat, deal = rng.randrange(variant.players), random_deal(variant, rng)
    env = started(variant, seed, deal=deal)
    sees_hand = "hands" in deal and bool(env.view(seat)["hand"])
    other_deal, swapped = swap_two_cards(deal, seat if sees_hand else None, rng)
    twin = started(variant, seed, deal=other_deal)
    views: list[dict[str, Any]] = [each.view(seat) | ({"hand": []} if sees_hand else {}) for each in (env, twin)]
    if not swapped or _deal_showed(swapped, *views):
        return 0
    with noting_position(env, f", and the same with this deal: {other_deal!r}"):
        for compared in range(1, moves + 1):
            _compare_twins(env, twin, seat, swapped)
            shared = sorted(set(legal_names(env)) & set(legal_names(twin)))
            if not shared:
                return compared
            shuffles, move = engine_of(env).field("shuffles").item(), rng.choice(shared)
            env.step(move)
            twin.step(move)
            if env.history(seat) != twin.history(seat):
                require(env.history(seat)[-1].shown != twin.history(seat)[-1].shown, "The history's movers leak.")
                if not is_over(env) and engine_of(env).field("shuffles").item() == shuffles:
                    _check_remembered(env, twin, seat)
                return compared
    return moves


def _compare_twins(env: CardEnv, twin: CardEnv, seat: int, swapped: set[str]) -> None:
    player = env.possible_agents[seat]
    one, other = (seen_by(each, seat) | {"reward": each.rewards[player]} for each in (env, twin))
    if all(each.agent_selection == player and not is_over(each) for each in (env, twin)):
        one, other = one | handed_to_mover(env), other | handed_to_mover(twin)
    change = f"{' and '.join(sorted(swapped))}, which {player} has not been shown, change places"
    otherwise = "`reset` or `apply` lets it into a public field, or `shown` leaves out a card that the seat does see"
    _require_same(env, one, other, change, otherwise)


def _check_remembered(env: CardEnv, twin: CardEnv, seat: int) -> None:
    """A seat that was shown different cards in the twins knows different things, until the next shuffle."""
    shown, instead = (each.history(seat)[-1].shown for each in (env, twin))
    one, other = seen_by(env, seat), seen_by(twin, seat)
    require(
        sorted(shown) == sorted(instead) or any(one[part] != other[part] for part in ("view", "sampled world")),
        f"The history leaks: `shown` tells player_{seat} of {' '.join(shown or instead)}, which neither its view nor "
        "its sampled worlds keep. If the seat does not see that, mend `shown`. If it does, mend `resample`.",
    )


def _deal_showed(cards: set[str], view: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether the deal itself turned one of the cards up. If the view only leaks it, redrawing finds that."""
    return any(cards & names_in([view[key], other.get(key)]) for key in view if view[key] != other.get(key))


def names_in(data: Any) -> set[str]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return set().union(*map(names_in, data))
    return {data} if isinstance(data, str) else set()


def _require_same(env: CardEnv, one: dict[str, Any], other: dict[str, Any], change: str, otherwise: str) -> None:
    for part in one:
        if one[part] != other.get(part):
            causes = f"Either {_CULPRITS[part]}, or {otherwise}" if part in _CULPRITS else f"It seems that {otherwise}"
            detail = _difference(env, part, one[part], other.get(part))
            raise GameError(f"The {part} leaks: {detail} changes when {change}. {causes}.")


def _difference(env: CardEnv, part: str, one: Any, other: Any) -> str:
    """Where two values of a part differ, by the name that the game's author gave."""
    game = engine_of(env).game
    if part == "observation":
        return next(f"its segment {name!r}" for name, at in game.observation.items() if one[at] != other[at])
    if part == "feature vector" and other:
        return next(segment for segment in one if one[segment] != other[segment])
    if part == "mask":
        return next(f"the move {name!r}" for at, name in enumerate(game.actions) if one[at] != other[at])
    if part == "view":
        return next(f"its key {key!r}" for key in one | other if one.get(key) != other.get(key))
    if part == "sampled world":
        for name, (kind, start, *_) in (game.state.fields or {}).items():
            if one[start : start + kind.itemsize] != other[start : start + kind.itemsize]:
                return f"the field {name!r} of its state"
    return "it"
