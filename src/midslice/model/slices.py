"""One study's picks, by a trained model or by geometry alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.imaging.alignment import Alignment
from midslice.imaging.composite import compose
from midslice.imaging.plane import Plane
from midslice.imaging.registration import align
from midslice.model.folder import Model
from midslice.model.out_of_distribution import is_strange_study, strangeness
from midslice.records import under
from midslice.scans.axial import Axial, Need
from midslice.scans.load import load_image
from midslice.scans.study import Study
from midslice.selection.baselines import LOWEST_THREE, by_geometry
from midslice.selection.joint import Selector
from midslice.selection.offsets import Views, read_heights
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack
from midslice.training.task import Scorer

UNFAMILIAR = (
    "These images are unlike those that the model was trained on. Check the body part and "
    "sequences, or train a model on scans like these."
)
REAL_FOR_SYNTHETIC = (
    "The model was trained on synthetic scans, and these are unlike them. Train a model on "
    "labelled scans of your own, or use --method geometry."
)


@dataclass
class Prepared:
    """All of a study's image work, which needs no network."""

    planes: list[Plane | None] = field(default_factory=list)
    """Each slice's T2, where it has been read."""
    alignments: dict[int, Alignment] = field(default_factory=dict)
    composites: list[Array] = field(default_factory=list)


class GeometryPicker:
    levels = LOWEST_THREE
    need: Need = "any"
    title = "the middle of each slab, with levels counted from the lowest slab"
    training_studies: frozenset[str] = frozenset()

    def prepare(self, study: Study, axial: Axial) -> Prepared:
        if not study.has_geometry:
            raise InputError("These slices carry no positions, so geometry cannot tell.")
        return Prepared()

    def pick(self, study: Study, axial: Axial, prepared: Prepared) -> list[Pick]:
        return by_geometry(Stack.of(axial))


class ModelPicker:
    def __init__(self, model: Model, scorer: Scorer) -> None:
        self.model, self.scorer, self.title = model, scorer, model.title
        self.need: Need = model.description["preprocessing"]["reading"]["sequences"]
        self.levels = tuple(model.classes[:-1])
        self.training_studies = frozenset(model.description["training_data"]["pseudonyms"])
        self.selector = Selector.from_arrays(self.levels, under("selector", model.arrays))

    def prepare(self, study: Study, axial: Axial) -> Prepared:
        preprocessing = self.model.description["preprocessing"]
        usable = axial.usable_slices()
        if not usable:
            raise InputError("No slice has both the T1 and the T2 that the model needs.")
        prepared = Prepared([None] * len(axial.slices))
        for row, (t1_image, t2_image) in usable.items():
            t1, t2 = load_image(t1_image) if t1_image else None, load_image(t2_image)
            alignment = align(t1, t2, preprocessing["registration"])
            prepared.planes[row], prepared.alignments[row] = t2, alignment
            prepared.composites.append(compose(t1, t2, alignment))
        return prepared

    def pick(self, study: Study, axial: Axial, prepared: Prepared) -> list[Pick]:
        alignments, composites = prepared.alignments, prepared.composites
        scores, embeddings = self.scorer(composites)
        strange = strangeness(under("familiar", self.model.arrays), embeddings)
        rows, confidence = list(alignments), self.model.description["confidence"]
        stack = Stack.of(axial).take(np.array(rows))
        heights = read_heights(under("gauge", self.model.arrays), Views.of(composites, stack))
        unfamiliar, picks = is_strange_study(strange), []
        for pick in self.selector.choose(scores, heights, stack, confidence):
            if unfamiliar:
                pick = self._unfamiliar(pick)
            elif pick.slice is not None and self.model.synthetic and not study.synthetic:
                # A weak network may not tell real scans from synthetic ones.
                pick = _doubted(pick, "The model has seen only synthetic scans.")
            elif pick.slice is not None and strange[pick.slice] > 1:
                pick = _doubted(pick, "This slice is unlike those that the model was trained on.")
            elif pick.slice is not None and alignments[rows[pick.slice]].failed:
                pick = _doubted(pick, "Registration failed, so T2 is aligned by its headers only.")
            chosen, candidate = (
                None if n is None else rows[n] for n in (pick.slice, pick.candidate)
            )
            picks.append(replace(pick, slice=chosen, candidate=candidate))
        return picks

    def _unfamiliar(self, pick: Pick) -> Pick:
        candidate = pick.candidate if pick.slice is None else pick.slice
        reason = REAL_FOR_SYNTHETIC if self.model.synthetic else UNFAMILIAR
        return Pick(pick.level, "unfamiliar", candidate=candidate, reason=reason)


def _doubted(pick: Pick, reason: str) -> Pick:
    return replace(pick, status="uncertain", reason=f"{pick.reason} {reason}".strip())
