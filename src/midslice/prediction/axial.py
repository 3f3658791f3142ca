"""A trained model's evidence for one study, from its axial images."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from midslice.arrays import Array
from midslice.errors import InputError, attempt
from midslice.imaging.composite import compose
from midslice.imaging.registration import align
from midslice.model.card import SlicePreprocessing
from midslice.model.out_of_distribution import is_unfamiliar_study, out_of_distribution_scores
from midslice.model.trained import Model
from midslice.prediction.study import StudyPicks
from midslice.records import under
from midslice.selection.evidence import Evidence
from midslice.selection.offsets import Thumbnails, read_offsets
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack


@dataclass(frozen=True)
class Composites:
    """All of a model's image work for a study, which needs no network."""

    rows: list[int]
    """The study's slices that the model can use."""
    stack: Stack
    images: dict[int, Array]
    """By place in the stack, for the slices that can bear on a pick."""
    scored: Array
    """A mask of those that the classifier must see."""
    unregistered: Array


def make_composites(result: StudyPicks, model: Model) -> Composites:
    """Where the discs are known, only the slices near them are registered and described."""
    how, axial = model.saved.card.preprocessing, result.axial
    assert axial and isinstance(how, SlicePreprocessing)
    usable = axial.usable_slices()
    if not usable:
        raise InputError("No slice has both the T1 and the T2 that the model needs.")
    while True:
        rows = list(usable)
        stack = Stack.of([axial.slices[row] for row in rows])
        # A candidate's terms read its neighbours' offsets, and those read their own neighbours.
        scored = stack.with_neighbours(model.choosers.candidates(stack, result.evidence))
        needed = dict(compress(enumerate(rows), stack.with_neighbours(scored)))
        lost = {
            row: loaded
            for row in needed.values()
            for image in usable[row]
            if image and isinstance(loaded := attempt(result.load, image), InputError)
        }
        if not lost:
            break
        usable = {row: pair for row, pair in usable.items() if row not in lost}
        if not usable:
            raise next(iter(lost.values()))
    images, unregistered = {}, np.zeros(len(stack), bool)
    for place, row in needed.items():
        first, second = usable[row]
        t1, t2 = result.load(first) if first else None, result.load(second)
        alignment = align(t1, t2, how.registration)
        side_mm = how.field_of_view_mm if result.study.has_geometry else None
        images[place], unregistered[place] = compose(t1, t2, alignment, side_mm), alignment.failed
    return Composites(rows, stack, images, scored, unregistered)


def model_picks(result: StudyPicks, model: Model, composites: Composites) -> list[Pick]:
    saved, stack, rows, scored = model.saved, composites.stack, composites.rows, composites.scored
    scores = np.full((len(stack), len(saved.card.classes)), np.nan)
    offsets, unlikeness = np.full((len(stack), 2), np.nan), np.zeros(len(stack))
    if places := list(composites.images):
        scores[scored], features = model.scorer([composites.images[n] for n in places if scored[n]])
        references = under("out_of_distribution", saved.arrays)
        unlikeness[scored] = out_of_distribution_scores(references, features)
        views = Thumbnails.of(list(composites.images.values()), stack.take(np.array(places)))
        offsets[places] = read_offsets(under("offset_regressor", saved.arrays), views)
    unfamiliar, picks = bool(places) and is_unfamiliar_study(unlikeness[scored]), []
    for pick in model.choosers.choose(Evidence(stack, scores, offsets, result.evidence)):
        if unfamiliar:
            pick = _unfamiliar(pick, model, has_discs=result.spine is not None)
        elif saved.card.training_data.synthetic and not result.study.synthetic:
            # A weak network may not tell real scans from synthetic ones.
            pick = pick.doubted("level", "The model has seen only synthetic scans.")
        elif pick.slice is None:
            pass
        elif unlikeness[pick.slice] > 1:
            pick = pick.doubted(
                "slice", "This slice is unlike those that the model was trained on."
            )
        elif composites.unregistered[pick.slice]:
            pick = pick.doubted(
                "movement", "Registration failed, so T2 is aligned by its headers only."
            )
        chosen, candidate = (None if n is None else rows[n] for n in (pick.slice, pick.candidate))
        picks.append(replace(pick, slice=chosen, candidate=candidate))
    return picks


def _unfamiliar(pick: Pick, model: Model, has_discs: bool) -> Pick:
    trained_on = "synthetic scans" if model.saved.card.training_data.synthetic else "images"
    advice = (
        "The discs were found on the sagittal series, so predict picks them without --model."
        if has_discs
        else "Check the body part and the sequences, or label this study on the review page."
    )
    reason = f"These images are unlike the {trained_on} that the model was trained on. {advice}"
    candidate = pick.candidate if pick.slice is None else pick.slice
    return Pick(pick.level, "unfamiliar", candidate=candidate, reason=reason, method=pick.method)
