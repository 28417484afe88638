"""The sections of `cardzoo speed`. Each measures its rivals side by side, and yields its figures."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cardzoo import envs
from cardzoo.benchmarks import tournament
from cardzoo.benchmarks.speed import peers, processes, workloads
from cardzoo.benchmarks.speed.timing import Figure, Stopwatch, Workload, figure, ratios, skipped

Section = Callable[[list[str], Stopwatch], Iterator[Figure]]

RATE = "decisions/s"
_THREADED_BATCH_SIZE = 4096
_LARGE_BATCH_SIZE = 65_536
_PGX_GAMES = ("leduc_holdem", "sparrow_mahjong")
_VARIANTS = {"belote": "belote_melds", "crazy_eights": "action_eights", "dominoes": "partnership_dominoes"}
_THREADED_CALLS = 50
_PLAYOUTS_PER_DEAL = 2000
_SIZES = (1, 10, 100, 1_000, 10_000, 100_000)


def _race_peer(
    watch: Stopwatch,
    peer_name: str,
    make_peer: Callable[[], Workload],
    unit: str,
    ours: dict[str, tuple[Workload, Any]],
) -> Iterator[Figure]:
    """The peer's rate, and each of our workloads as a multiple of it, with its target."""
    try:
        peer = make_peer()
    except ImportError as error:
        yield skipped(peer_name, str(error))
        return
    rates = watch.race({peer_name: peer, **{name: workload for name, (workload, _) in ours.items()}})
    yield figure(peer_name, unit, rates[peer_name])
    for name, (_, target) in ours.items():
        yield figure(f"  {name}", "times that", ratios(rates[name], rates[peer_name]), at_least=target)


