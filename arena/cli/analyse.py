"""`python -m arena analyse`: a position of a Go record, or a review of all its moves."""

from argparse import Namespace
from pathlib import Path

from .flags import Parser, add_count_flags, chosen_count, komi

_DEFAULT_MISTAKES = 5


def make_parser() -> Parser:
    parser = Parser("analyse", "Show a position of a Go record and its best moves, or review it.")
    add = parser.add_argument
    add("file", type=Path, metavar="FILE.sgf")
    add("--move", type=int, metavar="N", help="the position after N moves (default: the last)")
    add("--review", action="store_true", help="list the costliest moves up to that position")
    add("--top", type=int, metavar="N", help="moves to list (default: 3, or 5 in a review)")
    add(
        "--agent",
        metavar="SPEC",
        help="one that searches (default: rave, or mcts-value in a review)",
    )
    add("--game", type=int, default=1, metavar="K", help="in a file of several (default: 1)")
    add("--komi", type=komi, metavar="K", help="default: the record's, or 0 if it has none")
    add_count_flags(parser, "the record's, or else chinese")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def analyse(options: Namespace) -> None:
    import dataclasses
    import json
    import sys

    from ...agents import make_agent
    from ...agents.go.review import moves_to_review, review_game
    from ...envs import Go
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.go.rule_sets import name_in_record
    from ...envs.go.sgf import read_record
    from ...envs.support.checks import whole_number
    from ..console.progress import announce_compiling, progress_bar
    from ..playing.players import reset_or_refuse
    from .findings import Findings

    seed = whole_number("--seed", options.seed, 0)
    top = None if options.top is None else whole_number("--top", options.top, 1)
    record = read_record(options.file, options.game)
    if options.komi is not None:
        record = dataclasses.replace(record, komi=Go(komi=options.komi).komi)
    rules = chosen_count(options, name_in_record(record.rules))
    spec = options.agent if options.agent is not None else ("rave", "mcts-value")[options.review]
    agent = make_agent(spec)
    if not hasattr(agent, "analyse"):
        raise ValueError(f"{spec!r} does not search: use rave, mcts-value or mcts")
    with on_first_compile(announce_compiling):
        try:
            found = Findings(record, record.state(options.move), rules)
        except ValueError as error:
            raise ValueError(f"{options.file}: {error}") from None
        reset_or_refuse(agent, spec, found.searched.game, seed)
        found.count_if_finished()
    if options.review:
        total = moves_to_review(found.searched)
        with progress_bar("Reviewing", total, shown=sys.stderr.isatty()) as advance:
            found.review = review_game(
                found.searched, agent.analyse, top or _DEFAULT_MISTAKES, advance
            )
    elif found.state.outcome is None:
        found.analysis = agent.analyse(found.searched, **({"top": top} if top else {}))
    print(json.dumps(found.as_object(), indent=2) if options.json else "\n".join(found.as_lines()))
