"""Write the synthetic cohort, which ingest then reads like any other."""

from midslice.files import partial_path, remove
from midslice.phantom.cohort import write_cohort
from midslice.plan.layout import PHANTOMS
from midslice.stages.ingest.jobs import WritePhantom
from midslice.stages.work import Work


def run(job: WritePhantom, work: Work) -> None:
    folder, patients = PHANTOMS / work.name, job.simulation.patients
    work.say(f"writing {patients} synthetic patients")
    partial = partial_path(folder)
    write_cohort(partial, patients, job.simulation.seed, workers=work.workers)
    remove(folder)
    partial.rename(folder)
