"""Fit the winner again on all patients, with all that prediction needs."""

from pathlib import Path
from typing import NamedTuple

from midslice.arrays import Array, Arrays
from midslice.evaluation.predictions import Combination
from midslice.files import file_digest, read_json
from midslice.learners.stored import LENGTH, fit_learner
from midslice.model.card import Classifier, ModelCard, StoredView
from midslice.model.fitted import fit_around_classifier, preprocessing, training_data
from midslice.model.folder import model_files
from midslice.model.out_of_distribution import reference_rows
from midslice.records import prefixed, read_arrays, read_metadata, record_bytes
from midslice.reduction.folds import fit_reduction
from midslice.reduction.stored import reduce
from midslice.search.frozen import search_learner
from midslice.stages.experiment import Experiment, FeatureSet, Repeat
from midslice.stages.model.jobs import FeatureRecipe, FitModel
from midslice.stages.register.found_discs import read_sagittal
from midslice.stages.train.jobs import NetworkRecipe
from midslice.stages.train.networks import NetworkRun
from midslice.stages.work import Unit, Work

NO_MODEL = b"The leaky paper protocol never makes a model. Add patient to evaluation.protocols.\n"


class Fitted(NamedTuple):
    classifier: Classifier
    arrays: Arrays
    scores: Array
    """Out of fold, for the training images."""
    embeddings: Array
    """Of the images that the out-of-distribution score compares with."""


def run(job: FitModel, work: Work) -> None:
    summary = read_json(job.summary.files()["summary"])
    if "patient" not in summary["winners"]:
        work.publish("model/README.txt", NO_MODEL)
        return
    experiment, row = Experiment(job), Combination(*summary["winners"]["patient"])
    images = experiment.images
    recipe: FeatureRecipe | NetworkRecipe
    features = None
    if row.method == "features":
        every = job.feature_recipes[f"{row.backbone} {row.reducer}"]
        recipe = every.model_copy(update={"learners": {row.learner: every.learners[row.learner]}})
        features = FeatureSet(images, job.features, row.backbone)
    else:
        recipe = job.network_recipes[f"{row.method} {row.backbone} {row.learner}"]
    discs = job.discs.files()
    fitted_on = [images.key, images.studies_key, features and features.key, discs]
    unit = Unit(row.title, [row, recipe, fitted_on], None)

    def fit(_: None) -> bytes:
        repeat, rows = experiment.everyone(), reference_rows(len(images))
        if isinstance(recipe, NetworkRecipe):
            network = NetworkRun(images, recipe, job.machine)
            fitted = _network(row, network, work.path(unit), repeat, rows)
        else:
            assert features
            fitted = _frozen_features(row, features, recipe, repeat, rows)
        classifier, arrays, scores, embeddings = fitted
        selection, more = fit_around_classifier(
            images, repeat.split.train, scores, embeddings, read_sagittal(discs), repeat.seed
        )
        parts = {
            "method": classifier.model_dump(),
            "selection": selection and selection.model_dump(),
        }
        return record_bytes(parts, arrays | more)

    work.compute(work.missing([unit]), fit)
    card = ModelCard(
        kind=images.metadata.kind,
        classes=images.classes,
        training_data=training_data(images),
        preprocessing=preprocessing(images),
        confidence=job.confidence,
        scores=summary["metrics"]["patient"],
        **read_metadata(work.path(unit)),
    )
    for name, content in model_files(card, read_arrays(work.path(unit))).items():
        work.publish(f"model/{name}", content)


def _frozen_features(
    row: Combination, features: FeatureSet, recipe: FeatureRecipe, repeat: Repeat, rows: Array
) -> Fitted:
    matrix, how, (learner,) = features.matrix, recipe.reduction, recipe.learners.values()
    split, labels, seed = repeat.split, repeat.labels, repeat.seed
    reduction = fit_reduction(how, matrix, labels, split, seed)
    view, evaluations = reduction.view(matrix), recipe.evaluations
    found = search_learner(learner, view, reduction.lengths, labels, split, evaluations, seed)
    state, known = reduction.state(None, int(found.hyperparameters[LENGTH])), labels[split.train]
    reduced = reduce(state, matrix[split.train])
    learned = fit_learner(
        learner, found.hyperparameters, reduced, known, split.weights(known), seed
    )
    extraction = recipe.extractions[0]
    classifier = Classifier(
        name=row.method,
        backbone=row.backbone,
        reducer=row.reducer,
        learner=row.learner,
        point=found.hyperparameters,
        view=StoredView(size=extraction.size, mirror=extraction.mirror),
        precision=extraction.precision,
        weights_sha256={
            name: read_metadata(paths[0])["weights_sha256"]
            for name, paths in features.files.items()
        },
    )
    arrays = prefixed("reducer", state) | prefixed("learner", learned)
    return Fitted(classifier, arrays, found.scores, matrix[rows])


def _network(
    row: Combination, network: NetworkRun, result: Path, repeat: Repeat, rows: Array
) -> Fitted:
    trained, images = network.train(repeat, result), network.images
    scorer = network.method.restore(trained.description, trained.weights, network.device)
    backbone = network.recipe.variant.backbone
    classifier = Classifier(
        name=row.method,
        backbone=row.backbone,
        reducer=row.reducer,
        learner=row.learner,
        point=trained.predictions.hyperparameters,
        network=trained.description,
        precision=network.recipe.precision,
        weights_sha256={backbone: file_digest(network.weights)} if network.weights else {},
    )
    arrays, embeddings = prefixed("network", trained.weights), scorer([images[n] for n in rows])[1]
    return Fitted(classifier, arrays, trained.predictions.scores, embeddings)
