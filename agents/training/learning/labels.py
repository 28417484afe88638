"""Games between a mix of players, the examples that they give each network, and how well one does in fresh ones."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.players.base import RandomAgent
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.search.learnt import belief_inputs, other_hands, value_inputs
from cardzoo.agents.players.search.value import UNFINISHED, hand_values
from cardzoo.agents.players.search.worlds import redrawn, weights_of
from cardzoo.envs.core.drivers import DEAL, Doubles, Flags
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.kit.state import PLAYING

Predict = Callable[[Floats], Floats]

DECOYS = 11  # Uniform worlds that the true one must be told from.
KEPT = 0.35  # Of the positions, for beliefs. Those of one hand share their labels.
ROLLOUT = 32  # Moves in each row, for values.
LAMBDA = 0.8
_TEST_WORLDS = 256
_LONGEST_HAND = 2000


class Step(NamedTuple):
    """What one move did in each row."""

    gains: Doubles  # By seat: the reward or, if the hand is over, what search makes of its end.
    ended: Flags  # The hand.
    slipped: Flags  # The move was a random one.


class MixedGames:
    """Each seat of each game goes to one of the bots at random. Any move is a random one with the chance `slips`."""

    def __init__(self, variant: Variant, bots: Sequence[Bot], size: int, seed: int, slips: float = 0.0) -> None:
        self.engine, self.rng = Engine(variant, size, seed), np.random.default_rng(seed)
        self.variant, self._slips, self._random = variant, slips, len(bots)
        self._arena = Arena(self.engine, [*bots, RandomAgent()])
        self._lineup = np.zeros((size, variant.players), np.int64)
        self._deal(self.engine.rows, self.engine.rows)

    def spread_out(self, most_moves: int) -> None:
        """Games that began together would be at the same stage for a long time."""
        moves = self.rng.integers(most_moves, size=len(self._lineup))
        for made in range(moves.max()):
            self.step(np.flatnonzero(moves > made))

    def step(self, rows: Words) -> Step:
        engine, arena, slipped = self.engine, self._arena, self.rng.random(len(rows)) < self._slips
        scores = engine.field("scores").copy()
        arena.lineup[rows], arena.earned[rows] = np.where(slipped[:, None], self._random, self._lineup[rows]), 0
        arena.step(rows)
        values = hand_values(self.variant, engine.states, rows, scores)
        ended = values[:, 0] != UNFINISHED
        if len(over := rows[engine.field("status")[rows] != PLAYING]):
            self._deal(over, engine.ledger[DEAL, over] + len(self._lineup))
        return Step(np.where(ended[:, None], values, arena.earned[rows]), ended, slipped)

    def _deal(self, rows: Words, numbers: Words) -> None:
        self.engine.deal(rows, numbers)
        self._lineup[rows] = self.rng.integers(self._random, size=self._lineup[rows].shape)


def belief_examples(games: MixedGames, count: int, decoys: int = DECOYS) -> tuple[Floats, Floats]:
    """For each example the other hands are the true ones, and then each decoy's."""
    engine, variant, inputs, hands = games.engine, games.variant, [], []
    while count > 0:
        rows = np.flatnonzero(games.rng.random(len(engine.rows)) < KEPT)[:count]
        if len(rows):
            turns, seeds = engine.turns(rows), games.rng.integers(2**62, size=len(rows) * (1 + decoys))
            worlds = redrawn(variant, decisions_of(turns).worlds, seeds)
            worlds[:: 1 + decoys] = engine.states[rows]
            inputs.append(belief_inputs(turns))
            hands.append(other_hands(variant, worlds).reshape(len(rows), 1 + decoys, -1))
        games.step(engine.rows)
        count -= len(rows)
    return np.concatenate(inputs), np.concatenate(hands)


def value_examples(games: MixedGames, predict: Predict) -> tuple[Floats, Floats]:
    """TD(lambda) returns to the end of the hand, for the seats from the mover on."""
    engine, variant, inputs, movers, steps = games.engine, games.variant, [], [], []
    for step in range(ROLLOUT + 1):
        inputs.append(value_inputs(variant, engine.states))
        movers.append(engine.field("player").copy())
        if step < ROLLOUT:
            steps.append(games.step(engine.rows))
    values = [_rotated(predict(rows), -mover) for rows, mover in zip(inputs, movers, strict=True)]
    targets: list[Floats] = []
    onward: Any = values[-1]
    for step in reversed(range(ROLLOUT)):
        gains, ended, slipped = steps[step]
        onward = gains + ~ended[:, None] * (LAMBDA * onward + (1 - LAMBDA) * values[step + 1])
        onward = np.where(slipped[:, None], values[step], onward)  # A slip shows new positions, and is not expected.
        targets.append(_rotated(onward, movers[step]))
    return np.concatenate(inputs[:-1]), np.concatenate(targets[::-1], dtype=np.float32)


def _rotated(by_seat: Floats, steps: Words) -> Floats:
    seats = by_seat.shape[1]
    return np.take_along_axis(by_seat, (np.arange(seats) + steps[:, None]) % seats, axis=1)


def log_losses(games: MixedGames, network: Network, count: int) -> tuple[float, float]:
    """The learnt sampler's and the uniform one's, on whether a seat holds a card, where the rules leave that open."""
    totals, questions = np.zeros(2), 0
    for start in range(0, count, 256):
        inputs, hands = belief_examples(games, min(count - start, 256), _TEST_WORLDS)
        truth, holds = hands[:, 0] > 0, hands[:, 1:] > 0
        is_open = holds.any(axis=1) & ~holds.all(axis=1)
        learnt = weights_of(hands[:, 1:], network.outputs(games.variant.game, inputs)[:, None])
        for index, weights in enumerate([learnt, np.ones_like(learnt)]):
            shares = np.einsum("pw,pwc->pc", weights / weights.sum(axis=1, keepdims=True), holds)
            chances = (np.where(truth, shares, 1 - shares) * _TEST_WORLDS + 0.5) / (_TEST_WORLDS + 1)
            totals[index] -= np.log(chances[is_open]).sum()
        questions += int(is_open.sum())
    learnt_loss, uniform_loss = (totals / max(questions, 1)).tolist()
    return learnt_loss, uniform_loss


def squared_errors(games: MixedGames, network: Network) -> tuple[float, float]:
    """The network's and that of the best constant, on the mover's result, at each move of one hand in each row."""
    engine, variant, rows = games.engine, games.variant, games.engine.rows
    earned = np.zeros((len(rows), variant.players))
    guesses: list[tuple[Any, ...]] = []
    while len(rows) and len(guesses) < _LONGEST_HAND:
        movers, inputs = engine.field("player")[rows], value_inputs(variant, engine.states[rows])
        guesses.append((rows, movers, earned[rows, movers], network.outputs(variant.game, inputs)[:, 0]))
        gains, ended, _ = games.step(rows)
        earned[rows] += gains
        rows = rows[~ended]
    rows, movers, before, guessed = map(np.concatenate, zip(*guesses, strict=True))
    results = earned[rows, movers] - before
    return float(np.mean((results - guessed) ** 2)), float(results.var())
