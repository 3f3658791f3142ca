from dataclasses import replace

import numpy as np
import pytest

from midslice.errors import InputError
from midslice.scans.choose import choose_axial, choose_sagittal
from midslice.scans.find import read_studies
from midslice.settings.reading import Reading
from tests.support.dicom_files import (
    T1,
    T2,
    lumbar_places,
    noise,
    sagittal_places,
    shifted,
    slab,
    uid,
    write_series,
    write_study,
)

PLACES = lumbar_places()
STIR = T2 | {"SeriesDescription": "STIR", "InversionTime": 150}
FLAIR = {"ScanningSequence": ["SE", "IR"], "RepetitionTime": 2200, "EchoTime": 24}
SIDEWAYS = np.array([0, 1.0, 0]), np.array([0, 0, -1.0])
FRONTAL = np.array([1.0, 0, 0]), np.array([0, 0, -1.0])


def read(root, **settings):
    [study] = read_studies(root, Reading(**settings))
    return study


def numbers(series):
    return [one.number for one in series]


def write_sagittal(root, number, up=0, count=3, **tags):
    places = shifted(sagittal_places(count), up)
    return write_series(root / str(number), places, number, pixel_mm=19, **T2 | tags)


def test_with_no_model_any_series_will_do_in_order(tmp_path):
    chosen = []
    for number, tags in ((9, STIR), (8, {}), (7, T1), (6, T2)):
        write_series(tmp_path / str(number), PLACES, number, **tags)
        axial = choose_axial(read(tmp_path))
        chosen.append({name: image.series_number for name, image in axial.slices[0].images.items()})
    assert chosen == [{"other": 9}, {"other": 8}, {"t1": 7}, {"t1": 7, "t2": 6}]


def test_a_t2_model_gets_the_t1_where_there_is_one_and_no_slice_without_t2(tmp_path):
    t1, t2 = write_study(tmp_path)
    t1[0].unlink(), t2[8].unlink()
    study = read(tmp_path)
    axial = choose_axial(study, "t2")
    assert [pair.t1 and pair.t1.path for pair in axial.slices] == [None, *t1[1:8]]
    assert [t1 for t1, _ in axial.usable_slices().values()] == [None] * 8
    assert list(choose_axial(study, "t1+t2").usable_slices()) == list(range(1, 8))


def test_a_t1_elsewhere_fails_only_the_model_that_needs_it(tmp_path):
    write_series(tmp_path / "a", PLACES, 4, **T2)
    write_series(tmp_path / "b", shifted(PLACES, 120), 5, **T1)
    assert numbers(choose_axial(read(tmp_path)).series) == [4]
    with pytest.raises(InputError, match="share no slice position"):
        choose_axial(read(tmp_path), "t1+t2")


def test_labels_and_sample_sheets_name_the_series(tmp_path):
    write_study(tmp_path, study="study")
    write_series(tmp_path / "again", PLACES, 6, **T2)
    write_series(tmp_path / "diffusion", PLACES, 7, SeriesDescription="DWI")
    study = read(tmp_path)
    assert numbers(choose_axial(study).series) == [6, 5]
    assert numbers(choose_axial(study, named=study.series[:1]).series) == [4, 5]
    stated = replace(study, series=[replace(s, named=s.number == 7) for s in study.series])
    assert numbers(choose_axial(stated).series) == [7]


def test_the_sagittal_covers_the_axial_slices_and_a_localiser_comes_last(tmp_path):
    def chosen():
        study = read(tmp_path)
        return numbers(choose_sagittal(study, choose_axial(study)))

    write_series(tmp_path / "axial", PLACES, 4, **T2)
    write_sagittal(tmp_path, 9, up=450, count=9)
    assert chosen() == []
    write_sagittal(tmp_path, 1, SeriesDescription="localizer")
    assert chosen() == [1]
    for number, tags in ((2, STIR), (3, T1), (5, T2)):
        write_sagittal(tmp_path, number, FrameOfReferenceUID=uid(number), **tags)
    assert chosen() == [5, 3, 2]
    assert numbers(choose_sagittal(read(tmp_path))) == [5, 3, 2]


def test_the_real_studies(real_studies):
    found = {}
    for study in read_studies(real_studies, Reading()):
        axial = choose_axial(study)
        sagittal = [series.weighting for series in choose_sagittal(study, axial)]
        assert (axial.series[0].weighting, sagittal, axial.damage) == ("t2", ["t2", "t1"], [])
        found[study.name.split("/")[-1]] = len(axial.slices)
    assert found == {"Lumbar": 26, "100206310": 60, "1002894806": 42}


def test_stations_in_one_series_are_kept_apart_and_run_from_side_to_side(tmp_path):
    places = sagittal_places()[::-1]
    paths = write_series(tmp_path, shifted(places, 300) + places, 2, **T2)
    [series] = choose_sagittal(read(tmp_path))
    assert [image.path for image in series.images] == paths[:2:-1]


