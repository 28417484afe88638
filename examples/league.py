"""A league with an exploiter: `python examples/league.py`.

In each generation a fresh exploiter learns to beat the main agent. The main agent then goes on learning against its
past selves and all the exploiters, and most against those that it loses to.
"""

from pathlib import Path

from cardzoo import agents, benchmarks

GAME = "tiny_dominoes"
SETTINGS = {"width": 64, "n_steps": 8, "round_rollouts": 8, "greedy": False, "score_deals": 500}


def league(out: Path, generations: int = 4, steps: int = 300_000) -> list[Path]:
    """The main agent after each generation, and before the first."""
    mains = [agents.train(GAME, out / "main-0", opponents="heuristic", **_run(steps, 0)).policy]
    rivals: list[Path | str] = ["heuristic"]
    for generation in range(1, generations + 1):
        exploiter = agents.train(GAME, out / f"exploiter-{generation}", opponents=mains[-1], **_run(steps, generation))
        rivals += [mains[-1], exploiter.policy]
        main = agents.train(
            GAME,
            out / f"main-{generation}",
            init=mains[-1],
            opponents=rivals,
            **_run(steps, generation, prioritise=2, learning_rate=2e-3),
        )
        mains.append(main.policy)
        score = exploiter.scores[str(mains[-2])]
        print(f"Generation {generation}: the exploiter scored {score:.3f} against the main agent.")
    return mains


def _run(steps: int, seed: int, **changes: float) -> dict[str, object]:
    return {"steps": steps, "seed": seed, "hyperparameters": SETTINGS | changes, "resume": True}


if __name__ == "__main__":
    for policy in league(Path("runs/league")):
        print(f"{policy.parent.name} is exploitable by {benchmarks.exploitability(GAME, policy):.3f}")
