"""A volume's series and acquisition, from its JSON sidecar as BIDS has it, or else its name."""

import json
import re
from pathlib import Path

from midslice.errors import InputError
from midslice.scans.header import Acquisition, Identifiers
from midslice.scans.readers.archives import open_file
from midslice.scans.readers.dicom.elements import Elements
from midslice.scans.readers.dicom.header import interpreted
from midslice.scans.readers.volume_names import VolumeName, volume_stem

MAX_SIDECAR_BYTES = 2**22

# Nearly all of a sidecar's keys are DICOM's keywords.
_DICOM_KEYWORDS = {
    "ManufacturersModelName": "ManufacturerModelName",
    "BodyPart": "BodyPartExamined",
    "ContrastBolusIngredient": "ContrastBolusAgent",
}
_IN_SECONDS = ("RepetitionTime", "EchoTime", "InversionTime")
_IMAGE_TYPES = {
    r"_T1map$": "T1 MAP",
    r"_T2map$": "T2 MAP",
    r"_part-(phase|real|imag)|_(ph|real|imaginary)$": "PHASE",
}
_NAMES_A_WEIGHTING = re.compile(r"t[12](?!\d)|stir|flair|pd", re.IGNORECASE)


def read_sidecar(volume: Path) -> Elements:
    """In DICOM's terms and units. Empty if the volume has no sidecar."""
    try:
        with open_file(volume.with_name(f"{volume_stem(volume)}.json")) as file:
            content = json.loads(file.read(MAX_SIDECAR_BYTES))
        values = {_DICOM_KEYWORDS.get(key, key): _text(value) for key, value in content.items()}
    except FileNotFoundError:
        return Elements({})
    except (ValueError, AttributeError, RecursionError):
        raise InputError("its JSON sidecar is damaged. Mend or remove that file") from None
    seconds = {key: Elements(values).number(key) for key in _IN_SECONDS}
    return Elements(values | {key: str(1000 * value) for key, value in seconds.items() if value})


def series_of(name: VolumeName, sidecar: Elements) -> tuple[Identifiers, Acquisition]:
    identifiers, acquisition = interpreted(sidecar)
    description = identifiers.description
    if not (acquisition.echo_ms or _NAMES_A_WEIGHTING.search(description)):
        description = f"{description} {name.description.replace('starw', 'star')}".strip()
    types = [kind for pattern, kind in _IMAGE_TYPES.items() if re.search(pattern, name.series)]
    identifiers = identifiers._replace(
        patient_id=name.subject or identifiers.patient_id,
        study_label=str(name.study_folder),
        series_uid=identifiers.series_uid or name.series,
        description=description,
    )
    return identifiers, acquisition._replace(image_type="\\".join([acquisition.image_type, *types]))


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\\".join(map(_text, value))
    return "" if value is None else str(value).strip()
