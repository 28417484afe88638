"""One game as a PettingZoo AEC environment. The checks are built in: PettingZoo's wrappers cost more than the game."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from cardzoo.envs.core import drivers
from cardzoo.envs.core.actions import IllegalActionError, action_number
from cardzoo.envs.core.deals import clean_deal
from cardzoo.envs.core.drivers import DEAL, ILLEGAL
from cardzoo.envs.core.engine import MAX_DEAL_NUMBER, Engine
from cardzoo.envs.core.faults import GameError
from cardzoo.envs.core.history import Move
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.core.turns import WORLD_MAKERS, Decisions, Turn, information_state
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.core.worlds import one_world
from cardzoo.envs.kit import Choice, Floats, Game, Integer
from cardzoo.envs.kit.jit import without_dispatch
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.kit.state import PLAYING, TRUNCATED
from cardzoo.envs.util.names import unknown

ON_ILLEGAL = Choice("on_illegal", "raise", "What an illegal action does.", ("raise", "forfeit"))
RENDER_MODES = ("ansi", "rgb_array", "human")

_DEAL_NUMBER = Integer("deal_number", 0, "Which of the seed's deals to play.", 0, MAX_DEAL_NUMBER)
_RESET_OPTIONS = ("deal", "deal_number")
_ARRAY_INTEGERS = frozenset({np.int64, np.int32})
_empty, _FLOAT, _BYTE = np.empty, np.dtype(np.float32), np.dtype(np.int8)  # Looked up once, not at each step.


class CardEnv(AECEnv[str, dict[str, Any], Any]):
    """One game as a PettingZoo AEC environment, made by `envs.make`.

    A method that takes a player accepts its name or its seat number. As in PettingZoo, `possible_agents` has all the
    players' names, `agents` those that are still in the game, and `agent_selection` the one to act. `rewards`,
    `terminations`, `truncations` and `infos` are dicts by name, and `metadata` has the game's id as its "name".
    `action_names` names each action by its number, and `sides` gives each seat's side, which partners share.
    `on_illegal` and `render_mode` are as given to `envs.make`.
    """

    __slots__ = (  # They make `clone` much quicker. What users set beside them goes to `__dict__`.
        *("metadata", "possible_agents", "action_names", "sides", "on_illegal", "render_mode"),
        *("agents", "agent_selection", "rewards", "_cumulative_rewards", "terminations", "truncations", "infos"),
        *("_variant", "_seats", "_observation_size", "_action_count", "_spaces", "_renderer"),
        *("_engine", "_loops", "_scores", "_playing", "_just_paid"),
    )

    def __init__(self, variant: Variant, on_illegal: str = "raise", render_mode: str | None = None) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.on_illegal, self.render_mode = ON_ILLEGAL.clean(on_illegal), render_mode
        game = variant.game
        self.metadata = {
            "name": game.id,
            "render_modes": list(RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.possible_agents = list(variant.player_names)
        self.agents = []
        self.action_names = game.actions
        self.sides = variant.sides
        self._variant = variant
        self._seats = {name: seat for seat, name in enumerate(variant.player_names)}
        self._observation_size, self._action_count = game.observation.size, len(game.actions)
        self._scores = [0] * variant.players  # As far as they have been paid for. The list is never changed.
        self._spaces: dict[str, Any] = {}  # Built on demand, since they cost more than all the rest.
        self._engine: Engine | None = None
        self._playing = self._just_paid = False
        self._loops: Any = None  # Compiled at the first reset.
        self._renderer: Any = None

    def observation_space(self, agent: str) -> spaces.Space[dict[str, Any]]:
        """A Dict space with the `observation`, whose numbers lie from 0 to 1, and the `action_mask`."""
        key = f"observation {self._seat(agent)}"
        if key not in self._spaces:
            parts: dict[str, spaces.Space[Any]] = {
                "observation": spaces.Box(0, 1, (self._observation_size,), np.float32),
                "action_mask": spaces.Box(0, 1, (self._action_count,), np.int8),
            }
            self._spaces[key] = spaces.Dict(parts)
        return self._spaces[key]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """A Discrete space with all the game's actions."""
        key = f"action {self._seat(agent)}"
        if key not in self._spaces:
            self._spaces[key] = spaces.Discrete(self._action_count)
        return self._spaces[key]

    @property
    def state_space(self) -> spaces.Box:
        """The space of `state()`."""
        if "state" not in self._spaces:
            size = self._observation_size + self._variant.game.hidden.size
            self._spaces["state"] = spaces.Box(0, 1, (size,), np.float32)
        return self._spaces["state"]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the seed's first deal or, without a seed, the next deal of the seed in use.

        `options` may hold `deal`, to stack the first hand, and `deal_number`, to pick one of the seed's deals.
        """
        options = {} if options is None else options
        if not isinstance(options, (dict, Mapping)):  # The test for a dict is quicker.
            raise ValueError(f"The options of reset are a dict, such as {{'deal': ...}}, not {options!r:.60}.")
        for key in options:
            if key not in _RESET_OPTIONS:  # PettingZoo's own test passes a stray key, so this cannot be an error.
                warnings.warn(f"{unknown('reset option', key, _RESET_OPTIONS)} It is ignored.", stacklevel=2)
        deal = None if options.get("deal") is None else clean_deal(self._variant, options["deal"])
        engine = self._engine
        if seed is not None or engine is None:
            engine, deal_number = Engine(self._variant, 1, resolve_seed(seed)), 0
        else:
            deal_number = engine.ledger.item(DEAL, 0) + 1
        if "deal_number" in options:
            deal_number = _DEAL_NUMBER.clean(options["deal_number"]) or 0
        engine.deal(engine.rows, deal_number, [deal])
        self._begin(engine)

    def _begin(self, engine: Engine) -> None:
        self._engine, self._loops = engine, _hot_loops(self._variant.game)
        self.agents = list(self._variant.player_names)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self._just_paid = False
        self._read_state(engine)
        if self.render_mode == "human":
            self.render()

    def _read_state(self, engine: Engine) -> list[float]:
        """Bring the books up to date, and return each seat's reward since the last time."""
        scores, rewards = np.array(self._scores), _empty(len(self._scores))
        status, player = self._loops.read_one(engine.states, scores, rewards)
        self._playing, self.agent_selection, self._scores = (
            bool(status == PLAYING),
            self.agents[player],
            scores.tolist(),
        )
        self.terminations = dict.fromkeys(self.agents, status not in (PLAYING, TRUNCATED))
        self.truncations = dict.fromkeys(self.agents, bool(status == TRUNCATED))
        self.infos = {agent: {"score": self._scores[seat]} for agent, seat in self._seats.items()}
        return rewards.tolist()

    def step(self, action: Any) -> None:
        """Play an action, by number or by name, for the selected agent. Once the game is over, pass None."""
        engine = self._engine
        if not self._playing or engine is None:
            self._retire(action)
            return
        is_plain = (type(action) is int and 0 <= action < self._action_count) or type(action) in _ARRAY_INTEGERS
        number = action if is_plain else action_number(self._variant.game, action)
        if engine.room:
            engine.room -= 1
        else:
            engine.make_room()
        step_one = self._loops.step_one
        try:
            outcome = step_one(engine.states, engine.ledger, engine.moves, number)
        except GameError as error:
            raise engine.locate(error) from None
        if outcome >= 0:
            if self._just_paid:
                self.rewards, self._just_paid = dict.fromkeys(self.agents, 0.0), False
            self._cumulative_rewards[self.agent_selection] = 0.0
            self.agent_selection = self.agents[outcome]
        elif outcome != ILLEGAL:
            self._pay(engine)
        elif self.on_illegal == "forfeit":
            engine.forfeit(0)
            self._pay(engine)
        else:
            raise engine.refusal(0, action)
        if self.render_mode == "human":
            self.render()

    def _pay(self, engine: Engine) -> None:
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards, self._just_paid = dict(zip(self.agents, self._read_state(engine), strict=True)), True
        self._accumulate_rewards()

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise self._nobody_here()
        if action is not None:
            raise IllegalActionError(f"The game is over: {self.agent_selection} can only step with None.")
        # PettingZoo's `_was_dead_step`, for games that end for everybody at once.
        self.agents.remove(self.agent_selection)
        for table in (self.terminations, self.truncations, self._cumulative_rewards, self.infos):
            del table[self.agent_selection]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self.agents:
            self.agent_selection = self.agents[0]

    def observe(self, agent: str | int) -> dict[str, Any]:
        """The player's `observation` and `action_mask`, as new arrays. The mask is all zeros unless it is to move."""
        engine = self._engine or self._started  # Here and below, the `or` spares a call.
        seat = self._seats[agent] if agent is self.agent_selection else self._seat(agent)
        observation, mask = _empty(self._observation_size, _FLOAT), _empty(self._action_count, _BYTE)
        observe_one = self._loops.observe_one
        try:
            observe_one(engine.states, seat, observation, mask)
        except GameError as error:
            raise engine.locate(error) from None
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, its reward since its last move, `terminated`, `truncated` and its info."""
        engine = self._engine
        if engine is None or not self.agents:
            raise self._nobody_here()
        agent, seen = self.agent_selection, None
        if observe:  # As in `observe`, without the cost of a call and its checks.
            observation, mask = _empty(self._observation_size, _FLOAT), _empty(self._action_count, _BYTE)
            observe_one = self._loops.observe_one
            try:
                observe_one(engine.states, self._seats[agent], observation, mask)
            except GameError as error:
                raise engine.locate(error) from None
            seen = {"observation": observation, "action_mask": mask}
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        """Yield the agent to act, until all have left the game. After the end, each must step once with None."""
        if self._engine is None:
            raise self._nobody_here()
        for _ in range(min(max_iter, sys.maxsize)):
            if not self.agents:
                return
            yield self.agent_selection

    def state(self) -> Floats:
        """The whole position, for centralised critics: seat 0's observation, then the game's hidden segments."""
        return self._started.whole_positions()[0]

    def view(self, player: str | int) -> dict[str, Any]:
        """What the player knows, as data that JSON can store. Seat numbers in it are not relative to the player."""
        return self._variant.view(self._started.states[0], self._seat(player))

    def history(self, player: str | int) -> tuple[Move, ...]:
        """The moves so far, each with the cards that it showed to the player."""
        return self._started.history(0, self._seat(player))

    def information_state(self, player: str | int) -> tuple[int, ...]:
        """A hashable key for all that the player has seen since the first deal."""
        engine, seat = self._started, self._seat(player)
        seen = engine.seat_logs(engine.rows, np.array([seat]))
        return information_state(seat, seen.roots.item(), seen.logs)

    def legal_actions(self) -> list[int]:
        """The numbers of the legal moves, in order. There are none once the game is over."""
        ledger = (self._engine or self._started).ledger
        list_legal_one = self._loops.list_legal_one
        return list_legal_one(ledger)

    def turn(self) -> Turn:
        """The decision that is due, with all that the player to move may know. Pass it to a bot's `act`."""
        engine = self._engine or self._started
        if not self._playing:
            raise RuntimeError("The game is over, so it is nobody's turn. Step with None, or call reset().")
        return engine.only_turn()

    def record(self) -> dict[str, Any]:
        """The game so far as JSON-ready data, for `envs.replay`."""
        return self._started.record(0)

    def sample_world(self, player: str | int, seed: int | None = None) -> "CardEnv":
        """A playable game in which all that the player cannot know is drawn anew."""
        engine, seat = self._started, np.array([self._seat(player)])
        world = one_world(self._variant, engine.states, seat, engine.seat_logs(engine.rows, seat), seed)
        env = attach(CardEnv(self._variant), world)
        env.on_illegal, env.render_mode = self.on_illegal, self.render_mode
        return env

    def clone(self) -> "CardEnv":
        """An independent copy, with the same future deals."""
        twin: CardEnv = object.__new__(type(self))
        if self.__dict__:
            twin.__dict__ = self.__dict__.copy()
        twin.action_names, twin.sides, twin._variant = self.action_names, self.sides, self._variant
        twin._seats, twin._observation_size = self._seats, self._observation_size
        twin._action_count, twin._loops = self._action_count, self._loops
        twin.on_illegal, twin.render_mode = self.on_illegal, self.render_mode
        twin._scores, twin._playing, twin._just_paid = self._scores, self._playing, self._just_paid
        twin.metadata, twin.possible_agents = self.metadata.copy(), self.possible_agents.copy()
        twin.agents, twin._spaces, twin._renderer = self.agents.copy(), {}, None
        if self._engine is None:
            twin._engine = None
        else:
            twin._engine, twin.agent_selection = self._engine.copy(), self.agent_selection
            twin.rewards, twin._cumulative_rewards = self.rewards.copy(), self._cumulative_rewards.copy()
            twin.terminations, twin.truncations = self.terminations.copy(), self.truncations.copy()
            twin.infos = infos = self.infos.copy()
            for agent in infos:
                infos[agent] = infos[agent].copy()
        return twin

    __copy__ = clone

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in CardEnv.__slots__ if hasattr(self, name)}
        return self.__dict__ | state | {"_loops": None, "_renderer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._loops = _hot_loops(self._variant.game)

    viewer: str | int | None = None
    """The player whose view `render` shows, unless it is given another."""

    def render(self, viewer: str | int | None = None) -> Any:
        """The table as text, as an array of pixels or in a window, according to `render_mode`.

        `viewer` is a player, or "all" to show every hand. It defaults to `self.viewer`, or else the player to move.
        """
        from cardzoo.envs.rendering.modes import Renderer  # Most games are never watched.

        mode, modes = self.render_mode, self.metadata["render_modes"]
        if mode is None:
            warnings.warn(f"Nothing is rendered without a render_mode. Give envs.make one of {modes}.", stacklevel=2)
            return None
        if mode not in modes:
            raise unknown("render_mode", mode, modes)
        self._renderer = self._renderer or Renderer()
        viewer = self.viewer if viewer is None else viewer
        return self._renderer.render(self._started, mode, viewer, self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if `render` has opened one."""
        if self._renderer is not None:
            self._renderer.close()

    @property
    def _started(self) -> Engine:
        if self._engine is None:
            raise self._nobody_here()
        return self._engine

    def _nobody_here(self) -> RuntimeError:
        if self._engine is None:
            return RuntimeError("The game has not started: call reset() first.")
        return RuntimeError("The game is over and every agent has left it. Call reset() to start another.")

    def _seat(self, player: str | int) -> int:
        if isinstance(player, str) and player in self._seats:
            return self._seats[player]
        if is_integer(player) and 0 <= int(player) < len(self._seats):
            return int(player)
        raise unknown("player", player, self._seats)


class _HotLoops:
    """Hot paths put one in a local before they call it: Python's lookup for a method call is slower."""

    __slots__ = ("list_legal_one", "observe_one", "read_one", "step_one")

    def __init__(self, game: Game) -> None:
        words, moves = np.zeros((1, 1), np.int64), np.zeros((1, 1), np.uint8)
        self.step_one = without_dispatch(drivers.step_one(game), words, words, moves, 0)
        self.observe_one = without_dispatch(drivers.observe_one(game), words, 0, _empty(1, _FLOAT), _empty(1, _BYTE))
        self.read_one = without_dispatch(drivers.read_one(game), words, words[0], _empty(1))
        self.list_legal_one = without_dispatch(drivers.list_legal_one(game), words)


_hot_loops = cache(_HotLoops)


def attach(env: CardEnv, engine: Engine) -> CardEnv:
    """Make an environment stand for the game in an engine of one row, as it is now."""
    env._begin(engine)  # noqa: SLF001
    return env


def _sampled_world(due: Decisions, seed: int) -> CardEnv:
    return attach(CardEnv(due.variant), one_world(due.variant, due.worlds, due.seats, due.seen, seed))


WORLD_MAKERS["env"] = _sampled_world
