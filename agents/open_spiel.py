"""OpenSpiel's bots and policies as our agents, and our agents as its policies. See docs/open-spiel.md."""

import functools
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from cardzoo.agents.arena.answers import StopRun
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.players.base import Bot
from cardzoo.agents.solver.tabulation import answers_of, offers_probabilities
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Integer
from cardzoo.envs.open_spiel.game import OpenSpielGame, OpenSpielState, load_game, pyspiel, state_for
from cardzoo.envs.open_spiel.nodes import Position
from cardzoo.envs.util.extras import import_extra

__all__ = ["ISMCTS", "as_agent", "as_policy"]

_Policy: Any = import_extra("open_spiel.python.policy", "open-spiel").Policy
_game_for = functools.lru_cache(maxsize=16)(load_game)

# The last argument seeds the bot's chance.
MakeBot = Callable[[OpenSpielGame, int, np.random.RandomState], Any]

# The C++ policies that look an information state up. They do not say which game they were made for.
_TABLES = (pyspiel.Policy, pyspiel.TabularPolicy, pyspiel.PartialTabularPolicy)
_SIMULATIONS = Integer("simulations", 100, "For each move.", 2, 1_000_000)
_TIMES_ASKED = 4  # In each information state, of a bot that has no probabilities.
_MOST_REMEMBERED = 1_000_000


def as_agent(source: Any, game: Any = None) -> Bot:
    """An agent that plays an OpenSpiel policy, an OpenSpiel bot, or the bot that `source(game, seat, rng)` makes.

    The agent refuses to play any game but the one that the policy or bot was made for. `game` says which that is.
    It is needed only for a C++ policy that lacks some information states, as one from Monte Carlo CFR may.
    """
    if isinstance(source, type):
        raise ValueError(f"Give a function (game, seat, rng) that makes a {source.__name__}, not the class itself.")
    if game is not None:
        _check_is_ours(game)
    if hasattr(source, "action_probabilities"):
        return OpenSpielPolicy(source, game)
    if hasattr(source, "step"):
        return OpenSpielBot(functools.partial(_restarted, _checked_bot(source)), game)
    if callable(source):
        return OpenSpielBot(source, game)
    raise ValueError(f"Give an OpenSpiel policy or bot, or a function that makes a bot, not {source!r:.60}.")


def as_policy(game: Any, agent: Any) -> Any:
    """An OpenSpiel policy that plays as `agent`, a spec or a bot, in a game that `pyspiel.load_game` gave."""
    _check_is_ours(game)
    return AgentPolicy(game, BotPool(game.variant.game).add(agent))


def _restarted(bot: Any, game: OpenSpielGame, seat: int, rng: np.random.RandomState) -> Any:
    """A bot that may keep a tree from move to move would take an unrelated world for the next state of its game."""
    bot.restart()
    return bot


def _check_is_ours(game: Any) -> None:
    if not isinstance(game, OpenSpielGame):
        raise ValueError(f"Give a game such as pyspiel.load_game('cardzoo_tiny_eights'), not {game!r:.60}.")


