"""What `cardzoo train` does. Torch is imported only once the arguments have passed their checks."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cardzoo.envs.kit import Integer
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.extras import import_extra

_WORKERS = Integer("workers", 1, "Threads for torch.", 1, 256)


@dataclass(frozen=True)
class Training:
    """How far a run has come. `scores` are the latest against each baseline, on few deals."""

    game: str
    policy: Path
    seed: int
    steps: int
    seconds: float
    cpu_seconds: float
    done: float  # The share of the steps or minutes.
    scores: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "policy": str(self.policy)}


def train(
    game: str,
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    opponents: Any = (),
    imitate: int | None = None,
    options: Mapping[str, Any] | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
    resume: bool = False,
    workers: int = 1,
    progress: Callable[[Training], None] | None = None,
) -> Training:
    """Train MaskablePPO in the folder `out`, against the `opponents` or else its past selves and the heuristic.

    The first `imitate` steps copy the heuristic. With `resume`, whatever is left out comes from the checkpoint.
    """
    from cardzoo.agents.pool import BotPool
    from cardzoo.agents.ppo.checkpoint import CHECKPOINT, claim
    from cardzoo.agents.ppo.config import Request, continue_plan, make_plan

    opponents = opponents if isinstance(opponents, list | tuple) else [opponents]
    request = Request(find_game(game), steps, minutes, seed, opponents, imitate, options or {}, hyperparameters or {})
    folder, threads = Path(out).expanduser(), _WORKERS.clean(workers) or 1
    plan = None if resume and (folder / CHECKPOINT).exists() else make_plan(request)
    with BotPool(request.game) as pool:
        bots = [pool.add(agent) for agent in opponents]
        with claim(folder, resume) as checkpoint:
            if checkpoint:
                try:
                    plan = continue_plan(checkpoint.plan, request)
                except ValueError as error:
                    raise ValueError(f"Cannot resume the run in {folder}: {str(error).rstrip('.')}.") from None
                bots = bots or [pool.add(spec) for spec in plan.opponents]
            plan = plan or make_plan(request)
            import_extra("sb3_contrib", "train")
            from cardzoo.agents.ppo.learner import torch_threads
            from cardzoo.agents.ppo.trainer import Run

            with torch_threads(threads):
                return Run(plan, folder, bots, checkpoint).finish(progress or (lambda _: None))
