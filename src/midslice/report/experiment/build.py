"""The sections of an experiment's report, in order."""

from collections.abc import Iterator

import numpy as np

from midslice.report import discs, misses
from midslice.report.experiment import (
    bayes,
    data,
    fuzzy,
    guided,
    methods,
    methods_text,
    paper_tables,
)
from midslice.report.experiment.contents import Contents, NetworkRow
from midslice.report.experiment.opening import opening
from midslice.report.page import style
from midslice.report.parts import Report, Section

OWN_SECTIONS = {"bayes": bayes.section, "guided": guided.section, "fuzzy": fuzzy.section}
T2_CHANNEL = 1


def experiment_report(contents: Contents, stamp: str) -> Report:
    with style():
        return Report(opening(contents), list(_sections(contents)), contents.marks, stamp)


def _sections(contents: Contents) -> Iterator[Section]:
    if comparison := contents.comparison:
        yield discs.section(comparison, contents.settings.selection.confidence)
        yield misses.section(comparison.outcomes[comparison.main], _views(contents), contents.marks)
    yield methods.leaderboard(contents)
    yield methods.classes(contents)
    yield data.section(contents)
    yield methods_text.section(contents)
    for method, section in OWN_SECTIONS.items():
        if rows := network_rows(contents, method):
            yield section(rows, contents.images.classes)
    yield methods.searches(contents)
    if "paper" in contents.boards:
        yield methods.protocols(contents)
    for board in contents.boards.values() if contents.images.holds_slices else ():
        if tables := paper_tables.section(board, contents.settings.grid):
            yield tables


def network_rows(contents: Contents, method: str) -> list[NetworkRow]:
    return [
        NetworkRow(
            row.backbone,
            row.learner,
            repeats,
            [contents.predictions(row, result.repeat) for result in repeats.results],
            contents.images.__getitem__,
        )
        for row, repeats in contents.board.rows.items()
        if row.method == method and not repeats.failure
    ]


def _views(contents: Contents) -> misses.Views:
    studies = {study.name: study for study in contents.images.studies}

    def axial(name: str, number: int) -> misses.SliceView:
        study = studies[name]
        pixels = contents.images[study.first_row + number][..., T2_CHANNEL]
        return misses.SliceView(pixels, *np.array([study.centres[number], study.normals[number]]))

    return misses.Views(axial, contents.sagittal)
