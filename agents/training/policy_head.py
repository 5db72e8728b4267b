"""How the residual net's scores for the cells become logits for the actions."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...envs import Board, State
from ...envs.declared import shapes_of
from ...envs.state import follows_its_rules
from ..nets.probing import sample_positions
from ..nets.views import View

_DENSE_ROLES = 8


class PolicyHead(nn.Module):
    """It is given a score for each role at each cell, and then one for each of the `passes`.

    A role is a way in which a cell takes part in an action, such as being left for the cell above.
    A logit is the sum of the scores that its row of `terms` lists, where the index after the last
    stands for none. Without `terms` the scores are the logits, on a board of any size.
    """

    terms: Tensor | None

    def __init__(
        self,
        passes: int = 0,
        roles: int = 1,
        terms: list[list[int]] | None = None,
        dense: nn.Linear | None = None,
    ) -> None:
        super().__init__()
        self.passes, self.roles, self.dense = passes, roles, dense
        self.register_buffer("terms", None if terms is None else torch.tensor(terms))

    @property
    def takes_any_size(self) -> bool:
        return self.terms is None and self.dense is None

    def forward(self, scores: Tensor) -> Tensor:
        if self.terms is not None:
            return nn.functional.pad(scores, (0, 1))[..., self.terms].sum(-1)
        return scores if self.dense is None else self.dense(scores)


def shown_board(state: State, view: View) -> Board | None:
    """The game's board, if the net sees each cell in its place. Some turn it for one player."""
    shapes = shapes_of(state)
    if not (shapes and (board := shapes.board) and follows_its_rules(state)):
        return None
    if board.shape != view.shape[1:]:
        return None
    is_taken: dict[bytes, Any] = {}  # by all that the net sees of a cell
    for position in sample_positions(state):
        cells = view.planes(position).reshape(view.shape[0], -1).T
        for seen, piece in zip(cells, board.read(position.position).flat, strict=True):  # type: ignore[attr-defined]
            if is_taken.setdefault(seen.tobytes(), piece != 0) != (piece != 0):
                return None
    return board


def fit_policy_head(board: Board | None, view: View) -> PolicyHead:
    cells = int(np.prod(view.shape[1:]))
    if board is None:  # nothing says which action belongs to which cell
        return PolicyHead(0, _DENSE_ROLES, dense=nn.Linear(_DENSE_ROLES * cells, view.actions))
    if board.actions == "cells":
        return PolicyHead(len(board.passes))
    roles, uses, rows = {(0,): 0}, Counter[tuple[int, ...]](), []
    for touched in map(board.touched, range(view.actions)):
        places = tuple(row * board.shape[1] + column for row, column in touched)
        kind: Any = (uses[places],)  # several actions may touch the same cells
        uses[places] += 1
        if len(places) == 2 and callable(board.actions):
            kind += tuple(np.subtract(touched[1], touched[0]).tolist())
        first = [roles.setdefault(kind, len(roles)) * cells + place for place in places[:1]]
        rows.append([*first, *places[1:]])
    for number, action in enumerate(board.passes):
        rows[action] = [len(roles) * cells + number]
    none, width = len(roles) * cells + len(board.passes), max(map(len, rows))
    terms = [row + [none] * (width - len(row)) for row in rows]
    return PolicyHead(len(board.passes), len(roles), terms)
