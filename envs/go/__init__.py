"""Go: `board` holds stones, `scoring` counts them, `rules` adds turns and ko, `game` wraps it."""

from .game import Go
from .state import GoState

__all__ = ["Go", "GoState"]
