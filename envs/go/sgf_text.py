"""From the bytes of an SGF file, as people really save them, to the main line of each game.

Games are told apart here, a few megabytes at a time. sgfmill then parses one main line.
"""

import codecs
import contextlib
import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

from sgfmill import sgf_grammar

from ..support.files import detect_text

MAX_BYTES = 4 * 2**20  # of one game, with each character as a byte
MAX_NODES = 20_000  # in a main line, however they are nested
MAX_VALUES = 250_000  # in a main line
_LOOKED_PAST = 2**16  # characters after a game, for signs that it ended too soon

Node = dict[str, list[bytes]]  # values are UTF-8, with their escapes

_OPEN_VALUE = r"\[[^\\\]]*(?:\\.[^\\\]]*)*"
_VALUE = re.compile(rf"{_OPEN_VALUE}\]?", re.DOTALL)
# The count is bounded because the matcher keeps a note of each repetition.
_TOWARDS_PARENTHESIS = re.compile(rf"(?:[^()\[]+|{_OPEN_VALUE}\]?){{0,1000}}", re.DOTALL)
_START = re.compile(r"\(\s*(?:;|[A-Z]{2}\[)")  # the Nihon Ki-in leaves out the first semicolon
_ROOT = re.compile(r"\(\s*;\s*(?:[A-Z]{1,9}\[[^\]]{0,200}\]\s*){0,30}?(?:GM|FF|SZ)\[")
_MOVE = re.compile(r";\s*[BW]\[")
_DECLARED = re.compile(rb"CA\s*\[([\w -]{1,30})\]")
# Windows programs name the standard, and write their own extension of it.
_EXTENSIONS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
# In some encodings a character may end with the byte of a bracket or a backslash. Read in the
# wrong one, a value then runs on into the next property, or else ends too soon.
_RUNS_ON = re.compile(r"[^\0-\x7f](?:\\])?[\s;()]*(?:[A-Z]{1,2}\[|[A-Z][A-Za-z]+\[[^\\\]\[]*])")
_GOES_ON = re.compile(rf"[^\[\]]*]|(?:(?!{_START.pattern}).)*?{_MOVE.pattern}", re.DOTALL)
_UNCLOSED = "the record has no closing parenthesis, so it may have been cut short"


@dataclass(frozen=True)
class MainLine:
    """One game's nodes, following the first variation, as text without parentheses."""

    text: str
    warnings: tuple[str, ...] = ()
    fault: str = ""  # why the game cannot be read, though those after it can
    advice: str = ""  # for the end of a message that the record is broken

    def nodes(self) -> list[Node]:
        if self.fault:
            raise ValueError(self.fault + self.advice)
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
            fault = f"the record is broken at or after move {moves}: {error}"
            raise ValueError(fault + self.advice) from None
        return nodes


def as_text(value: bytes) -> str:
    text: bytes = value if value.isalnum() else sgf_grammar.simpletext_value(value)
    return text.decode(errors="replace").strip()


def main_lines(file: IO[bytes], name: str) -> Iterator[MainLine]:
    """At least one line, or else a `ValueError` that begins with `name`."""
    blocks, text, at = _decoded_blocks(file, name), "", 0
    has_games = is_lost = False  # lost: somewhere inside a game that was given up
    encoding = "ascii"
    while True:
        while len(text) - at <= 2 * MAX_BYTES and (block := next(blocks, None)) is not None:
            text, at, encoding = text[at:] + block[0], 0, block[1]
        start = (_ROOT if is_lost else _START).search(text, at, at + MAX_BYTES)
        if start is not None:
            line, at = _scan_game(text, start.start())
            line = line if line.fault else _checked(line, text, start.start(), at, encoding)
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


def _checked(line: MainLine, text: str, start: int, end: int, encoding: str) -> MainLine:
    """With a fault, if the game between those places would be read without some of its moves."""
    game = text[start:end]
    if not encoding.startswith(("utf", "ascii")) or "\ufffd" in game:
        advice = f". It was read as {encoding}: save the file as UTF-8, or name its encoding in CA"
        line = replace(line, advice=advice)
        if found := _RUNS_ON.search(game):
            return replace(line, fault=f"a value runs on into {reprlib.repr(found[0])}")
    if "]" in _VALUE.sub("", game) or _GOES_ON.match(text, end, end + _LOOKED_PAST):
        return replace(line, fault="the record is broken by a stray ) or an unescaped ]")
    return line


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


def _decoded_blocks(file: IO[bytes], name: str) -> Iterator[tuple[str, str]]:
    """Each with its encoding, which the first block that is more than plain ASCII settles."""
    decoder, encoding = None, "ascii"
    while block := file.read(MAX_BYTES):
        if decoder is None and (b"\0" in block[:4] or not block.isascii()):
            end = len(block)
            if end == MAX_BYTES:  # step back until no character can be cut in two
                end = next((at for at in range(end, 3, -4) if block[at - 4 : at].isascii()), end)
            encoding = _encoding(block[:end], name)
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        yield decoder.decode(block) if decoder else block.decode(), encoding


def _encoding(content: bytes, name: str) -> str:
    detected = detect_text(content, name).encoding
    # Editors save as UTF-8 and leave the old CA, and servers write a CA that is not true.
    if detected != "utf_8" and (declared := _DECLARED.search(content)):
        with contextlib.suppress(LookupError, ValueError):
            encoding = codecs.lookup(declared[1].decode()).name
            content.decode(encoding := _EXTENSIONS.get(encoding, encoding))
            return encoding
    return detected
