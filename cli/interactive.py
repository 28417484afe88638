"""A person's game against bots: the conversation of `cardzoo play`."""

import textwrap
import traceback
from collections.abc import Sequence

import numpy as np

from cardzoo.agents import Bot
from cardzoo.agents.arena.answers import StopRun
from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.agents.arena.loop import ask as ask_bot
from cardzoo.cli.watching import ask, rules_of, say
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.kit import Words
from cardzoo.envs.kit.scene import Spot
from cardzoo.envs.rendering.positions import current_position
from cardzoo.envs.rendering.scenes import game_part, last_move, scenes_at
from cardzoo.envs.rendering.terminal import as_text, pack_lines
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.util.names import find_name

_HELP = "Type a move's name or its number in the list, or one of: hint, rules, table, quit."
_LEAVING = ("quit", "q", "exit")


class InteractiveGame:
    """`bots` take the other seats in order."""

    def __init__(self, engine: Engine, seat: int, names: Sequence[str], bots: Sequence[Bot], adviser: Bot) -> None:
        self.engine, self.seat, self.names, self.adviser = engine, seat, names, adviser
        self._arena = Arena(engine, bots, np.insert(np.arange(len(bots)), seat, OUTSIDE))
        self.notes: dict[str, str] = {}  # For the record.

    def play(self) -> None:
        """Until the game ends, the person quits or their input ends."""
        engine = self.engine
        say(_HELP)
        while len(engine.playing()):
            actions, is_forced = None, False
            if engine.field("player")[0] == self.seat:
                turn = engine.turns(engine.rows, with_history=False)[0]
                legal = [turn.action_names[action] for action in turn.legal_actions]
                is_forced = len(legal) == 1
                if (move := legal[0] if is_forced else self._choose(legal)) is None:
                    say("You left the game.")
                    return
                actions = np.array([turn.action_names.index(move)])
            self._step(actions)
            self._announce(is_forced)
        self._show_table()

    def _step(self, actions: Words | None) -> None:
        try:
            self._arena.step(actions=actions)
        except StopRun:
            raise
        except (Exception, SystemExit) as error:  # Its message may name the bot's cards.
            name = self.names[self.engine.field("player")[0]]
            self.notes |= {"error": f"{type(error).__name__}: {error}", "traceback": traceback.format_exc()}
            raise ValueError(
                f"{name} could not move: it raised {type(error).__name__}. The message may name hidden cards, so only "
                "the record of --out has it. CARDZOO_TRACEBACK=1 shows it here."
            ) from error

    def _announce(self, is_forced: bool) -> None:
        position = current_position(self.engine)
        say("(forced) " * is_forced + last_move(position, self.seat, self.names))
        for end in scenes_at(position, self.seat, self.names)[:-1]:
            say(f"\n{as_text(end, with_last_move=False)}\n\nA new hand is dealt.")

    def _show_table(self) -> None:
        scene = scenes_at(current_position(self.engine), self.seat, self.names)[-1]
        say(f"\n{as_text(scene, with_last_move=False)}")

    def _choose(self, legal: list[str]) -> str | None:
        menu = "\n".join(
            pack_lines([f"[{number}] {self._explained(move)}" for number, move in enumerate(legal, 1)], "  ")
        )
        self._show_table()
        say(f"Your moves:\n{menu}")
        while (typed := ask("Your move: ")) is not None:
            command = typed.lower()
            if move := _move_meant(typed, legal):
                return move
            if command in _LEAVING:
                break
            if command == "hint":
                self._hint()
                continue
            if command == "rules":
                say(self._rules())
            elif command == "table":
                self._show_table()
            elif command in ("help", "?"):
                say(_HELP)
            elif typed:
                say(f"{typed!r:.40} is not a legal move. {_HELP}")
            say(f"Your moves:\n{menu}")
        return None

    def _explained(self, move: str) -> str:
        """The name to type. A name cannot say which player a move is aimed at, so such a move has its words too."""
        view = self.engine.variant.view(self.engine.states[0], self.seat)
        label, clicks = game_part(self.engine.game, "move_control")(move, view, self.names)
        is_aimed = any(isinstance(click, Spot) and click.seat not in (None, self.seat) for click in clicks)
        return f"{move} ({label})" if is_aimed else move

    def _hint(self) -> None:
        try:
            say(f"Hint: {self.engine.game.actions[ask_bot(self.adviser, self.engine, self.engine.rows)[0]]}")
        except (Exception, SystemExit) as error:  # No reason to lose the game in progress.
            say(f"The agent for hints could not move. {type(error).__name__}: {error}")

    def _rules(self) -> str:
        variant = self.engine.variant
        paragraphs = rules_of(variant.game)
        paragraphs.append(f"Options: {options_in_words(variant.options)}.")
        # An indented paragraph is a table.
        return "\n\n".join(each if each.startswith(" ") else textwrap.fill(each, 80) for each in paragraphs)


def _move_meant(typed: str, legal: list[str]) -> str | None:
    """A number is always a place in the list. One word of a name will do if only one legal move has it."""
    if typed.isdecimal():
        return legal[int(typed) - 1] if len(typed) < 9 and 1 <= int(typed) <= len(legal) else None
    if (index := find_name(typed, tuple(legal))) is not None:
        return legal[index]
    matches = [move for move in legal if find_name(typed, tuple(move.split())) is not None]
    return matches[0] if len(matches) == 1 else None
