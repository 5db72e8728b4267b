"""A run as one self-contained web page."""

import base64
import gzip
import html
import itertools
import json
from collections.abc import Iterator
from typing import Any

from ..console.text import printable
from ..results import tables
from ..results.tables import Summary, Table
from ..runs.games import game_title
from ..runs.records import GameRecord
from ..servers.web.assets import single_file_page
from .charts import render_charts

# The page unpacks one chunk at a time, so a large run opens at once.
CHUNK_GAMES = 500
MAX_GAMES = 250_000
MAX_PACKED_BYTES = 96 * 2**20


def report_page(summary: Summary, records: Iterator[GameRecord]) -> str:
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
        "standings": tables.html_table(tables.standings_table(summary)),
        "pairs": tables.html_pairs(summary),
        "forfeits": forfeits if causes else "<p>No game was forfeited.</p>",
        "ratings": "<p>No games link these agents to the anchor.</p>",
        "times": "<p>The run has no record of times.</p>",
        **charts,
    }
    data = _viewer_data(summary, records)
    return single_file_page("report", parts, ("board.js", "report.js"), data)


def _viewer_data(summary: Summary, records: Iterator[GameRecord]) -> dict[str, Any]:
    names = [agent["name"] for agent in summary["agents"]]
    numbers = {name: number for number, name in enumerate(names)}
    index: list[int] = []  # for each game: both players, the winner (2 for none), and if forfeited
    chunks: list[str] = []
    room = MAX_PACKED_BYTES
    while room > 0 and len(chunks) * CHUNK_GAMES < MAX_GAMES:
        games = list(itertools.islice(records, CHUNK_GAMES))
        if not games:
            break
        for game in games:
            winner = 2 if game.winner is None else game.winner
            index += [*map(numbers.__getitem__, game.players), winner, int(bool(game.forfeit))]
        details = [[g.moves, g.reason, g.margin, g.forfeit and g.forfeit.cause] for g in games]
        chunks.append(_packed(details))
        room -= len(chunks[-1])
    return {
        "game": summary["game"],
        "names": names,
        "total": sum(standing["games"] for standing in summary["standings"]) // 2,
        "chunkGames": CHUNK_GAMES,
        "index": _packed(index),
        "chunks": chunks,
    }


def _packed(content: Any) -> str:
    text = json.dumps(content, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
