import json
from types import SimpleNamespace

import pytest

from midslice.datasets.picture import Picture
from midslice.errors import InputError
from midslice.stages.ingest import pictures as ingest_pictures
from tests.support.projects import read_rows

LABELS = ["Benign", "benign", "benign", "MALIGNANT  lesion", "malignant lesion", "malignant lesion"]
PICTURES = [Picture(f"{n}.png", label, str(n), None) for n, label in enumerate(LABELS)]


@pytest.fixture
def ingest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def items(pictures, **classes):
        monkeypatch.setattr(ingest_pictures, "read_source", lambda *_: pictures)
        stored, source = {}, SimpleNamespace(origin=None)
        job = SimpleNamespace(source=source, data=None, classes=classes, limit=None)
        ingest_pictures.run(job, SimpleNamespace(put=stored.__setitem__, say=print))
        return json.loads(stored["cohort"])["items"]

    return items


def labels(items):
    return sorted(image["label"] for item in items for image in item["pictures"])


def test_spellings_of_a_label_are_one_class(ingest, capsys):
    assert labels(ingest(PICTURES)) == ["benign"] * 3 + ["malignant lesion"] * 3
    assert "'Benign' is read as 'benign'" in capsys.readouterr().out


def test_the_settings_rename_labels_in_any_spelling_but_must_name_all(ingest):
    classes = {"BENIGN": "no", "Malignant lesion": "yes"}
    assert labels(ingest(PICTURES, **classes)) == ["no"] * 3 + ["yes"] * 3
    with pytest.raises(InputError, match="no class for the label.s. malignant lesion"):
        ingest(PICTURES, benign="no")


def test_only_copies_whose_labels_differ_get_a_note(ingest):
    copies = [Picture("a", "benign", "0", None), Picture("b", "benign", "5", None)]
    noted = [item for item in ingest(PICTURES + copies) if item["notes"]]
    assert labels(noted) == ["benign", "malignant lesion"]


def test_the_names_of_earlier_data_can_still_be_looked_up(ingest):
    ingest(PICTURES[:4])
    ingest(PICTURES[2:])
    names = [row["name"] for row in read_rows("private/pseudonyms.csv")]
    assert sorted(names) == [picture.name for picture in PICTURES]
