"""Games as a chat, for training a language model: one game as a Gymnasium environment, and many as a `VectorEnv`."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cardzoo.agents.arena.answers import Cause, Fault
from cardzoo.agents.arena.loop import OUTSIDE
from cardzoo.agents.players.chat.conversation import RECENT, RETRIES, Conversation, Messages, clean_recent
from cardzoo.agents.training.single_seat.games import SELF, LearnerGames
from cardzoo.envs import Turn
from cardzoo.envs.batch import NUM_ENVS
from cardzoo.envs.core.actions import NO_ACTION
from cardzoo.envs.core.language.prose import turn_text
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game, Words

Info = dict[str, Any]


@overload
def make_text_env(game: str | Game, num_envs: None = None, **keywords: Any) -> "TextEnv": ...
@overload
def make_text_env(game: str | Game, num_envs: int, **keywords: Any) -> "TextVectorEnv": ...
def make_text_env(game: str | Game, num_envs: int | None = None, **keywords: Any) -> "TextEnv | TextVectorEnv":
    """An environment that takes a language model's reply and gives the next messages, or `num_envs` of them as one.

    The keywords are `opponent`, `partner`, `retries`, `recent` and the game's options. With `opponent="self"` the model
    holds every seat.
    """
    if num_envs is None:
        return TextEnv(game, **keywords)
    return TextVectorEnv([TextEnv(game, **keywords) for _ in range(NUM_ENVS.clean(num_envs) or 1)])


class TextEnv(gymnasium.Env[Messages, str | None]):
    """One game as a chat. `make_text_env` makes it.

    Its `info` has the `seat` that the messages are for, that seat's `legal_moves` by name, every seat's `rewards` from
    this step, whether the reply was `refused`, and whether the game was `forfeited` by it.
    """

    def __init__(
        self, game: str | Game, *, retries: int = RETRIES.default, recent: int | None = RECENT, **keywords: Any
    ) -> None:
        self._retries, self._recent = RETRIES.clean(retries) or 0, clean_recent(recent)
        if fixed := {"skip_forced", "on_illegal"} & keywords.keys():
            raise ValueError(f"A text environment skips forced moves and has `retries`, so leave out {fixed.pop()}.")
        is_self = isinstance(opponent := keywords.get("opponent"), str) and opponent.strip().lower() == SELF
        if is_self and keywords.get("partner") is not None:
            raise ValueError('With opponent="self" the model holds every seat, so leave out `partner`.')
        keywords |= {"opponent": "random"} if is_self else {}
        self._games = (_EverySeat if is_self else LearnerGames)(game, 1, skip_forced=True, **keywords)
        self._conversation: Conversation | None = None
        self.observation_space, self.action_space = _Chats(), _Replies(self._games.variant.game.actions)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Messages, Info]:
        """Start the seed's first game or, without a seed, the next game. Returns the messages and the info."""
        if options:
            raise ValueError("A text environment's reset takes no options. Give the game's options to make_text_env.")
        if seed is not None or not self._games.started:
            super().reset(seed=(seed := resolve_seed(seed)))
        self._games.reset(seed)
        self._open_conversation()
        return self._messages(), self._info()

    def step(self, reply: str | None) -> tuple[Messages, float, bool, bool, Info]:
        """Answer the messages. Give None for a reply that was cut off. The reward is that of the seat which replied."""
        if not len(self._games.engine.playing()) or self._conversation is None:
            raise RuntimeError("The game is over. Call reset() to start another.")
        _check_reply(reply)
        seat, move = (
            self._games.seats[0],
            self._conversation.hear(reply or "", Cause.CUT_OFF if reply is None else None),
        )
        info: Info = {"refused": not isinstance(move, int), "forfeited": isinstance(move, Fault)}
        if move is not None:
            info["rewards"] = self._games.advance([NO_ACTION if isinstance(move, Fault) else move])[0]
            self._open_conversation()
        info = self._info() | info
        terminated, truncated = self._games.endings()
        return self._messages(), float(info["rewards"][seat]), bool(terminated[0]), bool(truncated[0]), info

    def turn(self) -> Turn:
        """The decision that the messages describe."""
        return self._games.engine.only_turn()

    def record(self) -> dict[str, Any]:
        """The game so far, with every seat's moves, for `envs.replay`."""
        return self._games.engine.record(0)

    def close(self) -> None:
        """End the processes of any opponents."""
        self._games.close()

    def _open_conversation(self) -> None:
        is_on = len(self._games.engine.playing())
        self._conversation = Conversation(self.turn(), self._recent, self._retries) if is_on else None

    def _messages(self) -> Messages:
        if self._conversation is not None:
            return [dict(message) for message in self._conversation.messages]
        engine, variant, seat = self._games.engine, self._games.variant, int(self._games.seats[0])
        ending = turn_text(variant, variant.view(engine.states[0], seat), engine.history(0, seat), [], self._recent)
        return [{"role": "user", "content": ending}]

    def _info(self) -> Info:
        games = self._games
        moves = tuple(games.variant.game.actions[action] for action in np.flatnonzero(games.mask()[0]))
        rewards = np.zeros(games.variant.players, np.float32)
        return {
            "seat": int(games.seats[0]),
            "legal_moves": moves,
            "rewards": rewards,
            "refused": False,
            "forfeited": False,
        }


