"""One file's header, cut down to what finding and choosing series needs."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pydicom

from midslice.errors import InputError
from midslice.scans.elements import (
    Elements,
    NotDicomError,
    frame_elements,
    image_size,
    open_dicom,
    placed,
)
from midslice.scans.files import DICOM_SUFFIXES, is_hidden
from midslice.scans.geometry import standardise
from midslice.scans.study import Image


class Identifiers(NamedTuple):
    """What a series' files have in common. Equal ones are shared in memory."""

    patient_id: str = ""
    name_digest: str = ""
    birth_digest: str = ""
    sex: str = ""
    study_uid: str = ""
    series_uid: str = ""
    reference_uid: str = ""
    """Of the frame of reference. Positions compare only within one."""
    series_number: int | None = None
    description: str = ""
    body_part: str = ""
    scanner: str = ""
    synthetic: bool = False


class Acquisition(NamedTuple):
    modality: str = ""
    image_type: str = ""
    sequence: str = ""
    repetition_ms: float | None = None
    echo_ms: float | None = None
    inverted: bool = False
    contrast_agent: str = ""
    colour: bool = False
    fat_suppressed: bool = False
    lossy: bool = False


class Frame(NamedTuple):
    image: Image
    acquisition: Acquisition
    has_geometry: bool


class Header(NamedTuple):
    path: Path
    origin: Identifiers | None = None
    frames: tuple[Frame, ...] = ()
    problem: str = ""
    """Why there are no frames."""
    damaged: bool = False
    """Whether it seems to have been a scan, and so must not pass as a stray file."""
    pixels_at: int = 0


def read_headers(paths: list[Path]) -> list[Header]:
    return [read_header(path) for path in paths]


def read_header(path: Path) -> Header:
    origin = None
    try:
        with open_dicom(path) as file:
            dataset = pydicom.dcmread(file, stop_before_pixels=True, force=True)
            pixels_at = file.tell()
            if "DirectoryRecordSequence" in dataset:
                return Header(path, problem="a DICOMDIR index; the images are read directly")
            origin = _origin(Elements(dataset))
            frames = _frames(path, dataset, origin)
            _check_length(dataset, frames, file.seek(0, 2) - pixels_at)
            return Header(path, origin, frames, pixels_at=pixels_at)
    except NotDicomError as error:
        damaged = path.suffix.lower() in DICOM_SUFFIXES and not is_hidden(path)
        return Header(path, problem=str(error), damaged=damaged)
    except InputError as error:
        known = origin if origin and origin.study_uid and origin.series_uid else None
        return Header(path, known, problem=str(error), damaged=True)


def pixel_digest(header: Header) -> str:
    """Of the stored pixel bytes, which anonymising and renaming leave alone."""
    try:
        with header.path.open("rb") as file:
            file.seek(header.pixels_at)
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def _origin(elements: Elements) -> Identifiers:
    text = elements.text
    maker = text("Manufacturer")
    return Identifiers(
        patient_id=text("PatientID"),
        name_digest=_digest(text("PatientName")),
        birth_digest=_digest(text("PatientBirthDate")),
        sex=text("PatientSex"),
        study_uid=text("StudyInstanceUID"),
        series_uid=text("SeriesInstanceUID"),
        reference_uid=text("FrameOfReferenceUID"),
        series_number=elements.integer("SeriesNumber"),
        description=text("SeriesDescription") or text("ProtocolName"),
        body_part=f"{text('BodyPartExamined')} {text('StudyDescription')}",
        scanner=f"{maker} {text('ManufacturerModelName')}".strip(),
        synthetic="SYNTHETIC" in f"{maker} {text('ImageComments')}".upper(),
    )


def _frames(path: Path, dataset: pydicom.Dataset, origin: Identifiers) -> tuple[Frame, ...]:
    count, rows, columns = image_size(dataset)
    instance = Elements(dataset).integer("InstanceNumber")
    # Without per-frame groups, one position cannot place several frames.
    placeable = count == 1 or "PerFrameFunctionalGroupsSequence" in dataset
    frames = []
    for index in range(count):
        elements = frame_elements(dataset, index)
        bare = Image(
            path, index, instance, origin.series_number, shape=(rows, columns), frames=count
        )
        image = placed(bare, elements) if placeable else None
        standard = standardise(image)[0] if image else bare
        frames.append(Frame(standard, _acquisition(elements), image is not None))
    return tuple(frames)


def _acquisition(elements: Elements) -> Acquisition:
    text = elements.text
    # Enhanced files have EchoPulseSequence and InversionRecovery in place of ScanningSequence.
    sequence = text("ScanningSequence") or text("EchoPulseSequence")
    types = [text("FrameType") or text("ImageType"), text("ComplexImageComponent")]
    return Acquisition(
        modality=text("Modality"),
        image_type="\\".join(types).upper(),
        sequence=sequence.upper(),
        repetition_ms=elements.number("RepetitionTime") or None,
        echo_ms=elements.number("EchoTime") or elements.binary("EffectiveEchoTime") or None,
        inverted=(elements.number("InversionTime") or 0) > 0 or text("InversionRecovery") == "YES",
        contrast_agent=text("ContrastBolusAgent") or text("ContrastBolusAgentAdministered"),
        colour=text("PhotometricInterpretation").startswith(("RGB", "YBR", "PALETTE")),
        fat_suppressed=text("SpectrallySelectedSuppression") == "FAT",
        lossy=text("LossyImageCompression") == "01",
    )


def _check_length(dataset: pydicom.Dataset, frames: tuple[Frame, ...], available: int) -> None:
    syntax = dataset.file_meta.get("TransferSyntaxUID")
    rows, columns = frames[0].image.shape
    needed = len(frames) * rows * columns * (Elements(dataset).binary("BitsAllocated") or 8) // 8
    compressed = syntax and (not syntax.is_transfer_syntax or syntax.is_compressed)
    if available <= (0 if compressed else needed):
        raise InputError("the pixel data is missing or cut short")


def _digest(text: str) -> str:
    return hashlib.sha256(text.casefold().encode(errors="replace")).hexdigest()[:16] if text else ""
