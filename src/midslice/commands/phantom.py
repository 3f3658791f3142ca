"""Write a synthetic cohort."""

from pathlib import Path

from midslice.batch.folder import check_empty
from midslice.files import as_path
from midslice.phantom.cohort import USUAL_MOVEMENT_MM, write_cohort


def phantom(
    folder: Path | str,
    *,
    patients: int = 50,
    seed: int = 0,
    missing: float = 0.0,
    movement: float = USUAL_MOVEMENT_MM,
    workers: int | None = None,
) -> None:
    """Write synthetic DICOM studies, with their true labels in labels.csv.

    Args:
        folder: A new or empty folder.
        patients: How many patients to write, each with one study.
        seed: Another seed gives other patients.
        missing: The share of patients, from 0 to 1, with a disc that is not scanned.
        movement: The most, in mm, that a patient moves between the sagittal and the axial series.
        workers: How many processes to use. With None, there is one for each core.
    """
    check_empty(as_path(folder))
    write_cohort(as_path(folder), patients, seed, missing, workers, movement)
