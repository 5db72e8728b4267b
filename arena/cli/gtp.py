"""`python -m arena gtp`: an agent as a Go engine."""

from argparse import Namespace

from ..console.streams import take_standard_streams
from .flags import KO_RULES, Parser


def make_parser() -> Parser:
    parser = Parser("gtp", "Speak the Go Text Protocol on standard input and output.")
    add = parser.add_argument
    add("spec", metavar="SPEC", help="the agent, such as rave or level3")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--ko", choices=KO_RULES, default="positional", help="default: positional")
    return parser


def gtp(options: Namespace) -> None:
    from ...envs.checks import whole_number
    from ...envs.compiling.kernels import on_first_compile
    from ..console.progress import announce_compiling
    from ..servers.gtp import GtpServer

    seed = whole_number("--seed", options.seed, 0)
    streams = take_standard_streams()
    with on_first_compile(announce_compiling):
        server = GtpServer(options.spec, seed, options.ko)
    server.serve(*streams)
