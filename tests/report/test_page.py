"""The page itself, with the whole grid of Natalia and colleagues (2022)."""

import pytest

from midslice.settings.file import PRESETS, read_settings
from tests.support.browser import chromium, open_page
from tests.support.printing import missing_from_print, printed_text
from tests.support.reports import Written, made_up_contents, made_up_results, slice_set

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    settings = read_settings(PRESETS / "slices-paper.yaml")
    evaluation = settings.evaluation.model_copy(update={"repeats": 2})
    settings = settings.model_copy(update={"evaluation": evaluation})
    images = slice_set(tmp_path_factory.mktemp("report"))
    results = made_up_results(images, settings, strategies=["model", "geometry"])
    return Written(made_up_contents(images, settings, results))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_both_protocols_have_tables_6_to_17(grid):
    for protocol in ("patient", "paper"):
        rows = [len(grid.tables[f"{protocol}-table-{number:02}"]) for number in range(6, 18)]
        assert rows == [11] * 9 + [3, 3, 11]
    assert len(grid.tables["methods"]) == 1770
    (failed,) = grid.tables["failed"]
    assert (failed["Method"], failed["Cause"]) == ("vgg19 fa qd", "why")


@pytest.mark.parametrize(("protocol", "merit"), [("patient", 0), ("paper", 1)])
def test_only_the_paper_protocol_chooses_by_test_score_and_shows_the_published_value(
    grid, protocol, merit
):
    rivals = {
        row.learner: (repeats.validation, repeats.mean("accuracy"))
        for row, repeats in grid.contents.boards[protocol].ranked.items()
        if row[2:4] == ("densenet201", "pca") and row.learner not in ("sgdm", "rmsp", "adam")
    }
    best = max(rivals, key=lambda learner: rivals[learner][merit])
    row = grid.tables[f"{protocol}-table-07"][1]
    assert (row["pca learner"], float(row["pca"])) == (best, pytest.approx(rivals[best][1], 1e-5))
    assert row.get("pca published") == ("0.96" if protocol == "paper" else None)


def test_the_leaderboard_sorts_filters_and_still_prints_every_row_and_column(grid, browser):
    rows = grid.tables["methods"]
    with open_page(grid.page, browser) as page:
        box = page.locator("#table-methods")

        def shown():
            names = box.locator("tbody tr:not(.filtered) td:first-child")
            return names.evaluate_all("cells => cells.map(cell => cell.textContent)")

        gaps = {row["Method"]: row["Difference (points)"] for row in rows}
        for descending in (False, True):
            box.locator("th", has_text="Difference").click()
            *order, winner = (gaps[name] for name in shown())
            assert (order, winner) == (sorted(order, key=float, reverse=descending), "")
        box.locator("input").fill("FGSVM resnet18")
        assert sorted(shown()) == sorted(
            row["Method"]
            for row in rows
            if (row["Network"], row["Learner"]) == ("resnet18", "fgsvm")
        )
        assert box.locator("output").inner_text() == "7 of 1,770 rows"
        assert box.locator("tbody tr:visible").count() == 7

        text = printed_text(page)
    assert missing_from_print(text, grid.report) == []
    # The headings stand again on each of the leaderboard's sheets.
    assert text.count("MethodNetworkFeaturesetLearner") > 20


def test_a_mailed_copy_saves_its_files_and_keeps_row_names_in_view_on_a_phone(
    grid, browser, tmp_path
):
    copy = tmp_path / "mailed.html"
    copy.write_bytes(grid.files["report.html"])
    with open_page(copy, browser, width=380) as page:
        for link, folder in (("#table-levels a", "tables"), ("#figure-strategies a", "figures")):
            with page.expect_download() as saved:
                page.click(link)
            name = f"{folder}/{saved.value.suggested_filename}"
            assert saved.value.path().read_bytes() == grid.files[name]

        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.locator("#table-trials table").is_hidden()
        page.click("#table-trials .fold")
        assert page.locator("#table-trials table").is_visible()
        cells = page.locator("#table-levels tbody tr:first-child td")
        before = [cells.nth(n).bounding_box()["x"] for n in range(3)]
        page.locator("#table-levels .scroll").evaluate("box => box.scrollLeft = 300")
        after = [cells.nth(n).bounding_box()["x"] for n in range(3)]
        assert after == pytest.approx([*before[:2], before[2] - 300], abs=1)
