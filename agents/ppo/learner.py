"""MaskablePPO at the practice tables, one rollout at a time. Importing this imports torch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from cardzoo.agents.nn.archive import Arrays
from cardzoo.agents.nn.network import Layer
from cardzoo.agents.ppo.environment import PracticeTables
from cardzoo.agents.ppo.model import ActorCritic, Rollout, has_fast_bfloat16
from cardzoo.agents.ppo.symmetry import SYMMETRIES
from cardzoo.agents.single_seat.sb3 import SeatVecEnv
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words

_PASSED_ON = ("n_steps", "batch_size", "n_epochs", "ent_coef", "vf_coef", "gamma", "gae_lambda", "clip_range")
_NEVER = 2  # As a log interval: each call of `learn` is one iteration.
_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq")
_IMITATION_RATE, _IMITATION_BATCH = 2e-3, 1024
# The share of the imitated choice that is spread over all legal moves, so that PPO still tries the others.
_DOUBT = 0.1


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class Learner:
    """All that lasts from one round to the next is in `state()`. The rest starts anew from the round's seed."""

    def __init__(self, variant: Variant, settings: Mapping[str, Any], seed: int) -> None:
        self.tables = PracticeTables(variant, settings)
        self.rollout_steps: int = settings["num_envs"] * settings["n_steps"]
        self._env = _PracticeEnv(self.tables)
        seen = variant.game.observation.size
        precision = torch.bfloat16 if settings["bfloat16"] and has_fast_bfloat16() else torch.float32
        symmetry = SYMMETRIES.get(variant.game.name) if settings["share_weights"] else None
        shape = {name: settings[name] for name in ("width", "depth")}
        # The library's `seed=` would reseed the global generators of Python, NumPy and torch.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed("weights", seed))
            self.model = MaskablePPO(
                ActorCritic,
                self._env,
                policy_kwargs={"game": variant.game, "symmetry": symmetry, "precision": precision, **shape},
                rollout_buffer_class=Rollout,
                rollout_buffer_kwargs={"precision": precision},
                stats_window_size=10_000,
                device="cpu",
                **{name: settings[name] for name in _PASSED_ON},
            )
        self.model.set_logger(Logger(None, []))
        self._policy, self._rollout = cast(ActorCritic, self.model.policy), cast(Rollout, self.model.rollout_buffer)
        self._lowest, self._highest = np.ones(seen, np.float32), np.zeros(seen, np.float32)  # Of each input so far.

    def begin_round(self, opponents: Any, seed: int) -> None:
        self.tables.choose_opponents(opponents)
        self._env.seed(derive_seed("deals", seed))
        self._policy.generator.manual_seed(derive_seed("moves", seed))
        self._rollout.generator.manual_seed(derive_seed("minibatches", seed))
        self.model.logger.name_to_value.clear()
        self.model.learn(0)  # Resets the games and the statistics.

    def reinforce(self, rate: float) -> None:
        """One rollout, and PPO's update."""
        self.model.lr_schedule = FloatSchedule(rate)
        self.model.learn(self.rollout_steps, _Bystander(), log_interval=_NEVER, reset_num_timesteps=False)
        self._note_inputs()

    def imitate(self) -> None:
        """One rollout of the learner's own play. The actor learns the heuristic's moves, the critic the returns."""
        teacher, optimiser = _Teacher(self.tables), self._policy.optimizer
        teacher.init_callback(self.model)
        self.model.collect_rollouts(self._env, teacher, self._rollout, self.model.n_steps)
        self._rollout.actions[:, :, 0] = teacher.advice[:-1]
        optimiser.param_groups[0]["lr"] = _IMITATION_RATE
        for batch in self._rollout.get(_IMITATION_BATCH):
            log_chances, values = self._policy.judge(batch.observations, batch.action_masks)
            advised = log_chances.gather(1, batch.actions[:, None]).mean()
            any_legal = ((log_chances * batch.action_masks).sum(dim=1) / batch.action_masks.sum(dim=1)).mean()
            value_loss = torch.nn.functional.mse_loss(values[:, 0], batch.returns)
            loss = self.model.vf_coef * value_loss - (1 - _DOUBT) * advised - _DOUBT * any_legal
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(self._policy.parameters(), self.model.max_grad_norm)
            optimiser.step()
        self._note_inputs()

    def _note_inputs(self) -> None:
        """A sample of the rollout will do: an input that hardly ever varies has not been learnt either."""
        inputs, seen = self._rollout.inputs[::7].flatten(0, 1), len(self._lowest)
        self._lowest = np.minimum(self._lowest, inputs.amin(dim=0)[:seen].float().numpy())
        self._highest = np.maximum(self._highest, inputs.amax(dim=0)[:seen].float().numpy())

    def statistics(self) -> dict[str, float]:
        """The mean shaped return and length of the round's last games, and figures from its last PPO update."""
        logged, games = self.model.logger.name_to_value, self.model.ep_info_buffer or ()
        means = {"mean_return": "r", "mean_length": "l"} if games else {}
        figures = {name: float(np.mean([game[key] for game in games])) for name, key in means.items()}
        if "train/entropy_loss" in logged:
            figures["entropy"] = -logged["train/entropy_loss"]
            figures |= {name: logged[f"train/{name}"] for name in ("value_loss", "explained_variance", "approx_kl")}
        return {name: round(float(value), 5) for name, value in figures.items() if np.isfinite(value)}

    def layers(self) -> list[Layer]:
        """The actor in half precision, made blind to inputs that never varied in training.

        Their weights are still random, and would be noise wherever those inputs do vary: match scores, more seats.
        """
        actor: Any = self._policy.actor
        (weights, biases), *rest = [
            (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy()) for layer in actor[::2]
        ]
        constant = self._lowest == self._highest
        biases = biases + (self._lowest[constant, None] * weights[constant]).sum(axis=0)
        weights[constant] = 0
        layers = [
            (weights.astype(np.float16), biases.astype(np.float16)) for weights, biases in [(weights, biases), *rest]
        ]
        if not all(np.isfinite(part).all() for layer in layers for part in layer):
            raise ValueError("Training has diverged. Start a new run with a lower learning_rate.")
        return layers

    def state(self) -> Arrays:
        arrays = {"lowest_inputs": self._lowest, "highest_inputs": self._highest}
        for name, parameter in self._policy.named_parameters():
            arrays[f"model.{name}"] = parameter.detach().numpy()
            moments = self._policy.optimizer.state.get(parameter, {})
            for part in _OPTIMISER_STATE:
                blank = torch.zeros(() if part == "step" else parameter.shape)
                arrays[f"optimiser.{name}.{part}"] = moments.get(part, blank).numpy()
        return arrays

    def restore(self, arrays: Arrays) -> None:
        for name, own in self.state().items():
            if (arrays[name].shape, arrays[name].dtype) != (own.shape, own.dtype):
                raise ValueError(f"{name} does not fit the network")
        self._lowest, self._highest = arrays["lowest_inputs"], arrays["highest_inputs"]
        for name, parameter in self._policy.named_parameters():
            parameter.detach().copy_(torch.tensor(arrays[f"model.{name}"]))
            moments = {part: torch.tensor(arrays[f"optimiser.{name}.{part}"]) for part in _OPTIMISER_STATE}
            self._policy.optimizer.state[parameter] = moments


class _PracticeEnv(SeatVecEnv):
    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> Any:
        """All masks as one item, which MaskablePPO would otherwise stack again row by row."""
        return [super().env_method(method_name, *arguments, **keywords)]


class _Bystander(BaseCallback):
    def update_locals(self, locals_: dict[str, Any]) -> None:
        """The default keeps them in a cycle of references, and each rollout's arrays would wait for the collector."""

    def _on_step(self) -> bool:
        return True


class _Teacher(_Bystander):
    """Notes the heuristic's move at each decision of a rollout, and at the one after it."""

    def __init__(self, tables: PracticeTables) -> None:
        super().__init__()
        self._arena = tables.arena
        self.advice: list[Words] = [self._arena.advice()]

    def _on_step(self) -> bool:
        self.advice.append(self._arena.advice())
        return True
