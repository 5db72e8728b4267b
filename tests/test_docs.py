"""The examples in the README and the docs, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from helpers import ROOT, arena

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAVED_FILE = r'^```python title="(\S+)"\n(.*?)^```'


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE), 1
        )
    ]


@pytest.fixture(autouse=True)
def examples(scratch_folder):
    """A block with a title is a file that the reader is told to save."""
    shutil.copytree(ROOT / "examples", "examples")
    for page in PAGES:
        for name, code in re.findall(SAVED_FILE, page.read_text(), re.DOTALL | re.MULTILINE):
            Path(name).write_text(code)


@pytest.mark.slow
@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_print_what_their_comments_say(code, capsys):
    exec(code, {"__name__": "example"})
    printed = capsys.readouterr().out.splitlines()
    assert printed
    for expected in re.findall(r"^\s*print\(.*\)  # (.*)$", code, re.MULTILINE):
        assert expected in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", re.findall(r"^python -m arena(?: -.*)?$", PAGES[0].read_text(), re.MULTILINE)
)
def test_readme_commands(command):
    done = arena(*shlex.split(command, comments=True)[3:], "--games", 2)
    assert done.returncode == 0, done.stderr
    assert "Standings" in done.stdout
    assert "forfeited" not in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
