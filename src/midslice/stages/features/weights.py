"""Fetch a network's weights once, on the machine that can reach the internet."""

from pathlib import Path

from midslice.backbones.weights import fetch_weights
from midslice.errors import InputError
from midslice.files import file_digest
from midslice.plan.inventory import check_unchanged
from midslice.plan.jobs import Results
from midslice.stages.features.jobs import Backbone, FetchWeights, Machine
from midslice.stages.work import Work


def run(job: FetchWeights, work: Work) -> None:
    weights_of(job.backbone, job.machine)


def weights_of(backbone: Backbone, machine: Machine) -> Path:
    path = fetch_weights(backbone.entry, machine.weights.get(backbone.name))
    if backbone.own_weights:
        check_unchanged(path, backbone.own_weights)
    elif isinstance(backbone.pin, Results) and backbone.pin.manifests:
        pinned = backbone.pin.file().read_text()
        if file_digest(path) != pinned:
            raise InputError(
                f"The published weights of {backbone.name} are not those that this project first "
                f"used, whose SHA-256 is {pinned}. Put that file back at {path}. Or, to compute "
                "everything again with the new file, name it under features.weights."
            )
    return path
