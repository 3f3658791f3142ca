"""From keys and clicks to the saved table."""

import shutil

import pydicom
import pytest

from midslice.labels.studies import label_studies
from midslice.review.cards import write_card
from midslice.review.page import write_page
from midslice.scans.find import read_studies
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.dicom_files import save, uid, write_study
from tests.support.review import SURE, Reader, page_for, picked, read_rows, reading

slow = pytest.mark.slow

KEYS = [
    ("sure", "ArrowRight Enter x n", ["L3/L4 3", "L5/S1 none"]),
    ("sure", "ArrowLeft ArrowLeft ArrowDown ArrowDown a", ["L5/S1 8"]),
    ("sure", "ArrowLeft 1", ["L1/L2 1"]),
    ("sure", "] [ Shift+A", ["L3/L4 2", "L4/L5 5", "L5/S1 8"]),
    ("sure", "Enter [", ["L2/L3 2"]),
    ("sure", "Enter Enter Backspace ArrowDown Enter", ["L4/L5 5"]),
    ("sure", "Enter x n u Control+z Shift+U n", ["L3/L4 2", "L4/L5 none"]),
    ("short", "Shift+A", ["L3/L4 none", "L4/L5 5", "L5/S1 8"]),
    ("short", "ArrowRight Enter", ["L3/L4 2"]),
    ("strange", "Enter", ["L3/L4 2"]),
    ("close", "ArrowDown c Enter", ["L4/L5 3"]),
    ("declined", "Shift+A", []),
]


def test_keys_make_labels(reader):
    for study, keys, labels in KEYS:
        assert reader.show(study).press(keys).saved() == [f"{study} {x}" for x in labels], keys
        reader.press("Backspace")


def read_back(reader, root):
    cohort = label_studies(root, reader.download()[1], Reading())
    assert cohort.problems == []
    return {labelled.study.name: labelled.slices for labelled in cohort.studies}


def test_training_reads_the_reviewed_studies_alone(reader, scans):
    reader.show("close").press("Enter c Enter x").show("short").press(
        "Enter ArrowRight Enter Enter"
    )
    assert read_back(reader, scans) == {
        "short": {"L3/L4": None, "L4/L5": 5, "L5/S1": 7},
        "close": {"L3/L4": 1, "L4/L5": 2},
    }


@slow
def test_a_clicked_neighbour_of_another_level_is_the_slice_accepted(reader):
    reader.click('.thumbnail[data-value="3,5"]').use("accept")
    assert reader.saved() == ["sure L4/L5 6"]


@slow
def test_a_click_on_the_sagittal_image_turns_to_that_discs_level(reader):
    for study in ("sure", "short"):
        box = reader.show(study).page.locator("#sagittal line.slice >> nth=8").bounding_box()
        reader.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        reader.use("accept")
    assert reader.saved() == ["short L5/S1 9", "sure L5/S1 9"]


@slow
def test_a_double_click_or_a_held_key_makes_one_label(reader):
    reader.page.dblclick("#accept")
    assert reader.saved() == ["sure L3/L4 2"]
    for _ in range(5):
        reader.page.keyboard.down("Enter")
    assert reader.saved() == ["sure L3/L4 2", "sure L4/L5 5"]
    reader.page.dblclick("#accept")
    assert reader.saved() == ["sure L3/L4 2", "sure L4/L5 5", "sure L5/S1 8"]
    reader.show("short").page.dblclick("#accept-all")
    assert (reader.text("#name"), len(reader.saved())) == ("short", 6)


@slow
def test_renumbering_moves_a_level_that_was_not_covered_too(reader):
    reader.show("short").use("renumber", -1).press("Shift+A")
    assert reader.saved() == ["short L2/L3 none", "short L3/L4 5", "short L4/L5 8"]
    assert reader.text("#count").startswith("0 of")
    assert reader.press("n").saved()[-1] == "short L5/S1 none"
    assert reader.text("#count").startswith("1 of")


@slow
def test_no_control_keeps_the_arrow_keys(reader):
    reader.use("level", 3).press("Escape ArrowRight")
    assert reader.slice == 6
    reader.click("#axial .window input >> nth=0").press("ArrowLeft ArrowLeft Enter")
    assert reader.saved() == ["sure L4/L5 4"]


@slow
def test_a_label_on_an_unreviewed_picks_slice_is_flagged(reader):
    reader.press("ArrowRight ArrowRight ArrowRight Enter")
    assert reader.text("#notices") == "L3/L4 and L4/L5 are on one slice."


@slow
def test_accepting_after_not_scanned_labels_the_slice_shown(reader):
    assert reader.use("notScanned").press("ArrowUp").use("accept").saved() == ["sure L3/L4 2"]
    reader.press("Enter").use("notScanned").use("accept")
    assert reader.saved()[-1] == "sure L5/S1 8"


