"""One seat against bots in many games, as a Stable-Baselines3 `VecEnv`. Importing this imports torch."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from cardzoo.agents.training.single_seat.games import LearnerGames
from cardzoo.envs import Turns
from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Floats


class SeatVecEnv(VecEnv):
    """Made by `agents.make_vec_env`. A finished game restarts within the step, as Stable-Baselines3 expects."""

    render_mode = None

    def __init__(self, games: LearnerGames, seed: int | None = None) -> None:
        self._games = games
        self.state_space, self.action_names = games.state_space, games.variant.game.actions
        self._returns, self._lengths = np.zeros(games.size), np.zeros(games.size, np.int64)
        self._actions: Any = None
        super().__init__(games.size, games.observation_space, games.action_space)
        self.seed(seed)

    def seed(self, seed: int | None = None) -> Sequence[int]:
        """Set the seed of the next `reset`. All rows share it, and play different deals of it."""
        self._next_seed: int | None = resolve_seed(seed)
        return [self._next_seed] * self.num_envs

    def reset(self) -> Floats:
        if any(self._options):
            self._reset_options()
            raise ValueError("The vector environment takes no reset options. Stack deals in the single one.")
        self._games.reset(self._next_seed)
        self._next_seed = None
        self._returns[:] = self._lengths[:] = 0
        return self._games.observation()

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        games = self._games
        rewards = games.step(self._actions)
        terminated, truncated = games.endings()
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        over = np.flatnonzero(terminated | truncated)
        if len(over):
            columns = (column[over].tolist() for column in (truncated, games.scores(), self._returns, self._lengths))
            for row, last, cut_off, score, total, length in zip(over, games.observation(over), *columns, strict=True):
                infos[row] = {
                    "terminal_observation": last,
                    "TimeLimit.truncated": cut_off,
                    "score": score,
                    "episode": {"r": total, "l": length},
                }
            self._returns[over] = self._lengths[over] = 0
            games.deal(over)
        return games.observation(), rewards, terminated | truncated, infos

    def action_masks(self) -> Flags:
        """Whether each action is legal, as games by actions."""
        return self._games.mask().view(np.bool_)

    def turns(self) -> Turns:
        """The learner's decisions as a bot would get them, with their histories, tokens and features."""
        return self._games.turns()

    def state(self) -> Floats:
        """Each game's whole position, hidden cards included, for a centralised critic."""
        return self._games.engine.whole_positions()

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"The rows are not separate environments: call action_masks, not {method_name}.")
        return self.action_masks() if indices is None else self.action_masks()[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise ValueError("The rows share their attributes, so leave out `indices`.")
        setattr(self, attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._games.close()
