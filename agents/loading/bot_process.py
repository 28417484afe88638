"""The process of an isolated Python bot. `external.isolated` is the other end."""

import faulthandler
import json
import os
import pickle
import sys
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, BinaryIO

from cardzoo.agents.arena.answers import BotSource
from cardzoo.agents.arena.guarded import GuardedBot, without_forks
from cardzoo.agents.loading import make
from cardzoo.agents.loading.isolated import BUSY
from cardzoo.agents.loading.playouts import playout
from cardzoo.agents.players.base import Bot
from cardzoo.envs import CardEnv, Turns
from cardzoo.envs.core.turns import Decisions
from cardzoo.envs.core.variant import Variant


class _Child:
    def __init__(self, replies: BinaryIO, source: BotSource) -> None:
        self._replies, self._source = replies, source
        self._has_started = False
        self._files_told = 0
        self._memories: defaultdict[str, dict[Any, Any]] = defaultdict(dict)
        self._contestant = GuardedBot(self)

    def make(self) -> Bot:
        if self._has_started:
            self._say(BUSY)
        bot, self._has_started = without_forks(self._source.make), True  # A fork must not send the report too.
        self._say({"batched": hasattr(bot, "act_batch")})
        return bot

    def loaded(self) -> Mapping[str, str]:
        return self._source.loaded()

    def _say(self, *messages: Any) -> None:
        if len(loaded := self.loaded()) != self._files_told:
            self._files_told, messages = len(loaded), ({"loaded": loaded}, *messages)
        _write(self._replies, *messages)

    def prepare(self, variant: Variant, is_timed: bool) -> None:
        self._variant = variant
        self._contestant.prepare(variant)
        if is_timed:
            _compile_look_ahead(variant)
        self._say({"batched": self._contestant.batched})

    def turns(self, ended: list[str], ids: list[str], columns: Any) -> None:
        for each in ended:
            self._memories.pop(each, None)
        columns = *columns, [self._memories[each] for each in ids]
        turns = Turns(Decisions(self._variant, *columns))
        if self._contestant.batched:
            self._say(*self._contestant.answer(turns))
        else:
            for answer in self._contestant.answer_each(turns):  # One by one, so that each is timed on its own.
                self._say(answer)


def _compile_look_ahead(variant: Variant) -> None:
    """Use once what a bot may use to look ahead, so that compiling it never costs the bot a game."""
    env = CardEnv(variant)
    env.reset(seed=0)
    world = env.turn().sample_world(0)
    for policy in ("random", "heuristic"):
        playout(world, policy, seed=0)
        make(policy).act(world.turn())
    world.step(world.turn().legal_actions[0])
    worlds = env.turn().as_batch().sample_worlds(1)
    worlds.step(worlds.sample())
    worlds.tokens(1)


def _write(replies: BinaryIO, *messages: Any) -> None:
    replies.write("".join(f"{json.dumps(message)}\n" for message in messages).encode())
    replies.flush()


def main() -> None:
    # The channel moves out of the way, so that nothing that the bot prints or reads can touch it.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()
    sys.path[:] = pickle.load(requests)
    try:
        child = _Child(replies, pickle.load(requests))
        while requests.peek(1):
            method, *arguments = pickle.load(requests)
            getattr(child, method)(*arguments)
    except ValueError as error:  # The bot cannot be created, cannot play the game, or stops the run.
        _write(replies, {"error": str(error)})


if __name__ == "__main__":
    main()
