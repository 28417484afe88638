"""The actor that a run's config asks for. Importing this imports torch."""

from typing import Any

from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.players.base import RandomAgent
from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.onnx_policy import OnnxAgent
from cardzoo.agents.training.ppo.actors import Actor, DenseActor, LayeredActor, MoveScorer
from cardzoo.agents.training.ppo.config import Config
from cardzoo.agents.training.ppo.positions import Positions
from cardzoo.agents.training.ppo.starting import copyable_network
from cardzoo.agents.training.ppo.symmetry import SYMMETRIES
from cardzoo.agents.training.ppo.user_network import UserActor, make_module
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant

_EXAMPLES = 16


def build_actor(config: Config, variant: Variant, network: Any, init: NetworkAgent | None) -> Actor:
    """With the weights of `init`, or new ones."""
    game, shape, settings = variant.game, config.actor_shape(), config.hyperparameters
    if network is not None:
        users = UserActor(make_module(network, game), _examples(variant))
        if init:
            users.start_from(init.weights() if isinstance(init, OnnxAgent) else {}, str(config.init))
        return users
    actor: LayeredActor
    if settings.features:
        actor = MoveScorer(game, shape.hidden, shape.move_hidden, settings.patience)
    else:
        symmetry = SYMMETRIES.get(game.id) if settings.share_weights else None
        actor = DenseActor(game, shape.hidden, shape.activation, symmetry)
    if init:
        actor.copy(copyable_network(init, game, str(config.init)))
    return actor


def _examples(variant: Variant) -> Positions:
    """Positions at which to try a user's network: some first ones, and some last."""
    engine = Engine(variant, _EXAMPLES, seed=0)
    engine.deal(engine.rows, engine.rows)
    Arena(engine, [RandomAgent()], 0, inline=True).play(engine.rows[::2].copy())
    rows, seats = engine.rows, engine.field("player").copy()
    return Positions(variant.game, engine.states, rows, seats, lambda length: engine.tokens(rows, seats, length))
