"""PPO from top to bottom: collect, estimate advantages, update, evaluate, save. Importing this imports torch."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule
from torch import Tensor

from cardzoo.agents.base import Bot, RandomAgent
from cardzoo.agents.nn.agent import PolicyAgent
from cardzoo.agents.nn.archive import reading
from cardzoo.agents.nn.network import Layer, Network
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.ppo import checkpoint as files
from cardzoo.agents.ppo.checkpoint import Checkpoint, Row
from cardzoo.agents.ppo.config import Config
from cardzoo.agents.ppo.environment import TrainingGames, score_against
from cardzoo.agents.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.ppo.model import ActorCritic
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.registry import make_variant

_IMITATION_RATE, _IMITATION_BATCH = 2e-3, 1024
_LABEL_SMOOTHING = 0.1  # Spread over the legal moves, so that PPO still tries those that the teacher never plays.


class Trainer:
    """A round depends only on the checkpoint before it and the seed, so a resumed run ends as an unbroken one does."""

    def __init__(self, config: Config, folder: Path, opponents: Sequence[Bot], stored: Checkpoint | None) -> None:
        self.config, self.settings, self.folder, self.opponents = config, config.hyperparameters, folder, opponents
        self.variant, self.heuristic = make_variant(config.game, config.options), config.spec("heuristic").make()
        self.games = TrainingGames(self.variant, self.settings)
        with torch.random.fork_rng(devices=[]):  # The caller's generator is left alone.
            torch.default_generator.manual_seed(derive_seed("weights", config.seed))
            self.model = ActorCritic(self.variant.game, self.games.input_size, self.settings)
        self.buffer = RolloutBuffer(self.settings, self.model)
        self.ppo = _maskable_ppo(self.model, self.buffer, self.settings)
        if stored:
            with reading(folder / files.CHECKPOINT, "checkpoint"):
                self.model.restore(stored.model)
            self.log, self.pool = stored.log, stored.pool
        else:
            self.log, self.pool = [{"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, **self.evaluate(0)}], []
        self._start = (time.monotonic() - self.log[-1]["seconds"], time.process_time() - self.log[-1]["cpu_seconds"])

    def run(self) -> Generator[Row, None, None]:
        """Spend the budget. Yields the clocks and the latest scores before each rollout, and at the end."""
        self.save()
        with closing(files.TensorBoard(self.folder, self.log[-1])) as board:
            try:
                while self.config.done(self.log[-1]) < 1:
                    yield from self.run_round()
                    self.save()
                    board.add(self.log[-1])
            finally:
                files.draw_curve(self.folder, self.variant.game.title, self.log)
        yield self.log[-1]

    def run_round(self) -> Iterator[Row]:
        now = self.log[-1]
        self.begin_round(derive_seed("round", self.config.seed, now["steps"]))
        for _ in range(self.settings.round_rollouts):
            yield now
            imitating = now["steps"] < self.config.imitate
            self.collect(imitating)
            self.buffer.estimate_advantages(self.bootstrap())
            if imitating:
                self.imitate()
            else:
                self.update(self.settings.learning_rate * (1 - self.config.done(now)))
            now = now | self._clocks(now["steps"] + self.buffer.size)
            if self.config.done(now) >= 1:
                break
        self.pool = [*self.pool, self.model.layers()][-self.settings.pool_size :]
        figures = self.evaluate(now["steps"]) | self._statistics()
        self.log.append(self._clocks(now["steps"]) | figures)

    def begin_round(self, seed: int) -> None:
        """Choose the opponents, and start the games and all chance anew."""
        share = self.settings.self_play if self.pool else 0
        past = [(PolicyAgent(self._network(layers)), share / len(self.pool)) for layers in self.pool]
        opponents = [(bot, 1.0) for bot in self.opponents] or [(self.heuristic, 1 - share), *past]
        self.games.begin(opponents, derive_seed("deals", seed))
        self.model.generator.manual_seed(derive_seed("moves", seed))
        self.buffer.generator.manual_seed(derive_seed("minibatches", seed))
        self.ppo.logger.name_to_value.clear()

    @torch.no_grad()
    def collect(self, imitating: bool = False) -> None:
        """Fill the buffer with the learner's own play. For imitation it keeps the heuristic's moves instead."""
        games, buffer = self.games, self.buffer
        for step in range(self.settings.n_steps):
            buffer.inputs[step], buffer.masks[step] = torch.from_numpy(games.inputs()), torch.from_numpy(games.mask())
            log_probs, values = self.model(buffer.inputs[step], buffer.masks[step])
            actions = self.model.sample(log_probs)
            buffer.values[step], buffer.log_probs[step] = values, log_probs.gather(1, actions[:, None])[:, 0]
            buffer.actions[step] = games.arena.advice() if imitating else actions
            buffer.rewards[step] = games.step(actions.numpy())
            terminated, truncated = games.endings()
            buffer.ended[step] = terminated | truncated
            if len(rows := np.flatnonzero(truncated)):  # A game that is cut off is worth what was still to come.
                buffer.rewards[step, rows] += self.settings.gamma * self.bootstrap(rows)
            games.restart(np.flatnonzero(buffer.ended[step]))
        self.model.note_inputs(buffer.inputs[::7].flatten(0, 1))  # What a sample misses was hardly learnt either.

    @torch.no_grad()
    def bootstrap(self, rows: Words | None = None) -> Floats:
        """The critic's values of the positions at hand."""
        return self.model(torch.from_numpy(self.games.inputs(rows)))[1].numpy()

    def update(self, learning_rate: float) -> None:
        """PPO's clipped update, on the losses of `ActorCritic.evaluate_actions`."""
        self.ppo.lr_schedule = FloatSchedule(learning_rate)
        self.ppo.train()

    def imitate(self) -> None:
        """The actor learns the buffer's moves, and the critic its returns."""
        optimiser = self.model.optimizer
        optimiser.param_groups[0]["lr"] = _IMITATION_RATE
        for batch in self.buffer.get(_IMITATION_BATCH):
            log_probs, values = self.model(batch.observations, batch.action_masks)
            advised = log_probs.gather(1, batch.actions[:, None]).mean()
            any_legal = ((log_probs * batch.action_masks).sum(dim=1) / batch.action_masks.sum(dim=1)).mean()
            value_loss = torch.nn.functional.mse_loss(values, batch.returns)
            loss = self.settings.vf_coef * value_loss - (1 - _LABEL_SMOOTHING) * advised - _LABEL_SMOOTHING * any_legal
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.ppo.max_grad_norm)
            optimiser.step()

    def evaluate(self, steps: int) -> Row:
        """The policy's score against each baseline, on fresh deals."""
        bot = PolicyAgent(self._network(self.model.layers()), self.settings.greedy)
        baselines: dict[str, Bot] = {"random": RandomAgent()}
        if heuristic_of(self.variant.game):
            baselines["heuristic"] = self.heuristic
        baselines |= zip(self.config.opponents, self.opponents, strict=True)
        deals, seed = self.settings.score_deals, derive_seed("scores", self.config.seed, steps)
        return {
            files.SCORE + name: round(score_against(self.variant, bot, baseline, deals, seed), 5)
            for name, baseline in baselines.items()
        }

    def save(self) -> None:
        """The checkpoint goes first: a resumed run writes the rest again from it."""
        Checkpoint(self.config, self.log, self.pool, self.model.state()).save(self.folder / files.CHECKPOINT)
        files.write_log(self.folder, self.log)
        if self.pool:
            training = {**msgspec.to_builtins(self.config), "reached": self.log[-1]}
            self._network(self.pool[-1], greedy=self.settings.greedy, training=training).save(
                self.folder / files.POLICY
            )

    def _network(self, layers: list[Layer], **details: Any) -> Network:
        return Network(self.config.game, self.config.encoding, layers, **details)

    def _statistics(self) -> Row:
        """Figures of the round's games, and of its last PPO update."""
        figures, logged = self.games.statistics(), self.ppo.logger.name_to_value
        if logged:
            figures["entropy"] = -logged["train/entropy_loss"]
            figures |= {name: logged[f"train/{name}"] for name in ("value_loss", "explained_variance", "approx_kl")}
        return {name: round(float(value), 5) for name, value in figures.items() if np.isfinite(value)}

    def _clocks(self, steps: int) -> Row:
        seconds, cpu_seconds = time.monotonic() - self._start[0], time.process_time() - self._start[1]
        return {"steps": steps, "seconds": round(seconds, 2), "cpu_seconds": round(cpu_seconds, 2)}


