import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from cardzoo import agents
from cardzoo.agents.training.ppo.recipes import Hyperparameters as Settings
from cardzoo.cli import shared
from cardzoo.envs.util.key_value import read_settings
from cardzoo.envs.util.text import command_line, printable


def read_count(typed: str) -> int:
    """A count as people type large ones: 2000000, 2,000,000, 2_000_000, 2e6 or 2M."""
    text = typed.strip().lower().replace("_", "")
    text = text.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", text) else text
    match = re.fullmatch(r"(\d{1,15}(?:\.\d{1,15})?(?:e\+?\d)?)([km]?)", text)
    if not match or (number := Decimal(match[1]) * {"": 1, "k": 10**3, "m": 10**6}[match[2]]) != int(number):
        raise typer.BadParameter(f"give a whole number such as 2000000, 2e6 or 2M, not {typed!r:.60}.")
    return int(number)


Recipe = Annotated[
    str | None,
    typer.Option(
        "--recipe",
        metavar="NAME",
        help="self-play, equilibrium or past-selves. The default is equilibrium in a small game or in your own, unless "
        "you name opponents, and otherwise self-play.",
    ),
]
Steps = Annotated[
    int | None,
    typer.Option(
        "--steps", parser=read_count, metavar="N", help="Train for N decisions of the learner, 10M by default."
    ),
]
Minutes = Annotated[float | None, typer.Option("--minutes", help="Train for this many minutes instead.")]
Imitate = Annotated[
    int | None,
    typer.Option("--imitate", parser=read_count, metavar="N", help="First copy the heuristic, or --init, for N steps."),
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the folder's last checkpoint.")]
Weights = Annotated[
    list[float] | None,
    typer.Option("--weight", metavar="W", help="How often an opponent is met. Give one for each -a, in their order."),
]
Init = Annotated[str | None, typer.Option("--init", metavar="POLICY", help="Start from a policy file, or from ppo.")]
KeepEvery = Annotated[
    int | None,
    typer.Option("--keep-every", parser=read_count, metavar="N", help="Keep the policy in snapshots/ every N steps."),
]
UsersNetwork = Annotated[
    str | None,
    typer.Option("--network", metavar="FILE.py:CLASS", help="Train your own nn.Module, and save it as ONNX."),
]
Device = Annotated[str, typer.Option("--device", help="Where the learner computes: cpu, cuda, cuda:N, mps or auto.")]
Hyperparameters = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        "-s",
        metavar="KEY=VALUE",
        help=f"Change one value of the recipe. The keys are {', '.join(Settings.__struct_fields__)}.",
    ),
]


def train(
    game: shared.GameArgument,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the policy, checkpoint and logs.")],
    recipe: Recipe = None,
    opponents: shared.Agents = None,
    weights: Weights = None,
    steps: Steps = None,
    minutes: Minutes = None,
    imitate: Imitate = None,
    init: Init = None,
    keep_every: KeepEvery = None,
    network: UsersNetwork = None,
    device: Device = "cpu",
    players: shared.Players = None,
    options: shared.Options = None,
    hyperparameters: Hyperparameters = None,
    seed: shared.Seed = None,
    workers: shared.Workers = 1,
    resume: Resume = False,
    as_json: shared.Json = False,
) -> None:
    """Train a policy with PPO, by self-play or against the agents that you name."""
    with training_bar(out) as progress:
        trained = agents.train(
            shared.game_name(game),
            out,
            recipe=recipe,
            steps=steps,
            minutes=minutes,
            seed=seed,
            opponents=weighed(opponents, weights),
            init=init,
            keep_every=keep_every,
            network=network,
            device=device,
            imitate=imitate,
            options=shared.game_options(players, options),
            hyperparameters=read_settings(hyperparameters or []),
            resume=resume,
            workers=workers,
            progress=progress,
        )
    if as_json:
        shared.print_json(trained.to_json())
        return
    print(f"Trained {trained.game} in {trained.seconds:.0f} s with seed {trained.seed}: {_summary(trained)}.")
    command = _tournament(game if "." in game else trained.game, shared.game_options(players, options), trained)
    print(f"To measure it: {printable(command)}")


def weighed(opponents: list[str] | None, weights: list[float] | None) -> list[str] | dict[str, float]:
    opponents = opponents or []
    if not weights:
        return opponents
    if not len(weights) == len(opponents) == len(set(opponents)):
        raise ValueError("Name each opponent once with -a, and give one --weight for each, in their order.")
    return dict(zip(opponents, weights, strict=True))


def _tournament(game: str, options: dict[str, Any], trained: agents.Training) -> str:
    flags = [part for name, value in options.items() for part in ("-o", f"{name}={value}")]
    rival = "heuristic" if "heuristic" in trained.scores else "random"
    return command_line(["cardzoo", "tournament", game, *flags, "-a", str(trained.policy), "-a", rival])


def _summary(status: agents.Training) -> str:
    scores = (f"{score:.2f} against {printable(name):.40}" for name, score in status.scores.items())
    return ", ".join([f"{status.steps:,} steps", *scores])


@contextmanager
def training_bar(folder: Path | None) -> Iterator[Callable[[agents.Training], None]]:
    """A bar on a terminal. Elsewhere, a line for each new score."""
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=shared.progress, transient=True, disable=not shared.progress.is_terminal)
    task, shown = bar.add_task("", total=1), None

    def show(status: agents.Training) -> None:
        nonlocal shown
        if shown is None:
            settings = " ".join(f"{name}={value}" for name, value in status.hyperparameters.items())
            shared.progress.print(f"Training {status.game} by the recipe {status.recipe}, with seed {status.seed}.")
            shared.progress.print(f"Its settings are: {settings}")
            bar.start()
        if bar.disable and status.scores != shown:
            shared.progress.print(f"{status.done:4.0%} {_summary(status)}", soft_wrap=True)
        bar.update(task, completed=status.done, description=_summary(status))
        shown = status.scores
        if status.done == 1:
            bar.stop()

    try:
        yield show
    except KeyboardInterrupt:
        if folder and shown is not None:
            shared.progress.print("Stopped. Add --resume to the same command to go on from the last checkpoint.")
        raise
    finally:
        bar.stop()
