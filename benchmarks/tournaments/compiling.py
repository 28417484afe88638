"""The first tournament in several games is mostly compiling, which holds the GIL. So processes share that work."""

import threading
from contextlib import closing, suppress

import numba

from cardzoo.benchmarks.tournaments.plan import Plan, make_plan
from cardzoo.benchmarks.tournaments.play import Roster, Setup
from cardzoo.envs.kit.cache import cache_folder
from cardzoo.envs.kit.jit import compile_log
from cardzoo.envs.util.processes import Pool, first_done


def compile_games(plan: Plan) -> None:
    """Fill the compile cache for those of our games that have nothing in it, and for our agents in them."""
    games = [variant.game for variant in plan.variants.values() if variant.game.built_in]
    new = [game.id for game in games if not (cache_folder() / game.name).is_dir()]
    if (count := min(len(new), numba.config.NUMBA_DEFAULT_NUM_THREADS)) < 2 or numba.config.DISABLE_JIT:
        return
    versions = sorted({agent.version for agent in plan.settings.agents if agent.version})
    compile_log.info("Compiling %d games. This takes up to a minute, once.", len(new))
    with Pool(count) as pool:
        for future in [pool.submit(_play_one_deal, game, versions) for game in new]:
            first_done([future])


def _play_one_deal(game: str, versions: list[str]) -> None:
    with suppress(ValueError):  # The tournament itself says which agent cannot play.
        plan = make_plan(game=game, agents=["random", *versions], deals=1, seed=0)
        with closing(Roster(Setup(plan.variants, plan.specs, {}), threading.Event())) as roster:
            for chunk in plan.chunks(dict.fromkeys(plan.settings.matchups(), 0), keep_records=False):
                roster.play(chunk)
