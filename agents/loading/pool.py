"""The bots that a learner or a person can meet."""

from contextlib import ExitStack
from typing import Any

from cardzoo.agents.arena.bots import Bot, BuiltInAgent
from cardzoo.agents.arena.guarded import create_bot
from cardzoo.agents.loading import AgentSpec, parse
from cardzoo.agents.loading.programs import ExternalBot
from cardzoo.envs.kit import Game


class BotPool(ExitStack):
    """Makes bots that can play a game. Closing it ends the programs that it started for them."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game

    def add(self, agent: Any) -> Bot:
        """The bot of a spec, a spec's text or a bot."""
        spec = parse(agent)
        bot = create_bot(spec.fresh().make)
        if isinstance(bot, ExternalBot) and spec.text is not None:
            self.callback(bot.close)
        if isinstance(bot, BuiltInAgent):
            bot.check_game(self._game)
        return bot


def can_play(spec: AgentSpec, game: Game) -> bool:
    """A bot that runs a user's code is not asked, and so counts as able to."""
    try:
        if not spec.runs_code:
            BotPool(game).add(spec)
    except (ValueError, OSError, ImportError):
        return False
    return True


def made_for(spec: AgentSpec, game: Game) -> str | None:
    """The id of the other game or version that a built-in agent or a policy file was made for, if it is another."""
    bot = None if spec.runs_code else BotPool(game).add(spec)
    return origin if isinstance(bot, BuiltInAgent) and (origin := bot.made_for(game)) != game.id else None
