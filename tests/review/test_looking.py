"""What the page shows, and that none of the ways of looking makes a label."""

import io

import numpy as np
import pytest
from PIL import Image

from midslice.review.page import write_page
from tests.support.dicom_files import write_study
from tests.support.review import page_for, reading

pytestmark = pytest.mark.slow


def seen(reader, selector="#axial canvas"):
    shot = reader.page.locator(selector).screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("L"), float)


def bar_shown(grey):
    """Which slice's T2 this is, from 1."""
    bright = grey > 200
    return round(12 * bright[:, grey.shape[1] // 3].sum() / bright.sum(axis=1).max())


def middle_of(reader, selector):
    box = reader.page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_doubt_of_the_level_comes_first_and_each_pick_shows_its_doubt(reader):
    order = ["transitional", "close", "strange", "declined", "broken", "short", "sure"]
    assert reader.listed == order
    assert reader.show("transitional").texts(".badge") == ["", "", *["Level in doubt"] * 3]
    assert reader.show("close").texts(".badge")[2:] == ["Selected", "Slice in doubt", "Selected"]
    assert "A close call." in reader.press("ArrowDown").text("#remarks")
    assert reader.press("c").slice == 3
    assert reader.show("broken").press("a ArrowLeft").text("#notices") == "No axial series."
    assert reader.saved() == []


def test_the_large_view_scrolls_through_the_stack_in_either_weighting(reader):
    assert min(seen(reader).shape) > 500
    assert bar_shown(seen(reader)) == reader.slice == 2
    reader.page.mouse.move(*middle_of(reader, "#axial .frame"))
    for number in (3, 4, 5):
        reader.page.mouse.wheel(0, 100)
        reader.wait_for("#axial .caption", f"Slice {number}")
    assert bar_shown(seen(reader)) == 5
    assert bar_shown(seen(reader.use("axialSeries", "T1")).T) == 5
    reader.page.get_by_label("Axial slice").fill("8")
    assert reader.slice == 9
    assert reader.saved() == []


def test_a_level_is_shown_between_its_neighbours(reader):
    tiles = [f'.thumbnail[data-value="3,{row}"] canvas' for row in (3, 4, 5)]
    first, second, third = (seen(reader, tile).mean() for tile in tiles)
    assert first + 10 < second < third - 10
    reader.press("ArrowRight Enter")
    assert reader.texts(".card .thumbnail")[:3] == ["2 ", "3 ", "4 Other slab"]


def test_zoom_pan_brightness_and_contrast(reader):
    def height():
        return (seen(reader)[:, 200] > 200).sum()

    plain, mouse = seen(reader.press("ArrowRight ArrowRight")), reader.page.mouse
    before = height()
    reader.use("zoomOut", "axial")
    assert height() == pytest.approx(0.8 * before, abs=3)
    x, y = middle_of(reader, "#axial .frame")
    top = np.argmax(seen(reader)[40:, 200] > 200)
    mouse.move(x, y), mouse.down(), mouse.move(x, y + 60), mouse.up()
    assert np.argmax(seen(reader)[40:, 200] > 200) == pytest.approx(top + 60, abs=2)
    reader.use("resetView", "axial")
    reader.page.locator("#axial").get_by_label("Brightness").fill("-1")
    assert seen(reader)[100, 200] == pytest.approx(128, abs=3)
    mouse.move(x, y), mouse.down(button="right"), mouse.move(x - 200, y - 200)
    mouse.up(button="right")
    assert seen(reader)[[100, 400], 200] == pytest.approx([191, 64], abs=3)
    assert np.array_equal(seen(reader.use("resetView", "axial")), plain)


def test_the_sagittal_image_is_linked_and_a_click_anywhere_goes_to_the_nearest_slice(reader):
    reader.press("ArrowDown")
    x, fifth = middle_of(reader, "#sagittal line.shown")
    _, sixth = middle_of(reader.press("ArrowRight"), "#sagittal line.shown")
    pane = reader.page.locator("#sagittal .frame").bounding_box()
    # The picture is 110 mm wide, and the slices are 4.4 mm apart in a slab tilted by 12.5 degrees.
    assert sixth - fifth == pytest.approx(4.3 * pane["width"] / 110, abs=0.5)
    for y, number in [(0.7 * fifth + 0.3 * sixth, 5), (sixth + 8, 6), (pane["y"] + 3, 1)]:
        reader.page.mouse.click(x, y)
        assert reader.slice == number
    assert reader.text("#sagittal .caption b") == "2 of 3"
    middle = seen(reader, "#sagittal canvas")
    assert reader.use("sagittalStep", 1).text("#sagittal .caption b") == "3 of 3"
    assert np.abs(seen(reader, "#sagittal canvas") - middle).mean() > 10
    assert reader.use("lines").page.locator("line").count() == 0
    assert reader.saved() == []


def test_discs_are_named_where_they_lie_with_the_other_numbering(reader):
    reader.show("transitional").press("ArrowDown")
    assert reader.texts(".disc text") == ["L3/L4or L2/L3", "L4/L5or L3/L4", "L5/S1or L4/L5"]
    ends = [middle_of(reader, f".disc >> nth=1 >> circle >> nth={end}") for end in (0, 1)]
    centre = middle_of(reader, "#sagittal line.shown")
    assert np.mean(ends, axis=0) == pytest.approx(centre, abs=1)
    assert "transitional" in reader.text("#notices")
    reader.use("otherNumbering")
    assert reader.texts(".disc text") == ["L2/L3", "L3/L4", "L4/L5", "L5/S1"]
    assert reader.saved() == []
    labels = ["L2/L3 2", "L3/L4 5", "L4/L5 8", "L5/S1 9"]
    assert reader.press("Shift+A").saved() == [f"transitional {label}" for label in labels]


def test_looking_at_an_accepted_study_leaves_its_labels(reader):
    accepted = reader.press("Shift+A").saved()
    reader.press("Enter").show("sure").click('.thumbnail[data-value="2,0"]')
    assert reader.slice == 1
    reader.page.mouse.click(*middle_of(reader, "#sagittal line.slice >> nth=5"))
    assert reader.slice == 6
    assert reader.press("ArrowLeft ArrowLeft ArrowUp c t l z , + k j").saved() == accepted


def test_a_message_covers_nothing(reader):
    message = reader.press("u").page.locator("#message").bounding_box()
    viewer = reader.page.locator("#viewer").bounding_box()
    assert "nothing to undo" in reader.text("#message")
    assert viewer["y"] + viewer["height"] <= message["y"]


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (768, 1024), (360, 740)])
def test_a_touch_screen_needs_no_keys(browser, page, width, height):
    with reading(page, browser, width=width, height=height, has_touch=True) as reader:
        for name in ("Studies", "sure", "Towards the foot", "Accept L3/L4", "Not scanned"):
            reader.page.get_by_role("button", name=name).first.tap()
            reader.wait()
        assert reader.saved() == ["sure L3/L4 3", "sure L4/L5 none"]
        assert reader.page.evaluate("document.documentElement.scrollWidth") == width


