"""Whole jobs, as a user does them."""

import gzip
import json
import shutil

import numpy as np
import pydicom
import pytest
from PIL import Image

from midslice import __version__
from midslice.commands.predict import predict
from midslice.labels.studies import label_studies
from midslice.settings.reading import Reading
from tests.support.browser import open_page
from tests.support.dicom_files import write_study
from tests.support.projects import TINY, TINY_PATIENTS, Project, read_rows, run
from tests.support.review import reading

pytestmark = pytest.mark.slow

NAME, BORN = "Plantedname", "19610407"
HOSTILE = "<img src=x onerror=alert(1)>$(touch x)$a_{"
QUICK = TINY | {"grid.reducers": ["full"], "evaluation.repeats": 1}


def test_a_model_picks_in_order_and_knows_its_training_studies(origin, tmp_path):
    scans = origin / "../scans"
    run("midslice", "predict", scans, "--model", origin / "results/model", "--out", tmp_path)

    rows = read_rows(tmp_path / "selections.csv")
    labelled = [str((scans / row["slice"]).resolve()) for row in read_rows(scans / "labels.csv")]
    picked = [str((scans / row["t2_file"]).resolve()) for row in rows]
    assert np.equal(picked, labelled).mean() > 0.8
    assert {row["in_training"] for row in rows} == {"True"}
    scoring = ["midslice", "score", tmp_path / "selections.csv", "--labels", scans / "labels.csv"]
    assert "The model was trained on it" in run(*scoring, status=2)


def test_the_results_record_the_version(origin):
    results = origin / "results"
    for table in (results / "leaderboard.csv", *results.glob("plots/*.csv")):
        assert {row["midslice_version"] for row in read_rows(table)} == {__version__}
    for record in (results / "metrics.json", results / "model/model.json"):
        assert json.loads(record.read_text())["midslice"] == __version__
    assert f"midslice {__version__}" in (results / "report.html").read_text()


@pytest.mark.parametrize("width", [1300, 380])
def test_the_report_opens_offline_with_its_answer(origin, width):
    with open_page(origin / "results/report.html", width=width) as page:
        exact = f"{origin.metrics['patient']['exact']:.1%}"
        assert f"{exact} of synthetic discs" in page.inner_text("h1")
        assert "The data is synthetic" in page.inner_text("header")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_reviewing_some_studies_trains_on_those_alone_and_no_name_is_shared(scans, tmp_path):
    for table in scans.glob("*.csv"):
        table.unlink()
    for number, folder in enumerate(sorted((scans / "01_MRI_Data").iterdir())):
        for path in list(folder.rglob("*.ima")):
            dataset = pydicom.dcmread(path)
            dataset.PatientName, dataset.PatientID = f"{NAME}^{number}", f"{NAME}{number}"
            dataset.PatientBirthDate = BORN
            dataset.SeriesDescription += f" {NAME} <b>"
            dataset.save_as(path.with_name(f"{NAME}_{BORN}_{path.name}"))
            path.unlink()
        folder.rename(folder.with_name(f"{NAME} {number} {BORN} {HOSTILE}"))
    write_study(scans / f"{NAME} without T2 {BORN}", t2=[], PatientName=NAME, PatientID=NAME)

    predict(scans, tmp_path / "picks", method="geometry")
    with reading(tmp_path / "picks/review.html") as reader:
        _, table = reader.press("Shift+A j " * (TINY_PATIENTS - 1)).download()
        (tmp_path / "labels.csv").write_bytes(table.read_bytes())
    reviewed = {row["study"] for row in read_rows(tmp_path / "labels.csv")}
    assert 3 <= len(reviewed) < TINY_PATIENTS
    # Too few of these patients have their upper two discs scanned.
    lines = (tmp_path / "labels.csv").read_bytes().splitlines(keepends=True)
    lower = (line for line in lines if b"L1/L2" not in line and b"L2/L3" not in line)
    (tmp_path / "labels.csv").write_bytes(b"".join(lower))

    data = {"data.root": scans, "data.labels": tmp_path / "labels.csv"}
    project = Project.start(tmp_path / "project", QUICK | data)
    project.repro()
    project.commit()
    model = json.loads((project / "results/model/model.json").read_text())
    names = {row["pseudonym"]: row["name"] for row in read_rows(project / "private/pseudonyms.csv")}
    assert {names[study] for study in model["training_data"]["pseudonyms"]} == reviewed

    out = tmp_path / "exported"
    command = ["predict", scans, "--model", project / "results/model", "--export", "nifti"]
    run("midslice", *command, "--out", out, status=1)
    tracked = [project / name for name in project.run("git", "ls-files").splitlines()]
    shared = [*tracked, *(project / ".dvc/cache").rglob("*"), *(out / "nifti").rglob("*")]
    assert sum(path.suffix == ".gz" for path in shared) >= 2 * TINY_PATIENTS
    for path in filter(lambda path: path.is_file(), shared):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for secret in (NAME, BORN):
            assert secret.encode() not in content + bytes(path), path
    assert NAME in (out / "selections.csv").read_text()


