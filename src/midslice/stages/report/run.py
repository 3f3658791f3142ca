"""Write the report, its tables and its figures."""

from pathlib import Path

from midslice.datasets.image_set import ImageSet
from midslice.evaluation.leaderboard import leaderboards
from midslice.evaluation.predictions import Combination
from midslice.evaluation.results import read_result
from midslice.files import read_json
from midslice.plan.layout import TIMINGS
from midslice.records import read_arrays
from midslice.report.experiment.build import experiment_report
from midslice.report.experiment.contents import Contents
from midslice.report.page import report_files
from midslice.report.provenance import stamp
from midslice.stages.predictions import read_predictions
from midslice.stages.register.found_discs import read_picture
from midslice.stages.report.jobs import WriteReport
from midslice.stages.work import Work


def run(job: WriteReport, work: Work) -> None:
    predictions, discs = job.predictions.files(), job.discs.files()
    boards = leaderboards(map(read_result, job.scores.files().values()))
    metrics = read_json(job.summary.files()["summary"])["metrics"]

    def seconds(row: Combination, repeat: int) -> float | None:
        timing = TIMINGS / predictions[row.unit_name(repeat)].stem
        return float(timing.read_text()) if timing.exists() else None

    contents = Contents(
        images=ImageSet.open(job.index.file()),
        boards=boards,
        noise={protocol: metrics[protocol].get("noise", {}) for protocol in boards},
        listed_settings=job.settings,
        predictions=lambda row, repeat: read_predictions(predictions[row.unit_name(repeat)]),
        seconds=seconds,
        sagittal=lambda study: read_picture(discs[study]) if study in discs else None,
        retinas=read_arrays(job.samples.file()) if job.samples.manifests else {},
    )
    for name, content in report_files(experiment_report(contents, stamp(Path()))).items():
        work.publish(name, content)
    work.say("open results/report.html")