class RolloutBuffer:
    """A rollout's decisions by step and row. It allocates once, and shuffles with a generator of its own."""

    def __init__(self, settings: Hyperparameters, model: ActorCritic) -> None:
        shape = (settings.n_steps, settings.num_envs)
        self.settings, self.size, self.generator = settings, shape[0] * shape[1], torch.Generator()
        self.inputs = torch.empty((*shape, model.features_dim), dtype=model.precision)
        self.masks = torch.empty((*shape, len(model.game.actions)), dtype=torch.bool)
        self.actions, self.ended = np.empty(shape, np.int64), np.empty(shape, np.bool_)
        self.rewards, self.values, self.log_probs, self.advantages, self.returns = np.empty((5, *shape), np.float32)

    def estimate_advantages(self, last_values: Floats) -> None:
        """Generalised advantage estimation."""
        gamma, value, advantage = self.settings.gamma, last_values, np.zeros_like(last_values)
        for step in reversed(range(len(self.values))):
            goes_on = ~self.ended[step]
            error = self.rewards[step] + gamma * value * goes_on - self.values[step]
            advantage = self.advantages[step] = error + gamma * self.settings.gae_lambda * advantage * goes_on
            value = self.values[step]
        self.returns = self.advantages + self.values

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        numbers = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        flat: list[Tensor] = [torch.from_numpy(column.ravel()) for column in numbers]
        columns = (self.inputs.flatten(0, 1), *flat, self.masks.flatten(0, 1))
        # Even parts: a last minibatch of one would have no spread to scale its advantages by.
        for rows in torch.randperm(self.size, generator=self.generator).tensor_split(max(self.size // batch_size, 1)):
            yield MaskableRolloutBufferSamples(*(column.index_select(0, rows) for column in columns))


def _maskable_ppo(model: ActorCritic, buffer: Any, settings: Hyperparameters) -> MaskablePPO:
    """MaskablePPO for its update alone. Its own way to collect loops over the rows in Python."""
    passed_on = {name: getattr(settings, name) for name in ("batch_size", "n_epochs", "ent_coef", "vf_coef")}
    no_env: Any = None
    ppo = MaskablePPO(type(model), no_env, device="cpu", _init_setup_model=False, **passed_on)
    ppo.policy, ppo.rollout_buffer, ppo.action_space = model, buffer, model.action_space
    ppo.clip_range = FloatSchedule(settings.clip_range)
    ppo.set_logger(Logger(None, []))
    return ppo


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
