"""Writes synthetic series as MR Image files, named and stripped like the public data set's."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from midslice.arrays import Array
from midslice.phantom.planning import Cut


@dataclass(frozen=True)
class StudyHeader:
    patient: int
    identity: str
    """What its UIDs are derived from."""
    variant: str
    """Tells apart the images of one study that was scanned in different ways."""
    started: datetime
    age: int
    sex: str
    feet_first: bool

    @property
    def folder(self) -> Path:
        name = f"L-SPINE_LSS_{self.started:%Y%m%d_%H%M%S_%f}"
        return Path("01_MRI_Data", f"{self.patient:04d}", name)

    def uid(self, *parts: object) -> str:
        return generate_uid(entropy_srcs=[f"{self.identity} {parts}"])


@dataclass(frozen=True)
class Timing:
    repetition_ms: int
    echo_ms: float
    echo_train: int


@dataclass(frozen=True)
class SeriesHeader:
    number: int
    description: str
    timing: Timing
    images: list[tuple[Cut, Array]]
    derived: bool = False

    @property
    def name(self) -> str:
        return self.description.upper().replace(":", "").replace(" ", "_")

    @property
    def folder(self) -> str:
        return f"{self.name}_{self.number:04d}"


def write_series(
    root: Path, study: StudyHeader, series: SeriesHeader, copies: int = 1
) -> list[Path]:
    """The files' paths under `root`. Further copies differ only in name and SOP Instance UID."""
    folder = study.folder / series.folder
    (root / folder).mkdir(parents=True, exist_ok=True)
    dataset = _header(study, series)
    paths = []
    for counter, (cut, pixels) in enumerate(series.images * copies):
        dataset.SOPInstanceUID = study.uid(study.variant, series.number, counter)
        dataset.InstanceNumber = counter % len(series.images) + 1
        dataset.ImagePositionPatient = [f"{mm:.4f}" for mm in cut.origin]
        dataset.ImageOrientationPatient = [
            f"{part:.8f}" for part in (*cut.row_direction, *cut.column_direction)
        ]
        dataset.PixelSpacing = [cut.pixel, cut.pixel]
        dataset.SliceThickness = cut.thickness
        dataset.Rows, dataset.Columns = cut.shape
        dataset.PixelData = pixels.astype("<u2").tobytes()
        paths.append(folder / f"{series.folder[:11]}_{study.patient:04d}_{counter + 1:03d}.ima")
        dataset.save_as(root / paths[-1], enforce_file_format=True)
    return paths


def _header(study: StudyHeader, series: SeriesHeader) -> Dataset:
    kind = ["DERIVED", "SECONDARY"] if series.derived else ["ORIGINAL", "PRIMARY"]
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    tags: dict[Any, Any] = {
        "SOPClassUID": MRImageStorage,
        "ImageType": [*kind, "M", "ND"],
        "Modality": "MR",
        "Manufacturer": "midslice SYNTHETIC phantom",
        "ImageComments": "SYNTHETIC image: no person was scanned",
        "PatientName": "",
        "PatientID": "",
        "PatientBirthDate": "",
        "PatientSex": study.sex,
        "PatientAge": f"{study.age:03d}Y",
        "PatientPosition": "FFS" if study.feet_first else "HFS",
        "BodyPartExamined": "LSPINE",
        "StudyInstanceUID": study.uid("study"),
        "StudyDate": "",
        "StudyTime": f"{study.started:%H%M%S.%f}",
        "StudyID": "",
        "StudyDescription": "l-spine^lss",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "FrameOfReferenceUID": study.uid("frame"),
        "PositionReferenceIndicator": "",
        "SeriesInstanceUID": study.uid(study.variant, series.number),
        "SeriesNumber": series.number,
        "SeriesDescription": series.description,
        "ScanningSequence": "SE",
        "SequenceVariant": ["SK", "SP", "OSP"],
        "ScanOptions": "SAT1",
        "MRAcquisitionType": "2D",
        "RepetitionTime": series.timing.repetition_ms,
        "EchoTime": series.timing.echo_ms,
        "EchoTrainLength": series.timing.echo_train,
        "FlipAngle": 150,
        "MagneticFieldStrength": 1.5,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 12,
        "HighBit": 11,
        "PixelRepresentation": 0,
    }
    dataset.update(tags)
    return dataset
