"""The predict stage's settings."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from midslice.settings.names import names_from
from midslice.settings.section import Section, UserPath

ExportName = Literal["files", "nifti", "key-objects", "disc-planes"]


class Predict(Section):
    """Predict: pick the slices of a folder of scans, as `midslice predict` does, in batches."""

    root: UserPath | None = None
    """The folder or archive of scans, which is only ever read. With null, nothing is picked but
    the synthetic cohort, if the project trains on one."""
    model: UserPath | None = None
    """With null, the finder picks. With results/model, the model that this project trains does.
    Any other model's folder can be named too."""
    at: Literal["centre", "canal"] = "centre"
    """For the finder: the slice through each disc's centre, or through its back edge."""
    finder: UserPath | None = None
    """A file of your own weights for the finder."""
    sample_sheet: UserPath | None = None
    """A sample sheet for these scans. With null, that of the reading section is used, unless it
    belongs to another data.root."""
    labels: UserPath | None = None
    """A table of reviewed labels, which replace the picks."""
    exports: Annotated[
        list[ExportName], BeforeValidator(names_from(get_args(ExportName), may_be_empty=True))
    ] = []
    """Any of files, nifti, key-objects and disc-planes."""
    neighbours: int = Field(default=0, ge=0, le=20)
    """How many slices on each side of a pick are exported with it."""
    review: bool = True
    """Whether to write the review page."""
    batches: int | None = Field(default=None, ge=1, le=1000)
    """How many jobs share the studies. With null, there is one for about 200 DICOM studies."""

    @model_validator(mode="after")
    def _canal_needs_the_finder(self) -> Self:
        if self.at == "canal" and self.model:
            raise ValueError(
                "A trained model picks only at the centre. Set predict.model to null, or "
                "predict.at to centre."
            )
        return self
