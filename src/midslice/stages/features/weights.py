"""Fetch a network's weights once, on the machine that can reach the internet."""

from pathlib import Path

from midslice.backbones.weights import fetch_weights
from midslice.plan.inventory import check_unchanged
from midslice.stages.features.jobs import Backbone, FetchWeights, Machine
from midslice.stages.work import Work


def run(job: FetchWeights, work: Work) -> None:
    weights_of(job.backbone, job.machine)


def weights_of(backbone: Backbone, machine: Machine) -> Path:
    path = fetch_weights(backbone.entry, machine.weights.get(backbone.name))
    if backbone.own_weights:
        check_unchanged(path, backbone.own_weights)
    return path
