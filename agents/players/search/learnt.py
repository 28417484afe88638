"""Learnt beliefs and values: their files, which `cardzoo learn` writes, and what their networks read in any game.

Seats count from the one to move. A seat's *hand* is the segment "hand" of its observation or, in a game without one,
the whole observation.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.players.network.network import Network, check_trained_for, encoding_of
from cardzoo.envs import Turns
from cardzoo.envs.core.faults import located
from cardzoo.envs.core.tokens import Tokens
from cardzoo.envs.core.transitions import checked_observe
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Game, Words, seat_after
from cardzoo.envs.kit.family import shipped_names
from cardzoo.envs.kit.intrinsics.primitives import is_built_in, state_at
from cardzoo.envs.kit.jit import driver

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
TOKENS: Any = None

WINDOW = 96  # Tokens.
FADING = 0.8  # With each later move.


SHIPPED = Path(__file__).parent / "weights" / "v1"
KINDS = {"beliefs": "belief network", "values": "value network"}


def sizes_of(part: str, variant: Variant) -> tuple[int, int]:
    """The network's inputs and outputs."""
    return (belief_size(variant), hands_size(variant)) if part == "beliefs" else (value_size(variant), variant.players)


@dataclass(frozen=True)
class LearntPart:
    part: str  # A key of KINDS.
    name: str
    network: Network

    @classmethod
    def load(cls, part: str, path: Path) -> "LearntPart":
        return cls(part, str(path), Network.load(path, KINDS[part]))

    def check_game(self, game: Game) -> None:
        check_trained_for(game, self.network.game, self.network.encoding == encoding_of(game), self.name)

    def misfit(self, variant: Variant) -> str | None:
        """An option for which it was not trained. Beliefs bear other rules, since worlds obey them anyway."""
        trained = self.network.training.get("options") if isinstance(self.network.training, dict) else None
        options = trained if isinstance(trained, dict) else {}
        binding = ["players"] if self.part == "beliefs" else [name for name in variant.options if name != "max_steps"]
        return next(
            (f"{name}={options.get(name)}" for name in binding if options.get(name) != variant.options[name]), None
        )

    def network_for(self, variant: Variant) -> Network:
        self.check_game(variant.game)
        if misfit := self.misfit(variant):
            raise ValueError(
                f"{self.name} was trained with {misfit:.60}. Play with that, or run `cardzoo learn` again."
            )
        found = len(self.network.layers[0][0]), len(self.network.layers[-1][1])
        fits = found == sizes_of(self.part, variant) and self.network.normalisation is None
        check_trained_for(variant.game, self.network.game, fits, self.name)
        return self.network


@cache
def shipped(part: str, game: Game) -> LearntPart:
    for name in shipped_names(game):
        if (path := SHIPPED / f"{name}-{part}.npz").is_file():
            return LearntPart(part, f"The {KINDS[part]} that ships", Network.load(path, KINDS[part]))
    raise ValueError(
        f"No {KINDS[part]} ships for {game.name}. Make one with `cardzoo learn {part}`, and give its file."
    )


@cache
def _hand(game: Game) -> slice:
    return game.observation.get("hand", slice(0, game.observation.size))


def hands_size(variant: Variant) -> int:
    hand = _hand(variant.game)
    return (variant.players - 1) * (hand.stop - hand.start)


def belief_size(variant: Variant) -> int:
    return variant.game.observation.size + 2 * variant.players * len(variant.game.actions)


def value_size(variant: Variant) -> int:
    return variant.game.observation.size + hands_size(variant)


def belief_inputs(turns: Turns) -> Floats:
    """The observation, then whether each seat has made each move in this hand, and then how lately."""
    due = decisions_of(turns)
    game, inputs = due.variant.game, np.zeros((len(turns), belief_size(due.variant)), np.float32)
    inputs[:, : game.observation.size] = turns.observation
    dealt = sum(due.variant.setup.piles.values())
    _describe_moves(game)(due.worlds, turns.tokens(WINDOW), dealt, game.observation.size, inputs)
    return inputs


def value_inputs(variant: Variant, states: Words) -> Floats:
    """The mover's observation, and then the other hands."""
    return _described(variant, states, value_size(variant))


def other_hands(variant: Variant, states: Words) -> Floats:
    return _described(variant, states, hands_size(variant))


def _described(variant: Variant, states: Words, width: int) -> Floats:
    hand, observation = _hand(variant.game), np.zeros(variant.game.observation.size, np.float32)
    inputs = np.empty((len(states), width), np.float32)
    with located(variant, states):
        _describe_seats(variant.game)(states, hand.start, hand.stop, observation, inputs)
    return inputs


@driver
def _describe_seats(states: Words, start: int, stop: int, observation: Floats, inputs: Floats) -> None:
    """The other hands, after the mover's observation if `inputs` is wide enough for that."""
    for row in range(len(states)):
        s, written = state_at(states, row, STATE), 0
        for steps in range(inputs.shape[1] == (s.players - 1) * (stop - start), s.players):
            wanted, out = observation[start:stop] if steps else observation, inputs[row, written:]
            stale = wanted if is_built_in(rules) else observation  # A user's game has every entry checked.
            for index in range(len(stale)):
                stale[index] = 0
            checked_observe(rules, s, seat_after(s, s.player, steps), observation)
            for index in range(len(wanted)):
                out[index] = wanted[index]
            written += len(wanted)


@driver
def _describe_moves(states: Words, tokens: Tokens, dealt: int, start: int, inputs: Floats) -> None:
    """Read back to the latest deal. In the log, that is a run of at least as many cards as a seat is `dealt`."""
    for row in range(len(states)):
        s, cards, recency = state_at(states, row, STATE), 0, 1.0
        kinds = s.players * TOKENS.actions
        for index in range(tokens.shape[1] - 1, -1, -1):
            token, move = tokens[row, index], tokens[row, index] - TOKENS.moves
            cards = cards + 1 if TOKENS.cards <= token < TOKENS.moves else 0
            if cards >= max(dealt, 1) and s.shuffles > 1:
                break
            if 0 <= move < kinds:
                inputs[row, start + move] = 1
                inputs[row, start + kinds + move] += recency
                recency *= FADING
