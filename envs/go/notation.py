"""Moves as Go players write them: A1 is the bottom left, and there is no column I."""

import re
import reprlib

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def move_name(action: int, size: int) -> str:
    if action == size * size:
        return "pass"
    row, column = divmod(action, size)
    return f"{COLUMNS[column]}{size - row}"


def parse_move(text: str, size: int) -> int:
    """The action for a name such as "E5" or "pass", in either case."""
    name = text.strip().upper()
    if name == "PASS":
        return size * size
    match = re.fullmatch(r"([A-Z])([0-9]{1,2})", name)
    if match is None or match[1] not in COLUMNS[:size] or not 1 <= int(match[2]) <= size:
        raise ValueError(f"{reprlib.repr(text)} is not a point on a {size}x{size} board")
    return (size - int(match[2])) * size + COLUMNS.index(match[1])
