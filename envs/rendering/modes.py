"""What `env.render()` does in each mode. Pillow and pygame are imported only by the modes that use them."""

from typing import Any

import numpy as np

from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit.options import is_integer
from cardzoo.envs.rendering.positions import current_position
from cardzoo.envs.rendering.scenes import ALL, scene_of, scenes_at
from cardzoo.envs.rendering.terminal import as_text
from cardzoo.envs.util.names import unknown


def viewer_seat(variant: Variant, viewer: str | int) -> int | None:
    """The seat that a viewer means, or None for all hands open."""
    name = f"player_{viewer}" if is_integer(viewer) else viewer
    if name not in (ALL, *variant.player_names):
        raise unknown("viewer", viewer, [ALL, *variant.player_names])
    return None if name == ALL else variant.player_names.index(name)


class Renderer:
    """Renders one environment, and owns its window."""

    window: Any = None

    def render(self, engine: Engine, mode: str, viewer: str | int | None, frames_per_second: float) -> Any:
        position, names = current_position(engine), engine.variant.player_names
        seat: int | None
        if viewer is None:  # The eyes change with the turn, and the seats stay where they are.
            seat, nearest = position.read("player"), 0
        else:
            seat, nearest = viewer_seat(engine.variant, viewer), None
        if mode == "ansi":
            return as_text(scene_of(position, seat, names, nearest))
        if mode == "rgb_array":
            from cardzoo.envs.rendering.raster import paint

            return np.array(paint(scene_of(position, seat, names, nearest)))
        from cardzoo.envs.rendering.window import Window

        self.window = self.window or Window(engine.game.title)
        for scene in scenes_at(position, seat, names, nearest):
            self.window.show(scene, frames_per_second)
        return None

    def close(self) -> None:
        if self.window is not None:
            self.window.close()
            self.window = None
