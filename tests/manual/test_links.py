import re

import pytest

from tests.support.generated import ROOT
from tests.support.manual import PAGES, prose

LINK = re.compile(r'\]\(([^)\s]+)[^)]*\)|(?:src|href)="([^"]+)"|^\[[^]]+\]: (\S+)', re.MULTILINE)


def links(page):
    """Each link within the repository, as a path and an anchor."""
    for target in map("".join, LINK.findall(re.sub(r"`[^`]*`", "", prose(page)))):
        if not re.match(r"https?:|mailto:", target):
            name, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md", "data/README.md", "results/README.md"])
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    reached = {path for path, _ in links("README.md")}
    assert [page for page in PAGES[1:] if ROOT / page not in reached] == []
