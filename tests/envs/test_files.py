from pathlib import Path

import pytest

from jigo.envs.files import read_text

TOML = 'agents = ["random:name=Müller", "mcts"]\nout = "résultats"\n'


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", [TOML, "12 16 7\n", '{"a": [[0], [1]]}\n', "1\n"])
def test_text_reads_as_editors_save_it(text, encoding):
    Path("file").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(Path("file"), 1000) == text


def test_any_bytes_are_some_text():
    Path("file").write_bytes(bytes(range(255, 0, -1)))
    assert "CBA" in read_text(Path("file"), 1000)
