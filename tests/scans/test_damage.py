import errno
import shutil

import numpy as np
import pytest
from pydicom.uid import RawDataStorage

from midslice.errors import TransientError
from midslice.scans import load
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.scans.readers.dicom import file, header
from midslice.settings.reading import Reading
from tests.support.dicom_files import T2, edit, lumbar_places, uid, write_series, write_study

PLACES = lumbar_places((5, 5, 5))
HARMS = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "cut in the header": lambda path: path.write_bytes(path.read_bytes()[:400]),
    "empty": lambda path: path.write_bytes(b""),
    "zeros": lambda path: path.write_bytes(bytes(2000)),
    "no position": lambda path: edit([path], ImagePositionPatient=None),
    "missing": lambda path: path.unlink(),
}


def read(root):
    return list(read_studies(root, Reading()))


def near(damage, row):
    return any(one.centre and np.allclose(one.centre, PLACES[row][0], atol=0.1) for one in damage)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(("rows", "order"), [([0], 1), ([7], -1), ([8, 9], 1), ([10], -1)])
def test_a_lost_slice_is_placed_where_it_lay(tmp_path, harm, rows, order):
    paths = write_series(tmp_path, PLACES[::order], 4, suffix=".x", **T2)[::order]
    for row in rows:
        HARMS[harm](paths[row])
    [study] = read(tmp_path)
    damage = choose_axial(study).damage
    assert all(near(damage, row) for row in rows)
    assert not any(near(damage, row) for row in (2, 12)) and all(one.centre for one in damage)


def test_a_whole_series_has_no_damage_and_a_good_copy_mends_it(tmp_path):
    paths = write_series(tmp_path, PLACES, 4, **T2)
    shutil.copy(paths[3], tmp_path / "copy.dcm")
    HARMS["cut short"](paths[3])
    (tmp_path / "notes.txt").touch()
    assert choose_axial(read(tmp_path)[0]).damage == []


def test_what_a_scanner_files_beside_a_series_is_no_damage(tmp_path):
    write_series(tmp_path, PLACES, 4, **T2)
    raw = dict.fromkeys(["Rows", "Columns", "BitsAllocated", "PixelData"])
    write_series(tmp_path, PLACES[:1], 4, suffix="XX", SOPClassUID=RawDataStorage, **T2 | raw)
    capture = {"ImageType": ["DERIVED", "SECONDARY"], "ImagePositionPatient": None}
    write_series(tmp_path, PLACES[:1], 4, suffix="SC", **T2 | capture)
    [study] = read(tmp_path)
    assert [file.unread for file in study.skipped] == [False, False]
    assert choose_axial(study).damage == []


def test_a_study_whose_t2_is_all_cut_short_keeps_its_t1(tmp_path):
    for path in write_study(tmp_path)[1]:
        HARMS["cut short"](path)
    [study] = read(tmp_path)
    assert choose_axial(study).slices[0].t1 and "could not be read: 9" in study.notes[0]


def test_names_in_no_order_leave_an_empty_file_unplaced(tmp_path):
    paths = write_series(tmp_path, PLACES, 4, **T2)
    paths[14].write_bytes(b"")
    for path in paths:
        path.rename(tmp_path / uid(path.name))
    [damage] = choose_axial(read(tmp_path)[0]).damage
    assert (damage.centre, damage.reason) == (None, "the file is empty")


def test_a_missing_t1_matters_only_to_a_model_that_reads_it(tmp_path):
    t1, _ = write_study(tmp_path, slabs=[5, 5, 5])
    t1[14].unlink()
    [study] = read(tmp_path)
    assert near(choose_axial(study, "t1+t2").damage, 14)
    assert choose_axial(study).damage == []


def test_unread_scans_count_under_their_own_folder(tmp_path):
    write_study(tmp_path / "0001")
    write_series(tmp_path, PLACES, 4, study="flat", suffix="flat", **T2)
    for name in (
        "0001/SAG/1.dcm",
        "0002/T1/IM1",
        "0002/T2/IM1",
        "0002/a.txt",
        "x/0003/a.mgz",
        "b.zip",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"no scan")
    studies = read(tmp_path)
    counts = {s.name: (sum(f.unread for f in s.skipped), bool(s.problem)) for s in studies}
    assert counts == {
        tmp_path.name: (0, False),
        "0001": (1, False),
        "0002": (2, True),
        "x/0003": (1, True),
        "b.zip": (1, True),
    }
    assert len({s.pseudonym for s in studies}) == len({s.patient for s in studies}) == 5


def test_in_a_shared_folder_an_empty_file_goes_to_the_study_of_its_neighbours(tmp_path):
    for name in "ab":
        for path in write_series(tmp_path, PLACES, 4, study=name, **T2):
            path.rename(tmp_path / f"{name}{path.name}")
    (tmp_path / "b001.dcm").write_bytes(b"")
    assert [len(study.skipped) for study in read(tmp_path)] == [0, 1]


@pytest.mark.parametrize("modules", [[load], [file, header]])
def test_a_failing_disk_is_not_a_damaged_file(tmp_path, monkeypatch, modules):
    def fail(path):
        raise OSError(errno.EIO, "Input/output error")

    write_series(tmp_path, PLACES[:1], 4, **T2)
    [image] = read(tmp_path)[0].series[0].images
    for module in modules:
        monkeypatch.setattr(module, "open_file", fail)
    with pytest.raises(TransientError, match="001.dcm.*Input/output"):
        load.load_image(image)
    assert load.read_header(image.path).transient
