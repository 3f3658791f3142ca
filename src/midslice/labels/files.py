"""Finds the image that a label's file name or path means."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from midslice.labels.table import Label
from midslice.names import folded
from midslice.scans.axial import Need
from midslice.scans.choose import axial_candidates
from midslice.scans.readers.archives import without_archive_endings
from midslice.scans.study import Image, Series, Skipped, Study


class Hit(NamedTuple):
    study: Study
    series: Series
    image: Image


class AxialFiles:
    """Finds axial images by file name, with or without its extension, or by the end of a path."""

    def __init__(self, studies: list[Study], root: Path, need: Need) -> None:
        self._root = root.absolute()
        self._by_name: dict[str, dict[str, list[Hit]]] = defaultdict(dict)
        self._by_folder: dict[tuple[Path, str], list[Hit]] = defaultdict(list)
        for study in studies:
            series = axial_candidates(study, need)
            for hit in (Hit(study, s, image) for s in series for image in s.every_image):
                for name in _names(hit.image.path):
                    self._by_name[name].setdefault(study.name, []).append(hit)
                    self._by_folder[hit.image.path.parent, name].append(hit)

    def find(self, label: Label, among: Collection[str] = ()) -> list[Hit]:
        """In the studies of these names, or in any."""
        named = Path(os.path.normpath(label.file))
        name = folded(named.name)

        def fitting(hits: Iterable[Hit]) -> list[Hit]:
            own = (hit for hit in hits if not among or hit.study.name in among)
            return [hit for hit in own if label.frame in (None, hit.image.frame + 1)]

        if exact := fitting(self._by_folder.get(((self._root / named).parent, name), [])):
            return exact
        by_study = self._by_name.get(name, {})
        hits = (hit for study in sorted(among or by_study) for hit in by_study.get(study, []))
        return [hit for hit in fitting(hits) if _ends_with(hit.image.path, named)]


def unused_file(label: Label, study: Study, need: Need) -> Skipped | None:
    """The labelled file, if the study has it but cannot take a slice from it."""
    candidates = axial_candidates(study, need)
    files = study.skipped + [
        Skipped(image.path, series.skip or _unfit(series))
        for series in study.series
        if series not in candidates
        for image in series.every_image
    ]
    named = Path(os.path.normpath(label.file))
    found = [f for f in files if folded(named.name) in _names(f.path) and _ends_with(f.path, named)]
    return max(found, key=lambda file: file.unread, default=None)


def _unfit(series: Series) -> str:
    return "sagittal image" if series.orientation == "sagittal" else "neither T1 nor T2"


def _names(path: Path) -> set[str]:
    name = folded(path.name)
    return {name, folded(path.stem), name.removesuffix(".nii.gz")}


def _ends_with(path: Path, named: Path) -> bool:
    """Whether its folders end as the label's do."""
    folder, end = (folded(without_archive_endings(p.parent.as_posix())) for p in (path, named))
    return end == "." or f"/{folder}".endswith("/" + end.lstrip("/"))
