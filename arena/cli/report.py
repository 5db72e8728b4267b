"""`python -m arena report`: a stored run's tables and exports."""

from argparse import Namespace
from pathlib import Path

from .flags import Parser


def make_parser() -> Parser:
    parser = Parser("report", "Count a run's results again from its records, and export them.")
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR")
    add("--anchor", metavar="NAME", help="the agent rated 0 (default: the run's)")
    add("--json", action="store_true", help="print the results as one JSON object")
    for name in ("markdown", "csv", "latex"):
        add(f"--{name}", type=Path, nargs="?", const=Path("-"), metavar="FILE", help="or to stdout")
    add("--sgf", type=Path, metavar="PATH", help="one FILE.sgf, or a folder with a file a game")
    add("--html", type=Path, metavar="FILE", help="one page, with charts and a game viewer")
    add("--game", metavar="GAME", help="for that viewer, if the run cannot name its own")
    add("--charts", type=Path, metavar="DIR", help="each chart as SVG and PDF")
    return parser


def report(options: Namespace) -> None:
    from ..reports.exports import export
    from ..tournament import read_results
    from .showing import show

    results = read_results(options.folder, options.anchor)
    if not export(results, options):
        show(results, options.json)
