"""Record the checksum of published weights that the catalogue does not pin."""

from midslice.files import file_digest
from midslice.stages.features.jobs import PinWeights
from midslice.stages.features.weights import weights_of
from midslice.stages.work import Work


def run(job: PinWeights, work: Work) -> None:
    digest = file_digest(weights_of(job.backbone, job.machine))
    work.put(f"weights of {job.backbone.name}", digest.encode(), ".sha256")
