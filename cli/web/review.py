"""The routes of Review. A game is named by its source, which is "mine" or an entry of the folder, and a key."""

import functools
import json
import pprint
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from starlette.routing import Route

from cardzoo import envs
from cardzoo.cli.watching import typed_viewer
from cardzoo.cli.web import analysis
from cardzoo.cli.web.kept_games import Record, names_at_table
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, route
from cardzoo.cli.web.worker import Worker
from cardzoo.envs.registry import find_game, source_of
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.scenes import scenes_of
from cardzoo.envs.replays import MOST_MOVES_SHOWN, Replay, entrants_of

MINE = "mine"
SEARCH_SECONDS = 600.0  # Enough to compile a game's search on a busy machine.
SECONDS_TO_LOAD = 60.0  # For a user's bot, on top of the time for its move.


class _Query(msgspec.Struct):
    move: Annotated[int, msgspec.Meta(ge=0)] = 0
    eyes: str = "all"
    agent: str = ""


class Review:
    def __init__(self, find_record: Callable[[str, str], Record], opponents: Opponents, move_timeout: float) -> None:
        self._find_record, self._opponents = find_record, opponents
        self._ours, self._theirs = Worker(SEARCH_SECONDS), Worker(SECONDS_TO_LOAD + move_timeout)
        self._analyse = functools.lru_cache(maxsize=512)(self._analyse_anew)

    def routes(self) -> list[Route]:
        parts = {"": self._about, "/record": self._record, "/scenes": self._scenes, "/python": self._python}
        parts |= {"/losses": self._losses, "/decision": self._decision, "/opinion": self._opinion}
        return [route("GET", f"/review/{{source}}/{{key}}{path}", function) for path, function in parts.items()]

    def close(self) -> None:
        self._ours.close()
        self._theirs.close()

    def _record(self, call: Call) -> Record:
        record = self._find_record(call.path["source"], call.path["key"])
        try:
            find_game(record["game"])
        except ValueError as error:  # A folder may come from anyone, so it never loads a game's code by itself.
            raise ValueError(f"{error} For a game of your own, start the server with --game and its file.") from None
        if len(record["moves"]) > MOST_MOVES_SHOWN:
            raise ValueError(f"This game has over {MOST_MOVES_SHOWN:,} moves. Watch a part with `cardzoo replay`.")
        return record

    def _replay(self, call: Call) -> Replay:
        record = self._record(call)
        if call.path["source"] == MINE:
            record = record | {"notes": record["notes"] | {"seats": names_at_table(record)}}
        return Replay(record)

    def _about(self, call: Call) -> dict[str, Any]:
        record, replay = self._record(call), self._replay(call)
        variant, is_mine = replay.engine.variant, call.path["source"] == MINE
        return {
            "title": replay.title.rpartition(", deal")[0] if is_mine else replay.title,
            "game": variant.game.id,
            "options": variant.options,
            "moves": replay.engine.record(0)["moves"],
            "agents": record["notes"]["app"]["agents"] if is_mine else entrants_of(record),
        }

    def _scenes(self, call: Call) -> dict[str, Any]:
        replay, pack = self._replay(call), ScenePack()
        seat = typed_viewer(replay.engine.variant, call.asked(_Query).eyes)
        scenes = [pack.add(scene) for scene in scenes_of(replay.positions(), seat, replay.names)]
        return {"scenes": scenes, "pack": pack.to_json()}

    def _python(self, call: Call) -> dict[str, str]:
        """Only our own words and numbers go in: the record is written anew from its replay, without its notes."""
        record = envs.replay(self._record(call), call.asked(_Query).move).record()
        game = find_game(record["game"])
        lines = ["from cardzoo import envs", "", *([] if game.built_in else [f"envs.register({source_of(game)!r})"])]
        lines.append(f"record = {pprint.pformat(record, width=100, compact=True, sort_dicts=False)}")
        return {
            "code": "\n".join([*lines, 'env = envs.replay(record, render_mode="ansi")', 'print(env.render("all"))', ""])
        }

    def _position(self, call: Call) -> tuple[str, int]:
        """The record with its moves under their proper names, as text that can key a cache, and the move asked for."""
        record, move = envs.replay(self._record(call)).record(), call.asked(_Query).move
        if move > len(record["moves"]):
            raise ValueError(f"The game has {len(record['moves'])} moves.")
        return json.dumps(record), move

    def _analyse_anew(self, function: Callable[..., Any], text: str, move: int) -> Any:
        record = json.loads(text)
        return self._ours.call(function, find_game(record["game"]), record, move)

    def _losses(self, call: Call) -> Any:
        return self._analyse(analysis.losses, *self._position(call))

    def _decision(self, call: Call) -> Any:
        return self._analyse(analysis.decision, *self._position(call))

    def _opinion(self, call: Call) -> Any:
        (text, move), spec = self._position(call), self._opponents.find(call.asked(_Query).agent).spec
        worker, record = self._theirs if spec.runs_code else self._ours, json.loads(text)
        return worker.call(analysis.opinion, find_game(record["game"]), record, move, spec)
