import io
import subprocess
import sys
from pathlib import Path

import gdcm
import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.tag import Tag

from midslice.errors import InputError
from midslice.prediction.images import ImageCache
from midslice.scans.load import load_plane, read_header
from midslice.scans.readers.dicom import fast, general
from midslice.scans.readers.dicom.tags import WANTED
from tests.support.dicom_files import T2, make_image, noise, save, slab

PLACE = slab(1, 0, tilt=20)[0]
PIXELS = noise(1, shape=(40, 48))[0]
TWELVE_BITS = {"BitsStored": 12, "HighBit": 11}
SHIPPED = Path(pydicom.__file__).parent / "data"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def parsers_agree(data):
    """False where the fast one gives up."""
    parsed = fast.parse(io.BytesIO(data), len(data))
    if parsed:
        assert parsed == general.parse(io.BytesIO(data))
    return bool(parsed)


def compressed(path, frames, syntax, pieces=1, pixels=PIXELS, **tags):
    dataset = make_image(pixels, PLACE, NumberOfFrames=len(frames), **tags)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame) for frame in frames], pieces, has_bot=False)
    return save(dataset, path)


def test_the_tags_are_those_of_the_standard():
    assert all(Tag(keyword) == tag for tag, (keyword, _) in WANTED.items())


def test_the_fast_parser_agrees_with_pydicom_on_its_samples():
    paths = [*SHIPPED.glob("test_files/*.dcm"), *SHIPPED.glob("charset_files/*.dcm")]
    assert sum(parsers_agree(path.read_bytes()) for path in paths) > 40


@pytest.mark.parametrize("seed", range(30))
def test_the_fast_parser_agrees_with_pydicom_on_random_headers(seed):
    rng = np.random.default_rng(seed)

    def nest(dataset, keywords):
        for keyword in keywords[:1]:
            items = [pydicom.Dataset() for _ in range(rng.integers(3))]
            for item in items:
                item.is_undefined_length_sequence_item = bool(rng.integers(2))
                item.update({"PatientID": "inner", "EffectiveEchoTime": rng.random()})
                nest(item, keywords[1:])
            setattr(dataset, keyword, items)
            dataset[keyword].is_undefined_length = bool(rng.integers(2))

    charset = str(rng.choice(["ISO_IR 100", "ISO_IR 192"]))
    name = "".join(rng.choice(list("aé^ Ö"), 6))
    dataset = make_image(PIXELS, PLACE, SpecificCharacterSet=charset, PatientName=f"x{name}x", **T2)
    nest(dataset, ["ReferencedImageSequence", "PurposeOfReferenceCodeSequence"])
    nest(dataset, ["PerFrameFunctionalGroupsSequence", "MREchoSequence", "IconImageSequence"])
    dataset.private_block(0x29, "X", create=True).add_new(
        1, "OB", rng.bytes(2 * rng.integers(20000))
    )
    if seed % 2:
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    assert parsers_agree(file.getvalue())


def test_an_ordinary_file_is_read_without_pydicom(tmp_path):
    path = compressed(tmp_path / "a", [imagecodecs.jpeg2k_encode(PIXELS)], uid.JPEG2000Lossless)
    code = (
        "import sys, pathlib; from midslice.scans import choose, find, load;"
        "load.load_plane(pathlib.Path(sys.argv[1])); assert 'pydicom' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_deflated_within_a_limit(tmp_path, monkeypatch):
    dataset = make_image(PIXELS, PLACE)
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    path = save(dataset, tmp_path / "a")
    assert read_header(path).frames[0].has_geometry
    assert np.array_equal(load_plane(path).pixels, PIXELS)
    monkeypatch.setattr(general, "MAX_INFLATED_BYTES", 1000)
    assert "past the limit" in read_header(path).problem


@pytest.mark.parametrize(
    ("stated", "implicit"),
    [
        (uid.ExplicitVRLittleEndian, True),
        (uid.ImplicitVRLittleEndian, False),
        (uid.JPEGLosslessSV1, False),
        ("1.2.3.4", False),
    ],
)
def test_a_misstated_transfer_syntax(tmp_path, stated, implicit):
    dataset = make_image(PIXELS, PLACE)
    dataset.file_meta.TransferSyntaxUID = stated
    meta, body = pydicom.filebase.DicomBytesIO(), pydicom.filebase.DicomBytesIO()
    pydicom.filewriter.write_file_meta_info(meta, dataset.file_meta, enforce_standard=False)
    body.is_little_endian, body.is_implicit_VR = True, implicit
    pydicom.filewriter.write_dataset(body, dataset)
    (path := tmp_path / "a").write_bytes(bytes(128) + b"DICM" + meta.getvalue() + body.getvalue())
    assert read_header(path).frames[0].has_geometry
    assert np.array_equal(load_plane(path).pixels, PIXELS)


def test_frames_in_pieces_under_another_codecs_name(tmp_path):
    frames = [imagecodecs.jpegls_encode(PIXELS + i) for i in range(3)]
    path = compressed(tmp_path / "a", frames, uid.JPEG2000Lossless, pieces=2)
    assert all(np.array_equal(load_plane(path, i).pixels, PIXELS + i) for i in range(3))
    path.write_bytes(path.read_bytes()[:-30])
    assert "cut short" in read_header(path).problem


def test_twelve_bit_jpeg_agrees_with_gdcm(tmp_path):
    frame = imagecodecs.jpeg8_encode(PIXELS, 95, bitspersample=12)
    path = compressed(tmp_path / "a", [frame], uid.JPEGExtended12Bit, **TWELVE_BITS)
    reader = gdcm.ImageReader()
    reader.SetFileName(str(path))
    assert reader.Read()
    buffer = reader.GetImage().GetBuffer().encode(errors="surrogateescape")
    assert np.abs(load_plane(path).pixels.ravel() - np.frombuffer(buffer, "<u2")).max() <= 1
    compressed(path, [frame[:-300]], uid.JPEGExtended12Bit, **TWELVE_BITS)
    with pytest.raises(InputError, match="cannot be decoded"):
        load_plane(path)


def test_the_sixteen_bit_lossy_jpeg_that_gdcm_writes(tmp_path):
    pixels = np.minimum(PIXELS * 2, 4095)
    path = str(save(make_image(pixels, PLACE, **TWELVE_BITS), tmp_path / "a"))
    reader, codec, change = gdcm.ImageReader(), gdcm.JPEGCodec(), gdcm.ImageChangeTransferSyntax()
    reader.SetFileName(path)
    reader.Read()
    codec.SetLossless(False)
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGExtendedProcess2_4))
    change.SetUserCodec(codec)
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer = gdcm.ImageWriter()
    writer.SetFileName(path)
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    assert np.abs(load_plane(Path(path)).pixels - pixels).max() < 20


