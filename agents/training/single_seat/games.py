"""Many games in which a learner faces bots. The three environments are thin layers over this."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.agents.loading import default_opponent
from cardzoo.agents.loading.pool import BotPool
from cardzoo.envs import Turns
from cardzoo.envs.aec import ON_ILLEGAL
from cardzoo.envs.batch import NUM_ENVS
from cardzoo.envs.core.actions import action_numbers
from cardzoo.envs.core.drivers import DEAL, LEGAL, Flags, Mask
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed, resolve_seed
from cardzoo.envs.kit import Flag, Floats, Game, Words
from cardzoo.envs.kit.state import PLAYING, TRUNCATED
from cardzoo.envs.registry import make_variant

SELF = "self"
_SKIP_FORCED = Flag("skip_forced", False, "Whether the learner's forced moves are made for it.")
_MOST_IDLE_DEALS = 1000


class LearnerGames:
    """Row i plays the seed's deals i, i + size and so on, and its learner moves one seat on after each game.

    Between calls, every row is either over or waiting for the learner.
    """

    def __init__(
        self,
        game: str | Game,
        size: int,
        *,
        opponent: Any = None,
        partner: Any = None,
        skip_forced: bool = False,
        on_illegal: str = "forfeit",
        **options: Any,
    ) -> None:
        self.variant = make_variant(game, options)
        self.size: int = NUM_ENVS.clean(size) or 1
        self.observation_space = spaces.Box(0, 1, (self.variant.game.observation.size,), np.float32)
        self.state_space = spaces.Box(0, 1, (self.variant.game.observation.size + self.variant.game.hidden.size,))
        self.action_space: spaces.Discrete[np.int64] = spaces.Discrete(len(self.variant.game.actions))
        self.seats = np.zeros(self.size, np.int64)  # The learner's: of two, the one that was last on turn.
        self.steps = np.zeros(self.size, np.int64)  # The learner's, in each row's game.
        self._skip_forced = _SKIP_FORCED.clean(skip_forced)
        self._forfeits = ON_ILLEGAL.clean(on_illegal) == "forfeit"
        self._sides = np.array(self.variant.sides)
        if partner is not None and len(set(self.variant.sides)) == self.variant.players:
            raise ValueError(f"{self.variant.game.name} has no teams, so leave out `partner`.")
        self._pool = BotPool(self.variant.game)
        is_self = isinstance(partner, str) and partner.strip().lower() == SELF
        self._partners = [] if partner is None or is_self else [self._pool.add(partner)]
        self._partner = OUTSIDE if is_self else 0 if self._partners else None
        self._arena: Arena | None = None
        self.choose_opponents(default_opponent(self.variant.game) if opponent is None else opponent)

    def choose_opponents(self, opponent: Any) -> None:
        """Set one agent, a list, or `{agent: weight}`, from the next `open` on."""
        if isinstance(opponent, Mapping):
            pool = list(opponent.items())
        else:
            pool = [(agent, 1) for agent in (opponent if isinstance(opponent, list | tuple) else [opponent])]
        weights = [weight for _, weight in pool]
        if not all(isinstance(weight, int | float | np.number) and 0 <= weight < np.inf for weight in weights):
            raise ValueError(f"The weights of a pool of opponents are numbers from 0 up, not {weights!r:.60}.")
        if not any(weights):
            raise ValueError("The pool of opponents is empty. Give an agent, or one with a weight above 0.")
        self._opponents = [self._pool.add(agent) for agent, _ in pool]
        self._thresholds = np.cumsum(weights)[:-1] / sum(weights)

    def close(self) -> None:
        self._pool.close()

    @property
    def started(self) -> bool:
        return self._arena is not None

    @property
    def arena(self) -> Arena:
        if self._arena is None:
            raise RuntimeError("The game has not started: call reset() first.")
        return self._arena

    @property
    def engine(self) -> Engine:
        return self.arena.engine

    def open(self, seed: int | None) -> None:
        """Go back to before a seed's first deals."""
        engine = Engine(self.variant, self.size, resolve_seed(seed))
        engine.ledger[DEAL, :] = engine.rows - self.size
        self._arena = Arena(engine, [*self._partners, *self._opponents], inline=True, skip_forced=self._skip_forced)
        self._rng = np.random.default_rng(derive_seed("tables", engine.seed))
        self.seats[:] = (engine.rows + self._rng.integers(self.variant.players)) % self.variant.players
        self._first_seats = self.seats.copy()

    def reset(self, seed: int | None = None) -> None:
        """Start a seed's first games or, without one, the next games of the seed in use."""
        if seed is not None or not self.started:
            self.open(seed)
        self.deal(self.engine.rows)

    def deal(self, rows: Words, stacked: dict[str, Any] | None = None, seat: int | None = None) -> None:
        """Start each row's next game. One that ends before the learner has a decision is passed over."""
        engine, players = self.engine, self.variant.players
        for _ in range(_MOST_IDLE_DEALS):
            if not len(rows):
                return
            numbers = engine.ledger[DEAL, rows] + self.size
            engine.deal(rows, numbers, () if stacked is None else [stacked] * len(rows))
            self.seats[rows] = (self._first_seats[rows] + numbers // self.size) % players if seat is None else seat
            self._seat_bots(rows)
            self.arena.earned[rows] = self.steps[rows] = 0
            self._play(rows)
            rows = rows[engine.field("status")[rows] != PLAYING]
        raise ValueError(f"The learner had no decision to make in {_MOST_IDLE_DEALS} deals. Change the game's options.")

    def _seat_bots(self, rows: Words) -> None:
        drawn = np.searchsorted(self._thresholds, self._rng.random(len(rows)), side="right")
        lineup = np.repeat((len(self._partners) + drawn)[:, None], self.variant.players, axis=1)
        if self._partner is not None:
            lineup[self._sides == self._sides[self.seats[rows], None]] = self._partner
        lineup[np.arange(len(rows)), self.seats[rows]] = OUTSIDE
        self.arena.lineup[rows] = lineup

    def _play(self, rows: Words, actions: Words | None = None) -> None:
        self.arena.play(rows, actions)
        np.copyto(self.seats, self.engine.field("player"), where=self.engine.field("status") == PLAYING)

    def step(self, actions: Any) -> Floats:
        """Make the learner's moves, and return all that its side earned until its next ones. Finished rows wait."""
        return self.advance(actions)[self.engine.rows, self.seats]

    def advance(self, actions: Any) -> Floats:
        """`step`, with the rewards of every seat."""
        engine, earned = self.engine, self.arena.earned
        numbers = action_numbers(engine.game, actions, self.size)
        while (row := engine.find_illegal(engine.rows, numbers)) >= 0:
            if not self._forfeits:
                raise engine.refusal(row, actions[row], f"In row {row}, " if self.size > 1 else "")
            earned[row] += engine.forfeit(row)
        self._play(engine.rows, numbers)
        rewards = earned.astype(np.float32)
        earned[:] = 0
        self.steps += 1
        return rewards

    def truncate(self, rows: Words) -> None:
        """Cut off those of the rows whose games are still on."""
        status = self.engine.field("status")
        rows = rows[status[rows] == PLAYING]
        status[rows], self.engine.ledger[LEGAL:, rows] = TRUNCATED, 0

    def endings(self) -> tuple[Flags, Flags]:
        """Which rows are terminated, and which truncated."""
        status = self.engine.field("status")
        return (status != PLAYING) & (status != TRUNCATED), status == TRUNCATED

    def observation(self, rows: Words | None = None) -> Floats:
        rows = self.engine.rows if rows is None else rows
        return self.engine.observation(rows, self.seats[rows])

    def turns(self) -> Turns:
        return self.engine.turns(self.engine.rows, seats=self.seats)

    def mask(self) -> Mask:
        return self.engine.mask(self.engine.rows, self.seats)

    def scores(self) -> Words:
        """The score of the learner's side in each row."""
        return self.engine.field("scores")[self.engine.rows, self.seats].astype(np.int64)
