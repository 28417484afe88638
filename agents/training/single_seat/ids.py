"""A Gymnasium id for each game."""

import gymnasium

_MODULE = "cardzoo.agents.training.single_seat.gym"


def register_id(name: str, game_id: str) -> None:
    # The environment makes its own checks, and Gymnasium's wrappers would hide `action_masks`.
    gymnasium.register(
        game_id,
        f"{_MODULE}:SeatEnv",
        vector_entry_point=f"{_MODULE}:SeatVectorEnv",
        kwargs={"game": name},
        order_enforce=False,
        disable_env_checker=True,
    )
