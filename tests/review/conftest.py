"""Seven studies of nine slices in three slabs, mostly picked on the 2nd, 5th and 8th."""

from dataclasses import replace

import numpy as np
import pytest

from midslice.discs.spine import Disc, Spine
from midslice.labels.levels import LEVELS
from midslice.prediction.study import StudyPicks
from midslice.review.cards import write_card
from midslice.review.page import write_page
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.scans.study import Study
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.browser import chromium
from tests.support.dicom_files import noise, write_study
from tests.support.review import SURE, picked, reading

DOUBT = "The lowest vertebra may be transitional."
PICKS = {
    "sure": SURE,
    "short": [Pick("L3/L4", "not_covered", candidate=0), *SURE[1:]],
    "strange": [Pick(pick.level, "unfamiliar", candidate=pick.slice) for pick in SURE],
    "close": [SURE[0], Pick("L4/L5", "uncertain", 4, 2, 0.5, "A close call.", "slice"), SURE[2]],
    "declined": [Pick(pick.level, "failed", reason="The slabs overlap.") for pick in SURE],
    "transitional": [pick.doubted("level", DOUBT) for pick in SURE],
}


def in_doubt(study):
    """By the other numbering each disc is one level higher, and the last slice is L5/S1."""
    slices = choose_axial(study).slices
    discs = [
        Disc(pair.centre, tuple(np.add(pair.centre, (0, 15, 0))), pair.normal, 0.9)
        for pair in (slices[1], slices[4], slices[7], slices[8])
    ]
    spine = Spine(
        dict(zip(LEVELS[2:], discs, strict=False)), dict(zip(LEVELS[1:], discs, strict=True)), DOUBT
    )
    other = [
        Pick(level, "uncertain", row) for level, row in zip(LEVELS[1:], (1, 4, 7, 8), strict=True)
    ]
    return replace(picked(study, PICKS[study.name]), spine=spine, other_picks=other)


# Playwright runs only once at a time, so it must have stopped before other modules start it.
@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def scans(tmp_path_factory):
    root = tmp_path_factory.mktemp("scans")
    # Slice k's T2 is dark but for its first k + 1 twelfths, so that a screenshot tells which it is.
    bars = [np.repeat(np.arange(72)[:, None] < 6 * k + 6, 72, axis=1) * 900 for k in range(9)]
    for number, name in enumerate(PICKS):
        t2, t1 = [bar + number for bar in bars], [bar.T + number for bar in bars]
        write_study(root / name, t1, t2, sagittal=noise(3, name, shape=(160, 160)))
    return root


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("review #1 [é]")


@pytest.fixture(scope="package")
def cards(scans, folder):
    results = [
        in_doubt(study) if study.name == "transitional" else picked(study, PICKS[study.name])
        for study in read_studies(scans, Reading())
    ]
    failed = [Pick(pick.level, "failed", reason="No axial series.") for pick in SURE]
    results.append(StudyPicks(Study("broken", "p", "S-0"), None, picks=failed))
    return [write_card(result, folder, root=scans) for result in results]


@pytest.fixture
def page(cards, folder):
    return write_page(cards, folder, "Picked by a test.")


@pytest.fixture
def reader(browser, page):
    """Ann, on the study whose picks are all selected."""
    with reading(page, browser) as begun:
        yield begun.show("sure")
