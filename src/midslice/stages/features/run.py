"""Pass every image through a pretrained network."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from midslice.arrays import Array
from midslice.backbones.hardware import resolve_device
from midslice.files import file_digest
from midslice.records import read_arrays, record_bytes
from midslice.stages.features.jobs import ExtractFeatures
from midslice.stages.features.weights import weights_of
from midslice.stages.work import Unit, Work

IMAGES_AT_ONCE_ON_A_GPU = 1024


def run(job: ExtractFeatures, work: Work) -> None:
    units = work.missing(Unit(name, path, path) for name, path in job.images.files().items())
    if not units:
        return
    from midslice.backbones.features import Extractor

    how, precision = job.extraction, job.extraction.precision
    weights, device = weights_of(how.backbone, job.machine), resolve_device(job.machine.device)
    extract = Extractor(
        how.backbone.entry,
        weights,
        device=device,
        precision=precision,
        size=how.size,
        mirror=how.mirror,
    )
    metadata = {"weights_sha256": file_digest(weights), "precision": precision}
    work.say(f"on {device}, in {precision}")

    def record(features: Array) -> bytes:
        return record_bytes(metadata, {"features": features})

    if device == "cpu":
        work.compute(units, lambda path: record(extract(_images(path))))
        return
    for batch in _batches(units):
        features = extract([image for _, images in batch for image in images])
        ends = np.cumsum([len(images) for _, images in batch])
        for (unit, _), rows in zip(batch, np.split(features, ends[:-1]), strict=True):
            work.store(unit, record(rows))


def _images(path: Path) -> list[Array]:
    arrays = read_arrays(path)
    return [arrays[number] for number in sorted(arrays, key=int)]


def _batches(units: list[Unit]) -> Iterator[list[tuple[Unit, list[Array]]]]:
    batch, count = [], 0
    for unit in units:
        batch.append((unit, _images(unit.task)))
        count += len(batch[-1][1])
        if count >= IMAGES_AT_ONCE_ON_A_GPU or unit is units[-1]:
            yield batch
            batch, count = [], 0
