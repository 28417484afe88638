"""One seat against bots, as a Gymnasium environment and as a Gymnasium `VectorEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cardzoo.agents.training.single_seat.games import LearnerGames
from cardzoo.envs import Turn, Turns, replay
from cardzoo.envs.aec import RENDER_MODES, CardEnv, attach
from cardzoo.envs.core.deals import clean_deal
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Floats, Integer
from cardzoo.envs.util.names import unknown

_RESET_OPTIONS = ("deal", "seat")
_VECTOR_RENDER_MODES = ("ansi", "rgb_array")
_MAX_EPISODE_STEPS = Integer("max_episode_steps", None, "The learner's steps before a game is truncated.", 1, 2**62)


class SeatEnv(gymnasium.Env[Floats, Any]):
    """Made by `gymnasium.make("cardzoo.agents:cardzoo/belote-v0")`. docs/one-seat.md lists the keywords."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(self, game: str, render_mode: str | None = None, **keywords: Any) -> None:
        self._games = LearnerGames(game, 1, **keywords)
        self._display = CardEnv(self._games.variant, render_mode=render_mode)
        self.observation_space, self.action_space = self._games.observation_space, self._games.action_space
        self.state_space, self.action_names = self._games.state_space, self._games.variant.game.actions
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        """Start the seed's first game or, without a seed, the next. `options` may hold a `deal` and a `seat`."""
        games, options = self._games, {} if options is None else options
        if not isinstance(options, Mapping):
            raise ValueError(f"The options of reset are a dict, such as {{'seat': 0}}, not {options!r:.60}.")
        for key in options:
            if key not in _RESET_OPTIONS:
                raise unknown("reset option", key, _RESET_OPTIONS)
        deal = None if options.get("deal") is None else clean_deal(games.variant, options["deal"])
        seat = Integer("seat", None, "The learner's seat.", 0, games.variant.players - 1).clean(options.get("seat"))
        if seed is not None or not games.started:
            seed = resolve_seed(seed)
            super().reset(seed=seed)
            games.open(seed)
        games.deal(games.engine.rows, deal, seat)
        return self._look()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not len(self._games.engine.playing()):
            raise RuntimeError("The game is over. Call reset() to start another.")
        reward = self._games.step([action])
        terminated, truncated = self._games.endings()
        observation, info = self._look()
        return observation, float(reward[0]), bool(terminated[0]), bool(truncated[0]), info

    def _look(self) -> tuple[Floats, dict[str, Any]]:
        seat, score = int(self._games.seats[0]), int(self._games.scores()[0])
        if self.render_mode is not None:
            self._display.viewer = seat
            attach(self._display, self._games.engine)
        return self._games.observation()[0], {"action_mask": self._games.mask()[0], "seat": seat, "score": score}

    def action_masks(self) -> Flags:
        """Whether each action is legal."""
        return self._games.mask()[0].view(np.bool_)

    def turn(self) -> Turn:
        """The learner's decision as a bot would get it, with its history, tokens and features."""
        return self._games.turns()[0]

    def state(self) -> Floats:
        """The whole position, hidden cards included, for a centralised critic."""
        return self._games.engine.whole_positions()[0]

    def record(self) -> dict[str, Any]:
        """The game so far, every seat's moves included, for `envs.replay`."""
        return self._games.engine.record(0)

    def render(self) -> Any:
        return self._display.render()

    def close(self) -> None:
        self._display.close()
        self._games.close()


class SeatVectorEnv(VectorEnv[Floats, Any, Any]):
    """Made by `gymnasium.make_vec("cardzoo.agents:cardzoo/belote-v0", num_envs)`, with any of the autoreset modes."""

    def __init__(
        self,
        game: str,
        num_envs: int,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if render_mode not in (None, *_VECTOR_RENDER_MODES):
            raise unknown("render_mode for many games", render_mode, _VECTOR_RENDER_MODES)
        self.render_mode, self._most_steps = render_mode, _MAX_EPISODE_STEPS.clean(max_episode_steps)
        games = self._games = LearnerGames(game, num_envs, **keywords)
        self.autoreset_mode = AutoresetMode(autoreset_mode)  # TorchRL reads it here, and Gymnasium in the metadata.
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": list(_VECTOR_RENDER_MODES),
            "render_fps": 2,
        }
        self.num_envs, self.action_names = games.size, games.variant.game.actions
        self.single_observation_space, self.single_action_space = games.observation_space, games.action_space
        self.observation_space = batch_space(games.observation_space, games.size)
        self.action_space = batch_space(games.action_space, games.size)
        self.single_state_space = games.state_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        """All rows share one seed, and play different deals of it. `reset_mask` in `options` picks rows."""
        games, options = self._games, options or {}
        for key in options:
            if key != "reset_mask":
                raise unknown("reset option", key, ["reset_mask"])
        if options:
            chosen = np.asarray(options["reset_mask"])
            if seed is not None or chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
                raise ValueError(f"reset_mask is a flag for each of the {self.num_envs} rows, and takes no seed.")
            games.deal(np.flatnonzero(chosen))
        else:
            seed = None if seed is None else resolve_seed(seed)
            super().reset(seed=seed)
            games.reset(seed)
        return games.observation(), self._info(np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        games, mode = self._games, self.autoreset_mode
        were_over = np.flatnonzero(np.logical_or(*games.endings()))
        rewards, ending = games.step(actions), {}
        if self._most_steps is not None:
            games.truncate(np.flatnonzero(games.steps >= self._most_steps))
        if mode == AutoresetMode.NEXT_STEP:
            games.deal(were_over)
        terminated, truncated = games.endings()
        if mode == AutoresetMode.SAME_STEP and (over := terminated | truncated).any():
            rows, last = np.flatnonzero(over), np.full(self.num_envs, None, object)
            for row, observation in zip(rows, games.observation(rows), strict=True):
                last[row] = observation
            ending = {"final_obs": last, "_final_obs": over, "final_info": self._info(over), "_final_info": over.copy()}
            games.deal(rows)
        info = self._info(np.ones(self.num_envs, np.bool_)) | ending
        return games.observation(), rewards, terminated, truncated, info

    def _info(self, valid: Flags) -> dict[str, Any]:
        info = {"action_mask": self._games.mask(), "seat": self._games.seats.copy(), "score": self._games.scores()}
        return info | {f"_{key}": valid.copy() for key in info}

    def action_masks(self) -> Flags:
        """Whether each action is legal, as games by actions."""
        return self._games.mask().view(np.bool_)

    def turns(self) -> Turns:
        """The learner's decisions as a bot would get them, with their histories, tokens and features."""
        return self._games.turns()

    def state(self) -> Floats:
        """Each game's whole position, hidden cards included, for a centralised critic."""
        return self._games.engine.whole_positions()

    def render(self) -> Any:
        """A frame for each row, through the learner's eyes."""
        if self.render_mode is None:
            return None
        frames = []
        for row, seat in enumerate(self._games.seats.tolist()):
            game = replay(self._games.engine.record(row))
            game.render_mode, game.viewer = self.render_mode, seat
            frames.append(game.render())
        return tuple(frames)

    def close_extras(self, **_: Any) -> None:
        self._games.close()
