"""The AEC environment, the batch, copies and replays are one game, and PettingZoo and the pictures can take it."""

import contextlib
import copy
import io
import json
import pickle
import random
import warnings
from typing import Any

import numpy as np

from cardzoo.benchmarks.conformance.invariants import position
from cardzoo.benchmarks.conformance.playing import is_over, noting_position, play_randomly, require, started
from cardzoo.envs import Batch, BatchStep, CardEnv, replay
from cardzoo.envs.core.variant import Variant, variant_of

_OWN_CHANCE = "Take all chance from the deck, which `shuffle_deck(s)` shuffles anew, and none from NumPy."
_ROWS = 2


def check_copies(variant: Variant, seed: int) -> int:
    """Clones, deep copies, pickles and replays go on as the original does, into the next deal too."""
    env, copies, positions = started(variant, seed), [], []
    with noting_position(env):
        for number, _ in enumerate(play_randomly(env, seed, 400)):
            positions.append(copy.deepcopy(position(env)))
            if number in (0, 1, 9, 70):
                replayed = _replayed(env, number, positions)
                twins = env.clone(), copy.deepcopy(env), pickle.loads(pickle.dumps(env)), replayed
                copies += [(number, twin) for twin in twins]
        _replayed(env, random.Random(seed).randrange(len(positions)), positions)
        record, history = env.record(), env.history(1)
        for start, twin in copies:
            for number, move in enumerate(record["moves"][start:], start + 1):
                twin.step(move)
                require(position(twin) == positions[number], f"A copy went another way. {_OWN_CHANCE}")
            require((twin.record(), twin.history(1)) == (record, history), f"A copy's history differs. {_OWN_CHANCE}")
        env.reset()
        for _, twin in copies:
            twin.reset()
            require(position(twin) == position(env), f"A copy's next deal differs. {_OWN_CHANCE}")
    return len(positions)


def _replayed(env: CardEnv, moves: int, positions: list[Any]) -> CardEnv:
    again = replay(json.loads(json.dumps(env.record())), moves)
    require(position(again) == positions[moves], f"The game's record replays to another position. {_OWN_CHANCE}")
    return again


def check_batch(variant: Variant, seed: int, steps: int = 450) -> int:
    """The rows of a batch play as the AEC environment does."""
    variant = variant_of(variant.game, variant.options | {"max_steps": min(variant.options["max_steps"], steps // 3)})
    batch = Batch(variant, _ROWS, seed, autoreset=True, threads=1)
    singles = [started(variant, seed, deal_number=row) for row in range(_ROWS)]
    step = batch.reset()
    for number in range(steps):
        actions = batch.sample()
        for row, env in enumerate(singles):
            with noting_position(env):
                _compare(_before_move(step, row, env) | (_on_request(batch, row, env) if number % 37 == 0 else {}))
                env.step(actions[row])
        step = batch.step(actions)
        for row, env in enumerate(singles):
            with noting_position(env):
                _compare(_after_move(step, row, env))
            if is_over(env):
                env.reset(options={"deal_number": env.record()["deal_number"] + _ROWS})
    return steps * _ROWS


def _compare(pairs: dict[str, tuple[Any, Any]]) -> None:
    for part, (batched, single) in pairs.items():
        is_same = np.array_equal(batched, single) if isinstance(batched, np.ndarray) else batched == single
        require(is_same, f"The batch and the AEC environment differ in the {part}. {_OWN_CHANCE}")


def _before_move(step: BatchStep, row: int, env: CardEnv) -> dict[str, tuple[Any, Any]]:
    seen = env.observe(env.agent_selection)
    return {
        "seat to move": (f"player_{step.player[row]}", env.agent_selection),
        "observation": (step.observation[row], seen["observation"]),
        "mask": (step.action_mask[row], seen["action_mask"]),
    }


def _on_request(batch: Batch, row: int, env: CardEnv) -> dict[str, tuple[Any, Any]]:
    turn, second = batch.turns()[row], batch.observe(1)
    return {
        "record": (batch.record(row), env.record()),
        "state": (batch.state()[row], env.state()),
        **{f"{key} of player_1": (second[key][row], value) for key, value in env.observe(1).items()},
        "turn's observation": (turn.observation, env.observe(turn.seat)["observation"]),
        "turn's view": (turn.view, env.view(turn.seat)),
        "turn's history": (turn.history, env.history(turn.seat)),
        "turn's chance": (turn.rng.random(), env.turn().rng.random()),
    }


def _after_move(step: BatchStep, row: int, env: CardEnv) -> dict[str, tuple[Any, Any]]:
    return {
        "rewards": (step.rewards[row], np.array(list(env.rewards.values()), np.float32)),
        "scores": (step.scores[row], [info["score"] for info in env.infos.values()]),
        "termination": (step.terminated[row], env.terminations["player_0"]),
        "truncation": (step.truncated[row], env.truncations["player_0"]),
    }


def check_pettingzoo(variant: Variant, seed: int, cycles: int = 300) -> int:
    from pettingzoo.test import api_test, seed_test  # Slow to import.

    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        # PettingZoo advises against dict observations, although that is how its own card games carry their masks.
        warnings.simplefilter("ignore")
        api_test(CardEnv(variant), num_cycles=cycles)
        seed_test(lambda: CardEnv(variant), num_cycles=cycles // 3)
    return 1


def check_words(variant: Variant, seed: int, moves: int = 60) -> int:
    """The table can be shown to every viewer, and each legal move's name is understood in a reply."""
    env = CardEnv(variant, render_mode="ansi")
    env.reset(seed=seed)
    with noting_position(env):
        for number, _ in enumerate(play_randomly(env, seed, moves)):
            env.render(number % variant.players)
            env.render("all")
            if not is_over(env):
                turn = env.turn()
                require(turn.rules and turn.text(), "The game cannot be put into words.")
                for action in turn.legal_actions:
                    name = turn.action_names[action]
                    require(turn.parse(f"Move: {name}") == action, f"The move {name!r} is taken for another.")
    return number + 1
