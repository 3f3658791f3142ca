"""The browser's storage, when it is late, full, or left by an earlier run."""

from dataclasses import replace

import pytest

from tests.support.dicom_files import write_study
from tests.support.review import SURE, Reader, page_for, reading

pytestmark = pytest.mark.slow


def test_storage_is_left_alone_until_the_browser_has_finished_navigating(reader):
    page = reader.press("Enter").page
    page.add_init_script("""
        indexedDB.databases = () => new Promise((resolve) => (window.finish = resolve));
        for (const name of ["localStorage", "sessionStorage"]) {
            const { get } = Object.getOwnPropertyDescriptor(window, name);
            Object.defineProperty(window, name, {
                get: () => ((window.opened = true), get.call(window)),
            });
        }
    """)
    page.reload()
    page.keyboard.type("\njs")
    assert not page.evaluate("window.opened")
    page.evaluate("finish()")
    assert reader.wait().saved() == ["sure L3/L4 2"]
    assert page.evaluate("window.opened")


def test_a_browser_that_cannot_store_work_says_so(browser, page):
    with browser.new_context(offline=True) as context:
        context.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
        reader = Reader(context.new_page()).visit(page).begin("Ann").press("Enter Enter u")
        assert "cannot store your work" in reader.text("#notices")
        assert reader.saved() == ["transitional L3/L4 2"]


def test_labels_outlive_new_picks_and_are_never_laid_over_other_images(browser, tmp_path):
    scans = tmp_path / "scans"
    write_study(scans / "a")
    with reading(page_for(scans, tmp_path), browser) as reader:
        reader.press("[ Enter")
        higher = zip(SURE, ["L2/L3", "L3/L4", "L4/L5"], strict=True)
        page_for(scans, tmp_path, [replace(pick, level=level) for pick, level in higher])
        labels = ["a L2/L3 2", "a L3/L4 5", "a L4/L5 8"]
        assert reader.reload().press("Shift+A").saved() == labels
        write_study(scans / "a", study="another patient")
        page_for(scans, tmp_path)
        assert reader.reload().saved() == []
