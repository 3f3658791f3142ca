"""A methods paragraph for a paper, written from what ran."""

import json
from collections.abc import Iterator

from midslice import __version__
from midslice.datasets.image_set import SliceMetadata
from midslice.imaging.composite import FIELD_OF_VIEW_MM
from midslice.report.experiment.contents import Contents
from midslice.report.experiment.data import flow_of
from midslice.report.experiment.names import FEATURE_SETS, LEARNERS
from midslice.report.parts import Cell, Part, Section, Table
from midslice.report.provenance import (
    CITATIONS,
    FINDER,
    HOLM,
    INTERVAL_SHAPES,
    OUTCOMES,
    scanners_sentence,
    versions,
)
from midslice.report.words import counted, joined

MOST_NAMED = 4
REGISTRATION = {
    "fast": "by maximising Mattes mutual information with L-BFGS",
    "paper": "by maximising Mattes mutual information with a (1+1) evolution strategy",
}
NETWORK_METHODS = {
    "bayes": "Pretrained networks ({networks}) were fine-tuned as in [{cite}]",
    "guided": "Networks ({networks}) were trained by texture-guided transfer as in [{cite}]",
    "fuzzy": "A convolutional network was trained from random weights and sized as in [{cite}]",
}


def section(contents: Contents) -> Section:
    ran = {row.method for board in contents.boards.values() for row in board.rows}
    cited = [method for method in CITATIONS if method in ran]
    packages = ["torch", "timm", "scikit-learn", "scipy"]
    if isinstance(metadata := contents.images.metadata, SliceMetadata):
        packages += ["pydicom", *["SimpleITK"] * (metadata.registration == "paper")]
    software = f"The software was midslice {__version__}, with {versions(*packages)}."
    paragraphs = (_data(contents), _training(contents, cited), [*_evaluation(contents), software])
    settings: list[list[Cell]] = [
        [f"{name}.{key}", json.dumps(value)]
        for name, keys in contents.listed_settings.items()
        for key, value in keys.items()
    ]
    parts: list[Part] = [
        *map(" ".join, paragraphs),
        *(f"[{number}] {CITATIONS[method]}" for number, method in enumerate(cited, 1)),
        Table("settings", "All settings.", ["Key", "Value"], settings, folded=True),
    ]
    return Section("Methods, for a paper", parts)


def _data(contents: Contents) -> Iterator[str]:
    images, metadata = contents.images, contents.images.metadata
    if metadata.synthetic:
        yield "All images were synthetic."
    yield flow_of(images).sentence
    if not isinstance(metadata, SliceMetadata):
        if metadata.preprocess == "retina":
            yield "Each photograph was cropped to the retina."
        yield f"There were {len(images.classes):,} classes."
        return
    yield scanners_sentence(study.scanner for study in images.studies)
    yield (
        f"Of {counted(len(images), 'axial slice')}, the labels marked the mid-height slices of "
        f"{joined(images.classes[:-1])}."
    )
    if metadata.model_labelled:
        yield (
            "The slices were model-labelled by midslice, except where reviewed labels were given."
        )
    if all(study.has_geometry for study in images.studies):
        yield f"Each slice was cut or padded to a square of {FIELD_OF_VIEW_MM:g} mm."
    if metadata.reading.sequences == "t2":
        yield "T2 images alone were used."
    else:
        yield (
            "After N4 bias correction, each T2 image was registered to its T1 image with an affine "
            f"transform, {REGISTRATION[metadata.registration]}. T1, T2 and their difference formed "
            "the three channels of an image."
        )


def _training(contents: Contents, cited: list[str]) -> Iterator[str]:
    settings = contents.settings
    for number, method in enumerate(cited, 1):
        rows = [row for row in contents.board.rows if row.method == method]
        networks = _named([row.backbone for row in rows], "networks")
        if method != "features":
            variants = _named([row.learner for row in rows], "variants")
            yield NETWORK_METHODS[method].format(networks=networks, cite=number) + f" ({variants})."
            continue
        features = _named([FEATURE_SETS.get(r.reducer, r.reducer) for r in rows], "feature sets")
        learners = _named([LEARNERS.get(r.learner, r.learner) for r in rows], "classifiers")
        size = f" at {settings.features.size} pixels" if settings.features.size else ""
        mirror = ", averaged with the mirror image's" if settings.features.mirror else ""
        yield (
            f"Following [{number}], features were taken from frozen, pretrained networks "
            f"({networks}){size}{mirror}. Classification was by {learners}, and used "
            f"{features}. The hyperparameters were chosen by Bayesian optimisation, in up to "
            f"{counted(settings.search.evaluations, 'trial')} with {settings.search.folds}-fold "
            "cross-validation; any reduction of the features was fitted again in each fold."
        )
    if len(cited) > 1:
        yield (
            "For comparison with the other methods, each chosen network was trained again on all "
            f"{settings.search.folds} folds, for a fixed number of epochs."
        )
    if contents.comparison:
        yield (
            "One slice per level was then chosen for all levels of a study together, from the "
            "classifier's scores, the slices' geometry and a regressor of each slice's offset"
            + (", and from midslice's disc finder." if _both(contents) else ".")
        )
    if _both(contents):
        yield f"{FINDER} It was used as shipped, with no further training."


def _evaluation(contents: Contents) -> Iterator[str]:
    how, choices, unit = contents.settings.evaluation, contents.board.choices, contents.unit
    times = counted(len(choices.results), "time")
    if contents.leaky:
        yield (
            f"The rare classes' images were copied, and then split {times} by image, with "
            f"{how.test_share:.0%} for testing (seed {how.seed}). Copies of test images were "
            "therefore in training."
        )
        return
    if choices.test_ratio is None:
        yield (
            f"The labels fixed the test set, and training was repeated {times} (seed {how.seed})."
        )
        intervals = f"a jackknife over the test {unit}s, plus the variance between repeats"
    else:
        yield (
            f"The {unit}s were split at random {times}, with {how.test_share:.0%} for testing "
            f"(seed {how.seed})."
        )
        intervals = (
            "the corrected resampled t of Nadeau and Bengio or a jackknife over the test "
            f"{unit}s, whichever was wider"
        )
    yield (
        f"In training, the commonest class was cut to at most {how.common_class_cap:g} times the "
        "next, and the classes were weighted equally."
    )
    if len(contents.board.rows) > 1:
        yield (
            f"In each repeat, the best of {counted(len(contents.board.rows), 'method')} by "
            f"balanced accuracy in validation among the training {unit}s was tested."
        )
    if contents.comparison:
        yield OUTCOMES
    yield f"The 95% intervals rest on {intervals}. {INTERVAL_SHAPES} {HOLM}"


def _both(contents: Contents) -> bool:
    return contents.board.choices.strategy == "both"


def _named(names: list[str], plural: str) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > MOST_NAMED:
        return f"the {len(distinct)} {plural} in the table of settings"
    return joined(distinct)
