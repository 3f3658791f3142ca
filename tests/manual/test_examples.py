"""Each page's `sh` blocks are run in order, and then its `python` blocks, in a folder of their own.

What is too costly to run, or needs outside data, is fenced as `shell`.
"""

import re
import shutil
import sys

import pytest
import typer.main

from midslice.cli.arguments import app
from tests.support.generated import ROOT
from tests.support.manual import PAGES, blocks
from tests.support.projects import run

# Their Python is parts of a checkout or of a Snakefile, so tests/pipeline runs these pages.
ON_PROJECTS = ("docs/extending.md", "docs/experiments.md")
RUN = [p for p in PAGES if p not in ON_PROJECTS and (blocks(p, "sh") or blocks(p, "python"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", RUN)
def test_the_examples_run(page, scans, tmp_path):
    commands, code = ("".join(blocks(page, language)) for language in ("sh", "python"))
    folder = tmp_path / "work"
    folder.mkdir()
    if "midslice phantom scans" not in commands:
        shutil.copytree(scans, folder / "scans")
    # `bash -e` goes on after a command that fails before an `&&`.
    run("bash", "-e", "-o", "pipefail", "-c", commands.replace(" && ", "\n"), cwd=folder)
    run(sys.executable, "-c", code, cwd=folder)


def test_the_first_pages_have_examples_that_are_run():
    assert {"README.md", "docs/picking.md", "docs/python.md"} <= set(RUN)


@pytest.mark.parametrize("page", PAGES)
def test_even_commands_that_are_not_run_exist_with_their_options(page):
    commands = typer.main.get_command(app).commands
    text = (ROOT / page).read_text().replace("\\\n", " ")
    lines = [*re.findall(r"`(midslice [^`]+)`", text), *blocks(page, "shell")]
    for name, rest in re.findall(r"(?:^|&& )midslice ([a-z]+)([^&#|\n]*)", "\n".join(lines), re.M):
        known = {o for p in commands[name].params for o in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= {*known, "--help"}, name + rest
