"""The search agent: what users call, and how its parts meet."""

import os
from dataclasses import replace
from functools import partial
from typing import Literal, overload

import numpy as np

from cardzoo.agents.arena.bots import Bot, BuiltInAgent, reads_history
from cardzoo.agents.arena.loop import ask_turns
from cardzoo.agents.players.base import fixed_keys
from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.search import monte_carlo
from cardzoo.agents.players.search.evaluators import EvaluateBatch
from cardzoo.agents.players.search.inference import remember
from cardzoo.agents.players.search.parameters import DEFAULT, PARAMETERS
from cardzoo.agents.players.search.parts import Choices, Parts
from cardzoo.agents.players.search.playouts import Playouts
from cardzoo.agents.players.search.worlds import SampleWorlds
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Game, Words


class SearchAgent(BuiltInAgent):
    """Plays the move that does best in worlds sampled from its seat's knowledge. This is `search-v0`.

    docs/search.md explains the parameters.
    """

    PARAMETERS = PARAMETERS
    VERSION = 0

    def __init__(
        self,
        rollouts: int | None = None,
        seeds: int = 32,
        *,
        policy: Bot | None = None,
        beliefs: str | os.PathLike[str] | None = DEFAULT,
        playouts: str = DEFAULT,
        values: str | os.PathLike[str] | None = DEFAULT,
        depth: int | None = None,
        solver: bool | str = DEFAULT,
        sampler: SampleWorlds | None = None,
        evaluator: EvaluateBatch | None = None,
        opponent: Bot | None = None,
    ) -> None:
        self._choices = Choices(locals(), self.VERSION)
        given = self._choices.given
        self.rollouts: int | None = given["rollouts"]
        self.seeds: int = given["seeds"]
        has_beliefs = (
            given["beliefs"] not in ("uniform", "bidding", DEFAULT) or sampler is not None or opponent is not None
        )
        self.reads_history = self.VERSION > 0 or has_beliefs or (policy is not None and reads_history(policy))

    def check_game(self, game: Game) -> None:
        self._choices.check_game(game)

    def act_batch(self, turns: Turns) -> Words:
        if self._choices.given["opponent"] is not None:
            remember(turns)
        masks = turns.action_mask
        actions = masks.argmax(axis=1)  # Right already for a forced move, and for a game that is over.
        if len(rows := np.flatnonzero(masks.sum(axis=1) > 1)):
            actions[rows] = self._search(turns if len(rows) == len(turns) else turns[rows]).best_moves()
        return actions

    def probabilities(self, turns: Turns) -> Doubles:
        """An estimate: how often each move is played over `seeds` seeds, which depend on the seat's knowledge alone."""
        masks, due = turns.action_mask, decisions_of(turns)
        shares = masks.astype(np.float64)
        for row in np.flatnonzero(masks.sum(axis=1) > 1).tolist():
            memories = [dict(due.memories[row]) for _ in range(self.seeds)]
            again = replace(
                due.take(np.full(self.seeds, row)), keys=fixed_keys(due, row, self.seeds), memories=memories
            )
            shares[row] = np.bincount(self.act_batch(Turns(again)), minlength=masks.shape[1]) / self.seeds
        return shares

    def estimated_over(self, game: Game) -> int | None:
        return self.seeds

    @overload
    def values(self, turns: Turns, errors: Literal[False] = False) -> Doubles: ...
    @overload
    def values(self, turns: Turns, errors: Literal[True]) -> tuple[Doubles, Doubles]: ...
    def values(self, turns: Turns, errors: bool = False) -> Doubles | tuple[Doubles, Doubles]:
        """The reward that the mover can expect after each action, and with `errors` the standard errors too.

        An action that is not legal has the value -inf and the error 0.
        """
        masks, search = turns.action_mask, self._search(turns)
        means, standard_errors = np.full(masks.shape, -np.inf), np.zeros(masks.shape)
        for row in np.flatnonzero(masks.any(axis=1)).tolist():
            (samples, worlds), is_legal = search.sample_values(row), masks[row] == 1
            means[row, is_legal] = samples.mean(axis=0)
            standard_errors[row, is_legal] = monte_carlo.standard_errors(samples, worlds)
        return (means, standard_errors) if errors else means

    def sample_values(self, turn: Turn) -> Doubles:
        """What `values` averages: worlds by legal moves. Differences within a row are free of the luck of the deal."""
        if not turn.legal_actions:
            raise ValueError("The game is over, so there is no move to evaluate.")
        return self._search(turn.as_batch()).sample_values(0)[0]

    def _search(self, turns: Turns) -> "_Search":
        variant = decisions_of(turns).variant
        return _Search(turns, self._choices.parts(variant))


