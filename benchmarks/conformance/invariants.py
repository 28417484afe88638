"""What must hold in every position of every game, and in every world sampled from one."""

import itertools
import json
import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from cardzoo.benchmarks.conformance.playing import (
    heuristic_move,
    is_over,
    legal_names,
    noting_position,
    random_deal,
    require,
    started,
    swap_two_cards,
)
from cardzoo.envs import Batch, BatchStep, CardEnv, GameError, IllegalActionError
from cardzoo.envs.core.engine import Engine, engine_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, Layout

Hook = Callable[[Engine], None]  # A game's own checks of its states, such as a count of its cards.


def check_play(
    variant: Variant, seed: int, care: float | None = None, also: Hook | None = None, moves: int = 400
) -> int:
    """Play one game, leaving the share `care` of the moves to the heuristic, which reaches other positions."""
    env, rng, positions = started(variant, seed), random.Random(seed), 0
    care = (0, 0.5, 0.9, 1)[seed % 4] if care is None else care
    with noting_position(env):
        for _ in range(moves):
            positions += 1
            check_position(env, rng.randrange(variant.players), also)
            if positions <= 3 or rng.random() < 0.1 or is_over(env):
                _check_closely(env, rng, also)
            if is_over(env):
                break
            env.step(_legal_heuristic_move(env, rng) if rng.random() < care else rng.choice(legal_names(env)))
    return positions


def check_position(env: CardEnv, seat: int, also: Hook | None = None) -> None:
    engine, player, over = engine_of(env), env.possible_agents[seat], is_over(env)
    before = engine.states.copy()
    seen = env.observe(seat)
    require(np.array_equal(engine.states, before), "`observe` or `legal` changed the state. They may only read it.")
    _check_range("observe", seen["observation"], engine.game.observation)
    require(over or legal_names(env), "`legal` gave no move in a game that is not over. Add a pass, or call `finish`.")
    may_move = player == env.agent_selection and not over
    require(seen["action_mask"].any() == may_move, f"The mask of {player} does not fit whose turn it is.")
    _check_view(env.view(seat))
    require(np.array_equal(engine.states, before), "`view` changed an array of the state. Work on a copy of it.")
    _check_outcome(env)
    if also:
        also(engine)


def _check_range(kernel: str, values: Floats, layout: Layout) -> None:
    for index in np.flatnonzero(~((values >= 0) & (values <= 1)))[:1]:
        segment = next(part for part in layout.segments if index < part.start + part.size)
        raise GameError(
            f"`{kernel}` wrote {values[index]:g} at index {index}, in the segment {segment.name!r}. "
            "Every number must lie from 0 to 1: divide by the most that it can be, and never by zero."
        )


def _check_view(view: dict[str, Any]) -> None:
    require(isinstance(view.get("hand"), list), "`view` must give a list under 'hand', even if it is empty.")
    for key, value in view.items():
        with suppress(TypeError, ValueError):
            if json.loads(json.dumps({key: value}, allow_nan=False)) == {key: value}:
                continue
        raise GameError(
            f"`view` gives {value!r:.80} under {key!r}, which JSON cannot keep. Use int(), bool() and .tolist() on "
            "NumPy's values, lists for tuples and sets, and text for keys."
        )


def _check_outcome(env: CardEnv) -> None:
    engine, sides = engine_of(env), env.sides
    scores, winners = engine.field("scores")[0].tolist(), int(engine.field("winners")[0])
    require(
        all(scores[seat] == scores[side] for seat, side in enumerate(sides)),
        f"Partners have different scores: {scores[: len(sides)]}. Write a side's score to each of its seats.",
    )
    if env.terminations["player_0"]:
        require(
            0 < winners < 1 << len(sides),
            f"`finish` was given {winners} as the winners. That is a set of seats, not a seat's number: "
            "bit(seat) for one winner, and every seat for a tie.",
        )
        require(
            all(winners >> seat & 1 == winners >> side & 1 for seat, side in enumerate(sides)),
            "`finish` was given a winner without its partner. Give it every seat of the side.",
        )
    require(abs(sum(env.rewards.values())) < 1e-9, f"The rewards {env.rewards} do not sum to zero. Mend the scores.")


def _check_closely(env: CardEnv, rng: random.Random, also: Hook | None) -> None:
    """The checks that cost too much for every position."""
    engine, seat, seed = engine_of(env), rng.randrange(env.max_num_agents), rng.randrange(1000)
    before, player, game = engine.states.copy(), env.possible_agents[seat], engine.game
    whole = env.state()
    require(np.array_equal(engine.states, before), "`reveal` changed the state. It may only read it.")
    _check_range("observe", whole[: game.observation.size], game.observation)
    _check_range("reveal", whole[game.observation.size :], game.hidden)
    require(env.state_space.contains(whole), "The state is outside its space.")
    require(env.observation_space(player).contains(env.observe(seat)), "The observation is outside its space.")
    check_hands(env, "Mend `reset`, `apply` or `view`.")
    _check_refusals(env)
    env.history(seat)
    with noting_position(env, f".sample_world({seat}, seed={seed})"):
        world = env.sample_world(seat, seed=seed)
        check_hands(world, "`resample` must hand out each unseen card once.")
        if also:
            also(engine_of(world))


