import gzip
import itertools
import tracemalloc
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.data import get_testdata_file

from midslice.errors import InputError
from midslice.scans.choose import choose_axial
from midslice.scans.find import read_studies
from midslice.scans.load import load_plane, read_header
from midslice.settings.reading import Reading
from tests.support.dicom_files import lumbar_places, make_image, noise, save, slab, write_study

NIBABEL = Path(nibabel.__file__).parent / "nicom/tests/data"
PLACE = slab(1, 0, tilt=20)[0]
PIXELS = noise(1, shape=(40, 48))[0]


def shipped(name):
    return Path(get_testdata_file(name, download=False))


@pytest.mark.parametrize(
    "form", ["", "_RLE", "_bigendian", "_implicit", "_jp2klossless", "_jpeg_ls_lossless"]
)
def test_encodings_agree_with_itk(form):
    expected = sitk.GetArrayFromImage(sitk.ReadImage(shipped("MR_small.dcm")))[0]
    assert np.array_equal(load_plane(shipped(f"MR_small{form}.dcm")).pixels, expected)


def test_jpeg_lossless(tmp_path):
    writer = sitk.ImageFileWriter()
    writer.SetFileName(tmp_path / "a.dcm")
    writer.UseCompressionOn()
    writer.SetCompressor("JPEG")
    writer.Execute(sitk.GetImageFromArray(PIXELS))
    assert "JPEG Lossless" in pydicom.dcmread(tmp_path / "a.dcm").file_meta.TransferSyntaxUID.name
    assert np.array_equal(load_plane(tmp_path / "a.dcm").pixels, PIXELS)

    # Damage to the JPEG header makes GDCM abort, which would end this process.
    original = (tmp_path / "a.dcm").read_bytes()
    start, refused = original.index(b"\xff\xd8\xff"), 0
    for at in range(start, start + 24, 2):
        (tmp_path / "a.dcm").write_bytes(original[:at] + b"\x21" + original[at + 1 :])
        try:
            load_plane(tmp_path / "a.dcm")
        except InputError:
            refused += 1
    assert refused > 4


def test_signed_rescaled_and_inverted(tmp_path):
    signed = PIXELS.astype(np.int16) - 2000
    path = save(make_image(signed, PLACE, RescaleSlope=0.5, RescaleIntercept=7), tmp_path / "a")
    assert np.array_equal(load_plane(path).pixels, signed * 0.5 + 7)
    save(make_image(PIXELS, PLACE, PhotometricInterpretation="MONOCHROME1"), path)
    assert np.array_equal(load_plane(path).pixels, PIXELS.max() - PIXELS)


@pytest.mark.parametrize("turn", list(itertools.product([1, -1], [1, -1], [False, True])))
def test_every_stored_orientation_gives_one_plane(tmp_path, turn):
    rows, columns, transposed = turn
    centre, across, down = PLACE
    pixels, axes = PIXELS[::rows, ::columns], (across * columns, down * rows)
    if transposed:
        pixels, axes = pixels.T, axes[::-1]
    path = save(make_image(pixels, (centre, *axes)), tmp_path / "a")
    plane = load_plane(path)
    assert np.array_equal(plane.pixels, PIXELS)
    origin = make_image(PIXELS, PLACE).ImagePositionPatient
    assert np.allclose(
        [plane.origin, plane.row_direction, plane.column_direction],
        [origin, across, down],
        atol=1e-4,
    )
    assert read_header(path).frames[0].image.origin == plane.origin


def test_enhanced_multi_frame(tmp_path):
    def item(**tags):
        dataset = pydicom.Dataset()
        dataset.update(tags)
        return [dataset]

    t1, t2 = write_study(tmp_path, t2=noise(9))
    frames = [pydicom.dcmread(path) for path in t2[::-1]]
    dataset = frames[0]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(
            PlanePositionSequence=item(ImagePositionPatient=f.ImagePositionPatient),
            PlaneOrientationSequence=item(ImageOrientationPatient=f.ImageOrientationPatient),
            MREchoSequence=item(EffectiveEchoTime=90.0),
        )[0]
        for f in frames
    ]
    dataset.NumberOfFrames, dataset.PixelData = 9, b"".join(f.PixelData for f in frames)
    del dataset.EchoTime, dataset.SeriesDescription, dataset.ImagePositionPatient
    for path in t2:
        path.unlink()
    save(dataset, tmp_path / "enhanced")
    [study] = read_studies(tmp_path, Reading())
    assert [pair.t1.path for pair in choose_axial(study).slices] == t1
    for pair, pixels, place in zip(
        choose_axial(study).slices, noise(9), lumbar_places(), strict=True
    ):
        assert np.array_equal(load_plane(pair.t2.path, pair.t2.frame).pixels, pixels)
        assert np.allclose(pair.centre, place[0], atol=1e-3)


def test_scanners_own_files(tmp_path):
    philips = tmp_path / "philips"
    philips.write_bytes(gzip.decompress((NIBABEL / "philips_mprage.dcm.gz").read_bytes()))
    frames = read_header(philips).frames
    assert len({frame.image.origin for frame in frames}) == 176
    assert "gradient-echo" in next(read_studies(philips, Reading())).series[0].caveat
    assert "diffusion" in next(read_studies(NIBABEL / "0.dcm", Reading())).series[0].skip
    assert "cut short" in read_header(shipped("MR_truncated.dcm")).problem


def test_an_oversized_image_is_refused_before_any_allocation(tmp_path):
    path = save(make_image(PIXELS, PLACE, Rows=60000, Columns=60000), tmp_path / "a")
    tracemalloc.start()
    with pytest.raises(InputError, match="past the limit"):
        load_plane(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**22


def test_damaged_files_give_errors_that_name_nothing(tmp_path):
    rng = np.random.default_rng(0)
    path = save(make_image(noise(1)[0], PLACE), tmp_path / "secret")
    original = np.frombuffer(path.read_bytes(), np.uint8)
    messages = []
    for _ in range(200):
        data = original.copy()
        data[rng.integers(128, len(data), 4)] = rng.integers(0, 256, 4)
        path.write_bytes(data.tobytes())
        try:
            assert load_plane(path).pixels.ndim == 2
        except InputError as error:
            messages.append(str(error))
    assert messages and not any("secret" in message for message in messages)
