"""The `sh` and `python` blocks of the README and the manual's how-to pages, run as written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sites import Site

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "docs/tutorial-proteins.md", "docs/tutorial-expression.md", "docs/python.md"]

# The test has installed Rotome and started a server of its own.
DONE_ALREADY = re.compile(r"^(git clone|cd|uv sync|uv tool|pytest|rotome serve)\b.*\n", re.M)
# What follows one of these in its block depends on it, so the whole block is left out.
OUT_OF_REACH = re.compile(r"^(sudo|docker|rotome database)\b", re.M)
SHELL = 'set -euo pipefail\ncurl() { command curl -sS --fail-with-body --noproxy "*" "$@"; }\n'


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def shell_script(text):
    plain = (block.replace("uv run ", "") for block in blocks(text, "sh"))
    return "".join(DONE_ALREADY.sub("", b) for b in plain if not OUT_OF_REACH.search(b))


@pytest.fixture(scope="module")
def server(tmp_path_factory, weights_dir):
    folder = tmp_path_factory.mktemp("docs")
    with Site(folder, weights_dir=weights_dir, cache_dir=folder / "cache") as site:
        yield site


def test_only_the_listed_commands_are_left_out():
    page = (
        "```sh\nuv run rotome serve  # first\nuv run rotome models\n```\n"
        "```sh\nrotome database fetch\nrotome doctor\n```\n```text\nrotome jobs\n```\n"
    )
    assert shell_script(page) == "rotome models\n"


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page_run(server, page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    address = server.client.base_url.netloc.decode()
    text = re.sub(r"(localhost|127\.0\.0\.1):8000", address, (ROOT / page).read_text())
    shell, python = shell_script(text), "\n".join(blocks(text, "python"))
    assert shell or python
    assert "8000" not in shell + python
    env = server.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    # Commands without --url run in their own process, beside the server and on its data folder.
    for command, own in (
        (["bash", "-xc", SHELL + shell], {}),
        ([sys.executable, "-c", python], {"ROTOME_URL": server.url}),
    ):
        ran = subprocess.run(command, cwd=tmp_path, env=env | own, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-4000:]
    for job in server.client.get("/jobs").json()["items"]:
        assert server.ended(job["id"])["status"] == "succeeded", job


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))])
def test_a_page_links_only_to_files_and_headings_that_exist(page):
    text = re.sub(r"^```.*?^```$", "", (ROOT / page).read_text(), flags=re.M | re.S)
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        name, _, heading = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        if heading:
            titles = re.findall(r"^#+ (.*)$", target.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
