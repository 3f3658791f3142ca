"""A folder of drawn sagittal slices, with the tables that the finder trains from."""

import numpy as np
from PIL import Image, ImageDraw

from midslice.labels.levels import LEVELS

PIXEL_MM = 2.0


def write_toy_spines(folder, patients=range(1, 6)):
    (folder / "images").mkdir(parents=True)
    images, discs = ["image,patient,pixel_mm"], ["image,level,front_x,front_y,back_x,back_y"]
    for patient in patients:
        name, rng = f"images/{patient}.png", np.random.default_rng(patient)
        picture = Image.new("L", (100, 130), 60)
        for at, level in enumerate(LEVELS):
            x, y = 40 + rng.integers(4), 25 + 17 * at + rng.integers(2)
            line = (x, y, x + 18, y + 2 - 2 * at)
            ImageDraw.Draw(picture).line(line, fill=220, width=3)
            discs.append(",".join(map(str, (name, level, *line))))
        picture.save(folder / name)
        images.append(f"{name},{patient},{PIXEL_MM}")
    (folder / "images.csv").write_text("\n".join(images) + "\n")
    (folder / "discs.csv").write_text("\n".join(discs) + "\n")
    return folder


def write_toy_negatives(folder):
    folder.mkdir(parents=True)
    for seed in range(4):
        pixels = np.random.default_rng(seed).integers(256, size=(30, 40), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"{seed}.png")
    return folder
