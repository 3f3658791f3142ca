"""One study's picks, with all that they rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, overload

import numpy as np

from midslice.arrays import Array
from midslice.discs.movement import Movement
from midslice.discs.spine import Spine
from midslice.prediction.images import ImageCache
from midslice.prediction.rows import SelectionRow, selection_row
from midslice.scans.axial import Axial, SlicePair
from midslice.scans.study import Series, Study
from midslice.selection.crossings import Target
from midslice.selection.evidence import Sagittal
from midslice.selection.picks import Pick

if TYPE_CHECKING:
    import pandas as pd

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


@dataclass(frozen=True, kw_only=True)
class PickedSlice(Pick):
    """A pick with its pixels. Where a level has no slice, `image` and `affine` are None."""

    pair: SlicePair | None = field(repr=False)
    """The slice's T1 and T2 images: their files and their geometry."""
    load: ImageCache = field(repr=False, compare=False)

    @property
    def image(self) -> Array | None:
        """The T2, or else what the slice has, as float32 rows by columns in the scanner's units.

        It is seen from the feet, with the patient's back at the bottom.
        """
        return self.load(self.pair.shown).pixels if self.pair else None

    @property
    def affine(self) -> Array | None:
        """4 by 4, from `image`'s (row, column, 0, 1) to RAS+ mm, as in NIfTI, nibabel and MONAI."""
        if self.pair is None:
            return None
        image, affine = self.pair.shown, np.eye(4)
        axes = np.transpose([image.column_direction, image.row_direction, image.normal])
        affine[:3, :3] = axes * (*image.spacing, image.thickness_mm or 1.0)
        affine[:3, 3] = image.origin
        return np.asarray(LPS_TO_RAS @ affine)


@dataclass(frozen=True, repr=False)
class StudyPicks:
    """A study's picks from head to foot. `picks[3]` and `picks["L4/L5"]` give a `PickedSlice`."""

    study: Study
    """The study that was picked."""
    axial: Axial | None
    """The axial slices that were chosen among, or None if the study has none to use."""
    sagittal: Sequence[Series] = ()
    """The sagittal series that the finder may use."""
    spine: Spine | None = None
    """`spine.discs[level]` has a `centre`, a `back` edge and a `normal`, in the sagittal series'
    own DICOM patient coordinates (mm). None if no lumbar spine was found."""
    movement: Movement | None = None
    """From the sagittal to the axial series: a `shift` in mm and a `rotation` in degrees."""
    picks: Sequence[Pick] = ()
    saw_sagittal: bool = False
    """Whether the finder had a sagittal image to look at."""
    other_picks: Sequence[Pick] = ()
    """The picks by the other numbering, where the level is in doubt."""
    load: ImageCache = field(default_factory=ImageCache)
    at: Target = "centre"
    """The part of each disc that its pick passes through."""

    def __len__(self) -> int:
        return len(self.picks)

    def __iter__(self) -> Iterator[PickedSlice]:
        return (self[number] for number in range(len(self)))

    @overload
    def __getitem__(self, level: int | str) -> PickedSlice: ...
    @overload
    def __getitem__(self, level: slice) -> list[PickedSlice]: ...

    def __getitem__(self, level: int | str | slice) -> PickedSlice | list[PickedSlice]:
        if isinstance(level, slice):
            return list(self)[level]
        by_name = {pick.level: pick for pick in self.picks}
        if isinstance(level, str) and level not in by_name:
            raise KeyError(f"There is no pick for {level}. The levels are {', '.join(by_name)}.")
        pick = by_name[level] if isinstance(level, str) else self.picks[level]
        pair = self.axial.slices[pick.slice] if self.axial and pick.slice is not None else None
        return PickedSlice(**vars(pick), pair=pair, load=self.load)

    @property
    def evidence(self) -> Sagittal | None:
        """What the sagittal series showed, if it showed a lumbar spine."""
        return Sagittal(self.spine, self.movement or Movement()) if self.spine else None

    def around(self, row: int, neighbours: int) -> list[int]:
        """A slice's place, with up to so many of its neighbours in its slab on each side."""
        slices = self.axial.slices if self.axial else []
        near = range(max(row - neighbours, 0), min(row + neighbours + 1, len(slices)))
        return [other for other in near if slices[other].slab == slices[row].slab]

    @property
    def rows(self) -> list[SelectionRow]:
        return [selection_row(self.study, self.axial, pick) for pick in self.picks]

    def to_frame(self) -> "pd.DataFrame":
        """One row per level, with the columns of selections.csv."""
        import pandas as pd

        return pd.DataFrame(self.rows).drop(columns="in_training")

    def __repr__(self) -> str:
        levels = ", ".join(f"{pick.level} {pick.status}" for pick in self.picks)
        return f"<Picks of {self.study.pseudonym}: {levels}>"

    def _repr_html_(self) -> str:
        from midslice.prediction.notebook import picks_html

        return picks_html(self)
