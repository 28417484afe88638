"""The bots that a learner or a person meets."""

from contextlib import ExitStack
from typing import Any

from cardzoo.agents.arena.guarded import create_bot
from cardzoo.agents.loading import parse
from cardzoo.agents.loading.programs import ExternalBot
from cardzoo.agents.players.base import Bot, BuiltInAgent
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
