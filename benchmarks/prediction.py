"""`predict` on new studies, beside the paper's recipe. Each side is trained on its own features."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.features import ENTRY, plain_features, plain_inputs, plain_network
from benchmarks.plain_imaging import plain_composite
from benchmarks.row import Row, timed
from midslice.backbones.weights import fetch_weights
from midslice.commands.predict import predict
from midslice.commands.score import score
from midslice.labels.studies import label_studies
from midslice.parallel import available_cores, forked_map
from midslice.phantom.cohort import write_cohort
from midslice.scans.load import load_plane
from midslice.settings.reading import Reading
from tests.support.projects import Project

# Plain needs over half a minute a study, which keeps both cohorts small.
TRAINING, NEW, TRAINING_SEED, NEW_SEED = 8, 5, 61, 62
STUDY_SLICES = 15


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        training, new = folder / "training", folder / "new"
        write_cohort(training, TRAINING, TRAINING_SEED)
        write_cohort(new, NEW, NEW_SEED)
        plain_exact, plain_seconds, slices = _plain(training, new)
        exact, seconds = _product(folder, training, new)
    yield Row(
        f"predict: {STUDY_SLICES} slices in a batch",
        plain_seconds * STUDY_SLICES / slices,
        seconds * STUDY_SLICES / slices,
        15,
        f"exact for {exact:.0%} of {3 * NEW} synthetic discs, plain {plain_exact:.0%}; "
        f"each trained on {TRAINING} patients",
        exact >= plain_exact - 0.01,
        "plain's time leaves out finding the series; the product's includes the review page",
    )


def _product(folder, training, new):
    settings = {"grid.reducers": ["full"], "grid.learners": ["fgsvm"], "evaluation.repeats": 1}
    project = Project.start(folder / "project", settings | {"data.root": training})
    project.snakemake("model")
    model = project / "results/model"
    # Processor time counts this process alone.
    alone = partial(predict, model=model, device="cpu", workers=1)
    alone(new / "01_MRI_Data/0001", folder / "warm")
    done, seconds = timed(lambda: alone(new, folder / "picks"))
    return score(done.table, new / "labels.csv").rows[0]["exact"], seconds


def _plain(training, new):
    network = plain_network(fetch_weights(ENTRY, None))

    def describe(labelled):
        start, pairs = time.process_time(), labelled.axial.slices
        planes = [(load_plane(pair.t1.path), load_plane(pair.t2.path)) for pair in pairs]
        composites = [plain_composite(t1, t2)[0] for t1, t2 in planes]
        features = plain_features(network, plain_inputs(composites))
        labels = np.full(len(pairs), 3)
        labels[[labelled.slices[level] for level in sorted(labelled.slices)]] = range(3)
        return features, labels, time.process_time() - start

    def described(root):
        studies = label_studies(root, root / "labels.csv", Reading()).studies
        return zip(*forked_map(describe, studies, available_cores()), strict=True)

    features, labels, _ = described(training)
    svm = make_pipeline(StandardScaler(), SVC(C=10, gamma=40.0**-2, class_weight="balanced"))
    svm.fit(np.vstack(features), np.concatenate(labels))
    features, labels, seconds = described(new)
    scores, scoring = timed(lambda: [svm.decision_function(own) for own in features])
    # Each level's best slice, even where no slice has its class: kinder than the paper's way.
    exact = [
        own[s[:, k].argmax()] == k for s, own in zip(scores, labels, strict=True) for k in range(3)
    ]
    return float(np.mean(exact)), sum(seconds) + scoring, sum(map(len, labels))
