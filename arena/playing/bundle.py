"""The agents' files, as they are sent to the nodes of a cluster.

Ray's own `working_dir` holds one folder of at most 512 MB, and only `ray.init` can upload it. These
files may lie anywhere and have 1 GB, and the caller may have connected to Ray already.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self

from ...agents.nets.loading import NET_FILE
from ...agents.processes.piped import own_import_path
from ...agents.spec_rewriting import with_paths
from .building import Packed

MAX_BYTES = 2**30


@dataclass(frozen=True)
class Bundle:
    """All paths are absolute, on the caller's machine. On a node, `root` stands in for its "/"."""

    version: str
    home: str
    directory: str
    import_path: list[str]
    files: dict[str, bytes]

    @classmethod
    def of(cls, names: Iterable[str], directory: Path) -> Self:
        """The files that the agents read, and the Python files beside those, for late imports."""
        paths = {path for name in names if (path := directory / name).is_file()}
        folders = {path.parent for path in paths if path.suffix == ".py"}
        paths |= {path for folder in folders for path in folder.glob("*.py") if path.is_file()}
        # Programs are not sent, as they may need libraries that are not.
        paths = {path for path in paths if path.suffix or not os.access(path, os.X_OK)}
        if sum(path.stat().st_size for path in paths) > MAX_BYTES:
            raise ValueError("the agents' files are over the limit of 1 GB for a cluster")
        files = {str(path): path.read_bytes() for path in paths}
        version = metadata.version("jigo")
        return cls(version, str(Path.home()), str(directory), own_import_path(), files)

    def unpack(self, root: str) -> None:
        Path(root + self.directory).mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            Path(root + name).parent.mkdir(parents=True, exist_ok=True)
            Path(root + name).write_bytes(content)

    def relocated(self, packed: Packed, root: str) -> Packed:
        """A spec then names the copies under `root`, in place of the files that were sent."""

        def moved(text: str) -> str:
            # A relative path stays as it is, since the referee starts in the copy of `directory`.
            path = os.path.normpath(self.home + text[1:] if text.startswith("~/") else text)
            is_sent = path in self.files or f"{path}/{NET_FILE}" in self.files
            return root + path if is_sent else text

        return with_paths(packed, moved) if isinstance(packed, str) else packed
