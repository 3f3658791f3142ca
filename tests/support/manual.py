"""The manual's pages and their examples."""

import re
import textwrap

from tests.support.generated import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    found = FENCED.findall((ROOT / page).read_text())
    return [textwrap.dedent(text) for given, text in found if given == language]


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())
