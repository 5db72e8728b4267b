"""`python -m arena gtp`: an agent as a Go engine."""

from argparse import Namespace

from .flags import KO_RULES, RULES, Parser


def make_parser() -> Parser:
    parser = Parser("gtp", "Speak the Go Text Protocol on standard input and output.")
    add = parser.add_argument
    add("spec", metavar="SPEC", help="the agent, such as rave or level3")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--rules", choices=RULES, help="default: a loaded record's, or else chinese")
    add("--ko", choices=KO_RULES, help="default: that of the rules")
    add("--resign", type=float, metavar="RATE", help="when the win rate stays below it, as 0.03")
    add("--as-version", metavar="V", help="the answer to `version`; Lizzie wants 0.17")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--pass-early", action="store_true", help="leave dead stones uncaptured, as people do")
    add("--all-alive", action="store_true", help="count every stone as alive, as the arena does")
    return parser


def gtp(options: Namespace) -> None:
    from ...agents.processes.piped import take_standard_streams
    from ...envs.compiling.kernels import on_first_compile
    from ...envs.support.checks import whole_number
    from ..console.progress import announce_compiling
    from ..servers.gtp import GtpServer

    seed = whole_number("--seed", options.seed, 0)
    if options.resign is not None and not 0 <= options.resign <= 0.5:
        raise ValueError(f"--resign is a win rate from 0 to 0.5, not {options.resign:g}")
    streams = take_standard_streams()
    with on_first_compile(announce_compiling):
        server = GtpServer(
            options.spec,
            seed,
            options.ko,
            rules=options.rules,
            all_alive=options.all_alive,
            pass_early=options.pass_early,
            resign=options.resign,
            version=options.as_version,
        )
        server.serve(*streams)
