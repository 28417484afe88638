"""The window of `render_mode="human"`."""

import os
from typing import TYPE_CHECKING

from cardzoo.envs.rendering.layout import HEIGHT, WIDTH
from cardzoo.envs.rendering.raster import paint
from cardzoo.envs.rendering.scenes import Scene
from cardzoo.envs.util.extras import import_extra

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
if TYPE_CHECKING:
    import pygame
else:
    pygame = import_extra("pygame", "render")

_UNSEEN_DRIVERS = ("dummy", "offscreen")
_NO_DISPLAY = (
    'render_mode="human" needs a display, and there is none{}. Use render_mode="rgb_array" or "ansi", '
    "or save env.record() and run: cardzoo replay FILE --out game.html"
)


class Window:
    """Once the user has closed it, it shows nothing more, and the game goes on at full speed."""

    def __init__(self, title: str) -> None:
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would swallow the signal that ends a process.
        try:
            pygame.display.init()
            self._unseen = pygame.display.get_driver() in _UNSEEN_DRIVERS
            if self._unseen and not os.environ.get("SDL_VIDEODRIVER"):  # SDL falls back on these without a word.
                pygame.display.quit()
                raise RuntimeError(_NO_DISPLAY.format(""))
            self._window: pygame.Window | None = pygame.Window(f"cardzoo: {title}", (WIDTH, HEIGHT), resizable=True)
        except pygame.error as error:
            raise RuntimeError(_NO_DISPLAY.format(f" ({error})")) from None
        self._clock = pygame.time.Clock()

    def show(self, scene: Scene, frames_per_second: float) -> None:
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and event.window is not None:
                event.window.hide()  # It may be another environment's, which finds it so at its next frame.
                _closed.add(event.window.id)
        if self._window is None or self._window.id in _closed:
            self.close()
            return
        picture = pygame.image.frombytes(paint(scene).tobytes(), (WIDTH, HEIGHT), "RGB")
        surface = self._window.get_surface()
        place = picture.get_rect().fit(surface.get_rect())
        surface.fill(picture.get_at((0, 0)))
        surface.blit(pygame.transform.smoothscale(picture, place.size), place)
        self._window.flip()
        if not self._unseen:
            self._clock.tick(frames_per_second)

    def close(self) -> None:
        if self._window is not None:
            _closed.discard(self._window.id)
            self._window.destroy()
            self._window = None


_closed: set[int] = set()  # All windows share one queue of events.
