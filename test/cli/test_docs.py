"""The manual's commands run as written, and its links lead somewhere."""
import os
import re
from pathlib import Path

import pytest

from support import BUILD, EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands(page):
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S)
    return re.findall(r"^\$ (.*)", "".join(blocks), re.M)


@pytest.mark.modern_ghc
@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_commands_run(page):
    Path("examples").symlink_to(EXAMPLES)
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    for command in commands(page):
        status = 1 if command.endswith("# fails") else 0
        run("bash", "-o", "pipefail", "-c", command, status=status, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert [link for link in re.findall(r"\]\(([^)#]+)", page.read_text()) if not (page.parent / link).exists()] == []
