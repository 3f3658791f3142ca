from types import SimpleNamespace

import pytest

from midslice.datasets.cohort import PictureCohort
from midslice.errors import InputError
from midslice.settings.project import Settings
from midslice.stages.ingest import check
from midslice.stages.ingest.jobs import splitting


def run_check(file, labels):
    items = [
        {"name": str(n), "patient": str(n), "pictures": [{"fingerprint": "", "label": label}]}
        for n, label in enumerate(labels)
    ]
    file.write_bytes(PictureCohort(items=items).to_bytes())
    cohort = SimpleNamespace(file=lambda: file)
    job = SimpleNamespace(cohort=cohort, splitting=splitting(Settings()), frozen_features=True)
    check.run(job, None)


def test_too_many_images_for_the_features_method_are_refused(tmp_path):
    with pytest.raises(InputError, match="20,800 training images.*data.limit"):
        run_check(tmp_path / "cohort", "ab" * 13_000)


def test_a_class_too_small_to_split_is_named(tmp_path):
    with pytest.raises(InputError, match="by class:\n  malignent: 1\n  benign: 20"):
        run_check(tmp_path / "cohort", ["benign", "malignant"] * 20 + ["malignent"])