def check_hands(env: CardEnv, advice: str) -> None:
    variant = engine_of(env).variant
    in_deck = Counter(variant.game.cards[card] for card in variant.setup.deck)
    held = Counter(str(card) for seat in range(variant.players) for card in env.view(seat)["hand"])
    for card in in_deck if variant.setup.piles else ():  # A game that deals nothing may roll its hands, like dice.
        require(
            held[card] <= in_deck[card],
            f"The hands hold the card {card} {held[card]} times, but the deck has {in_deck[card]}. {advice}",
        )


def _check_refusals(env: CardEnv) -> None:
    before = engine_of(env).states.copy()
    for action in np.flatnonzero(env.observe(env.agent_selection)["action_mask"] == 0):
        with suppress(IllegalActionError):
            env.step(action)
            raise GameError(f"{env.action_names[action]!r} is masked out, yet was played. `legal` must not vary.")
    require(np.array_equal(engine_of(env).states, before), "A refused move changed the state.")


def _legal_heuristic_move(env: CardEnv, rng: random.Random) -> int:
    before, legal = engine_of(env).states.copy(), legal_names(env)
    action = heuristic_move(env, rng.getrandbits(63))
    require(np.array_equal(engine_of(env).states, before), "`heuristic` changed the state. It may only read it.")
    require(
        0 <= action < len(env.action_names),
        f"Action {action} was chosen, but GAME.actions has the numbers 0 to {len(env.action_names) - 1}. "
        "`legal` must set no other bit, and `heuristic` must return a number, not a set.",
    )
    name = env.action_names[action]
    require(name in legal, f"`heuristic` chose {name!r}, but the legal moves are {legal}. Choose among `legal(s)`.")
    return action


def check_step(step: BatchStep) -> None:
    """What can be checked in all rows of a batch at once. The batch must deal again by itself."""
    require(step.action_mask.view(bool).any(axis=1).all(), "`legal` gave no move in a game that is not over.")
    require(0 <= step.observation.min() <= step.observation.max() <= 1, "`observe` wrote a number outside 0 to 1.")
    require(np.abs(step.rewards.sum(axis=1)).max() < 1e-5, "The rewards do not sum to zero. Mend the scores.")


def check_ending(variant: Variant, seed: int, games: int = 64) -> int:
    """Some games end by the rules. Not all need to: in many games random players can go round in circles."""
    batch = Batch(variant, games, seed, autoreset=True, threads=1)
    step = batch.reset()
    while not step.terminated.any() and not step.truncated.all():
        check_step(step)
        step = batch.step(batch.sample())
    require(
        step.terminated.any(),
        f"None of {games} random games ended within max_steps={variant.options['max_steps']}. `apply` must call "
        "`finish(s, winners)`. If the game is that long, raise max_steps with -o.",
    )
    return games


def check_deal(variant: Variant, seed: int) -> int:
    """A stacked deal gives nobody a card that it names for another seat, and a seat's key tells its deals apart."""
    rng = random.Random(seed)
    deal = random_deal(variant, rng)
    other_deal = swap_two_cards(deal, None, rng)[0]
    env, twin = started(variant, seed, deal=deal), started(variant, seed, deal=other_deal)
    deck = Counter(variant.game.cards[card] for card in variant.setup.deck)
    for seat in range(variant.players if variant.setup.piles else 0):
        piles = [pile for key in variant.setup.piles for other, pile in enumerate(deal[key]) if other != seat]
        hand = env.view(seat)["hand"]
        with noting_position(env):
            require(
                Counter(card for card in hand if card in deck) <= deck - Counter(itertools.chain(*piles)),
                f"player_{seat} holds {hand}, with a card that the deal gives to another seat. `reset` must deal "
                "s.deck in the order of Setup.piles: all of seat 0's cards first, whoever is the dealer.",
            )
        with noting_position(env, f", and the same with this deal: {other_deal!r}"):
            require(
                np.array_equal(env.observe(seat)["observation"], twin.observe(seat)["observation"])
                or env.information_state(seat) != twin.information_state(seat),
                f"player_{seat} has one information state for two deals that it observes differently. Either "
                "`shown_at_deal` leaves out a card that the seat sees, or `observe` leaks one that it does not.",
            )
    return 1


def position(env: CardEnv) -> tuple[Any, ...]:
    """All that PettingZoo's interface tells about a position."""
    return env.state().tolist(), env.agent_selection, env.rewards, env.infos, env.terminations, env.truncations
