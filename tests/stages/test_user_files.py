"""Nothing of the user's is lost, and nothing passing or changed is stored as a result."""

import errno
from pathlib import Path
from types import SimpleNamespace

import pytest

from midslice.backbones.catalogue import backbone_entry
from midslice.errors import InputError, TransientError
from midslice.plan import inventory
from midslice.plan.jobs import Results
from midslice.plan.layout import PHANTOMS, STORE
from midslice.plan.store import Publication, is_whole, publish
from midslice.settings.project import Settings
from midslice.stages import cleaning
from midslice.stages.features import weights
from midslice.stages.features.jobs import Backbone, machine
from midslice.stages.ingest import phantom
from midslice.stages.ingest import slices as ingest
from midslice.stages.planner import make_plan
from midslice.stages.register import planes
from midslice.stages.register import run as register
from midslice.stages.work import Work
from tests.support.dicom_files import write_study

KEY = "0123456789abcdef"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cleaning, "lock_project", lambda: None)


def write(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def finished(manifest, run):
    work = Work("", Path(manifest), "", 1)
    run(work)
    work.finish()
    return str(manifest)


def files_in(folder):
    return {p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file()}


def write_phantom(monkeypatch):
    def cohort(root, *_, **__):
        for name in ("0001/a.dcm", "labels.csv"):
            write(root / name, "synthetic")

    monkeypatch.setattr(phantom, "write_cohort", cohort)
    job = SimpleNamespace(simulation=SimpleNamespace(patients=1, seed=0))
    finished(STORE / f"phantom/job-cohort.{KEY}.json", lambda work: phantom.run(job, work))
    return PHANTOMS / f"cohort.{KEY}"


def test_clean_removes_only_what_it_wrote_and_no_setting_names(monkeypatch):
    cohort = write_phantom(monkeypatch)
    mine = [PHANTOMS / "scans/a.dcm", PHANTOMS / f"old.{KEY}/a.dcm", STORE / "search/notes.txt"]
    for path in (*mine, cohort / "labels.csv", cohort / "reviewed.csv"):
        write(path)

    write("params.yaml", f"grid: {{methods: []}}\ndata: {{root: {cohort}/0001}}")
    cleaning.remove_old_results(dry_run=False)
    assert "0001/a.dcm" in files_in(cohort)

    write(cohort / "labels.csv", "synthetic")
    write_phantom(monkeypatch)
    write(cohort / "labels.csv")
    write("params.yaml", "grid: {methods: []}")
    assert cohort in cleaning.remove_old_results(dry_run=False)
    assert files_in(cohort) == {"labels.csv", "reviewed.csv"}
    assert all(path.exists() for path in mine)


def test_an_edited_synthetic_cohort_is_not_written_over(monkeypatch):
    write(write_phantom(monkeypatch) / "labels.csv")
    with pytest.raises(InputError, match="labels.csv was changed"):
        write_phantom(monkeypatch)
    assert (PHANTOMS / f"cohort.{KEY}/labels.csv").read_text() == "mine"


def test_publishing_keeps_the_users_files_and_edits():
    def published(key, tables):
        def run(work):
            for name, text in tables.items():
                work.publish(f"tables/{name}", text.encode())

        manifest = finished(STORE / f"report/job-page.{key}.json", run)
        publish(publication := Publication(stage="report", manifests=[manifest]))
        return publication.stamp

    published(KEY, {"old.csv": "1", "edited.csv": "2"})
    for name in ("tables/edited.csv", "tables/added.csv", "report/notes.txt"):
        write(f"results/{name}")

    assert is_whole(published(KEY[::-1], {"edited.csv": "3"}))
    assert files_in("results/tables") == {"edited.csv", "added.csv"}
    assert Path("results/report/notes.txt").exists()
    assert [path.read_text() for path in Path("private/kept/tables").iterdir()] == ["mine"]


def fail_once(monkeypatch, module, name, error):
    def fail(*_):
        monkeypatch.setattr(module, name, sound)
        raise error

    sound = getattr(module, name)
    monkeypatch.setattr(module, name, fail)


def test_a_file_that_could_not_be_hashed_is_tried_again(monkeypatch):
    write("scans/a")
    fail_once(monkeypatch, inventory, "content_digest", OSError(errno.EIO, "I/O error"))
    assert inventory.list_files(Path("scans")) == {"a": inventory.UNREADABLE}
    assert len(inventory.list_files(Path("scans"))["a"]) == 64


def test_a_passing_error_in_register_is_not_stored_as_damage(monkeypatch):
    write_study(Path("scans/1"))
    write("scans/labels.csv", "study,level,slice\n1,L4/L5,2\n")
    cohort, _, job, *_ = make_plan(Settings(data={"root": "scans"})).jobs
    finished(cohort.manifest, lambda work: ingest.run(cohort, work))
    fail_once(monkeypatch, planes, "load_plane", TransientError("I/O error"))

    with pytest.raises(TransientError):
        finished(job.manifest, lambda work: register.run(job, work))
    assert not files_in(STORE / "register")


def test_weights_that_changed_since_their_first_use_are_refused(monkeypatch):
    write("weights", "first")
    monkeypatch.setattr(weights, "fetch_weights", lambda *_: Path("weights"))
    digest = weights.file_digest("weights").encode()
    pin = finished(STORE / f"features/job-pin.{KEY}.json", lambda work: work.put("pin", digest))
    backbone = Backbone(name="vgg16", entry=backbone_entry("vgg16"), pin=Results(manifests=[pin]))
    assert weights.weights_of(backbone, machine(Settings())) == Path("weights")

    write("weights", "second")
    with pytest.raises(InputError, match="not those that this project first used"):
        weights.weights_of(backbone, machine(Settings()))
