"""A trained model, ready to predict with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from midslice.backbones.hardware import resolve_device
from midslice.errors import InputError
from midslice.files import as_path
from midslice.model.folder import SavedModel, open_model
from midslice.records import under
from midslice.selection.evidence import Anatomy, Chooser
from midslice.selection.terms import known_terms
from midslice.selection.trained import TrainedChoosers

if TYPE_CHECKING:
    from midslice.training.task import Scorer

Device = Literal["auto", "cpu", "cuda"]


@dataclass(frozen=True, repr=False)
class Model:
    """A model that `load_model` has opened. Give it to `pick` or `predict`."""

    saved: SavedModel
    device: str
    weights: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<Model: {self.saved.title}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker that is spawned builds the network again.
        return Model, (self.saved, self.device, self.weights)

    @cached_property
    def scorer(self) -> "Scorer":
        # Only now is torch needed, which takes seconds to load.
        from midslice.model.scorer import load_scorer

        return load_scorer(self.saved, self.device, self.weights)

    @cached_property
    def choosers(self) -> TrainedChoosers:
        card, arrays = self.saved.card, self.saved.arrays
        if card.selection is None:
            raise InputError("This model classifies plain pictures, and picks no slices.")
        levels, weights = card.classes[:-1], card.selection
        if unknown := {*weights.axial, *(weights.with_sagittal or ())} - known_terms(levels):
            names = ", ".join(sorted(unknown))
            raise InputError(
                f"The model uses evidence that this midslice lacks ({names}). Upgrade midslice."
            )
        axial = Chooser(
            "model",
            levels,
            weights.axial,
            arrays["calibration"],
            Anatomy(**under("anatomy", arrays)),
            confidence=card.confidence,
            selects_near_ties=weights.selects_near_ties,
        )
        if weights.with_sagittal is None:
            return TrainedChoosers(axial, None)
        both = replace(axial, method="model+sagittal", weights=weights.with_sagittal)
        return TrainedChoosers(axial, both)


def load_model(
    folder: Path | str, *, device: Device = "auto", weights: Sequence[Path | str] | Path | str = ()
) -> Model:
    """Open a model that the pipeline has trained. No code from the folder is run.

    Args:
        folder: The model's folder, such as `results/model`.
        device: Where its network runs. `auto` takes a GPU if there is one that works.
        weights: Files of pretrained weights, if the model was trained with local ones.

    Raises:
        InputError: The folder is no model, is damaged, or is of a newer format.
    """
    files = [weights] if isinstance(weights, Path | str) else weights
    return Model(open_model(as_path(folder)), resolve_device(device), tuple(map(as_path, files)))
