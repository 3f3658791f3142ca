from dataclasses import replace

import nibabel
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import midslice
from midslice.discs.spine import Disc, Spine
from midslice.export.catalogue import export_study
from midslice.phantom.anatomy import draw_anatomy
from midslice.phantom.cohort import write_patient
from midslice.phantom.painter import paint, tabulate
from midslice.phantom.patient import draw_patient
from midslice.phantom.planning import Cut
from midslice.prediction.study import LPS_TO_RAS, StudyPicks
from midslice.scans.choose import choose_axial
from midslice.selection.picks import Pick
from tests.support.dicom_files import T2, slab, write_series

RADIUS_MM, TILT = 14, np.radians(30)
AXIS = np.array([0, -np.sin(TILT), np.cos(TILT)])
DISC = Disc((0, 0, 0), tuple(RADIUS_MM * np.cross(AXIS, [1, 0, 0])), tuple(AXIS), 1)


def read(path):
    """The pixels, their positions in DICOM's coordinates, and the normal, all by nibabel."""
    volume = nibabel.load(path)
    affine = LPS_TO_RAS @ volume.affine
    rows, columns = np.indices(volume.shape[1::-1])
    points = nibabel.affines.apply_affine(affine, np.stack([columns, rows, 0 * rows], axis=-1))
    return volume.get_fdata()[:, :, 0].T, points, affine[:3, 2] / np.linalg.norm(affine[:3, 2])


