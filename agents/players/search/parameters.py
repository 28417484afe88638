"""What a spec or a caller may set in `search`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardzoo.agents.players.search.playouts import HORIZON
from cardzoo.envs.kit import Choice, Flag, Integer, Option

DEFAULT = "default"  # Not None, which is how a spec reads `values=none`.


@dataclass(frozen=True)
class _Part(Option):
    """One of ours by name, or a network's file. The first name stands for none."""

    names: tuple[str, ...]

    @property
    def values(self) -> str:
        return f"{', '.join(self.names)} or an .npz file from `cardzoo learn {self.name}`"

    def clean(self, value: Any) -> str | Path:
        if value is None or value is False:
            return self.names[0]
        if isinstance(value, os.PathLike) or (isinstance(value, str) and value.lower().endswith(".npz")):
            return Path(value).expanduser()
        if isinstance(value, str) and value.lower() in (DEFAULT, *self.names):
            return value.lower()
        raise self.refusal(value)


@dataclass(frozen=True)
class _Object(Option):
    method: str
    description: str

    @property
    def values(self) -> str:
        return self.description

    def clean(self, value: Any) -> Any:
        if value is not None and (isinstance(value, type) or not callable(getattr(value, self.method, None))):
            raise self.refusal(value)
        return value


class _Switch(Flag):
    def clean(self, value: Any) -> Any:
        return DEFAULT if isinstance(value, str) and value == DEFAULT else super().clean(value)


_A_BOT = "a built-in agent, a policy file or, from Python, a bot"
PARAMETERS = (
    Integer("rollouts", None, "The most playouts for one decision. None takes the game's default.", 1, 1_000_000),
    Integer("seeds", 32, "The searches that `probabilities` counts over. It does not change play.", 1, 1_000_000),
    _Object("policy", None, "Names the favourite move.", "act", _A_BOT),
    _Object("opponent", None, "Who is known to hold the other sides.", "act", _A_BOT),
    _Part("beliefs", DEFAULT, "What worlds are sampled by.", ("uniform", "bidding", "learnt")),
    Choice("playouts", DEFAULT, "Who moves in a playout.", (DEFAULT, "heuristic", "ppo", "policy", "random")),
    _Part("values", DEFAULT, "The network that cuts playouts short.", ("none", "learnt")),
    Integer("depth", None, "The moves of a playout before it is cut short.", 0, HORIZON),
    _Switch("solver", DEFAULT, "Whether Belote's endgames are solved."),
    _Object("sampler", None, "In place of `beliefs`.", "__call__", "a function (turn, count, seed), given from Python"),
    _Object("evaluator", None, "In place of `values`.", "__call__", "a function of a Batch, given from Python"),
)
