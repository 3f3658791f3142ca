import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from midslice.imaging.plane import Plane
from midslice.review.cards import write_card
from midslice.review.thumbnails import TILE_PIXELS, cut_line, picture, upright
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import read_studies
from midslice.scans.study import Study
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.dicom_files import noise, write_study

tilts = st.tuples(*[st.floats(-20, 20)] * 3)


def place_of(plane, row, column):
    across, down = np.array(plane.row_direction), np.array(plane.column_direction)
    return plane.origin + column * plane.spacing[1] * across + row * plane.spacing[0] * down


def sagittal_plane(tilt, swap=False, signs=(1, 1)):
    axes = Rotation.from_euler("xyz", tilt, degrees=True).apply([[0, 1, 0], [0, 0, -1]])
    across, down = (axes[::-1] if swap else axes) * np.array(signs)[:, None]
    pixels = np.arange(35, dtype=np.float32).reshape(5, 7)
    return Plane(pixels, (0.8, 1.3), (4.0, -60.0, 90.0), tuple(across), tuple(down))


@given(tilts, st.booleans(), st.tuples(*[st.sampled_from([-1, 1])] * 2))
def test_a_sagittal_image_is_turned_head_up_and_no_pixel_changes_place(tilt, swap, signs):
    stored = sagittal_plane(tilt, swap, signs)
    shown = upright(stored)
    assert shown.row_direction[1] > 0.7 and shown.column_direction[2] < -0.7
    for (row, column), value in np.ndenumerate(shown.pixels):
        before = place_of(stored, *divmod(int(value), 7))
        assert place_of(shown, row, column) == pytest.approx(before)


@given(tilts, tilts)
def test_the_drawn_line_lies_in_the_axial_plane(sagittal_tilt, axial_tilt):
    sagittal = sagittal_plane(sagittal_tilt)
    normal = Rotation.from_euler("xyz", axial_tilt, degrees=True).apply([0, 0, 1])
    pair = SlicePair(None, None, 10.0, (25.0, 5.0, 10.0), tuple(normal), 0)
    ends = np.reshape(cut_line(sagittal, pair, 200), (2, 2))
    for x, y in ends:
        point = place_of(sagittal, y / 0.8 - 0.5, x / 1.3 - 0.5)
        assert (point - pair.centre) @ normal == pytest.approx(0, abs=0.1)
    assert math.dist(*ends) == pytest.approx(200, abs=0.2)


def test_pictures_keep_the_shape_of_the_body():
    assert picture(Plane(np.ones((40, 40), np.float32), (2.0, 1.0)), 100).size == (50, 100)


@pytest.fixture
def study(tmp_path):
    write_study(tmp_path / "scans" / "Jane Roe", sagittal=noise(3, "side"))
    return next(read_studies(tmp_path / "scans", Reading()))


def test_a_card_is_plain_json_and_its_pictures_are_named_by_pseudonym(study, tmp_path):
    picks = [Pick("L4/L5", "uncertain", np.int64(4), np.int64(5), np.float32("nan"))]
    card = write_card(study, choose_axial(study), picks, tmp_path / "out", root=tmp_path / "scans")
    assert json.loads(json.dumps(card, allow_nan=False)) == card
    assert card["slices"][4]["cell"] == "Jane Roe/T2/005.dcm"
    names = {path.name for path in (tmp_path / "out" / "review").iterdir()}
    assert names == {f"{study.pseudonym}-axial.jpg", f"{study.pseudonym}-sagittal.jpg"}


def test_an_unreadable_file_leaves_one_black_tile(study, tmp_path):
    choose_axial(study).slices[5].t2.path.write_bytes(b"gone")
    choose_sagittal(study)[0].images[1].path.unlink()
    card = write_card(study, choose_axial(study), [], tmp_path, root=tmp_path)
    assert [i for i, entry in enumerate(card["slices"]) if entry.get("unreadable")] == [5]
    assert "sagittal" not in card
    sheet = np.asarray(Image.open(tmp_path / card["sheet"]["source"]))
    brightness = sheet.reshape(3, TILE_PIXELS, 3, TILE_PIXELS).mean(axis=(1, 3))
    assert np.flatnonzero(brightness < 1).tolist() == [5]


def test_the_key_follows_the_images_and_picks_but_not_the_confidence(study, tmp_path):
    def key(pick, planes=None):
        return write_card(study, choose_axial(study), [pick], tmp_path, planes, root=tmp_path)[
            "key"
        ]

    pick = Pick("L4/L5", "selected", 4, confidence=0.9)
    others = [Plane(pixels.astype(np.float32)) for pixels in noise(9, "other")]
    assert key(pick) == key(replace(pick, confidence=0.8))
    assert len({key(pick), key(replace(pick, slice=3)), key(pick, others)}) == 3


def test_a_failed_study_gets_a_card(tmp_path):
    failed = Study("0007", "p", "S-1")
    card = write_card(
        failed,
        Axial([]),
        [Pick("L5/S1", "failed", reason="No axial series.")],
        tmp_path,
        root=tmp_path,
    )
    assert (card["reason"], card["slices"]) == ("No axial series.", [])