def test_a_swipe_scrolls_and_a_pinch_zooms(browser, page):
    with reading(page, browser, has_touch=True) as reader:
        screen = reader.page.context.new_cdp_session(reader.page)
        x, y = middle_of(reader, "#axial .frame")

        def touch(*steps):
            kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
            for kind, fingers in zip(kinds, [*steps, []], strict=True):
                points = [{"x": x, "y": y + down} for down in fingers]
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        touch([0], [30])
        before = (seen(reader.wait_for("#axial .caption", "Slice 3"))[:, 200] > 200).sum()
        touch([-100, 100], [-60, 60])
        assert (seen(reader)[:, 200] > 200).sum() == pytest.approx(0.6 * before, abs=3)
        assert reader.saved() == []


def test_long_names_are_shown_whole(browser, tmp_path):
    names = [f"{'1.2.840.113619.' * 4}{visit}{'.3596' * 8}" for visit in (1, 2)]
    for name in names:
        write_study(tmp_path / "scans" / name)
    with reading(page_for(tmp_path / "scans", tmp_path), browser) as reader:
        assert reader.listed == names
        overflows = "(nodes) => nodes.some((node) => node.scrollWidth > node.clientWidth)"
        assert not reader.page.locator("#list, .row").evaluate_all(overflows)


def test_thousands_of_studies_load_few_rows_and_pictures(browser, cards, folder):
    sure = next(card for card in cards if card.cell == "sure")
    others = (sure.model_copy(update={"cell": f"x{i:04}", "key": str(i)}) for i in range(4999))
    with reading(write_page([sure, *others], folder, ""), browser) as reader:
        assert len(reader.listed) == 100
        assert reader.use("turnList", 1).listed[0] == "x0099"
        assert reader.page.evaluate("loadedPictures.size") == 2
        assert reader.press("Shift+A").text("#count") == "1 of 5,000 studies reviewed"
        reader.page.fill("#search", "X3210")
        assert reader.listed == ["x3210"]


def test_a_page_of_no_studies_opens(browser, tmp_path):
    with reading(write_page([], tmp_path, ""), browser) as reader:
        assert reader.press("Enter ArrowDown j + u t s").text("#name") == "No studies"
