"""Audits, blinded reading, other people's tables, and settling two."""

from collections import Counter

import pytest

from midslice.review.page import write_page
from tests.support.review import read_rows, reading

pytestmark = pytest.mark.slow


@pytest.fixture
def table(tmp_path):
    def write(reader, *labels):
        rows = [label.split() for label in labels]
        cell = lambda study, n: n if n == "none" else f"{study}/T2/00{n}.dcm"  # noqa: E731
        lines = [f"{study},{level},{cell(study, n)},{reader}" for study, level, n in rows]
        (tmp_path / f"{reader}.csv").write_text("\n".join(["study,level,slice,reader", *lines]))
        return tmp_path / f"{reader}.csv"

    return write


def test_an_audit_saves_its_own_sample_alone_and_warns_of_gaps(reader):
    sample = reader.draw_sample(2, seed=3)
    assert reader.draw_sample(4, seed=3)[:2] == sample
    assert reader.draw_sample(4, seed=4)[:2] != sample
    for name in reader.draw_sample(5, seed=3):
        reader.show(name).press("n")
    assert reader.draw_sample(2, seed=3) == sample
    assert "L4/L5, L5/S1" in reader.reload().press("s").text("#question")
    labels = reader.press("Escape").saved("Save anyway")
    assert labels == [f"{name} L3/L4 none" for name in sorted(sample)]


def test_the_enter_just_after_the_audit_dialog_accepts(reader):
    reader.page.focus("[data-action=chooseAudit]")
    reader.press("Enter").wait("picturesOf(randomSample(1, 1)[0]).status === 'ready'")
    reader.page.keyboard.type("\n\n")
    assert reader.text("#save") == "Save 1 label"


def test_every_study_is_as_likely_to_be_drawn_but_for_those_trained_on(browser, cards, folder):
    marked = [card.model_copy(update={"in_training": card.cell == "sure"}) for card in cards]
    with reading(write_page(marked, folder, ""), browser) as reader:
        draws = reader.page.evaluate(
            "Array.from({length: 5000}, (_, seed) => randomSample(2, seed))"
            ".flat().map((study) => study.name)"
        )
    names = {card.cell for card in cards} - {"sure", "broken"}
    assert Counter(draws) == pytest.approx(dict.fromkeys(names, 2000), abs=140)


def test_a_blinded_reader_sees_the_same_whatever_was_picked(reader):
    reader.press("Shift+A").use("chooseReader").begin("Ann", blinded=True)
    assert reader.listed == sorted(reader.listed)
    assert reader.saved() == []
    views = set()
    for name in ("close", "declined", "short", "strange", "sure", "transitional"):
        reader.show(name).press("c o Shift+A")
        parts = ["#notices", "#levels", "#axial .caption", "#remarks", "footer"]
        views.add((*map(reader.page.inner_html, parts), *reader.texts("#sagittal g")))
    assert set(reader.texts(".row span")) == {"To label", "No slices to show"}
    assert len(views) == 1
    assert reader.press("ArrowRight 3").saved() == [
        f"transitional L3/L4 {reader.press('ArrowUp').slice}"
    ]
    assert "-Ann-blinded-" in reader.download()[0]


def test_an_audit_is_blinded_unless_the_reader_says_otherwise(reader):
    reader.use("chooseAudit").press("Enter")
    assert reader.text("#reader") == "Ann, blinded"
    assert set(reader.texts(".badge")) == {"", "To label"}
    reader.use("chooseAudit").click("#audit-leave")
    assert reader.text("#reader") == "Ann"


def test_two_tables_are_settled_into_one(reader, table):
    bo = table("Bo", "sure L3/L4 2", "sure L4/L5 5", "sure L5/S1 none", "close L4/L5 4")
    cy = table("Cy", "sure L3/L4 2", "sure L4/L5 6", "sure L5/S1 8", "close L4/L5 4")
    assert reader.settle(bo, cy).listed == ["sure", "close"]
    assert reader.texts(".badge")[2:] == ["✓ Agreed", "Readers differ", "Readers differ"]
    assert reader.texts(".card .thumbnail")[3:] == ["5 Bo", "6 Cy", "Bo: not scanned", "8 Cy"]
    assert reader.texts("#sagittal text") == ["L3/L4", "Bo", "Cy"]
    assert reader.saved("Save anyway") == ["close L4/L5 4", "sure L3/L4 2"]
    reader.click('.thumbnail[data-value="3,5"]').press("Enter").reload().press("n")
    assert reader.saved() == ["close L4/L5 4", "sure L3/L4 2", "sure L4/L5 6", "sure L5/S1 none"]
    name, settled = reader.use("takeReader", 1).download()
    assert name.startswith("settled-Ann-")
    assert read_rows(settled) == [row | {"reader": "Ann"} for row in sorted(read_rows(cy), key=str)]


def test_a_table_never_mixes_with_other_work_unasked(reader, table):
    reader.press("Enter").open(table("Bo", "sure L4/L5 6"), "Whose labels").choose("Go on as Bo")
    assert reader.saved() == ["sure L4/L5 6"]
    ann = table("Ann", "sure L3/L4 1", "sure L5/S1 9")
    reader.open(ann, "Whose labels").choose("Go on as Ann").choose("Keep those in the browser")
    assert reader.saved() == ["sure L3/L4 2", "sure L5/S1 9"]
    reader.open(ann, "Which labels").choose("Take the table's")
    assert reader.saved() == ["sure L3/L4 1", "sure L5/S1 9"]
    assert reader.press("u u").saved() == ["sure L3/L4 2"]


def test_tables_of_the_release_and_of_spreadsheets_open(reader, tmp_path):
    tables = [
        "\ufeffstudy,level,slice\nsure,L3/L4,none\nsure,L4/L5,sure/T2/006.dcm\n",
        'Labels;;\r\n\r\n Level ;Study;SLICE\r\nl3-4;SURE;Not scanned\r\n;;\r\nL4/5;"sure";'
        "sure/T2/006.dcm\r\nL5/S1;sure;NA",
    ]
    for text in tables:
        (tmp_path / "labels.csv").write_text(text, newline="")
        assert reader.open(tmp_path / "labels.csv").saved() == ["sure L3/L4 none", "sure L4/L5 6"]
        reader.press("u")


def test_what_does_not_fit_is_named(reader, table, tmp_path):
    (tmp_path / "other.csv").write_text("file,label\na.png,1\n")
    reader.open(tmp_path / "other.csv", "other.csv: No header row names").choose("Close")
    odd = table("Ann", "sure L3/L4 2", "sure L4/L5 0", "gone L3/L4 2", "sure C5/C6 2")
    assert reader.open(odd, "3 labels cannot be placed").texts("#question li") == [
        "Ann.csv. Line 3: sure/T2/000.dcm is not one of the files that this page shows.",
        "Ann.csv. Line 5: C5/C6 is not a lumbar disc.",
        "Ann.csv. Line 4: the study gone has no slices on this page.",
    ]
    assert reader.choose("Open the rest").saved() == ["sure L3/L4 2"]
