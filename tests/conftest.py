import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds lumbar-levels, lumbar-pairs and the other real data sets."""
    folder = os.environ.get("MIDSLICE_REAL_DATA")
    if not folder:
        pytest.skip("needs real data: set MIDSLICE_REAL_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def real_studies():
    """The folder that holds the three whole real studies."""
    folder = os.environ.get("MIDSLICE_REAL_STUDIES")
    if not folder:
        pytest.skip("needs the whole real studies: set MIDSLICE_REAL_STUDIES to their folder")
    return Path(folder).resolve()
