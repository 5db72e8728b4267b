"""Drawing a picture. Pillow is imported only when one is wanted."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

INK, PAPER = "#1c1c1c", "#fafafa"
_OVERSAMPLING = 2  # Pillow draws jagged edges; shrinking a larger picture smooths them


def painted(pixels: int, background: str, paint: Callable[[Any, int], None]) -> NDArray[np.uint8]:
    """Shape (pixels, pixels, 3). `paint` is given Pillow's pen, and the side of its square."""
    from PIL import Image, ImageDraw

    side = pixels * _OVERSAMPLING
    image = Image.new("RGB", (side, side), background)
    paint(ImageDraw.Draw(image), side)
    return np.array(image.reduce(_OVERSAMPLING))


def box(x: float, y: float, radius: float) -> tuple[float, float, float, float]:
    return x - radius, y - radius, x + radius, y + radius


def as_png(picture: NDArray[np.uint8]) -> bytes:
    from PIL import Image

    content = io.BytesIO()
    Image.fromarray(picture).save(content, "png")
    return content.getvalue()
