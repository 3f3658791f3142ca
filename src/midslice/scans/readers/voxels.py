"""A volume's grid and voxels, from NIfTI through nibabel, or NRRD and MHA through SimpleITK."""

import io
import math
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from isal import igzip

from midslice.arrays import Array
from midslice.errors import InputError
from midslice.scans.readers.archives import open_file
from midslice.scans.readers.dicom.elements import MAX_SIDE
from midslice.scans.readers.unpacking import check_expansion
from midslice.scans.readers.volume_names import NIFTI_ENDINGS, SPLIT_ENDINGS, volume_ending

MAX_VOLUME_BYTES = 2**30
# dcm2niix stacks the repeats of a series in one file. More than these are time or diffusion.
MAX_REPEATS = 4
MAX_HEADER_BYTES = 2**24
TEXT_HEADER_BYTES = 2**20
CHUNK_BYTES = 2**18

_CUT_SHORT = "the volume is cut short"
_SPLIT = "its pixels are in another file. Save it as one file: .nii.gz, .nrrd or .mha"
_NO_POSITION = "the volume does not say where it lies in the patient"
_RAS_TO_DICOM = np.diag([-1.0, -1.0, 1.0])
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}


class VoxelGrid(NamedTuple):
    shape: tuple[int, ...]
    """Three axes, and then the number of repeats."""
    steps: Array
    """Row i is the move along axis i from one voxel to the next, in DICOM's coordinates and mm."""
    origin: Array


class Voxels(NamedTuple):
    stored: Array
    """Indexed as the grid is."""
    slope: float = 1.0
    intercept: float = 0.0


def read_grid(path: Path) -> VoxelGrid:
    with _as_damage(path):
        return _nifti_grid(path) if _is_nifti(path) else _itk_grid(path)


def read_voxels(path: Path) -> Voxels:
    with _as_damage(path):
        if not _is_nifti(path):
            import SimpleITK

            with _itk_reader(path) as reader:
                return Voxels(
                    SimpleITK.GetArrayFromImage(reader.Execute()).T.reshape(_four(reader.GetSize()))
                )
        with _open_nifti(path) as (header, stream):
            size = _data_bytes(header)
            data = stream.read(size)
            if len(stream.read(MAX_HEADER_BYTES)) == MAX_HEADER_BYTES:
                raise ValueError  # and at its end, gzip has tested the checksum
        if len(data) < size:
            raise InputError(_CUT_SHORT)
        stored = np.ndarray(_shape(header), header.get_data_dtype(), data, order="F")
        slope, intercept = header.get_slope_inter()
        return Voxels(stored, slope or 1.0, intercept or 0.0)


def first_voxels(path: Path) -> bytes:
    """The first piece that is not blank, which tells a volume from others at little cost."""
    with _as_damage(path):
        if not _is_nifti(path):
            return read_voxels(path).stored.tobytes("F")
        with _open_nifti(path) as (header, stream):
            for start in range(0, size := _data_bytes(header), CHUNK_BYTES):
                piece = stream.read(min(CHUNK_BYTES, size - start))
                if piece[8:] != piece[:-8]:
                    break
            return piece


def _is_nifti(path: Path) -> bool:
    return volume_ending(path) in NIFTI_ENDINGS


def _nifti_grid(path: Path) -> VoxelGrid:
    with _open_nifti(path) as (header, _):
        if not (header["sform_code"] or header["qform_code"]):
            raise InputError(_NO_POSITION)
        affine = header.get_best_affine()[:3] * _MM_PER_UNIT.get(header["xyzt_units"] & 7, 1.0)
    needed = int(header["vox_offset"]) + _data_bytes(header)
    with open_file(path) as file:
        size = file.seek(0, io.SEEK_END)
        if volume_ending(path) == ".nii.gz":
            check_expansion(needed, size)
            # gzip ends with the inflated size. Only if that is not the one expected, inflate.
            file.seek(size - 4)
            size = int.from_bytes(file.read(), "little")
    if size != needed:
        read_voxels(path)
    placed = _RAS_TO_DICOM @ affine
    return VoxelGrid(_shape(header), placed[:, :3].T, placed[:, 3])


@contextmanager
def _open_nifti(path: Path) -> Iterator[tuple[Any, BinaryIO]]:
    """The header, and the stream at the first voxel."""
    from nibabel.nifti1 import Nifti1Header
    from nibabel.nifti2 import Nifti2Header

    with open_file(path) as file:
        packed = volume_ending(path) == ".nii.gz"
        stream = cast(BinaryIO, igzip.open(file)) if packed else file
        start = stream.read(Nifti2Header.sizeof_hdr)
        kind: Any = Nifti2Header if start[4:7] == b"n+2" else Nifti1Header
        header = kind(start[: kind.sizeof_hdr], check=False)
        if header["magic"] != kind.single_magic:
            raise ValueError
        if header.get_data_dtype().kind not in "iuf":
            raise InputError("not a grey image")
        _check_size(header.get_data_shape(), header.get_data_dtype().itemsize)
        if not kind.sizeof_hdr <= header["vox_offset"] <= MAX_HEADER_BYTES:
            raise ValueError
        stream.seek(int(header["vox_offset"]))
        yield header, stream


