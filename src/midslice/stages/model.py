"""Fit the winner again on all patients, with all that prediction needs."""

from collections.abc import Mapping
from typing import Any

from midslice.arrays import Array, Arrays
from midslice.evaluation.predictions import Row
from midslice.files import file_digest, read_json
from midslice.learners.stored import LENGTH, fit_learner
from midslice.model.folder import model_files
from midslice.model.out_of_distribution import learn_familiarity, reference_rows
from midslice.records import prefixed, read_arrays, read_facts, record_bytes
from midslice.reduction.folds import fit_reduction
from midslice.reduction.stored import reduce
from midslice.search.frozen import search_learner
from midslice.selection.calibration import calibrate
from midslice.selection.examples import selector_from
from midslice.selection.studies import Heights
from midslice.stages.experiment import Experiment, FeatureSet, Repeat
from midslice.stages.job import RunningJob, Unit, thaw
from midslice.stages.networks import NetworkRun

NO_MODEL = b"The leaky paper protocol never makes a model. Add patient to evaluation.protocols.\n"

Fitted = tuple[dict[str, Any], Arrays, Array, Array]
"""The method's description and arrays, its out-of-fold scores, and the reference embeddings."""


def run(job: RunningJob) -> None:
    summary = read_json(job.input("summary"))
    if "patient" not in summary["winners"]:
        job.publish("model/README.txt", NO_MODEL)
        return
    experiment, row = Experiment(job), Row(*summary["winners"]["patient"])
    images = experiment.images
    features = None
    if row.method == "features":
        recipe = dict(job.spec["recipes"][f"features {row.backbone} {row.reducer}"])
        recipe["learner"] = recipe.pop("learners")[row.learner]
        features = FeatureSet(experiment, row.backbone)
    else:
        recipe = job.spec["recipes"][f"{row.method} {row.backbone} {row.learner}"]
    fitted_on = [experiment.key, images.facts["studies"], features and features.key]
    unit = Unit(row.title, [row, recipe, fitted_on], None)

    def fit(_: None) -> bytes:
        repeat, rows = experiment.everyone(), reference_rows(len(images))
        method, arrays, scores, embeddings = (
            _frozen_features(features, recipe, repeat, rows)
            if features
            else _network(NetworkRun(experiment, recipe), unit, repeat, rows)
        )
        arrays |= prefixed("familiar", learn_familiarity(embeddings, images.groups[rows]))
        if images.holds_slices:
            gauge, heights = Heights(images).learn(repeat.split.train, repeat.seed)
            selector = selector_from(images, scores, heights, repeat.seed)
            arrays |= prefixed("gauge", gauge) | prefixed("selector", selector.to_arrays())
        else:
            arrays["calibration"] = calibrate(scores, images.labels)
        return record_bytes(method, arrays)

    job.compute(job.missing([unit]), fit)
    description = {
        "kind": images.facts["kind"],
        "classes": images.classes,
        "training_data": {
            "synthetic": images.facts["synthetic"],
            "patients": images.facts["patients"],
            "images": len(images),
            "pseudonyms": images.facts["names"] if images.holds_slices else [],
        },
        "preprocessing": images.facts["preprocessing"],
        "method": {"name": row.method, "backbone": row.backbone, "reducer": row.reducer}
        | {"learner": row.learner, **read_facts(job.path(unit))},
        "confidence": job.spec["confidence"],
        "scores": summary["metrics"]["patient"],
    }
    for name, content in model_files(description, read_arrays(job.path(unit))).items():
        job.publish(f"model/{name}", content)


def _frozen_features(
    features: FeatureSet, recipe: Mapping[str, Any], repeat: Repeat, rows: Array
) -> Fitted:
    matrix, how, learner = features.matrix, recipe["reduction"], thaw(recipe["learner"])
    split, labels, seed = repeat.split, repeat.labels, repeat.seed
    reduction = fit_reduction(thaw(how["reducer"]), how, matrix, labels, split, seed)
    view, evaluations = reduction.view(matrix), recipe["evaluations"]
    found = search_learner(learner, view, reduction.lengths, labels, split, evaluations, seed)
    state, known = reduction.state(None, int(found.point[LENGTH])), labels[split.train]
    reduced = reduce(state, matrix[split.train])
    learned = fit_learner(learner, found.point, reduced, known, split.weights(known), seed)
    extraction = next(iter(recipe["extraction"].values()))
    method = {
        "point": found.point,
        "view": extraction["view"],
        "precision": extraction["precision"],
        "weights_sha256": {
            name: read_facts(paths[0])["weights_sha256"] for name, paths in features.files.items()
        },
    }
    arrays = prefixed("reducer", state) | prefixed("learner", learned)
    return method, arrays, found.scores, matrix[rows]


def _network(network: NetworkRun, unit: Unit, repeat: Repeat, rows: Array) -> Fitted:
    trained, images = network.train(unit, repeat), network.experiment.images
    scorer = network.method.restore(trained.description, trained.weights, network.device)
    backbone = network.recipe["variant"]["backbone"]
    method = {
        "point": trained.predictions.point,
        "network": trained.description,
        "precision": network.recipe["precision"],
        "weights_sha256": {backbone: file_digest(network.weights)} if network.weights else {},
    }
    embeddings = scorer([images[row] for row in rows])[1]
    return method, prefixed("network", trained.weights), trained.predictions.scores, embeddings
