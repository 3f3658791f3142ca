"""The `finder:` section: training the network that finds the discs on sagittal images."""

from pydantic import Field

from midslice.settings.section import Section, UserPath


class Finder(Section):
    """Finder: train and measure your own weights. The defaults made the shipped ones."""

    data: list[UserPath] = []
    """Folders of sagittal slices, each with images.csv and, if it is labelled, discs.csv.
    With none, no finder is trained."""
    negatives: list[UserPath] = []
    """Folders of pictures that show no lumbar spine. Every second picture is kept for testing."""
    steps: int = Field(default=8000, ge=1, le=1_000_000)
    """How many batches to train on."""
    batch_size: int = Field(default=64, ge=2, le=1024)
    """Random crops in each batch."""
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    """AdamW's highest learning rate."""
    seed: int = Field(default=0, ge=0, le=2**32)
    """Seeds the first weights and the crops."""
