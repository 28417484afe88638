"""`agents.learn`: from its arguments to a network's file."""

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading import parse
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.players.search.learnt import KINDS, sizes_of
from cardzoo.agents.training.learning import labels
from cardzoo.agents.training.learning.labels import MixedGames
from cardzoo.envs.core.seeds import derive_seed, resolve_seed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Choice, Floats, Integer
from cardzoo.envs.registry import make_variant
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs, resolve

PART = Choice("The part", "beliefs", "What to learn.", tuple(KINDS))
STEPS = Integer("steps", 1_000_000, "Positions to learn from.", 1000, 10**10)
WIDTH = Integer("width", None, "Units in the first hidden layer.", 2, 1024)

SLIPS = 0.04  # So that no move is ever taken for impossible.
_ROUND = 16_384  # Examples.
_SPREAD = 100  # Moves.
_TEST_GAMES, _TEST_POSITIONS = 128, 8192
_TEST_HANDS = 1024


@dataclass(frozen=True)
class Learnt:
    """A network for one `part` of search in a `game`, saved at `path`. It took `steps` and `seconds` with this `seed`.

    `loss` and `baseline` are from fresh games. For beliefs they are the log losses of the learnt and the uniform
    sampler. For values they are the mean squared errors of the network and of the best constant.
    """

    part: str
    game: str
    path: Path
    steps: int
    seed: int
    seconds: float
    loss: float
    baseline: float

    def to_json(self) -> dict[str, Any]:
        """The fields as plain data."""
        return {**asdict(self), "path": str(self.path)}


def learn(
    part: str,
    game: str,
    out: str | os.PathLike[str],
    *,
    agents: Sequence[Any] = (),
    test_agents: Sequence[Any] = (),
    steps: int = STEPS.default,
    width: int | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Learnt:
    """Train `search`'s "beliefs" or "values" on games between the agents, and write the network to `out`.

    The agents are specs or bots: by default the heuristic and, in our games, `ppo`. The network is then tested on fresh
    games between `test_agents`, or else between the same agents. `progress` is told the share that is done.
    """
    part, path, seed = str(PART.clean(part)), resolve(out), resolve_seed(seed)
    steps, width, variant = STEPS.clean(steps) or 0, WIDTH.clean(width), make_variant(game, options or {})
    if path.suffix.lower() != ".npz":
        raise ValueError(f"search reads {part} from an .npz file, so give a name such as mine-{part}.npz, not {out}.")
    if path.exists():
        raise ValueError(f"{path} exists already. Give another name, or remove it.")
    check_outputs({"--out": path})
    import_extra("sb3_contrib", "train")
    specs = [parse(agent) for agent in _listed(agents) or _usual_players(variant)]
    started = time.perf_counter()
    with BotPool(variant.game) as pool:
        bots = [pool.add(spec) for spec in specs]
        testers = [pool.add(agent) for agent in _listed(test_agents)] or bots
        layers = _train(part, variant, bots, steps, width, seed, progress or (lambda share: None))
        names = [spec.version or Path(spec.label).name for spec in specs]
        training = {"options": variant.options, "agents": names, "steps": steps, "seed": seed}
        network = Network(variant.game.id, encoding_of(variant.game), layers, training=training)
        network.save(path, KINDS[part])
        loss, baseline = losses_of(part, network, variant, testers, derive_seed("test", seed))
    return Learnt(part, variant.game.id, path, steps, seed, time.perf_counter() - started, loss, baseline)


def losses_of(part: str, network: Network, variant: Variant, bots: Sequence[Bot], seed: int) -> tuple[float, float]:
    if part == "beliefs":
        return labels.log_losses(MixedGames(variant, bots, _TEST_GAMES, seed), network, _TEST_POSITIONS)
    return labels.squared_errors(MixedGames(variant, bots, _TEST_HANDS, seed), network)


def _listed(agents: Any) -> list[Any]:
    return list(agents) if isinstance(agents, list | tuple) else [agents]


def _usual_players(variant: Variant) -> list[str]:
    if variant.game.built_in:
        return ["heuristic", "ppo"]
    return ["heuristic", "search:rollouts=20"] if heuristic_of(variant.game) else ["search:rollouts=20"]


def _train(
    part: str,
    variant: Variant,
    bots: Sequence[Bot],
    steps: int,
    width: int | None,
    seed: int,
    progress: Callable[[float], None],
) -> list[Layer]:
    from cardzoo.agents.training.learning.fitting import Fitter, contrastive_loss, squared_loss
    from cardzoo.agents.training.ppo.devices import torch_threads

    (inputs, outputs), size = sizes_of(part, variant), min(_ROUND, steps // 16)
    rows = max(size // (8 if part == "beliefs" else labels.ROLLOUT), 1)
    games = MixedGames(variant, bots, rows, derive_seed("games", seed), SLIPS)
    games.spread_out(_SPREAD)

    def examples(predict: labels.Predict) -> tuple[Floats, Floats]:
        return labels.belief_examples(games, size) if part == "beliefs" else labels.value_examples(games, predict)

    with torch_threads(1):
        sample, targets = examples(lambda rows: np.zeros((len(rows), outputs), np.float32))
        if part == "beliefs":
            fitter = Fitter([inputs, width or 128, width or 128, outputs], sample, 1.0, contrastive_loss, seed)
        else:
            unit = float(np.abs(targets).max()) / 2 or 1.0
            fitter = Fitter([inputs, width or 64, (width or 64) // 2, outputs], sample, unit, squared_loss, seed)
        rounds = math.ceil(steps / len(sample))
        for done in range(rounds):
            progress(done / rounds)
            fitter.fit(*(examples(fitter.predict) if done else (sample, targets)), 1 - done / rounds)
    progress(1.0)
    return fitter.layers()
