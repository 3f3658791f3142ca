"""Where the labels of training studies come from."""

import shutil
from importlib import import_module
from pathlib import Path

import pytest

from midslice.datasets.cohort import SliceCohort
from midslice.datasets.image_set import SliceMetadata
from midslice.errors import InputError
from midslice.files import file_digest
from midslice.phantom.cohort import write_cohort
from midslice.plan.jobs import Results
from midslice.settings.project import Settings
from midslice.stages.planner import make_plan
from midslice.stages.work import Work
from tests.support.dicom_files import write_study
from tests.support.projects import run


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_stages(stages, reading=None, **data):
    """Gives the last job's result."""
    plan = make_plan(Settings(data={"root": "scans", **data}, reading=reading or {}))
    for job in (job for job in plan.jobs if job.stage in stages):
        work = Work("", Path(job.manifest), job.planned([]).shared_key, 1)
        import_module(job.target).run(job, work)
        work.finish()
    return Results.of(job).file()


def ingest(reading=None, **data):
    return SliceCohort.read(run_stages(("studies", "ingest"), reading, **data))


def labelled_files(study):
    return {k: study.slices[row].t2.digest for k, row in study.levels.items() if row is not None}


def test_the_finder_labels_the_studies_and_reviewed_labels_win():
    (truth,) = write_cohort(Path("scans"), 1, 0)
    write_study(Path("scans/no sagittal series"))
    true = {
        k: file_digest(Path("scans", disc.file)) for k, disc in truth.discs.items() if disc.file
    }

    cohort = ingest(labels="sagittal")
    (study,) = cohort.items
    assert cohort.model_labelled
    assert len(labelled_files(study).items() & true.items()) >= len(true) - 1
    assert [one.step for one in cohort.left_out] == ["unlabelled"]

    other = study.slices[study.levels["L4/L5"] + 1].t2.digest
    (file,) = (path for path in Path("scans").rglob("*.ima") if file_digest(path) == other)
    Path("reviewed.csv").write_text(f"patient,level,slice\n1,L4/L5,{file.relative_to('scans')}\n")
    (reviewed,) = ingest(labels="sagittal", reviewed="reviewed.csv").items
    assert labelled_files(reviewed) == labelled_files(study) | {"L4/L5": other}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("dcm2niix"), reason="needs dcm2niix")
def test_a_study_and_its_conversion_are_on_one_side_of_every_split():
    write_cohort(Path("scans"), 2, 0)
    Path("scans/converted").mkdir()
    run("dcm2niix", "-o", "scans/converted", "scans/01_MRI_Data/0001")

    stages = ("studies", "ingest", "register", "composite")
    index = SliceMetadata.read(run_stages(stages, labels="sagittal"))

    assert (len(index.studies), len(set(index.table.group))) == (3, 2)


def test_scans_without_t1_are_told_which_key_to_set():
    write_study(Path("scans/1"), t1=[])
    Path("scans/labels.csv").write_text("study,level,slice\n1/T2,L4/L5,2\n")
    with pytest.raises(InputError, match="set reading.sequences to t2 in params.yaml"):
        ingest()
    assert len(ingest({"sequences": "t2"}).items) == 1


def test_an_archive_and_a_sample_sheet_are_read_and_no_path_is_stored():
    for name in ("1", "2"):
        write_study(Path("unpacked", name))
    Path("unpacked/labels.csv").write_text("study,level,slice\n1,L4/L5,2\n2,L4/L5,2\n")
    shutil.make_archive("scans", "zip", "unpacked")
    Path("sheet.csv").write_text("study,patient\n1,A\n2,A\n")

    cohort = ingest({"sample_sheet": "sheet.csv"}, root="scans.zip")
    assert len(cohort.items) == 2
    assert len({study.patient for study in cohort.items}) == 1
    assert cohort.items[0].slices[0].t2.digest in map(file_digest, Path("unpacked").rglob("*.*"))
    assert b"sheet.csv" not in cohort.to_bytes()
