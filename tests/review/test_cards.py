import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from midslice.discs.movement import Movement
from midslice.discs.spine import Disc, Spine
from midslice.imaging.plane import Plane
from midslice.review.cards import Card, write_card
from midslice.review.files import FileNames
from midslice.review.sheets import BACK, FOOT, upright
from midslice.scans.find import read_studies
from midslice.selection.picks import Pick
from midslice.settings.reading import Reading
from tests.support.dicom_files import noise, write_study
from tests.support.review import SURE, picked

tilts = st.tuples(*[st.floats(-20, 20)] * 3)


@given(tilts, st.booleans(), st.tuples(*[st.sampled_from([-1, 1])] * 2))
def test_a_sagittal_image_is_turned_head_up_and_no_pixel_changes_place(tilt, swap, signs):
    axes = Rotation.from_euler("xyz", tilt, degrees=True).apply([[0, 1, 0], [0, 0, -1]])
    across, down = (axes[::-1] if swap else axes) * np.array(signs)[:, None]
    pixels = np.arange(35, dtype=np.float32).reshape(5, 7)
    stored = Plane(pixels, (0.8, 1.3), (4.0, -60.0, 90.0), tuple(across), tuple(down))
    shown = upright(stored, BACK, FOOT)
    assert shown.row_direction[1] > 0.7 and shown.column_direction[2] < -0.7
    for place, value in np.ndenumerate(shown.pixels):
        assert shown.position(*place) == pytest.approx(stored.position(*divmod(int(value), 7)))


@given(st.lists(st.text("ab/", max_size=5), max_size=4))
def test_file_names_are_whole_when_their_parts_are_joined(cells):
    files = FileNames.of([(cell, None) for cell in cells])
    assert [files.start + middle + files.end for middle in files.middles] == cells


def study_in(folder, name="Jane Roe", **options):
    write_study(folder / "scans" / name, **({"sagittal": noise(3, "side")} | options))
    return next(read_studies(folder / "scans", Reading()))


def described(card, out):
    script = (out / card.wrote[0]).read_text()
    return json.loads(script[script.index("[") : script.rindex("]") + 1])[1]


def test_a_card_survives_json_and_lists_its_files_which_hold_no_name(tmp_path):
    study = study_in(tmp_path, PatientName="Roe", SeriesDescription="t2 Roe")
    picks = [Pick("L4/L5", "uncertain", np.int64(4), np.int64(5), np.float32("nan"))]
    card = write_card(picked(study, picks), tmp_path / "out", root=tmp_path / "scans")
    stored = json.dumps(card.model_dump(mode="json"), allow_nan=False)
    assert Card.model_validate(json.loads(stored)) == card
    files = {path for path in (tmp_path / "out").rglob("*") if path.is_file()}
    assert files == {tmp_path / "out" / name for name in card.wrote}
    assert not any("Roe" in name for name in card.wrote)
    assert "Roe" not in (tmp_path / "out" / card.wrote[0]).read_text()


def test_a_hundred_noisy_images_keep_their_resolution_in_three_megabytes(tmp_path):
    ramp = np.linspace(0, 30_000, 512).astype(np.uint16)
    t2 = [ramp + grain for grain in noise(100, "grain", shape=(512, 512))]
    study = study_in(tmp_path, t1=[], t2=t2, sagittal=None)
    card = write_card(picked(study), tmp_path, root=tmp_path)
    assert sum((tmp_path / name).stat().st_size for name in card.wrote) < 3_000_000
    description = described(card, tmp_path)
    last = description["axial"][0]["tiles"][-1]
    sheet = np.asarray(Image.open(tmp_path / description["sheets"][last["sheet"]]))
    tile = sheet[last["top"] :]
    assert tile.shape == (last["rows"], last["columns"]) == (512, 512)
    assert np.corrcoef(tile.ravel(), t2[-1].ravel())[0, 1] > 0.98


def test_the_sagittal_image_and_its_discs_follow_the_patients_movement(tmp_path):
    spine = Spine({"L4/L5": Disc((0, 0, -30), (0, 15, -30), (0, 0, 1), 0.9)})
    result = picked(study_in(tmp_path), spine=spine)
    still = described(write_card(result, tmp_path, root=tmp_path), tmp_path)
    result = replace(result, movement=Movement(shift=(0.0, 2.0, -6.0)))
    moved = described(write_card(result, tmp_path, root=tmp_path), tmp_path)
    corners = [one["sagittal"][0]["tiles"][0]["corner"] for one in (moved, still)]
    assert np.subtract(*corners) == pytest.approx([0, 2, -6])
    assert moved["discs"] == [{"level": "L4/L5", "centre": [0, 2, -36], "back": [0, 17, -36]}]
    assert moved["axial"] == still["axial"]


def test_the_key_follows_the_images_but_not_the_picks(tmp_path):
    def key(folder, picks=SURE, **options):
        study = study_in(tmp_path / folder, **options)
        return write_card(picked(study, picks), tmp_path, root=tmp_path / folder).key

    assert key("first") == key("second", SURE[1:]) != key("third", study="another")
