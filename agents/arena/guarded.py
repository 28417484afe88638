"""Asking a Python bot in this process, and turning its failures into faults."""

import copy
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from cardzoo.agents.arena.answers import Answer, Cause, Contestant, Fault, StopRun, as_answer, blame_batch, naming
from cardzoo.agents.arena.bots import is_trusted, offers_of, reads_history, without_forks
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.envs import GameError, Turns
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.text import printable

T = TypeVar("T")

_NO_FORFEITS = KeyboardInterrupt, StopRun, GameError

log = logging.getLogger("cardzoo.tournament")


class BotSource(Protocol):
    """The part of an agent's spec that a contestant needs."""

    @property
    def has_memory(self) -> bool: ...

    def make(self) -> Any: ...

    def loaded(self) -> Mapping[str, str]: ...

    def own_globals(self) -> AbstractContextManager[object]: ...


def create_bot(create: Callable[[], T]) -> T:
    """A bot may move to its own folder to load its files. The user's other paths must keep their meaning."""
    folder = Path.cwd()
    try:
        return without_forks(create)
    finally:
        if Path.cwd() != folder:
            os.chdir(folder)


@lru_cache(maxsize=64)
def warm_up(variant: Variant) -> None:
    """Compile what a user's bot reads from its turns, so that this never counts as its thinking time."""
    turns = _first_turns(variant, with_history=True)
    _ = turns.observation, turns.action_mask, turns[0].observation, turns[0].view, turns[0].rng


def _first_turns(variant: Variant, *, with_history: bool) -> Turns:
    engine = Engine(variant, 1, seed=0)
    engine.deal(engine.rows, 0)
    return engine.turns(engine.rows, with_history=with_history)


class GuardedBot(Contestant):
    """A contestant in this process. After an exception the bot is created afresh, from the code that it had."""

    def __init__(self, source: BotSource, name: str) -> None:
        self._source, self.name = source, name
        self._globals: AbstractContextManager[object] = nullcontext()
        self._create()
        self.loaded = source.loaded()
        self.batched = hasattr(self.bot, "act_batch")
        self.is_trusted, self.reads_history = is_trusted(self.bot), reads_history(self.bot)
        self._prepared: set[Variant] = set()
        self._warned: set[str] = set()  # Its copies share this.

    @naming
    def _create(self) -> None:
        with bots_prints(), self._globals:
            self.bot: Any = create_bot(self._source.make)
        self._moved_to: Path | None = None

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.renew()
        return twin

    def renew(self) -> None:
        if self._source.has_memory:
            self._globals = self._source.own_globals()
            self._create()

    def close(self) -> None:
        if self._source.has_memory:
            self.bot = None

    @naming
    def prepare(self, variant: Variant) -> None:
        if self.bot is None:
            self.renew()
        if variant in self._prepared:
            return
        if self.is_trusted:
            self.bot.check_game(variant.game)
            self.bot.act_batch(_first_turns(variant, with_history=self.reads_history))
        else:
            warm_up(variant)
        self._prepared.add(variant)

    @naming
    def answer(self, turns: Turns) -> Sequence[Answer]:
        if self.is_trusted:
            return self.bot.act_batch(turns)
        with bots_prints(), self._globals, self._own_directory():
            return self._answer_together(turns) if self.batched else list(self.answer_each(turns))

    @contextmanager
    def _own_directory(self) -> Iterator[None]:
        """A bot that changes the working directory as it moves does so for itself alone."""
        users = Path.cwd()
        if self._moved_to is not None:
            os.chdir(self._moved_to)
        try:
            yield
        finally:
            self._moved_to = None if Path.cwd() == users else Path.cwd()
            if self._moved_to is not None:
                os.chdir(users)

    def answer_each(self, turns: Turns) -> Iterator[Answer]:
        for index in range(len(turns)):
            try:
                answer = as_answer(turns, index, without_forks(self.bot.act, turns[index]))
            except BaseException as error:
                answer = self._recover(error)
            yield answer

    def _answer_together(self, turns: Turns) -> list[Answer]:
        try:
            offered = offers_of(self.bot, turns)
            moves = np.asarray(offered).tolist() if hasattr(offered, "__array__") else offered
            if isinstance(moves, list | tuple) and len(moves) == len(turns):
                return [as_answer(turns, index, move) for index, move in enumerate(moves)]
            fault = Fault(Cause.NONSENSE, f"act_batch must return one action for each turn, not {offered!r:.200}.")
        except BaseException as error:
            fault = self._recover(error)
        if len(turns) > 1 and (name := type(self.bot).__name__) not in self._warned:
            self._warned.add(name)
            log.warning("%s.act_batch failed, so its games are replayed singly: %.200s", name, printable(fault.error))
        return blame_batch(fault, len(turns))

    def _recover(self, error: BaseException) -> Fault:
        """`sys.exit()` is a crash too."""
        if isinstance(error, _NO_FORFEITS):
            raise error
        self.bot = create_bot(self._source.make)
        return Fault.of_exception(error)
