"""Publish one stage: `python -m midslice.plan DESCRIPTION`."""

import sys
from pathlib import Path

from midslice.locks import locked
from midslice.plan.layout import LOCAL
from midslice.plan.store import Publication, publish

try:
    publication = Publication.read(Path(sys.argv[1]))
    # A killed run may have left this step running.
    with locked(LOCAL / f"{publication.stage}.lock"):
        publish(publication)
except OSError as error:
    sys.exit(f"Error: {error}")
