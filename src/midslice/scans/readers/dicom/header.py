"""One file's header, cut down to what finding and choosing series needs."""

import hashlib
from pathlib import Path

import pydicom

from midslice.errors import InputError
from midslice.scans.geometry import standardise
from midslice.scans.header import Acquisition, Frame, Header, Identifiers
from midslice.scans.readers.dicom.elements import (
    Elements,
    frame_elements,
    image_size,
    open_dicom,
    placed,
)
from midslice.scans.study import Image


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
    except InputError as error:
        known = origin if origin and origin.study_uid and origin.series_uid else None
        return Header(path, known, problem=str(error), damaged=True)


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
        body_part=text("BodyPartExamined"),
        study_description=text("StudyDescription"),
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
            path=path,
            frame=index,
            instance_number=instance,
            series_number=origin.series_number,
            shape=(rows, columns),
            frames=count,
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
