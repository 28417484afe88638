"""Policy-space response oracles (PSRO) in Kuhn poker: `python examples/psro.py`.

The population plays a tournament. PPO then learns a best response to the mixture that no member beats, and joins.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from cardzoo import agents, benchmarks, envs

GAME = envs.register(Path(__file__).with_name("kuhn_poker.py")).name
OPTIONS = {"reward": "points"}
SETTINGS = {"width": 32, "n_steps": 4, "batch_size": 512, "learning_rate": 5e-3, "points_weight": 0.5}


def payoffs(population: list[str], deals: int) -> np.ndarray:
    """What each member wins from each other. Tournaments hold the deals alike for all pairs."""
    results = benchmarks.tournament(
        GAME, {str(k): spec for k, spec in enumerate(population)}, options=OPTIONS, deals=deals, seed=0
    )
    table = np.zeros((len(population),) * 2)
    for pair in results.games[0].pairs:
        table[int(pair.a), int(pair.b)] = pair.margin
    return table - table.T


def equilibrium(table: np.ndarray) -> np.ndarray:
    """The game between members is symmetric and zero-sum, so this is a mixture against which none wins."""
    size = len(table)
    return linprog(np.zeros(size), A_ub=table, b_ub=np.zeros(size), A_eq=np.ones((1, size)), b_eq=[1]).x.clip(0)


def psro(out: Path, iterations: int = 8, steps: int = 60_000, deals: int = 20_000) -> list[float]:
    """What each best response won from the mixture before it. That falls as the mixture nears an equilibrium."""
    population, mixture, gains = ["random"], np.ones(1), []
    for iteration in range(iterations):
        opponents = {spec: float(weight) for spec, weight in zip(population, mixture, strict=True) if weight > 1e-6}
        response = agents.train(
            GAME,
            out / f"response-{iteration}",
            opponents=opponents,
            steps=steps,
            seed=iteration,
            options=OPTIONS,
            hyperparameters=SETTINGS,
            resume=True,
        )
        population.append(str(response.policy))
        table = payoffs(population, deals)
        gains.append(float(table[-1, :-1] @ mixture))
        mixture = equilibrium(table)
        print(f"Response {iteration} gained {gains[-1]:.3f}. The mixture is now {mixture.round(2)}.")
    return gains


if __name__ == "__main__":
    psro(Path("runs/psro"))
