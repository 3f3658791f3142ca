"""What was found in a study, apart from its files, so that it can be stored and shared."""

from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from midslice.discs.movement import Movement
from midslice.discs.spine import Spine
from midslice.prediction.study import StudyPicks
from midslice.selection.picks import Pick


class Findings(BaseModel):
    picks: list[Pick]
    other_picks: list[Pick]
    spine: Spine | None
    movement: Movement | None
    saw_sagittal: bool
    lasting: bool
    """False if the disk or the network failed, so that another try may do better."""

    @classmethod
    def of(cls, result: StudyPicks) -> Self:
        return cls(
            picks=list(result.picks),
            other_picks=list(result.other_picks),
            spine=result.spine,
            movement=result.movement,
            saw_sagittal=result.saw_sagittal,
            lasting=not (
                result.load.had_passing_failure or any(f.transient for f in result.study.skipped)
            ),
        )

    def into(self, series: StudyPicks) -> StudyPicks:
        """Back in the study that they came from, whose series have been chosen again."""
        return replace(series, **{name: value for name, value in self if name != "lasting"})
