from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from cardzoo import agents
from cardzoo.agents.training.learning.learn import STEPS
from cardzoo.cli import shared
from cardzoo.cli.train import read_count
from cardzoo.envs.util.text import printable


def learn(
    part: Annotated[str, typer.Argument(metavar="PART", help="beliefs or values.")],
    game: shared.GameArgument,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The .npz file to write.")],
    players_of_games: shared.Agents = None,
    testers: Annotated[
        list[str] | None, typer.Option("--test", metavar="SPEC", help="Test on this agent's games. It can be repeated.")
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option("--steps", parser=read_count, metavar="N", help="Positions to learn from; 1M by default."),
    ] = None,
    width: Annotated[int | None, typer.Option("--width", help="Units in the first hidden layer.")] = None,
    players: shared.Players = None,
    options: shared.Options = None,
    seed: shared.Seed = None,
    as_json: shared.Json = False,
) -> None:
    """Train beliefs or values for search, on games between the agents given."""
    with Progress(console=shared.progress, transient=True, disable=not shared.progress.is_terminal) as bar:
        task = bar.add_task("Learning", total=1)
        learnt = agents.learn(
            part,
            shared.game_name(game),
            out,
            agents=players_of_games or [],
            test_agents=testers or [],
            steps=STEPS.default if steps is None else steps,
            width=width,
            options=shared.game_options(players, options),
            seed=seed,
            progress=lambda share: bar.update(task, completed=share),
        )
    if as_json:
        shared.print_json(learnt.to_json())
        return
    loss, rival = ("log loss", "uniform worlds") if learnt.part == "beliefs" else ("squared error", "a constant")
    print(f"Learnt {learnt.part} for {learnt.game} in {learnt.seconds:.0f} s with seed {learnt.seed}.")
    print(f"In fresh games their {loss} is {learnt.loss:.4f}, against {learnt.baseline:.4f} for {rival}.")
    print(f"To play with them: -a search:{learnt.part}={printable(str(out))}")
