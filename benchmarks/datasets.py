"""How fast an SGF collection becomes arrays, and the memory that streaming many copies takes."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from jigo.arena.datasets import load_positions, stream_positions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE.sgf")
    parser.add_argument("--copies", type=int, default=200, help="of the file, to stream (200)")
    options = parser.parse_args()

    next(stream_positions(options.file, rows=1))  # loads the kernels
    started = time.process_time()
    data = load_positions(options.file)
    print(f"{data} in {time.process_time() - started:.2f} s; peak {peak_megabytes()} MB")
    del data

    with tempfile.NamedTemporaryFile(suffix=".sgf") as file:
        file.writelines([options.file.read_bytes()] * options.copies)
        file.flush()
        started = time.process_time()
        games = sum(len(part.games) for part in stream_positions(file.name))
    seconds = time.process_time() - started
    print(f"Streamed {games:,} games in {seconds:.0f} s; peak {peak_megabytes()} MB")


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024  # Linux counts in KB


if __name__ == "__main__":
    main()
