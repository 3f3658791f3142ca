import json

import numpy as np
import pytest
from PIL import Image, ImageFilter

from midslice.commands.predict import predict
from tests.support.dicom_files import write_study
from tests.support.generated import ROOT
from tests.support.projects import Project, read_rows, run

pytestmark = pytest.mark.slow

UNSEEN = 3 * 40


@pytest.fixture
def pairs(real_data, tmp_path):
    """Six studies of three real T1 and T2 pairs each."""
    t1, t2 = (
        [np.asarray(Image.open(path)).astype(np.uint16) for path in sorted(folder.iterdir())]
        for folder in (real_data / "lumbar-pairs/T1", real_data / "lumbar-pairs/T2")
    )
    for n in range(0, 18, 3):
        write_study(tmp_path / f"scans/{n:04}", t1[n : n + 3], t2[n : n + 3], Manufacturer="Real")
    return tmp_path / "scans"


def test_real_pairs_pass_as_studies_and_a_synthetic_model_is_sure_of_none(pairs, origin, tmp_path):
    studies = json.loads(run("midslice", "inspect", pairs, "--json"))
    assert [(study["status"], len(study["slices"])) for study in studies] == [("ok", 3)] * 6

    rows = predict(pairs, tmp_path / "out", origin / "results/model").rows
    assert len(rows) == 18
    assert all(row["status"] != "selected" and "synthetic scans" in row["reason"] for row in rows)


def test_the_demos_model_declines_real_pairs(pairs, tmp_path):
    """The tiny model's five patients are too few to tell what is unlike them."""
    if not (ROOT / "results/model/model.json").exists():
        pytest.skip("needs the model that `make demo` trains")
    done = predict(pairs, tmp_path / "out", ROOT / "results/model")
    assert done.statuses == {"unfamiliar": 18}
    assert not any(row["file"] for row in done.rows)
    assert len({row["study"] for row in done.rows if row["candidate_file"]}) == 6
    assert "unlike the synthetic scans" in done.rows[0]["reason"]


def test_the_papers_method_names_the_level_and_knows_what_is_no_spine(real_data, tmp_path):
    root = real_data / "lumbar-levels"
    settings = {"data.root": root, "grid.reducers": ["full"], "grid.learners": ["fgsvm"]}
    project = Project.start(tmp_path / "project", settings | {"search.evaluations": 30})
    project.snakemake("evaluate")
    assert project.metrics["patient"]["accuracy"] >= 0.93

    header, *lines = (root / "labels.csv").read_text().splitlines()
    (tmp_path / "labels.csv").write_text("\n".join([header, *lines[UNSEEN:]]))
    project.set({"data.labels": tmp_path / "labels.csv", "evaluation.repeats": 1}).snakemake(
        "model"
    )

    def classified(name, pictures):
        (tmp_path / name).mkdir()
        for number, picture in enumerate(pictures):
            picture.save(tmp_path / name / f"{number}.png", compress_level=1)
        model, out = project / "results/model", tmp_path / f"{name}-out"
        run("midslice", "predict", tmp_path / name, "--model", model, "--out", out)
        return read_rows(out / "predictions.csv")

    unseen = read_rows(root / "labels.csv")[:UNSEEN]
    slices = [Image.open(root / row["image"]).convert("L") for row in unseen]
    answers = [row["label"] for row in classified("plain", slices)]
    assert np.equal(answers, [row["label"] for row in unseen]).mean() > 0.88

    noise = np.random.default_rng(0).normal
    blurred = [picture.filter(ImageFilter.GaussianBlur(0.7)) for picture in slices[::2]]
    noisy = [
        Image.fromarray(noise(np.asarray(p), 3).clip(0, 255).astype("u1")) for p in slices[1::2]
    ]
    assert sum(row["status"] == "unfamiliar" for row in classified("mild", blurred + noisy)) <= 1

    paths = [
        sorted((real_data / name).rglob("*.jpg"))[::30] for name in ("skin-isic", "fundus-idrid")
    ]
    others = [
        Image.open(path).convert(mode) for path in paths[0] + paths[1] for mode in ("RGB", "L")
    ]
    assert {row["status"] for row in classified("others", others)} == {"unfamiliar"}
