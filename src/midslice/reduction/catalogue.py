"""The feature sets by name, and their default lengths."""

from midslice.entries import Entry

REDUCERS: dict[str, Entry] = {
    "full": Entry("midslice.reduction.full:FullLength"),
    "pca": Entry("midslice.reduction.pca:PrincipalComponents", {"variance": 0.95}),
    "fa": Entry("midslice.reduction.fa:FactorScores"),
    "ica": Entry("midslice.reduction.ica:IndependentComponents"),
    "nca": Entry("midslice.reduction.nca:NeighbourhoodSelector"),
    "mrmr": Entry("midslice.reduction.mrmr:RelevanceRedundancySelector"),
    "chi2": Entry("midslice.reduction.chi2:ChiSquareSelector"),
}

SUPERVISED = frozenset({"nca", "mrmr", "chi2"})
"""These rank the features by the labels, so one fit serves every length."""

FRACTIONS = {"fa": 0.15, "ica": 0.15, "nca": 0.4, "mrmr": 0.5, "chi2": 0.4}
"""Shares of the full length, for other backbones: the medians of the paper's Table 6."""

# The paper's Table 6, with its columns in the order of FRACTIONS.
_PAPER_LENGTHS = {
    "alexnet": (410, 614, 819, 2048, 1638),
    "densenet201": (288, 192, 768, 960, 768),
    "inceptionresnetv2": (307, 384, 614, 614, 768),
    "inceptionv3": (205, 205, 819, 819, 819),
    "mobilenetv2": (192, 320, 512, 640, 640),
    "resnet18": (102, 128, 256, 256, 256),
    "resnet50": (307, 205, 1024, 614, 410),
    "resnet101": (410, 205, 1024, 410, 614),
    "vgg16": (410, 819, 1638, 2048, 1638),
    "vgg19": (410, 410, 1638, 2048, 1638),
    "xception": (410, 410, 614, 819, 1024),
}


def default_length(reducer: str, backbone: str) -> int | float | None:
    """A count of features (int), a share of the full length (float), or None for full and pca."""
    if reducer in ("full", "pca"):
        return None
    if backbone not in _PAPER_LENGTHS or reducer not in FRACTIONS:
        return FRACTIONS.get(reducer, 0.25)
    return dict(zip(FRACTIONS, _PAPER_LENGTHS[backbone], strict=True))[reducer]
