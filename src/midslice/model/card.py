"""model.json: what a model is, what it was trained on, and how it prepares its images."""

from typing import Any, Final, Literal

from pydantic import JsonValue

from midslice import __version__
from midslice.entries import Value
from midslice.schema import Schema
from midslice.settings.reading import Reading

FORMAT: Final = 2


class TrainingData(Schema):
    synthetic: bool
    patients: int
    images: int
    pseudonyms: list[str] = []
    """Of the studies, so that `score` can leave them out."""
    model_labelled: bool = False
    """Whether the finder's picks stood in for labels."""


class SlicePreprocessing(Schema):
    reading: Reading
    registration: Literal["fast", "paper"]
    field_of_view_mm: float | None
    """The side of the square that each composite shows. With None, it shows the whole image."""


class PicturePreprocessing(Schema):
    pictures: str


class StoredView(Schema):
    size: int | None = None
    mirror: bool = False


class Classifier(Schema):
    name: str
    """The method: `features`, or one that trains a network."""
    backbone: str
    reducer: str
    learner: str
    point: dict[str, Value]
    """The hyperparameters that the search chose."""
    precision: Literal["float32", "bfloat16"]
    weights_sha256: dict[str, str]
    """Of each pretrained network."""
    view: StoredView = StoredView()
    own_sizes: dict[str, int] = {}
    """The input size of a network whose default has changed since the model was trained."""
    network: dict[str, Any] | None = None
    """Whatever the method that trained a network needs to build it again."""


class EvidenceWeights(Schema):
    """The weight of each named term of the evidence."""

    axial: dict[str, float]
    with_sagittal: dict[str, float] | None
    """For a study whose discs were found on its sagittal series. With None, they are not used."""
    selects_near_ties: bool = True


class ModelCard(Schema):
    format: Literal[2] = FORMAT
    midslice: str = __version__
    """The version that trained it."""
    kind: Literal["slices", "pictures"]
    classes: list[str]
    training_data: TrainingData
    preprocessing: SlicePreprocessing | PicturePreprocessing
    method: Classifier
    selection: EvidenceWeights | None = None
    confidence: float
    scores: dict[str, JsonValue]
    """The headline of the evaluation, as in metrics.json."""

    @property
    def reading(self) -> Reading | None:
        return getattr(self.preprocessing, "reading", None)
