"""Export DICOM key object selections, with which a PACS flags the picks in the patient's study."""

import re
import warnings
from pathlib import Path

import pydicom
from highdicom.ko import KeyObjectSelection, KeyObjectSelectionDocument
from pydicom.config import RAISE
from pydicom.datadict import dictionary_VR
from pydicom.multival import MultiValue
from pydicom.sr.coding import Code
from pydicom.uid import generate_uid
from pydicom.valuerep import validate_value

from midslice import __version__
from midslice.errors import InputError, located
from midslice.export.chosen import Chosen, ManifestRow, writing
from midslice.scans.files import START_BYTES, starts_as_dicom
from midslice.scans.readers.dicom.file import open_dicom
from midslice.scans.study import Image

SERIES_NUMBER = 9001
OF_INTEREST = Code("113000", "DCM", "Of Interest")
IDENTIFIERS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
# The standard forbids leading zeros, but scanners write them and archives keep them.
UID_PATTERN = re.compile(r"(?=.{1,64}$)[0-9]+(\.[0-9]+)*")
# A document must hold each of these, but may hold it empty.
DETAILS = (
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "ReferringPhysicianName",
)
# An archive that serves several hospitals files a patient under both the ID and its issuer.
ISSUER = "IssuerOfPatientID"


def export_key_objects(chosen: list[Chosen], folder: Path) -> list[ManifestRow]:
    """One document per slice, since a document has one description for all of its images."""
    # UIDs follow from the content, so a PACS ignores a repeated export but takes a changed one.
    with warnings.catch_warnings(action="ignore"):  # highdicom dislikes anonymisers' names
        evidence = [[_evidence(image) for image in one.images.values()] for one in chosen]
        contents = [_content(one, found) for one, found in zip(chosen, evidence, strict=True)]
        series = generate_uid(entropy_srcs=contents)
        documents = [
            _document(one, found, series, number)
            for number, (one, found) in enumerate(zip(chosen, evidence, strict=True), start=1)
        ]
    rows = []
    for one, document in zip(chosen, documents, strict=True):
        with writing(folder / one.file(".dcm")) as path:
            document.save_as(path)
        rows.append(one.row(file=one.file(".dcm"), sop_instance_uid=str(document.SOPInstanceUID)))
    return rows


def _content(chosen: Chosen, evidence: list[pydicom.Dataset]) -> str:
    """All that a document says, but for when it was made."""
    frames = [image.frame for image in chosen.images.values()]
    return repr([__version__, _description(chosen), [one.to_json() for one in evidence], frames])


def _description(chosen: Chosen) -> str:
    pick, away = chosen.pick, chosen.neighbour
    what = f"{pick.level} mid-height slice"
    if away:
        what = f"Slice {abs(away)} {'above' if away < 0 else 'below'} the {what}"
    if pick.method == "reviewed":
        return f"{what}: reviewed label"
    return f"{what}: automatic pick, {pick.status}, not reviewed"


def _evidence(image: Image) -> pydicom.Dataset:
    """The little of a header that a document repeats, with invalid details left empty."""
    with located(image.path), open_dicom(image.path) as file:
        if not starts_as_dicom(file.read(START_BYTES)):
            raise InputError("not a DICOM file, so no key object can point to it")
        file.seek(0)
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        values = {name: _text(header.get(name)) for name in (*IDENTIFIERS, *DETAILS, ISSUER)}
        for name in ("SOPClassUID", "SOPInstanceUID"):
            values[name] = values[name] or _text(header.file_meta.get(f"MediaStorage{name}"))
    evidence = pydicom.Dataset()
    evidence.Rows, evidence.Columns = image.shape
    for name in IDENTIFIERS:
        if not UID_PATTERN.fullmatch(values[name]):
            raise InputError(f"{image.path}: no valid {name}, so no key object can point to it.")
        setattr(evidence, name, values[name])
    for name in DETAILS:
        setattr(evidence, name, values[name] if _is_valid(name, values[name]) else "")
    if values[ISSUER] and _is_valid(ISSUER, values[ISSUER]):
        setattr(evidence, ISSUER, values[ISSUER])
    return evidence


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, MultiValue) else str(value)


def _is_valid(name: str, value: str) -> bool:
    if name == "PatientSex":
        return value in ("M", "F", "O")
    try:
        validate_value(dictionary_VR(name), value, RAISE)
    except ValueError:
        return False
    return True


def _document(
    chosen: Chosen, evidence: list[pydicom.Dataset], series: str, number: int
) -> KeyObjectSelectionDocument:
    images = list(chosen.images.values())
    if len({header.StudyInstanceUID for header in evidence}) > 1:
        raise InputError(
            f"{images[0].path}: its StudyInstanceUID differs from that of {images[1].path}, "
            "and a key object belongs to one study."
        )
    content = KeyObjectSelection(OF_INTEREST, evidence, description=_description(chosen))
    document = KeyObjectSelectionDocument(
        evidence,
        content,
        series_instance_uid=series,
        series_number=SERIES_NUMBER,
        sop_instance_uid=generate_uid(entropy_srcs=[series, str(number)]),
        instance_number=number,
        manufacturer="midslice",
        software_versions=__version__,
        series_description="Mid-height disc slices",
        specific_character_set="ISO_IR 192",
    )
    if ISSUER in evidence[0]:
        document.add(evidence[0][ISSUER])
    references = [item for item in document.ContentSequence if "ReferencedSOPSequence" in item]
    for item, image in zip(references, images, strict=True):
        # The template, TID 2010, allows no purpose of reference.
        del item.ConceptNameCodeSequence
        if image.frame_number:
            item.ReferencedSOPSequence[0].ReferencedFrameNumber = image.frame_number
    return document
