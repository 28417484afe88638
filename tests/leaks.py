"""Two independent searches for a leak. Each returns how many positions it compared, or raises AssertionError."""

import copy
import pickle
import random

import numpy as np

import support
from cardzoo import envs
from cardzoo.agents import policies


def seen_by(env, seat):
    player = env.possible_agents[seat]
    observation = env.observe(player)
    return {
        "observation": observation["observation"].tolist(),
        "mask": observation["action_mask"].tolist(),
        "view": env.view(player),
        "info": env.infos[player],
        "over": (env.terminations[player], env.truncations[player]),
        # Every byte, since bots are handed such a state.
        "world": env.sample_world(player, seed=5)._started.states.tolist(),
    }


def assert_same(one, other, where):
    for part in one:
        assert one[part] == other[part], f"the {part} leaks {where}"


def heuristic_on_true_state(env):
    """Playouts run the heuristic on states with nothing redrawn, so it must not look."""
    engine, action = env._started, np.zeros(1, np.int64)
    policies.choose_rows(engine.game, policy=policies.heuristic_of(engine.game))(engine.states, np.array([1]), action)
    return action[0]


def search_by_redrawing(game, options, seeds, bots=(), positions=25):
    """Redraw what a seat cannot know: all that the seat and its bots make of the game stays the same."""
    compared = 0
    for seed in seeds:
        env, rng = envs.make(game, **options), random.Random(seed)
        env.reset(seed=seed)
        copies = [env.clone() for _ in support.play_randomly(env, seed, 600)]
        for real in [copies[0], *rng.sample(copies, min(positions, len(copies))), copies[-1]]:
            for seat, player in enumerate(real.possible_agents):
                where = f"to {player} in {real.record()}"
                world = real.sample_world(player, seed=rng.randrange(10**6))
                assert_same(seen_by(real, seat), seen_by(world, seat), where)
                if player == real.agent_selection and not support.is_over(real):
                    assert heuristic_on_true_state(real) == heuristic_on_true_state(world), f"heuristic {where}"
                    turn = real.turn()
                    real_states = real._started.states.copy()
                    real._started.states[:] = world._started.states  # The same history and chance, other cards.
                    assert [bot.act(turn) for bot in bots] == [bot.act(real.turn()) for bot in bots], f"bots {where}"
                    real._started.states[:] = real_states
                compared += 1
    return compared


def search_by_twin_deals(game, options, seeds, moves=150):
    """Play the same moves on two deals that differ in two cards that a seat has not seen. This trusts no sampler."""
    compared = 0
    for seed in seeds:
        rng = random.Random(seed)
        env, twin = envs.make(game, **options), envs.make(game, **options)
        env.reset(seed=seed)
        seat = rng.randrange(env.max_num_agents)
        deal = support.dealt(env, 0)
        other_deal, swapped = swap_two_cards(deal, seat if env.view(seat)["hand"] else None, rng)
        env.reset(seed=seed, options={"deal": deal})
        twin.reset(seed=seed, options={"deal": other_deal})
        if any(swapped & names_in({**side.view(seat), "hand": []}) for side in (env, twin)):
            continue  # The deal itself turned one of them up.
        player = env.possible_agents[seat]
        for _ in range(moves):
            if env.history(player) != twin.history(player):
                assert env.history(player)[-1].shown != twin.history(player)[-1].shown
                break
            where = f"to {player} in {env.record()} with {swapped} swapped"
            assert_same(seen_by(env, seat), seen_by(twin, seat), where)
            assert env.rewards[player] == twin.rewards[player], f"the reward leaks {where}"
            compared += 1
            if support.is_over(env):
                break
            if env.agent_selection == player:
                assert pickle.dumps(env.turn()) == pickle.dumps(twin.turn()), f"the turn leaks {where}"
            shared = sorted(set(support.legal_names(env)) & set(support.legal_names(twin)))
            if not shared:
                break
            move = rng.choice(shared)
            env.step(move)
            twin.step(move)
    return compared


def swap_two_cards(deal, spared_seat, rng):
    other = copy.deepcopy(deal)
    piles = [hand for seat, hand in enumerate(other["hands"]) if seat != spared_seat]
    piles += [*other.get("down", []), other.get("stock", [])]
    places = [(pile, index) for pile in piles for index in range(len(pile))]
    first, first_index = rng.choice(places)
    second, second_index = rng.choice([(pile, index) for pile, index in places if pile[index] != first[first_index]])
    first[first_index], second[second_index] = second[second_index], first[first_index]
    return other, {first[first_index], second[second_index]}


def names_in(data):
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return set().union(*map(names_in, data))
    return {data} if isinstance(data, str) else set()
