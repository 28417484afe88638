import gc
import types

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.benchmarks.conformance.leaks import search_by_redrawing, search_by_twin_deals
from cardzoo.envs.registry import make_variant

every_variant = pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
BOTS = ["random", "heuristic", "search-v0:rollouts=20", "search-v1:rollouts=8", "ppo-v1"]


def compared(search, game, options, seeds, **keywords):
    return sum(search(make_variant(game, options), seed, **keywords) for seed in seeds)


@every_variant
def test_redrawing_hidden_cards_changes_nothing_that_a_seat_has(variant):
    bots = [agents.make(spec) for spec in BOTS[: 4 if variant[0] in support.HOUSE_GAMES else 5]]
    assert compared(search_by_redrawing, *variant, seeds=range(4), bots=bots) > 20


@every_variant
def test_twin_deals_look_the_same(variant):
    assert compared(search_by_twin_deals, *variant, seeds=range(25)) > 50


def kuhn_with_a_leak(cache, name, honest, leaky):
    source = (support.ROOT / "examples/kuhn_poker.py").read_text()
    assert source.count(honest) == 1
    path = cache.mkdir(name) / "game.py"  # A game is compiled anew for each new path.
    path.write_text(source.replace(honest, leaky).replace('"kuhn_poker"', repr(name)))
    return envs.register(path).name


def test_both_searches_pass_the_honest_game():
    game = envs.register(support.ROOT / "examples/kuhn_poker.py").name
    assert compared(search_by_redrawing, game, {}, range(20)) > 0
    assert compared(search_by_twin_deals, game, {}, range(20)) > 0


def test_both_searches_find_a_leak_planted_in_observe(cache):
    game = kuhn_with_a_leak(cache, "peeking", "out[BET_MADE] = s.bet", "out[BET_MADE] = s.bet * s.deck[2] / 2")
    for search in (search_by_redrawing, search_by_twin_deals):
        with pytest.raises(envs.GameError, match="The observation leaks"):
            compared(search, game, {}, range(20))


def test_twin_deals_find_a_leak_planted_in_apply_that_redrawing_misses(cache):
    game = kuhn_with_a_leak(cache, "telling", "s.checked |= action == CHECK", "s.checked |= s.deck[2] == 0")
    assert compared(search_by_redrawing, game, {}, range(20)) > 0
    with pytest.raises(envs.GameError, match="The observation leaks"):
        compared(search_by_twin_deals, game, {}, range(20))


def reachable_from(root):
    """Every object that attributes and items lead to, short of code."""
    found, pending = {}, [root]
    while pending:
        thing = pending.pop()
        if id(thing) not in found and not isinstance(thing, type | types.ModuleType | types.FunctionType):
            found[id(thing)] = thing
            pending += gc.get_referents(thing)
            if isinstance(thing, np.ndarray):
                pending += [thing.base, *thing.ravel().tolist()]
    return list(found.values())


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_no_attribute_of_a_turn_leads_to_the_game_or_its_seed(game):
    seed = 918273645546372819
    env, batch = envs.make(game), envs.make_batch(game, 3, seed=seed)
    env.reset(seed=seed)
    batch.reset()
    for engine, turn in [
        (env._started, env.turn()),
        (batch._started, batch.turns()),
        (batch._started, batch.turns()[1]),
    ]:
        for single in turn if isinstance(turn, envs.Turns) else [turn]:
            assert single.view and single.history == () and single.rng and single.legal_actions
        things = reachable_from(turn)
        secrets = {seed, *engine.keys.tolist(), *engine.field("seed").tolist()}
        assert not secrets & {thing for thing in things if isinstance(thing, int)}
        assert not any(thing is engine or thing is engine.states for thing in things)
