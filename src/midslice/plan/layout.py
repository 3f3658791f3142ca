"""Where things lie in a project folder. Every command of the pipeline runs in that folder."""

import re
from pathlib import Path

PARAMS = Path("params.yaml")
RESULTS = Path("results")
PHANTOMS = Path("data/phantom")
LOGS = Path("logs")
KEPT = Path("private/kept")
PSEUDONYMS = Path("private/pseudonyms.csv")
MODEL = RESULTS / "model"
# The folders that `midslice predict` would write. Real studies' names must stay out of results/.
PICKS = Path("private/picks")
SYNTHETIC_PICKS = RESULTS / "synthetic-picks"
RECORDED_INPUTS = RESULTS / "plan/inputs.json"

# Neither git nor DVC sees anything below here.
LOCAL = Path(".midslice")
STORE = LOCAL / "store"
JOBS = LOCAL / "jobs"
LISTINGS = LOCAL / "listings"
SCRATCH = LOCAL / "scratch"
TIMINGS = LOCAL / "timings"
FAILURES = LOCAL / "failures"

# Each of these leads to the next.
EXPERIMENT_STAGES = (
    "ingest",
    "register",
    "composite",
    "features",
    "reduce",
    "search",
    "train",
    "evaluate",
    "model",
    "report",
)
STAGES = (*EXPERIMENT_STAGES, "finder", "predict")
# What each stage also writes under results/, with names that never change.
STABLE = {
    "evaluate": ("leaderboard.csv", "metrics.json", "plots"),
    "model": ("model",),
    "report": ("report.html", "tables", "figures"),
    "finder": ("trained-finder",),
    "predict": ("picks",),
}
# The stage behind each file that a user's own rule may take as input, by regular expression.
FILES_TO_DEPEND_ON = {
    r"results/(?:leaderboard\.csv|metrics\.json)": "evaluate",
    r"results/model/(?:model\.json|arrays\.safetensors)": "model",
    r"(?:results|private)/picks/(?:selections|discs|studies)\.csv": "predict",
    r"private/picks/[a-z-]+/manifest\.csv": "predict",
}
MANIFEST_PREFIX = "job-"
STAMP_PREFIX = "stamp."
# Every result is named by a key, and every unfinished file by a prefix.
OUR_NAME = re.compile(r"[A-Za-z0-9-]*\.[0-9a-f]{16}(\.\w+)?|\.partial-.*")


def stage_folder(stage: str) -> Path:
    # results/model is the model itself.
    return RESULTS / ("refit" if stage == "model" else stage)


def slug(text: str) -> str:
    """Text made safe for a file name and a shell."""
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:100]


def shipped(name: str) -> Path:
    """A top-level file of the source tree, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / name
    return installed if installed.exists() else package.parents[1] / name
