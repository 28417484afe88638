"""PPO from top to bottom: collect, update, evaluate, save. Importing this imports torch."""

import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule, explained_variance

from cardzoo.agents.arena.bots import Bot, is_trusted
from cardzoo.agents.arena.loop import Arena, ask
from cardzoo.agents.loading import default_opponent
from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.solver import build_tree, exploitability_of, is_solvable
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.checkpoint import Checkpoint, Row
from cardzoo.agents.training.ppo.compiled import CompiledNetworks, batch_of
from cardzoo.agents.training.ppo.config import Config
from cardzoo.agents.training.ppo.devices import seeded
from cardzoo.agents.training.ppo.games import MAGNET, TrainingGames
from cardzoo.agents.training.ppo.networks import Actor, FeatureActor, ObservationActor, Stack
from cardzoo.agents.training.ppo.older_weight_sharing import share_weights
from cardzoo.agents.training.ppo.passes import Targets
from cardzoo.agents.training.ppo.policy import ActorCritic
from cardzoo.agents.training.ppo.rollouts import RolloutBuffer, rotated
from cardzoo.agents.training.ppo.user_network import UserActor
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.kit import Floats, Words
from cardzoo.envs.registry import make_variant

_IMITATION_RATE, _IMITATION_BATCH = 2e-3, 1024
_LABEL_SMOOTHING = 0.1  # Spread over the legal moves, so that PPO still tries those that the teacher never plays.
_LEAST_PRIORITY = 0.02  # So that an opponent which is always beaten is not forgotten.
_WATCH_EVERY = 7  # Decisions. What such a sample misses was hardly learnt either.


