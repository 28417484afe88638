"""What a review works out about a game. Each decision is judged from its seat's turn, so from what that seat knew.

These run in a worker's process. They take the game beside its record, since unpickling it registers a user's game.
"""

import time
from collections import Counter
from typing import Any, cast

import numpy as np

from cardzoo import agents, envs
from cardzoo.agents.arena.loop import ask
from cardzoo.agents.loading import AgentSpec
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.players.search.agent import SearchAgent, believed_worlds
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.kit import Game

# A review compares hundreds of pairs of moves. At two standard errors, dozens would be marked by chance.
COSTLY_ERRORS = 4.0
LEAST_COSTLY = 0.03  # In chance to win. A smaller loss may be real, but is not worth a mark.
BELIEF_WORLDS = 400
ROLLOUTS = 2000  # More than `search` plays with, so that smaller losses stand out from the noise.
_SECONDS_AT_A_TIME = 0.5

Record = dict[str, Any]


def losses(game: Game, record: Record, first: int) -> dict[str, Any]:
    """The costly moves from one move on, for as long as it is fair to keep others waiting, and where to go on."""
    env, costly, number = envs.replay(record, first), [], first
    until = time.monotonic() + _SECONDS_AT_A_TIME
    for action in record["moves"][first:]:
        if len(env.legal_actions()) > 1:
            moves = move_values(env)
            played = next(move for move in moves if move["action"] == action)
            if played["is_costly"]:
                costly.append(played | {"number": number, "seat": env.turn().seat, "best": moves[0]["action"]})
        env.step(action)
        number += 1
        if time.monotonic() > until:
            break
    return {"costly": costly, "next": number}


def decision(game: Game, record: Record, number: int) -> dict[str, Any]:
    env = envs.replay(record, number)
    return {"seat": env.turn().seat, "moves": move_values(env), "beliefs": _beliefs(env)}


def move_values(env: envs.CardEnv) -> list[dict[str, Any]]:
    """Each legal move, best first: in chance to win or, where the game pays points, in points.

    A loss is measured against the best move in the same worlds, so its error is free of the luck of the deal.
    """
    turn, variant = env.turn(), engine_of(env).variant
    samples = _search().sample_values(turn)
    pays_wins, sides = variant.options["reward"] == "win", len(set(variant.sides))
    if pays_wins:
        samples = (samples * (sides - 1) + 1) / sides
    order = np.argsort(-samples.mean(axis=0), kind="stable")
    moves = []
    for column in order.tolist():
        value, error = _mean(samples[:, column])
        loss, loss_error = _mean(samples[:, order[0]] - samples[:, column])
        is_clear = loss > max(COSTLY_ERRORS * loss_error, 1e-9)
        moves.append(
            {"action": turn.action_names[turn.legal_actions[column]], "value": value, "error": error}
            | {"loss": loss, "loss_error": loss_error, "is_costly": is_clear and loss >= LEAST_COSTLY * pays_wins}
        )
    return moves


def _search() -> SearchAgent:
    return cast(SearchAgent, agents.make("search", rollouts=ROLLOUTS))


def _mean(samples: Any) -> tuple[float, float]:
    """With its standard error."""
    return float(samples.mean()), float(samples.std(ddof=1) / np.sqrt(len(samples)))


def _beliefs(env: envs.CardEnv) -> list[dict[str, Any]]:
    """How often each card is in each other hand, in the worlds that search samples for the mover.

    Where no hand is hidden, it is how often each move would turn up each card.
    """
    engine, mover = engine_of(env), env.turn().seat
    turns, variant = engine.turns(engine.rows), engine.variant
    worlds = engine_of(turns.sample_worlds(BELIEF_WORLDS, seed=0))
    worlds.states[:] = believed_worlds(_search(), env.turn(), BELIEF_WORLDS)
    beliefs = []
    for seat in range(variant.players):
        hands = [variant.view(state, seat).get("hand", []) for state in worlds.states] if seat != mover else []
        if any(hands):
            beliefs.append({"seat": seat, "cards": _shares(variant.game, hands)})
    for action in [] if beliefs else env.legal_actions():
        after = worlds.copy()
        after.play(after.rows, np.full(BELIEF_WORLDS, action))
        shown = [after.history(row, mover)[-1].shown for row in range(BELIEF_WORLDS)]
        if any(shown):
            beliefs.append({"action": variant.game.actions[action], "cards": _shares(variant.game, shown)})
    return beliefs


def _shares(game: Game, hands: list[Any]) -> list[tuple[str, float]]:
    counts = Counter(card for hand in hands for card in set(hand))
    return [(card, counts[card] / len(hands)) for card in game.cards if counts[card]]


def opinion(game: Game, record: Record, number: int, spec: AgentSpec) -> dict[str, Any]:
    """The agent's probabilities or, if it offers none, its move."""
    engine = engine_of(envs.replay(record, number))
    with BotPool(game) as pool:
        bot = pool.add(spec)
        if not hasattr(bot, "probabilities"):
            return {"move": game.actions[ask(bot, engine, engine.rows)[0]]}
        shares = np.asarray(bot.probabilities(engine.turns(engine.rows)), np.float64)
    if shares.shape != (1, len(game.actions)) or not (shares >= 0).all() or not np.isclose(shares.sum(), 1, atol=1e-3):
        raise ValueError(f"probabilities(turns) must give each turn {len(game.actions)} numbers that add up to 1.")
    return {
        "probabilities": {name: share for name, share in zip(game.actions, shares[0].tolist(), strict=True) if share}
    }