def _shape(header: Any) -> tuple[int, ...]:
    return _four(tuple(map(int, header.get_data_shape())))


def _four(shape: tuple[int, ...]) -> tuple[int, ...]:
    return *(*shape, 1)[:3], math.prod(shape[3:])


def _data_bytes(header: Any) -> int:
    return math.prod(_shape(header)) * int(header.get_data_dtype().itemsize)


def _itk_grid(path: Path) -> VoxelGrid:
    with _itk_reader(path) as reader:
        count = reader.GetDimension()
        if count < 3:
            raise InputError(_NO_POSITION)
        _check_voxels(path, math.prod(reader.GetSize()) * _voxel_bytes(reader))
        steps = np.reshape(reader.GetDirection(), (count, count)) * reader.GetSpacing()
        return VoxelGrid(_four(reader.GetSize()), steps[:3, :3].T, np.array(reader.GetOrigin()[:3]))


@contextmanager
def _itk_reader(path: Path) -> Iterator[Any]:
    """SimpleITK needs a file on the disk, with a name in UTF-8."""
    ending = volume_ending(path)
    if ending in SPLIT_ENDINGS:
        raise InputError(_SPLIT)
    import SimpleITK

    with open_file(path) as file, tempfile.TemporaryDirectory() as scratch:
        _text_header(file.read(TEXT_HEADER_BYTES), ending)
        if file.seek(0, io.SEEK_END) > MAX_VOLUME_BYTES + TEXT_HEADER_BYTES:
            raise InputError(_too_large())
        if not (path.is_file() and str(path).isascii() and path.name.endswith(ending)):
            path = Path(scratch, f"volume{ending}")
            file.seek(0)
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
        reader = SimpleITK.ImageFileReader()
        reader.SetImageIO("NrrdImageIO" if ending == ".nrrd" else "MetaImageIO")
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
        _check_size(reader.GetSize(), _voxel_bytes(reader))
        yield reader


def _voxel_bytes(reader: Any) -> int:
    import SimpleITK

    bits = re.match(r"\d+", SimpleITK.GetPixelIDValueAsString(reader.GetPixelID()))
    if not bits:  # a vector, or a complex number
        raise InputError("not a grey image, or several volumes in one file")
    return int(bits[0]) // 8


def _text_header(start: bytes, ending: str) -> bytes:
    """A header may name any file for its pixels, and that would be read unseen."""
    end = re.search(rb"\n\r?\n" if ending == ".nrrd" else rb"ElementDataFile.*\n", start)
    header = start[: end.end()] if end else start
    if re.search(rb"(?im)^data ?file:|ElementDataFile(?![ \t]*[=:][ \t]*local\s*$)", header):
        raise InputError(_SPLIT)
    if not end:
        raise ValueError
    return header


def _check_voxels(path: Path, needed: int) -> None:
    """SimpleITK tests no checksum, and would give damaged voxels as if they were sound."""
    with open_file(path) as file:
        header = _text_header(file.read(TEXT_HEADER_BYTES), volume_ending(path))
        size = file.seek(0, io.SEEK_END) - len(header)
        check_expansion(needed, size)
        file.seek(len(header))
        if re.search(rb"(?im)^(encoding: *gz|CompressedData\s*=\s*t)", header):
            gzip_or_zlib = zlib.decompressobj(32 + zlib.MAX_WBITS)
            size = len(gzip_or_zlib.decompress(file.read(), needed + 1)) * gzip_or_zlib.eof
        elif re.search(rb"(?im)^encoding: *(?! |raw)", header):
            return
    if size < needed:
        raise InputError("the volume is damaged or cut short")


def _check_size(shape: tuple[int, ...], voxel_bytes: int) -> None:
    if len(shape) < 2 or min(shape) < 1:
        raise ValueError
    if (volumes := math.prod(shape[3:])) > MAX_REPEATS:
        raise InputError(f"holds {volumes} volumes, as a time or diffusion series does")
    if max(shape) > MAX_SIDE or math.prod(shape) * voxel_bytes > MAX_VOLUME_BYTES:
        raise InputError(_too_large())


def _too_large() -> str:
    return f"past the limit of {MAX_SIDE:,} voxels a side and {MAX_VOLUME_BYTES // 2**20:,} MB"


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError):
        raise
    except EOFError:
        raise InputError(_CUT_SHORT) from None
    except Exception as error:  # nibabel and SimpleITK have no one error for a damaged file
        if isinstance(error, OSError) and error.errno:
            raise
        name = "NIfTI" if _is_nifti(path) else volume_ending(path)[1:].upper()
        raise InputError(f"damaged, or not a {name} file") from None
