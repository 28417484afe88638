"""One person's game against bots, in an arena. All that it tells comes from that person's scenes and view."""

import logging
import threading
import time
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from cardzoo import agents
from cardzoo.agents.arena.answers import Contestant, Fault
from cardzoo.agents.arena.loop import OUTSIDE, Arena, ask
from cardzoo.cli.web.kept_games import Record, as_its_player_reads_it
from cardzoo.cli.web.opponents import Opponents
from cardzoo.envs.kit.state import TRUNCATED
from cardzoo.envs.registry import find_game
from cardzoo.envs.rendering.controls import controls
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.positions import moves_made
from cardzoo.envs.replays import Replay
from cardzoo.envs.util.text import printable

_MOVES_RESENT = 150  # To a page that is loaded in the middle of a game.
_SECONDS_AT_A_TIME = 0.2  # After this, bots stop between two moves so that the page can show them.

log = logging.getLogger("cardzoo.serve")


class _Pause(Exception):
    """Leaves the arena between two moves."""


class LiveGame:
    """Its bots start when they are first needed. `stop` interrupts them when the server ends."""

    def __init__(self, record: Record, opponents: Opponents, move_timeout: float, stop: threading.Event) -> None:
        find_game(record["game"])
        try:
            self._replay = Replay(as_its_player_reads_it(record))
        except ValueError as error:
            log.warning("A kept game does not replay: %s", printable(str(error)))  # It may name hidden cards.
            raise ValueError("This game does not replay. Have its rules changed? The server's log says more.") from None
        self._engine = self._replay.engine
        self._notes = record["notes"]
        self._agents: list[str | None] = self._notes["app"]["agents"]
        self._seat, self._names = self._agents.index(None), self._replay.names
        self._opponents, self._move_timeout, self._stop = opponents, move_timeout, stop
        self._bots: dict[str, Contestant] = {}
        self._arena: Arena | None = None
        self._pause_at = 0.0

    @property
    def number(self) -> int:
        return moves_made(self._engine)

    @property
    def waiting_for(self) -> str | None:
        if "ending" in self._notes or not len(self._engine.playing()):
            return None
        return "you" if self._engine.field("player")[0] == self._seat else "bots"

    def record(self) -> Record:
        return self._engine.record(0) | {"notes": self._notes}

    def start(self) -> Arena:
        """Raises if a bot cannot start, which leaves the game as it is."""
        if self._arena is None:
            for opponent_id in filter(None, self._agents):
                if opponent_id not in self._bots:
                    _, name, _, spec = self._opponents.find(opponent_id)
                    bot = spec.contestant(name, isolate=True, move_timeout=self._move_timeout, stop=self._stop)
                    self._bots[opponent_id] = bot
                self._bots[opponent_id].prepare(self._engine.variant)
            lineup = [list(self._bots).index(each) if each else OUTSIDE for each in self._agents]
            self._arena = Arena(self._engine, list(self._bots.values()), lineup, on_move=self._pause_if_due)
        return self._arena

    def move(self, action: str) -> None:
        """The person's move alone, so that it shows before the bots have thought."""
        if self.waiting_for != "you":
            raise ValueError("It is not your turn." if self.waiting_for else "The game is over.")
        if action not in (legal := self._legal()):
            raise ValueError(f"{action!r:.40} is not a legal move. Choose from: {', '.join(legal)}.")
        self._play(np.array([self._engine.game.actions.index(action)]), 0)

    def let_bots_move(self) -> None:
        if self.waiting_for == "bots":
            self._play(None, _SECONDS_AT_A_TIME)

    def leave(self) -> None:
        if self.waiting_for:
            self._end("abandoned", "You left this game.")

    def hint(self) -> str:
        if self.waiting_for != "you":
            raise ValueError("A hint is for your own turn.")
        try:
            return self._engine.game.actions[ask(agents.make("search"), self._engine, self._engine.rows)[0]]
        except Exception:
            log.exception("Search failed.")  # The error of a user's game may show the position.
            raise ValueError("There is no hint, since search failed. The server's log says why.") from None

    def state(self, since: int | None = None) -> dict[str, Any]:
        """What the page needs, with the scenes of the moves after `since`."""
        engine, pack = self._engine, ScenePack()
        first = max(self.number - _MOVES_RESENT, 0) if since is None else min(since + 1, self.number)
        self._replay.notes = self._notes
        scenes = list(self._replay.scenes(self._seat, first))
        state: dict[str, Any] = {"game": engine.game.id, "title": engine.game.title, "options": engine.variant.options}
        state |= {"seat": self._seat, "agents": self._agents, "number": self.number, "waiting_for": self.waiting_for}
        state |= {"result": self._notes.get("result"), "scenes": [pack.add(scene) for scene in scenes]}
        if self.waiting_for == "you":
            view = engine.variant.view(engine.states[0], self._seat)
            state["controls"] = controls(engine.game, view, scenes[-1].table, self._legal(), self._names)
        return state | {"pack": pack.to_json()}

    def close(self) -> None:
        for bot in self._bots.values():
            bot.close()
        self._bots, self._arena = {}, None

    def _legal(self) -> list[str]:
        turn = self._engine.turns(self._engine.rows, with_history=False)[0]
        return [turn.action_names[action] for action in turn.legal_actions]

    def _pause_if_due(self) -> None:
        if time.monotonic() >= self._pause_at:
            raise _Pause

    def _play(self, actions: Any, seconds: float) -> None:
        arena = self.start()
        self._pause_at = time.monotonic() + seconds
        try:
            arena.play(self._engine.rows, actions)
        except _Pause:
            pass
        except CancelledError:
            raise ValueError("The server is stopping.") from None
        except Exception:  # A fault in a user's game, or a bot that stops the run.
            log.exception("A game was stopped.")  # The error may name hidden cards.
            self._end("error", "The game was stopped by an error. The server's log says which.")
            return
        if not len(self._engine.playing()):
            _, fault = arena.outcomes().faults.get(0, (None, None))
            self._notes |= _fault_notes(fault) if fault else {}
            ending = "forfeit" if fault else "truncated" if self._engine.field("status")[0] == TRUNCATED else "finished"
            self._end(ending, [*self._replay.scenes(self._seat, self.number)][-1].result)

    def _end(self, ending: str, words: str) -> None:
        self._notes |= {"ending": ending, "result": words}
        self.close()


def _fault_notes(fault: Fault) -> dict[str, Any]:
    """As a tournament's records have them."""
    return {"cause": str(fault.cause), "error": fault.detail.strip().rpartition("\n")[2], "tried": fault.move}
