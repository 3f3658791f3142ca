"""One report with the sections of all four methods, from networks that really trained."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn.metrics import multilabel_confusion_matrix

from midslice.evaluation.predictions import Combination
from midslice.evaluation.results import Result
from midslice.report.experiment import bayes, build, fuzzy, guided
from midslice.report.parts import Figure, Table
from midslice.settings.project import Settings
from midslice.training.catalogue import METHODS
from tests.support.browser import open_page
from tests.support.picture_tasks import TINY_BACKBONE, picture_task, tinted_noise, tiny_weights
from tests.support.printing import missing_from_print, printed_text
from tests.support.reports import Written, made_up_contents, made_up_results, picture_set

CLASSES = ["$\\not maths$", "<script>alert(1)</script>"]
SETTINGS = Settings.model_validate(
    {
        "grid": {"methods": "all"},
        "evaluation": {"repeats": 2},
        "bayes": {
            "backbones": [TINY_BACKBONE],
            "learners": ["baseline", "searched"],
            **{"input_size": 64, "baseline_sizes": [64], "baseline_epochs": 1},
            **{"evaluations": 2, "epochs": (1, 2)},
        },
        "guided": {
            "backbones": [TINY_BACKBONE],
            "learners": [
                *("classifier", "images", "random-images", "layers", "random-layers", "plain")
            ],
            **{"keep": ["below", "above"], "input_size": 32, "epochs": 1},
        },
        "fuzzy": {
            **{"filters": [(2, 3, 8)], "binary_neurons": [(2, 3, 8)]},
            **{"steps": 2, "input_size": 8, "epochs": 1},
        },
    }
)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("methods")
    pictures, labels = tinted_noise(count=24)
    images = picture_set(folder, pictures, labels, CLASSES)
    extra = {"weights_file": tiny_weights(folder), "source_images": pictures[:3]}
    results, predictions = list(made_up_results(images, SETTINGS)), {}
    for method, entry in METHODS.items():
        for variant in getattr(SETTINGS, method).variants():
            row = Combination("patient", method, variant.backbone, "", variant.learner)
            for repeat in (0, 1):
                scratch = folder / method / variant.learner / str(repeat)
                task = picture_task(pictures, labels, scratch, repeat, **extra)
                found = predictions[row, repeat] = entry.load().run(task, variant).predictions
                result = Result(row, repeat, validation=found.validation)
                results.append(result.tested(labels, images.groups, found.scores, task.split))
    return Written(made_up_contents(images, SETTINGS, results, predictions))


def test_every_method_has_its_section_and_its_citation(written):
    titles = {section.title for section in written.report.sections}
    assert titles >= {
        *("Leaderboard", "Bayesian fine-tuning", "Texture-guided transfer"),
        "CNN sized by fuzzy rules",
    }
    assert written.page.read_text().count("doi:10.") == 4
    assert len(written.tables["bayes-trials"]) == 4
    assert sum("chosen" in row["note"] for row in written.tables["fuzzy-steps"]) == 8
    assert len(written.tables["fuzzy-comparison"]) == 5


def test_every_figure_is_a_marked_svg_file_of_its_own_with_labelled_axes(written):
    parts = [part for section in written.report.sections for part in section.parts]
    figures = [part for part in parts if isinstance(part, Figure)]
    assert len({figure.name for figure in figures}) == len(figures) > 15
    for figure in figures:
        svg = ElementTree.fromstring(written.files[f"figures/{figure.name}.svg"])
        assert "synthetic data" in [text.strip() for text in svg.itertext()]
        for axes in figure.drawing.axes:
            if axes.axison and len(axes.get_xticks()):
                assert axes.get_xlabel(), figure.name


def test_each_guided_choice_meets_the_classifier_and_its_own_control(written):
    rows = written.tables["guided-differences"]
    assert sum(row["against"] == "classifier" for row in rows) == 6
    assert {(r["learner"], r["against"]) for r in rows if r["against"] != "classifier"} == {
        ("images-below", "random-images-below"),
        ("images-above", "random-images-above"),
        ("layers", "random-layers"),
    }
    accuracy = {row["learner"]: float(row["accuracy"]) for row in written.tables["guided-scores"]}
    for row in rows:
        gain = 100 * (accuracy[row["learner"]] - accuracy[row["against"]])
        assert float(row["In accuracy (points)"]) == pytest.approx(gain, abs=1e-3)


def test_the_guided_image_table_goes_by_row_number(written):
    row = Combination("patient", "guided", TINY_BACKBONE, "", "images-above")
    found = written.contents.predictions(row, 0).arrays
    rows = written.tables["guided-timm-test_resnet.r160_in1k-images-above"]
    kept = [int(row["row"]) for row in rows if row["kept"] == "yes"]
    assert kept == found["rows"][found["kept"]].tolist()
    assert [row["class"] for row in rows] == [CLASSES[row % 2] for row in found["rows"]]


@pytest.mark.parametrize(
    ("method", "module", "learner", "tables"),
    [
        ("guided", guided, "plain", ["guided-scores"]),
        ("fuzzy", fuzzy, "start", ["fuzzy-scores", "fuzzy-steps"]),
        ("bayes", bayes, "baseline-64", ["bayes-scores", "bayes-parameters"]),
    ],
)
def test_one_repeat_of_the_simplest_learner_has_a_section(written, method, module, learner, tables):
    (row,) = (r for r in build.network_rows(written.contents, method) if r.learner == learner)
    repeats = replace(row.repeats, results=row.repeats.results[:1])
    parts = module.section([replace(row, repeats=repeats, predictions=[row.first])], CLASSES).parts
    assert [part.name for part in parts if isinstance(part, Table)] == tables


def test_the_bayesian_papers_accuracy_is_the_mean_of_each_class_against_the_rest():
    labels, answers = np.random.default_rng(0).integers(6, size=(2, 200))
    tables = multilabel_confusion_matrix(labels, answers)
    expected = np.mean([np.trace(table) / 200 for table in tables])
    assert bayes.one_against_rest(np.mean(labels == answers), 6) == pytest.approx(expected)


@pytest.mark.slow
def test_every_methods_tables_print_whole(written):
    with open_page(written.page) as page:
        assert missing_from_print(printed_text(page), written.report) == []
