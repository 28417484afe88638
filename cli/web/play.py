"""The routes of Play: what is on offer, new games, and moves."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec
from starlette.routing import Route

from cardzoo import envs
from cardzoo.cli.watching import rules_of
from cardzoo.cli.web.catalog import stamp
from cardzoo.cli.web.kept_games import HUMAN, KeptGames, Record
from cardzoo.cli.web.live_game import LiveGame
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, RefusalError, route
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.kit import Choice, Flag, Option
from cardzoo.envs.registry import all_games, find_game, make_variant
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.scenes import game_part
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
    options: dict[str, str] = {}  # As they would be typed after --option.
    start: _Start | None = None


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
        move_timeout: float,
        seed: int | None,
    ) -> None:
        self._kept, self._opponents, self._find_record = kept, opponents, find_record
        self._move_timeout, self._seed = move_timeout, seed
        self._open: OrderedDict[str, _Open] = OrderedDict()
        self._lock, self._stop = threading.Lock(), threading.Event()

    def routes(self) -> list[Route]:
        return [
            route("GET", "/offer", _offer),
            route("GET", "/offer/{game}", self._setup),
            route("GET", "/games", lambda call: self._kept.listing()),
            route("POST", "/games", self._new),
            route("GET", "/games/{id}", self._state),
            route("POST", "/games/{id}/move", self._change(lambda game, sent: game.move(sent.action))),
            route("POST", "/games/{id}/bots", self._change(lambda game, sent: game.let_bots_move())),
            route("POST", "/games/{id}/leave", self._leave),
            route("GET", "/games/{id}/hint", self._hint),
        ]

    def close(self) -> None:
        self._stop.set()
        for each in list(self._open.values()):
            with each.lock:
                if each.game:
                    each.game.close()

    def _setup(self, call: Call) -> dict[str, Any]:
        game = find_game(call.path["game"])
        return {
            "id": game.id,
            "title": game.title,
            "teams": game.teams,
            "players": list(game.players),
            "options": [_describe(option) for option in options_of(game)],
            "agents": [each.to_json() for each in self._opponents.for_game(game)],
            "rules": rules_of(game),
        }

    def _new(self, call: Call) -> dict[str, str]:
        sent, game_id = call.sent(_NewGame), self._kept.new_id()
        if sent.start:
            env = envs.replay(self._find_record(sent.start.source, sent.start.key), sent.start.move)
            if not env.legal_actions():
                raise ValueError("The game is over at that move. Play on from an earlier one.")
        else:
            options = read_settings(f"{name}={text}" for name, text in sent.options.items())
            env = envs.CardEnv(make_variant(sent.game, options))
            env.reset(seed=None if self._seed is None else derive_seed("serve", self._seed, self._kept.count()))
        record = env.record()
        if record["options"]["max_steps"] > MOST_MOVES_SHOWN and not sent.start:
            raise ValueError(f"In the browser, max_steps is at most {MOST_MOVES_SHOWN:,}.")
        if len(sent.agents) != env.max_num_agents or sent.agents.count(None) != 1:
            raise ValueError(f"Take one of the {env.max_num_agents} seats, and choose an agent for each other.")
        seats = [HUMAN if each is None else self._opponents.find(each).name for each in sent.agents]
        record["notes"] = {"seats": seats, "app": {"format": 1, "agents": sent.agents}}
        game = LiveGame(record, self._opponents, self._move_timeout, self._stop)
        try:
            game.start()
            self._kept.save(game_id, record)
        except BaseException:
            game.close()
            raise
        opened = self._slot(game_id)
        opened.game, opened.stamp = game, stamp(self._kept.path(game_id))
        return {"id": game_id}

    def _state(self, call: Call) -> dict[str, Any]:
        with self._game(call.path["id"]) as game:
            return game.state()

    def _hint(self, call: Call) -> dict[str, Any]:
        with self._game(call.path["id"]) as game:
            return {"action": game.hint(), "number": game.number}

    def _leave(self, call: Call) -> dict[str, Any]:
        with self._game(call.path["id"], is_changed=True) as game:
            game.leave()
            return game.state()

    def _change(self, change: Callable[[LiveGame, _Move], None]) -> Callable[[Call], dict[str, Any]]:
        def respond(call: Call) -> dict[str, Any]:
            sent = call.sent(_Move)
            with self._game(call.path["id"], is_changed=True) as game:
                if sent.number != game.number:
                    raise RefusalError(409, "The game has moved on, perhaps in another tab.")
                change(game, sent)
                return game.state(sent.number)

        return respond

    @contextmanager
    def _game(self, game_id: str, *, is_changed: bool = False) -> Iterator[LiveGame]:
        """The game as its file has it, for one request at a time."""
        self._kept.path(game_id)
        opened = self._slot(game_id)
        if not opened.lock.acquire(timeout=_LOCK_SECONDS):
            raise RefusalError(503, "A bot is still thinking about this game.")
        try:
            if opened.game is None or opened.stamp != stamp(self._kept.path(game_id)):
                if opened.game:
                    opened.game.close()
                opened.game = LiveGame(self._kept.load(game_id), self._opponents, self._move_timeout, self._stop)
                opened.stamp = stamp(self._kept.path(game_id))
            game, before = opened.game, (opened.game.number, opened.game.waiting_for)
            try:
                yield game
            finally:
                if is_changed and before != (game.number, game.waiting_for):
                    opened.stamp = None  # If it cannot be saved, the file's game is the one that goes on.
                    self._kept.save(game_id, game.record())
                    opened.stamp = stamp(self._kept.path(game_id))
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


def _offer(call: Call) -> dict[str, Any]:
    pack, games = ScenePack(), []
    for game in all_games():
        about = (game.rules.__doc__ or "").strip().partition("\n\n")[0].removeprefix(f"{game.title}: ")
        games.append(
            {"id": game.id, "title": game.title, "about": about[:1].upper() + about[1:]}
            | {"players": [game.players[0], game.players[-1]], "is_small": game.name not in list(envs.GAMES)}
            | {"cover": pack.add_part(game_part(game, "cover_cards")())}
        )
    return {"games": games, "pack": pack.to_json()}


def _describe(option: Option) -> dict[str, Any]:
    """An option for a form, with its values as text."""
    choices = option.choices if isinstance(option, Choice) else ("yes", "no") if isinstance(option, Flag) else ()
    default = option.default
    if isinstance(default, bool):
        default = "yes" if default else "no"
    return {
        "name": option.name,
        "meaning": option.meaning,
        "default": "x".join(map(str, default)) if isinstance(default, tuple) else str(default),
        "choices": [str(choice) for choice in choices],
    }
