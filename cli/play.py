from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from cardzoo import envs
from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading.pool import BotPool
from cardzoo.cli import shared
from cardzoo.cli.interactive import InteractiveGame
from cardzoo.cli.watching import say
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Integer
from cardzoo.envs.registry import make_variant
from cardzoo.envs.rendering.wording import seat_names
from cardzoo.envs.util.files import check_outputs, resolve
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
    if (out := resolve(out)) is not None:
        if out.suffix.lower() in (".gif", ".html", ".htm"):
            raise ValueError(f"--out saves a record, such as game.jsonl. `cardzoo replay` makes {out.name} from that.")
        check_outputs({"--out": out})
    specs = dict(zip(others, cycle(agents or [usual])))
    seed = resolve_seed(seed)
    engine = Engine(variant, 1, seed)
    engine.deal(engine.rows, 0)

    def entrants(you: str) -> list[str]:
        return [specs.get(each, you) for each in range(variant.players)]

    with BotPool(variant.game) as pool:
        *bots, adviser = map(pool.add, [*specs.values(), hint or usual])
        for bot in (*bots, adviser):
            pool.callback(getattr(bot, "close", lambda: None))
        say(f"{variant.game.title}, seed {seed}. You are {variant.player_names[seat]}.", "bold")
        table = InteractiveGame(engine, seat, seat_names(entrants("You")), bots, adviser)
        try:
            table.play()
        except KeyboardInterrupt:
            say("\nYou left the game.")
            raise
        finally:
            if out is not None:
                envs.write_records(out, [engine.record(0) | {"notes": {"seats": entrants("human")} | table.notes}])
                shared.progress.print(f"The record is in {printable(str(out))}.", soft_wrap=True)
