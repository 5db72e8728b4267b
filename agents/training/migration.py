"""What earlier releases stored of a run, as today's formats hold it. Only here is a game named."""

from typing import Any

from ...envs.catalogue import SHIPPED_GAMES
from ...envs.compiling.structs import Array

_RENAMED = {"sims": "simulations"}
_RECIPE = [
    "blocks",
    "channels",
    "sims",
    "games",
    "warm_up",
    "shares",
    "handicap",
    "anneal",
    "learning_rate",
]
# Numbers that were fixed then, and whose defaults have since changed.
_THEN = {"learning_rate": 0.004, "weight_decay": 0.03, "uses": 4, "kept_share": 1}
_THEN |= {"anneal_share": 0, "embedding": False}
_FOR_ANY_GAME = {"batch_size": 128, "opening_moves": 16, "match_every": 5}
_GAMES_A_BATCH, _MOST_BATCHES_JOINED = 1024, 4  # a large round took larger and bolder steps


def plan_in_format_4(fields: dict[str, Any]) -> dict[str, Any]:
    """From formats 1 to 3."""
    fields.pop("play_hash", None)  # of format 2, whose game is known by the games it stored
    game, (size, *others), komi = fields["game"], fields.pop("sizes"), fields.pop("komi")
    had_planes = game in ("go", "tictactoe")
    recipe: Any = (SHIPPED_GAMES[game].kind().recipe() if had_planes else _FOR_ANY_GAME) | _THEN
    recipe |= {_RENAMED.get(name, name): fields.pop(name) for name in _RECIPE if name in fields}
    joined = min(max(recipe["games"] // _GAMES_A_BATCH, 1), _MOST_BATCHES_JOINED)
    recipe["batch_size"] *= joined
    recipe["learning_rate"] *= joined**0.5
    if game == "go":
        fields["game"] = f"go:board_size={size},komi={komi}"
        recipe["variants"] = [{"board_size": one} for one in others]
    return fields | {"recipe": recipe, "has_old_net": not (had_planes or fields.get("net"))}


def options_in_format_3(rules: Array) -> list[dict[str, Any]]:
    """Formats 1 and 2 of a round's games have a row of `rules` for each game of Go."""
    return [
        {"board_size": int(size), "komi": komi, "max_moves": int(limit)}
        for size, komi, limit in rules.tolist()
    ]


def checkpoint_in_format_3(stored: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Format 2 does not name its optimisers. In format 1 the residual net has fewer outputs.

    Those that it lacks start as in `new`, the weights of a new net.
    """
    import torch

    if "optimisers" in stored:
        return stored
    if "net/stem.matrix" in stored:
        under_adamw = [name for name in new if name.endswith(("weight", "bias"))]
        for name, old in stored.items():
            part, _, key = name.partition("/")
            key = under_adamw[int(key.partition("/")[0])] if part == "optimiser1" else key
            if key.startswith(("points", "scalars")) and old.ndim:
                added = new[key][len(old) :].cpu()
                stored[name] = torch.cat([old, added * (part != "optimiser1")])
    has_muon = any(name.endswith("momentum_buffer") for name in stored)
    return stored | {"optimisers": ["Muon", "AdamW"] if has_muon else ["AdamW"]}
