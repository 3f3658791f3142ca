"""A DICOM file's header, cut down to what finding and choosing series needs."""

import re
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from midslice.errors import InputError, TransientError
from midslice.imaging.plane import Geometry
from midslice.scans.geometry import standardise
from midslice.scans.header import Acquisition, Frame, Header, Identifiers
from midslice.scans.people import birth_digest, name_digest
from midslice.scans.readers.archives import open_file
from midslice.scans.readers.dicom.elements import Elements, Parsed, image_size, stored_geometry
from midslice.scans.readers.dicom.file import as_damage, parse
from midslice.scans.readers.dicom.pixels import CUT_SHORT, fragments, frame_bytes
from midslice.scans.study import Image

# These differ within a series. Without them its headers are alike, and are interpreted once.
_OF_ONE_IMAGE = ("SOPInstanceUID", "InstanceNumber", "ImagePositionPatient")
_MR_IMAGES = ("", *(f"1.2.840.10008.5.1.4.1.1.{end}" for end in ("4", "4.1", "4.4")))
# Siemens names a diffusion sequence by its b-value, as in *ep_b800t.
_B_IN_SEQUENCE_NAME = re.compile(r"ep_b(\d+)")


def read_header(path: Path) -> Header:
    header = Header(path)
    try:
        with as_damage(), open_file(path) as file:
            parsed, size = parse(file)
            elements = parsed.elements
            if "DirectoryRecordSequence" in elements.sequences:
                return Header(path, problem="a DICOMDIR index; the images are read directly")
            identifiers, acquisition = interpreted(elements)
            header = Header(path, identifiers)
            if identifiers.series_uid and _is_no_image(elements):
                return Header(path, problem="holds no image")
            header = Header(
                path,
                identifiers,
                _frames(path, elements, identifiers, acquisition),
                pixels_at=parsed.pixels_at,
                instance_uid=elements.text("SOPInstanceUID"),
            )
            _check_length(file, parsed, size)
            return header
    except TransientError:
        raise
    except InputError as error:
        ids = header.identifiers
        # A header that was cut short may end within a UID.
        known = ids if header.frames or (ids and ids.study_uid and ids.series_uid) else None
        return Header(path, known, problem=str(error), damaged=True, lost=header.frames)


def _is_no_image(elements: Elements) -> bool:
    """As a report is, or the raw data and presentation states that Philips files with a series."""
    return elements.text("SOPClassUID") not in _MR_IMAGES and not elements.text("BitsAllocated")


def _frames(
    path: Path, elements: Elements, identifiers: Identifiers, acquisition: Acquisition
) -> tuple[Frame, ...]:
    count, rows, columns = image_size(elements)
    # Without per-frame groups, one position cannot place several frames.
    enhanced = bool(elements.sequences.get("PerFrameFunctionalGroupsSequence"))
    frames = []
    for index in range(count):
        own = elements.of_frame(index)
        stored = stored_geometry(own, (rows, columns)) if enhanced or count == 1 else None
        geometry = standardise(stored)[0] if stored else Geometry(shape=(rows, columns))
        thickness = own.number("SliceThickness") or 0
        image = Image(
            *geometry.placement,
            shape=geometry.shape,
            path=path,
            frame=index,
            frames=count,
            instance_number=elements.integer("InstanceNumber"),
            series_number=identifiers.series_number,
            thickness_mm=thickness if thickness > 0 else None,
        )
        frames.append(Frame(image, interpreted(own)[1] if enhanced else acquisition, bool(stored)))
    return tuple(frames)


def interpreted(elements: Elements) -> tuple[Identifiers, Acquisition]:
    return _of_series(tuple((elements.values | dict.fromkeys(_OF_ONE_IMAGE, "")).items()))


@lru_cache(256)
def _of_series(values: tuple[tuple[str, str], ...]) -> tuple[Identifiers, Acquisition]:
    elements = Elements(dict(values))
    return _identifiers(elements), _acquisition(elements)


def _identifiers(elements: Elements) -> Identifiers:
    text = elements.text
    maker = text("Manufacturer")
    return Identifiers(
        patient_id=text("PatientID"),
        name_digest=name_digest(text("PatientName")),
        birth_digest=birth_digest(text("PatientBirthDate")),
        sex=text("PatientSex")[:1].upper(),
        study_uid=text("StudyInstanceUID"),
        study_date=text("StudyDate"),
        series_uid=text("SeriesInstanceUID"),
        reference_uid=text("FrameOfReferenceUID"),
        series_number=elements.integer("SeriesNumber"),
        description=text("SeriesDescription") or text("ProtocolName"),
        body_part=text("BodyPartExamined"),
        study_description=text("StudyDescription"),
        scanner=f"{maker} {text('ManufacturerModelName')}".strip(),
        synthetic="SYNTHETIC" in f"{maker} {text('ImageComments')}".upper(),
    )


def _acquisition(elements: Elements) -> Acquisition:
    def code(keyword: str) -> str:
        return elements.text(keyword).upper()

    number = elements.number
    # Enhanced files have attributes of their own in place of ScanningSequence.
    sequence = code("ScanningSequence") or code("EchoPulseSequence")
    sequence += "\\EP" if code("EchoPlanarPulseSequence") == "YES" else ""
    inversion = number("InversionTime") or number("InversionTimes") or 0
    named_b = _B_IN_SEQUENCE_NAME.search(elements.text("SequenceName"))
    return Acquisition(
        modality=code("Modality"),
        image_type=f"{code('FrameType') or code('ImageType')}\\{code('ComplexImageComponent')}",
        sequence=sequence,
        repetition_ms=number("RepetitionTime") or None,
        echo_ms=number("EchoTime") or number("EffectiveEchoTime") or None,
        inverted=inversion > 0 or code("InversionRecovery") == "YES",
        inversion_ms=inversion if inversion > 0 else None,
        b_value=float(named_b[1]) if named_b else number("DiffusionBValue"),
        contrast_agent=code("ContrastBolusAgent") or code("ContrastBolusAgentAdministered"),
        colour=code("PhotometricInterpretation").startswith(("RGB", "YBR", "PALETTE")),
        fat_suppressed=code("SpectrallySelectedSuppression") == "FAT",
        lossy=number("LossyImageCompression") == 1,
    )


def _check_length(file: BinaryIO, parsed: Parsed, size: int) -> None:
    if parsed.encapsulated:
        fragments(file, parsed, size)
    elif parsed.pixels_at:  # a deflated file has been inflated to its end
        needed = image_size(parsed.elements)[0] * frame_bytes(parsed.elements)
        if size - (parsed.data_at or parsed.pixels_at) < needed:
            raise InputError(CUT_SHORT)
