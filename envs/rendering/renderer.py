"""The render modes that the PettingZoo and Gymnasium environments share."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..game import State
from ..support.checks import one_of, whole_number

if TYPE_CHECKING:
    from .window import Window

MODES = ("ansi", "rgb_array", "human")
FRAMES_PER_SECOND = 2
DEFAULT_PIXELS = 800

Frame = str | NDArray[np.uint8] | None


def render_metadata(has_picture: bool = True) -> dict[str, Any]:
    modes = [mode for mode in MODES if has_picture or mode != "rgb_array"]
    return {"render_modes": modes, "render_fps": FRAMES_PER_SECOND}


class Renderer:
    def __init__(self, mode: str | None, pixels: int | None) -> None:
        one_of("render_mode", mode, (*MODES, None))
        pixels = DEFAULT_PIXELS if pixels is None else pixels
        self._mode = mode
        self._pixels = whole_number("screen_height", pixels, 16, 4096)
        self._window: Window | None = None
        self._window_failed = False

    def render(self, state: State) -> Frame:
        if self._mode == "ansi":
            return str(state)
        if self._mode == "rgb_array":
            if (picture := self._picture(state)) is None:
                raise ValueError("this game has no picture: use render_mode='ansi'")
            return picture
        if self._mode is None:
            warnings.warn("render() draws nothing unless render_mode is given", stacklevel=3)
            return None
        picture = None if self._window_failed else self._picture(state)
        if picture is not None and (window := self._open_window()):
            window.show(picture)
        else:
            print(state, end="\n\n")
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self._mode, self._pixels)  # a copy opens its own window

    def _picture(self, state: State) -> NDArray[np.uint8] | None:
        picture = state.picture(self._pixels) if hasattr(state, "picture") else None
        return None if picture is None else np.asarray(picture, np.uint8)

    def _open_window(self) -> "Window | None":
        if self._window is None and not self._window_failed:
            try:
                from .window import Window

                self._window = Window(self._pixels, FRAMES_PER_SECOND)
            except (ImportError, RuntimeError) as error:
                self._window_failed = True
                message = f"printing the board: a window needs pygame-ce and a display ({error})"
                warnings.warn(message, stacklevel=4)
        return self._window
