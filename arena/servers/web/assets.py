"""The files in static/, and pages made of them that need nothing else."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....agents.basic.mlp import MlpAgent
from ....envs import TicTacToe
from ...viewing.looks import look_of

STATIC = Path(__file__).parent / "static"
_NOTHING_OUTSIDE = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def single_file_page(name: str, parts: dict[str, str], scripts: Sequence[str], data: Any) -> str:
    """The template `name`, with `parts`, which are HTML. Its scripts see `data` as `DATA`."""
    literal = json.dumps(data).replace("<", "\\u003c")
    script = "\n".join(_read(script) for script in scripts)
    script = f'const DATA = JSON.parse(document.getElementById("data").textContent);\n{script}'
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"{_NOTHING_OUTSIDE}; script-src 'sha256-{digest}'"
    parts = parts | {
        "head": f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"<style>{_read('style.css')}</style>",
        "scripts": f'<script type="application/json" id="data">{literal}</script>\n'
        f"<script>{script}</script>",
    }
    # In one pass, so that a part is never searched for further slots.
    return re.sub(r"\{\{([\w-]+)\}\}", lambda slot: parts[slot[1]], _read(f"{name}.html"))


def mlp_page(weights: str | None = None, is_served: bool = False) -> str:
    link = '<a href="./">Back to the game</a>' if is_served else ""
    arrays = {name: array.tolist() for name, array in MlpAgent(weights).weights.items()}
    arrays["look"] = look_of(TicTacToe())["board"]
    return single_file_page("mlp", {"link": link}, ("board.js", "mlp.js"), arrays)


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")
