"""Train the disc finder on the training patients."""

import time

import torch

from midslice.backbones.hardware import resolve_device
from midslice.discs.training.examples import read_examples, read_negatives
from midslice.discs.training.fit import Recipe, onnx_bytes, train_finder
from midslice.discs.weights import SHIPPED_WEIGHTS, checksum_line, checksum_path
from midslice.errors import InputError, listed
from midslice.stages.finder.jobs import FOLDER, TrainFinder
from midslice.stages.work import Work

PROGRESS_REPORTS = 20


def run(job: TrainFinder, work: Work) -> None:
    job.check_input()
    examples = [example for folder in job.data for example in read_examples(folder)]
    # A test picture is first read after the training, which may take hours.
    if absent := [str(example.path) for example in examples if not example.path.is_file()]:
        raise InputError(listed("images.csv lists pictures that do not exist:", absent))
    negatives = read_negatives(job.negatives, test=False)
    device = resolve_device(job.device)
    torch.set_num_threads(work.workers)
    work.say(f"{sum(not example.test for example in examples)} training slices, on {device}")
    start = time.monotonic()

    def report(step: int) -> None:
        if (step + 1) % max(job.steps // PROGRESS_REPORTS, 1) == 0:
            work.say(f"step {step + 1} of {job.steps}, after {time.monotonic() - start:.0f} s")

    recipe = Recipe(job.steps, job.batch_size, job.learning_rate, job.seed)
    bfloat16 = job.precision == "bfloat16"
    network = train_finder(examples, negatives, recipe, torch.device(device), bfloat16, report)
    job.check_input()
    weights = onnx_bytes(network)
    work.publish(f"{FOLDER}/{SHIPPED_WEIGHTS.name}", weights)
    checksum = checksum_line(weights, SHIPPED_WEIGHTS.name)
    work.publish(f"{FOLDER}/{checksum_path(SHIPPED_WEIGHTS).name}", checksum)
