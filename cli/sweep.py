from pathlib import Path
from typing import Annotated, Any

import typer

from cardzoo import benchmarks
from cardzoo.benchmarks.sweeps.curves import Point
from cardzoo.benchmarks.tournaments.tables import Listing
from cardzoo.cli import shared, train
from cardzoo.cli.standings import print_line, print_table
from cardzoo.envs.util.key_value import read_settings


def sweep(
    game: shared.GameArgument,
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="The folder for the runs, the table and the chart.")
    ],
    seeds: Annotated[int | None, typer.Option("--seeds", help="How many runs each setting gets, 3 by default.")] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option("--vary", metavar="KEY=A,B", help="Values to try for a hyperparameter. It can be repeated."),
    ] = None,
    recipe: train.Recipe = None,
    opponents: shared.Agents = None,
    weights: train.Weights = None,
    steps: train.Steps = None,
    imitate: train.Imitate = None,
    init: train.Init = None,
    keep_every: train.KeepEvery = None,
    network: train.UsersNetwork = None,
    device: train.Device = "cpu",
    players: shared.Players = None,
    options: shared.Options = None,
    hyperparameters: train.Hyperparameters = None,
    seed: Annotated[
        int | None, typer.Option("--seed", help="The first seed, 1 by default. The others count up.")
    ] = None,
    workers: shared.Workers = 1,
    scheduler: Annotated[str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Train on Dask.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the runs in --out, or add to them.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Train one or several settings with several seeds each, and chart their mean curves with intervals."""
    found = benchmarks.sweep(
        shared.game_name(game),
        out,
        seeds=seeds,
        vary=_values_to_vary(vary or []),
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        resume=resume,
        progress=lambda done, total: shared.progress.print(f"{done} of {total} runs are done."),
        recipe=recipe,
        opponents=train.weighed(opponents, weights),
        steps=steps,
        imitate=imitate,
        init=init,
        keep_every=keep_every,
        network=network,
        device=device,
        options=shared.game_options(players, options),
        hyperparameters=read_settings(hyperparameters or []),
    )
    if as_json:
        shared.print_json(found.to_json())
        return
    print_table(Listing(["setting", "measure"], ["steps", "mean", "95% interval"], [*map(_row, found.final)]))
    print_line(f"The curves are in {found.table}" + (f" and {found.chart}." if found.chart else "."))


def _values_to_vary(typed: list[str]) -> dict[str, list[Any]]:
    lists = [each.partition("=")[2].split(",") for each in typed]
    return {
        name: [read_settings([f"{name}={value}"])[name] for value in values]
        for name, values in zip(read_settings(typed), lists, strict=True)
    }


def _row(point: Point) -> list[str]:
    interval = "" if point.low is None else f"{point.low:.3f} to {point.high:.3f}"
    return [point.setting, point.measure, f"{point.steps:,}", f"{point.mean:.3f}", interval]
