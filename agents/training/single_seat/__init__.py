"""One seat against bots, as a Gymnasium environment, a Gymnasium `VectorEnv` and a Stable-Baselines3 `VecEnv`."""

from typing import TYPE_CHECKING, Any

from cardzoo.envs.util.extras import import_extra

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def make_vec_env(game: str, num_envs: int, *, seed: int | None = None, **keywords: Any) -> "VecEnv":
    """One seat against bots in many games, for Stable-Baselines3. It needs the `train` extra.

    The keywords are `opponent`, `partner`, `skip_forced`, `on_illegal` and the game's options.
    """
    import_extra("stable_baselines3", "train")
    from cardzoo.agents.training.single_seat.games import LearnerGames
    from cardzoo.agents.training.single_seat.sb3 import SeatVecEnv

    return SeatVecEnv(LearnerGames(game, num_envs, **keywords), seed)