def interfaces(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Random play on one core"""
    beside_texas: dict[str, tuple[Workload, Any]] = {}
    for game in games:
        aec, batch, playouts = workloads.aec_loop(envs.make(game)), workloads.batch(game), workloads.playouts(game)
        rates = watch.race({"AEC": aec, "batch": batch, "playouts": playouts, "clone": workloads.clones(game)})
        yield from (figure(f"{game}, {way}", RATE, rates[way]) for way in ("AEC", "batch", "playouts"))
        yield figure(f"{game}, clone()", "AEC turns", ratios(rates["AEC"], rates["clone"]), at_most=5)
        beside_texas[f"{game}, AEC"] = aec, 30
        if game == "crazy_eights":
            beside_texas |= {f"{game}, batch": (batch, 900), f"{game}, playouts": (playouts, 5000)}
    yield from _race_peer(watch, "PettingZoo's texas_holdem, AEC", peers.texas_holdem, RATE, beside_texas)


def loops(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """The loops of research beside bare random play, on one core"""
    for game in games:
        aec, asking = workloads.aec_loop(envs.make(game)), workloads.bot_loop(game, "heuristic-v0")
        rates = watch.race({"AEC": aec, "asking": asking})
        shares = ratios(rates["asking"], rates["AEC"])
        yield figure(f"{game}, heuristic.act(env.turn())", "of the AEC loop", shares, at_least=1 / 2)
        is_belote = game == "belote"
        batches = {
            "heuristic-v0": (workloads.batch(game, choose=workloads.chosen_by("heuristic-v0")), is_belote and 1 / 4),
            "ppo-v0": (workloads.batch(game, choose=workloads.chosen_by("ppo-v0")), is_belote and 1 / 18),
            "ppo-v2": (workloads.batch(game, choose=workloads.chosen_by("ppo-v2")), False),
            "tokens(64)": (workloads.batch(game, choose=workloads.after_tokens(64)), 1 / 3),
            f"{_LARGE_BATCH_SIZE:,} games": (workloads.batch(game, _LARGE_BATCH_SIZE), 1 / 2),
        }
        for name, (batch, target) in batches.items():
            rates = watch.race({"bare": workloads.batch(game), name: batch})
            shares = ratios(rates[name], rates["bare"])
            yield figure(f"{game}, batch with {name}", "of the bare batch", shares, at_least=target or None)


def variants(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Each variant's batch beside that of the game that it changes, on one core"""
    for game in filter(_VARIANTS.__contains__, games):
        rates = watch.race({name: workloads.batch(name) for name in (game, _VARIANTS[game])})
        yield figure(_VARIANTS[game], f"of {game}", ratios(rates[_VARIANTS[game]], rates[game]), at_least=0.7)


def search(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """A decision that is not forced, by search at its default budget on one core"""
    patient = Stopwatch(3, 10 * watch.seconds)  # Decisions differ widely in cost, so each repeat needs whole games.
    for game in games:
        limits = {"search-v0": 10, "search-v1": 20, "search-v2": 20}
        rates = patient.race({spec: workloads.self_play(game, spec) for spec in limits})
        for spec, limit in limits.items():
            yield figure(f"{game}, {spec}", "ms", [1000 / rate for rate in rates[spec]], at_most=limit)
    watch.warm_up_seconds += patient.warm_up_seconds
    if sys.platform != "linux":
        yield skipped("memory beyond the heuristic's", "it is read on Linux only")
        return
    processes.peak_megabytes("heuristic", games)  # Compiling takes memory too, so get that over with.
    extra = processes.peak_megabytes("search", games) - processes.peak_megabytes("heuristic", games)
    yield figure("memory beyond the heuristic's", "MB", [extra], at_most=200)


def pictures(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Drawing a frame"""
    for game in games:
        try:
            rates = watch.race({game: workloads.in_mid_game(game, envs.CardEnv.render, render_mode="rgb_array")})[game]
        except ImportError as error:
            yield skipped("frames", str(error))
            return
        yield figure(game, "ms", [1000 / rate for rate in rates], at_most=20)


def tournaments(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Tournaments of Python bots at Crazy Eights, by the wall clock and with start-up"""
    bots = "cardzoo.benchmarks.speed.bots"

    def seconds(agents: dict[str, str], deals: int, **keywords: Any) -> float:
        start = time.perf_counter()
        tournament("crazy_eights", agents, deals=deals, seed=0, **keywords)
        return time.perf_counter() - start

    reader = {"bot": f"{bots}:Reader", "heuristic": "heuristic"}
    watch.warm_up_seconds += seconds(reader, 1)
    deals = 10 * max(1, round(20_000 * watch.seconds))
    short, long, shared = seconds(reader, deals // 10), seconds(reader, deals), seconds(reader, deals, workers=2)
    yield figure("two workers", "times one", [long / shared], at_least=1.7, note=f"{deals:,} deals")
    yield figure("ten times the deals", "times as long", [long / short], at_most=10)
    trivial = dict.fromkeys("ab", f"{bots}:FirstLegal")
    decisions = 2 * workloads.count_decisions("crazy_eights", trivial["a"], deals // 20)
    yield figure(
        "a trivial isolated bot", RATE, [decisions / seconds(trivial, deals // 20, isolate=True)], at_least=5000
    )


def fastest_peers(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Beside the fastest peers, on one core"""
    ours: dict[str, tuple[Workload, Any]] = {}
    for game in games:
        if game == "crazy_eights":
            ours[f"{game}, the same loop"] = workloads.plain_loop(game), 1
            ours[f"{game}, AEC"] = workloads.aec_loop(envs.make(game)), 0.6
        ours[f"{game}, batch"] = workloads.batch(game), 30 if game == "crazy_eights" else 20
    yield from _race_peer(watch, "OpenSpiel's crazy_eights, Python loop", peers.open_spiel_loop, RATE, ours)
    if "crazy_eights" in games:
        ours = {"crazy_eights, clone()": (workloads.clones("crazy_eights"), 1 / 4)}
        yield from _race_peer(watch, "OpenSpiel's crazy_eights, clone()", peers.open_spiel_clones, "copies/s", ours)
        ours = {"crazy_eights, playouts": (workloads.playouts("crazy_eights"), 25)}
        yield from _race_peer(watch, "OpenSpiel's crazy_eights, C++ playouts", peers.open_spiel_playouts, RATE, ours)
    if "belote" in games:
        ours = {"belote, card play": (workloads.belote_card_play(_PLAYOUTS_PER_DEAL), 1)}
        yield from _race_peer(
            watch, "colver's card play, Rust", lambda: peers.colver_card_play(_PLAYOUTS_PER_DEAL), "hands/s", ours
        )


def pgx(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Beside Pgx on the processor, by the processor time of all its threads"""
    size = workloads.BATCH_SIZE
    try:
        theirs = {name: peers.pgx_game(name) for name in _PGX_GAMES}
    except ImportError as error:
        yield skipped("Pgx", str(error))
        return
    in_jax = {game: peers.our_jax_game(game) for game in games}
    ours: dict[str, tuple[Workload, Any]] = {f"{game}, batch": (workloads.batch(game), None) for game in games}
    ours |= {f"{game}, in JAX": (peers.jax_batch(env, size), None) for game, env in in_jax.items()}
    for name, env in theirs.items():
        yield from _race_peer(watch, f"Pgx's {name}", partial(peers.jax_batch, env, size), RATE, ours)
    steps = {game: peers.jax_steps(env, size, counts_finished=False) for game, env in in_jax.items()}
    leduc = partial(peers.jax_steps, theirs["leduc_holdem"], size, counts_finished=True)
    ours = {f"{game}, in JAX": (workload, 4) for game, workload in steps.items()}
    yield from _race_peer(watch, "Pgx's leduc_holdem, only the steps", leduc, RATE, ours)
    for game, workload in steps.items():
        ours = {"in JAX, only the steps": (workload, 0.6)}
        yield from _race_peer(watch, f"{game}, batch", partial(workloads.batch, game), RATE, ours)


def exact(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Exact exploitability of uniform play in Tiny Dominoes, beside OpenSpiel's in Python"""
    patient = Stopwatch(min(watch.repeats, 3), watch.seconds)  # The peer takes seconds.
    ours: dict[str, tuple[Workload, Any]] = {"ours, with a new tree": (workloads.exploitability("tiny_dominoes"), 50)}
    peer = partial(peers.open_spiel_exploitability, "tiny_dominoes")
    yield from _race_peer(patient, "OpenSpiel's nash_conv", peer, "answers/s", ours)
    watch.warm_up_seconds += patient.warm_up_seconds


def threads(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Two threads, by the wall clock"""
    makers: dict[str, Callable[[int], Workload]] = {}
    for game in games:
        makers[f"{game}, batch"] = partial(workloads.batch, game, _THREADED_BATCH_SIZE)
        makers[f"{game}, playouts"] = partial(workloads.on_threads, workloads.playouts(game), calls=_THREADED_CALLS)
    rivals = {name: {"one": make(1), "two": make(2)} for name, make in makers.items()}
    gains: dict[str, list[float]] = {name: [] for name in rivals}
    once = Stopwatch(1, 2 * watch.seconds)  # A second thread needs some milliseconds to wake and to fill its cache.
    # A virtual machine's two cores may be halves of one for seconds on end, so each figure's repeats are spread out.
    for _ in range(watch.repeats):
        for name, pair in rivals.items():
            rates = once.race(pair, on_one_core=False)
            gains[name] += ratios(rates["two"], rates["one"])
    watch.warm_up_seconds += once.warm_up_seconds
    yield from (figure(name, "times one", repeats, at_least=1.7) for name, repeats in gains.items())


def scale(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """The batch beside merely writing its arrays"""
    for game in games:
        rates = watch.race({"batch": workloads.batch(game), "writing": workloads.array_writing(game)})
        yield figure(f"{game}, time", "times writing", ratios(rates["writing"], rates["batch"]))
        yield figure(f"{game}, memory", "bytes a game", [workloads.bytes_per_game(game)])
    game = "crazy_eights" if "crazy_eights" in games else games[0]
    for size in _SIZES:
        rates = watch.race({"batch": workloads.batch(game, size), "writing": workloads.array_writing(game, size)})
        note = f"writing alone: {1e9 / max(rates['writing']):.0f}"
        yield figure(f"{game}, batch of {size:,}", "ns a decision", [1e9 / rate for rate in rates["batch"]], note=note)


def startup(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """From import to the first step, in a new process"""
    for game in games:
        yield figure(
            f"{game}, compiled before", "s", [processes.seconds_to_first_step(game) for _ in range(3)], at_most=2
        )
        yield figure(f"{game}, compiling", "s", [processes.seconds_to_first_step(game, cold=True)], at_most=15)


def training(games: list[str], watch: Stopwatch) -> Iterator[Figure]:
    """Training on one core"""
    from cardzoo.benchmarks.speed.training import measure_training

    try:
        ours, usual = measure_training()
    except ImportError as error:
        yield skipped("training", str(error))
        return
    for side in (usual, ours):
        settings = ", ".join(f"{name}={value}" for name, value in side.settings.items())
        yield figure(side.name, "learner steps/s", [side.steps_per_second], note=settings)
    yield figure("ours", "times the usual", [ours.steps_per_second / usual.steps_per_second], at_least=30)


USUAL: dict[str, Section] = {
    section.__name__: section for section in (interfaces, loops, variants, search, pictures, tournaments)
}
WITH_PEERS: dict[str, Section] = {
    "peers": fastest_peers,
    "pgx": pgx,
    "exact": exact,
    "threads": threads,
    "scale": scale,
    "startup": startup,
}
WITH_TRAINING: dict[str, Section] = {"training": training}
