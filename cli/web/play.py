"""The routes of Play: new games, and moves."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
from starlette.routing import Route

from cardzoo import envs
from cardzoo.cli.web.catalog import stamp
from cardzoo.cli.web.kept_games import FORMAT, HUMAN, MINE, KeptGames, Record
from cardzoo.cli.web.live_game import LiveGame
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, RefusalError, route
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.records import handover_notes
from cardzoo.envs.registry import make_variant
from cardzoo.envs.replays import MOST_MOVES_SHOWN
from cardzoo.envs.util.key_value import read_settings

MOST_OPEN = 8  # Games whose bots are kept running. Any other starts its bots again at its next move.
_LOCK_SECONDS = 10


class _Start(msgspec.Struct, forbid_unknown_fields=True):
    """A position in a game that can be reviewed."""

    source: str
    key: str
    move: int


class _NewGame(msgspec.Struct, forbid_unknown_fields=True):
    agents: list[str | None]
    game: str = ""
    options: dict[str, str] = {}  # As they would be typed after --option. An empty one has its default.
    start: _Start | None = None


class _Page(msgspec.Struct):
    page: Annotated[int, msgspec.Meta(ge=0)] = 0


class _Move(msgspec.Struct, forbid_unknown_fields=True):
    number: int  # The moves that the page has seen, so that a second tab or a double click makes no second move.
    action: str = ""


@dataclass
class _Open:
    lock: threading.Lock = field(default_factory=threading.Lock)
    game: LiveGame | None = None
    stamp: Any = None  # Of its file. Another server may have played on in it.


class Play:
    def __init__(
        self,
        kept: KeptGames,
        opponents: Opponents,
        find_record: Callable[[str, str], Record],
        name_source: Callable[[str], str],
        move_timeout: float,
        seed: int | None,
    ) -> None:
        self._kept, self._opponents, self._find_record = kept, opponents, find_record
        self._name_source, self._move_timeout, self._seed = name_source, move_timeout, seed
        self._open: OrderedDict[str, _Open] = OrderedDict()
        self._lock, self._stop = threading.Lock(), threading.Event()

    def routes(self) -> list[Route]:
        return [
            route("GET", "/games", lambda call: self._kept.listing(call.asked(_Page).page)),
            route("POST", "/games", self._new),
            route("GET", "/games/{id}", self._state),
            route("POST", "/games/{id}/move", self._change(lambda game, sent: game.move(sent.action))),
            route("POST", "/games/{id}/bots", self._change(lambda game, sent: game.let_bot_move())),
            route("POST", "/games/{id}/leave", self._leave),
            route("GET", "/games/{id}/hint", self._hint),
        ]

    def close(self) -> None:
        self._stop.set()
        for each in list(self._open.values()):
            with each.lock:
                if each.game:
                    each.game.close()

    def _new(self, call: Call) -> dict[str, str]:
        sent, game_id = call.sent(_NewGame), self._kept.new_id()
        record = self._played_on(sent.start) if sent.start else self._dealt(sent)
        if len(sent.agents) != (players := record["options"]["players"]) or sent.agents.count(None) != 1:
            raise ValueError(f"Take one of the {players} seats, and choose an agent for each other.")
        found = {each: self._opponents.find(each) for each in sent.agents if each is not None}
        versions = {each.id: each.spec.version for each in found.values() if each.spec.version}
        record["notes"]["seats"] = [HUMAN if each is None else found[each].name for each in sent.agents]
        record["notes"]["app"] |= {"format": FORMAT, "agents": sent.agents, "versions": versions}
        game = self._live(record)
        try:
            game.start()
            self._kept.save(game_id, record)
        except BaseException:
            game.close()
            raise
        opened = self._slot(game_id)
        opened.game, opened.stamp = game, stamp(self._kept.path(game_id))
        return {"id": game_id}

    def _dealt(self, sent: _NewGame) -> Record:
        options = read_settings(f"{name}={text}" for name, text in sent.options.items() if text.strip())
        env = envs.CardEnv(make_variant(sent.game, options))
        env.reset(seed=None if self._seed is None else derive_seed("serve", self._seed, self._kept.count()))
        if env.record()["options"]["max_steps"] > MOST_MOVES_SHOWN:
            raise ValueError(f"In the browser, a game has at most {MOST_MOVES_SHOWN:,} moves.")
        return env.record() | {"notes": {"app": {}}}

    def _played_on(self, start: _Start) -> Record:
        """The earlier moves stay credited to those who made them."""
        earlier = self._find_record(start.source, start.key)
        env = envs.replay(earlier, start.move)
        if not env.legal_actions():
            raise ValueError("The game is over at that move. Play on from an earlier one.")
        origin = {"source": self._name_source(start.source), "game": start.key, "move": start.move}
        yours_from = earlier["notes"]["app"].get("yours_from", 0) if start.source == MINE else start.move
        app = {"yours_from": min(yours_from, start.move)}
        return env.record() | {"notes": handover_notes(earlier, start.move, origin) | {"app": app}}

    def _live(self, record: Record) -> LiveGame:
        return LiveGame(record, self._opponents, self._move_timeout, self._stop)

    def _state(self, call: Call) -> dict[str, Any]:
        """From the file, so that a page loads while a bot is thinking."""
        return self._live(self._kept.load(call.path["id"])).state()

    def _hint(self, call: Call) -> dict[str, Any]:
        game = self._live(self._kept.load(call.path["id"]))
        return {"action": game.hint(), "number": game.number}

    def _leave(self, call: Call) -> dict[str, Any]:
        with self._game(call.path["id"]) as game:
            game.leave()
            return game.state()

    def _change(self, change: Callable[[LiveGame, _Move], None]) -> Callable[[Call], dict[str, Any]]:
        def respond(call: Call) -> dict[str, Any]:
            sent = call.sent(_Move)
            with self._game(call.path["id"]) as game:
                if sent.number != game.number:
                    raise RefusalError(409, "The game has moved on, perhaps in another tab.")
                change(game, sent)
                return game.state(sent.number)

        return respond

    @contextmanager
    def _game(self, game_id: str) -> Iterator[LiveGame]:
        """The game as its file has it, for one request at a time."""
        self._kept.path(game_id)
        opened = self._slot(game_id)
        if not opened.lock.acquire(timeout=_LOCK_SECONDS):
            raise RefusalError(423, "A bot is still thinking about this game.")
        try:
            if opened.game is None or opened.stamp != stamp(self._kept.path(game_id)):
                if opened.game:
                    opened.game.close()
                opened.game = self._live(self._kept.load(game_id))
                opened.stamp = stamp(self._kept.path(game_id))
            game, before = opened.game, (opened.game.number, opened.game.waiting_for)
            yield game
            if before != (game.number, game.waiting_for):
                self._kept.save(game_id, game.record())
                opened.stamp = stamp(self._kept.path(game_id))
        except RefusalError:
            raise
        except BaseException:
            opened.stamp = None  # After a failed move or save, the file's game is the one that goes on.
            raise
        finally:
            opened.lock.release()

    def _slot(self, game_id: str) -> _Open:
        """Marks the game as the latest in use, and stops the bots of those that have been idle the longest."""
        with self._lock:
            opened = self._open.setdefault(game_id, _Open())
            self._open.move_to_end(game_id)
            idle = [key for key in list(self._open)[:-MOST_OPEN] if not self._open[key].lock.locked()]
            closing = [self._open.pop(key) for key in idle]
        for each in closing:
            with each.lock:
                if each.game:
                    each.game.close()
        return opened
