"""Export DICOM key object selections, with which a PACS flags the picks in the patient's study."""

import warnings
from importlib.metadata import version
from pathlib import Path

import pydicom
from highdicom.ko import KeyObjectSelection, KeyObjectSelectionDocument
from pydicom.config import RAISE
from pydicom.datadict import dictionary_VR
from pydicom.multival import MultiValue
from pydicom.sr.coding import Code
from pydicom.uid import UID, generate_uid
from pydicom.valuerep import validate_value

from midslice.errors import InputError, located
from midslice.export.chosen import Chosen, ManifestRow, writing
from midslice.scans.readers.dicom.file import open_dicom
from midslice.scans.study import Image

SERIES_NUMBER = 9001
OF_INTEREST = Code("113000", "DCM", "Of Interest")
IDENTIFIERS = ("SOPClassUID", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID")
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
    """One document a level, since a document has one description for all of its images."""
    # The same picks give the same UIDs, so sending a second export adds nothing to a PACS.
    with warnings.catch_warnings(action="ignore"):  # highdicom dislikes anonymisers' names
        evidence = [[_evidence(image) for image in one.images.values()] for one in chosen]
        facts = [repr(_facts(one, found)) for one, found in zip(chosen, evidence, strict=True)]
        series = generate_uid(entropy_srcs=facts)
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


def _facts(chosen: Chosen, evidence: list[pydicom.Dataset]) -> list[object]:
    frames = [image.frame for image in chosen.images.values()]
    return [_description(chosen), [str(header.SOPInstanceUID) for header in evidence], frames]


def _description(chosen: Chosen) -> str:
    pick = chosen.pick
    return f"{pick.level} mid-height slice: automatic pick, {pick.status}, not reviewed"


def _evidence(image: Image) -> pydicom.Dataset:
    """The little of a header that a document repeats, with invalid details left empty."""
    with located(image.path), open_dicom(image.path) as file:
        header = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        values = {name: _text(header.get(name)) for name in (*IDENTIFIERS, *DETAILS, ISSUER)}
    evidence = pydicom.Dataset()
    evidence.Rows, evidence.Columns = image.shape
    for name in IDENTIFIERS:
        if not UID(values[name]).is_valid:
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
        software_versions=version("midslice"),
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
