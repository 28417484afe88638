"""One person's game against bots, in an arena. All that it tells comes from that person's scenes and view.

An error of a bot or of a user's game may name hidden cards, so it goes to the server's log and never to the page.
"""

import logging
import threading
import traceback
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from cardzoo import agents
from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.loop import OUTSIDE, Arena, ask
from cardzoo.cli.web.kept_games import Record, as_its_player_reads_it
from cardzoo.cli.web.offer import as_typed
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.registry import stored_game
from cardzoo.envs.rendering.controls import controls
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.replays import Replay
from cardzoo.envs.util.text import printable

_MOVES_RESENT = 150  # To a page that is loaded in the middle of a game.


class LiveGame:
    """Its bots start when they are first needed. `stop` interrupts them when the server ends."""

    def __init__(self, record: Record, opponents: Opponents, move_timeout: float, stop: threading.Event) -> None:
        stored_game(record["game"])  # This error may be shown.
        try:
            self._replay = Replay(as_its_player_reads_it(record))
        except ValueError:
            raise _logged("This game does not replay. Have its rules changed?") from None
        self._engine, self._notes = self._replay.engine, record["notes"]
        self._agents: list[str | None] = self._notes["app"]["agents"]
        self._seat = self._agents.index(None)
        self._opponents, self._move_timeout, self._stop = opponents, move_timeout, stop
        self._bots: dict[str, Contestant] = {}
        self._arena: Arena | None = None

    @property
    def number(self) -> int:
        return self._replay.length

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
            for each in filter(None, self._agents):
                if each not in self._bots:
                    _, name, _, spec = self._opponents.find(each, self._notes["app"].get("versions", {}).get(each))
                    bot = spec.contestant(name, isolate=True, move_timeout=self._move_timeout, stop=self._stop)
                    self._bots[each] = bot
                self._bots[each].prepare(self._engine.variant)
            lineup = [list(self._bots).index(each) if each else OUTSIDE for each in self._agents]
            self._arena = Arena(self._engine, list(self._bots.values()), lineup)
        return self._arena

    def move(self, action: str) -> None:
        if self.waiting_for != "you":
            raise RefusalError(400, "It is not your turn." if self.waiting_for else "The game is over.")
        if action not in (legal := self._legal()):
            raise RefusalError(400, f"{action!r:.40} is not a legal move. Choose from: {', '.join(legal)}.")
        self._step(np.array([self._engine.game.actions.index(action)]))

    def let_bot_move(self) -> None:
        """One move only, so that the page always knows who is thinking."""
        if self.waiting_for == "bots":
            self._step(None)

    def leave(self) -> None:
        if self.waiting_for:
            self._end("abandoned", "You left this game.")

    def hint(self) -> str:
        if self.waiting_for != "you":
            raise ValueError("A hint is for your own turn.")
        try:
            return self._engine.game.actions[ask(agents.make("search"), self._engine, self._engine.rows)[0]]
        except Exception:
            raise _logged("There is no hint, since search failed.") from None

    def state(self, since: int | None = None) -> dict[str, Any]:
        """What the page needs, with the scenes of the moves after `since`."""
        variant, pack = self._engine.variant, ScenePack()
        first = max(self.number - _MOVES_RESENT, 0) if since is None else min(since + 1, self.number)
        scenes = list(self._replay.scenes(self._seat, first))
        state: dict[str, Any] = {"game": variant.game.id, "title": variant.game.title, "seat": self._seat}
        state["options"] = {name: as_typed(value) or "none" for name, value in variant.options.items()}
        state |= {"options_in_words": options_in_words(variant.options), "agents": self._agents}
        state |= {"number": self.number, "waiting_for": self.waiting_for, "result": self._notes.get("result")}
        if self.waiting_for == "you":
            view = variant.view(self._engine.states[0], self._seat)
            state["controls"] = controls(variant.game, view, scenes[-1].table, self._legal(), self._replay.names)
        return state | {"scenes": [pack.add(scene) for scene in scenes], "pack": pack.to_json()}

    def close(self) -> None:
        for bot in self._bots.values():
            bot.close()
        self._bots, self._arena = {}, None

    def _legal(self) -> list[str]:
        turn = self._engine.turns(self._engine.rows, with_history=False)[0]
        return [turn.action_names[action] for action in turn.legal_actions]

    def _step(self, actions: Any) -> None:
        arena = self.start()
        try:
            arena.step(actions=actions)
        except CancelledError:
            raise ValueError("The server is stopping.") from None
        except Exception:  # A fault in a user's game, or a bot that stops the run. The move can be tried again.
            raise _logged("The move could not be made.") from None
        for number, note in arena.notes.get(0, {}).items():
            self._notes.setdefault("moves", {})[str(number)] = note
        if forfeit := arena.outcomes().faults.get(0):
            seat, fault = forfeit
            _log(f"{self._notes['seats'][seat]} forfeited a game ({fault.cause}).\n{fault.detail}")
            self._notes |= fault.notes()
            self._replay.notes = self._notes
        if result := next(self._replay.positions(self.number)).result():
            self._end(result.ending, result.sentence(self._replay.names))

    def _end(self, ending: str, words: str) -> None:
        self._notes |= {"ending": ending, "result": words}
        self.close()


def _log(text: str) -> None:
    logging.getLogger("cardzoo.serve").warning("\n".join(map(printable, text.splitlines())))


def _logged(message: str) -> ValueError:
    """What the page is told in place of the error that is being handled."""
    _log(f"{message}\n{traceback.format_exc()}")
    return ValueError(f"{message} The server's log says more.")
