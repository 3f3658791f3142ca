"""The page in a real browser. Each study has nine slices, and picks on the 2nd, 5th and 8th."""

import csv
import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from PIL import Image

from midslice.labels.studies import label_studies
from midslice.review.cards import write_card
from midslice.review.page import write_page
from midslice.scans.axial import Axial
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.scans.study import Study
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.browser import chromium, open_page, wait_until_usable
from tests.support.dicom_files import noise, save, uid, write_study

SURE = [
    Pick("L3/L4", "selected", 1, confidence=0.9),
    Pick("L4/L5", "selected", 4, confidence=0.9),
    Pick("L5/S1", "selected", 7, confidence=0.9),
]
PICKS = {
    "a-sure": SURE,
    "b-short": [Pick("L3/L4", "not_covered", candidate=0), *SURE[1:]],
    "c-strange": [Pick(pick.level, "unfamiliar", candidate=pick.slice) for pick in SURE],
    "d-close": [SURE[0], Pick("L4/L5", "uncertain", 4, 2, 0.5, "A close call."), SURE[2]],
    "e-declined": [Pick(pick.level, "failed", reason="Not one slab a disc.") for pick in SURE],
}
ODD_NAMES = [
    "<img src=x onerror=alert(1)>",
    "<!--<script>{{ 7*7 }}",
    '=HYPERLINK("x", "y"); é',
    "@SUM(1)",
    "0007",
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("review #1 [é]")


@pytest.fixture(scope="module")
def studies(folder):
    # Slice k is dark but for its first k + 1 rows, so that a screenshot tells which it is.
    bars = [np.repeat(np.arange(36)[:, None] < 3 * k + 3, 36, axis=1) * 900 for k in range(9)]
    for number, name in enumerate(PICKS):
        t2 = [bar + number for bar in bars]
        write_study(folder / "scans" / name, t2=t2, sagittal=noise(1, name, shape=(160, 160)))
    return list(read_studies(folder / "scans", Reading()))


@pytest.fixture(scope="module")
def cards(studies, folder):
    broken = Study("f-broken", "p", "S-0")
    return [
        write_card(
            study,
            choose_axial(study) if study.series else Axial([]),
            PICKS.get(study.name, []),
            folder,
            root=folder / "scans",
        )
        for study in [*studies, broken]
    ]


@pytest.fixture
def page(browser, cards, folder):
    with open_page(write_page(cards, folder, "Picked by a test."), browser) as opened:
        yield opened


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def reload(page):
    page.reload()
    wait_until_usable(page)


def show(page, name):
    page.locator(".row", has_text=name).click()


def download(page, button=None):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click() if button else press(page, "s")
    return started.value.path()


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def saved(page, button=None):
    """Each label as its study, level and file's number."""
    rows = read_rows(download(page, button))
    return [f"{r['study']} {r['level']} {r['slice'].removesuffix('.dcm')[-4:]}" for r in rows]


def draw_sample(page, size, seed):
    page.get_by_role("button", name="Audit a sample").click()
    page.get_by_role("spinbutton", name="Studies").fill(str(size))
    page.get_by_label("Seed").fill(str(seed))
    press(page, "Enter")
    return page.locator(".row b").all_inner_texts()


def test_doubtful_studies_come_first_and_nothing_is_a_label_yet(page):
    names = page.locator(".row b").all_inner_texts()
    assert names == ["d-close", "c-strange", "e-declined", "f-broken", "b-short", "a-sure"]
    press(page, "ArrowDown j j j Enter ArrowLeft")
    assert page.inner_text("#notices") == "No axial series."
    press(page, "s")
    assert "nothing to save" in page.inner_text("#toast")


def test_a_pick_is_shown_between_its_neighbours_with_its_runner_up(page):
    def slice_shown(tile):
        grey = np.asarray(Image.open(io.BytesIO(tile.screenshot())).convert("L"))
        return round(12 * (grey[:, grey.shape[1] // 3] > 200).mean()) - 1

    tiles = page.locator(".pick").nth(1).locator("figure").all()
    assert [slice_shown(tile) for tile in tiles] == [3, 4, 5, 2]
    assert "Runner-up" in tiles[3].inner_text()
    line = page.locator("svg .mark.current line")
    before = float(line.get_attribute("y1"))
    press(page, "ArrowRight")
    assert float(line.get_attribute("y1")) == pytest.approx(before + 4.4, abs=0.11)


@pytest.mark.parametrize(
    ("study", "keys", "labels"),
    [
        ("a-sure", "ArrowRight Enter x n", ["L3/L4 /003", "L5/S1 none"]),
        ("a-sure", "ArrowLeft ArrowLeft ArrowDown ArrowDown a", ["L3/L4 /001", "L5/S1 /008"]),
        ("a-sure", "1", ["L1/L2 /002"]),
        ("a-sure", "] [ Enter", ["L2/L3 /002"]),
        ("a-sure", "Enter Enter Backspace ArrowDown Enter", ["L4/L5 /005"]),
        ("a-sure", "Enter x n u Control+z ArrowLeft", ["L3/L4 /002", "L4/L5 /004"]),
        ("a-sure", "+ n", ["L2/L3 none"]),
        ("b-short", "Shift+A", ["L3/L4 none", "L4/L5 /005", "L5/S1 /008"]),
        ("c-strange", "Enter", ["L3/L4 /002"]),
        ("d-close", "ArrowDown c", ["L4/L5 /003"]),
        ("e-declined", "Enter Shift+A ArrowRight", ["L4/L5 /005"]),
    ],
)
def test_keys_make_labels(page, study, keys, labels):
    show(page, study)
    press(page, keys)
    assert saved(page) == [f"{study} {label}" for label in labels]


def read_back(page, root):
    cohort = label_studies(root, download(page), Reading())
    assert cohort.problems == []
    return {labelled.study.name: labelled.slices for labelled in cohort.studies}


def page_for(root, out, text=""):
    picks = [replace(pick, reason=text) for pick in SURE]
    cards = [
        write_card(study, choose_axial(study), picks, out, root=root)
        for study in read_studies(root, Reading())
    ]
    return write_page(cards, out, text)


def test_training_reads_the_reviewed_studies_alone(page, folder):
    press(page, "Enter c Enter x")
    show(page, "b-short")
    press(page, "Enter ArrowRight Enter Enter")
    assert read_back(page, folder / "scans") == {
        "b-short": {"L3/L4": None, "L4/L5": 5, "L5/S1": 7},
        "d-close": {"L3/L4": 1, "L4/L5": 2},
    }


def test_odd_names_stay_text_in_the_page_and_the_table(browser, tmp_path):
    markup = "</script><i>slanted</i>"
    for name in ODD_NAMES:
        write_study(tmp_path / "scans" / name)
    with open_page(page_for(tmp_path / "scans", tmp_path, markup), browser) as page:
        assert page.inner_text("#heading") == markup
        for name in sorted(ODD_NAMES):
            assert page.inner_text("#name") == name
            assert markup in page.inner_text("#notices")
            press(page, "n Shift+A")
        assert page.locator("img, i").count() == 0
        cells = [cell for row in read_rows(download(page)) for cell in row.values()]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
        labels = {"L3/L4": None, "L4/L5": 4, "L5/S1": 7}
        assert read_back(page, tmp_path / "scans") == dict.fromkeys(ODD_NAMES, labels)


def numbered_backwards(series, root):
    for number, path in enumerate(reversed([path for files in series for path in files]), start=1):
        save(pydicom.dcmread(path), root / f"{number:04}")


def multi_frame(series, root):
    def item(**values):
        dataset = pydicom.Dataset()
        dataset.update(values)
        return [dataset]

    for number, files in enumerate(series):
        frames = [pydicom.dcmread(path) for path in reversed(files)]
        whole = frames[0]
        whole.PerFrameFunctionalGroupsSequence = [
            item(
                PlanePositionSequence=item(ImagePositionPatient=f.ImagePositionPatient),
                PlaneOrientationSequence=item(ImageOrientationPatient=f.ImageOrientationPatient),
            )[0]
            for f in frames
        ]
        whole.PixelData = b"".join(frame.PixelData for frame in frames)
        whole.NumberOfFrames, whole.SOPInstanceUID = len(frames), uid(number)
        del whole.ImagePositionPatient, whole.ImageOrientationPatient
        save(whole, root / f"{number}.dcm")


@pytest.mark.parametrize("store", [numbered_backwards, multi_frame])
def test_labels_find_their_slices_however_these_are_stored(browser, store, tmp_path):
    store(write_study(tmp_path / "plain"), tmp_path / "scans")
    with open_page(page_for(tmp_path / "scans", tmp_path), browser) as page:
        press(page, "Enter n ArrowRight")
        labels = read_back(page, tmp_path / "scans")
    assert labels == {"scans": {"L3/L4": 1, "L4/L5": None, "L5/S1": 8}}


def test_a_held_key_accepts_one_pick(page):
    for _ in range(5):
        page.keyboard.down("Enter")
    assert saved(page) == ["d-close L3/L4 /002"]


def test_work_and_place_survive_a_reload(page):
    press(page, "Shift+A ArrowRight")
    reload(page)
    press(page, "ArrowRight")
    labels = saved(page)
    assert labels[0] == "c-strange L3/L4 /004"
    assert len(labels) == 4


def test_storage_is_left_alone_until_the_browser_has_finished_navigating(page):
    press(page, "Enter")
    page.add_init_script("""
        indexedDB.databases = () => new Promise((resolve) => (window.finish = resolve));
        const storage = Object.getOwnPropertyDescriptor(window, "localStorage");
        Object.defineProperty(window, "localStorage", {
            get: () => ((window.opened = true), storage.get.call(window)),
        });
    """)
    page.reload()
    press(page, "Enter j s")
    assert not page.evaluate("window.opened")
    page.evaluate("finish()")
    wait_until_usable(page)
    assert page.evaluate("window.opened")
    assert saved(page) == ["d-close L3/L4 /002"]


def test_a_browser_that_cannot_store_work_says_so(page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    reload(page)
    press(page, "Enter")
    assert "cannot store your work" in page.inner_text("#notices")
    assert saved(page) == ["d-close L3/L4 /002"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("Enter 3", "L3/L4 is labelled twice"),
        ("Enter 2", "L2/L3 lies below L3/L4"),
        ("Enter ArrowLeft ArrowLeft ArrowLeft", "L3/L4 and L4/L5 are on one slice"),
    ],
)
def test_contradictory_labels_are_flagged_and_never_saved(page, keys, message):
    press(page, f"Enter j {keys}")
    assert message in page.inner_text("#notices")
    press(page, "s")
    assert message in page.inner_text("#check")
    assert saved(page, "Save the other studies") == ["d-close L3/L4 /002"]


def test_an_audit_saves_its_own_sample_alone_and_warns_of_gaps(page):
    sample = draw_sample(page, 2, seed=3)
    assert draw_sample(page, 4, seed=3)[:2] == sample
    assert draw_sample(page, 4, seed=4)[:2] != sample
    for name in draw_sample(page, 5, seed=3):
        show(page, name)
        press(page, "n")
    assert draw_sample(page, 2, seed=3) == sample
    reload(page)
    press(page, "s")
    assert "L4/L5, L5/S1" in page.inner_text("#check")
    assert saved(page, "Save anyway") == [f"{name} L3/L4 none" for name in sorted(sample)]


def test_every_study_is_as_likely_to_be_drawn(page):
    draws = page.evaluate(
        "Array.from({length: 5000}, (_, seed) => randomSample(auditPool, 2, seed))"
        ".flat().map((study) => study.name)"
    )
    assert Counter(draws) == pytest.approx(dict.fromkeys(PICKS, 2000), abs=140)


def test_training_studies_are_never_audited(browser, cards, folder):
    marked = [card | {"in_training": card["name"] < "c"} for card in cards]
    with open_page(write_page(marked, folder, ""), browser) as page:
        assert sorted(draw_sample(page, 3, seed=1)) == ["c-strange", "d-close", "e-declined"]


def test_a_narrow_screen_needs_no_keys(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("button", name="Accept").click()
    page.locator("#slices figure").nth(5).click()
    page.get_by_label("Level").first.select_option("L2/L3")
    assert saved(page, "Save 2 labels") == ["d-close L2/L3 /002", "d-close L4/L5 /006"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_thousands_of_studies_draw_few_rows_and_can_be_searched(browser, cards, folder):
    many = [cards[0] | dict.fromkeys(["name", "cell", "key"], f"s{i:04}") for i in range(5000)]
    with open_page(write_page(many, folder, ""), browser) as page:
        page.evaluate("document.getElementById('list').scrollTop = 1e9")
        show(page, "s4999")
        assert page.locator(".row").count() < 50
        page.get_by_label("Find a study").fill("S3210")
        press(page, "Enter Enter")
        assert saved(page) == ["s3210 L3/L4 /002"]


def test_a_page_of_no_studies_opens(browser, tmp_path):
    with open_page(write_page([], tmp_path, ""), browser) as page:
        press(page, "Enter ArrowDown j + u s")
        assert page.inner_text("#name") == "No studies"
