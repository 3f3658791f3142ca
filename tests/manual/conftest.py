import pytest

from midslice.phantom.cohort import write_cohort
from tests.support.projects import made_once


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """As `midslice phantom scans --patients 3` writes it."""
    return made_once(tmp_path_factory, "manual", lambda folder: write_cohort(folder, 3, seed=0))
