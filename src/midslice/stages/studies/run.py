"""Read an archive's headers once, and deal its studies out to the batches."""

import pickle
from functools import partial
from pathlib import Path
from typing import NamedTuple

from midslice.files import key_of
from midslice.parallel import forked_map
from midslice.plan.inventory import UNREADABLE, ChangedInput, content_digest
from midslice.plan.jobs import Results
from midslice.scans.find import IndexedStudy, index_studies
from midslice.scans.study import Series, Study
from midslice.stages.ingest.jobs import DataPaths
from midslice.stages.ingest.user_files import UserFiles, check_scans_unchanged
from midslice.stages.studies.jobs import ListStudies
from midslice.stages.work import Work


class ListedStudy(NamedTuple):
    indexed: IndexedStudy
    key: str
    """Of its series and their files' contents, and not of where they lie."""
    files: str
    """A key of the contents alone."""
    has_unreadable_file: bool
    """Its key then says so, and changes once the file can be read."""

    def check_unchanged(self, study: Study) -> None:
        if key_of([content_digest(path) for path in _paths(study)]) != self.files:
            raise ChangedInput(study.name)


def run(job: ListStudies, work: Work) -> None:
    files = UserFiles(DataPaths(root=job.scans.root))
    in_parallel = partial(forked_map, workers=work.workers)
    studies = index_studies(files.root, job.scans.reading, in_parallel)

    def keys(number: int) -> tuple[str, str, bool]:
        study = studies[number].load()
        files.check_read(study)
        unread = sorted(files.digest(file.path) for file in study.skipped if file.unread)
        series = [_described(one, files) for one in study.series]
        key = key_of(study.pseudonym, study.problem, study.non_lumbar, series, unread)
        return key, key_of([files.digest(path) for path in _paths(study)]), UNREADABLE in unread

    batches: list[list[ListedStudy]] = [[] for _ in range(job.batches)]
    for number, found in enumerate(in_parallel(keys, range(len(studies)))):
        batches[number % job.batches].append(ListedStudy(studies[number], *found))
    check_scans_unchanged(job.scans)
    for number, batch in enumerate(batches):
        work.put(f"batch {number + 1}", pickle.dumps(batch), ".pickle")
    work.say(f"{len(studies):,} studies")


def read_batch(listing: Results, number: int) -> list[ListedStudy]:
    """Listings are never versioned, so this pickle is always one that this project wrote."""
    return list(pickle.loads(listing.files()[f"batch {number + 1}"].read_bytes()))


def _paths(study: Study) -> list[Path]:
    return list(dict.fromkeys(image.path for series in study.series for image in series.images))


def _described(series: Series, files: UserFiles) -> object:
    """Settings, sample sheets, sidecars and files' names act on the picks only through these."""
    images = [(files.digest(one.path), one.frame, one.uneven) for one in series.images]
    damage = [(one.reason, one.centre) for one in series.damage]
    marks = series.weighting, series.caveat, series.skip, series.preferred, series.named
    return images, damage, marks, series.non_lumbar, series.included
