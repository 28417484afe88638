"""What happens around the rules in every game: dealing, the step limit, rewards, and redrawing hidden cards.

These kernels take the game's module as `rules`, so that any driver can call them.
"""

from typing import Any

from cardzoo.envs.core.faults import check_move, check_observation, check_position
from cardzoo.envs.kit import MAX_PLAYERS, Floats, State, Words, count, has, inline_kernel, roll, shuffle_deck, split
from cardzoo.envs.kit.state import FORFEITED, PLAYING, TRUNCATED


@inline_kernel
def shuffle_for_deal(s: State, key: int, deal_number: int) -> None:
    """Give a blank state the cards and the dealer of one deal."""
    s.seed = split(key, deal_number)
    s.dealer = roll(s.seed, -2, s.players)  # The shuffles use the indices from 0 up.
    shuffle_deck(s)


@inline_kernel
def checked_apply(rules: Any, s: State, action: int) -> None:
    check_move(rules, s, action)
    rules.apply(s, action)
    check_position(rules, s)


@inline_kernel
def checked_observe(rules: Any, s: State, seat: int, observation: Floats) -> None:
    rules.observe(s, seat, observation)
    check_observation(rules, observation)


@inline_kernel
def advance(rules: Any, s: State, action: int) -> None:
    """Make a legal move."""
    checked_apply(rules, s, action)
    s.steps += 1
    if s.steps >= s.max_steps and s.status == PLAYING:
        s.status = TRUNCATED


@inline_kernel
def forfeit(s: State) -> None:
    """End the game as lost by the side to move."""
    s.status, s.winners = FORFEITED, 0
    for seat in range(s.players):
        if seat % s.sides != s.player % s.sides:
            s.winners |= 1 << seat


@inline_kernel
def redraw(rules: Any, s: State, seat: int, seed: int) -> None:
    """Redraw all that the seat cannot know, the shuffles to come included."""
    s.seed = split(seed, 0)
    rules.resample(s, seat, split(seed, 1))


@inline_kernel
def conceal(rules: Any, concealing: Any, s: State, seat: int) -> None:
    """Redraw from a constant. `concealing` is the game's module if that has a quicker way to one world, or None."""
    if concealing is None:
        redraw(rules, s, seat, 0)
    else:
        s.seed = split(0, 0)
        concealing.conceal(s, seat)


@inline_kernel
def win_share(s: State, seat: int) -> float:
    """The part of the win that went to the seat's side; 0 while nobody has won."""
    return s.players / (s.sides * count(s.winners)) if has(s.winners, seat) else 0.0


@inline_kernel
def copy_scores(s: State, scores: Words) -> None:
    for seat in range(MAX_PLAYERS):
        scores[seat] = s.scores[seat]


@inline_kernel
def reward_since(s: State, seat: int, scores_before: Words) -> float:
    """What the seat has earned since the scores stood at `scores_before`, at which point the game was still on."""
    reward = 0.0
    if s.pays_points:
        gained_by_all = 0
        for side in range(s.sides):
            gained_by_all += s.scores[side] - scores_before[side]
        reward += (s.sides * (s.scores[seat] - scores_before[seat]) - gained_by_all) / (s.sides - 1)
    if s.winners and (s.status == FORFEITED or not s.pays_points):
        reward += (s.sides * win_share(s, seat) - 1) / (s.sides - 1)
    return reward
