"""One seat against bots, as a Gymnasium environment and as a Gymnasium `VectorEnv`."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cardzoo.agents.single_seat.tables import Tables
from cardzoo.envs.aec import RENDER_MODES, CardEnv, attach
from cardzoo.envs.core.deals import clean_deal
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Floats, Integer
from cardzoo.envs.util.names import unknown

_RESET_OPTIONS = ("deal", "seat")


class SeatEnv(gymnasium.Env[Floats, Any]):
    """Made by `gymnasium.make("cardzoo.agents:cardzoo/belote-v0")`. docs/training.md lists the keywords."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012 (as Gymnasium declares it)

    def __init__(self, game: str, render_mode: str | None = None, **keywords: Any) -> None:
        self._tables = Tables(game, 1, **keywords)
        self._display = CardEnv(self._tables.variant, render_mode=render_mode)
        self.observation_space, self.action_space = self._tables.observation_space, self._tables.action_space
        self.action_names = self._tables.variant.game.actions
        self.render_mode = render_mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        """Start the seed's first game or, without a seed, the next. `options` may hold a `deal` and a `seat`."""
        tables, options = self._tables, {} if options is None else options
        if not isinstance(options, Mapping):
            raise ValueError(f"The options of reset are a dict, such as {{'seat': 0}}, not {options!r:.60}.")
        for key in options:
            if key not in _RESET_OPTIONS:
                raise unknown("reset option", key, _RESET_OPTIONS)
        deal = None if options.get("deal") is None else clean_deal(tables.variant, options["deal"])
        seat = Integer("seat", None, "The learner's seat.", 0, tables.variant.players - 1).clean(options.get("seat"))
        if seed is not None or not tables.started:
            seed = resolve_seed(seed)
            super().reset(seed=seed)
            tables.open(seed)
        tables.deal(tables.engine.rows, deal, seat)
        return self._look()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not len(self._tables.engine.playing()):
            raise RuntimeError("The game is over. Call reset() to start another.")
        reward = self._tables.step([action])
        terminated, truncated = self._tables.endings()
        observation, info = self._look()
        return observation, float(reward[0]), bool(terminated[0]), bool(truncated[0]), info

    def _look(self) -> tuple[Floats, dict[str, Any]]:
        seat, score = int(self._tables.seats[0]), int(self._tables.scores()[0])
        if self.render_mode is not None:
            self._display.viewer = seat
            attach(self._display, self._tables.engine)
        return self._tables.observation()[0], {"action_mask": self._tables.mask()[0], "seat": seat, "score": score}

    def action_masks(self) -> Flags:
        return self._tables.mask()[0].view(np.bool_)

    def record(self) -> dict[str, Any]:
        """The game so far, every seat's moves included, for `envs.replay`."""
        return self._tables.engine.record(0)

    def render(self) -> Any:
        return self._display.render()

    def close(self) -> None:
        self._display.close()
        self._tables.close()


class SeatVectorEnv(VectorEnv[Floats, Any, Any]):
    """Made by `gymnasium.make_vec("cardzoo.agents:cardzoo/belote-v0", num_envs)`, with any of the autoreset modes."""

    def __init__(
        self, game: str, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **keywords: Any
    ) -> None:
        tables = self._tables = Tables(game, num_envs, **keywords)
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.num_envs, self.action_names = tables.size, tables.variant.game.actions
        self.single_observation_space, self.single_action_space = tables.observation_space, tables.action_space
        self.observation_space = batch_space(tables.observation_space, tables.size)
        self.action_space = batch_space(tables.action_space, tables.size)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        """All rows share one seed, and play different deals of it. `reset_mask` in `options` picks rows."""
        tables, options = self._tables, options or {}
        for key in options:
            if key != "reset_mask":
                raise unknown("reset option", key, ["reset_mask"])
        if options:
            chosen = np.asarray(options["reset_mask"])
            if seed is not None or chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
                raise ValueError(f"reset_mask is a flag for each of the {self.num_envs} rows, and takes no seed.")
            tables.deal(np.flatnonzero(chosen))
        else:
            seed = None if seed is None else resolve_seed(seed)
            super().reset(seed=seed)
            tables.reset(seed)
        return tables.observation(), self._info(np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Floats, Floats, Flags, Flags, dict[str, Any]]:
        tables, mode = self._tables, self.metadata["autoreset_mode"]
        were_over = np.flatnonzero(np.logical_or(*tables.endings()))
        rewards, ending = tables.step(actions), {}
        if mode == AutoresetMode.NEXT_STEP:
            tables.deal(were_over)
        terminated, truncated = tables.endings()
        if mode == AutoresetMode.SAME_STEP and (over := terminated | truncated).any():
            rows, last = np.flatnonzero(over), np.full(self.num_envs, None, object)
            for row, observation in zip(rows, tables.observation(rows), strict=True):
                last[row] = observation
            ending = {"final_obs": last, "_final_obs": over, "final_info": self._info(over), "_final_info": over.copy()}
            tables.deal(rows)
        info = self._info(np.ones(self.num_envs, np.bool_)) | ending
        return tables.observation(), rewards, terminated, truncated, info

    def _info(self, valid: Flags) -> dict[str, Any]:
        info = {"action_mask": self._tables.mask(), "seat": self._tables.seats.copy(), "score": self._tables.scores()}
        return info | {f"_{key}": valid.copy() for key in info}

    def action_masks(self) -> Flags:
        return self._tables.mask().view(np.bool_)

    def close_extras(self, **_: Any) -> None:
        self._tables.close()