class SearchAgentV1(SearchAgent):
    VERSION = 1


class SearchAgentV2(SearchAgent):
    VERSION = 2


def believed_worlds(agent: SearchAgent, turn: Turn, count: int) -> Words:
    """States as the agent's sampler draws them."""
    return agent._search(turn.as_batch()).sample_worlds(0, count)  # noqa: SLF001


class _Search:
    """The searches for a batch of turns, in one thread. No decision depends on another."""

    def __init__(self, turns: Turns, parts: Parts) -> None:
        self._turns, self._due, self._parts = turns, decisions_of(turns), parts
        self._seeds = split_all(self._due.keys, self._due.variant.field(self._due.worlds, "steps"))
        self._sampler, self._solver = parts.make_sampler(turns), None
        if parts.solver:
            from cardzoo.agents.players.search.belote import DoubleDummy  # Other games need not load Belote.

            self._solver = DoubleDummy()

    def best_moves(self) -> list[int]:
        parts, best = self._parts, []
        logits = parts.policy.logits(self._turns) if parts.trust and isinstance(parts.policy, NetworkAgent) else None
        for row, favourite in enumerate(ask_turns(parts.policy, self._turns, "search's policy").tolist()):
            moves = np.flatnonzero(self._turns.action_mask[row])
            moves[moves == favourite], moves[0] = moves[0], favourite
            priors = None if logits is None else parts.trust * (logits[row, moves] - logits[row, favourite])
            playouts, trials = self._plan(row, len(moves))
            try_moves = partial(self._try_moves, playouts, row)
            best.append(monte_carlo.best_move(try_moves, self._seeds[row, None], moves, trials, parts.margin, priors))
        return best

    def sample_values(self, row: int) -> tuple[Doubles, Words]:
        """Worlds by legal moves, and a key for each world, which differs unless a sampler has picked one twice."""
        moves, keys = np.flatnonzero(self._turns.action_mask[row]), list[int]()
        playouts, trials = self._plan(row, len(moves))

        def try_moves(seeds: Words, moves: Words) -> Doubles:
            worlds = self._sampler.sample(row, seeds)
            keys.extend(self._due.variant.field(worlds, "seed").tolist())
            return playouts.try_moves(worlds, seeds, moves)

        return monte_carlo.sample_values(try_moves, self._seeds[row, None], moves, trials), np.array(keys)

    def sample_worlds(self, row: int, count: int) -> Words:
        return self._sampler.sample(row, split_all(self._seeds[row, None], np.arange(count)))

    def _plan(self, row: int, moves: int) -> tuple[Playouts, int]:
        """How a decision's moves are tried, and how many trials its budget buys."""
        playouts, trials = self._parts.playouts, self._parts.rollouts
        if self._solver and (solves := self._solver.affordable(self._due.worlds[row], trials, moves)):
            playouts, trials = replace(playouts, depth=0, evaluator=self._solver), solves
        return playouts, trials

    def _try_moves(self, playouts: Playouts, row: int, seeds: Words, moves: Words) -> Doubles:
        return playouts.try_moves(self._sampler.sample(row, seeds), seeds, moves)
