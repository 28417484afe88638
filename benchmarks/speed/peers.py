"""Other suites, each driven in the fastest way that we know. All need the `peers` extra."""

import itertools
import random
from typing import Any

import pettingzoo

from cardzoo.benchmarks.speed.timing import Workload
from cardzoo.benchmarks.speed.workloads import aec_loop
from cardzoo.envs.util.extras import import_extra

_SCANNED_STEPS = 48


def texas_holdem() -> Workload:
    """Decisions through PettingZoo's AEC loop, as `pettingzoo.make` hands the game out."""
    for module in ("rlcard", "pygame"):
        import_extra(module, "peers")
    return aec_loop(pettingzoo.make("aec", "classic/texas_holdem-v4"))


def _crazy_eights() -> Any:
    """OpenSpiel's game, with the parameters that bring it nearest to ours."""
    return import_extra("pyspiel", "peers").load_game("crazy_eights(players=4,max_draw_cards=52,max_turns=10000)")


def open_spiel_loop() -> Workload:
    """Decisions in a bare Python loop. Each gets an observation, written in place, and the legal moves."""
    game, uniform = _crazy_eights(), random.Random(0).random
    observe = import_extra("open_spiel.python.observation", "peers").make_observation(game).set_from
    terminal = int(import_extra("pyspiel", "peers").PlayerId.TERMINAL)

    def work() -> int:
        decisions = 0
        for _ in range(10):
            state = game.new_initial_state()
            while (player := state.current_player()) != terminal:
                if player >= 0:  # Chance is uniform in this game, so its moves are drawn like a player's.
                    observe(state, player)
                    decisions += 1
                legal = state.legal_actions()
                state.apply_action(legal[int(uniform() * len(legal))])
        return decisions

    return work


def open_spiel_clones() -> Workload:
    """Copies of positions all through a game, from the end of the deal on."""
    state, choice, positions = _crazy_eights().new_initial_state(), random.Random(0).choice, []
    while not state.is_terminal():
        if not state.is_chance_node():
            positions.append(state.clone())
        state.apply_action(choice(state.legal_actions()))
    positions, clone = positions[:: max(1, len(positions) // 20)] * 50, type(state).clone

    def work() -> int:
        for position in positions:
            clone(position)
        return len(positions)

    return work


def open_spiel_playouts() -> Workload:
    """Decisions in games played wholly in C++."""
    pyspiel, game, seeds = import_extra("pyspiel", "peers"), _crazy_eights(), itertools.count()
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]

    def play() -> Any:
        state = game.new_initial_state()
        pyspiel.evaluate_bots(state, bots, next(seeds))
        return state

    # Counting a game's decisions takes longer than playing it, so the mean is found beforehand.
    mean_decisions = sum(move.player >= 0 for _ in range(500) for move in play().full_history()) / 500

    def work() -> float:
        for _ in range(50):
            play()
        return 50 * mean_decisions

    return work


def open_spiel_exploitability(name: str) -> Workload:
    """Of uniform play in one of our small games. `nash_conv` is three times as fast as its `exploitability`."""
    pyspiel = import_extra("pyspiel", "peers")
    import_extra("cardzoo.envs.open_spiel", "peers")
    nash_conv = import_extra("open_spiel.python.algorithms.exploitability", "peers").nash_conv
    game = pyspiel.load_game(f"cardzoo_{name}")
    uniform = import_extra("open_spiel.python.policy", "peers").UniformRandomPolicy(game)

    def work() -> int:
        nash_conv(game, uniform)
        return 1

    return work


def colver_card_play(playouts_per_deal: int) -> Workload:
    """Hands of Belote contree, whose card play is Belote's, played out from the first lead in Rust."""
    colver, seeds = import_extra("colver", "peers"), itertools.count()

    def work() -> int:
        seed = next(seeds)
        env = colver.Env.deal(dealer=0, seed=seed)
        env.set_contract(trump=seed % 4, value=80, team=0, coinche=0)
        env.set_phase_playing()
        env.rollout(playouts_per_deal)
        return playouts_per_deal

    return work


def pgx_game(name: str) -> Any:
    return import_extra("pgx", "peers").make(name)


def our_jax_game(game: str) -> Any:
    return import_extra("cardzoo.envs.jax", "peers").make(game)


def jax_steps(env: Any, size: int, *, counts_finished: bool) -> Workload:
    """`vmap(step)` inside `lax.scan` on the processor, over random legal moves that were drawn beforehand.

    Pgx does the same work for a game that is over, so its steps count. Ours skips some of it, so they do not.
    """
    jax = import_extra("jax", "peers")
    step = jax.vmap(env.step)

    def draw(state: Any, key: Any) -> tuple[Any, Any]:
        actions = jax.random.categorical(key, jax.numpy.log(state.legal_action_mask))
        return step(state, actions), (actions, state.terminated)

    with jax.default_device(jax.devices("cpu")[0]):
        first = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), size))
        actions, finished = jax.lax.scan(draw, first, jax.random.split(jax.random.key(1), _SCANNED_STEPS))[1]
    play = jax.jit(lambda state, actions: jax.lax.scan(lambda s, a: (step(s, a), None), state, actions))
    decisions = actions.size if counts_finished else actions.size - int(finished.sum())

    def work() -> int:
        jax.block_until_ready(play(first, actions))
        return decisions

    return work


def jax_batch(env: Any, size: int) -> Workload:
    """Decisions in a batch on the processor. Sampling, stepping and restarting are one compiled call."""
    jax = import_extra("jax", "peers")
    step_or_restart = jax.vmap(import_extra("pgx.experimental", "peers").auto_reset(env.step, env.init))

    def step(state: Any, key: Any) -> tuple[Any, Any]:
        key, for_moves, for_deals = jax.random.split(key, 3)
        # One random number for each game. `categorical` draws one for each action, which can cost more than the step.
        counts = state.legal_action_mask.cumsum(axis=1)
        actions = (counts > jax.random.uniform(for_moves, (size, 1)) * counts[:, -1:]).argmax(axis=1)
        return step_or_restart(state, actions, jax.random.split(for_deals, size)), key

    with jax.default_device(jax.devices("cpu")[0]):
        key = jax.random.key(0)
        compiled, carried = jax.jit(step), (jax.jit(jax.vmap(env.init))(jax.random.split(key, size)), key)

    def work() -> int:
        nonlocal carried
        for _ in range(10):
            carried = compiled(*carried)
        jax.block_until_ready(carried)
        return 10 * size

    return work
