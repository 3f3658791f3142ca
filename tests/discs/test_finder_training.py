from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from midslice.discs.sightings import MAP_COUNT, STRIDE, cell_positions, sight_discs
from midslice.discs.spine import Disc, Spine
from midslice.discs.training import crops, fit
from midslice.discs.training.dice import Dice
from midslice.discs.training.examples import read_examples, read_negatives
from midslice.discs.training.loss import finder_loss
from midslice.discs.training.measure import (
    measure_examples,
    measure_negatives,
    named_right,
    plane_errors,
)
from midslice.discs.view import PIXEL_MM, View
from midslice.discs.weights import load_network, onnx_network
from midslice.errors import InputError
from midslice.labels.levels import LEVELS
from tests.support.toy_spines import write_toy_negatives, write_toy_spines

CPU = torch.device("cpu")


@pytest.fixture
def folder(tmp_path):
    return write_toy_spines(tmp_path / "spines")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_every_fifth_patient_is_a_test_patient_unless_the_table_says_otherwise(folder):
    assert [example.test for example in read_examples(folder)] == [False] * 4 + [True]
    (folder / "discs.csv").unlink()
    (folder / "images.csv").write_text("image,patient,pixel_mm,split\na,5,1,train\nb,6,1,Test\n")
    assert [example.test for example in read_examples(folder)] == [False, True]
    edit(folder / "images.csv", "b,6", "b,005")
    with pytest.raises(InputError, match="patient 5 is in both train and test"):
        read_examples(folder)


def test_points_measure_but_never_train(folder):
    (folder / "discs.csv").rename(folder / "points.csv")
    for example in read_examples(folder):
        assert np.isfinite(example.ends[:, 1]).all()
        assert not example.has_lines


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("images.csv", ",2.0", ",0", "line 2: each image needs a patient, and a pixel_mm above 0"),
        ("images.csv", ",2.0", ",two", "line 2: 'two' is not a number"),
        ("images.csv", "2.png", "1.png", "line 3: 'images/1.png' is listed twice"),
        ("discs.csv", "1.png", "9.png", "line 2: images.csv does not list 'images/9.png'"),
        ("discs.csv", "L2/L3", "L1/L2", "line 3: L1/L2 is given twice"),
        ("discs.csv", "L2/L3,", "L2/L3,9", "line 3: the disc's front end must lie to the left"),
        ("discs.csv", "L2/L3,", "L2/L3,-9", "line 3: the disc is .* mm long"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(folder, table, old, new, message):
    edit(folder / table, old, new)
    with pytest.raises(InputError, match=f"{table}, {message}"):
        read_examples(folder)


def test_the_labels_follow_the_pixels_into_a_crop(folder, monkeypatch):
    monkeypatch.setattr(crops, "vary_contrast", lambda dice, pair: pair[:, :1])
    example = read_examples(folder)[0]
    x, y = example.ends[2, 1]
    rows, columns = np.indices((130, 100)) * example.pixel_mm
    spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 120)
    Image.fromarray(spot.astype(np.uint8)).save(example.path)
    batch = crops.Cropper([example], [], [], Dice(0, CPU)).draw(40, 224, 128)
    ends = batch.ends[:, 2, 1]
    whole = batch.spine & ((ends > batch.box[:, 0] + 25) & (ends < batch.box[:, 1] - 25)).all(1)
    found = [ndimage.center_of_mass(image[0].numpy() ** 2)[::-1] for image in batch.images[whole]]
    errors = np.array(found) * PIXEL_MM - ends[whole].numpy()
    assert len(errors) > 15
    assert np.abs(errors.mean(0)).max() < 0.1
    assert np.abs(errors).max() < 0.8


def test_maps_that_satisfy_the_loss_decode_to_the_labels(folder):
    ends = torch.tensor(read_examples(folder)[0].ends, dtype=torch.float32)[None]
    yes, box = torch.tensor([True]), torch.tensor([[[0, 0], [200, 280]]])
    batch = crops.Crops(torch.empty(0), ends, torch.full((1, 1, 2), -1e4), box, yes, yes)
    maps = torch.zeros(1, MAP_COUNT, 224 // STRIDE, 160 // STRIDE)
    maps[:, 0] = -5
    cells = torch.tensor(cell_positions(*maps.shape[2:]), dtype=torch.float32).view(-1, 2)
    optimiser = torch.optim.Rprop([maps.requires_grad_()], 0.1)
    for _ in range(40):
        optimiser.zero_grad()
        finder_loss(maps, batch, cells).backward()
        optimiser.step()
    view = View(np.ones((224, 160)), np.zeros(3), np.eye(3)[:2])
    seen = sight_discs(view, lambda pixels: maps[0].detach().numpy())
    seen = sorted((one for one in seen if one.strength > 0.5), key=lambda one: one.centre[1])
    lines = [(one.centre - one.to_back, one.centre + one.to_back) for one in seen]
    assert np.array(lines)[..., :2] == pytest.approx(ends[0].numpy(), abs=0.1)
    assert [one.levels.argmax() for one in seen] == [1, 2, 3, 4, 5]


def test_a_tiny_run_opens_no_test_patient_repeats_itself_and_exports(folder, tmp_path):
    examples = read_examples(folder)
    examples[-1].path.unlink()
    negatives = read_negatives([write_toy_negatives(tmp_path / "other")], test=False)
    assert not set(negatives) & set(read_negatives([tmp_path / "other"], test=True))
    first, again, other = (
        fit.train_finder(examples, negatives, fit.Recipe(2, 2, 0.003, seed), CPU, False)
        for seed in (0, 0, 1)
    )
    image = torch.rand(1, 1, 64, 160, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        maps = first(image)
        assert torch.equal(maps, again(image))
        assert not torch.equal(maps, other(image))
    exported = onnx_network(fit.onnx_bytes(first))
    assert exported(image[0, 0].numpy()) == pytest.approx(maps[0].numpy(), abs=1e-4)


def test_errors_are_measured_across_the_labelled_line(folder):
    ends = np.array([[(10.0, y), (50.0, y)] for y in range(40, 200, 35)])
    example = replace(read_examples(folder)[0], ends=ends)
    normal = (0, np.sin(np.radians(3)), np.cos(np.radians(3)))
    discs = [Disc((0, 33, 0.5 - y), (0, 52, -y), normal, 1) for y in ends[:, 0, 1]]
    right = Spine(dict(zip(LEVELS, discs, strict=True)))
    one_off = Spine(dict(zip(LEVELS[1:], discs, strict=False)))
    assert list(plane_errors(right, example)) == [pytest.approx((0.5, 3))] * 5
    assert named_right(right, example).all()
    assert not named_right(one_off, example).any()


@pytest.mark.slow
def test_the_shipped_weights_on_real_training_patients_and_held_out_photographs(real_data):
    """The test patients were scored once, for the model card, and steer no later change."""
    network = load_network()
    examples = [one for one in read_examples(real_data / "spider-sagittal") if not one.test]
    right, flagged, unflagged, _, cropped = measure_examples(network, examples)
    assert right.of == 70
    assert (right.value >= 67, flagged.value <= 10, unflagged.value <= 1) == (True,) * 3
    assert cropped.value == 0
    (taken,) = measure_negatives(network, read_negatives([real_data / "source-photos"], test=True))
    assert (taken.value, taken.of) == (0, 136)