def test_t2_alone_trains_on_the_levels_that_are_labelled(project, scans, tmp_path):
    for series in list(scans.glob("*/*/*/T1_*")):
        shutil.rmtree(series)
    table = scans / "labels.csv"
    table.write_text("".join(line for line in table.open() if "L3/L4" not in line))

    refused = predict(scans, tmp_path / "refused", project / "results/model")
    assert refused.statuses == {"failed": 3 * TINY_PATIENTS}
    assert "T1" in refused.rows[0]["reason"]

    project.set(QUICK | {"data.root": scans, "data.labels": table, "reading.sequences": "t2"})
    project.snakemake("model")
    rows = predict(scans, tmp_path / "picks", project / "results/model").rows
    assert [row["level"] for row in rows] == ["L4/L5", "L5/S1"] * TINY_PATIENTS
    assert all(row["t2_file"] and not row["t1_file"] for row in rows)


def test_two_folders_of_pictures_train_without_a_geometry_baseline(project, scans, tmp_path):
    lines = ["Patient;Level;Slice"]
    for patient, labelled in enumerate(label_studies(scans, None, Reading()).studies, 1):
        lines += [f"{patient};{level};{row + 1}" for level, row in labelled.slices.items()]
        for row, pair in enumerate(labelled.axial.slices, 1):
            for side, image in (("T1", pair.t1), ("T2", pair.t2)):
                (folder := tmp_path / "two" / side).mkdir(parents=True, exist_ok=True)
                pixels = pydicom.dcmread(image.path).pixel_array
                Image.fromarray(pixels).save(
                    folder / f"{patient:04}_{row:02}.png", compress_level=0
                )
    (tmp_path / "two/labels.csv").write_text("\n".join(lines))

    project.set(QUICK | {"data.root": tmp_path / "two"}).snakemake()

    sizes = read_rows(project / "results/tables/table-02.csv")
    assert [int(row["Labelled"]) for row in sizes[:3]] == [TINY_PATIENTS] * 3
    assert "Geometry is no baseline here" in (project / "results/report.html").read_text()


def test_a_network_fine_tuned_on_composites_picks_slices(project, origin, tmp_path):
    tuning = {"bayes.learners": ["default"], "bayes.input_size": 64, "bayes.epochs": [2, 3]}
    project.set(QUICK | tuning | {"grid.methods": ["bayes"]}).snakemake()

    done = predict(origin / "../scans", tmp_path / "picks", project / "results/model")

    assert done.method.startswith("resnet18 default")
    assert sum(row["t2_file"] is not None for row in done.rows) >= 12


def stripes(folder, count, vertical, rng):
    folder.mkdir(parents=True)
    for number in range(count):
        wave = 128 + 80 * np.sin(np.arange(64) * rng.uniform(0.5, 0.8) + rng.uniform(0, 6))
        pixels = (wave if vertical else wave[:, None]) + rng.normal(0, 15, (64, 64))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.png")


def test_all_four_methods_meet_on_class_folders_under_both_protocols(real_data, tmp_path):
    rng = np.random.default_rng(0)
    for name, vertical in ((HOSTILE, True), ("=level", False)):
        stripes(tmp_path / "pictures" / name, 20, vertical, rng)
    (tmp_path / "pictures/=level/broken.png").write_bytes(b"no picture")
    settings = {
        "data.root": tmp_path / "pictures",
        "evaluation.protocols": "all",
        "evaluation.repeats": 2,
        "grid.learners": ["fgsvm", "adam"],
        **{"bayes.learners": ["default"], "bayes.input_size": 64, "bayes.epochs": [2, 2]},
        **{"guided.backbones": ["resnet18"], "guided.learners": ["both"], "guided.epochs": 1},
        **{"guided.input_size": 64, "guided.source_photos": real_data / "source-photos/ant"},
        **{
            "fuzzy.learners": ["sized"],
            "fuzzy.input_size": 32,
            "fuzzy.epochs": 1,
            "fuzzy.steps": 2,
        },
    }
    project = Project.start(tmp_path / "project", QUICK | settings, "pictures")
    project.snakemake()

    rows = {(row["protocol"], row["method"]) for row in project.leaderboard if row["accuracy"]}
    methods = ("features", "bayes", "guided", "fuzzy")
    assert rows == {(protocol, method) for protocol in ("patient", "paper") for method in methods}
    assert all("Leaky" in row["note"] for row in project.leaderboard if row["protocol"] == "paper")
    assert [row["Class"] for row in read_rows(project / "results/tables/classes.csv")] == [
        HOSTILE,
        "'=level",
    ]
    assert len(read_rows(project / "results/tables/left-out.csv")) == 1
    with open_page(project / "results/report.html") as page:
        assert HOSTILE in page.inner_text("main")
        assert "Split by image" in page.inner_text("header")

    stripes(tmp_path / "new", 4, True, rng)
    rows = predict(tmp_path / "new", tmp_path / "out", project / "results/model").rows
    assert [row["label"] for row in rows] == [HOSTILE] * 4