def cylinder(folder, slices):
    """An untilted stack through a cylinder that leans by 30 degrees, picked in its middle."""
    places, pixels = slab(slices, 0), []
    rows, columns = np.indices((96, 96))[..., None] - 47.5
    for centre, sideways, backwards in places:
        points = centre + 0.5 * (columns * sideways + rows * backwards)
        inside = RADIUS_MM - np.linalg.norm(np.cross(points, AXIS), axis=-1)
        pixels.append((1000 * np.clip(inside + 0.5, 0, 1)).astype(np.uint16))
    write_series(folder, places, 4, pixels, PixelSpacing=[0.5, 0.5], pixel_mm=0.5, **T2)
    (study,) = midslice.read_studies(folder, workers=1)
    pick = Pick("L5/S1", "selected", slices // 2)
    return StudyPicks(study, choose_axial(study), spine=Spine({"L5/S1": DISC}), picks=[pick])


def test_a_leaning_cylinder_gets_its_true_area(tmp_path):
    result = cylinder(tmp_path / "scans", 9)
    (row,) = export_study("disc-planes", result, tmp_path)
    pixels, points, normal = read(tmp_path / row["t2_file"])
    area = np.pi * RADIUS_MM**2
    assert result[0].image.sum() / 4000 == pytest.approx(area / np.cos(TILT), rel=0.01)
    assert pixels.sum() / 4000 == pytest.approx(area, rel=0.01)
    assert np.abs(points @ AXIS).max() < 0.01
    assert normal == pytest.approx(AXIS, abs=1e-4)
    assert np.average(points, (0, 1), pixels) == pytest.approx(DISC.centre, abs=0.05)
    assert (row["angle_deg"], row["coverage"]) == (30, 1)


def test_neighbours_are_parallel_planes_and_a_renumbered_pick_keeps_its_disc(tmp_path):
    result = cylinder(tmp_path / "scans", 9)
    result = replace(result, picks=[Pick("L4/L5", "selected", 4, method="reviewed")])
    rows = export_study("disc-planes", result, tmp_path, neighbours=1)
    heights = [(read(tmp_path / row["t2_file"])[1] @ AXIS).mean() for row in rows]
    assert heights == pytest.approx([4.4, 0, -4.4], abs=0.01)
    assert rows[0]["t2_file"].endswith("/L4-L5_above1_t2.nii.gz")


@pytest.mark.parametrize(
    ("method", "at", "row", "height"),
    [("sagittal", "centre", 3, 0), ("reviewed", "centre", 3, 4.4), ("reviewed", "canal", 2, 0)],
)
def test_a_corrected_pick_moves_the_plane_to_its_slice(tmp_path, method, at, row, height):
    """The back edge lies 7 mm above the centre, so the third slice is the nearest to it."""
    picks = [Pick("L5/S1", "selected", row, method=method)]
    result = replace(cylinder(tmp_path / "scans", 9), picks=picks, at=at)
    (listed,) = export_study("disc-planes", result, tmp_path)
    points = read(tmp_path / listed["t2_file"])[1]
    assert np.abs((points - (0, 0, height)) @ AXIS).max() < 0.01


def test_what_was_not_scanned_or_cannot_be_read_is_zero_and_counted(tmp_path):
    thin, damaged = cylinder(tmp_path / "thin", 3), cylinder(tmp_path / "damaged", 9)
    damaged.axial.slices[3].t2.path.write_bytes(b"")
    for result, missing in (thin, lambda z: abs(z) > 6.7), (damaged, lambda z: abs(z - 4.4) < 2.1):
        (row,) = export_study("disc-planes", result, tmp_path)
        pixels, points, _ = read(tmp_path / row["t2_file"])
        assert not pixels[missing(points[..., 2])].any()
        assert pixels[47, 47] == pytest.approx(1000)
        assert 0.5 < row["coverage"] < 0.85


def test_a_pick_with_no_disc_gets_a_reason_and_no_file(tmp_path):
    result = cylinder(tmp_path / "scans", 9)
    far = replace(result, picks=[Pick("L5/S1", "selected", 8)])
    for lacking in (far, replace(result, spine=None)):
        (row,) = export_study("disc-planes", lacking, tmp_path / "out")
        assert row["t2_file"] is None
        assert "plane is unknown" in row["reason"]
    assert not (tmp_path / "out").exists()


def likeness(index, seed, folder):
    """For L5/S1 of a synthetic patient who moved: the angle of the picked slice and of the export
    to the true disc, and how each correlates with the true section around the spine."""
    disc = write_patient(folder, index, seed, movement=10).discs["L5/S1"]
    patient, rng = draw_patient(index, seed), np.random.default_rng([seed, index, 1, 1])
    volume = tabulate(patient.spine, draw_anatomy(patient.spine, rng).tubes, rng)
    result = midslice.pick(next(iter(midslice.read_studies(folder, workers=1))))
    rows = export_study("disc-planes", result, folder / "out")
    pixels, points, normal = read(folder / "out" / rows[-1]["t2_file"])

    sideways = points[0, 1] - points[0, 0]
    size, middle = np.linalg.norm(sideways), points.mean(axis=(0, 1))
    backwards = np.cross(disc.normal, sideways / size)
    middle -= np.dot(middle - disc.centre, disc.normal) * np.array(disc.normal)
    cut = Cut(middle, np.cross(backwards, disc.normal), backwards, pixels.shape, size, 4)
    section = paint(volume, cut.frame(patient.pose), np.ones(cut.shape, np.float32), 1)
    near = np.linalg.norm(points - disc.back, axis=-1) < 35

    def correlation(image):
        # The true section has no coil shading.
        return np.corrcoef(
            *((x / gaussian_filter(x, 20 / size).clip(1e-3))[near] for x in (image, section))
        )[0, 1]

    pick = result["L5/S1"]
    angles = [np.degrees(np.arccos(np.dot(n, disc.normal))) for n in (pick.pair.normal, normal)]
    return *angles, correlation(pick.image), correlation(pixels)


def test_the_finder_s_plane_shows_the_true_section_of_a_synthetic_disc(tmp_path):
    slice_angle, angle, slice_correlation, correlation = likeness(2, 0, tmp_path)
    assert slice_angle > 15
    assert angle < 5
    assert slice_correlation < 0.7 < 0.85 < correlation
