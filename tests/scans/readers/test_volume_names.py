import pytest

from midslice.scans.readers.volume_names import volume_name


def names_of(root, files):
    paths = [root / name for name in files.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return [volume_name(path) for path in paths if path.suffix != ".json"]


@pytest.mark.parametrize(
    ("files", "studies"),
    [
        ("a/ax.nii a/sag.nii b/ax.nii", "a a b"),
        ("a/T2/x.nii a/SAG/y.mha b/T2/x.nii", "a a b"),
        ("a/AxT2frFSE/x.nii a/SagT1Flair/y.nii b/AxT2frFSE/x.nii", "a a b"),
        ("T2/07.nii T2/08.nii T1/07.nii T1/08.nii", "07 08 07 08"),
        ("a/T1/t2_ax.nii a/T1/t2_sag.nii", "a/T1 a/T1"),
        ("07_t2_ax.nii.gz 07_t2_sag.nii.gz 08_t2_ax.nii.gz", "07 07 08"),
        ("case_1_t2.mha case_2_t2.mha", "case_1 case_2"),
        ("t2_ax_p1.nii t2_sag_p1.nii t2_ax_p2.nii t2_sag_p2.nii", "p1 p1 p2 p2"),
        ("p1_v1_ax.nii p1_v2_ax.nii p2_v1_ax.nii", "p1/v1 p1/v2 p2"),
        ("p1_ax_tse.nii p1_sag_tse.nii p2_AxFSE.nii p2_SagFSE.nii", "p1 p1 p2 p2"),
        ("001.nii 002.nii", "001 002"),
        ("t1_ax.nii t1_sag.nii t2_ax.nii t2_sag.nii", ". . . ."),
        ("4_t2_tra.nii 6_t2_tra.nii 2_t2_sag.nii", ". . ."),
        ("t2_tra_L3L4.nii t2_tra_L4L5.nii", ". ."),
        ("Lumbar_3.nii Lumbar_3.json Lumbar_5.nii", ". ."),
        ("x_Spine_1_20200101120000_1.nii x_Spine_2_20200101120000_2_i00001.nii", ". ."),
        ("x_t2_20200101120000_4.nii x_t2_20210101120000_4.nii", "20200101120000 20210101120000"),
        ("1_T1_0_77.nii 1_T2_0_78.nii 2_T1_0_79.nii 2_T2_0_80.nii", "1 1 2 2"),
        ("sub-1/ses-a/anat/sub-1_ses-a_T2w.nii sub-2/anat/sub-2_T2w.nii", "sub-1/ses-a sub-2"),
        ("sub-1_ses-a_T2w.nii sub-1_ses-b_T2w.nii", "sub-1/ses-a sub-1/ses-b"),
        ("sub-1_run-1_T2w.nii sub-1_run-2_T2w.nii", "sub-1 sub-1"),
        ("sub-1_acq-a_T2w.nii sub-1_acq-b_T2w.nii", "sub-1 sub-1"),
    ],
)
def test_which_files_are_one_study(tmp_path, files, studies):
    found = [name.study_folder for name in names_of(tmp_path / "scans", files)]
    assert found == [tmp_path / "scans" / study for study in studies.split()]


def test_slabs_copies_and_masks(tmp_path):
    files = "ax_i00001.nii ax_i00008.nii ax_i00008_Eq_1.nii sag_Eq_1.nii ax_seg.nii"
    even, uneven, copy, lone_copy, mask = names_of(tmp_path, files)
    assert even.series == uneven.series != lone_copy.series
    assert [name.uneven for name in (even, uneven, lone_copy)] == [False, True, True]
    assert [name.is_copy for name in (uneven, copy, lone_copy)] == [False, True, False]
    assert mask.is_mask and not even.is_mask


def test_a_visits_name_is_no_weighting(tmp_path):
    [name] = names_of(tmp_path, "sub-07/ses-T1/anat/sub-07_ses-T1_T2w.nii.gz")
    assert (name.subject, name.description) == ("sub-07", "T2w")
