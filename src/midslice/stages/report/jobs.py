"""The job that writes the report."""

from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from midslice import __version__
from midslice.plan.jobs import Cost, Job, Results
from midslice.settings.project import Settings
from midslice.stages.composite.jobs import PlannedImages
from midslice.stages.evaluate.jobs import Evaluated
from midslice.training.catalogue import METHODS

# Paths and the device decide no result, and a path may name a patient.
LOCAL_SETTINGS: Any = {
    "data": {"root", "labels", "reviewed"},
    "reading": {"sample_sheet"},
    "predict": True,
    "features": {"weights"},
    "guided": {"source_photos"},
    "compute": {"device"},
}


class WriteReport(Job):
    stage, module = "report", "run"

    index: Results
    summary: Results
    scores: Results
    predictions: Results
    samples: Results
    discs: Results
    settings: dict[str, dict[str, JsonValue]]
    """The sections in use, as the report lists them."""
    version: str


def plan_report(
    settings: Settings, images: PlannedImages, methods: Sequence[Job], evaluated: Evaluated
) -> WriteReport:
    unused = METHODS.keys() - set(settings.grid.methods)
    unused |= {"finder"}
    unused |= {"phantom"} if settings.data.root else set()
    hidden = LOCAL_SETTINGS | dict.fromkeys(unused, True)
    return WriteReport(
        title="page",
        index=Results.of(images.index),
        summary=Results.of(evaluated.summary),
        scores=Results.of(*evaluated.scores),
        predictions=Results.of(*methods),
        samples=Results.of(*images.samples),
        discs=evaluated.discs,
        settings=settings.model_dump(mode="json", exclude=hidden),
        version=__version__,
        cost=Cost(10 + len(methods) / 10, megabytes=2000),
    )
