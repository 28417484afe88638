"""PPO in self-play, wholly inside `jit`. It writes a policy file, and enters it in a tournament.

Run it with `python examples/jax_ppo.py [GAME [UPDATES]]`. It needs the `jax` extra and nothing else.
"""

import sys
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cardzoo import agents, benchmarks
from cardzoo.envs import jax as cardzoo_jax

GAME, UPDATES = "crazy_eights", 60
GAMES, STEPS, MINIBATCHES = 512, 64, 16  # Each update plays GAMES times STEPS decisions, and learns from each once.
WIDTH, LEARNING_RATE, CLIP, ENTROPY, LAMBDA = 128, 2e-3, 0.2, 0.02, 0.9

Layers = list[tuple[jax.Array, jax.Array]]


class Decisions(NamedTuple):
    observation: jax.Array
    mask: jax.Array
    action: jax.Array
    log_probability: jax.Array
    values: jax.Array  # For each seat, counted from the seat to move.


def new_layers(key: jax.Array, sizes: list[int]) -> Layers:
    scales = [*(jnp.sqrt(2 / size) for size in sizes[:-2]), 0.01]
    shapes = zip(jax.random.split(key, len(scales)), scales, sizes, sizes[1:], strict=False)
    return [
        (scale * jax.random.normal(key, (rows, columns)), jnp.zeros(columns)) for key, scale, rows, columns in shapes
    ]


def forward(layers: Layers, observation: jax.Array, mask: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each action's log-probability, and each seat's value. The last layer holds both."""
    for weights, biases in layers[:-1]:
        observation = jax.nn.relu(observation @ weights + biases)
    logits, values = jnp.split(observation @ layers[-1][0] + layers[-1][1], [mask.shape[-1]], axis=-1)
    return jax.nn.log_softmax(jnp.where(mask, logits, -1e9)), values


def sample(key: jax.Array, log_probabilities: jax.Array) -> jax.Array:
    """One random number for each game. `jax.random.categorical` draws one for each action, which is slow on a CPU."""
    totals = jnp.exp(log_probabilities).cumsum(axis=1)
    return (totals > 0.9999 * jax.random.uniform(key, (len(totals), 1)) * totals[:, -1:]).argmax(axis=1)


def play(env: cardzoo_jax.Env, layers: Layers, state: Any, key: jax.Array) -> tuple[Any, Decisions, jax.Array]:
    """Make STEPS moves in every game. Returns the new states, the decisions, and each seat's advantage in each."""
    roll = jax.vmap(jnp.roll)

    def move(state: Any, key: jax.Array) -> tuple[Any, Any]:
        for_moves, for_deals = jax.random.split(key)
        log_probabilities, values = forward(layers, state.observation, state.legal_action_mask)
        action = sample(for_moves, log_probabilities)
        chosen = log_probabilities[jnp.arange(GAMES), action]
        after, fresh = jax.vmap(env.step)(state, action), jax.vmap(env.init)(jax.random.split(for_deals, GAMES))
        is_over = after.terminated | after.truncated
        decision = Decisions(state.observation, state.legal_action_mask, action, chosen, values)
        goes_on = jax.tree.map(lambda new, old: jax.vmap(jnp.where)(is_over, new, old), fresh, after)
        return goes_on, (decision, state.current_player, after.rewards, is_over)

    # Every seat has its own return, also through the moves of others. So no reward ever goes to the wrong seat.
    def look_back(later: Any, step: Any) -> tuple[Any, jax.Array]:
        (later_values, later_advantages), (values, seat, rewards, is_over) = later, step
        values = roll(values, seat)
        advantages = rewards - values + ~is_over[:, None] * (later_values + LAMBDA * later_advantages)
        return (values, advantages), roll(advantages, -seat)

    state, (decisions, *rest) = jax.lax.scan(move, state, jax.random.split(key, STEPS))
    last = roll(forward(layers, state.observation, state.legal_action_mask)[1], state.current_player)
    _, advantages = jax.lax.scan(look_back, (last, jnp.zeros_like(last)), (decisions.values, *rest), reverse=True)
    return state, decisions, advantages


def loss(layers: Layers, decisions: Decisions, advantages: jax.Array) -> jax.Array:
    log_probabilities, values = forward(layers, decisions.observation, decisions.mask)
    ratio = jnp.exp(log_probabilities[jnp.arange(len(values)), decisions.action] - decisions.log_probability)
    own = (advantages[:, 0] - advantages[:, 0].mean()) / (advantages[:, 0].std() + 1e-8)
    gain = jnp.minimum(ratio * own, ratio.clip(1 - CLIP, 1 + CLIP) * own).mean()
    entropy = -(jnp.exp(log_probabilities) * log_probabilities).sum(axis=1).mean()
    return jnp.square(values - decisions.values - advantages).mean() - gain - ENTROPY * entropy


def train(env: cardzoo_jax.Env, updates: int, key: jax.Array) -> Layers:
    def adam(learner: Any, minibatch: Any) -> tuple[Any, None]:
        layers, means, squares, count = learner
        gradients, count = jax.grad(loss)(layers, *minibatch), count + 1
        means = jax.tree.map(lambda mean, gradient: 0.9 * mean + 0.1 * gradient, means, gradients)
        squares = jax.tree.map(lambda square, gradient: 0.999 * square + 0.001 * gradient**2, squares, gradients)
        rate = LEARNING_RATE * (1 - count / (updates * MINIBATCHES)) * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        layers = jax.tree.map(
            lambda old, mean, square: old - rate * mean / (square**0.5 + 1e-6), layers, means, squares
        )
        return (layers, means, squares, count), None

    def update(carried: Any, key: jax.Array) -> tuple[Any, None]:
        (learner, state), (for_play, for_order) = carried, jax.random.split(key)
        state, *played = play(env, learner[0], state, for_play)
        order = jax.random.permutation(for_order, STEPS * GAMES).reshape(MINIBATCHES, -1)
        minibatches = jax.tree.map(lambda column: column.reshape(-1, *column.shape[2:])[order], played)
        return (jax.lax.scan(adam, learner, minibatches)[0], state), None

    for_layers, for_deals, for_updates = jax.random.split(key, 3)
    layers = new_layers(for_layers, [*env.observation_shape, WIDTH, WIDTH, env.num_actions + env.num_players])
    zeros, state = jax.tree.map(jnp.zeros_like, layers), jax.vmap(env.init)(jax.random.split(for_deals, GAMES))
    (learner, _), _ = jax.lax.scan(update, ((layers, zeros, zeros, 0), state), jax.random.split(for_updates, updates))
    return learner[0]


if __name__ == "__main__":
    env = cardzoo_jax.make(sys.argv[1] if sys.argv[1:] else GAME)
    updates = int(sys.argv[2]) if sys.argv[2:] else UPDATES
    print(f"Training on {updates * GAMES * STEPS:,} decisions of {env.id}.", flush=True)
    *hidden, last = jax.jit(train, static_argnums=(0, 1))(env, updates, jax.random.key(1))
    arrays = {}
    for index, (weights, biases) in enumerate([*hidden, [part[..., : env.num_actions] for part in last]]):
        arrays |= {f"weights_{index}": weights, f"biases_{index}": biases}
    path = agents.export_policy(arrays, env.id, "jax_ppo.npz", activation="relu", greedy=True)
    pair = benchmarks.tournament(env.id, [str(path), "random"], deals=1000, seed=2).games[0].pairs[0]
    print(f"{pair.a} scores {pair.score:.2f} against {pair.b} (95% interval {pair.low:.2f} to {pair.high:.2f}).")
