"""The program that holds one agent in a process of its own. `player` is the other end."""

import contextlib
import faulthandler
import importlib
import io
import os
import signal
import sys
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from ....agents.matches import Fault
from ....agents.users.reads import Reads
from ....envs import IllegalMove, Resignation, State
from ....envs.adapters.episode import ILLEGAL_MOVE, count_actions
from ....envs.compiling.kernels import on_first_compile
from ....envs.game import checked_action, play_all
from ..building import Packed, build_agent, build_game
from ..players import CHANGED_STATE, LocalPlayer
from ..seeding import has_torch, seed_generators

COMPILING = "compiling"


class UnseededTorch(Exception):
    """The answer of an agent that has imported torch itself, and may have drawn from it."""


def main(
    requests: Connection,
    output: Connection,
    group: int,
    uses_torch: bool,
    label: str,
    entrant: Packed,
    packed_game: Packed,
    seed: int,
) -> None:
    """Answers once the agent is built, and then once for each request.

    A request is a seed for `reset`, or a position: how many known moves to keep, and the others.
    A dictionary is no answer, but comes before one, and tells of files that the agent has read.
    """
    os.setpgid(0, group)
    _redirect_output(output)
    if uses_torch:
        with contextlib.suppress(ImportError):  # the agent's own import will say so
            importlib.import_module("torch")
    uses_torch = uses_torch or has_torch()  # from the fork server
    seed_generators(seed)
    pid, reads = os.getpid(), Reads()

    def announce_compiling() -> None:
        if os.getpid() == pid:
            requests.send(COMPILING)

    def answer(reply: object, error: object = None) -> None:
        if os.getpid() != pid:  # a fork of the agent's, whose answer would be taken for the next
            os._exit(_exit_code(error or reply))
        if news := reads.take_news():
            requests.send(news)
        requests.send(UnseededTorch() if has_torch() and not uses_torch else reply)

    try:
        with on_first_compile(announce_compiling):
            agent, game = build_agent(label, entrant, lambda: build_game(packed_game), seed, reads)
    except ValueError as error:
        answer(ValueError(str(error)), error)
        return
    answer(None)
    player, state, actions = LocalPlayer(agent, game), game.new_state(), count_actions(game)
    with contextlib.suppress(EOFError, ConnectionError), reads:
        while True:
            request, reply = requests.recv(), None
            try:
                if isinstance(request, int):
                    seed_generators(request)
                    player.reset(request)
                else:
                    kept, moves = request
                    state = play_all(state if kept else game.new_state(), moves)
                    reply = _checked_move(player, state, actions)
            except Fault as fault:
                reply = fault
            except Resignation:
                reply = Resignation()
            answer(reply)
    player.close()


def _exit_code(reply: object) -> int:
    """For a fork that ends with `reply`. The agent may be waiting for this code."""
    if not isinstance(reply, Exception):
        return 0
    raised = reply.__cause__ or reply.__context__
    if isinstance(raised, SystemExit) and isinstance(raised.code, int | None):
        return raised.code or 0
    return 1


def _checked_move(player: LocalPlayer, state: State, actions: int) -> Any:
    lent = state.copy()
    action = player.act(lent)
    if not _is_same(lent, state):
        raise Fault(CHANGED_STATE, "it changed the state it was given; try moves on state.copy()")
    try:
        return checked_action(action, actions)
    except IllegalMove as error:
        raise Fault(ILLEGAL_MOVE, str(error)) from None


def _is_same(lent: State, state: State) -> bool:
    def traits(one: State) -> tuple[Any, ...]:
        return list(one.moves), one.to_play, one.outcome, np.asarray(one.observe(0)).tobytes()

    try:
        return traits(lent) == traits(state)
    except Exception:  # it has been wrecked
        return False


def _redirect_output(output: Connection) -> None:
    for descriptor in (1, 2):
        os.dup2(output.fileno(), descriptor)
    file = io.FileIO(2, "w", closefd=False)
    sys.stdout = sys.stderr = io.TextIOWrapper(file, errors="backslashreplace", write_through=True)
    faulthandler.enable(2)
    faulthandler.register(signal.SIGUSR1, 2)
