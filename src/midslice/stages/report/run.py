"""Write the report and its tables."""

from midslice.datasets.image_set import ImageSet
from midslice.evaluation.leaderboard import leaderboards
from midslice.evaluation.predictions import Row
from midslice.files import read_json
from midslice.plan.layout import TIMINGS
from midslice.records import read_arrays, read_metadata
from midslice.report.findings import Findings
from midslice.report.page import report_files
from midslice.stages.predictions import read_predictions
from midslice.stages.report.jobs import WriteReport
from midslice.stages.work import Work


def run(job: WriteReport, work: Work) -> None:
    scores, predictions = job.scores.files(), job.predictions.files()

    def seconds(row: Row, repeat: int) -> float | None:
        timing = TIMINGS / predictions[row.unit_name(repeat)].stem
        return float(timing.read_text()) if timing.exists() else None

    findings = Findings(
        ImageSet.open(job.index.file()),
        leaderboards(map(read_metadata, scores.values())),
        read_json(job.summary.files()["summary"])["metrics"],
        job.settings,
        lambda row, repeat: read_predictions(predictions[row.unit_name(repeat)]),
        lambda row, repeat: read_arrays(scores[row.unit_name(repeat)]),
        seconds,
        read_arrays(job.samples.file()) if job.samples.manifests else {},
    )
    for name, content in report_files(findings).items():
        work.publish(name, content)
    work.say("open results/report.html")
