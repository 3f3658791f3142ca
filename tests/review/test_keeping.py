"""That work lasts, and stays its own reader's, in Chromium and in Firefox."""

import gzip
import shutil
from pathlib import Path

import pytest

from midslice.commands.predict import predict
from tests.support.dicom_files import write_study
from tests.support.firefox import firefox
from tests.support.review import Reader, read_rows

pytestmark = pytest.mark.slow

# As midslice 0.1.0 wrote it for the studies a and b of `write_study`, picked on slices 2, 5 and 8.
RELEASED = Path(__file__).with_name("released-0.1.0.html.gz")
ACCEPTED = ["sure L3/L4 2", "sure L4/L5 5", "sure L5/S1 8"]


@pytest.fixture(scope="module")
def started_firefox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as started:
        yield started


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """Opens a page in a new tab of one profile."""
    if request.param == "firefox":
        profile = request.getfixturevalue("started_firefox")
        yield lambda: Reader(profile.new_page())
    else:
        size = {"width": 1366, "height": 768}
        with request.getfixturevalue("browser").new_context(offline=True, viewport=size) as profile:
            yield lambda: Reader(profile.new_page())


@pytest.fixture
def copy(page, tmp_path):
    """Gives the page in a folder that no browser has seen."""
    return lambda name="picks": shutil.copytree(page.parent, tmp_path / name) / page.name


def test_work_place_undo_and_redo_survive_a_reload(tab, copy):
    ann = tab().visit(copy()).begin("Ann").show("sure").press("Enter ArrowRight Enter").reload()
    labels = ["sure L3/L4 2", "sure L4/L5 6", "sure L5/S1 8"]
    assert ann.press("Enter").saved() == labels
    assert ann.press("Backspace").reload().saved() == []
    assert ann.use("undo").saved() == labels
    assert ann.press("u u").reload().use("redo").saved() == labels[:2]


def test_a_saved_table_opens_in_a_copy_that_shares_nothing_else(tab, copy):
    ann = tab().visit(copy()).begin("Ann").show("short").press("[ Shift+A n")
    name, table = ann.download()
    assert name.startswith("labels-Ann-20")
    assert list(read_rows(table)[0].items()) == [
        *[("study", "short"), ("level", "L2/L3"), ("slice", "none"), ("reader", "Ann")]
    ]
    before = ann.saved()
    again = tab().visit(copy("elsewhere")).begin("Ann")
    assert again.saved() == []
    assert again.open(table).show("sure").press("Shift+A").saved() == before + ACCEPTED
    assert again.show("short").texts(".badge")[2:4] == ["✓ Accepted"] * 2
    assert ann.reload().saved() == before


def test_tabs_share_a_readers_work_but_not_another_readers_nor_an_audit(tab, copy):
    page = copy()
    first = tab().visit(page).begin("Ann").show("sure")
    second = tab().visit(page).click("#start-readings button").show("sure")
    first.press("Enter")
    second.wait_for("#save", "1 label").press("ArrowDown Enter")
    assert first.wait_for("#save", "2 labels").press("ArrowDown Enter").saved() == ACCEPTED

    bo = tab().visit(page).begin("Bo").show("sure")
    assert bo.press("ArrowRight Enter").saved() == ["sure L3/L4 3"]
    assert len(second.draw_sample(2, seed=1)) == 2
    assert len(second.reload().listed) == 2
    assert len(first.reload().listed) == 7
    assert first.saved() == ACCEPTED


def test_work_of_the_released_page_opens_after_a_new_run(tab, tmp_path):
    for name in ("a", "b"):
        write_study(tmp_path / "scans" / name)
    out = tmp_path / "picks"
    (out / ".progress").mkdir(parents=True)
    (out / ".progress/run.json").write_text("{}")
    (out / "review.html").write_bytes(gzip.decompress(RELEASED.read_bytes()))
    old = tab()
    old.page.goto((out / "review.html").as_uri())
    old.wait("!document.body.inert")
    for key in ["Enter", "ArrowRight", "Enter", "n", "x", "ArrowRight"]:
        old.page.keyboard.press(key)

    for review in (False, True):
        predict(
            tmp_path / "scans", out, method="geometry", overwrite=True, review=review, workers=1
        )
    page = out / "review.html"
    ann = old.visit(page).begin("Ann")
    assert ann.saved() == ["a L3/L4 2", "a L4/L5 6", "a L5/S1 none", "b L4/L5 6"]
    assert ann.show("b").texts(".badge")[2:4] == ["No label", "✓ Labelled"]
    assert tab().visit(page).begin("Bo").saved() == []
