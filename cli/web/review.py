"""The routes of Review. A game is named by its source, which is "mine" or an entry of the folder, and a key."""

import functools
import json
import os
import pprint
import threading
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from starlette.routing import Route

from cardzoo import envs
from cardzoo.cli.watching import typed_viewer
from cardzoo.cli.web import analysis
from cardzoo.cli.web.game_index import key_of
from cardzoo.cli.web.kept_games import MINE, Record, as_its_player_reads_it
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, RefusalError, route
from cardzoo.envs.records import entrants_of
from cardzoo.envs.registry import source_of, stored_game
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.scenes import game_part
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.replays import MOST_MOVES_SHOWN, Replay
from cardzoo.envs.util.processes import Worker
from cardzoo.envs.util.text import printable

MOST_WAITING = 8
SEARCH_SECONDS = 600.0  # Enough to compile a game's search on a busy machine.
SECONDS_TO_LOAD = 60.0  # For a user's bot, on top of the time for its move.


class _Query(msgspec.Struct):
    move: Annotated[int, msgspec.Meta(ge=0)] = 0
    eyes: str = "all"
    agent: str = ""


class Analyst:
    """A process for reviews. There they hold up nobody's move, and a bot that hangs or dies takes nothing with it."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._places = seconds, threading.Semaphore(MOST_WAITING)
        self.worker = Worker(functools.partial(os.nice, 5) if hasattr(os, "nice") else None)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not self._places.acquire(blocking=False):
            raise RefusalError(429, f"{MOST_WAITING} requests for reviews are waiting, which is the limit.")
        try:
            return self.worker.call(function, *arguments, seconds=self.seconds)
        except Exception as error:  # A user's bot or game may raise anything.
            raise ValueError(f"{type(error).__name__}: {error!s:.1000}") from None
        finally:
            self._places.release()


class Review:
    def __init__(self, find_record: Callable[[str, str], Record], opponents: Opponents, move_timeout: float) -> None:
        self._find_record, self._opponents = find_record, opponents
        self._ours, self._theirs = Analyst(SEARCH_SECONDS), Analyst(SECONDS_TO_LOAD + move_timeout)
        self._analyse = functools.lru_cache(maxsize=512)(self._analyse_anew)

    def routes(self) -> list[Route]:
        parts: dict[str, Callable[[Call], Any]] = {"": self._about, "/record": self._record, "/scenes": self._scenes}
        parts |= {"/python": self._python, "/notes": self._notes, "/losses": self._losses}
        parts |= {"/decision": self._decision, "/opinion": self._opinion}
        return [route("GET", f"/review/{{source}}/{{key}}{path}", function) for path, function in parts.items()]

    def close(self) -> None:
        for analyst in (self._ours, self._theirs):
            analyst.worker.close(patiently=False)

    def _record(self, call: Call) -> Record:
        record = self._find_record(call.path["source"], call.path["key"])
        try:
            stored_game(record["game"])
        except ValueError as error:  # A folder may come from anyone, so it never loads a game's code by itself.
            raise ValueError(f"{error} For a game of your own, start the server with --game and its file.") from None
        if len(record["moves"]) > MOST_MOVES_SHOWN:
            raise ValueError(f"This game has over {MOST_MOVES_SHOWN:,} moves. Watch a part with `cardzoo replay`.")
        return record

    def _replay(self, call: Call) -> Replay:
        record = self._record(call)
        return Replay(as_its_player_reads_it(record) if call.path["source"] == MINE else record)

    def _about(self, call: Call) -> dict[str, Any]:
        record, replay = self._record(call), self._replay(call)
        variant, is_mine = replay.engine.variant, call.path["source"] == MINE
        return {
            "key": call.path["key"] if is_mine else key_of(call.path["key"].partition("-")[0], record),
            "title": replay.heading if is_mine else replay.title,
            "game": variant.game.id,
            "players": variant.players,
            "reward": variant.options["reward"],
            "options_in_words": options_in_words(variant.options),
            "moves": replay.engine.record(0)["moves"],
            "agents": record["notes"]["app"]["agents"] if is_mine else entrants_of(record),
            "has_notes": bool(replay.notes.get("moves") or replay.notes.get("traceback")),
        }

    def _scenes(self, call: Call) -> dict[str, Any]:
        replay, pack = self._replay(call), ScenePack()
        seat = typed_viewer(replay.engine.variant, call.asked(_Query).eyes)
        return {"scenes": [pack.add(scene) for scene in replay.scenes(seat)], "pack": pack.to_json()}

    def _notes(self, call: Call) -> list[tuple[str, str]]:
        """What a bot noted at a decision, such as a language model's prompt. It may name the cards of that seat."""
        replay, query = self._replay(call), call.asked(_Query)
        seat = typed_viewer(replay.engine.variant, query.eyes)
        if query.move > replay.length or seat not in (None, next(replay.positions(query.move)).read("player")):
            return []
        moves = replay.notes.get("moves")
        noted = moves.get(str(query.move)) if isinstance(moves, dict) else None
        parts = list(noted.items()) if isinstance(noted, dict) else []
        if query.move == replay.length and replay.notes.get("traceback"):
            parts.append(("Traceback", replay.notes["traceback"]))
        return [(printable(title), "\n".join(map(printable, str(text).splitlines()))) for title, text in parts]

    def _python(self, call: Call) -> dict[str, str]:
        """Only our own words and numbers go in: the record is written anew from its replay, without its notes."""
        record = envs.replay(self._record(call), call.asked(_Query).move).record()
        game = stored_game(record["game"])
        lines = ["from cardzoo import envs", "", *([] if game.built_in else [f"envs.register({source_of(game)!r})"])]
        lines.append(f"record = {pprint.pformat(record, width=100, compact=True, sort_dicts=False)}")
        return {
            "code": "\n".join([*lines, 'env = envs.replay(record, render_mode="ansi")', 'print(env.render("all"))', ""])
        }

    def _position(self, call: Call) -> tuple[Replay, str, int]:
        """The game, its bare record as text that can key a cache, and the move that is asked for."""
        replay, move = self._replay(call), call.asked(_Query).move
        if move > replay.length:
            raise ValueError(f"The game has {replay.length} moves.")
        return replay, json.dumps(replay.engine.record(0)), move

    def _analyse_anew(self, function: Callable[..., Any], text: str, move: int) -> Any:
        record = json.loads(text)
        return self._ours.call(function, stored_game(record["game"]), record, move)

    def _losses(self, call: Call) -> Any:
        replay, *position = self._position(call)
        found = self._analyse(analysis.losses, *position)
        return found | {"costly": [_in_words(replay, each["number"], [each])[0] for each in found["costly"]]}

    def _decision(self, call: Call) -> Any:
        replay, text, move = self._position(call)
        found = self._analyse(analysis.decision, text, move)
        return found | {part: _in_words(replay, move, found[part]) for part in ("moves", "beliefs")}

    def _opinion(self, call: Call) -> Any:
        (_, text, move), spec = self._position(call), self._opponents.find(call.asked(_Query).agent).spec
        analyst, record = self._theirs if spec.runs_code else self._ours, json.loads(text)
        return analyst.call(analysis.opinion, stored_game(record["game"]), record, move, spec)


def _in_words(replay: Replay, move: int, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each row that names an action gains its label, and the name of whoever then had the choice."""
    position, names = next(replay.positions(move)), replay.names_at(move)
    seat, control = position.read("player"), game_part(replay.engine.game, "move_control")
    return [
        row | {"who": names[seat], "label": control(row["action"], position.view(seat), names).label}
        if "action" in row
        else row
        for row in rows
    ]