@slow
def test_a_level_is_added_to_the_finished_study_where_it_likely_lies(browser, scans, tmp_path):
    with reading(page_for(scans, tmp_path, SURE[1:]), browser) as reader:
        reader.press("Enter Enter").page.get_by_role("button", name="Add L3/L4").click()
        assert reader.press("Enter").saved() == ["close L3/L4 2", "close L4/L5 5", "close L5/S1 8"]


@slow
@pytest.mark.parametrize("gone", ["review", "review/*/1.jpg"])
def test_nothing_is_labelled_without_its_images(browser, page, gone, tmp_path):
    copy = shutil.copytree(page.parent, tmp_path / "copy")
    for number, path in enumerate(list(copy.glob(gone))):
        path.rename(tmp_path / str(number))
    with browser.new_context(offline=True) as context:
        reader = Reader(context.new_page()).visit(copy / page.name).begin("Ann")
        assert "images are missing" in reader.text("#notices")
        assert reader.page.is_disabled("#accept")
        assert reader.press("Enter Shift+A n 3").saved() == []


@slow
def test_a_slice_that_cannot_be_shown_cannot_be_a_label(browser, tmp_path):
    t1, t2 = write_study(tmp_path / "scans" / "a")
    result = picked(next(read_studies(tmp_path / "scans", Reading())))
    for path in (t1[1], t2[1]):
        path.write_bytes(b"gone")
    card = write_card(result, tmp_path, root=tmp_path / "scans")
    with reading(write_page([card], tmp_path, ""), browser) as reader:
        assert "could not be read" in reader.text("#axial .caption")
        assert reader.press("Enter Shift+A").saved() == []
        assert reader.press("ArrowRight Enter").saved() == ["a L3/L4 3"]


@slow
def test_contradictory_labels_are_flagged_and_never_counted_or_saved(reader):
    reader.press("Shift+A").show("strange").press("Shift+A 4")
    assert "L3/L4 and L4/L5 are on one slice" in reader.text("#notices")
    assert "L3/L4 lies below L4/L5" in reader.press("ArrowLeft Enter").text("#notices")
    reader.page.fill("#search", "no such study")
    assert reader.text("#count") == "1 of 6 studies reviewed"
    assert reader.text("#save") == "Save 3 labels"
    assert reader.saved("Save the other studies") == [f"sure {p.level} {p.slice + 1}" for p in SURE]


@slow
def test_a_study_labelled_by_hand_loses_its_failed_badges(reader):
    assert reader.show("declined").texts(".badge")[2:] == ["Failed"] * 3
    reader.press("Enter Enter Enter")
    assert reader.texts(".badge")[2:] == ["✓ Labelled"] * 3
    assert reader.text(".row[aria-current=true] span") == "Reviewed"
    assert reader.text("#notices") == ""


@slow
def test_odd_names_stay_text_in_the_page_and_the_table(browser, tmp_path):
    markup = "</script><i>slanted</i>"
    names = ["<img src=x onerror=alert(1)>", "<!--<script>{{ 7*7 }}", '=HYPERLINK("x", "y"); é']
    names += ["@SUM(1)", "0007", "NA", "M\udcfcller"]
    for number, name in enumerate(names):
        write_study(tmp_path / "scans" / name, study=str(number))
    picks = [Pick(pick.level, "selected", pick.slice, reason=markup) for pick in SURE]
    page = page_for(tmp_path / "scans", tmp_path, picks, markup)
    with reading(page, browser, "=1+1, <i>") as reader:
        assert reader.text("#heading") == markup
        for name in sorted(names):
            assert reader.text("#name") == name.encode(errors="backslashreplace").decode()
            assert markup in reader.text("#notices")
            reader.press("n Shift+A Enter")
        assert reader.page.locator("img, i:not(.marks i)").count() == 0
        _, table = reader.download()
        cells = [cell for row in read_rows(table) for cell in row.values()]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)
        labels = {"L3/L4": None, "L4/L5": 4, "L5/S1": 7}
        assert read_back(reader, tmp_path / "scans") == dict.fromkeys(names, labels)
        with reading(page, browser, "=1+1, <i>") as elsewhere:
            assert read_rows(elsewhere.open(table).download()[1]) == read_rows(table)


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


@slow
@pytest.mark.parametrize("store", [numbered_backwards, multi_frame])
def test_labels_find_their_slices_however_these_are_stored(browser, store, tmp_path):
    store(write_study(tmp_path / "plain"), tmp_path / "scans")
    with reading(page_for(tmp_path / "scans", tmp_path), browser) as reader:
        _, table = reader.press("Enter n ArrowRight Enter").download()
        labels = read_back(reader.press("Backspace").open(table), tmp_path / "scans")
    assert labels == {"scans": {"L3/L4": 1, "L4/L5": None, "L5/S1": 8}}
