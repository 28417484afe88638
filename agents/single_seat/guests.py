"""The bots that a learner meets."""

from contextlib import ExitStack
from typing import Any

from cardzoo.agents.base import Bot, BuiltInAgent
from cardzoo.agents.factory import as_bot, spec_kind
from cardzoo.envs.kit import Game


class Guests(ExitStack):
    """Makes bots that can play a game. Closing it ends the programs that it started for them."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self._game = game

    def invite(self, agent: Any) -> Bot:
        bot: Any = as_bot(agent)
        if isinstance(agent, str) and spec_kind(agent.strip()) == "exec":
            self.callback(bot.close)
        if isinstance(bot, BuiltInAgent):
            bot.check_game(self._game)
        return bot
