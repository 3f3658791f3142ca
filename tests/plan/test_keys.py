"""Every key of params.yaml reaches the keys of the results that it affects, and no others."""

import re
from copy import deepcopy
from pathlib import Path

import pytest

from midslice.errors import InputError
from midslice.plan.jobs import PlannedJob
from midslice.plan.layout import shipped
from midslice.settings.fuzzy import Fuzzy
from midslice.settings.project import Settings
from midslice.stages.planner import make_plan

OUTCOME = {"evaluate", "model", "report"}
TRAIN = {"train", *OUTCOME}
SEARCH = {"search", *OUTCOME}
REDUCE = {"reduce", *SEARCH}
FEATURES = {"features", *REDUCE}
COMPOSITE = {"composite", "train", *FEATURES}
REGISTER = {"register", *COMPOSITE}
EVERYTHING = {"ingest", *REGISTER}
PICTURES = EVERYTHING - {"register"}

BASE = {
    "grid": {"methods": "all", "reducers": ["full", "pca", "chi2"]},
    "evaluation": {"repeats": 2},
    "compute": {"precision": "float32"},
    "bayes": {"learners": ["baseline", "default", "searched"]},
}
ON_PICTURES = {"phantom.kind": "textures"}
ON_DISK = {"data.root": "scans", "data.source": "slices", "guided.source_photos": "scans"}
WITH_FINDER = {"finder.data": ["scans"]}
FUZZY = Fuzzy()
PICKS = {"predict"}
ARCHIVE = {"predict.root": "scans"}

# The key, another value, the stages that must rerun, and the settings that this starts from.
CHANGES = [
    ("data.root", "other", EVERYTHING, ON_DISK),
    ("data.root", "copy", set(), ON_DISK),
    ("data.labels", "other/file", EVERYTHING, ON_DISK),
    ("data.source", "fields", EVERYTHING, ON_DISK),
    ("data.bad_labels", "skip", EVERYTHING, {}),
    ("data.classes", {"a": "b"}, PICTURES, ON_PICTURES),
    ("data.limit", 20, PICTURES, ON_PICTURES),
    ("data.preprocess", "retina", COMPOSITE, ON_PICTURES),
    ("reading.sequences", "t2", EVERYTHING | PICKS, {}),
    ("reading.t1_descriptions", ["x"], EVERYTHING | PICKS, {}),
    ("reading.t2_descriptions", ["x"], EVERYTHING | PICKS, {}),
    ("reading.patient_from", "folder", EVERYTHING | PICKS, {}),
    ("phantom.kind", "fields", EVERYTHING | PICKS, {}),
    ("phantom.patients", 51, EVERYTHING | PICKS, {}),
    ("phantom.seed", 1, EVERYTHING | PICKS, {}),
    ("phantom.seed", 1, set(), ON_DISK),
    ("data.labels", "sagittal", EVERYTHING, ON_DISK),
    ("data.reviewed", "other/file", EVERYTHING, ON_DISK | {"data.labels": "sagittal"}),
    ("reading.sample_sheet", "other/file", EVERYTHING | PICKS, ON_DISK | ARCHIVE),
    ("reading.sample_sheet", "copy/file", set(), ON_DISK | {"reading.sample_sheet": "scans/file"}),
    ("predict.root", "other", PICKS, ARCHIVE),
    ("predict.root", "copy", set(), ARCHIVE),
    ("predict.model", "other", PICKS, ARCHIVE),
    ("predict.at", "canal", PICKS, ARCHIVE),
    ("predict.finder", "other/file", PICKS, ARCHIVE),
    ("predict.sample_sheet", "other/file", PICKS, ARCHIVE),
    ("predict.labels", "other/file", PICKS, ARCHIVE),
    ("predict.exports", ["nifti"], PICKS, ARCHIVE),
    ("predict.neighbours", 1, PICKS, ARCHIVE),
    ("predict.review", False, PICKS, ARCHIVE),
    ("predict.batches", 2, PICKS, ARCHIVE),
    ("search.evaluations", 7, SEARCH | PICKS, ARCHIVE | {"predict.model": "results/model"}),
    ("registration.method", "paper", REGISTER, {}),
    ("grid.methods", ["features", "bayes", "guided"], TRAIN, {}),
    ("grid.backbones", ["resnet18"], FEATURES, {}),
    ("grid.reducers", ["full", "pca"], REDUCE, {}),
    ("grid.learners", ["ld"], SEARCH, {}),
    ("features.size", 100, FEATURES, {}),
    ("features.mirror", True, FEATURES, {}),
    ("features.weights", {"densenet201": "other/file"}, FEATURES, {}),
    ("features.weights", {"resnet18": "other/file"}, TRAIN, {}),
    ("reduce.pca_variance", 0.9, REDUCE, {}),
    ("reduce.fractions", [0.1, 0.2], REDUCE, {}),
    ("search.evaluations", 7, SEARCH, {}),
    ("search.folds", 3, REDUCE | TRAIN, {}),
    ("evaluation.repeats", 3, REDUCE | TRAIN, {}),
    ("evaluation.protocols", "all", REDUCE | TRAIN, {}),
    ("evaluation.test_share", 0.3, REDUCE | TRAIN, {}),
    ("evaluation.common_class_cap", 2, REDUCE | TRAIN, {}),
    ("evaluation.seed", 1, REDUCE | TRAIN, {}),
    ("selection.confidence", 0.5, {"model", "report"}, {}),
    ("finder.data", ["other"], {"finder"}, WITH_FINDER),
    ("finder.data", ["copy"], set(), WITH_FINDER),
    ("finder.negatives", ["other"], {"finder"}, WITH_FINDER),
    ("finder.steps", 5, {"finder"}, WITH_FINDER),
    ("finder.batch_size", 5, {"finder"}, WITH_FINDER),
    ("finder.learning_rate", 0.1, {"finder"}, WITH_FINDER),
    ("finder.seed", 1, {"finder"}, WITH_FINDER),
    ("compute.device", "cpu", set(), {}),
    ("compute.precision", "bfloat16", FEATURES | TRAIN, {}),
]
METHOD_CHANGES = {
    "bayes": {
        "backbones": ["vgg16"],
        "learners": ["default"],
        "rotations": [10],
        "epochs": [5, 6],
        "batch_size": [4, 8],
        "learning_rate": [0.001, 0.01],
        "baseline_sizes": [64],
        "baseline_trains": "all",
    },
    "guided": {
        "backbones": ["vgg16"],
        "learners": ["both"],
        "source_photos": "other",
        "textures": ["lbp"],
        "divergences": ["js"],
        "keep": ["above"],
        "threshold": "source",
        "conflation": "product",
        "signs": ["negative"],
    },
    "fuzzy": {
        "learners": ["sized"],
        "filters": [[4, 6, 8]],
        "binary_neurons": [[4, 6, 8]],
        "multiclass_neurons": [[4, 6, 8]],
        "accuracy_terms": FUZZY.accuracy_terms | {"bad": (0.1, 0.2, 0.4, 0.6)},
        "size_terms": FUZZY.size_terms | {"few": (0.1, 0.2, 0.4, 0.6)},
        "rules": [*FUZZY.rules, ("bad", "few", "few")],
    },
}
for method, changes in METHOD_CHANGES.items():
    for key, value in getattr(Settings(), method):
        if key not in changes:
            step = 1 if isinstance(value, int) else 0.01
            changes[key] = not value if isinstance(value, bool) else value + step
        # The features stage records the checksum of a new network's weights.
        affected = TRAIN | {"features"} if key == "backbones" else TRAIN
        CHANGES.append((f"{method}.{key}", changes[key], affected, {}))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, content in {"scans": "a", "copy": "a", "other": "b"}.items():
        Path(folder).mkdir()
        Path(folder, "file").write_text(content)