class TextVectorEnv(VectorEnv[Any, Any, Any]):
    """Many games as chats. `make_text_env` makes it. A game that is over waits for `reset`, and ignores its reply.

    `observation_space` and `action_space` hold a chat and a reply for each game.
    """

    def __init__(self, envs: Sequence[TextEnv]) -> None:
        self._envs, self.num_envs, self.metadata = envs, len(envs), {"autoreset_mode": AutoresetMode.DISABLED}
        self.single_observation_space, self.single_action_space = envs[0].observation_space, envs[0].action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._steps: list[tuple[Messages, float, bool, bool, Info]] = []

    def reset(self, *, seed: int | Sequence[int] | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Start a game in each row. A list gives each row its seed. One seed gives them seed, seed + 1 and so on."""
        if seed is not None and np.ndim(seed) == 0:
            seed = range(first := resolve_seed(seed), first + self.num_envs)
        seeds = self._one_each("seed", [None] * self.num_envs if seed is None else seed)
        starts = [env.reset(seed=each, options=options) for env, each in zip(self._envs, seeds, strict=True)]
        self._steps = [(messages, 0.0, False, False, info) for messages, info in starts]
        return self._stacked()[::4]

    def step(self, replies: Any) -> tuple[Any, Any, Any, Any, Info]:
        """Answer each row's messages. Returns what `TextEnv.step` does, with an entry for each row."""
        if not self._steps:
            raise RuntimeError("The games have not started: call reset() first.")
        for reply in (replies := self._one_each("reply", replies)):  # Before any game changes.
            _check_reply(reply)
        for row, (messages, _, terminated, truncated, info) in enumerate(self._steps):
            idle = info | {"rewards": 0 * info["rewards"], "refused": False}
            is_over = terminated or truncated
            self._steps[row] = (
                (messages, 0.0, terminated, truncated, idle) if is_over else self._envs[row].step(replies[row])
            )
        return self._stacked()

    def records(self) -> list[dict[str, Any]]:
        """Each row's game so far, for `envs.replay`."""
        return [env.record() for env in self._envs]

    def close_extras(self, **_: Any) -> None:
        """End the processes of any opponents."""
        for env in self._envs:
            env.close()

    def _one_each(self, what: str, values: Any) -> list[Any]:
        if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != self.num_envs:
            raise ValueError(f"Give a {what} for each of the {self.num_envs} games, not {values!r:.60}.")
        return list(values)

    def _stacked(self) -> tuple[Any, Any, Any, Any, Info]:
        chats, rewards, terminated, truncated, infos = zip(*self._steps, strict=True)
        info: Info = {}
        for row, each in enumerate(infos):
            info = self._add_info(info, each, row)
        copies = tuple([dict(message) for message in messages] for messages in chats)
        return copies, np.array(rewards), np.array(terminated), np.array(truncated), info


def _check_reply(reply: object) -> None:
    if not isinstance(reply, str | None):
        raise ValueError(f"A reply is the model's text, or None if that was cut off, not {reply!r:.60}.")


class _EverySeat(LearnerGames):
    def _seat_bots(self, rows: Words) -> None:
        self.arena.lineup[rows] = OUTSIDE


class _Chats(gymnasium.Space[Messages]):
    """Lists of dicts with a role and a content. Gymnasium's `Text` needs a list of all characters, and a length."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, list) and all(isinstance(each, Mapping) and set(each) == {"role", "content"} for each in x)

    def sample(self, mask: Any = None, probability: Any = None) -> Messages:
        return [{"role": "user", "content": ""}]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Chats)


class _Replies(gymnasium.Space[str | None]):
    """Any text. A sample names one of the game's moves, which need not be legal."""

    def __init__(self, moves: tuple[str, ...]) -> None:
        super().__init__()
        self._moves = moves

    def contains(self, x: Any) -> bool:
        return isinstance(x, str | None)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return f"Move: {self.np_random.choice(self._moves)}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Replies)