def test_one_sagittal_image_is_a_study(tmp_path):
    for i, name in enumerate("abc"):
        write_series(tmp_path, sagittal_places()[:1], 2, study=name, suffix=name, InstanceNumber=i)
    studies = list(read_studies(tmp_path, Reading()))
    assert [len(choose_sagittal(study)[0].images) for study in studies] == [1, 1, 1]


@pytest.mark.parametrize(
    ("up", "tags"),
    [
        (450, {}),
        (450, {"BodyPartExamined": "CSPINE", "FrameOfReferenceUID": "1.2"}),
        (170, {"BodyPartExamined": "TSPINE"}),
        (0, {"SeriesDescription": "Ax FOCUS b800"}),
        (0, {"SeriesDescription": "Ax FOCUS", "ScanningSequence": ["EP", "SE"]}),
        (0, {"DiffusionBValue": 800.0}),
        (0, {"SequenceName": "*ep_b800t"}),
        (0, {"ImageType": ["DERIVED ", " PRIMARY"]}),
        (0, {"SeriesDescription": "Ax T2 FSat"}),
    ],
)
def test_a_longer_later_series_of_another_kind_does_not_displace_the_t2(tmp_path, up, tags):
    write_series(tmp_path / "a", PLACES, 4, **T2)
    write_series(tmp_path / "b", shifted(lumbar_places((4, 4, 4)), up), 9, **T2 | tags)
    assert numbers(choose_axial(read(tmp_path)).series) == [4]


@pytest.mark.parametrize(
    ("places", "tags"),
    [
        ([(np.zeros(3), *SIDEWAYS), (np.zeros(3), *FRONTAL)], {}),
        (slab(3, -18, step=9), {"SliceThickness": 8}),
        (PLACES[:1], {"pixel_mm": 1.5}),
        (slab(1, -36), {}),
        (PLACES[3:6], {"EchoTime": 140}),
        (PLACES[3:6], {}),
        (PLACES, {}),
    ],
    ids=["other planes", "thick", "wide", "across a slab", "other echo", "in part", "again"],
)
def test_foreign_images_within_a_series_change_no_slice(tmp_path, places, tags):
    paths = write_series(tmp_path, PLACES, 4, **T2)
    foreign = T2 | tags | {"InstanceNumber": 90}
    write_series(tmp_path, places, 4, noise(len(places), "foreign"), suffix="x", **foreign)
    axial = choose_axial(read(tmp_path))
    assert ([pair.t2.path for pair in axial.slices], axial.damage) == (paths, [])


@pytest.mark.parametrize(
    ("tags", "weighting", "caveat"),
    [
        (FLAIR | {"InversionTime": 860, "SeriesDescription": "Ax"}, "t1", "T1 FLAIR"),
        ({"SeriesDescription": "Ax T1 FLAIR"}, "t1", "T1 FLAIR"),
        (FLAIR | {"InversionTime": 160, "SeriesDescription": "t1_tirm"}, "other", "inversion"),
        (FLAIR | {"InversionTime": 2200, "EchoTime": 120}, "other", "inversion"),
        (T1 | {"SeriesDescription": "AX T1 POST OP"}, "t1", ""),
        (T1 | {"SeriesDescription": "AX T1 POST OP POST GD"}, "t1", "post-contrast"),
        (T2 | {"SeriesDescription": "AX T2 NO FS"}, "t2", ""),
        (T2 | {"SeriesDescription": "T2 w/o", "ImageType": ["DERIVED", "IN_PHASE"]}, "t2", "Dixon"),
        (T2 | {"SeriesDescription": "t2_dixon post op w/o"}, "t2", "Dixon"),
        (T2 | {"SeriesDescription": "t2_dixon_W"}, "other", "Dixon"),
    ],
)
def test_what_a_series_shows(tmp_path, tags, weighting, caveat):
    write_series(tmp_path, PLACES[:1], 4, **tags)
    [series] = read(tmp_path).series
    assert series.weighting == weighting
    assert series.caveat.startswith(caveat) and bool(series.caveat) == bool(caveat)


@pytest.mark.parametrize("pattern", ["*", "*tse*"])
def test_a_loose_pattern_never_makes_a_t1_the_t2(tmp_path, pattern):
    write_study(tmp_path, study="study")
    write_sagittal(tmp_path, 1, SeriesDescription="localizer")
    study = read(tmp_path, t2_descriptions=[pattern])
    assert [(s.weighting, s.skip) for s in study.series] == [
        ("other", "localiser"),
        ("t2", ""),
        ("t1", ""),
    ]
    assert read(tmp_path, t2_descriptions=["T1_tse_tra"]).series[2].weighting == "t2"