def planned(changes):
    settings = deepcopy(BASE)
    for name, value in changes.items():
        section, key = name.split(".")
        settings.setdefault(section, {})[key] = value
    return make_plan(Settings(**settings))


def stamps(changes):
    plan = planned(changes)
    return {stage: one.stamp for stage, one in plan.publications.items() if stage != "plan"}


def test_no_key_is_left_unchecked():
    keys = {f"{name}.{key}" for name, section in Settings() for key, _ in section}
    assert {change[0] for change in CHANGES} == keys


@pytest.mark.parametrize(("key", "value", "affected", "start"), CHANGES)
def test_a_key_reaches_what_it_affects(key, value, affected, start):
    before, after = stamps(start), stamps(start | {key: value})
    changed = {stage for stage in before if before[stage] != after[stage]}
    assert changed == affected


@pytest.mark.parametrize(
    "start",
    [
        {"grid.backbones": "all", "bayes.backbones": ["vgg16"]},
        {"data.labels": "sagittal", "predict.model": "results/model"},
        ON_PICTURES | {"data.preprocess": "retina"},
    ],
)
def test_each_rule_names_all_the_stages_that_its_jobs_need(start):
    text = "".join(path.read_text() for path in shipped("workflow").glob("rules/*.smk"))
    rules = re.findall(r"input:(.*?)output:\s+\w+=manifest..(\w+)", text, re.DOTALL)
    named = {stage: set(re.findall(r'"(\w+)"', inputs)) for inputs, stage in rules}
    for job in planned(start | {"evaluation.protocols": "all"}).jobs:
        assert {Path(path).parent.name for path in job.needs} <= named[job.stage]


def test_a_job_comes_back_from_its_file_as_it_was_planned():
    for job in planned({"grid.learners": "all"}).jobs:
        again = PlannedJob.model_validate_json(job.planned([]).to_bytes()).job()
        assert (type(again), again.name) == (type(job), job.name)


def test_a_missing_folder_is_named():
    with pytest.raises(InputError, match="data.root is nowhere, which does not exist"):
        stamps({"data.root": "nowhere"})
