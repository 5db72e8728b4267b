"""`python -m arena export`: the MLP as one web page."""

from argparse import Namespace
from pathlib import Path

from ..console.text import printable
from .flags import Parser


def make_parser() -> Parser:
    parser = Parser("export", "Write the tic-tac-toe MLP as one web page that works offline.")
    add = parser.add_argument
    add("net", choices=["mlp"])
    add("file", type=Path, metavar="FILE.html")
    add("--weights", metavar="FILE", help="default: the shipped ones")
    return parser


def export(options: Namespace) -> None:
    from ...envs.support.files import write_whole
    from ..servers.web.assets import mlp_page

    write_whole(options.file.expanduser(), mlp_page(options.weights).encode())
    print(printable(f"Open {options.file} in a browser. It needs no network."))
