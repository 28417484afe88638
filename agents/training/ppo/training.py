"""What `cardzoo train` does. Torch is imported only once the arguments have passed their checks."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cardzoo.envs.kit import Integer
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs, resolve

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
    exploitability: float | None = None  # Exact, in a game that is small enough.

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
    init: str | os.PathLike[str] | None = None,
    keep_every: int | None = None,
    network: Any = None,
    device: str = "cpu",
) -> Training:
    """Train MaskablePPO in the folder `out`, against the `opponents` or else its past selves and the heuristic.

    `opponents` is an agent, a list, or `{agent: weight}`. `init` is a policy to start from. The first `imitate` steps
    copy its moves, or else the heuristic's. `network` is "my_net.py:Net" or the class itself. With `resume`, whatever
    is left out comes from the checkpoint. docs/training.md has the rest.
    """
    from cardzoo.agents.loading.pool import BotPool
    from cardzoo.agents.training.ppo.checkpoint import CHECKPOINT, EXPLOITABILITY, POLICY, claim, scores_in
    from cardzoo.agents.training.ppo.config import continue_config, make_config

    opponents, spec = opponents if isinstance(opponents, list | tuple | Mapping) else [opponents], find_game(game)
    given = {"steps": steps, "minutes": minutes, "seed": seed, "opponents": opponents or None, "imitate": imitate}
    given |= {"options": options, "hyperparameters": hyperparameters, "keep_every": keep_every}
    given |= {"init": init, "network": network}
    given = {name: value for name, value in given.items() if value is not None}
    folder, threads = resolve(out), _WORKERS.clean(workers) or 1
    check_outputs({"--out": folder / POLICY})
    with ExitStack() as stack:
        stored = stack.enter_context(claim(folder, resume)) if resume and (folder / CHECKPOINT).exists() else None
        try:
            config = continue_config(stored.config, spec, given) if stored else make_config(spec, given)
        except ValueError as error:
            if stored:
                raise ValueError(f"Cannot resume the run in {folder}: {str(error).rstrip('.')}.") from None
            raise
        pool = stack.enter_context(BotPool(spec))
        bots = [pool.add(config.spec(agent)) for agent in opponents or config.opponents]
        if not stored and folder.exists():
            stack.enter_context(claim(folder, resume=False))
        is_claimed = folder.exists()
        import_extra("sb3_contrib", "train")
        from cardzoo.agents.training.ppo.devices import find_device, torch_threads
        from cardzoo.agents.training.ppo.trainer import Trainer

        stack.enter_context(torch_threads(threads))
        trainer = Trainer(config, folder, bots, stored, network, find_device(device))
        if not is_claimed:  # Only now, so that bad arguments leave no folder behind.
            stack.enter_context(claim(folder, resume=False))
        for row in stack.enter_context(closing(trainer.run())):
            clocks, done = (row["steps"], row["seconds"], row["cpu_seconds"]), min(config.done(row), 1)
            status = Training(
                spec.name, trainer.policy, config.seed, *clocks, done, scores_in(row), row.get(EXPLOITABILITY)
            )
            if progress:
                progress(status)
        return status
