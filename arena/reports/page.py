"""A run as one self-contained web page."""

import base64
import gzip
import html
import itertools
import json
from collections.abc import Iterator
from typing import Any

from ...envs import Game
from ..console.text import printable
from ..results import tables
from ..results.tables import Summary, Table
from ..runs.games import game_title
from ..runs.records import GameRecord
from ..servers.web.assets import single_file_page
from ..viewing.looks import look_of, side_names
from .charts import render_charts
from .replays import MOST_DRAWN, Frame, Replayer

# The page unpacks one chunk at a time, so a large run opens at once.
CHUNK_GAMES = 500
MAX_GAMES = 250_000
MAX_PACKED_BYTES = 96 * 2**20


def report_page(summary: Summary, records: Iterator[GameRecord], game: Game | str) -> str:
    """`game` is the run's, or else the reason why it cannot be shown."""
    charts = {
        name: content[content.index(b"<svg") :].decode()
        for name, content in render_charts(summary, "svg").items()
    }
    causes = [
        [standing["name"], cause, f"{count:,}"]
        for standing in summary["standings"]
        for cause, count in standing["forfeit_causes"].items()
    ]
    forfeits = tables.html_table(Table(2, ["Agent", "Cause", "Games"], causes))
    parts = {
        "title": html.escape(printable(game_title(summary["game"]))),
        "notes": tables.html_notes(summary),
        "standings": tables.html_table(_ranked_standings(summary)),
        "pairs": tables.html_pairs(summary),
        "forfeits": forfeits if causes else "<p>No game was forfeited.</p>",
        "ratings": "<p>No games link these agents to the anchor.</p>",
        "times": "<p>The run has no record of times.</p>",
        **charts,
    }
    data = _viewer_data(summary, records, game)
    return single_file_page("report", parts, ("board.js", "report.js"), data)


def _ranked_standings(summary: Summary) -> Table:
    table, scores = tables.standings_table(summary), [one["score"] for one in summary["standings"]]
    rows = zip(scores, table.rows, strict=True)
    return table._replace(
        rows=[[f"{scores.index(at) + 1}. {row[0]}", *row[1:]] for at, row in rows]
    )


def _viewer_data(
    summary: Summary, records: Iterator[GameRecord], game: Game | str
) -> dict[str, Any]:
    replayer = None if isinstance(game, str) else Replayer(game)
    names = [agent["name"] for agent in summary["agents"]]
    numbers = {name: number for number, name in enumerate(names)}
    # For each game: both players, the winner or 2, and 1 more than the seat that forfeited.
    index: list[int] = []
    chunks: list[str] = []
    room = MAX_PACKED_BYTES
    while room > 0 and len(chunks) * CHUNK_GAMES < MAX_GAMES:
        games = list(itertools.islice(records, CHUNK_GAMES))
        if not games:
            break
        frames, details = dict[Frame, int](), []
        for one in games:
            winner, blamed = 2 if one.winner is None else one.winner, one.forfeit
            index += [
                *map(numbers.__getitem__, one.players),
                winner,
                1 + blamed.player if blamed else 0,
            ]
            drawn = replayer.frames(one.moves) if replayer else None
            places = None if drawn is None else [frames.setdefault(at, len(frames)) for at in drawn]
            moves = one.moves if drawn is None else None
            details.append([places, moves, one.reason, one.margin, blamed and blamed.cause])
        chunks.append(_packed({"games": details, "frames": list(frames)}))
        room -= len(chunks[-1])
    return {
        "look": {"sides": side_names(None)} if isinstance(game, str) else look_of(game),
        "start": replayer and replayer.start,
        "noBoard": game
        if isinstance(game, str)
        else f"only the first {MOST_DRAWN:,} positions are drawn",
        "names": names,
        "total": sum(standing["games"] for standing in summary["standings"]) // 2,
        "chunkGames": CHUNK_GAMES,
        "index": _packed(index),
        "chunks": chunks,
    }


def _packed(content: Any) -> str:
    text = json.dumps(content, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
