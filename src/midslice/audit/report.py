"""An audit as a report, from the same parts as an experiment's."""

from collections.abc import Iterator

from midslice import __version__
from midslice.audit.judging import Audit
from midslice.audit.pictures import views
from midslice.batch.run import Run
from midslice.evaluation.comparison import Comparison
from midslice.labels.levels import LEVELS
from midslice.report import discs, flow, misses
from midslice.report.page import style
from midslice.report.parts import Marks, Opening, Report, Section
from midslice.report.provenance import (
    CITATIONS,
    FINDER,
    INTERVAL_SHAPES,
    OUTCOMES,
    scanners_sentence,
    stamp,
    versions,
)
from midslice.report.words import SYNTHETIC, counted, joined, with_interval

PSEUDONYMS = "Names are pseudonyms. The column pseudonym of selections.csv maps them back."
UNREADABLE = "A labelled study counts as used even if it cannot be read: its discs are misses."
AS_IN_THE_HEADERS = (
    "The planes are drawn where the headers place them. If the patient moved between the series, "
    "both lie a little off the disc."
)
METHODS = {
    "sagittal": "the sagittal disc finder",
    "geometry": "geometry, which takes the middle slice of each slab",
    "model": "a trained model of the axial slices",
    "model+sagittal": "a trained model of the axial slices together with the sagittal disc finder",
}
TARGETS = {"centre": "the disc's centre", "canal": "the disc's back edge, at the spinal canal"}


def audit_report(audit: Audit, comparison: Comparison, run: Run | None) -> Report:
    marks = Marks(audit.synthetic, audit.model_labelled)
    counts = flow.Flow(
        [one.study.patient for one in audit.studies.values()],
        [flow.Excluded(one.pseudonym, one.patient, one.step, one.reason) for one in audit.left_out],
    )
    with style():
        results = discs.section(comparison)
        if len(scanners := comparison.by(audit.scanner)) > 1:
            results.parts.append(discs.grouped("scanners", "Scanner", scanners))
        by_status = audit.comparison(with_geometry=False).by(lambda disc: disc.status)
        if len(by_status) > 1:
            results.parts.append(discs.grouped("statuses", "Status", by_status))
        missed = misses.section([audit.picks], views(audit), marks)
        if len(missed.parts) > 1:
            missed.parts.append(AS_IN_THE_HEADERS)
        sections = [
            results,
            missed,
            Section("Data", [*flow.parts(counts, PSEUDONYMS), UNREADABLE]),
            Section(
                "Methods, for a paper",
                [
                    " ".join(_methods(audit, comparison, counts, run)),
                    f"[1] {CITATIONS['features']}",
                ],
            ),
        ]
    return Report(_opening(audit, comparison, run), sections, marks, stamp())


def _opening(audit: Audit, comparison: Comparison, run: Run | None) -> Opening:
    exact = comparison.estimate("exact")
    assert exact is not None
    paragraphs = [
        f"{discs.TASK} This audit compares midslice's picks with a table of labels. "
        f"{_picked_by(audit, run)}",
        f"The figure to cite is {with_interval(exact)}. It is the share of the labelled discs "
        f"whose pick is the labelled slice: {sum(disc.exact for disc in audit.picks):,} of "
        f"{counted(comparison.discs, 'disc')}, in {counted(comparison.patients, 'patient')}. It "
        "holds for other studies only if these were a random sample of them.",
        *discs.against_geometry(comparison, "The method"),
    ]
    return Opening(
        "midslice audit: mid-height disc slices in lumbar spine MRI",
        discs.headline(exact.value, Marks(audit.synthetic, audit.model_labelled)),
        paragraphs,
        discs.tiles(comparison),
        [SYNTHETIC] * audit.synthetic + audit.notes,
    )


def _picked_by(audit: Audit, run: Run | None) -> str:
    used = [
        (METHODS[name], count) for name, count in audit.methods.most_common() if name in METHODS
    ]
    if len(used) > 1:
        each = (f"by {method} for {counted(count, 'disc')}" for method, count in used)
        return f"The picks were made {joined(each)}."
    if used or run:
        return f"The picks were made by {METHODS[run.method] if run and not used else used[0][0]}."
    return "The table of picks does not say how they were made."


def _methods(
    audit: Audit, comparison: Comparison, counts: flow.Flow, run: Run | None
) -> Iterator[str]:
    if audit.synthetic:
        yield "All images were synthetic."
    if audit.model_labelled:
        yield "The slices were model-labelled by midslice, except where reviewed labels were given."
    yield counts.sentence
    yield scanners_sentence(one.study.scanner for one in audit.studies.values())
    levels = [level for level in LEVELS if any(disc.level == level for disc in comparison.scanned)]
    version = f" {run.midslice}" if run and "midslice" in run.model_fields_set else ""
    yield f"The mid-height axial slices [1] of {joined(levels)} were picked with midslice{version}."
    yield _picked_by(audit, run)
    if audit.used_finder:
        yield FINDER
    if run and audit.used_finder:
        own = f"had a site's own weights (SHA-256 {run.finder[:12]})" if run.finder else ""
        yield f"It {own or 'was used as shipped'}, and its target was {TARGETS[run.at]}."
    yield (
        f"The picks were compared with the labels of {counted(comparison.discs, 'scanned disc')}, "
        f"including any in studies that could not be read. {OUTCOMES} "
        f"The 95% intervals rest on a jackknife over the patients. {INTERVAL_SHAPES}"
    )
    if comparison.gains:
        yield "The difference from geometry is paired."
    yield f"The figures were computed by midslice {__version__}, with {versions('scipy', 'numpy')}."
