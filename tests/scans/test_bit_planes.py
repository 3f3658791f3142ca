"""OpenJPEG writes the streams, and judges the rewritten ones."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from midslice.scans.readers.dicom import bit_planes
from midslice.scans.readers.dicom.bit_planes import without_noise

NOISE = 20


def scan(rng, rows, columns, noise=NOISE):
    """Smooth tissue with noise, and a blank corner, whose code-blocks are left out of a packet."""
    y, x = np.mgrid[:rows, :columns]
    pixels = 1000 + 500 * np.sin(x / 9) * np.cos(y / 14) + rng.normal(0, noise, (rows, columns))
    pixels[: rows // 3, : columns // 2] = 0
    return pixels.clip(0, 4095).astype(np.uint16)


def encoded(pixels, **options):
    options = {"reversible": True, "bitspersample": 12, "codecformat": "j2k"} | options
    return imagecodecs.jpeg2k_encode(pixels, **options)


def error_of(stream, pixels):
    return imagecodecs.jpeg2k_decode(stream).astype(float) - pixels


@pytest.mark.parametrize("seed", range(25))
def test_less_is_lost_than_the_image_has_noise(seed):
    rng = np.random.default_rng(seed)
    pixels = scan(rng, *rng.integers(40, 520, size=2))
    error = error_of(without_noise(encoded(pixels, resolutions=int(rng.integers(1, 6)))), pixels)
    assert 1 < error.std() < NOISE / 2
    assert abs(error.mean()) < 1


@pytest.mark.parametrize("seed", range(25))
def test_headers_that_are_rewritten_with_every_pass_decode_exactly(seed, monkeypatch):
    shorten = bit_planes._PacketHeader.shorten
    monkeypatch.setattr(bit_planes._PacketHeader, "shorten", lambda h, at, _: shorten(h, at, 0))
    rng = np.random.default_rng(seed)
    # Noise over all 16 bits needs the longest code for a number of passes.
    pixels = scan(rng, *rng.integers(20, 400, size=2))
    pixels[-20:] = rng.integers(2**16, size=pixels[-20:].shape)
    stream = encoded(pixels, bitspersample=16)
    assert without_noise(stream) != stream
    assert not error_of(without_noise(stream), pixels).any()


def test_an_image_with_little_noise_is_left_whole():
    stream = encoded(scan(np.random.default_rng(0), 256, 256, noise=0.3))
    assert without_noise(stream) == stream


@pytest.mark.parametrize(
    "options",
    [
        {"tile_size": (64, 64)},
        {"quality_mode": "rates", "quality_layers": [20, 1]},
        {"precinct_size": (64, 64), "codeblock_size": (32, 32)},
        {"plt": True},
    ],
)
def test_other_layouts_are_left_whole(options):
    pixels = scan(np.random.default_rng(0), 200, 200)
    assert without_noise(plain := by_pillow(pixels)) != plain
    assert without_noise(stream := by_pillow(pixels, **options)) == stream


def by_pillow(pixels, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG2000", no_jp2=True, **options)
    return file.getvalue()


def test_a_damaged_stream_is_left_to_the_decoder():
    rng = np.random.default_rng(0)
    stream = encoded(scan(rng, 100, 100))
    for end in rng.integers(50, len(stream) - 2, size=50):
        for rest in (b"", b"\0" * 5000, b"\xff" * 5000):
            assert without_noise(stream[:end] + rest) == stream[:end] + rest
