"""The program inside a worker process: it receives the settings, then fixtures until they end."""

import contextlib
import os
import pickle
import threading
import time

from ..envs import Game
from ..envs.game import legal_actions
from ..envs.kernels import on_first_compile
from .referee import Referee
from .streams import take_standard_streams

COMPILING, REFUSED, READY, PLAYED = "compiling", "refused", "ready", "played"


def main() -> None:
    requests, replies = take_standard_streams()
    threading.Thread(target=_exit_when_orphaned, args=(os.getppid(),), daemon=True).start()

    def reply(kind: str, content: object = None) -> None:
        pickle.dump((kind, content), replies)
        replies.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        settings = pickle.load(requests)
        try:
            with on_first_compile(lambda: reply(COMPILING)):
                referee = Referee(settings)
                _compile_rules(settings.game)
        except ValueError as error:
            reply(REFUSED, str(error))
            return
        reply(READY)
        while True:
            reply(PLAYED, referee.play(pickle.load(requests)))


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _compile_rules(game: Game) -> None:
    state = game.new_state()
    state.play(legal_actions(state)[0])
