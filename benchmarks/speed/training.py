"""Learner steps a second: `cardzoo train` beside the usual recipe, in one process on one thread."""

import tempfile
import time
from dataclasses import dataclass
from typing import Any

import gymnasium
import pettingzoo

from cardzoo import agents
from cardzoo.agents.training.ppo.checkpoint import read_log
from cardzoo.agents.training.ppo.config import new_config
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.extras import import_extra

_USUAL_GAME = "classic/texas_holdem-v4"
_SHOWN = ("n_steps", "batch_size", "n_epochs")


@dataclass(frozen=True)
class TrainingRate:
    name: str
    steps_per_second: float  # Of this process's CPU time.
    steps: int
    settings: dict[str, Any]


def measure_training(game: str = "crazy_eights", **hyperparameters: Any) -> tuple[TrainingRate, TrainingRate]:
    """Our rate and the usual recipe's, each after a warm-up. It takes about half a minute, and two extras."""
    import_extra("sb3_contrib", "train")
    for module in ("rlcard", "pygame"):
        import_extra(module, "peers")
    from cardzoo.agents.training.ppo.devices import torch_threads

    with torch_threads(1):
        return _ours(game, hyperparameters), _usual()


def _ours(game: str, hyperparameters: dict[str, Any]) -> TrainingRate:
    """The second round of a real run, with its scoring and its checkpoint."""
    from cardzoo.agents.training.ppo.policy import has_fast_bfloat16

    settings = new_config(find_game(game), {"hyperparameters": hyperparameters}).hyperparameters
    steps = settings.num_envs * settings.n_steps * settings.round_rollouts
    with tempfile.TemporaryDirectory(prefix="cardzoo-") as folder:
        trained = agents.train(game, folder, steps=2 * steps, seed=0, hyperparameters=hyperparameters)
        *_, before, after = read_log(trained.policy.parent)
    shown = {"recipe": trained.recipe} | {name: getattr(settings, name) for name in ("num_envs", *_SHOWN, "width")}
    shown["precision"] = "bfloat16" if settings.bfloat16 and has_fast_bfloat16() else "float32"
    return TrainingRate(f"cardzoo train {game}", steps / (after["cpu_seconds"] - before["cpu_seconds"]), steps, shown)


def _usual() -> TrainingRate:
    model = import_extra("sb3_contrib", "train").MaskablePPO("MlpPolicy", _EverySeat(), device="cpu")
    model.learn(model.n_steps)
    start = time.process_time()
    model.learn(model.n_steps, reset_num_timesteps=False)
    rate = model.n_steps / (time.process_time() - start)
    shown = {"num_envs": 1, **{name: getattr(model, name) for name in _SHOWN}}
    shown |= {"hidden_layers": model.policy.net_arch["pi"], "precision": "float32"}
    return TrainingRate("default MaskablePPO on PettingZoo's texas_holdem", rate, model.n_steps, shown)


class _EverySeat(gymnasium.Env[Any, Any]):
    """The usual way into Stable-Baselines3: the learner moves for whoever is on turn, all in one trajectory."""

    def __init__(self) -> None:
        self._env: Any = pettingzoo.make("aec", _USUAL_GAME)
        first = self._env.possible_agents[0]
        parts: Any = self._env.observation_space(first)
        self.observation_space = parts["observation"]
        self.action_space = self._env.action_space(first)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self._env.reset(seed=seed)
        self._seen = self._env.observe(self._env.agent_selection)
        return self._seen["observation"], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        mover = self._env.agent_selection
        self._env.step(action)
        self._seen, _, terminated, truncated, _ = self._env.last()
        return self._seen["observation"], self._env.rewards[mover], terminated, truncated, {}

    def action_masks(self) -> Any:
        return self._seen["action_mask"]
