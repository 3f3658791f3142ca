"""Matches the work that the page of midslice 0.1.0 left in a browser to the files it was done on.

That page stored slice numbers under keys that only its own HTML explains, so what the keys stood
for is saved before a new run replaces the page.
"""

import json
import re
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from midslice.files import write_whole
from midslice.review.files import FileNames

PAGE = "review.html"
KEPT = ".released-review.json"

_DATA = re.compile(rb'<script id="data" type="application/json">(.*?)</script>')


class ReleasedStudy(BaseModel):
    key: str
    cell: str
    files: FileNames


_STUDIES = TypeAdapter(list[ReleasedStudy])


def keep_released_page(out: Path) -> None:
    """Call before the folder's page is removed. It does nothing unless 0.1.0 wrote that page."""
    page = out / PAGE
    if data := page.is_file() and _DATA.search(page.read_bytes()):
        studies = [
            ReleasedStudy(
                key=study["key"],
                cell=study["cell"],
                files=FileNames.of([(one["cell"], one.get("frame")) for one in study["slices"]]),
            )
            for study in json.loads(data[1])["studies"]
        ]
        write_whole(out / KEPT, _STUDIES.dump_json(studies))


def released_studies(out: Path) -> list[ReleasedStudy]:
    keep_released_page(out)
    return _STUDIES.validate_json((out / KEPT).read_bytes()) if (out / KEPT).exists() else []