class Trainer(MaskablePPO):
    """MaskablePPO that collects from whole batches of games, in which several sides may learn, and works in rounds.

    A round depends only on the checkpoint before it and the seed, so a resumed run ends as an unbroken one does.
    The `opponents`, by name, and a teacher play as they do in any tournament, whatever the device.
    """

    policy: ActorCritic
    rollout_buffer: RolloutBuffer  # type: ignore[assignment]

    def __init__(
        self,
        config: Config,
        opponents: Mapping[str, Bot],
        init: NetworkAgent | None,
        network: Any,
        device: torch.device,
        workers: int = 1,
    ) -> None:
        self.config, self.settings, self.init, self._network = config, config.hyperparameters, init, network
        self.variant, self.opponents = make_variant(config.game, config.options), opponents
        self.baselines = {name: config.spec(name).make() for name in ("random", default_opponent(self.variant.game))}
        self.log: list[Row] = []
        self.pool: list[Arrays] = []  # The past selves, oldest first.
        same = ("n_steps", "batch_size", "n_epochs", "gamma", "vf_coef")
        keywords: dict[str, Any] = {name: getattr(self.settings, name) for name in same}
        super().__init__(ActorCritic, env=None, ent_coef=1, device=device, **keywords)  # type: ignore[arg-type]
        self._overlaps = workers > 1 and bool(self.policy.compiled) and all(map(is_trusted, opponents.values()))
        self.torch_threads = 1 if self.policy.compiled else workers

    def _setup_model(self) -> None:
        settings, width = self.settings, self.settings.critic_width
        with seeded(derive_seed("weights", self.config.seed), self.device):
            actor = self._make_actor()
            self.games = games = TrainingGames(self.variant, settings, actor.reads_features)
            critic = Stack([actor.shared_size + games.hidden_size, width, width // 2, games.sides])
            if self.config.share_weights and isinstance(actor, ObservationActor):
                share_weights(actor.stack, critic, games)
            if self.init and not self.config.imitate:
                actor.start_from(self.init, str(self.config.init))
            self.policy = ActorCritic(actor, critic, games, settings, self.device)
        self.rollout_buffer, self.action_space = RolloutBuffer(settings, games.sides), games.action_space
        self._spare_buffer = RolloutBuffer(settings, games.sides)
        self._spare_buffer.generator = self.rollout_buffer.generator
        self.clip_range = FloatSchedule(settings.clip_range)
        self.set_logger(Logger(None, []))

    def _make_actor(self) -> Actor:
        game, shape, patience = self.variant.game, self.config.actor_shape(), self.settings.patience
        if self._network is not None:
            return UserActor(self._network, game, patience)
        if self.settings.features:
            return FeatureActor(game, shape.hidden, shape.move_hidden, patience)
        return ObservationActor(game, shape.hidden, shape.activation)

    def restore(self, stored: Checkpoint) -> None:
        self.policy.restore(stored.model)
        self.log, self.pool, self.num_timesteps = stored.log, stored.pool, stored.log[-1]["steps"]
        for snapshot in self.pool:
            self.policy.actor.player(snapshot).check_game(self.variant.game)

    def learn(self, folder: Path, report: Callable[[Row], object]) -> None:  # type: ignore[override]
        """Spend the budget. `report` gets the clocks and the latest scores before each rollout."""
        self.log = self.log or [{"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, **self.evaluate()}]
        self._start = (time.monotonic() - self.log[-1]["seconds"], time.process_time() - self.log[-1]["cpu_seconds"])
        # A policy that is there stays as it is, since other runs may know it by its checksum.
        self.save_round(folder, with_policy=bool(self.pool) and not self.policy_path(folder).exists())
        with closing(files.TensorBoard(folder, self.log[-1])) as board:
            try:
                while self.config.done(self.log[-1]) < 1:
                    self.run_round(folder, report)
                    self.save_round(folder)
                    board.add(self.log[-1])
            finally:
                files.draw_curve(folder, self.variant.game.title, self.log)

    def run_round(self, folder: Path, report: Callable[[Row], object]) -> None:
        now, actor, keep_every = self.log[-1], self.policy.actor, self.config.keep_every
        self.begin_round(derive_seed("round", self.config.seed, self.num_timesteps))
        report(now)
        with closing(self._rollouts()) as rollouts:
            for buffer in rollouts:
                if self.num_timesteps < self.config.imitate:
                    self.imitate()
                else:
                    self._current_progress_remaining = 1 - self.config.done(now)
                    self.train()
                actor.watch(buffer.inputs_at(np.arange(0, buffer.size, _WATCH_EVERY)))
                self.num_timesteps += buffer.size
                now = now | self._clocks()
                if keep_every and self.num_timesteps % keep_every < buffer.size:
                    path = folder / files.SNAPSHOTS / f"{self.num_timesteps}{actor.suffix}"
                    self._save_policy(path, actor.snapshot(), self._clocks())
                if self.config.done(now) >= 1:
                    break
                report(now)
        self.pool = [*self.pool, actor.snapshot()][-self.settings.pool_size :]
        figures = self.evaluate() | self._statistics()
        self.log.append(self._clocks() | figures)

    def begin_round(self, seed: int) -> None:
        """Choose the opponents, move the magnet to the policy, and start the games and all chance anew."""
        self.games.begin(self._weighed_opponents(), derive_seed("deals", seed))
        self.magnet = self.policy.actor.frozen() if self.settings.magnet_coef else None
        self.policy.generator.manual_seed(derive_seed("moves", seed))
        self.rollout_buffer.generator.manual_seed(derive_seed("minibatches", seed))
        self.logger.name_to_value.clear()

    def _weighed_opponents(self) -> list[tuple[Bot, float]]:
        if self.opponents:
            losses = [1 - self.log[-1].get(files.SCORE + name, 0.5) for name in self.opponents]
            priorities = np.clip(losses, _LEAST_PRIORITY, 1) ** self.settings.prioritise
            return list(zip(self.opponents.values(), priorities * (self.config.weights or 1), strict=True))
        share = self.settings.self_play if self.pool else 0
        past_selves = [(self.policy.actor.player(snapshot), share / len(self.pool)) for snapshot in self.pool]
        return [(self.baselines[default_opponent(self.variant.game)], 1 - share), *past_selves]

    def _rollouts(self) -> Generator[RolloutBuffer, None, None]:
        """A round's rollouts. A second worker collects each during the update before it, with the older weights."""
        ahead: Future[None] | None = None
        with ThreadPoolExecutor(1) as collector:
            for left in reversed(range(self.settings.round_rollouts)):
                imitating = self.num_timesteps < self.config.imitate
                if ahead:
                    ahead.result()
                    self.rollout_buffer, self._spare_buffer = self._spare_buffer, self.rollout_buffer
                else:
                    self.collect_rollouts(imitating)
                if self._overlaps and left and not imitating:
                    self.policy.prepare_to_act()
                    ahead = collector.submit(self._fill, self._spare_buffer, imitating=False)
                yield self.rollout_buffer

    def collect_rollouts(self, imitating: bool = False) -> None:  # type: ignore[override]
        """Fill the buffer with the learner's own play. For imitation it keeps the teacher's moves instead."""
        self.policy.prepare_to_act()
        self._fill(self.rollout_buffer, imitating)

    @torch.no_grad()
    def _fill(self, buffer: RolloutBuffer, imitating: bool) -> None:
        games, policy = self.games, self.policy
        for step in range(self.n_steps):
            positions = games.positions()
            inputs, movers = policy.read(positions), positions.seats % games.sides
            chance = torch.rand(len(movers), generator=policy.generator)
            actions, buffer.log_probs[step], values = policy.act(inputs, chance)
            if self.magnet:
                inputs[MAGNET] = self.magnet(inputs)[0].log_softmax(dim=1)
            buffer.keep(step, inputs)
            buffer.movers[step], buffer.values[step] = movers, rotated(values, -movers)
            buffer.actions[step] = self.advice() if imitating else actions
            buffer.rewards[step], buffer.ended[step], cut_off = games.play(actions)
            if len(rows := np.flatnonzero(cut_off)):  # A game that is cut off is worth what was still to come.
                buffer.rewards[step, rows] += self.gamma * self._values(rows)
            games.restart()
        buffer.estimate_advantages(self._values())

    def advice(self) -> Words:
        """The teacher's move in every row."""
        engine = self.games.engine
        return ask(self.init, engine, engine.rows) if self.init else self.games.arena.advice()

    def _values(self, cut_off: Words | None = None) -> Floats:
        """The critic's values of the positions at hand, by side."""
        positions = self.games.positions(cut_off)
        values = self.policy.act(self.policy.read(positions), torch.zeros(len(positions.rows)))[2]
        return rotated(values, -positions.seats)

    def train(self) -> None:
        """PPO's clipped update, with the regulariser of `ActorCritic.evaluate_actions`.

        A new critic's advantages are noise. So during a warm-up it learns alone, and the actor then starts slowly.
        """
        settings, steps, left = self.settings, self.num_timesteps, self._current_progress_remaining
        warmup = settings.warmup_steps
        waiting = [each for each in self.policy.actor.parameters() if each.requires_grad and steps < warmup]
        ramp = min((steps - warmup + self.rollout_buffer.size) / warmup, 1) if steps >= warmup > 0 else 1
        self.lr_schedule = FloatSchedule(_IMITATION_RATE if waiting else settings.learning_rate * ramp * left)
        self.policy.entropy_weight = settings.ent_coef * (1 - settings.ent_decay * (1 - left))
        for parameter in waiting:
            parameter.requires_grad_(False)
        if self.policy.compiled:
            self._train_compiled(self.policy.compiled)
        else:
            super().train()
        for parameter in waiting:
            parameter.requires_grad_(True)

    def _train_compiled(self, networks: CompiledNetworks) -> None:
        """The same update as MaskablePPO's own."""
        policy, buffer, figures = self.policy, self.rollout_buffer, []
        self._update_learning_rate(policy.optimizer)
        batch, weights = batch_of(buffer.inputs), (self.settings.clip_range, policy.entropy_weight, self.vf_coef)
        for _ in range(self.n_epochs):
            for rows, (actions, _, log_probs, advantages, returns) in buffer.minibatches(self.settings.batch_size):
                scaled = (advantages - advantages.mean()) / (advantages.std(ddof=1) + np.float32(1e-8))
                targets = Targets(actions, log_probs, scaled, returns, *map(float, weights))
                policy.optimizer.zero_grad()
                figures.append(networks.differentiate(batch, rows, targets, self.max_grad_norm))
                policy.optimizer.step()
        value_loss, policy.entropy, approx_kl = np.mean(figures, axis=0).tolist()
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        for name, value in {"value_loss": value_loss, "approx_kl": approx_kl, "explained_variance": explained}.items():
            self.logger.record(f"train/{name}", value)

    def imitate(self) -> None:
        """The actor learns the buffer's moves, and the critic its returns."""
        optimiser = self.policy.optimizer
        optimiser.param_groups[0]["lr"] = _IMITATION_RATE
        self.policy.set_training_mode(True)
        for batch in self.rollout_buffer.get(min(_IMITATION_BATCH, self.settings.batch_size)):
            log_probs, values = self.policy(batch.observations)
            advised = log_probs.gather(1, batch.actions[:, None]).mean()
            any_legal = ((log_probs * batch.action_masks).sum(dim=1) / batch.action_masks.sum(dim=1)).mean()
            value_loss = torch.nn.functional.mse_loss(values.flatten(), batch.returns)
            loss = self.vf_coef * value_loss - (1 - _LABEL_SMOOTHING) * advised - _LABEL_SMOOTHING * any_legal
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
            optimiser.step()

    def evaluate(self) -> Row:
        """The policy's score against each baseline and opponent and, in a small game, its exploitability."""
        player = self.policy.actor.player(self.policy.actor.snapshot(), self.settings.greedy)
        rivals = {**self.baselines, **self.opponents}
        row = {files.SCORE + name: round(self._score(player, rival), 5) for name, rival in rivals.items()}
        if is_solvable(self.variant):
            row[files.EXPLOITABILITY] = round(exploitability_of(build_tree(self.variant), player), 6)
        return row

    def _score(self, player: Bot, rival: Bot) -> float:
        """The player's share of the wins on fresh deals, seated as in a tournament: alternately, and then swapped."""
        seed = derive_seed("scores", self.config.seed, self.num_timesteps)
        engine = Engine(self.variant, 2 * self.settings.score_deals, seed)
        engine.deal(engine.rows, engine.rows // 2)
        lineup = (engine.rows[:, None] + np.arange(self.variant.players)) % 2
        return float(Arena(engine, [player, rival], lineup, inline=True).play().outcomes().share(lineup == 0).mean())

    def _statistics(self) -> Row:
        """Figures of the round's games, and of its last PPO update."""
        figures, logged = self.games.statistics(), self.logger.name_to_value
        if logged:
            figures["entropy"] = self.policy.entropy
            figures |= {name: logged[f"train/{name}"] for name in ("value_loss", "explained_variance", "approx_kl")}
        return {name: round(float(value), 5) for name, value in figures.items() if np.isfinite(value)}

    def _clocks(self) -> Row:
        seconds, cpu_seconds = time.monotonic() - self._start[0], time.process_time() - self._start[1]
        return {"steps": self.num_timesteps, "seconds": round(seconds, 2), "cpu_seconds": round(cpu_seconds, 2)}

    def save_round(self, folder: Path, with_policy: bool = True) -> None:
        """The policy goes first, so that it is never behind the checkpoint. A resumed run writes the log again."""
        if with_policy:
            self._save_policy(self.policy_path(folder), self.pool[-1], self.log[-1])
        Checkpoint(self.config, self.log, self.pool, self.policy.state()).save(folder / files.CHECKPOINT)
        files.write_log(folder, self.log)

    def policy_path(self, folder: Path) -> Path:
        return folder / f"policy{self.policy.actor.suffix}"

    def _save_policy(self, path: Path, snapshot: Arrays, reached: Row) -> None:
        training = {**msgspec.to_builtins(self.config), "reached": reached}
        self.policy.actor.save(path, snapshot, self.settings.greedy, training)
