"""Write the synthetic cohort, which ingest then reads like any other."""

from midslice.errors import InputError
from midslice.files import file_digest, json_bytes, partial_path, remove
from midslice.phantom.cohort import write_cohort
from midslice.plan.inventory import name_in
from midslice.plan.layout import PHANTOMS
from midslice.stages.ingest.jobs import WritePhantom
from midslice.stages.work import Work


def run(job: WritePhantom, work: Work) -> None:
    folder, patients = PHANTOMS / work.name, job.simulation.patients
    work.say(f"writing {patients} synthetic patients")
    partial = partial_path(folder)
    try:
        write_cohort(partial, patients, job.simulation.seed, workers=work.workers)
        written = {name_in(partial, p): file_digest(p) for p in partial.rglob("*") if p.is_file()}
        if not folder.exists():
            partial.rename(folder)
    finally:
        remove(partial)
    for name, digest in written.items():
        if not (folder / name).is_file() or file_digest(folder / name) != digest:
            raise InputError(
                f"{folder / name} was changed or deleted. Move {folder} elsewhere, and the next "
                "run writes the synthetic scans again."
            )
    # By this list, `midslice clean` tells these files from any that the user adds.
    work.put("files", json_bytes(dict(sorted(written.items()))))
