import shutil

import pytest

from midslice.labels.studies import label_studies
from midslice.settings.reading import Reading
from tests.support.dicom_files import lumbar_places, write_series

MARKS = """study_id,series_id,instance_number,condition,level,x,y
11,70,8,Spinal Canal Stenosis,L1/L2,1,1
11,71,1,Left Subarticular Stenosis,L2/L3,1,1
11,71,3,Right Subarticular Stenosis,L2/L3,1,1
11,71,5,Right Subarticular Stenosis,L3/L4,1,1
11,71,6,Left Subarticular Stenosis,L3/L4,1,1
11,71,8,Right Subarticular Stenosis,L4/L5,1,1
11,72,2,Left Subarticular Stenosis,L4/L5,1,1
11,71,1,Left Subarticular Stenosis,L5/S1,1,1
11,71,9,Right Subarticular Stenosis,L5/S1,1,1
12,73,8,Left Subarticular Stenosis,L3/L4,1,1
12,73,2,Left Subarticular Stenosis,L4/L5,1,1
13,74,2,Left Subarticular Stenosis,L4/L5,1,1
"""


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    """Its headers tell no weighting, and study 11 has two axial series."""
    root = tmp_path_factory.mktemp("rsna") / "download"
    rows = ["study_id,series_id,series_description"]
    for study, series in ((11, 71), (11, 72), (12, 73)):
        folder = root / f"train_images/{study}/{series}"
        for path in write_series(folder, lumbar_places(), series, study=study):
            path.rename(path.with_name(path.name.lstrip("0")))
        rows.append(f"{study},{series},Axial T2")
    (root / "train_series_descriptions.csv").write_text("\n".join(rows))
    (root / "train_label_coordinates.csv").write_text(MARKS)
    shutil.make_archive(root, "zip", root)
    return root


@pytest.mark.parametrize(
    ("root", "labels"),
    [("download", None), ("download.zip", None), ("download/train_images", "download")],
)
def test_the_download_is_labelled_data(download, root, labels):
    top = download.parent
    cohort = label_studies(top / root, labels and top / labels, Reading(sequences="t2"))
    [one] = cohort.studies
    files = {level: one.axial.slices[at].t2.path.parts[-2:] for level, at in one.slices.items()}
    assert files == {"L2/L3": ("71", "2.dcm"), "L3/L4": ("71", "6.dcm"), "L4/L5": ("71", "8.dcm")}
    assert cohort.source == "rsna" and "slices apart: 1." in cohort.notes[0]
    out_of_order, no_scans = cohort.left_out
    assert "out of order" in out_of_order.reason and not cohort.problems
    assert (no_scans.name, no_scans.step) == ("13", "no_scans")
