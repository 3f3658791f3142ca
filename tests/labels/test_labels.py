import os
import shutil

import nibabel
import numpy as np
import pytest
from PIL import Image

from midslice.datasets.detect import holds_slices
from midslice.errors import InputError
from midslice.labels.studies import label_studies, read_label_file
from midslice.scans.find import read_studies
from midslice.scans.readers.slice_folders import pair_folders
from midslice.settings.reading import Reading
from midslice.tables import write_table
from tests.support.dicom_files import T1, T2, lumbar_places, noise, write_series, write_study

PLACES = lumbar_places()


def label(root, table=None, need=None):
    if table:
        (root / "labels.csv").write_text(table)
    return label_studies(root, None, Reading(), need=need)


@pytest.mark.parametrize("slice_", ["5", "005.dcm", "0007/s/T1/005.dcm", "T2\\005.DCM"])
def test_ways_to_name_a_slice(tmp_path, slice_):
    write_study(tmp_path / "0007/s")
    write_study(tmp_path / "0008/t")
    cohort = label(tmp_path, f"patient,level,slice\n7,l4/5,{slice_}\n7,D5,none\n9,L4-L5,2\n")
    assert [one.slices for one in cohort.studies] == [{"L4/L5": 4, "L5/S1": None}]
    assert [one.name for one in cohort.left_out] == ["0008/t", "9"]
    assert not cohort.problems


@pytest.mark.parametrize("row", ["D4,10", "D4,0", "D4,x.dcm", "D4,1", "D3,3"])
def test_impossible_rows_name_their_line(tmp_path, row):
    write_study(tmp_path / "Smith")
    cohort = label(tmp_path, f"patient,level,slice\nSmith,D3,2\nSmith,{row}\n")
    assert "labels.csv, line 3" in cohort.problems[0]
    assert not cohort.studies and "Smith" not in cohort.left_out[0].reason


def test_only_a_path_settles_a_series_or_a_study(tmp_path):
    for name in ("1/a", "2/b", "2/c"):
        write_study(tmp_path / name)
    write_series(tmp_path / "1/a/again", PLACES, 6, study="a", **T2)
    write_series(tmp_path / "3/T1", PLACES[::-1], 5, **T1)
    write_series(tmp_path / "3/T2", PLACES[::-1], 4, **T2)
    cohort = label(tmp_path, "patient,level,slice\n1,D3,2\n2,D3,2\n3,D3,2\n")
    series, study, _, numbering = (one.reason for one in cohort.left_out)
    assert "T2 series 4, 6" in series and "several studies" in study
    assert "InstanceNumber 2" in numbering
    cohort = label(tmp_path, "patient,level,slice\n1,D3,1/a/T2/002.dcm\n2,D3,2/c/T2/002.dcm\n")
    paths = [one.axial.slices[one.slices["L3/L4"]].t2.path for one in cohort.studies]
    assert paths == [tmp_path / "1/a/T2/002.dcm", tmp_path / "2/c/T2/002.dcm"]


def test_the_authors_files(tmp_path):
    def scan(patient, series, places=PLACES, pixels=None):
        timing = T1 if series.startswith("T1") else T2
        folder = tmp_path / "01_MRI_Data" / f"{patient:04}" / "L-SPINE_20160309" / series
        write_series(folder, places, int(series[-1]), pixels, patient, ".ima", **timing)

    for patient in (1, 3, 4, 5):
        scan(patient, "T1_TSE_TRA_0005")
        scan(patient, "T2_TSE_TRA_384_0004")
    scan(3, "T2_TSE_TRA_384_0006", [(c + np.array([0, 0, 9]), a, d) for c, a, d in PLACES])
    scan(4, "T2_TSE_TRA_384_0006")
    for series in ("T1_TSE_TRA_0005", "T2_TSE_TRA_384_0004"):
        twice = [[x for x in items for _ in "12"] for items in (PLACES, noise(9))]
        scan(6, series, *twice)
    (tmp_path / "Slices Numbers.csv").write_text("1,0,5,8\n3,2,5,8\n4,2,5,8\n5,2,5,12\n6,2,5,8\n")
    for name in ("T1", "T2"):
        (tmp_path / f"{name}_Subfolders.csv").write_text(f"{name}_TSE_TRA\n" * 5)
    cohort = label(tmp_path)
    assert cohort.public_layout
    slices = [list(one.slices.values()) for one in cohort.studies]
    assert slices == [[None, 4, 7], [1, 4, 7], [1, 4, 7]]
    assert cohort.studies[1].axial.slices[0].t2.series_number == 4
    assert "T2 series 4, 6" in cohort.left_out[0].reason
    assert "line 4: for patient 5, slice 12 does not exist" in cohort.problems[0]


@pytest.mark.parametrize("pattern", ["{w}_000{p}_{i}.png", "{p}/{i}.png", "{p}{i}.png"])
def test_two_folders_of_pictures(tmp_path, pattern):
    rows = ["patient,level,slice"]
    for p in (1, 2):
        for i in (1, 2, 10):
            for w in ("T1", "T2"):
                path = tmp_path / w / pattern.format(w=w, p=p, i=i)
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(noise(1, w, p, i)[0]).save(path)
            rows.append(f"{p},{'D4' if i == 10 else 'other'},{path.relative_to(tmp_path)}")
    cohort = label(tmp_path, "\n".join(rows))
    assert holds_slices(tmp_path, None)
    assert [(len(s.axial.slices), s.slices) for s in cohort.studies] == [(3, {"L4/L5": 2})] * 2
    assert len({one.study.patient for one in cohort.studies}) == 2
    path.unlink()
    with pytest.raises(InputError, match="T1 has 6 and T2 has 5"):
        pair_folders(tmp_path / "T1", tmp_path / "T2")


