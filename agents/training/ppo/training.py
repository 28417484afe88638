"""`agents.train`: from its arguments to a run in a folder. Torch is imported only once they have passed the checks."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from cardzoo.agents.loading import name_agents
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.players.network.archive import reading
from cardzoo.agents.training.ppo import checkpoint as files
from cardzoo.agents.training.ppo.checkpoint import Checkpoint, Row
from cardzoo.agents.training.ppo.config import SHAPE, Config, check_files, new_config, resumed_config, starting_policy
from cardzoo.envs.kit import Integer
from cardzoo.envs.registry import find_game, stored_game
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs, resolve
from cardzoo.envs.util.run_folder import RunFolder, open_run

_WORKERS = Integer("workers", 1, "Threads.", 1, 256)


@dataclass(frozen=True)
class Training:
    """How far a training run has come."""

    game: str
    """The game's name, with its version."""
    policy: Path
    """The policy file, which is written after each round."""
    seed: int
    """The seed that reproduces the run."""
    steps: int
    """The decisions that the learner has made so far."""
    seconds: float
    """The time that training has taken so far."""
    cpu_seconds: float
    """The processor time that training has taken so far."""
    done: float
    """The share of the steps or minutes that is spent."""
    scores: dict[str, float]
    """The latest share of the wins against each baseline and opponent. Each is from few deals."""
    exploitability: float | None
    """The exact exploitability, in a game that is small enough."""
    recipe: str
    """The name of the run's recipe."""
    hyperparameters: dict[str, Any]
    """The value of each hyperparameter that the run uses."""

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {**asdict(self), "policy": str(self.policy)}


def train(
    game: str,
    out: str | os.PathLike[str],
    *,
    recipe: str | None = None,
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
    """Train a policy with PPO, and keep it with its checkpoint and log in the folder `out`.

    `recipe` is "self-play", "equilibrium" or "past-selves". Each of the `hyperparameters` replaces one of its values.
    `opponents` is an agent, a list, or `{agent: weight}`. Without opponents, the recipe says who plays. `init` is a
    policy to start from. The first `imitate` steps copy its moves, or else the heuristic's. `network` is
    "my_net.py:Net" or the class itself. With `resume`, whatever is left out comes from the checkpoint.
    """
    opponents = opponents if isinstance(opponents, list | tuple | Mapping) else [opponents]
    given = {"recipe": recipe, "steps": steps, "minutes": minutes, "seed": seed, "opponents": opponents or None}
    given |= {"imitate": imitate, "options": options, "hyperparameters": hyperparameters, "keep_every": keep_every}
    given = {name: value for name, value in (given | {"init": init, "network": network}).items() if value is not None}
    path, threads = resolve(out), _WORKERS.clean(workers) or 1
    check_outputs({"--out": path / files.POLICY})
    with open_run(path, files.LAYOUT, resume) as folder:
        if folder.is_resumed:
            stored = files.read_run(path)[0]
            config = resumed_config(stored, find_game(game, [stored.game]), given, folder)
        else:
            config = new_config(find_game(game), given)
        return run(config, folder, opponents or config.opponents, network, device, threads, progress)


def run(
    config: Config,
    folder: RunFolder,
    opponents: Iterable[Any],
    network: Any,
    device: str,
    threads: int = 1,
    progress: Callable[[Training], None] | None = None,
) -> Training:
    """Begin the run, or go on from the folder's checkpoint. `opponents` and `network` are what the config names."""
    game, checkpoint = stored_game(config.game), folder.path / files.CHECKPOINT
    stored = Checkpoint.load(checkpoint) if folder.is_resumed else None
    needs_init = config.init is not None and (not stored or stored.log[-1]["steps"] < config.imitate)
    check_files(config, game, needs_init)
    init = starting_policy(config.spec(config.init), game) if needs_init else None
    with BotPool(game) as pool:
        bots = {name: pool.add(spec) for name, spec in name_agents(map(config.spec, opponents))}
        import_extra("sb3_contrib", "train")
        from cardzoo.agents.training.ppo.devices import find_device, torch_threads
        from cardzoo.agents.training.ppo.trainer import Trainer

        with torch_threads(1):
            trainer = Trainer(config, bots, init, network, find_device(device), threads)
        with torch_threads(trainer.torch_threads):
            if stored:
                with reading(checkpoint, "checkpoint"):
                    trainer.restore(stored)

            def report(row: Row) -> Training:
                status = _status(config, trainer.policy_path(folder.path), row)
                if progress:
                    progress(status)
                return status

            trainer.learn(folder.path, report)
            return report(trainer.log[-1])


def _status(config: Config, policy: Path, row: Row) -> Training:
    settings = msgspec.structs.asdict(config.hyperparameters)
    return Training(
        config.game,
        policy,
        config.seed,
        steps=row["steps"],
        seconds=row["seconds"],
        cpu_seconds=row["cpu_seconds"],
        done=min(config.done(row), 1),
        scores=files.scores_in(row),
        exploitability=row.get(files.EXPLOITABILITY),
        recipe=config.recipe,
        hyperparameters={name: settings[name] for name in settings if not (config.network and name in SHAPE)},
    )
