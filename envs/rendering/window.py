"""A pygame window that shows frames. Only `render_mode="human"` imports this."""

import os

import numpy as np
import pygame
from numpy.typing import NDArray


class Window:
    """Raises `RuntimeError` where there is no display."""

    def __init__(self, pixels: int, frames_per_second: int) -> None:
        pygame.display.init()
        # Without a display SDL quietly picks a driver that shows nothing.
        invisible = pygame.display.get_driver() in ("dummy", "offscreen")
        if invisible and not os.environ.get("SDL_VIDEODRIVER"):
            pygame.display.quit()
            raise RuntimeError("no display was found")
        pygame.display.set_caption("Jigo")
        self._pixels = pixels
        self._clock = pygame.time.Clock()
        self._frames_per_second = frames_per_second

    def show(self, frame: NDArray[np.uint8]) -> None:
        # pygame has one window, which another environment may have resized or closed.
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != (self._pixels, self._pixels):
            screen = pygame.display.set_mode((self._pixels, self._pixels))
        pygame.surfarray.blit_array(screen, frame.swapaxes(0, 1))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._frames_per_second)

    def close(self) -> None:
        pygame.display.quit()
