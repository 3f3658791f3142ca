"""An archive's picks as a stage, and training on the finder's picks."""

import shutil

import pytest

from midslice.commands.predict import predict
from tests.support.manual import blocks
from tests.support.projects import TINY_PATIENTS, Project, read_rows, run

pytestmark = pytest.mark.slow

NAME = "Plantedname"


def picks(rows):
    return [(row["study"], row["level"], row["status"], row["file"] or None) for row in rows]


def test_a_project_that_only_predicts_grows_by_one_study_and_shares_no_name(scans, tmp_path):
    first, *rest = sorted((scans / "01_MRI_Data").iterdir())
    first.rename(tmp_path / NAME)
    for folder in rest:
        folder.rename(folder.with_name(f"{NAME} {folder.name}"))
    (scans / f"{NAME}.zip").write_bytes(b"a broken archive")
    settings = {"predict.root": scans, "predict.batches": 2, "predict.exports": ["nifti"]}
    project = Project.start(tmp_path / "project", settings, "predict")
    assert project.snakemake().computed == {"predict": TINY_PATIENTS}

    (tmp_path / NAME).rename(scans / NAME)
    project.set({"predict.batches": 3})
    assert project.work("dvc", "repro", "predict").computed == {"predict": 1}
    by_command = predict(scans, tmp_path / "picks", review=False)
    assert picks(read_rows(project / "private/picks/selections.csv")) == picks(by_command.rows)
    assert sum(bool(row["file"]) for row in by_command.rows) >= 3 * TINY_PATIENTS
    assert len(list(project.folder.glob("private/picks/nifti/S-*"))) == TINY_PATIENTS

    versioned = read_rows(project / "results/picks/selections.csv")
    assert len(versioned) == len(by_command.rows)
    project.commit()
    tracked = [project / name for name in project.run("git", "ls-files").splitlines()]
    for path in [*tracked, *project.folder.glob("results/**/*")]:
        assert not path.is_file() or NAME.encode() not in path.read_bytes() + bytes(path), path

    # The folder is not versioned, so going back must write it again, without picking again.
    project.set({"predict.exports": []}).snakemake("predict")
    assert not (project / "private/picks/nifti").exists()
    assert project.set({"predict.exports": ["nifti"]}).snakemake("predict").computed == {}
    assert (project / "private/picks/nifti/manifest.csv").exists()

    shutil.rmtree(scans)
    shutil.rmtree(project / "private")
    assert project.snakemake("predict").stages == set()


def test_a_users_own_rules_follow_the_model_and_its_picks(project, origin):
    with (project / "Snakefile").open("a") as snakefile:
        snakefile.write("\n\n" + blocks("docs/experiments.md", "python")[0])
    settings = {"predict.model": "results/model", "predict.review": False}
    project.set(settings | {"predict.root": origin / "../scans/01_MRI_Data/0001"})
    targets = "results/model.tar", "results/for-review.csv"

    assert project.snakemake(*targets).stages == {"predict"}
    rows = read_rows(project / "results/picks/selections.csv")
    assert {(row["method"], row["in_training"]) for row in rows} == {("model+sagittal", "True")}
    assert "Nothing to be done" in project.snakemake(*targets).output

    project.set({"selection.confidence": 0.5}).snakemake(targets[0])
    card = run(
        "tar", "--extract", "--to-stdout", "--file", project / targets[0], "model/model.json"
    )
    assert '"confidence": 0.5' in card
