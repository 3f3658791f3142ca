"""The answer for one level of one study."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Status = Literal["selected", "uncertain", "not_covered", "unfamiliar", "failed"]
Method = Literal["sagittal", "geometry", "model", "model+sagittal", "reviewed"]
# The worst comes first.
Doubt = Literal["level", "movement", "damage", "slice", ""]


@dataclass(frozen=True)
class Pick:
    level: str
    """From `L1/L2` to `L5/S1`."""
    status: Status
    """`selected`, `uncertain`, `not_covered`, `unfamiliar` or `failed`."""
    slice: int | None = None
    """Its place in the study, from 0 at the head. Only `selected` and `uncertain` have one."""
    candidate: int | None = None
    """What a reviewer should look at: the runner-up, or the best guess where there is no pick."""
    confidence: float | None = None
    """The probability that the pick, or the lack of one, is right."""
    reason: str = ""
    """Why it has that status or doubt, in sentences."""
    doubt: Doubt = ""
    """The worst of its doubts: `level`, `movement`, `damage` or `slice`."""
    method: Method = "sagittal"
    """`sagittal`, `geometry`, `model`, `model+sagittal` or `reviewed`."""
    offset_mm: float | None = None
    """From the slice's plane to the disc's centre, in mm towards the head."""
    angle_deg: float | None = None
    """Between the slice's plane and the disc's, in degrees."""

    def doubted(self, doubt: Doubt, reason: str) -> "Pick":
        """With one more reason to review it. `doubt` names the worst of them."""
        if self.status not in ("selected", "uncertain", "not_covered"):
            return self
        return replace(
            self,
            status="uncertain" if self.status == "selected" else self.status,
            reason=f"{self.reason} {reason}".strip(),
            doubt=min(self.doubt, doubt, key=get_args(Doubt).index),
        )
