"""Studies for the review page, and a reader who uses it through keys and clicks."""

import csv
import io
import json
from contextlib import contextmanager

from midslice.prediction.study import StudyPicks
from midslice.review.cards import write_card
from midslice.review.page import write_page
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import read_studies
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.browser import open_page

SURE = [
    Pick("L3/L4", "selected", 1, confidence=0.9),
    Pick("L4/L5", "selected", 4, confidence=0.9),
    Pick("L5/S1", "selected", 7, confidence=0.9),
]


def picked(study, picks=SURE, **fields):
    axial = choose_axial(study)
    return StudyPicks(study, axial, choose_sagittal(study, axial), picks=picks, **fields)


def page_for(root, out, picks=SURE, heading=""):
    results = (picked(study, picks) for study in read_studies(root, Reading()))
    return write_page([write_card(result, out, root=root) for result in results], out, heading)


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


@contextmanager
def reading(path, browser=None, name="Ann", **options):
    """A reader who has begun on the page at `path`, in a new profile of Chromium."""
    with open_page(path, browser, **({"width": 1366, "height": 768} | options)) as page:
        yield Reader(page).begin(name)


class Reader:
    """Each step waits until the study's images are shown, as a person would."""

    def __init__(self, page):
        self.page = page

    def wait(self, condition="document.querySelector('#viewer[aria-busy=false], dialog[open]')"):
        self.page.wait_for_function(f"() => {condition}")
        return self

    def wait_for(self, selector, text):
        node = f"document.querySelector({json.dumps(selector)})"
        return self.wait(f"{node}?.innerText.includes({json.dumps(text)})").wait()

    def visit(self, path):
        self.page.goto(path.resolve().as_uri())
        return self.wait()

    def reload(self):
        self.page.reload()
        return self.wait()

    def begin(self, name, blinded=False):
        self.page.fill("#start-reader", name)
        if blinded:
            self.page.click("#start-blinded")
        return self.press("Enter")

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)
            self.wait()
        return self

    def click(self, selector):
        self.page.click(selector)
        return self.wait()

    def use(self, action, value=None):
        only = "" if value is None else f'[data-value="{value}"]'
        return self.click(f"button[data-action={action}]{only}")

    def choose(self, text):
        return self.click(f'#question button[value="{text}"]')

    def show(self, name):
        return self.click(f"#list .row:nth-child({self.listed.index(name) + 1})")

    def draw_sample(self, size, seed, blinded=False):
        self.use("chooseAudit")
        if blinded != self.page.evaluate("document.getElementById('audit-blinded').checked"):
            self.page.click("#audit-blinded")
        self.page.fill("#audit-size", str(size))
        self.page.fill("#audit-seed", str(seed))
        return self.press("Enter").listed

    def open(self, table, expecting="Opened"):
        self.page.set_input_files("#table", table)
        return self.wait_for("body", expecting)

    def settle(self, first, second):
        self.use("settle")
        self.page.set_input_files("#settle-first", first)
        self.page.set_input_files("#settle-second", second)
        return self.click("#settle .primary").wait_for("#reader", "settling")

    def text(self, selector):
        return self.page.inner_text(selector)

    def texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.page.evaluate(f"[...{nodes}].map((node) => node.textContent)")

    @property
    def listed(self):
        return self.texts("#list .row b")

    @property
    def slice(self):
        """The number of the axial slice that is shown, from 1."""
        return int(self.text("#axial .caption b").split()[1])

    def download(self, choice=None):
        """The saved table's name, and where it is. `choice` answers the question before saving."""

        def save():
            self.click("#save")
            if choice:
                self.choose(choice)

        if hasattr(self.page, "downloaded_by"):
            return self.page.downloaded_by(save)
        with self.page.expect_download() as started:
            save()
        return started.value.suggested_filename, started.value.path()

    def saved(self, choice=None):
        """Each label as its study, level and file's number, which counts slices from 1."""
        if self.text("#save") == "Save labels":
            assert "nothing to save" in self.click("#save").text("#message")
            return []
        rows = read_rows(self.download(choice)[1])
        last = lambda cell: cell.removesuffix(".dcm").rpartition("/")[2].lstrip("0")  # noqa: E731
        return [f"{row['study']} {row['level']} {last(row['slice'])}" for row in rows]
