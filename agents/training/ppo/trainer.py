"""PPO from top to bottom: collect, estimate advantages, update, evaluate, save. Importing this imports torch."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.arena.loop import ask
from cardzoo.agents.players.base import Bot, RandomAgent
from cardzoo.agents.players.network.archive import Arrays, reading
from cardzoo.agents.solver import build_tree, exploitability_of, is_solvable
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.actors import frozen, on_device
from cardzoo.agents.training.ppo.building import build_actor
from cardzoo.agents.training.ppo.checkpoint import Checkpoint, Row
from cardzoo.agents.training.ppo.config import Config
from cardzoo.agents.training.ppo.devices import seeded
from cardzoo.agents.training.ppo.environment import TrainingGames, score_against
from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters
from cardzoo.agents.training.ppo.model import MAGNET, ActorCritic
from cardzoo.agents.training.ppo.rollouts import RolloutBuffer, rotated
from cardzoo.agents.training.ppo.starting import starting_policy
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.registry import make_variant

_IMITATION_RATE, _IMITATION_BATCH = 2e-3, 1024
_LABEL_SMOOTHING = 0.1  # Spread over the legal moves, so that PPO still tries those that the teacher never plays.
_LEAST_PRIORITY = 0.02  # So that an opponent which is always beaten is not forgotten.


class Trainer:
    """A round depends only on the checkpoint before it and the seed, so a resumed run ends as an unbroken one does."""

    def __init__(
        self,
        config: Config,
        folder: Path,
        opponents: Sequence[Bot],
        stored: Checkpoint | None,
        network: Any = None,
        device: torch.device = torch.device("cpu"),  # noqa: B008 (it cannot change)
    ) -> None:
        self.config, self.settings, self.folder = config, config.hyperparameters, folder
        self.variant, self.heuristic = make_variant(config.game, config.options), config.spec("heuristic").make()
        game, self.games = self.variant.game, TrainingGames(self.variant, self.settings)
        self.opponents = [on_device(bot, game, device) for bot in opponents]
        still_imitates = (stored.log[-1]["steps"] if stored else 0) < config.imitate
        has_init = config.init and (still_imitates or not stored)
        init = starting_policy(config.spec(config.init), game) if has_init else None
        self.teacher = init and on_device(init, game, device)
        with seeded(derive_seed("weights", config.seed), device):
            actor = build_actor(config, self.variant, network, None if config.imitate else init)
            self.model = ActorCritic(actor, self.games, self.settings, device)
        self.buffer = RolloutBuffer(self.settings, self.games.sides)
        self.ppo = _maskable_ppo(self.model, self.buffer, self.settings)
        if stored:
            with reading(folder / files.CHECKPOINT, "checkpoint"):
                self.model.restore(stored.model)
                self.log, self.pool = stored.log, stored.pool
                self.past_selves = [actor.player(snapshot) for snapshot in self.pool]
        else:
            self.log, self.pool = [{"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, **self.evaluate(0)}], []
            self.past_selves = []
        self.policy = folder / f"policy{actor.suffix}"

    def run(self) -> Generator[Row, None, None]:
        """Spend the budget. Yields the clocks and the latest scores before each rollout, and at the end."""
        self._start = (time.monotonic() - self.log[-1]["seconds"], time.process_time() - self.log[-1]["cpu_seconds"])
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
        now, actor, keep_every = self.log[-1], self.model.actor, self.config.keep_every
        self.begin_round(derive_seed("round", self.config.seed, now["steps"]))
        for _ in range(self.settings.round_rollouts):
            yield now
            imitating = now["steps"] < self.config.imitate
            self.collect(imitating)
            self.buffer.estimate_advantages(self.bootstrap())
            with seeded(derive_seed("dropout", self.config.seed, now["steps"]), self.model.device):
                self.imitate() if imitating else self.update(now["steps"], self.config.done(now))
            now = now | self._clocks(now["steps"] + self.buffer.size)
            if keep_every and now["steps"] % keep_every < self.buffer.size:
                path = self.folder / files.SNAPSHOTS / f"{now['steps']}{actor.suffix}"
                self._save_policy(path, actor.snapshot(), self._clocks(now["steps"]))
            if self.config.done(now) >= 1:
                break
        self.pool = [*self.pool, actor.snapshot()][-self.settings.pool_size :]
        self.past_selves = [*self.past_selves, actor.player(self.pool[-1])][-self.settings.pool_size :]
        figures = self.evaluate(now["steps"]) | self._statistics()
        self.log.append(self._clocks(now["steps"]) | figures)

    def begin_round(self, seed: int) -> None:
        """Choose the opponents, move the magnet to the policy, and start the games and all chance anew."""
        self.games.begin(self._weighed_opponents(), derive_seed("deals", seed))
        self.magnet = frozen(self.model.actor) if self.settings.magnet_coef else None
        self.model.generator.manual_seed(derive_seed("moves", seed))
        self.buffer.generator.manual_seed(derive_seed("minibatches", seed))
        self.ppo.logger.name_to_value.clear()

    def _weighed_opponents(self) -> list[tuple[Bot, float]]:
        if not self.opponents:
            share = self.settings.self_play if self.pool else 0
            return [(self.heuristic, 1 - share), *((bot, share / len(self.pool)) for bot in self.past_selves)]
        losses = [1 - self.log[-1].get(files.SCORE + name, 0.5) for name in self.config.opponents]
        priorities = np.clip(losses, _LEAST_PRIORITY, 1) ** self.settings.prioritise
        return list(zip(self.opponents, priorities * (self.config.weights or 1), strict=True))

    @torch.no_grad()
    def collect(self, imitating: bool = False) -> None:
        """Fill the buffer with the learner's own play. For imitation it keeps the teacher's moves instead."""
        games, buffer, model = self.games, self.buffer, self.model
        model.set_training_mode(False)
        for step in range(self.settings.n_steps):
            if step % 7 == 0:  # What a sample misses was hardly learnt either.
                model.actor.watch(games.positions())
            inputs, movers = model.read(games), games.movers()
            log_probs, values = model(inputs)
            drawn = model.sample(log_probs)
            if self.magnet:
                inputs[MAGNET] = self.magnet(inputs)[0].log_softmax(dim=1)
            buffer.keep(step, inputs)
            buffer.movers[step], buffer.values[step] = movers, rotated(values.numpy(force=True), -movers)
            buffer.log_probs[step] = log_probs.gather(1, drawn[:, None])[:, 0].numpy(force=True)
            actions = drawn.numpy(force=True)
            buffer.actions[step] = self._advice() if imitating else actions
            buffer.rewards[step], buffer.ended[step], cut_off = games.play(actions)
            if len(rows := np.flatnonzero(cut_off)):  # A game that is cut off is worth what was still to come.
                buffer.rewards[step, rows] += self.settings.gamma * self.bootstrap(rows)
            games.restart()
        self._entropy = -float((log_probs.exp() * log_probs).sum(dim=1).mean())

    def _advice(self) -> Words:
        engine = self.games.engine
        return ask(self.teacher, engine, engine.rows) if self.teacher else self.games.arena.advice()

    @torch.no_grad()
    def bootstrap(self, rows: Words | None = None) -> Floats:
        """The critic's values of the positions at hand, by side."""
        values = self.model(self.model.read(self.games, rows))[1].numpy(force=True)
        return rotated(values, -self.games.movers()[slice(None) if rows is None else rows])

    def update(self, steps: int, done: float) -> None:
        """PPO's clipped update, with the regulariser of `ActorCritic.evaluate_actions`.

        A new critic's advantages are noise. So it first learns alone, and the actor then starts slowly.
        """
        settings, warmup = self.settings, self.settings.warmup_steps
        waiting = [each for each in self.model.actor.parameters() if each.requires_grad and steps < warmup]
        ramp = min((steps - warmup + self.buffer.size) / warmup, 1) if steps >= warmup > 0 else 1
        self.ppo.lr_schedule = FloatSchedule(_IMITATION_RATE if waiting else settings.learning_rate * ramp * (1 - done))
        self.model.entropy_weight = settings.ent_coef * (1 - settings.ent_decay * done)
        for parameter in waiting:
            parameter.requires_grad_(False)
        self.ppo.train()
        for parameter in waiting:
            parameter.requires_grad_(True)

    def imitate(self) -> None:
        """The actor learns the buffer's moves, and the critic its returns."""
        optimiser = self.model.optimizer
        optimiser.param_groups[0]["lr"] = _IMITATION_RATE
        self.model.set_training_mode(True)
        for batch in self.buffer.get(min(_IMITATION_BATCH, self.settings.batch_size)):
            log_probs, values = self.model(batch.observations)
            advised = log_probs.gather(1, batch.actions[:, None]).mean()
            any_legal = ((log_probs * batch.action_masks).sum(dim=1) / batch.action_masks.sum(dim=1)).mean()
            value_loss = torch.nn.functional.mse_loss(values.flatten(), batch.returns)
            loss = self.settings.vf_coef * value_loss - (1 - _LABEL_SMOOTHING) * advised - _LABEL_SMOOTHING * any_legal
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), self.ppo.max_grad_norm)
            optimiser.step()

    def evaluate(self, steps: int) -> Row:
        """The policy's score against each baseline on fresh deals and, in a small game, its exact exploitability."""
        bot = self.model.actor.player(self.model.actor.snapshot(), self.settings.greedy)
        baselines: dict[str, Bot] = {"random": RandomAgent()}
        if heuristic_of(self.variant.game):
            baselines["heuristic"] = self.heuristic
        baselines |= zip(self.config.opponents, self.opponents, strict=True)
        deals, seed = self.settings.score_deals, derive_seed("scores", self.config.seed, steps)
        row = {
            files.SCORE + name: round(score_against(self.variant, bot, baseline, deals, seed), 5)
            for name, baseline in baselines.items()
        }
        if is_solvable(self.variant):
            row[files.EXPLOITABILITY] = round(exploitability_of(build_tree(self.variant), bot), 6)
        return row

    def save(self) -> None:
        """The checkpoint goes first: a resumed run writes the rest again from it."""
        Checkpoint(self.config, self.log, self.pool, self.model.state()).save(self.folder / files.CHECKPOINT)
        files.write_log(self.folder, self.log)
        if self.pool:
            self._save_policy(self.policy, self.pool[-1], self.log[-1])

    def _save_policy(self, path: Path, snapshot: Arrays, reached: Row) -> None:
        training = {**msgspec.to_builtins(self.config), "reached": reached}
        self.model.actor.save(path, snapshot, self.settings.greedy, training)

    def _statistics(self) -> Row:
        """Figures of the round's games, and of its last PPO update."""
        figures, logged = self.games.statistics(), self.ppo.logger.name_to_value
        if logged:
            figures["entropy"] = self._entropy
            figures |= {name: logged[f"train/{name}"] for name in ("value_loss", "explained_variance", "approx_kl")}
        return {name: round(float(value), 5) for name, value in figures.items() if np.isfinite(value)}

    def _clocks(self, steps: int) -> Row:
        seconds, cpu_seconds = time.monotonic() - self._start[0], time.process_time() - self._start[1]
        return {"steps": steps, "seconds": round(seconds, 2), "cpu_seconds": round(cpu_seconds, 2)}


def _maskable_ppo(model: ActorCritic, buffer: Any, settings: Hyperparameters) -> MaskablePPO:
    """MaskablePPO for its update alone. Its own way to collect loops over the rows in Python."""
    passed_on = {name: getattr(settings, name) for name in ("batch_size", "n_epochs", "vf_coef")}
    no_env: Any = None
    ppo = MaskablePPO(type(model), no_env, ent_coef=1, device=model.device, _init_setup_model=False, **passed_on)
    ppo.policy, ppo.rollout_buffer, ppo.action_space = model, buffer, model.action_space
    ppo.clip_range = FloatSchedule(settings.clip_range)
    ppo.set_logger(Logger(None, []))
    return ppo
