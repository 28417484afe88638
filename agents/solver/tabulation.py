"""A bot's policy as a table, found by asking it in every information state that its own play can lead to."""

import copy
from typing import Any

import numpy as np

from cardzoo.agents.arena.bots import BuiltInAgent, is_trusted, reads_history
from cardzoo.agents.arena.loop import ask
from cardzoo.agents.solver.sequence_form import Vector
from cardzoo.agents.solver.tree import Tree
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Words

# A bot without probabilities is tabulated with other seeds and in other orders, until about this many states are done.
_QUESTIONS, _LEAST_PASSES, _MOST_PASSES = 20_000, 3, 200
_ROUNDING = 1e-4  # Networks work in float32, and round differently in each batch.


def exploitability_of(tree: Tree, bot: Any) -> float:
    return tree.exploitability(tabulate(tree, bot))


def offers_probabilities(bot: Any) -> bool:
    """A user's subclass of one of our agents may play otherwise than the probabilities that it inherits."""
    method = getattr(bot, "probabilities", None)
    is_inherited = isinstance(bot, BuiltInAgent) and getattr(method, "__module__", "").startswith("cardzoo.")
    return callable(method) and (is_trusted(bot) or not is_inherited)


def tabulate(tree: Tree, bot: Any) -> list[Vector]:
    """The bot's policy in each seat. Raises a ValueError if its answers depend on more than the information state."""
    policies = [_policy(tree, seat, bot, seed=0) for seat in range(2)]
    for seed in range(1, _passes(tree, bot)):
        for seat, first in enumerate(policies):
            again = _policy(tree, seat, bot, seed)
            if (differs := np.abs(again - first) > _ROUNDING).any():
                raise _unsteady(tree, seat, bot, first, again, tree.seats[seat].owners[differs.argmax()])
    return policies


def _passes(tree: Tree, bot: Any) -> int:
    if offers_probabilities(bot):
        return 1 if is_trusted(bot) else 2
    return int(np.clip(_QUESTIONS // max(tree.information_states, 1), _LEAST_PASSES, _MOST_PASSES))


def _policy(tree: Tree, seat: int, bot: Any, seed: int) -> Vector:
    """Level by level, so that each turn has the memory which the bot left at its seat's turn before."""
    plex, rng = tree.seats[seat], np.random.default_rng(seed)
    policy, is_reached = plex.uniform.copy(), np.ones(len(plex.uniform), bool)
    memories: dict[int, dict[Any, Any]] = {}
    for level in plex.levels:
        is_due = is_reached[plex.parents[level.states]]
        is_asked = is_due & (plex.sizes[level.states] > 1) if is_trusted(bot) else is_due
        asked = rng.permutation(level.states.start + np.flatnonzero(is_asked))
        for states, engine in tree.engines_at(seat, asked, int(rng.integers(2**52))):
            if is_trusted(bot):
                answers = answers_of(bot, engine)
            else:
                answers = _answers_with_memory(bot, engine, memories, states, plex.owners[plex.parents[states]])
            sequences, rows = plex.sequences_of(states), np.repeat(engine.rows, plex.sizes[states])
            policy[sequences] = answers[rows, plex.actions[sequences]]
        is_reached[level.sequences] = np.repeat(is_due, plex.sizes[level.states]) & (policy[level.sequences] > 0)
    return plex.normalised(policy)


def _answers_with_memory(
    bot: Any, engine: Engine, memories: dict[int, dict[Any, Any]], states: Words, earlier: Words
) -> Doubles:
    own = decisions_of(engine.turns(engine.rows, with_history=False)).memories
    for memory, state in zip(own, earlier.tolist(), strict=True):
        if state in memories:
            memory.update(copy.deepcopy(memories[state]))
    answers = answers_of(bot, engine)
    memories.update((state, memory) for state, memory in zip(states.tolist(), own, strict=True) if memory)
    return answers


def answers_of(bot: Any, engine: Engine) -> Doubles:
    """Rows by actions."""
    if not offers_probabilities(bot):
        return np.eye(len(engine.game.actions))[ask(bot, engine, engine.rows)]
    offered = bot.probabilities(engine.turns(engine.rows, with_history=reads_history(bot)))
    # New turns for the check, since the bot may have written into its masks.
    return (
        offered if is_trusted(bot) else _checked_probabilities(offered, engine.turns(engine.rows), type(bot).__name__)
    )


def _checked_probabilities(offered: Any, turns: Turns, name: str) -> Doubles:
    """What the bot `name` offered as its probabilities, as an array. Raises a ValueError if they are none."""
    masks, where = turns.action_mask, f"{name}.probabilities"
    try:
        answers = np.asarray(offered, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{where} must return an array of numbers, not {offered!r:.100}: {error}") from error
    if answers.shape != masks.shape:
        raise ValueError(f"{where} must return games by actions, the shape {masks.shape}, not {answers.shape}.")
    faults = {
        "numbers from 0 to 1": ~(answers >= 0).all(axis=1),
        "0 for each move that is not legal": np.where(masks, 0, answers).sum(axis=1) > _ROUNDING,
        "numbers that add up to 1": np.abs(answers.sum(axis=1) - 1) > _ROUNDING,
    }
    for rule, is_broken in faults.items():
        if is_broken.any():
            row = int(is_broken.argmax())
            given = _named(turns.action_names, np.flatnonzero(answers[row]), answers[row][answers[row] != 0])
            raise ValueError(f"{where} must give {rule}, but gave {given:.200} {_described(turns[row])}.")
    return answers


def _unsteady(tree: Tree, seat: int, bot: Any, first: Vector, again: Vector, state: int) -> ValueError:
    plex, states = tree.seats[seat], np.array([state])
    (_, engine), sequences = next(tree.engines_at(seat, states)), plex.sequences_of(states)
    turn, actions = engine.turns(engine.rows)[0], plex.actions[sequences]
    if offers_probabilities(bot):
        one, other = (f"{_named(turn.action_names, actions, policy[sequences]):.200}" for policy in (first, again))
        fault, cure = "probabilities are", "Let them depend on the turn alone, and not on `turn.rng`"
    else:
        one, other = (repr(turn.action_names[actions[policy[sequences].argmax()]]) for policy in (first, again))
        fault, cure = "move is", "Give it a method `probabilities(turns)`"
    return ValueError(
        f"{type(bot).__name__}'s {fault} not a function of the information state, so there is no exact exploitability. "
        f"It answered {one} and then {other} {_described(turn)}. {cure}, or use `cardzoo exploit` without --exact."
    )


def _named(names: tuple[str, ...], actions: Any, probabilities: Doubles) -> str:
    return repr({names[action]: round(share, 4) for action, share in zip(actions, probabilities.tolist(), strict=True)})


def _described(turn: Turn) -> str:
    moves = [move.action for move in turn.history]
    return f"as player_{turn.seat} with the hand {turn.view.get('hand')} after the moves {moves}"
