"""The DICOM attributes that midslice reads."""

from enum import Enum, auto


class Form(Enum):
    """How a value is stored, which a file with implicit VR does not say."""

    TEXT = auto()
    SHORT = auto()
    DOUBLE = auto()
    SEQUENCE = auto()


TRANSFER_SYNTAX = 0x00020010
PIXEL_DATA = 0x7FE00010
FLOAT_PIXEL_DATA = 0x7FE00008

_TEXTS = {
    0x00080005: "SpecificCharacterSet",
    0x00080008: "ImageType",
    0x00080016: "SOPClassUID",
    0x00080018: "SOPInstanceUID",
    0x00080020: "StudyDate",
    0x00080060: "Modality",
    0x00080070: "Manufacturer",
    0x00081030: "StudyDescription",
    0x0008103E: "SeriesDescription",
    0x00081090: "ManufacturerModelName",
    0x00089007: "FrameType",
    0x00089208: "ComplexImageComponent",
    0x00100010: "PatientName",
    0x00100020: "PatientID",
    0x00100030: "PatientBirthDate",
    0x00100040: "PatientSex",
    0x00180010: "ContrastBolusAgent",
    0x00180015: "BodyPartExamined",
    0x00180020: "ScanningSequence",
    0x00180024: "SequenceName",
    0x00180050: "SliceThickness",
    0x00180080: "RepetitionTime",
    0x00180081: "EchoTime",
    0x00180082: "InversionTime",
    0x00181030: "ProtocolName",
    0x00189008: "EchoPulseSequence",
    0x00189009: "InversionRecovery",
    0x00189018: "EchoPlanarPulseSequence",
    0x00189025: "SpectrallySelectedSuppression",
    0x00189342: "ContrastBolusAgentAdministered",
    0x0020000D: "StudyInstanceUID",
    0x0020000E: "SeriesInstanceUID",
    0x00200011: "SeriesNumber",
    0x00200013: "InstanceNumber",
    0x00200032: "ImagePositionPatient",
    0x00200037: "ImageOrientationPatient",
    0x00200052: "FrameOfReferenceUID",
    0x00204000: "ImageComments",
    0x00280004: "PhotometricInterpretation",
    0x00280008: "NumberOfFrames",
    0x00280030: "PixelSpacing",
    0x00281052: "RescaleIntercept",
    0x00281053: "RescaleSlope",
    0x00282110: "LossyImageCompression",
}
_SHORTS = {
    0x00280002: "SamplesPerPixel",
    0x00280010: "Rows",
    0x00280011: "Columns",
    0x00280100: "BitsAllocated",
    0x00280101: "BitsStored",
    0x00280103: "PixelRepresentation",
    0x00280120: "PixelPaddingValue",
    0x00280121: "PixelPaddingRangeLimit",
}
_DOUBLES = {
    0x00189079: "InversionTimes",
    0x00189082: "EffectiveEchoTime",
    0x00189087: "DiffusionBValue",
}
FRAME_GROUPS = {
    0x00209113: "PlanePositionSequence",
    0x00209116: "PlaneOrientationSequence",
    0x00289110: "PixelMeasuresSequence",
    0x00289145: "PixelValueTransformationSequence",
    0x00189114: "MREchoSequence",
    0x00189112: "MRTimingAndRelatedParametersSequence",
    0x00189226: "MRImageFrameTypeSequence",
    0x00189115: "MRModifierSequence",
    0x00189117: "MRDiffusionSequence",
    0x00189341: "ContrastBolusUsageSequence",
    # Where a file converted from classic ones keeps their timing.
    0x00209171: "UnassignedPerFrameConvertedAttributesSequence",
    0x00209170: "UnassignedSharedConvertedAttributesSequence",
}
_SEQUENCES = FRAME_GROUPS | {
    0x00041220: "DirectoryRecordSequence",
    0x52009229: "SharedFunctionalGroupsSequence",
    0x52009230: "PerFrameFunctionalGroupsSequence",
}

WANTED: dict[int, tuple[str, Form]] = {
    tag: (keyword, form)
    for form, keywords in zip(Form, (_TEXTS, _SHORTS, _DOUBLES, _SEQUENCES), strict=True)
    for tag, keyword in keywords.items()
}
