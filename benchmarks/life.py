"""On how many finished boards `judge_life` and GNU Go name exactly the right dead stones.

A record gives the truth by its territory marks, TB and TW, or else by a result in points: the
dead stones are then right if counting without them, by the record's rules, gives that result
to within a point. Servers differ by a point over false eyes, and a wrong stone costs at least two.
"""

import argparse
import hashlib
import json
import re
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sgfmill import sgf

from jigo.agents import judge_life, load_net
from jigo.agents.go.life import compile_judgement
from jigo.agents.go.regions import Stones, enclosed_area
from jigo.agents.outside.gtp_engine import Engine
from jigo.envs import load_sgf, save_sgf
from jigo.envs.go import GoState
from jigo.envs.go.notation import parse_move

AREA_RULES = ("chinese", "aga", "nz", "goe")


@dataclass
class Ending:
    state: GoState
    marked_dead: set[int] | None
    result: float | None  # Black's lead
    rules: str

    def is_right(self, dead):
        if self.marked_dead is not None:
            return set(dead) == self.marked_dead
        return any(abs(count - self.result) <= 1 for count in self.counts(dead))

    def counts(self, dead):
        """Servers differ on compensation, and on eyes in seki. None closes an open border."""
        life = judge_life(self.state, dead, rules=self.rules)
        closed = enclosed_area(Stones.from_array(self.state.board).without(frozenset(dead)))
        lead = life.score + int(closed.to_array().sum() - life.area.sum())
        if self.rules == "japanese":
            in_seki = judge_life(self.state, dead).area.sum() - life.area.sum()
            return {lead, lead - int(in_seki)}
        return {lead, lead + life.compensation, lead + min(life.compensation, 1)}


def read_ending(path):
    state = load_sgf(path)
    record = sgf.Sgf_game.from_bytes(path.read_bytes(), "iso-8859-1")
    root, last, size = record.get_root(), record.get_last_node(), record.get_size()
    rules, result = (root.get(name) if root.has_property(name) else "" for name in ("RU", "RE"))
    rules = "chinese" if rules.lower() in AREA_RULES else "japanese"
    if last.has_property("TB") or last.has_property("TW"):
        board, dead = state.board.ravel(), set()
        for name, victim in (("TB", -1), ("TW", 1)):
            for row, column in last.get(name) if last.has_property(name) else ():
                if board[action := (size - 1 - row) * size + column] == victim:
                    dead.add(action)
        return Ending(state, dead, None, rules)
    if match := re.fullmatch(r"([BW])\+([0-9.]+)", result.strip()):
        return Ending(state, None, float(match[2]) * (1 if match[1] == "B" else -1), rules)
    raise ValueError(f"{path} has neither territory marks nor a result in points")


def ask_gnugo(program, state):
    command = [program, "--mode", "gtp", "--chinese-rules", "--level", "10", "--seed", "1"]
    with tempfile.TemporaryDirectory() as folder, closing(Engine(command, 300)) as engine:
        save_sgf(Path(folder, "game.sgf"), state)
        engine.ask(f"loadsgf {folder}/game.sgf")
        names = engine.ask("final_status_list dead").split()
    return [parse_move(name, state.game.board_size) for name in names]


def draw(ending, answers):
    """The board for each answer, side by side, with its dead stones in lower case."""
    board = ending.state.board
    size = len(board)
    if ending.marked_dead is not None:
        answers = answers | {"the record": ending.marked_dead}
    else:
        counts = {name: sorted(ending.counts(dead)) for name, dead in answers.items()}
        print(f"The record says {ending.result}; the counts are {counts}")
    print("   ".join(name.ljust(2 * size - 1) for name in answers))
    for row in np.arange(board.size).reshape(board.shape):
        lines = (
            " ".join((".xo" if at in dead else ".XO")[board.flat[at]] for at in row)
            for dead in answers.values()
        )
        print("   ".join(lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="SGF records, grouped by their folder")
    parser.add_argument("--net", default="go")
    parser.add_argument("--gnugo", metavar="PROGRAM", help="compare with this GNU Go")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps GNU Go's answers")
    parser.add_argument(
        "--show", action="store_true", help="draw each board that either gets wrong"
    )
    options = parser.parse_args()
    net = load_net(options.net)
    known = (
        json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    )
    compile_judgement()
    rows = defaultdict(list)
    for path in options.files:
        try:
            ending = read_ending(path)
        except ValueError as error:
            print(f"Skipped: {error}")
            continue
        started = time.process_time()
        life = judge_life(ending.state, net=net, rules=ending.rules)
        seconds, answers = time.process_time() - started, {"Jigo": life.dead}
        if options.gnugo:
            key = hashlib.sha256(path.read_bytes()).hexdigest()
            if key not in known:
                known[key] = ask_gnugo(options.gnugo, ending.state)
                if options.cache:
                    options.cache.write_text(json.dumps(known))
            answers["GNU Go"] = known[key]
        rights = [ending.is_right(dead) for dead in answers.values()]
        for group in (f"{path.parent.name}, {ending.state.game}", "All"):
            rows[group].append((seconds, life.score == ending.result, *rights))
        if options.show and not all(rights):
            print(f"\n{path}")
            draw(ending, answers)
    headings = ["Set", "Boards", "Mean seconds", "Most seconds", "Jigo's score is the record's"]
    headings += ["Jigo is right", "GNU Go is right"]
    print("\n" + " | ".join(headings[: None if options.gnugo else -1]))
    for group in sorted(rows, key=lambda group: (group == "All", group)):
        seconds, *rights = np.array(rows[group]).T
        cells = [group, len(seconds), f"{seconds.mean():.2f}", f"{seconds.max():.2f}"]
        print(*cells, *(int(right.sum()) for right in rights), sep=" | ")


if __name__ == "__main__":
    main()
