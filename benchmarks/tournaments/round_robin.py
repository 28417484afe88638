"""`benchmarks.tournament`."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from cardzoo.agents.external.guarded import GuardedBot
from cardzoo.agents.factory import as_bot
from cardzoo.benchmarks.tournaments.chunks import Chunk, deal_ranges, play_chunk
from cardzoo.benchmarks.tournaments.entrants import Agents
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, PairKey
from cardzoo.benchmarks.tournaments.results import Results, summarise
from cardzoo.benchmarks.tournaments.settings import DEFAULT_DEALS, Games, make_settings, versions


def tournament(
    game: Games,
    agents: Agents,
    *,
    deals: int = DEFAULT_DEALS,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    gauntlet: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Results:
    """Play a round robin on duplicated deals."""
    settings = make_settings(game, agents, options, deals, seed, gauntlet)
    bots = {each.name: GuardedBot(partial(as_bot, each.spec or each.bot)) for each in settings.entrants}
    played: dict[PairKey, list[Outcomes]] = {}
    done, total = 0, 2 * settings.deals * len(settings.pairs) * len(settings.variants)
    for variant in settings.variants:
        for bot in bots.values():
            bot.prepare(variant)
        for a, b in settings.pairs:
            key = PairKey(variant.game.name, a.name, b.name)
            for part in deal_ranges(0, settings.deals, quick=a.is_quick and b.is_quick):
                chunk = Chunk(key, part, settings.seed, False)
                outcomes, _ = play_chunk(chunk, variant, [bots[a.name], bots[b.name]], threading.Event())
                played.setdefault(key, []).append(outcomes)
                done += 2 * len(part)
                if progress:
                    progress(done, total)
    return summarise(settings.to_json(), versions(), played)
