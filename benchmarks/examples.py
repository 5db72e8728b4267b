"""The game in examples/, which is no package."""

import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
sys.path.append(str(EXAMPLES))

from connect_four import ConnectFour  # noqa: E402

__all__ = ["EXAMPLES", "ConnectFour"]
