import itertools
from typing import Any

import typer
from rich.text import Text

from cardzoo.benchmarks.conformance.process import Result, run_suite
from cardzoo.benchmarks.conformance.suite import CHECKS, variants_to_check
from cardzoo.cli import shared
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.text import printable

FAULT_FOUND = 1
_MEANINGS = {check.name: check.meaning for check in CHECKS}


def check(
    game: shared.GameArgument,
    players: shared.Players = None,
    options: shared.Options = None,
    seed: int = typer.Option(0, "--seed", help="Decides which random games are played."),
    as_json: shared.Json = False,
) -> None:
    """Look for leaks and other faults in a game of your own. The exit status is 1 if one is found."""
    spec = find_game(shared.game_name(game))
    variants = variants_to_check(spec, shared.game_options(players, options))
    shared.progress.print(f"Checking {spec.id} with {len(variants)} sets of options. The first run compiles the game.")
    checks: list[dict[str, Any]] = []
    for _, results in itertools.groupby(run_suite(variants, resolve_seed(seed)), lambda result: result.check):
        checks.append(_summary(list(results)))
        if not as_json:
            _show(checks[-1], variants[0].options)
    passed = checks[-1]["status"] != "failed"
    if as_json:
        shared.print_json({"game": spec.id, "seed": seed, "passed": passed, "checks": checks})
    elif passed:
        shared.results.print(f"No fault found in {spec.id}. Only your own tests can show that its rules are right.")
    if not passed:
        raise typer.Exit(FAULT_FOUND)


def _summary(results: list[Result]) -> dict[str, Any]:
    last, positions = results[-1], sum(result.positions for result in results)
    status = "failed" if last.fault else "passed" if positions else "skipped"
    failure = {"fault": last.fault, "options": last.options} if last.fault else {}
    return {"check": last.check, "status": status, "positions": positions, **failure}


def _show(summary: dict[str, Any], first_options: dict[str, Any]) -> None:
    status, name = summary["status"], summary["check"]
    meaning = "It found nothing to compare in this game." if status == "skipped" else _MEANINGS[name]
    style = {"passed": "green", "skipped": "yellow", "failed": "bold red"}[status]
    shared.results.print(Text.assemble((f"{status:8}", style), f"{name:12} {meaning}"), soft_wrap=True)
    if status == "failed":
        changed = [f"With {key}={value}:" for key, value in summary["options"].items() if value != first_options[key]]
        for line in ["", *changed, *summary["fault"].splitlines()]:
            shared.results.print(printable(line), soft_wrap=True)
