"""What the report of an experiment on slices says."""

import re
from collections import Counter

import numpy as np
import pytest

from midslice.datasets.image_set import Exclusion
from midslice.evaluation.headline import headline, leaderboard_rows
from midslice.evaluation.outcomes import DISC_METRICS
from midslice.imaging.plane import Plane
from midslice.report.experiment.data import flow_of
from midslice.report.experiment.opening import opening
from midslice.report.misses import SliceView, around, crossing
from midslice.settings.project import Settings
from tests.support.reports import (
    Written,
    made_up_contents,
    made_up_results,
    picture_set,
    slice_set,
)

SKILLS = {"fgsvm": 0.95, "ld": 0.95, "wknn": 0.3}
SETTINGS = Settings.model_validate({"grid": {"learners": [*SKILLS]}, "evaluation": {"repeats": 8}})
LEFT_OUT = [
    Exclusion(name=name, patient=patient, step=step, reason="Why.")
    for name, patient, step in (
        ("S-a/0", "S-a", "unreadable"),
        ("S-a/1", "S-a", "unreadable"),
        ("S-b", "S-b", "unreadable"),
        ("S-c", "S-b", "unlabelled"),
        ("S-d", "S-0001", "unlabelled"),
        ("S-0002/3", "S-0002", "image"),
        ("line 9", "", "no_scans"),
    )
]


def contents_of(folder, strategies=("model", "geometry"), fixed_test=None, **metadata):
    images = slice_set(folder, **metadata)
    results = made_up_results(images, SETTINGS, SKILLS, strategies, fixed_test)
    return made_up_contents(images, SETTINGS, results)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    every = ["paper", "geometry", "finder", "model", "both"]
    return Written(contents_of(tmp_path_factory.mktemp("slices"), every, left_out=LEFT_OUT))


def test_one_figure_is_the_headline_everywhere_and_its_gap_from_the_winner_is_explained(written):
    board = written.contents.board
    exact = np.mean([np.mean([d.exact for d in r.outcomes("both")]) for r in board.choices.results])
    metrics, first = headline(board, False), written.tables["strategies"][0]

    assert [metrics["exact"], float(first["Exact slice"])] == pytest.approx([exact] * 2, abs=1e-4)
    assert f"The figure to cite is {exact:.1%} (95% interval" in written.opening
    assert f"({board.rows[board.winner].mean('exact'):.1%}) can differ from" in written.opening
    assert "lumbar spine MRI" in written.opening
    assert "Natalia and colleagues (2022)" in written.opening
    for metric in (*DISC_METRICS, "accuracy", "balanced_accuracy", "gain_over_geometry"):
        assert metrics[f"{metric}_low"] <= metrics[metric] <= metrics[f"{metric}_high"]
        assert metrics[f"{metric}_low"] < metrics[f"{metric}_high"]
    assert len(written.tables["strategies"]) == 5


def test_methods_are_judged_by_the_exact_slice(written):
    winner, equal, poor = written.tables["methods"]
    assert [row["Verdict"] for row in (winner, equal, poor)] == [
        *("winner", "no clear difference", "worse")
    ]
    gap = float(poor["Exact slice"]) - float(winner["Exact slice"])
    assert float(poor["Difference (points)"]) == pytest.approx(100 * gap, abs=1e-3)
    alone = written.contents.board.rows[written.contents.board.winner].results
    alone = np.mean([np.mean([disc.exact for disc in r.outcomes("model")]) for r in alone])
    assert float(winner["Model alone"]) == pytest.approx(alone, abs=1e-5)
    stored = list(leaderboard_rows(written.contents.board, False))[2]
    assert stored["p_against_winner"] == pytest.approx(float(poor["p"]), rel=0.01)


def test_a_model_far_below_geometry_is_called_worse(tmp_path):
    contents = contents_of(tmp_path)
    outcomes = contents.comparison.outcomes
    outcomes["model"], outcomes["geometry"] = outcomes["geometry"], outcomes["model"]
    assert "The model is worse than geometry" in " ".join(opening(contents).paragraphs)


def test_a_fixed_test_set_is_resampled_by_patient(tmp_path):
    contents = contents_of(tmp_path, fixed_test=np.arange(180) < 60)
    assert contents.board.choices.test_ratio is None
    assert "20 discs of 10 patients, on the test set" in " ".join(opening(contents).paragraphs)