def _checked_bot(bot: Any) -> Any:
    if isinstance(bot, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
        raise StopRun(
            "OpenSpiel's C++ MCTSBot and ISMCTSBot crash the process on any game that is written in Python. Use its "
            "Python ones: open_spiel.python.algorithms.mcts.MCTSBot, or open_spiel.python.algorithms.ismcts.ISMCTSBot."
        )
    return bot


def _check_plays(player: Any, state: OpenSpielState, made_for: Any = None) -> None:
    """Stop the run if a policy or bot is for another game. Many would play at random there, and not say so."""
    game, policy = state.get_game(), getattr(player, "_policy", player)  # A PolicyBot has one.
    made_for = made_for or getattr(policy, "game", None) or getattr(player, "_game", None)
    if made_for is not None:
        if _rules_of(made_for) != _rules_of(game):
            raise StopRun(f"This OpenSpiel policy is for {made_for}, not for {game}.")
    elif type(policy) in _TABLES and _moves_listed(policy, state) != state.legal_actions():
        raise StopRun(
            f"This OpenSpiel policy has no entry for a position of {game}, so it seems to be for another game. If it "
            "is for this game, and has a default for such positions, give the game too: as_agent(policy, game)."
        )


def _rules_of(game: Any) -> Any:
    """A policy may be judged by another reward or limit of steps, which change no information state."""
    return isinstance(game, OpenSpielGame) and (game.SPEC, game.variant.options | {"reward": 0, "max_steps": 0})


def _moves_listed(table: Any, state: OpenSpielState) -> list[int]:
    """When it is asked by the information state's text, a C++ table cannot fall back on uniform play."""
    try:
        return sorted(table.action_probabilities(state.information_state_string()))
    except pyspiel.SpielError:
        return []


class OpenSpielBot:
    """For each move, makes a bot and shows it a world sampled from the turn."""

    def __init__(self, make_bot: MakeBot, made_for: OpenSpielGame | None = None) -> None:
        self._make_bot, self._made_for = make_bot, made_for

    def act(self, turn: Turn) -> int:
        """The move that the bot makes in one sampled world."""
        game = _game_for(decisions_of(turn).variant)
        world_seed, bot_seed = turn.rng.integers(2**32, size=2).tolist()
        bot = _checked_bot(self._make_bot(game, turn.seat, np.random.RandomState(bot_seed)))
        _check_plays(bot, state := state_for(game, turn, world_seed), self._made_for)
        return int(bot.step(state))


class ISMCTS(OpenSpielBot):
    """OpenSpiel's information set Monte Carlo tree search, with one random rollout from each new node.

    It runs `simulations` for each move. `uct_c` weighs exploration, and its default suits rewards from -1 to 1.
    """

    def __init__(self, simulations: int = 100, uct_c: float = 1.4) -> None:
        if isinstance(uct_c, bool) or not isinstance(uct_c, int | float) or not 0 <= uct_c < np.inf:
            raise ValueError(f"uct_c must be a number of at least 0, not {uct_c!r:.60}.")
        super().__init__(functools.partial(_make_ismcts, _SIMULATIONS.clean(simulations), uct_c))


def _make_ismcts(simulations: Any, uct_c: float, game: OpenSpielGame, seat: int, rng: np.random.RandomState) -> Any:
    from open_spiel.python.algorithms import ismcts, mcts

    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(random_state=rng), uct_c, simulations, random_state=rng)
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.random))  # Its own has no seed.
    return bot


class OpenSpielPolicy:
    """Draws its moves from one of OpenSpiel's policies."""

    def __init__(self, policy: Any, made_for: OpenSpielGame | None) -> None:
        self._policy, self._made_for = policy, made_for

    def act(self, turn: Turn) -> int:
        shares = self._shares(turn)
        return int(turn.rng.choice(len(shares), p=shares / shares.sum()))

    def probabilities(self, turns: Turns) -> Doubles:
        shares = np.zeros(turns.action_mask.shape)
        for row in np.flatnonzero(turns.action_mask.any(axis=1)).tolist():
            shares[row] = self._shares(turns[row])
        return shares

    def _shares(self, turn: Turn) -> Doubles:
        state = state_for(_game_for(decisions_of(turn).variant), turn, 0)
        _check_plays(self._policy, state, self._made_for)
        shares = np.zeros(len(turn.action_names))
        for action, share in self._policy.action_probabilities(state).items():
            shares[action] = share
        return shares


class AgentPolicy(_Policy):  # type: ignore[misc]
    """Asks a bot once in each information state."""

    def __init__(self, game: OpenSpielGame, bot: Any) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._bot = bot
        self._answers: dict[str, dict[int, float]] = {}

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if player_id not in (None, state.current_player()) or state.current_player() < 0:
            return {}
        _check_plays(self, state)
        key = state.information_state_string()
        if key not in self._answers:
            if len(self._answers) == _MOST_REMEMBERED:
                self._answers.clear()
            self._answers[key] = self._ask(state.position, key)
        return dict(self._answers[key])

    def _ask(self, position: Position, where: str) -> dict[int, float]:
        name, times = type(self._bot).__name__, 1 if offers_probabilities(self._bot) else _TIMES_ASKED
        # A seed for each information state, or a bot would draw the same few numbers in all of them.
        engine = position.engine(times, seed=zlib.crc32(where.encode()))
        shares = answers_of(self._bot, engine)[:, position.legal]
        if (shares != shares[0]).any():
            raise ValueError(f"{name}'s move varies in one information state ({where}). Give it `probabilities`.")
        if any(decisions_of(engine.turns(engine.rows, with_history=False)).memories):
            raise ValueError(f"{name} uses turn.memory, which OpenSpiel cannot carry along. Read turn.history instead.")
        return dict(zip(position.legal, (shares[0] / shares[0].sum()).tolist(), strict=True))
