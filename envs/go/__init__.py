"""Go: `board` holds stones, `scoring` counts them, `turns` adds passes and ko, `game` wraps it."""

from .game import Go
from .state import GoState

__all__ = ["Go", "GoState"]
