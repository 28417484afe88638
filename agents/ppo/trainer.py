"""A training run, round by round. Importing this imports torch."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from cardzoo.agents.base import Bot, HeuristicAgent, RandomAgent
from cardzoo.agents.nn.agent import PolicyAgent
from cardzoo.agents.nn.archive import reading
from cardzoo.agents.nn.network import Layer, Network
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.ppo import checkpoint as files
from cardzoo.agents.ppo.checkpoint import Board, Checkpoint
from cardzoo.agents.ppo.config import Plan
from cardzoo.agents.ppo.environment import score_against
from cardzoo.agents.ppo.learner import Learner
from cardzoo.agents.ppo.training import Training
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.registry import make_variant


class Run:
    """A round depends only on the checkpoint before it and the seed, so a resumed run ends as an unbroken one does."""

    def __init__(self, plan: Plan, folder: Path, opponents: Sequence[Bot], checkpoint: Checkpoint | None) -> None:
        self.plan, self.folder, self.opponents, self.settings = plan, folder, opponents, plan.hyperparameters
        self.variant = make_variant(plan.game, plan.options)
        self.learner = Learner(self.variant, self.settings, plan.seed)
        self.baselines: dict[str, Bot] = {"random": RandomAgent()}
        if heuristic_of(self.variant.game):
            self.baselines["heuristic"] = HeuristicAgent()
        self.baselines |= zip(plan.opponents, opponents, strict=True)
        if checkpoint:
            with reading(folder / files.CHECKPOINT, "checkpoint"):
                self.learner.restore(checkpoint.learner)
            self.log, self.pool = checkpoint.log, checkpoint.pool
        else:
            self.log, self.pool = [{"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0, **self._scores(0)}], []
        self.steps: int = self.log[-1]["steps"]
        self._clocks = (time.monotonic() - self.log[-1]["seconds"], time.process_time() - self.log[-1]["cpu_seconds"])

    def finish(self, progress: Callable[[Training], None]) -> Training:
        self._save()
        with closing(Board(self.folder, self.steps)) as board:
            board.add(self.log[-1])
            try:
                while self.plan.done(self.steps, self.log[-1]["seconds"]) < 1:
                    self._play_round(progress)
                    self._save()
                    board.add(self.log[-1])
            finally:
                files.draw_curve(self.folder, self.variant.game.title, self.log)
        status = self._status(self.log[-1]["seconds"], self.log[-1]["cpu_seconds"])
        progress(status)
        return status

    def _play_round(self, progress: Callable[[Training], None]) -> None:
        self.learner.begin_round(self._rivals(), derive_seed("round", self.plan.seed, self.steps))
        status = self._status(self.log[-1]["seconds"], self.log[-1]["cpu_seconds"])
        for _ in range(self.settings["round_rollouts"]):
            progress(status)
            if self.steps < self.plan.imitate:
                self.learner.imitate()
            else:
                self.learner.reinforce(self.settings["learning_rate"] * (1 - status.done))
            self.steps += self.learner.rollout_steps
            status = self._status(*self._times())
            if status.done >= 1:
                break
        self.pool = [*self.pool, self.learner.layers()][-self.settings["pool_size"] :]
        figures = self._scores(self.steps) | self.learner.statistics()
        seconds, cpu_seconds = self._times()
        self.log.append({"steps": self.steps, "seconds": seconds, "cpu_seconds": cpu_seconds, **figures})

    def _rivals(self) -> Any:
        if self.opponents:
            return list(self.opponents)
        share = self.settings["self_play"] if self.pool else 0
        selves = {PolicyAgent(self._network(layers)): share / len(self.pool) for layers in self.pool}
        return {HeuristicAgent(): 1 - share, **selves}

    def _scores(self, steps: int) -> dict[str, float]:
        bot = PolicyAgent(self._network(self.learner.layers()), self.settings["greedy"])
        deals, seed = self.settings["score_deals"], derive_seed("scores", self.plan.seed, steps)
        return {
            files.SCORE + name: round(score_against(self.variant, bot, rival, deals, seed), 5)
            for name, rival in self.baselines.items()
        }

    def _save(self) -> None:
        """The checkpoint goes first: a resumed run writes the rest again from it."""
        Checkpoint(self.plan, self.log, self.pool, self.learner.state()).save(self.folder / files.CHECKPOINT)
        files.write_log(self.folder, self.log)
        if self.pool:
            training = {**asdict(self.plan), "reached": self.log[-1]}
            policy = replace(self._network(self.pool[-1]), greedy=self.settings["greedy"], training=training)
            policy.save(self.folder / files.POLICY)

    def _network(self, layers: list[Layer]) -> Network:
        return Network(self.plan.game, self.plan.encoding, layers)

    def _times(self) -> tuple[float, float]:
        return round(time.monotonic() - self._clocks[0], 2), round(time.process_time() - self._clocks[1], 2)

    def _status(self, seconds: float, cpu_seconds: float) -> Training:
        done, policy = min(self.plan.done(self.steps, seconds), 1), self.folder / files.POLICY
        scores = files.scores_in(self.log[-1])
        return Training(self.variant.game.name, policy, self.plan.seed, self.steps, seconds, cpu_seconds, done, scores)
