from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from cardzoo import envs
from cardzoo.agents import Bot, make
from cardzoo.agents.base import BuiltInAgent
from cardzoo.agents.external.guarded import create_bot
from cardzoo.agents.policies import heuristic_of
from cardzoo.cli import shared
from cardzoo.cli.interactive import Sitting
from cardzoo.cli.watching import check_writable, say
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.registry import make_variant
from cardzoo.envs.replays import seat_names
from cardzoo.envs.util.text import printable


def play(
    game: shared.GameArgument,
    agents: shared.Agents = None,
    players: shared.Players = None,
    options: shared.Options = None,
    seat: Annotated[int, typer.Option(help="Your seat. The agents fill the others in order.")] = 0,
    hint: Annotated[str | None, typer.Option(metavar="SPEC", help="The agent that `hint` asks.")] = None,
    seed: shared.Seed = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the record there, finished or not.")] = None,
) -> None:
    """Play in the terminal against agents, seeing only your own seat."""
    variant = make_variant(shared.game_name(game), shared.game_options(players, options))
    Integer("--seat", 0, "", 0, variant.players - 1).clean(seat)
    usual = "heuristic" if heuristic_of(variant.game) else "search"
    others = [other for other in range(variant.players) if other != seat]
    if agents and len(agents) > len(others):
        raise ValueError(f"There are {len(agents)} agents for {len(others)} free seat(s). Give fewer, or --players.")
    if out is not None:
        if out.suffix.lower() in (".gif", ".html", ".htm"):
            raise ValueError(f"--out saves a record, such as game.jsonl. `cardzoo replay` makes {out.name} from that.")
        check_writable(out, "--out")
    specs = dict(zip(others, cycle(agents or [usual])))
    seed = resolve_seed(seed)
    env = envs.CardEnv(variant)

    def entrants(you: str) -> list[str]:
        return [specs.get(each, you) for each in range(variant.players)]

    def save(path: Path) -> None:
        envs.write_records(path, [env.record() | {"notes": {"seats": entrants("human")}}])

    with ExitStack() as stack:
        bots = {other: _start(spec, variant.game, stack) for other, spec in specs.items()}
        adviser = _start(hint or usual, variant.game, stack)
        env.reset(seed=seed)
        say(f"{variant.game.title}, seed {seed}. You are {variant.player_names[seat]}.", "bold")
        try:
            Sitting(env, seat, seat_names(entrants("You")), bots, adviser).play()
        except KeyboardInterrupt:
            say("\nYou left the game.")
            raise
        finally:
            if out is not None:
                save(out)
                shared.progress.print(f"The record is in {printable(str(out))}.", soft_wrap=True)


def _start(spec: str, game: Game, stack: ExitStack) -> Bot:
    bot = create_bot(lambda: make(spec))
    if callable(close := getattr(bot, "close", None)):
        stack.callback(close)
    if isinstance(bot, BuiltInAgent):
        bot.check_game(game)
    return bot