@pytest.mark.parametrize(("offset", "kind"), [(0, np.uint16), (-900, np.int16)])
@pytest.mark.parametrize(("coarsest", "step"), [(1.3, 1), (1.5, 2), (3, 4)])
def test_jpeg_2000_at_a_lower_resolution_stays_in_place(tmp_path, offset, kind, coarsest, step):
    rows, columns = np.mgrid[:128, :160]
    ramp = (9 * rows + 5 * columns + offset).astype(kind)
    frame = imagecodecs.jpeg2k_encode(ramp, reversible=True, bitspersample=12, resolutions=4)
    # Signed pixels with spare bits are always decoded whole.
    bits = TWELVE_BITS if kind is np.uint16 else {}
    flipped = {"ImageOrientationPatient": [-1, 0, 0, 0, 1, 0], **bits}
    path = compressed(tmp_path / "a", [frame], uid.JPEG2000Lossless, pixels=ramp, **flipped)
    whole, coarse = load_plane(path), load_plane(path, 0, coarsest)
    assert coarse.shape == (128 // step, 160 // step)
    row, column = np.subtract(coarse.position(9, 11), whole.origin)[[1, 0]] / whole.spacing
    assert coarse.pixels[9, 11] == pytest.approx(whole.pixels[round(row), round(column)], abs=1)


def test_a_preview_never_stands_in_for_the_exact_pixels(tmp_path):
    frame = imagecodecs.jpeg2k_encode(PIXELS, reversible=True)
    path = compressed(tmp_path / "a", [frame], uid.JPEG2000Lossless)
    image, load = read_header(path).frames[0].image, ImageCache()
    for preview in (load(image, 0.1), load.preview(image)):
        assert preview.shape == PIXELS.shape and not np.array_equal(preview.pixels, PIXELS)
    assert np.array_equal(load(image).pixels, PIXELS)


def test_signed_pixels_with_spare_bits_get_no_preview(tmp_path):
    """An error of one would turn the brightest value into the darkest."""
    pixels = np.minimum(PIXELS + 1500, 2047).astype(np.int16)
    frame = imagecodecs.jpeg2k_encode(pixels, reversible=True)
    path = compressed(tmp_path / "a", [frame], uid.JPEG2000Lossless, pixels=pixels, **TWELVE_BITS)
    assert np.array_equal(load_plane(path, 0, 0.1).pixels, pixels)


def test_padding_is_as_dark_as_the_air(tmp_path):
    padded = np.full((12, 9), 1000, np.int16)
    padded[:5], padded[5] = -2000, range(8, 17)
    dataset = make_image(padded, PLACE)
    dataset.add_new("PixelPaddingValue", "SS", -2000)
    pixels = load_plane(save(dataset, tmp_path / "a")).pixels
    assert np.array_equal(pixels, np.where(padded < 0, 12, padded))


def test_unused_bits_agree_with_pydicom(tmp_path):
    for kind in (np.int16, np.uint16):
        path = save(make_image((PIXELS * 13).astype(kind), PLACE, **TWELVE_BITS), tmp_path / "a")
        assert np.array_equal(load_plane(path).pixels, pydicom.dcmread(path).pixel_array)


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("ImagePositionPatient", rb"1,5\-2,0\3,0 "),
        ("ImagePositionPatient", b"[1.5, -2.0, 3.0]"),
        ("ImagePositionPatient", b" 1.5\0\\-2 \\+.3E1\\"),
        ("ImagePositionPatient", b"1.5,-2,3"),
        ("PixelSpacing", b"0.50"),
        ("InstanceNumber", b"7.0 "),
        ("NumberOfFrames", b"0 "),
        ("SliceThickness", b"none"),
    ],
)
def test_miswritten_numbers(tmp_path, keyword, text):
    tags = {"ImagePositionPatient": [1.5, -2, 3], "InstanceNumber": 7}
    path = save(make_image(PIXELS, PLACE, 0.5, **tags), tmp_path / "a")
    dataset, tag = pydicom.dcmread(path), Tag(keyword)
    text += b" " * (len(text) % 2)
    vr = pydicom.datadict.dictionary_VR(tag)
    dataset[tag] = RawDataElement(tag, vr, len(text), text, 0, False, True)
    dataset.save_as(path)
    image = read_header(path).frames[0].image
    assert (image.origin, image.spacing, image.instance_number) == ((1.5, -2, 3), (0.5, 0.5), 7)
    assert np.array_equal(load_plane(path).pixels, PIXELS)