def test_every_miss_is_listed_and_pictured(written):
    missed = Counter(
        (disc.study, disc.level, disc.picked + 1)
        for result in written.contents.board.choices.results
        for disc in result.outcomes("both")
        if not disc.exact
    )
    assert missed == {
        (row["Study"], row["Level"], int(row["Picked slice"])): int(row["Splits with this pick"])
        for row in written.tables["misses"]
    }
    pictures = [svg.decode() for name, svg in written.files.items() if "/miss-" in name]
    assert len(pictures) == len(missed) > 0
    assert {(svg.count("<image"), svg.count("<line")) for svg in pictures} == {(3, 2)}


def test_a_tilted_plane_is_drawn_where_it_crosses_the_sagittal_image():
    # 100 mm square, from y = 0 at the left and z = 0 at the top, in pixels of 1 by 2 mm.
    sagittal = Plane(np.zeros((100, 50)), (1, 2), (0, 1, -0.5), (0, 1, 0), (0, 0, -1))
    # z = -60 + 0.2 y
    view = SliceView(np.zeros((2, 2)), np.array([7, 50, -50]), np.array([0, -0.2, 1]))
    assert crossing(sagittal, view) == pytest.approx((0.6, 0.4))


@pytest.mark.parametrize(("height", "share"), [(-150.5, 0.5), (-16.5, 0.1), (-282.5, 0.9)])
def test_the_part_of_the_sagittal_image_that_is_shown_keeps_its_place(height, share):
    # 300 mm square, and each pixel holds its own depth.
    depths = np.repeat(np.arange(300.0)[:, None], 150, axis=1)
    sagittal = Plane(depths, (1, 2), (0, 0, 0), (0, 1, 0), (0, 0, -1))
    view = SliceView(depths, np.array([0, 140, height]), np.array([0, 0, 1]))

    part = around(sagittal, view.centre)

    assert part.size_mm == (170, 170)
    assert part.pixels[0, 0] == -part.origin[2]
    assert crossing(part, view) == pytest.approx((share, share))


def test_the_flow_adds_up_by_studies_and_by_patients(written):
    counts = [(int(row["Studies"]), int(row["Patients"])) for row in written.tables["flow"]]
    assert counts == [(34, 32), (2, 1), (2, 1), (30, 30)]
    assert len(written.tables["left-out"]) == len(LEFT_OUT)


def test_the_flow_of_pictures_counts_those_past_the_limit(tmp_path):
    past = Exclusion(name="P-x", patient="P-x", step="limit", reason="", pictures=3)
    lost = Exclusion(name="P-0/1", patient="P-0", step="image", reason="")
    images = picture_set(
        tmp_path, np.zeros((2, 4, 4, 3)), [0, 1], ["a", "b"], left_out=[past, lost]
    )
    assert [count[1:] for count in flow_of(images).counts()] == [(6, 3), (1, 0), (3, 1), (2, 2)]


def test_the_methods_paragraph_tells_what_ran_and_no_table_of_the_paper_is_left_unfilled(written):
    (text,) = (
        " ".join(s.parts[:3]) for s in written.report.sections if s.title.startswith("Methods")
    )
    assert "used as shipped" in text
    for fact in ("34 studies of 32 patients", "Acme 3T (30 studies)", "8 times", "densenet201"):
        assert fact in text
    assert re.search(r"midslice \d.*torch \d", text)
    assert not [name for name in written.tables if name.startswith("patient-table")]


def test_no_csv_cell_holds_an_interval(written):
    cells = [cell for rows in written.tables.values() for row in rows for cell in row.values()]
    assert not [cell for cell in cells if re.search(r"\d\sto\s-?\d", cell)]


def test_model_labelled_figures_say_so_and_are_called_agreement(tmp_path):
    written = Written(contents_of(tmp_path, model_labelled=True))
    assert "agrees with the model-labelled slice" in written.opening
    for name, content in written.files.items():
        text = re.sub(r"base64,[^\"]*", "", content.decode())
        assert "model-labelled" in name + text
        assert not re.search(r"\baccuracy\b|exact slice", text, re.IGNORECASE), name
    assert "Model-labelled" in headline(written.contents.board, True)["note"]
