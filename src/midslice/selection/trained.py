"""A trained model's way of choosing: by its axial evidence, and by the sagittal discs too."""

from dataclasses import dataclass, replace

import numpy as np

from midslice.arrays import Array
from midslice.selection.choice import choose, options
from midslice.selection.evidence import Chooser, Evidence, Sagittal
from midslice.selection.picks import Pick
from midslice.selection.stack import Stack


@dataclass(frozen=True)
class TrainedChoosers:
    axial: Chooser
    both: Chooser | None
    """None for a model of format 1, whose picks rest on the axial images alone."""

    def choose(self, evidence: Evidence) -> list[Pick]:
        if both := self._both(evidence.sagittal):
            return choose(evidence, both)
        picks = choose(replace(evidence, sagittal=None), self.axial)
        if self.both and evidence.sagittal and evidence.sagittal.movement.measured:
            reason = "The sagittal images do not agree with the axial ones, and were not used."
            return [pick.doubted("movement", reason) for pick in picks]
        return picks

    def candidates(self, stack: Stack, sagittal: Sagittal | None) -> Array:
        """A mask of the slices that `choose` could pick or offer."""
        if not (sagittal and (both := self._both(sagittal))):
            return np.ones(len(stack), bool)
        mask = np.zeros(len(stack), bool)
        for numbered in filter(None, (sagittal, sagittal.renumbered)):
            mask[options(Evidence(stack, sagittal=numbered), both)[0]] = True
        return mask

    def _both(self, sagittal: Sagittal | None) -> Chooser | None:
        return self.both if sagittal and sagittal.agrees else None
