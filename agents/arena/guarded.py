"""Asking a Python bot in this process, and turning its failures into faults."""

import logging
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from cardzoo.agents.arena.answers import (
    LONGEST_DETAIL,
    Answer,
    BotSource,
    Cause,
    Contestant,
    Fault,
    StopRun,
    as_answer,
    blame_batch,
)
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.agents.players.base import Bot, BuiltInAgent
from cardzoo.envs import GameError, Turns
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.text import printable

T = TypeVar("T")

_NO_FORFEITS = KeyboardInterrupt, StopRun, GameError

log = logging.getLogger("cardzoo.tournament")


def is_trusted(bot: Any) -> bool:
    """Whether the bot is one of ours, whose moves need no checking. A user's subclass is not."""
    return isinstance(bot, BuiltInAgent) and type(bot).__module__.startswith("cardzoo.")


def without_forks(function: Callable[..., T], *arguments: Any) -> T:
    """Call a bot's code. A process that it forks ends on leaving that code, or it would play the run a second time."""
    caller, status = os.getpid(), 0
    try:
        return function(*arguments)
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        status = code & 0xFF if isinstance(code, int) else int(code is not None)
        raise
    finally:
        if os.getpid() != caller:
            os._exit(status)


def create_bot(create: Callable[[], Bot]) -> Bot:
    """A bot may move to its own folder to load its files. The user's other paths must keep their meaning."""
    folder = Path.cwd()
    try:
        return without_forks(create)
    finally:
        if Path.cwd() != folder:
            os.chdir(folder)


class GuardedBot(Contestant):
    """A contestant in this process. After an exception the bot is created afresh, from the code that it had."""

    def __init__(self, source: BotSource) -> None:
        self._create = source.make
        with bots_prints():
            self.bot: Any = create_bot(source.make)
        self.loaded = source.loaded()
        self._moved_to: Path | None = None
        self.batched = hasattr(self.bot, "act_batch")
        self.is_trusted = is_trusted(self.bot)
        self.reads_history = not self.is_trusted or getattr(self.bot, "reads_history", True)
        self._prepared: set[Variant] = set()
        self._warned = False

    def prepare(self, variant: Variant) -> None:
        if variant in self._prepared:
            return
        engine = Engine(variant, 1, seed=0)
        engine.deal(engine.rows, 0)
        if self.is_trusted:
            self.bot.check_game(variant.game)
            self.bot.act_batch(engine.turns(engine.rows, with_history=self.reads_history))
        else:
            turns = engine.turns(engine.rows)
            _ = turns.observation, turns.action_mask, turns[0].observation, turns[0].view, turns[0].rng
        self._prepared.add(variant)

    def answer(self, turns: Turns) -> Sequence[Answer]:
        if self.is_trusted:
            return self.bot.act_batch(turns)
        with bots_prints(), self._own_directory():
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
            except _NO_FORFEITS:
                raise
            except BaseException as error:  # `sys.exit()` too.
                answer = _crash(error)
                self.bot = create_bot(self._create)
            yield answer

    def _answer_together(self, turns: Turns) -> list[Answer]:
        try:
            offered = without_forks(self.bot.act_batch, turns)
            moves = np.asarray(offered).tolist() if hasattr(offered, "__array__") else offered
            if isinstance(moves, list | tuple) and len(moves) == len(turns):
                return [as_answer(turns, index, move) for index, move in enumerate(moves)]
            fault = Fault(Cause.NONSENSE, f"act_batch must return one action for each turn, not {offered!r:.200}.")
        except _NO_FORFEITS:
            raise
        except BaseException as error:
            fault = _crash(error)
            self.bot = create_bot(self._create)
        if len(turns) > 1 and not self._warned:
            self._warned = True
            reason = printable(fault.detail.splitlines()[-1])
            log.warning("%s.act_batch failed, so its games are replayed singly: %s", type(self.bot).__name__, reason)
        return blame_batch(fault, len(turns))


def _crash(error: BaseException) -> Fault:
    bots_frames = error.__traceback__
    while bots_frames is not None and bots_frames.tb_frame.f_globals.get("__name__", "").startswith("cardzoo.agents"):
        bots_frames = bots_frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, bots_frames)).rstrip()
    half = LONGEST_DETAIL // 2
    return Fault(Cause.CRASH, text if len(text) <= LONGEST_DETAIL else f"{text[:half]}\n...\n{text[-half:]}")
