import gzip
import hashlib
import pickle
import struct
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from torchvision import datasets

from midslice.errors import InputError
from midslice.pictures.torchvision_sets import read_torchvision_set

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")
IMAGES = np.random.default_rng(0).integers(0, 256, (5, 6, 4), dtype=np.uint8)
LABELS = np.array([3, 1, 4, 1, 5], dtype=np.uint8)


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def write_set(folder, gzipped=False):
    folder.mkdir(parents=True, exist_ok=True)
    for prefix, rows in (("train", slice(3)), ("t10k", slice(3, 5))):
        for kind, array in (("images-idx3", IMAGES), ("labels-idx1", LABELS)):
            data = idx(array[rows])
            file = folder / f"{prefix}-{kind}-ubyte{'.gz' * gzipped}"
            file.write_bytes(gzip.compress(data) if gzipped else data)


@pytest.mark.parametrize(("place", "gzipped"), [(".", True), ("raw", False), ("MNIST/raw", False)])
def test_the_mnist_family_is_read_in_place(tmp_path, place, gzipped):
    write_set(tmp_path / place, gzipped)
    before = sorted(tmp_path.rglob("*"))
    pictures = read_torchvision_set(tmp_path, None)
    assert [p.label for p in pictures] == list("31415")
    assert [p.split for p in pictures] == ["train"] * 3 + ["test"] * 2
    assert np.array_equal([p.load() for p in pictures], np.stack([IMAGES] * 3, axis=-1))
    assert len({p.fingerprint for p in pictures}) == len({p.name for p in pictures}) == 5
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("train-images-idx3-ubyte", idx(IMAGES[:3])[:-9], "cut short"),
        ("train-images-idx3-ubyte", b"", "cut short"),
        ("train-images-idx3-ubyte", idx(LABELS), "IDX format"),
        ("t10k-labels-idx1-ubyte", idx(LABELS), "2 test images, but 5 labels"),
        ("t10k-images-idx3-ubyte.gz", b"<html>", "Not a gzipped file"),
        ("t10k-images-idx3-ubyte.gz", gzip.compress(idx(IMAGES), mtime=0)[:40], "cut short"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_reported(tmp_path, name, data, message):
    write_set(tmp_path, gzipped=True)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_torchvision_set(tmp_path, None)


def test_no_set_two_sets_and_a_label_table_are_refused(tmp_path):
    with pytest.raises(InputError, match="no MNIST or CIFAR set"):
        read_torchvision_set(tmp_path, None)
    for name in ("MNIST", "KMNIST"):
        write_set(tmp_path / name / "raw")
    with pytest.raises(InputError, match="several sets"):
        read_torchvision_set(tmp_path, None)
    with pytest.raises(InputError, match="carry their labels"):
        read_torchvision_set(tmp_path / "MNIST", tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("reader", "key"), [(datasets.CIFAR10, "labels"), (datasets.CIFAR100, "fine_labels")]
)
def test_cifar_is_read_only_with_the_published_checksums(tmp_path, monkeypatch, reader, key):
    folder = tmp_path / reader.base_folder
    folder.mkdir()
    planes = np.random.default_rng(0).integers(0, 256, (2, 3, 32, 32), dtype=np.uint8)
    batch = pickle.dumps({"data": planes.reshape(2, -1), key: [1, 0]})
    names = pickle.dumps({reader.meta["key"]: ["ant", "bee"]})
    lists = {side: [getattr(reader, side)[0][0]] for side in ("train_list", "test_list")}
    for [name] in lists.values():
        (folder / name).write_bytes(batch)
    (folder / reader.meta["filename"]).write_bytes(names)
    with pytest.raises(InputError, match="not the published one"):
        read_torchvision_set(tmp_path, None)

    for side, [name] in lists.items():
        monkeypatch.setattr(reader, side, [[name, hashlib.md5(batch).hexdigest()]])
    monkeypatch.setitem(reader.meta, "md5", hashlib.md5(names).hexdigest())
    for root in (tmp_path, folder):
        pictures = read_torchvision_set(root, None)
        assert [p.label for p in pictures] == ["bee", "ant"] * 2
        assert np.array_equal(pictures[3].load(), planes[1].transpose(1, 2, 0))


@pytest.mark.skipif(not DEBIAN_FASHION.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_debians_fashion_mnist():
    pictures = read_torchvision_set(DEBIAN_FASHION, None)
    counts = Counter((picture.split, picture.label) for picture in pictures)
    assert sorted(counts.values()) == [1000] * 10 + [6000] * 10
    assert (pictures[0].label, pictures[0].load().shape) == ("Ankle boot", (28, 28, 3))
