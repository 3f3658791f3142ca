"""Pick the slices of one study or thousands, or classify pictures."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from midslice.batch.folder import check_apart, claimed
from midslice.batch.result import Prediction
from midslice.batch.run import Run
from midslice.batch.studies import pick_studies
from midslice.commands.reading import reading_from
from midslice.errors import InputError
from midslice.export.catalogue import EXPORTS, Export
from midslice.files import as_path, file_digest
from midslice.parallel import one_blas_thread
from midslice.prediction.picker import Approach, Picker
from midslice.prediction.study import StudyPicks
from midslice.scans.study import Study
from midslice.selection.crossings import Target
from midslice.settings.reading import Reading

if TYPE_CHECKING:
    from midslice.model.trained import Model

MOST_NEIGHBOURS = 20


def pick(
    study: Study,
    model: "Model | Path | str | None" = None,
    *,
    method: Approach | None = None,
    at: Target = "centre",
    finder: Path | str | None = None,
) -> StudyPicks:
    """Pick one study's slices, without writing any file.

    Args:
        study: One of those that `read_studies` gives.
        model: A trained model from `load_model`, or its folder. Without one, the shipped finder
            picks L1/L2 to L5/S1 from the sagittal series.
        method: `sagittal`, `geometry` or `model`. It is `model` if one is given, and else
            `sagittal`.
        at: `centre` for the slice through each disc's centre, or `canal` for the one through its
            back edge.
        finder: A file of your own weights for the finder.

    Returns:
        A pick for each level, from head to foot. A study that cannot be picked raises nothing:
        its picks have the status `failed`, and a reason.
    """
    if not isinstance(study, Study):
        raise TypeError(
            f"pick takes one of the studies that read_studies gives, not a {type(study).__name__}."
        )
    picker = _picker(_opened(model), method, at, finder)
    picker.load()
    with one_blas_thread():
        return picker(study)


def predict(
    path: Path | str,
    out: Path | str,
    model: "Model | Path | str | None" = None,
    *,
    method: Approach | None = None,
    at: Target = "centre",
    labels: Path | str | None = None,
    exports: Collection[Export] | Export = (),
    neighbours: int | None = None,
    review: bool = True,
    params: Path | str | None = None,
    sample_sheet: Path | str | None = None,
    reading: Reading | None = None,
    finder: Path | str | None = None,
    weights: Sequence[Path | str] | Path | str = (),
    device: Literal["auto", "cpu", "cuda"] = "auto",
    overwrite: bool = False,
    workers: int | None = None,
) -> Prediction:
    """Pick the slices of every study under `path`, and write the results into `out`.

    A second call with the same `out` resumes an interrupted run, picks new or changed studies,
    and adds exports or labels. It does nothing twice.

    Args:
        path: A study, or a folder or archive of any number of them. It is only read.
        out: A new folder, or that of an earlier run.
        model: A trained model from `load_model`, or its folder, as for `pick`.
        method: `sagittal`, `geometry` or `model`, as for `pick`.
        at: `centre` or `canal`, as for `pick`.
        labels: A table of reviewed labels, which replace the picks in selections.csv and in
            every export.
        exports: Any of `files`, `nifti`, `key-objects` and `disc-planes`.
        neighbours: How many slices on each side of a pick are exported with it.
        review: Whether to write the review page.
        params: A params.yaml whose `reading` section says how to recognise series.
        sample_sheet: A table that states studies' patients and series, and overrides every guess.
        reading: Such a `reading` section itself, in place of `params`.
        finder: A file of your own weights for the finder.
        weights: Files of pretrained weights, if the model was trained with local ones.
        device: Where a model's network runs. `auto` takes a GPU if there is one that works.
        overwrite: Whether to replace the results of another run in `out`.
        workers: How many processes to use, which the command calls `--cores`. With None, there
            is one for each core.

    Raises:
        InputError: Nothing could be done. A study that fails raises nothing, and has the status
            `failed` in the result.
    """
    path, out = as_path(path).absolute(), as_path(out)
    exports = [exports] if isinstance(exports, str) else sorted(exports)
    if unknown := [name for name in exports if name not in EXPORTS]:
        raise InputError(
            f"{unknown[0]!r} is not a form of export. Choose from {', '.join(EXPORTS)}."
        )
    if not 0 <= (neighbours or 0) <= MOST_NEIGHBOURS:
        raise InputError(f"neighbours is {neighbours}, and must be from 0 to {MOST_NEIGHBOURS}.")
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    check_apart(out, path)
    picker = _picker(_opened(model, device, weights), method, at, finder)
    trained = picker.model
    of_pictures = trained and trained.saved.card.kind == "pictures"
    if of_pictures and (exports or labels):
        raise InputError(
            "This model classifies pictures, so it picks no slices to export or relabel. Leave "
            "out --export and --labels."
        )
    run = Run(
        input=str(path.resolve()),
        reading=reading_from(
            params, sample_sheet, reading, trained.saved.card.reading if trained else None
        ),
        model=trained.saved.key if trained else None,
        method=picker.method,
        at=at,
        finder=picker.finder and file_digest(picker.finder),
        exports=exports,
        neighbours=neighbours,
        labels=str(as_path(labels).absolute()) if labels else None,
    )
    with claimed(out, run, overwrite) as folder, one_blas_thread():
        picker.load()
        if trained and of_pictures:
            from midslice.batch.pictures import classify_pictures

            return classify_pictures(path, folder, trained, workers)
        return pick_studies(path, folder, picker, review=review, workers=workers)


def _opened(
    model: "Model | Path | str | None",
    device: Literal["auto", "cpu", "cuda"] = "auto",
    weights: Sequence[Path | str] | Path | str = (),
) -> "Model | None":
    if not isinstance(model, Path | str):
        return model
    from midslice.model.trained import load_model

    return load_model(model, device=device, weights=weights)


def _picker(
    model: "Model | None", method: Approach | None, at: Target, finder: Path | str | None
) -> Picker:
    method = method or ("model" if model else "sagittal")
    return Picker(method, model, at, as_path(finder) if finder else None)
