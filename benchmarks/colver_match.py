"""Belote's card play against a bot that we did not write: `python -m cardzoo.benchmarks.colver_match`.

It needs the `peers` extra. docs/search.md says how colver is handicapped here.
"""

import time
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import typer

from cardzoo import agents
from cardzoo.agents.players.base import HeuristicAgent
from cardzoo.benchmarks.tournaments.run import tournament
from cardzoo.envs import Turn
from cardzoo.envs.games.belote.tricks import CARDS, SUITS
from cardzoo.envs.util.extras import import_extra

OPTIONS = {"rules": "french", "target": 0, "reward": "points"}
# By default isdd would ask a server for its worlds. With no time limit, it solves exactly this many.
_SPEC = """
[bid]
strategy = "heuristic"
[play]
method = "{method}"
time_ms = 0
determinizations = {worlds}
[worlds]
source = "uniform"
"""
_FAIR_METHODS = ("isdd", "rule")  # Its others read all four hands, or need models.
_SUITS_REVERSED = 24  # A card's number there is ours xor this.
_PASS, _BID_80 = 0, 1  # The second is in its first suit.


class Colver:
    """One of colver's card players. It is shown a world sampled from the turn, so it cannot see a hidden card."""

    def __init__(self, method: str = "isdd", worlds: int = 20) -> None:
        if method not in _FAIR_METHODS:
            raise ValueError(f"The method must be {' or '.join(_FAIR_METHODS)}, not {method!r:.60}.")
        self._colver, self._spec = import_extra("colver", "peers"), _SPEC.format(method=method, worlds=int(worlds))
        self.seconds = 0.0  # In its own code for deciding.
        self.overruled = 0  # It may discard where we must undertrump. The heuristic then plays.

    def act(self, turn: Turn) -> int:
        view, world = turn.view, turn.sample_world()
        hands = [[_card(name) for name in world.view(seat)["hand"] + view["played"][seat]] for seat in range(4)]
        env = self._colver.Env.deal_with_hands(view["dealer"], hands)
        bot = self._colver.Agent(self._spec, turn.seat, int(turn.rng.integers(2**32)))
        bot.init_deal(env)
        passes, bid = (view["taker"] - view["dealer"] - 1) % 4, _BID_80 + 3 - SUITS.index(view["trump"])
        cards = [_card(move.action) for move in turn.history if move.action in CARDS]
        for action in [*[_PASS] * passes, bid, *[_PASS] * 3, *cards]:
            bot.observe(env, action)
            env.step(action)
        started = time.process_time()
        card = bot.action(env) ^ _SUITS_REVERSED
        self.seconds += time.process_time() - started
        if card in turn.legal_actions:
            return card
        self.overruled += 1
        return HeuristicAgent().act(turn)


def _card(name: str) -> int:
    return CARDS.index(name) ^ _SUITS_REVERSED


@dataclass
class LastTricks:
    """The heuristic bids and plays until so many tricks are left, and then the bot does."""

    bot: Any
    tricks: int
    decisions: int = 0  # The bot's, each with a choice.
    seconds: float = 0.0

    def act(self, turn: Turn) -> int:
        if turn.view["taker"] is None or len(turn.view["hand"]) > self.tricks or len(turn.legal_actions) == 1:
            return HeuristicAgent().act(turn)
        started = time.process_time()
        action = self.bot.act(turn)
        self.decisions, self.seconds = self.decisions + 1, self.seconds + time.process_time() - started
        return action


def play(agent: str, *, tricks: int, deals: int, seed: int, method: str = "isdd", worlds: int = 20) -> dict[str, Any]:
    """The agent's lead in points a hand with its 95% interval, and each side's milliseconds for a decision."""
    bot = agents.make(agent)
    warm_up = {"ours": LastTricks(bot, tricks), "heuristic": "heuristic"}
    tournament("belote", warm_up, deals=2, seed=seed + 1, options=OPTIONS)  # Compiling is not timed.
    ours, theirs = LastTricks(bot, tricks), LastTricks(Colver(method, worlds), tricks)
    results = tournament("belote", {"ours": ours, "colver": theirs}, deals=deals, seed=seed, options=OPTIONS)
    pair = results.games[0].pairs[0]
    if pair.forfeits_a or pair.forfeits_b:
        raise RuntimeError(f"A bot failed, so there is no fair figure: {results.games[0].errors[0]}")
    return {
        "lead": pair.margin,
        "low": pair.margin_low,
        "high": pair.margin_high,
        "ms": 1000 * ours.seconds / max(ours.decisions, 1),
        "colver_ms": 1000 * theirs.bot.seconds / max(theirs.decisions, 1),
        "colver_decisions": theirs.decisions,
        "overruled": theirs.bot.overruled,
    }


def main(
    agent: Annotated[str, typer.Option("--agent", "-a", metavar="SPEC")] = "search",
    tricks: Annotated[int, typer.Option(min=1, max=8, help="The last tricks, which the two sides play.")] = 6,
    deals: Annotated[int, typer.Option(min=1, help="Each is played in both seatings.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    method: Annotated[str, typer.Option(help="colver's: isdd or rule.")] = "isdd",
    worlds: Annotated[int, typer.Option(min=1, max=10_000, help="That isdd solves for a decision.")] = 20,
) -> None:
    """Play single hands of French Belote for points against colver."""
    for name, figure in play(agent, tricks=tricks, deals=deals, seed=seed, method=method, worlds=worlds).items():
        print(name, figure if figure is None else np.round(figure, 2))


if __name__ == "__main__":
    typer.run(main)
