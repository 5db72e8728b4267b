"""From the bytes of an SGF file, as people really save them, to the main line of each game.

Games are told apart here, a few megabytes at a time. sgfmill then parses one main line.
"""

import codecs
import contextlib
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from sgfmill import sgf_grammar

from ..files import likely_encodings

MAX_BYTES = 4 * 2**20  # of one game, with each character as a byte
MAX_NODES = 20_000  # in a main line, however they are nested
MAX_VALUES = 250_000  # in a main line

Node = dict[str, list[bytes]]  # values are UTF-8, with their escapes

_OPEN_VALUE = r"\[[^\\\]]*(?:\\.[^\\\]]*)*"
_VALUE = re.compile(rf"{_OPEN_VALUE}\]?", re.DOTALL)
_VALUE_AND_NEXT = re.compile(rf"{_OPEN_VALUE}(?:\]\s*(?=(.?)))?", re.DOTALL)
# The count is bounded because the matcher keeps a note of each repetition.
_TOWARDS_PARENTHESIS = re.compile(rf"(?:[^()\[]+|{_OPEN_VALUE}\]?){{0,1000}}", re.DOTALL)
_START = re.compile(r"\(\s*(?:;|[A-Z]{2}\[)")  # the Nihon Ki-in leaves out the first semicolon
_ROOT = re.compile(r"\(\s*;\s*(?:[A-Z]{1,9}\[[^\]]{0,200}\]\s*){0,30}?(?:GM|FF|SZ)\[")
_MOVE = re.compile(r";\s*[BW]\[")
_DECLARED = re.compile(rb"CA\s*\[([\w -]{1,30})\]")
# Windows programs name the standard, and write their own extension of it.
_EXTENSIONS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_UNCLOSED = "the record has no closing parenthesis, so it may have been cut short"


@dataclass(frozen=True)
class MainLine:
    """One game's nodes, following the first variation, as text without parentheses."""

    text: str
    warnings: tuple[str, ...] = ()
    fault: str = ""  # why the game cannot be read, though those after it can

    def nodes(self) -> list[Node]:
        if self.fault:
            raise ValueError(self.fault)
        if len(self.text) > MAX_NODES:
            outline, values = _VALUE.subn("", self.text, MAX_VALUES + 1)
            if values > MAX_VALUES:
                raise ValueError(f"the main line is over the limit of {MAX_VALUES:,} values")
            if outline.count(";") > MAX_NODES:
                raise ValueError(_too_many_nodes())
        data = f"({self.text})".encode(errors="replace")
        try:
            nodes: list[Node] = sgf_grammar.parse_sgf_game(data).sequence
        except ValueError as error:
            tokens, _ = sgf_grammar.tokenise(data)
            moves = sum(token in (("I", b"B"), ("I", b"W")) for token in tokens)
            raise ValueError(f"the record is broken at or after move {moves}: {error}") from None
        return nodes


def as_text(value: bytes) -> str:
    text: bytes = value if value.isalnum() else sgf_grammar.simpletext_value(value)
    return text.decode(errors="replace").strip()


def main_lines(file: IO[bytes], name: str) -> Iterator[MainLine]:
    """At least one line, or else a `ValueError` that begins with `name`."""
    blocks, text, at = _decoded_blocks(file), "", 0
    has_games = is_lost = False  # lost: somewhere inside a game that was given up
    while True:
        while len(text) - at <= 2 * MAX_BYTES and (block := next(blocks, None)) is not None:
            text, at = text[at:] + block, 0
        start = (_ROOT if is_lost else _START).search(text, at, at + MAX_BYTES)
        if start is not None:
            line, at = _scan_game(text, start.start())
            has_games, is_lost = True, bool(line.fault)
            yield line
        elif len(text) - at <= MAX_BYTES:
            break
        elif is_lost:
            at += MAX_BYTES // 2
        else:
            raise ValueError(f"{name}: no game begins within the limit of 4 MB")
    if not has_games:
        raise ValueError(f"{name}: there is no SGF record in it")


def _scan_game(text: str, start: int) -> tuple[MainLine, int]:
    """The game that opens at `start`, and where it ends. Its main line ends at the first `)`."""
    pieces: list[str] = []
    depth, is_main_line, has_moves = 1, True, False
    at = opened = start + 1
    limit = min(len(text), start + MAX_BYTES)
    while depth:
        passed = _TOWARDS_PARENTHESIS.match(text, at, limit)
        assert passed is not None
        at = passed.end()
        if at == limit < len(text):
            return MainLine("", fault="the game is over the limit of 4 MB"), at
        if at < limit and text[at] not in "()":
            continue
        if is_main_line:
            pieces.append(text[opened:at])
            has_moves = has_moves or bool(_MOVE.search(pieces[-1]))
            if len(pieces) > MAX_NODES:
                return MainLine("", fault=_too_many_nodes()), at
        if at == limit or (has_moves and _ROOT.match(text, at)):  # the next game has begun
            return _joined(pieces, [_UNCLOSED]), at
        depth += 1 if text[at] == "(" else -1
        is_main_line = is_main_line and text[at] == "("
        at = opened = at + 1
    return _joined(pieces, []), at


def _joined(pieces: list[str], warnings: list[str]) -> MainLine:
    text = "".join(piece if piece.lstrip()[:1] == ";" else f";{piece}" for piece in pieces)
    end = text.rfind("]") + 1
    rest = text[end:].lstrip("; \t\r\n")
    if rest.strip() and "[" not in rest:
        text = text[:end] or ";"
        warnings.append(f"{reprlib.repr(rest.strip())} at the end of the record was left out")
    return MainLine(text, tuple(warnings))


def _too_many_nodes() -> str:
    return f"the main line is over the limit of {MAX_NODES:,} nodes"


def _decoded_blocks(file: IO[bytes]) -> Iterator[str]:
    """The first block that is more than plain ASCII settles the encoding."""
    decoder = None
    while block := file.read(MAX_BYTES):
        is_wide = b"\0" in block[:4]
        if decoder is None and (is_wide or not block.isascii()):
            end = len(block)
            if is_wide or end == MAX_BYTES:  # step back until no character can be cut in two
                ends = range(end - end % 4, 3, -4)
                end = next((at for at in ends if block[at - 4 : at].isascii()), end)
            decoder = codecs.getincrementaldecoder(_encoding(block[:end]))("replace")
        yield decoder.decode(block) if decoder else block.decode()


def _encoding(content: bytes) -> str:
    encodings = likely_encodings(content)
    if encodings == ["utf_8"]:  # editors save as UTF-8, and leave the old CA
        return "utf_8"
    if declared := _DECLARED.search(content):
        with contextlib.suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            content.decode(name := _EXTENSIONS.get(name, name))
            encodings.insert(0, name)
    # A wrong encoding can take a byte of some character for a bracket or a backslash, or the other
    # way round. That would lose properties, and not merely garble a name.
    return max(encodings, key=lambda encoding: _count_sound_values(content.decode(encoding)))


def _count_sound_values(text: str) -> int:
    return sum(after.isascii() and after not in "]" for after in _VALUE_AND_NEXT.findall(text))
