"""What a Python file says, apart from its comments and its layout."""

import ast
import glob
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_FILE_NAME = re.compile(r"[^\0\n]{1,255}\.\w{1,12}")


def meaning(path: Path) -> str | None:
    """Its syntax tree without docstrings, as text that no version of Python changes."""
    tree = _parsed(path)
    try:
        return None if tree is None else repr(_plain(tree))
    except (RecursionError, ValueError):  # an endless chain of operators, or a huge number
        return None


def imported_names(path: Path) -> set[str]:
    """The top-level modules that its import statements name."""
    names: list[str] = []
    for node in _nodes(path):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def named_files(path: Path, suffixes: str | tuple[str, ...] = "") -> Iterator[Path]:
    """Those that its strings name, beside it or in the current folder.

    With `suffixes` there are few such strings, so it also looks one folder down.
    """
    nodes = _nodes(path)
    pieces = {piece for node in nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
    for pattern in {_pattern(node) for node in nodes if node not in pieces}:
        if pattern.endswith(suffixes) and _FILE_NAME.fullmatch(pattern):
            folders = [Path(glob.escape(str(one))) for one in (path.parent, Path.cwd())]
            for below in ("", "*") if suffixes else [""]:
                wanted = [str(folder / below / pattern) for folder in folders]
                if found := [name for one in wanted for name in glob.glob(one)]:  # noqa: PTH207
                    yield from map(Path, found)
                    break


def _pattern(node: ast.AST) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_pattern(piece) or "*" for piece in node.values)
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return glob.escape(node.value) if is_text else ""  # type: ignore[attr-defined]


def _nodes(path: Path) -> list[ast.AST]:
    tree = _parsed(path)
    return list(ast.walk(tree)) if tree else []


def _parsed(path: Path) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # importing it has given them
            return ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError, RecursionError):
        return None


def _plain(node: Any) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):  # later Pythons add fields, which older code leaves empty
        fields = [(name, one) for name, one in ast.iter_fields(node) if one not in (None, [])]
        return type(node).__name__, *((name, _plain(one)) for name, one in sorted(fields))
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
