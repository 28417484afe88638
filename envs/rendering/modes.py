"""What `env.render()` does in each mode. Pillow and pygame are imported only by the modes that use them."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.rendering.moments import present
from cardzoo.envs.rendering.scenes import ALL, scene_of
from cardzoo.envs.rendering.terminal import as_text
from cardzoo.envs.util.names import unknown

if TYPE_CHECKING:
    from cardzoo.envs.aec import CardEnv


def viewer_seat(env: "CardEnv", viewer: str | int) -> int | None:
    """The seat that a viewer means, or None for all hands open."""
    if viewer == ALL:
        return None
    try:
        return env._seat(viewer)
    except ValueError:
        raise unknown("viewer", viewer, [ALL, *env.possible_agents]) from None


def render(env: "CardEnv", viewer: str | int | None) -> Any:
    mode, modes = env.render_mode, env.metadata["render_modes"]
    if mode is None:
        warnings.warn(f"Nothing is rendered without a render_mode. Give envs.make one of {modes}.", stacklevel=3)
        return None
    if mode not in modes:
        raise unknown("render_mode", mode, modes)
    moment = present(engine_of(env))
    if viewer is None:  # The eyes change with the turn, and the seats stay where they are.
        scene = scene_of(moment, moment.read("player"), env.possible_agents, nearest=0)
    else:
        scene = scene_of(moment, viewer_seat(env, viewer), env.possible_agents)
    if mode == "ansi":
        return as_text(scene)
    if mode == "rgb_array":
        from cardzoo.envs.rendering.raster import paint

        return np.array(paint(scene))
    from cardzoo.envs.rendering.window import Window

    env._window = env._window or Window(scene.title)
    env._window.show(scene, env.metadata["render_fps"])
    return None
