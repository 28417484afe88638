"""The process of an isolated Python bot. `isolated` is the other end."""

import json
import pickle
import socket
import sys
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, BinaryIO

from cardzoo.agents.arena.bots import Bot, without_forks
from cardzoo.agents.arena.guarded import GuardedBot, create_bot, warm_up
from cardzoo.agents.loading import AgentSpec, default_opponent, forks, make
from cardzoo.agents.loading.isolated import BUSY
from cardzoo.agents.loading.playouts import playout
from cardzoo.envs import CardEnv, Turns
from cardzoo.envs.core.turns import Decisions
from cardzoo.envs.core.variant import Variant


class _Process:
    """Each request names a method. It is also the source of its own contestant, so as to report what that does."""

    has_memory = False  # A new copy is a new process.

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._requests, self._replies = requests, replies
        self._courier = socket.socket(fileno=int(sys.argv.pop())) if sys.argv[1:] else None
        self._contestant: GuardedBot | None = None
        self._files_told = 0
        self._memories: defaultdict[str, dict[Any, Any]] = defaultdict(dict)

    def serve(self, *, has_loaded: bool = True) -> None:
        try:
            if not has_loaded:
                self._load(pickle.load(self._requests))
            while self._requests.peek(1):  # type: ignore[attr-defined]
                method, *arguments = pickle.load(self._requests)
                getattr(self, method)(*arguments)
        except ValueError as error:  # The bot cannot be created, cannot play the game, or stops the run.
            self._write({"error": str(error)})

    def _load(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._say({"can_fork": self._courier is not None and forks.survives_forks(lambda: create_bot(spec.load))})

    def fork(self, group: int) -> None:
        assert self._courier is not None
        forks.fork(self._courier, group, (self._requests, self._replies), self.serve)

    def create(self) -> None:
        self._contestant = GuardedBot(self, self._spec.label)

    def prepare(self, variant: Variant, is_timed: bool) -> None:
        self._variant = variant
        compile_for(variant, looks_ahead=is_timed)
        self._say({"prepared": True})

    def turns(self, ended: list[str], ids: list[str], columns: Any) -> None:
        assert self._contestant is not None
        for each in ended:
            self._memories.pop(each, None)
        columns = *columns, [self._memories[each] for each in ids]
        turns = Turns(Decisions(self._variant, *columns))
        if self._contestant.batched:
            self._say(*self._contestant.answer(turns))
        else:
            for answer in self._contestant.answer_each(turns):  # One by one, so that each is timed on its own.
                self._say(answer)

    def make(self) -> Bot:
        if self._contestant is not None:
            self._say(BUSY)
        bot = without_forks(self._spec.make)  # A process that the bot forks must not send the report too.
        self._say({"batched": hasattr(bot, "act_batch")})
        return bot

    def loaded(self) -> Mapping[str, str]:
        return self._spec.loaded()

    def own_globals(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _say(self, *messages: Any) -> None:
        if len(loaded := self.loaded()) != self._files_told:
            self._files_told, messages = len(loaded), ({"loaded": loaded}, *messages)
        self._write(*messages)

    def _write(self, *messages: Any) -> None:
        self._replies.write("".join(f"{json.dumps(message, default=vars)}\n" for message in messages).encode())
        self._replies.flush()


@cache
def compile_for(variant: Variant, *, looks_ahead: bool) -> None:
    """Use once what a bot may use, so that compiling it never costs the bot a game."""
    warm_up(variant)
    if not looks_ahead:
        return
    env = CardEnv(variant)
    env.reset(seed=0)
    world = env.turn().sample_world(0)
    for policy in ("random", default_opponent(variant.game)):
        playout(world, policy, seed=0)
        make(policy).act(world.turn())
    world.step(world.turn().legal_actions[0])
    worlds = env.turn().as_batch().sample_worlds(1)
    worlds.step(worlds.sample())
    worlds.tokens(1)


def main(requests: BinaryIO, replies: BinaryIO) -> None:
    _Process(requests, replies).serve(has_loaded=False)