def test_dicom_folders_pair_by_position(tmp_path):
    t1 = write_series(tmp_path / "a", PLACES[::-1], 5, **T1)
    t2 = write_series(tmp_path / "b", PLACES, 4, **T2)
    pairs = [(a.path, b.path) for a, b in pair_folders(tmp_path / "a", tmp_path / "b").pairs]
    assert pairs == list(zip(t1, t2[::-1], strict=True))


def test_a_pick_with_only_t1_keeps_the_studys_labels(tmp_path):
    _, t2 = write_study(tmp_path / "a")
    t2[4].unlink()
    table = "study,level,slice,reader\na,D3,a/T2/002.dcm,Ann\na,D4,a/T1/005.dcm,\n"
    [one] = label(tmp_path, table, "any").studies
    assert (one.slices, one.readers) == ({"L3/L4": 1, "L4/L5": 4}, {"L3/L4": "Ann"})
    [one] = label(tmp_path, table, "t2").studies
    assert one.slices == {"L3/L4": 1} and "no T2 image" in one.lost["L4/L5"]


def test_a_damaged_file_loses_only_its_own_label(tmp_path):
    _, t2 = write_study(tmp_path / "a")
    t2[4].write_bytes(b"")
    cohort = label(tmp_path, "study,level,slice\na,D3,T2/002.dcm\na,D4,T2/005.dcm\n")
    assert list(cohort.studies[0].slices) == ["L3/L4"] and not cohort.problems
    assert "empty" in cohort.studies[0].lost["L4/L5"]


@pytest.mark.parametrize("tags", [T1, {}, {"RepetitionTime": 3000, "EchoTime": 20}])
@pytest.mark.parametrize("slice_", ["5", "005.dcm"])
def test_any_axial_series_can_be_labelled_and_a_failed_study_comes_back(tmp_path, tags, slice_):
    write_series(tmp_path / "7/axial", PLACES, 3, **tags)
    table = f"patient,level,slice\n7,D4,{slice_}\n7,D5,none\n7,D3,NA\n"
    assert label(tmp_path, table, "any").studies[0].slices == {"L4/L5": 4, "L5/S1": None}
    cohort = label(tmp_path, table)
    [failed] = cohort.failed
    assert failed.scanned == {"L4/L5": True, "L5/S1": False} and not cohort.problems
    assert "No usable axial T2" in failed.reason


def test_the_tables_word_on_patients_wins_and_is_shown(tmp_path):
    ids = {"north/Alpha": "", "north/Bravo": "", "x": "same", "y": "same", "v": "1", "w": "2"}
    for name, patient_id in ids.items():
        write_study(tmp_path / name, PatientID=patient_id)
    rows = ["Alpha,", "Bravo,", "X,x", "Y,y", "V,v", "v,w"]
    cohort = label(tmp_path, "patient,study,level,slice\n" + "".join(f"{r},D3,2\n" for r in rows))
    patient = {one.study.name: one.study.patient for one in cohort.studies}
    assert patient.keys() == ids.keys()
    assert len(set(patient.values())) == 5 and patient["v"] == patient["w"]
    pseudonym = {one.study.name: one.study.pseudonym for one in cohort.studies}
    for pair, guess in (("xy", "one patient,"), ("vw", "different patients")):
        [note] = [note for note in cohort.notes if all(pseudonym[n] in note for n in pair)]
        assert guess in note


def test_a_folder_name_in_latin_1(tmp_path):
    name = os.fsdecode(b"R\xfccken")
    write_study(tmp_path / name, study="a")
    write_table(
        tmp_path / "labels.csv", ["study", "level", "slice"], [[name, "D3", f"{name}/T2/002.dcm"]]
    )
    assert label(tmp_path).studies[0].slices == {"L3/L4": 1}


def test_only_the_labelled_studies_need_loading(tmp_path):
    for name in "abc":
        write_study(tmp_path / name)
    studies = list(read_studies(tmp_path, Reading()))
    (tmp_path / "labels.csv").write_text("study,level,slice\nb,D3,2\nz,D3,2\n")
    file = read_label_file(tmp_path, None)
    assert file.concerns(studies) == studies[1:2]
    assert file.match(studies[1:2], tmp_path).studies[0].slices == {"L3/L4": 1}


@pytest.mark.parametrize("inside", ["visit", "0007/visit"])
def test_a_table_for_folders_fits_their_archives(tmp_path, inside):
    write_study(tmp_path / "plain" / inside)
    shutil.make_archive(tmp_path / "scans/0007", "zip", tmp_path / "plain")
    for row in ("7,", ",0007/visit"):
        table = f"patient,study,level,slice\n{row},D3,0007/visit/T2/002.dcm\n"
        assert label(tmp_path / "scans", table).studies[0].slices == {"L3/L4": 1}


@pytest.mark.parametrize("row", ["7,,D3,2", "7,,D3,002.dcm", ",7,D3,T2/002.dcm"])
def test_an_archive_or_a_conversion_beside_a_study_takes_no_label_from_it(tmp_path, row):
    write_study(tmp_path / "7", PatientID="7")
    shutil.make_archive(tmp_path / "download", "zip", tmp_path, "7")
    volume = nibabel.Nifti1Image(np.dstack(noise(9)), np.diag([1, 1, 4, 1]))
    volume.to_filename(tmp_path / "7/t2.nii")
    cohort = label(tmp_path, f"patient,study,level,slice\n{row}\n", "any")
    assert [(one.study.name, one.slices) for one in cohort.studies] == [("7", {"L3/L4": 1})]
    assert [one.labelled for one in cohort.left_out] == [False, False]
