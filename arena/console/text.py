"""Users' text, made safe for a terminal."""


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out rather than obeyed."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
