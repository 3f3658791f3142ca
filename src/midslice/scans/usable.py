"""Which of a study's slices a model can judge. Training and prediction both ask here."""

from midslice.scans.study import Image, Study


def usable_slices(study: Study, sequences: str) -> dict[int, tuple[Image | None, Image]]:
    """The T1 (None for a model of T2 alone) and T2, by place in the study."""
    with_t1 = sequences == "t1+t2"
    return {
        row: (pair.t1 if with_t1 else None, pair.t2)
        for row, pair in enumerate(study.slices)
        if pair.t2 and (pair.t1 or not with_t1)
    }
