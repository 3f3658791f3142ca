"""RSNA 2024 LumbarDISC's series table, which says what its stripped headers no longer do."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from midslice.errors import InputError
from midslice.names import folded, name_key
from midslice.scans.readers.archives import file_exists, open_file, version
from midslice.scans.study import Series, Study, Weighting
from midslice.tables import read_table

SERIES_TABLES = ("train_series_descriptions.csv", "test_series_descriptions.csv")

_COLUMNS = dict.fromkeys(("study_id", "series_id", "series_description"), ())
_WEIGHTINGS: dict[str, Weighting] = {
    "axial t2": "t2",
    "sagittal t1": "t1",
    "sagittal t2/stir": "t2",
}


def with_rsna_series(study: Study) -> Study:
    """Files lie in train_images/STUDY/SERIES, and the table beside train_images."""
    try:
        return replace(study, series=list(map(_described, study.series)))
    except InputError:
        return study.refused("RSNA's series table cannot be read. Download it again, or remove it.")


def _described(series: Series) -> Series:
    folders = series.images[0].path.parents
    if len(folders) < 4 or not folders[2].name.endswith("_images"):
        return series
    key = name_key(folders[1].name), name_key(folders[0].name)
    for table in filter(file_exists, (folders[3] / name for name in SERIES_TABLES)):
        description = _descriptions(table, version(table)).get(key, "")
        if weighting := _WEIGHTINGS.get(folded(description)):
            if "STIR" in description.upper() and series.weighting == "other":
                weighting = "other"
            return replace(series, weighting=weighting, description=description, skip="")
    return series


@lru_cache(4)
def _descriptions(table: Path, _version: object) -> dict[tuple[str, str], str]:
    return {
        (name_key(row["study_id"]), name_key(row["series_id"])): row["series_description"]
        for row in read_table(table, _COLUMNS, opener=open_file)
    }
