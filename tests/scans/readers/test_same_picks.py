"""The form in which scans come must not change their picks."""

import shutil
import subprocess
from pathlib import Path

import pytest

import midslice
from midslice.phantom.cohort import write_patient

pytestmark = pytest.mark.skipif(not shutil.which("dcm2niix"), reason="needs dcm2niix")


def picks_in_each_form(studies, folder):
    """By form, then by study and level: the pick's row."""
    for number, study in enumerate(studies):
        shutil.copytree(study, folder / f"dicom/{number}")
        shutil.make_archive(folder / f"zip/{number}", "zip", study)
        (folder / f"nifti/{number}").mkdir(parents=True)
        command = ["dcm2niix", "-1", "-z", "i", "-o", folder / f"nifti/{number}", study]
        subprocess.run(command, check=True, capture_output=True)
    return {
        form: {
            (row["study"][0], row["level"]): row
            for row in midslice.predict(
                folder / form, folder / f"{form}-picks", review=False, workers=1
            ).rows
        }
        for form in ("dicom", "zip", "nifti")
    }


def in_uneven_file(row):
    file = Path(row["t2_file"] or "none")
    return file.with_name(file.name.replace(".nii", "_Eq_1.nii")).exists()


def check_same_picks(forms):
    """Gives the picks that lie in a file of uneven spacing, which may differ."""
    dicom, packed, nifti = forms.values()
    assert dicom.keys() == packed.keys() == nifti.keys()
    uneven = [key for key, row in nifti.items() if in_uneven_file(row)]
    for key, row in dicom.items():
        for column in ("status", "position_mm", "instance_number", "confidence", "pseudonym"):
            assert packed[key][column] == row[column]
        if key in uneven:
            assert nifti[key]["status"] == "uncertain" and "DICOM" in nifti[key]["reason"]
            continue
        assert nifti[key]["status"] == row["status"]
        assert nifti[key]["position_mm"] == pytest.approx(row["position_mm"], abs=0.05)
        assert bool(nifti[key]["t1_file"]) == bool(row["t1_file"])
    assert sum(row["status"] == "selected" for row in dicom.values()) >= len(dicom) // 2
    return uneven


@pytest.mark.slow
def test_a_synthetic_cohort(tmp_path):
    """With angled slabs, continuous stacks a repeated series and files stored twice."""
    cohort = tmp_path / "cohort"
    studies = [cohort / write_patient(cohort, index, seed=0).study for index in (0, 2, 6, 9)]
    assert len(check_same_picks(picks_in_each_form(studies, tmp_path))) == 0


@pytest.mark.slow
def test_the_real_studies(real_studies, tmp_path):
    studies = ["train_images/100206310", "train_images/1002894806", "Lumbar"]
    forms = picks_in_each_form([real_studies / study for study in studies], tmp_path)
    assert check_same_picks(forms) == [("0", "L1/L2")]
