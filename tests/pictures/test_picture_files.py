import numpy as np
import pytest
from PIL import Image

from midslice.errors import InputError, TransientError
from midslice.pictures.files import load_picture, read_pictures


def draw(root, *names):
    for shade, name in enumerate(names):
        (root / name).parent.mkdir(exist_ok=True)
        Image.new("L", (3, 2), shade).save(root / name)


def test_aptos_layout(tmp_path):
    draw(tmp_path, "train_images/0a.png", "train_images/0b.png")
    (tmp_path / "train.csv").write_text("id_code,diagnosis\n0b,2\n0a,0\n")
    pictures = read_pictures(tmp_path, None)
    assert [(p.label, p.load()[0, 0, 0]) for p in pictures] == [("2", 1), ("0", 0)]
    (tmp_path / "train.csv").write_text("id_code,diagnosis\n0c,2\n")
    with pytest.raises(InputError, match="line 2: no picture '0c'"):
        read_pictures(tmp_path, None)


def test_class_folders_with_duplicates(tmp_path):
    draw(tmp_path, "a/1.png", "a/2.png", "b/1.png")
    (tmp_path / "duplicates.csv").write_text("image,duplicate_of\nb/1.png,a/1.png\n")
    first, second, third = read_pictures(tmp_path, None)
    assert first.patient == third.patient != second.patient
    assert [first.label, third.label] == ["a", "b"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,label,pateint\n1,a,7\n", "'pateint' looks like patient"),
        ("image,label\n1,a\n2,NA\n", "line 3: the label is missing"),
        ("image,label\n3.png,a\n", "3.png could be"),
    ],
)
def test_mistakes_in_a_table(tmp_path, table, cause):
    draw(tmp_path, "a/1.png", "b/2.png", "a/3.png", "b/3.png")
    (tmp_path / "labels.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        read_pictures(tmp_path, None)


def test_bare_names_are_found_in_subfolders_and_patients_under_other_headings(tmp_path):
    draw(tmp_path, "a/1.png", "b/2.png")
    (tmp_path / "labels.csv").write_text(
        "File,Class,Patient No,Patient age\n2.png,x,7,50\n1,y,NaN,\n"
    )
    picture, unknown = read_pictures(tmp_path, None)
    assert (picture.load()[0, 0, 0], picture.patient, unknown.patient) == (1, "7", None)


def test_a_picture_of_another_format_is_reported(tmp_path):
    draw(tmp_path, "a/1.gif")
    [picture] = read_pictures(tmp_path, None)
    with pytest.raises(InputError, match="not a readable PNG"):
        picture.load()


def test_depth_alpha_orientation_and_size(tmp_path):
    path = tmp_path / "a.png"
    Image.fromarray(np.array([[1000, 2000, 6000]], np.uint16)).save(path)
    assert load_picture(path)[0, :, 1].tolist() == [0, 51, 255]
    Image.new("RGBA", (3, 2), (200, 200, 200, 0)).save(path)
    assert not load_picture(path).any()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (3, 2)).save(path, exif=exif)
    assert load_picture(path).shape == (3, 2, 3)
    Image.new("1", (9000, 9000)).save(path)
    with pytest.raises(InputError, match="megapixels"):
        load_picture(path)


@pytest.mark.parametrize(
    ("name", "count", "classes"),
    [("lumbar-levels", 1239, 3), ("skin-isic", 557, 2), ("fundus-idrid", 516, 5)],
)
def test_real_sets(real_data, name, count, classes):
    pictures = read_pictures(real_data / name, None)
    assert (len(pictures), len({picture.label for picture in pictures})) == (count, classes)


def test_a_failing_disk_is_not_taken_for_a_damaged_picture(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(5, "Input/output error")

    (tmp_path / "a.png").touch()
    monkeypatch.setattr("PIL.Image.open", fail)
    with pytest.raises(TransientError):
        load_picture(tmp_path / "a.png")
