"""An image set of slices, study by study: to learn the choice from, and to test it on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet, StudyRows
from midslice.evaluation.outcomes import Outcome, Strategy
from midslice.selection.baselines import by_geometry, by_sagittal, each_alone
from midslice.selection.calibration import calibrate
from midslice.selection.evidence import Evidence, Sagittal
from midslice.selection.learning import Example, learn_choosers
from midslice.selection.offsets import Thumbnails, learn_regressor, read_offsets
from midslice.selection.outcomes import judge
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack
from midslice.selection.trained import TrainedChoosers

# The regressor's cost grows with the cube of this.
MOST_REGRESSOR_PATIENTS = 200


def stack_of(study: StudyRows) -> Stack:
    return Stack(*map(np.array, (study.centres, study.normals, study.slabs, study.radii)))


class Offsets:
    """Holds every study's thumbnails, for all the repeats."""

    def __init__(self, images: ImageSet) -> None:
        self._groups, self._studies = images.groups, images.studies
        self._views = [
            Thumbnails.of(images[study.rows], stack_of(study)) for study in self._studies
        ]

    def learn(self, training: Array, seed: int) -> tuple[Arrays, Array]:
        """The regressor of the patients of these rows, and every image's offsets. No image is
        read by a regressor that saw its patient."""
        patients = np.array([self._groups[study.first_row] for study in self._studies])
        shuffled = np.random.default_rng(seed).permutation(np.unique(self._groups[training]))
        used = np.flatnonzero(np.isin(patients, shuffled[:MOST_REGRESSOR_PATIENTS]))
        truths = [self._studies[number].levels.values() for number in used]
        labelled = [[row for row in truth if row is not None] for truth in truths]
        views = [self._views[number] for number in used]
        regressor, held_out = learn_regressor(views, labelled, patients[used])
        own = dict(zip(used.tolist(), held_out, strict=True))
        offsets = [
            own[n] if n in own else read_offsets(regressor, v) for n, v in enumerate(self._views)
        ]
        return regressor, np.concatenate(offsets)


@dataclass(frozen=True)
class ScoredStudies:
    images: ImageSet
    scores: Array
    """Out of fold for training images, and NaN for images that were not scored."""
    offsets: Array
    found: Mapping[str, Sagittal | None]
    """By pseudonym, for each study with a sagittal series. None where no spine was seen."""

    @property
    def sagittal(self) -> Mapping[str, Sagittal | None]:
        # Against its own picks as labels, the finder would seem faultless.
        return {} if self.images.metadata.model_labelled else self.found

    def learn(self, seed: int) -> TrainedChoosers:
        calibration = calibrate(self.scores, self.images.labels)
        examples = [example for _, example in self._examples()]
        return learn_choosers(examples, self.images.classes[:-1], calibration, seed)

    def outcomes(self, test_rows: Array, seed: int) -> dict[Strategy, list[Outcome]]:
        """Of each strategy on the test studies, having learned from the other studies alone."""
        in_test = np.isin(np.arange(len(self.scores)), test_rows)[:, None]
        choosers = replace(self, scores=np.where(in_test, np.nan, self.scores)).learn(seed)
        testing = replace(self, scores=np.where(in_test, self.scores, np.nan))
        outcomes: dict[Strategy, list[Outcome]] = {}
        for study, example in testing._examples():
            stack, patient = example.evidence.stack, int(self.images.groups[study.first_row])
            for strategy, picks in self._picks(study, example.evidence, choosers).items():
                outcomes.setdefault(strategy, []).extend(
                    judge(picks[level], row, stack, study.name, patient)
                    for level, row in example.truth.items()
                )
        return outcomes

    def _picks(
        self, study: StudyRows, evidence: Evidence, choosers: TrainedChoosers
    ) -> dict[Strategy, list[Pick]]:
        levels, scores = choosers.axial.levels, self.scores[study.rows]
        picks: dict[Strategy, list[Pick]] = {
            "paper": each_alone(scores, levels),
            "geometry": by_geometry(evidence.stack, levels),
            "model": choosers.choose(replace(evidence, sagittal=None)),
        }
        if not self.sagittal:
            return picks
        if evidence.sagittal:
            finder = by_sagittal(evidence.stack, evidence.sagittal, levels)
        elif study.name in self.sagittal:
            finder = [Pick(level, "unfamiliar") for level in levels]
        else:
            finder = picks["geometry"]
        return picks | {"finder": finder, "both": choosers.choose(evidence)}

    def _examples(self) -> Iterator[tuple[StudyRows, Example]]:
        """The studies all of whose slices have scores."""
        levels = self.images.classes[:-1]
        for study in self.images.studies:
            scores, offsets = self.scores[study.rows], self.offsets[study.rows]
            if np.isfinite(scores).all():
                evidence = Evidence(stack_of(study), scores, offsets, self.sagittal.get(study.name))
                labelled = study.levels.items()
                truth = {levels.index(name): row for name, row in labelled if name in levels}
                yield study, Example(evidence, truth)
