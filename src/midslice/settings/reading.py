"""How scans are recognised."""

from typing import Literal

from midslice.settings.section import Section, UserPath


class Reading(Section):
    """Ingest: how scans are recognised."""

    sequences: Literal["t1+t2", "t2"] = "t1+t2"
    """The axial images that a model is trained on: t1+t2, or t2 where no axial T1 is taken."""
    t1_descriptions: tuple[str, ...] = ()
    """Series descriptions to take as T1, and to prefer, such as "*ax t1*". Case is ignored."""
    t2_descriptions: tuple[str, ...] = ()
    """The same for T2. Other series are told apart by repetition and echo time, then by name."""
    patient_from: Literal["auto", "header", "folder"] = "auto"
    """Who a study belongs to: its PatientID, its folder, or (auto) the PatientID if it is real."""
    sample_sheet: UserPath | None = None
    """A table that states studies' patients and series, and overrides every guess."""
