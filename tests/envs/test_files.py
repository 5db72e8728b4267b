from pathlib import Path

import pytest

from jigo.envs.support.files import read_utf8

TOML = 'agents = ["random:name=Müller", "mcts"]\nout = "résultats"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_reads_with_or_without_a_mark(encoding):
    Path("file").write_bytes(TOML.encode(encoding))
    assert read_utf8(Path("file"), 1000) == TOML


@pytest.mark.parametrize(
    "content", [TOML.encode("utf-16"), TOML.encode("cp1252"), "a = 1".encode("utf-16-le")]
)
def test_any_other_encoding_is_refused(content):
    Path("file").write_bytes(content)
    with pytest.raises(ValueError, match="file is not UTF-8 text: save it as UTF-8"):
        read_utf8(Path("file"), 1000)
