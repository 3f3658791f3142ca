"""Made-up experiments, to see how the report copes with them."""

import csv
import io
from itertools import product

import numpy as np

from midslice.datasets.image_set import (
    ImageSet,
    ImageTable,
    PictureMetadata,
    SliceMetadata,
    StudyRows,
)
from midslice.evaluation.leaderboard import leaderboards
from midslice.evaluation.outcomes import Outcome
from midslice.evaluation.predictions import Combination, Predictions, Trial
from midslice.evaluation.results import Result
from midslice.evaluation.splits import Splitter
from midslice.imaging.plane import Plane
from midslice.records import record_bytes
from midslice.report.experiment.build import experiment_report
from midslice.report.experiment.contents import Contents
from midslice.report.page import report_files
from midslice.settings.reading import Reading

LEVELS = {"L4/L5": 1, "L5/S1": 4}
SLICES = 6
STEP_MM = 4.0
# How often each strategy misses by a slice, beside the method's own errors.
SLIPS = {"both": 0.05, "model": 0.15, "finder": 0.1, "geometry": 0.6, "paper": 0.3}
TRIALS = [Trial({"cost": 1.0}, error) for error in (0.3, 0.2, 0.25)]


def picture_set(folder, pictures, labels, classes, **more):
    """One patient per picture."""
    names = [f"P-{n}" for n in range(len(labels))]
    shared = _stored(folder, names, pictures, labels, 1)
    return ImageSet(folder, PictureMetadata(classes=classes, **shared | more))


def slice_set(folder, patients=30, **more):
    names = [f"S-{n:04}" for n in range(patients)]
    pictures = np.random.default_rng(0).integers(255, size=(SLICES * patients, 8, 8, 3))
    shared = _stored(
        folder, names, pictures.astype(np.uint8), [2, 0, 2, 2, 1, 2] * patients, SLICES
    )
    studies = [
        StudyRows(
            name=name,
            first_row=SLICES * number,
            levels=LEVELS,
            centres=[(0, 0, -STEP_MM * n) for n in range(SLICES)],
            normals=[(0, 0, 1)] * SLICES,
            slabs=[0] * SLICES,
            radii=[100] * SLICES,
            scanner="Acme 3T",
        )
        for number, name in enumerate(names)
    ]
    own = {"classes": [*LEVELS, "other"], "reading": Reading(), "registration": "fast"}
    return ImageSet(folder, SliceMetadata(studies=studies, **own | shared | more))


def _stored(folder, names, pictures, labels, each):
    (folder / "unit").write_bytes(record_bytes({}, {str(n): p for n, p in enumerate(pictures)}))
    rows = range(len(labels))
    owner = [row // each for row in rows]
    table = ImageTable(
        unit=owner, image=rows, label=list(labels), test=[False] * len(rows), group=owner
    )
    return {
        **{"synthetic": True, "patients": len(names), "names": names, "table": table},
        **{"units": ["unit"] * len(names), "patient_of": {name: name for name in names}},
    }


def made_up_results(images, settings, skills=None, strategies=SLIPS, fixed_test=None):
    """Of the frozen-feature grid. `skills` gives a learner's share of right answers."""
    rng, grid, how = np.random.default_rng(0), settings.grid, settings.evaluation
    splitter = Splitter(images.labels, images.groups, folds=2, fixed_test=fixed_test)
    splits = {(p, n): splitter.split(p, n) for p in how.protocols for n in range(how.repeats)}
    names = product(how.protocols, ["features"], grid.backbones, grid.reducers, grid.learners)
    classes = len(images.classes)
    for row in map(Combination._make, names):
        skill = skills[row.learner] if skills else rng.uniform(0.5, 0.95)
        for repeat in range(how.repeats):
            if row[2:] == ("vgg19", "fa", "qd"):
                yield Result(row, repeat, failure="why")
                continue
            split = splits[row.protocol, repeat]
            answers = (images.labels + (rng.random(len(images)) > skill)) % classes
            result = Result(row, repeat, validation=skill + rng.normal(0, 0.01), length=100)
            result = result.tested(images.labels, images.groups, np.eye(classes)[answers], split)
            if images.holds_slices and row.protocol == "patient":
                tested = np.unique(images.groups[split.test]).tolist()
                found = {
                    name: _outcomes(images, tested, SLIPS[name] + 1 - skill, rng)
                    for name in strategies
                }
                result = result.with_outcomes(found)
            yield result


def _outcomes(images, patients, slips, rng):
    return [
        Outcome(images.studies[n].name, n, level, "selected", 0.9 - 0.2 * off, row, row + off)
        ._replace(within_one=True, error_mm=STEP_MM * off)
        for n, (level, row) in product(patients, LEVELS.items())
        for off in [int(rng.random() < slips)]
    ]  # fmt: skip


def made_up_contents(images, settings, results, predictions=None):
    boards = leaderboards(results)
    side = Plane(np.eye(40), (1, 1), (0, -20, 10), (0, 1, 0), (0, 0, -1))
    unsearched = Predictions(np.empty(0), 0.8, trials=TRIALS)
    return Contents(
        images,
        boards,
        {protocol: board.choices.results[0].metrics for protocol, board in boards.items()},
        settings.model_dump(mode="json"),
        predictions=lambda row, repeat: (predictions or {}).get((row, repeat), unsearched),
        seconds=lambda row, repeat: 1.0,
        sagittal=lambda study: side,
        retinas={},
    )


class Written:
    """A report's files, with the page on disk."""

    def __init__(self, contents):
        self.contents = contents
        self.report = experiment_report(contents, "Written for a test.")
        self.files = report_files(self.report)
        self.page = contents.images.folder / "report.html"
        self.page.write_bytes(self.files["report.html"])
        self.opening = " ".join([self.report.opening.headline, *self.report.opening.paragraphs])
        self.tables = {
            name.removeprefix("tables/").split(".synthetic")[0]: list(
                csv.DictReader(io.StringIO(content.decode()))
            )
            for name, content in self.files.items()
            if name.startswith("tables/")
        }
