"""Writes small synthetic DICOM studies from given pixel arrays."""

import hashlib
from pathlib import Path

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmread
from pydicom.encaps import encapsulate
from pydicom.uid import ExplicitVRLittleEndian, JPEG2000Lossless, MRImageStorage, RLELossless

STEP_MM = 4.4
DISC_DISTANCE_MM = 36.0
PIXEL_MM = 0.6875
T1 = {"SeriesDescription": "t1_tse_tra", "RepetitionTime": 715, "EchoTime": 11}
T2 = {"SeriesDescription": "t2_tse_tra_384", "RepetitionTime": 4000, "EchoTime": 88}


def uid(*parts):
    return "2.25." + str(int(hashlib.sha256(repr(parts).encode()).hexdigest()[:30], 16))


def slab(count, z, tilt=0.0, y=0.0, step=STEP_MM):
    """Places (centre, across, down) from head to foot, around a centre at (0, y, z)."""
    angle = np.radians(tilt)
    across, down = np.array([1.0, 0, 0]), np.array([0, np.cos(angle), np.sin(angle)])
    offsets = ((count - 1) / 2 - np.arange(count)) * step
    return [(np.array([0, y, z]) + d * np.cross(across, down), across, down) for d in offsets]


def lumbar_places(slabs=(3, 3, 3)):
    """One slab per disc, with these numbers of slices, more tilted towards the foot."""
    tilts = np.linspace(0, 25, len(slabs))
    return [
        place
        for i, count in enumerate(slabs)
        for place in slab(count, -DISC_DISTANCE_MM * i, tilts[i], y=2.0 * i)
    ]


def sagittal_places(count=3):
    across, down = np.array([0, 1.0, 0]), np.array([0, 0, -1.0])
    offsets = (np.arange(count) - (count - 1) / 2) * STEP_MM
    return [(np.array([x, 0, -DISC_DISTANCE_MM]), across, down) for x in offsets]


def noise(count, *seed, shape=(8, 8)):
    rng = np.random.default_rng(int(uid(*seed)[5:]))
    return list(rng.integers(0, 4096, (count, *shape), dtype=np.uint16))


def make_image(pixels, place, pixel_mm=PIXEL_MM, **tags):
    """Tags are DICOM keywords. None removes one."""
    pixels = np.asarray(pixels)
    signed = pixels.dtype == np.int16
    centre, across, down = place
    rows, columns = pixels.shape
    origin = centre - pixel_mm * ((columns - 1) / 2 * across + (rows - 1) / 2 * down)
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    values = {
        "SpecificCharacterSet": "ISO_IR 192",
        "SOPClassUID": MRImageStorage,
        "SOPInstanceUID": uid(pixels.tobytes(), sorted(tags.items())),
        "Modality": "MR",
        "Manufacturer": "SYNTHETIC",
        "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
        "ScanningSequence": "SE",
        "PatientPosition": "HFS",
        "PatientName": "",
        "PatientBirthDate": "",
        "PatientSex": "",
        "StudyDate": "",
        "StudyTime": "",
        "StudyID": "",
        "AccessionNumber": "",
        "ReferringPhysicianName": "",
        "ImagePositionPatient": [f"{value:.5f}" for value in origin],
        "ImageOrientationPatient": [f"{value:.8f}" for value in (*across, *down)],
        "PixelSpacing": [pixel_mm, pixel_mm],
        "SliceThickness": 4,
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": int(signed),
        "PixelData": pixels.astype("<i2" if signed else "<u2").tobytes(),
    }
    dataset.update({key: value for key, value in (values | tags).items() if value is not None})
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_series(folder, places, number, pixels=None, study="study", suffix=".dcm", **tags):
    """Files 001, 002, ... in the order of the places. `study` seeds the UIDs and any noise."""
    pixels = noise(len(places), study, number) if pixels is None else pixels
    shared = {
        "PatientID": "",
        "StudyInstanceUID": uid(study),
        "FrameOfReferenceUID": uid(study, "frame"),
        "SeriesInstanceUID": uid(study, number),
        "SeriesNumber": number,
    }
    return [
        save(
            make_image(array, place, **(shared | {"InstanceNumber": i} | tags)),
            Path(folder) / f"{i:03}{suffix}",
        )
        for i, (array, place) in enumerate(zip(pixels, places, strict=True), start=1)
    ]


def write_study(folder, t1=None, t2=None, slabs=None, sagittal=None, study=None, **tags):
    """Writes folder/T2 (series 4) and folder/T1 (series 5), and returns (T1 files, T2 files).

    `t1` and `t2` are lists of arrays from head to foot: noise if None, and no series if empty.
    `slabs` gives each slab's number of slices; by default there are up to three equal slabs.
    `sagittal` is a list of arrays too. `study` seeds the UIDs, by default with the folder's name.
    """
    folder = Path(folder)
    study = study or folder.name
    count = max((len(arrays) for arrays in (t1, t2) if arrays is not None), default=0) or 9
    slabs = slabs or [len(part) for part in np.array_split(range(count), min(count, 3))]
    places = lumbar_places(slabs)
    if sagittal is not None:
        side = T2 | {"SeriesDescription": "t2_tse_sag"} | tags
        write_series(folder / "SAG", sagittal_places(len(sagittal)), 2, sagittal, study, **side)
    return tuple(
        []
        if pixels is not None and len(pixels) == 0
        else write_series(folder / name, places, number, pixels, study, **(timing | tags))
        for name, number, pixels, timing in (("T1", 5, t1, T1), ("T2", 4, t2, T2))
    )


def edit(paths, **tags):
    """Sets these tags in each file. A function gives the value from the path."""
    for path in paths:
        dataset = dcmread(path)
        for keyword, value in tags.items():
            setattr(dataset, keyword, value(path) if callable(value) else value)
        dataset.save_as(path)


def shifted(places, mm):
    """Towards the head."""
    return [(centre + np.array([0, 0, mm]), *axes) for centre, *axes in places]


def compress(root, syntax):
    """A phantom's files, in place, as RLE or as JPEG 2000."""
    for path in root.rglob("*.ima"):
        dataset = dcmread(path)
        if syntax == RLELossless:
            dataset.compress(RLELossless, generate_instance_uid=False)
        else:
            stream = imagecodecs.jpeg2k_encode(
                dataset.pixel_array, codecformat="j2k", bitspersample=12, reversible=True
            )
            dataset.PixelData = encapsulate([stream])
            dataset["PixelData"].VR = "OB"
            dataset.file_meta.TransferSyntaxUID = JPEG2000Lossless
        dataset.save_as(path)
