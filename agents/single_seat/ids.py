"""A Gymnasium id for each game."""

import gymnasium
import pettingzoo

from cardzoo.envs import registry

_MODULE = "cardzoo.agents.single_seat.gym"


def register_ids() -> None:
    """Give each game its PettingZoo id in Gymnasium too, and likewise each game that is added later."""
    add_game = registry._games.add

    def add_game_and_id(name: str, version: int, module: str) -> None:
        add_game(name, version, module)
        _register_missing()

    registry._games.add = add_game_and_id  # type: ignore[method-assign]
    _register_missing()


def _register_missing() -> None:
    for spec in pettingzoo.aec_registry.values():
        if spec.namespace == "cardzoo" and spec.id not in gymnasium.registry:
            # The environment makes its own checks, and Gymnasium's wrappers would hide `action_masks`.
            gymnasium.register(
                spec.id,
                f"{_MODULE}:SeatEnv",
                vector_entry_point=f"{_MODULE}:SeatVectorEnv",
                kwargs={"game": spec.name},
                order_enforce=False,
                disable_env_checker=True,
            )
