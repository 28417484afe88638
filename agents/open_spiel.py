"""OpenSpiel's bots and policies as our agents, and our agents as its policies. See docs/open-spiel.md."""

import functools
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.players.base import Bot
from cardzoo.agents.solver.tabulation import answers_of, offers_probabilities
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Integer
from cardzoo.envs.open_spiel.game import OpenSpielGame, load_game, state_for
from cardzoo.envs.open_spiel.nodes import Position
from cardzoo.envs.util.extras import import_extra

__all__ = ["ISMCTS", "as_agent", "as_policy"]

_Policy: Any = import_extra("open_spiel.python.policy", "open-spiel").Policy
_game_for = functools.lru_cache(maxsize=16)(load_game)

# The last argument seeds the bot's chance.
MakeBot = Callable[[OpenSpielGame, int, np.random.RandomState], Any]

_SIMULATIONS = Integer("simulations", 100, "For each move.", 2, 1_000_000)
_TIMES_ASKED = 4  # In each information state, of a bot that has no probabilities.
_MOST_REMEMBERED = 1_000_000


def as_agent(source: Any) -> Bot:
    """An agent that plays an OpenSpiel policy, an OpenSpiel bot, or the bot that `source(game, seat, rng)` makes."""
    if isinstance(source, type):
        raise ValueError(f"Give a function (game, seat, rng) that makes a {source.__name__}, not the class itself.")
    if hasattr(source, "action_probabilities"):
        return OpenSpielPolicy(source)
    if hasattr(source, "step"):
        return OpenSpielBot(functools.partial(_restarted, source))
    if callable(source):
        return OpenSpielBot(source)
    raise ValueError(f"Give an OpenSpiel policy or bot, or a function that makes a bot, not {source!r:.60}.")


def _restarted(bot: Any, game: OpenSpielGame, seat: int, rng: np.random.RandomState) -> Any:
    """A bot that may keep a tree from move to move would take an unrelated world for the next state of its game."""
    bot.restart()
    return bot


def as_policy(game: Any, agent: Any) -> Any:
    """An OpenSpiel policy for a game that `pyspiel.load_game` gave, from an agent's spec or a bot."""
    if not isinstance(game, OpenSpielGame):
        raise ValueError(f"Give a game such as pyspiel.load_game('cardzoo_tiny_eights'), not {game!r:.60}.")
    return AgentPolicy(game, BotPool(game.variant.game).add(agent))


class OpenSpielBot:
    """For each move, makes a bot and shows it a world sampled from the turn."""

    def __init__(self, make_bot: MakeBot) -> None:
        self._make_bot = make_bot

    def act(self, turn: Turn) -> int:
        game = _game_for(decisions_of(turn).variant)
        world_seed, bot_seed = turn.rng.integers(2**32, size=2).tolist()
        bot = self._make_bot(game, turn.seat, np.random.RandomState(bot_seed))
        return int(bot.step(state_for(game, turn, world_seed)))


class ISMCTS(OpenSpielBot):
    """OpenSpiel's information set Monte Carlo tree search, with one random rollout from each new node."""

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

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def act(self, turn: Turn) -> int:
        shares = self._shares(turn)
        return int(turn.rng.choice(len(shares), p=shares / shares.sum()))

    def probabilities(self, turns: Turns) -> Doubles:
        shares = np.zeros(turns.action_mask.shape)
        for row in np.flatnonzero(turns.action_mask.any(axis=1)).tolist():
            shares[row] = self._shares(turns[row])
        return shares

    def _shares(self, turn: Turn) -> Doubles:
        game = _game_for(decisions_of(turn).variant)
        made_for = getattr(self._policy, "game", game)
        if getattr(made_for, "SPEC", None) is not game.SPEC:
            raise ValueError(f"This OpenSpiel policy is for {made_for}, not for {game.NAME}.")
        shares = np.zeros(len(turn.action_names))
        for action, share in self._policy.action_probabilities(state_for(game, turn, 0)).items():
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
