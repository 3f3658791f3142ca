"""Measure the trained finder on the test patients."""

from dataclasses import astuple

from midslice.discs.training.examples import read_examples, read_negatives
from midslice.discs.training.measure import measure_examples, measure_negatives
from midslice.discs.weights import SHIPPED_WEIGHTS, onnx_network
from midslice.stages.finder.jobs import FOLDER, MeasureFinder
from midslice.stages.work import Work
from midslice.tables import stamped, table_bytes

COLUMNS = ("data", "measurement", "value", "of", "low", "high")


def run(job: MeasureFinder, work: Work) -> None:
    job.check_input()
    network = onnx_network(job.trained.files()[f"{FOLDER}/{SHIPPED_WEIGHTS.name}"].read_bytes())
    rows = []
    # Folders go by their place in the settings, since a path may name a patient.
    for at, folder in enumerate(job.data):
        examples = [example for example in read_examples(folder) if example.test]
        measured = measure_examples(network, examples)
        rows += [(f"finder.data[{at}]", *astuple(one)) for one in measured]
        if not measured:
            work.say(f"{folder} has no labelled test patient, so nothing is measured on it")
    measured = measure_negatives(network, read_negatives(job.negatives, test=True))
    rows += [("finder.negatives", *astuple(one)) for one in measured]
    work.publish(f"{FOLDER}/measurements.csv", table_bytes(*stamped(COLUMNS, rows)))
    work.say(f"see results/{FOLDER}/measurements.csv")
