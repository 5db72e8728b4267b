"""From the bytes of an SGF file, as people really save them, to the main line of each game."""

import codecs
import re
from collections.abc import Iterator

from sgfmill import sgf_grammar

MAX_NODES = 20_000  # in a main line, however they are nested

Properties = dict[str, list[str]]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"CA\s*\[([\w -]{1,30})\]")
_GUESSES = ("latin-1", "gb18030", "cp932", "big5")


def main_lines(content: bytes) -> Iterator[list[Properties]]:
    """The nodes of each game, following the first variation."""
    data = _as_utf8(content)
    for tokens, start, end in _games(data):
        try:
            tree = sgf_grammar.parse_sgf_game(data[start:end])
        except ValueError as error:
            moves = sum(token in (("I", b"B"), ("I", b"W")) for token in tokens)
            raise ValueError(f"the record is broken at or after move {moves}: {error}") from None
        nodes: list[Properties] = []
        for node in sgf_grammar.main_sequence_iter(tree):
            if len(nodes) == MAX_NODES:
                raise ValueError(f"the main line is over the limit of {MAX_NODES:,} nodes")
            nodes.append({name: [_text(one) for one in values] for name, values in node.items()})
        yield nodes


def _text(raw: bytes) -> str:
    text: bytes = sgf_grammar.simpletext_value(raw)
    return text.decode(errors="replace").strip()


def _games(data: bytes) -> Iterator[tuple[list[tuple[str, bytes]], int, int]]:
    start = 0
    while True:
        tokens, end = sgf_grammar.tokenise(data, start)
        if not tokens:
            return
        yield tokens, start, end
        start = end


def _as_utf8(content: bytes) -> bytes:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return content.decode(encoding, "replace").encode()
    if b"\0" in content[:2]:
        return content.decode("utf-16-le" if content[0] else "utf-16-be", "replace").encode()
    try:
        content.decode()
    except UnicodeDecodeError:
        # The wrong encoding takes a byte of some character for a bracket or a backslash, or the
        # other way round, and so loses properties.
        return max(_readings(content), key=_count_properties)
    return content


def _readings(content: bytes) -> Iterator[bytes]:
    declared = [match[1].decode() for match in [_DECLARED.search(content)] if match]
    for encoding in (*declared, *_GUESSES):
        try:
            yield content.decode(encoding).encode()
        except (LookupError, ValueError):
            continue


def _count_properties(data: bytes) -> int:
    return sum(kind == "V" for tokens, _, _ in _games(data) for kind, _ in tokens)
