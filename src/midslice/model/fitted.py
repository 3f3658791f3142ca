"""All that a saved model holds beside its classifier. `trained.py` reads it back."""

from collections.abc import Mapping

from midslice.arrays import Array, Arrays
from midslice.datasets.image_set import ImageSet, SliceMetadata
from midslice.imaging.composite import FIELD_OF_VIEW_MM
from midslice.model.card import (
    EvidenceWeights,
    PicturePreprocessing,
    SlicePreprocessing,
    TrainingData,
)
from midslice.model.out_of_distribution import learn_references, reference_rows
from midslice.records import prefixed
from midslice.selection.calibration import calibrate
from midslice.selection.evidence import Sagittal
from midslice.selection.studies import Offsets, ScoredStudies


def fit_around_classifier(
    images: ImageSet,
    training: Array,
    scores: Array,
    features: Array,
    sagittal: Mapping[str, Sagittal | None],
    seed: int,
) -> tuple[EvidenceWeights | None, Arrays]:
    """`scores` are out of fold, and `features` are those of the `reference_rows`."""
    references = learn_references(features, images.groups[reference_rows(len(images))])
    arrays = prefixed("out_of_distribution", references)
    if not images.holds_slices:
        return None, arrays | {"calibration": calibrate(scores, images.labels)}
    regressor, offsets = Offsets(images).learn(training, seed)
    choosers = ScoredStudies(images, scores, offsets, sagittal).learn(seed)
    axial, both = choosers.axial, choosers.both
    assert both and axial.calibration is not None
    arrays |= prefixed("offset_regressor", regressor) | prefixed("anatomy", vars(axial.anatomy))
    selection = EvidenceWeights(axial=dict(axial.weights), with_sagittal=dict(both.weights))
    return selection, arrays | {"calibration": axial.calibration}


def training_data(images: ImageSet) -> TrainingData:
    metadata = images.metadata
    return TrainingData(
        synthetic=metadata.synthetic,
        patients=metadata.patients,
        images=len(images),
        pseudonyms=metadata.names if images.holds_slices else [],
        model_labelled=metadata.model_labelled,
    )


def preprocessing(images: ImageSet) -> SlicePreprocessing | PicturePreprocessing:
    metadata = images.metadata
    if not isinstance(metadata, SliceMetadata):
        return PicturePreprocessing(pictures=metadata.preprocess)
    placed = any(study.has_geometry for study in images.studies)
    return SlicePreprocessing.model_validate(
        {"reading": metadata.reading, "registration": metadata.registration}
        | {"field_of_view_mm": FIELD_OF_VIEW_MM if placed else None}
    )
